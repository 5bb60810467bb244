"""A CSV or TSV file as a table, without the titles, totals and footers that people add."""

import re
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.csv_layout import find_layout, shape, split_cells
from agentgraph_lab.sources.names import renaming_notes, unique_names, words
from agentgraph_lab.sources.spellings import MISSING, SPACES
from agentgraph_lab.sources.tables import MemoryTable, column_type
from agentgraph_lab.sources.text_columns import convert_text_columns
from agentgraph_lab.sources.text_files import read_text

_MISSING_TEXT = pa.array(["N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "\\N"])
_TOTAL = r"(?i)^(((grand|sub)[ -]?)?totals?|sum|summe|gesamt|合计|总计|小计) ?:?$"
_SHORT_CODE = r"^[A-Z]{2,5}$"
_FOOTER_ROWS = 20


def load_csv(path: Path) -> MemoryTable:
    text, notes = read_text(path)
    if re.match(r"\s*(\{\s*\"|\[\s*[\[{]|<[?!a-zA-Z])", text):
        raise DataError(
            f"{path.name} holds JSON or markup. Load it with pandas and pass the frame."
        )
    layout = find_layout(text, path.name)
    columns, short_lines = split_cells(text, layout, path.name)
    if layout.titles:
        notes.append(f"Lines above the header are skipped, from {layout.titles[0][:60]!r}.")
    if not any(layout.names):
        notes.append("The first row holds data, so the columns are called column_1 and so on.")
    if short_lines:
        notes.append(
            f"Rows with too few cells ({len(short_lines)}, from line {short_lines[0]}) "
            "are read as missing their last values."
        )
    table = _named(layout.names, [_blank_as_null(cells) for cells in columns], notes)
    table = _without_units(_without_fillers(table), notes)
    table = _without_totals(_without_footer(table, notes), notes)
    if not len(table):
        raise DataError(f"{path.name} has no rows below its header. Pass a file that holds data.")
    # Version 1.10 is not 1.1. Other codes lose nothing by becoming integers.
    versions = [name for name in table.column_names if words(name)[-1:] == ["version"]]
    typed, type_notes = convert_text_columns(
        table,
        labels=versions,
        habit="decimal comma" if layout.separator == ";" else "decimal point",
    )
    return MemoryTable(_with_missing_text(table, typed, notes), (*notes, *type_notes))


def _blank_as_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return _null_where(trimmed := pc.utf8_trim(cells, SPACES), pc.equal(trimmed, ""))


def _null_where(cells: pa.ChunkedArray, condition: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(condition, None, cells) if pc.any(condition).as_py() else cells


def _named(names: list[str], columns: list[pa.ChunkedArray], notes: list[str]) -> pa.Table:
    kept = [
        (name, cells)
        for name, cells in zip(names, columns, strict=True)
        if name or cells.null_count < len(cells)
    ]
    given = [name for name, _ in kept]
    unique = unique_names(given)
    notes += renaming_notes(given, unique)
    return pa.table([cells for _, cells in kept], names=unique)


def _without_fillers(table: pa.Table) -> pa.Table:
    """Drop blank rows, and the headers of files that were joined end to end."""
    if not len(table):
        return table
    blank = reduce(pc.and_, (cells.is_null() for cells in table.columns))
    same = (pc.equal(table[name], name) for name in table.column_names)
    filler = pc.or_(blank, reduce(pc.and_, same).fill_null(False))
    return table.filter(pc.invert(filler)) if pc.any(filler).as_py() else table


def _without_units(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop a first row that has only marks such as "$" or "kg", all of them above numbers."""
    if len(table) < 2:
        return table
    first, second = table[:2].to_pylist()
    units = {name: cell for name, cell in first.items() if cell and cell.lower() not in MISSING}
    above_numbers = all(shape(second[name] or "") != "text" for name in units)
    if not units or not above_numbers or any(shape(unit) != "text" for unit in units.values()):
        return table
    name, unit = next(iter(units.items()))
    notes.append(f"The row below the header is skipped, as it gives units: {unit!r} for {name}.")
    return table[1:]


def _without_footer(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop last rows that hold one remark, such as "Source: ERP" or "(12 rows)"."""
    remarks = []
    for row in reversed(table[-_FOOTER_ROWS:].to_pylist() if table.num_columns > 1 else []):
        filled = [(name, cell) for name, cell in row.items() if cell]
        name, cell = filled[0]
        is_remark = shape(cell) == "text" and (len(filled) == 1 or cell.endswith(":"))
        is_alone = pc.sum(pc.equal(table[name], cell)).as_py() == 1
        is_like_others = " " not in cell and shape(table[name].drop_null()[0].as_py()) == "text"
        if not (is_remark and is_alone) or (is_like_others and cell.isalnum()):
            break
        remarks.append(cell)
    if remarks:
        notes.append(f"Lines below the table are skipped, from {remarks[-1][:60]!r}.")
    return table[: len(table) - len(remarks)]


def _without_totals(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop rows that hold only a label such as "Total" and numbers."""
    labelled = {}
    for name in table.column_names:
        short = pc.unique(table[name].filter(pc.less(pc.binary_length(table[name]), 14)))
        labels = short.filter(pc.match_substring_regex(short, _TOTAL))
        if len(labels):
            labelled[name] = pc.indices_nonzero(pc.is_in(table[name], labels)).to_pylist()
    keep = np.ones(len(table), bool)
    for name, places in labelled.items():
        rows = table.take(places).to_pylist()
        others = (cell for row in rows for other, cell in row.items() if cell and other != name)
        label = rows[0][name]
        if table.num_columns > 1 and all(shape(c) == "number" or c == "-" for c in others):
            keep[places] = False
            notes.append(f"Rows with {label!r} in {name} are left out, as they add up the others.")
        else:
            notes.append(
                f"Rows with {label!r} in {name} are kept; if they add up others, sums double."
            )
    return table if keep.all() else table.filter(keep)


def _with_missing_text(spelled: pa.Table, typed: pa.Table, notes: list[str]) -> pa.Table:
    """NA is missing only in a file that writes it for numbers too, and not among other codes."""
    texts = [field.name for field in typed.schema if column_type(field.type) == "text"]
    writes_na = any(
        typed[name].null_count > spelled[name].null_count and _holds(spelled[name], "NA")
        for name in typed.column_names
    )
    for name in texts:
        cells = _null_where(typed[name], pc.is_in(typed[name], _MISSING_TEXT))
        if writes_na and _holds(cells, "NA"):
            is_code = pc.match_substring_regex(pc.unique(cells), _SHORT_CODE)
            if len(is_code.drop_null()) > 1 and pc.all(is_code).as_py():
                notes.append(f"NA in {name} is read as a code like the others, not as missing.")
            else:
                cells = _null_where(cells, pc.equal(cells, "NA"))
        typed = typed.set_column(typed.column_names.index(name), name, cells)
    return typed


def _holds(cells: pa.ChunkedArray, text: str) -> bool:
    return bool(pc.any(pc.equal(cells, text)).as_py())
