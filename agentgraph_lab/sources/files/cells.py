"""The cells of a CSV file or a sheet as a table, without the totals and footers that people add."""

from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.sources.files.csv_layout import Layout, shape
from agentgraph_lab.sources.files.stored_cells import split_stored
from agentgraph_lab.sources.files.totals import without_totals
from agentgraph_lab.sources.names import renaming_notes, unique_names, words
from agentgraph_lab.sources.notes import OnTable
from agentgraph_lab.sources.plain_text import null_where
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.spellings import MISSING, Convention
from agentgraph_lab.sources.tables import MemoryTable, column_type
from agentgraph_lab.sources.text_columns import convert_text_columns

_MISSING_TEXT = pa.array(["N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "\\N"])
_SHORT_CODE = r"^[A-Z]{2,5}$"
_FOOTER_ROWS = 20


def tidied(layout: Layout, columns: list[pa.ChunkedArray], notes: list[str]) -> pa.Table:
    """The rows of data among those below the header, still as text."""
    if layout.titles:
        notes.append(
            OnTable(f"Lines above the header are skipped, from {layout.titles[0][:60]!r}.")
        )
    if not any(layout.names):
        notes.append(OnTable("The first row holds data, so the columns are column_1 and so on."))
    table = _without_units(_without_fillers(_named(layout.names, columns, notes)), notes)
    return without_totals(_without_footer(table, notes), notes)


def typed_cells(cells: pa.Table, options: ReadOptions, habit: Convention | None) -> MemoryTable:
    names = cells.column_names
    stored = {name: found for name in names if (found := split_stored(cells[name]))}
    texts = pa.table({name: stored[name].rest if name in stored else cells[name] for name in names})
    # Version 1.10 is not 1.1. Other codes lose nothing by becoming integers.
    versions = [name for name in names if words(name)[-1:] == ["version"]]
    has_time = any(
        pa.types.is_temporal(own.values.type) and own.rest.null_count == len(cells)
        for own in stored.values()
    )
    typed, notes = convert_text_columns(texts, options, versions, habit, has_time)
    for name, own in stored.items():
        typed = typed.set_column(names.index(name), name, own.merged(name, typed[name], notes))
    return MemoryTable(_with_missing_text(cells, typed, notes), tuple(dict.fromkeys(notes)))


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
    filler = reduce(pc.and_, (cells.is_null() for cells in table.columns))
    if _holds(table[0], table.column_names[0]):
        same = (pc.equal(table[name], name) for name in table.column_names)
        filler = pc.or_(filler, reduce(pc.and_, same).fill_null(False))
    return table.filter(pc.invert(filler)) if pc.any(filler).as_py() else table


def _without_units(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop a first row that has only marks such as "$" or "kg", all of them above numbers."""
    if len(table) < 2:
        return table
    first, second = table[:2].to_pylist()
    if all(cell in (None, "-") for cell in first.values()):
        return table[1:]
    units = {name: cell for name, cell in first.items() if cell and cell.lower() not in MISSING}
    above_numbers = all(shape(second[name] or "") != "text" for name in units)
    if not units or not above_numbers or any(shape(unit) != "text" for unit in units.values()):
        return table
    name, unit = next(iter(units.items()))
    told = f"The row below the header is skipped, as it gives units: {unit!r} for {name}."
    notes.append(OnTable(told))
    return table[1:]


def _without_footer(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop last rows that hold one remark, such as "Source: ERP" or "(12 rows)"."""
    remarks = []
    for row in reversed(table[-_FOOTER_ROWS:].to_pylist() if table.num_columns > 1 else []):
        filled = [(name, cell) for name, cell in row.items() if cell]
        name, cell = filled[0]
        if shape(cell) != "text":
            break
        column = table[name].drop_null()
        among_text = len(column) > 1 and shape(column[0].as_py()) == "text"
        # As "Exported by, Ann" below dates.
        is_pair = (
            len(filled) == 2 < table.num_columns
            and not among_text
            and cell.replace(" ", "").isalpha()
            and cell.lower() not in MISSING
            and shape(filled[1][1]) in ("text", "date")
        )
        if not (len(filled) == 1 or cell.endswith(":") or is_pair):
            break
        is_alone = pc.sum(pc.equal(column, cell)).as_py() == 1
        if not is_alone or (among_text and cell.isalnum()):
            break
        remarks.append(cell)
    if remarks:
        notes.append(OnTable(f"Lines below the table are skipped, from {remarks[-1][:60]!r}."))
    return table[: len(table) - len(remarks)]


def _with_missing_text(spelled: pa.Table, typed: pa.Table, notes: list[str]) -> pa.Table:
    """NA is missing only in a file that writes it for numbers too, and not among other codes."""
    texts = [field.name for field in typed.schema if column_type(field.type) == "text"]
    writes_na = any(
        typed[name].null_count > spelled[name].null_count and _holds(spelled[name], "NA")
        for name in typed.column_names
    )
    for name in texts:
        cells = null_where(typed[name], pc.is_in(typed[name], _MISSING_TEXT))
        if writes_na and _holds(cells, "NA"):
            is_code = pc.match_substring_regex(pc.unique(cells), _SHORT_CODE)
            if len(is_code.drop_null()) > 1 and pc.all(is_code).as_py():
                notes.append(f"NA in {name} is read as a code like the others, not as missing.")
            else:
                cells = null_where(cells, pc.equal(cells, "NA"))
        typed = typed.set_column(typed.column_names.index(name), name, cells)
    return typed


def _holds(cells: pa.ChunkedArray, text: str) -> bool:
    return bool(pc.any(pc.equal(cells, text)).as_py())
