"""A workbook's sheets as tables."""

import zipfile
from collections import defaultdict
from datetime import datetime
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.files.cells import tidied, typed_cells
from agentgraph_lab.sources.files.csv_layout import HEAD_ROWS, Row, layout_of
from agentgraph_lab.sources.files.excel_markup import (
    Markup,
    check_extent,
    filled_down,
    markup_by_sheet,
)
from agentgraph_lab.sources.files.part_names import name_column, series
from agentgraph_lab.sources.files.parts import Part, stacked
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.names import plain_identifier, unique_names
from agentgraph_lab.sources.notes import OnTable, listed
from agentgraph_lab.sources.plain_text import stripped
from agentgraph_lab.sources.read_options import ReadOptions, how_to_set
from agentgraph_lab.sources.spellings import STORED
from agentgraph_lab.sources.tables import Bundle, Entry, MemoryTable

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_MOMENT = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$"
_DAY_ZERO = datetime(1899, 12, 31)
# Tables as narrow as (id, name) are alike by chance.
_NARROW = 2


def load_workbook(path: Path, options: ReadOptions) -> Bundle:
    parts, notes = read_sheets(path, options)
    groups = _groups(parts, path.name, options)
    names = unique_names(plain_identifier(_title(group, path)) for group in groups)
    entries = {}
    for name, group in zip(names, groups, strict=True):
        if len(group) == 1:
            table, own = parts[group[0]].table(options), []
        else:
            labels = name_column(group, "sheet")
            table = stacked({sheet: parts[sheet] for sheet in group}, labels, options)
            own = [OnTable(f"The sheets {listed(group)} are read as one table.")]
        origin = path.name if len(groups) == 1 else f"{path.name}, {listed(group)}"
        whole = MemoryTable(table.arrow, (*own, *notes, *table.notes))
        entries[name if len(groups) > 1 else ""] = Entry(whole, origin)
    return Bundle(entries)


def read_sheets(path: Path, options: ReadOptions) -> tuple[dict[str, Part], list[str]]:
    """The chosen sheets that hold a table, and notes on those that are left out."""
    import fastexcel

    parts, hidden, plain = {}, [], []
    try:
        Allowance(f"{path.name}, unpacked,", 4).take(_unpacked_size(path))
        book, markup = fastexcel.read_excel(path.read_bytes()), markup_by_sheet(path)
        for name in _chosen(book.sheet_names, options.sheet, path.name):
            check_extent(markup.get(name, Markup()), f"The sheet {name} of {path.name}")
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible != "visible" and (options.sheet or "").lower() != name.lower():
                hidden.append(name)
            elif part := _part(book, sheet, markup.get(name, Markup()), path.name):
                parts[name] = part
            elif sheet.height:
                plain.append(name)
    except (fastexcel.FastExcelError, OSError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise DataError(
            f"{path.name} cannot be read as a workbook ({cause}). If it has a password, "
            "save a copy without."
        ) from None
    if any(part.rows.num_columns > 1 for part in parts.values()):
        plain += [name for name, part in parts.items() if part.rows.num_columns == 1]
    parts = {name: part for name, part in parts.items() if name not in plain}
    if not parts:
        remedy = f"To read a hidden one, {how_to_set('sheet', hidden[0])}" if hidden else ""
        raise DataError(
            f"No sheet of {path.name} has a header with rows below it. {remedy}".strip()
        )
    left_out = {"Hidden sheets": hidden, "Sheets without a table": plain}
    return parts, [OnTable(f"{k} are not read: {listed(v)}.") for k, v in left_out.items() if v]


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _chosen(sheets: list[str], wanted: str | None, file: str) -> list[str]:
    if wanted is None:
        return sheets
    exact = [name for name in sheets if name.strip().lower() == wanted.strip().lower()]
    if found := exact or [name for name in sheets if fnmatchcase(name.lower(), wanted.lower())]:
        return found
    raise DataError(f"{file} has no sheet {wanted!r}. It has {listed(sheets, 30)}.")


def _groups(parts: dict[str, Part], file: str, options: ReadOptions) -> list[list[str]]:
    """Sheets are one table if their names form a series, or if they were chosen together."""
    groups: list[list[str]] = []
    for name, part in parts.items():
        for group in groups:
            ours, theirs = part.columns, parts[group[0]].columns
            is_series = options.sheet is not None or series(name) == series(group[0])
            is_numbered = name.lower().startswith(("sheet", "tabelle")) and options.sheet is None
            shared = len(ours & theirs) / len(ours | theirs)
            if is_series and shared >= (1 if is_numbered else 0.7):
                group.append(name)
                break
        else:
            groups.append([name])
    alike: dict[frozenset[str], list[list[str]]] = defaultdict(list)
    for group in groups:
        alike[parts[group[0]].columns] += [group]
    for columns, found in alike.items():
        if len(found) > 1 and (len(columns) > _NARROW or len(found) == len(groups)):
            names = [name for group in found for name in group]
            raise DataError(
                f"The sheets {listed(names)} of {file} have the same columns, and may be parts of "
                "one table or versions of it. To read one, or all as one table, "
                + how_to_set("sheet", names[0], "*")
            )
    return groups


def _title(group: list[str], path: Path) -> str:
    return group[0] if len(group) == 1 else series(group[0]) or path.stem


def _part(book: Any, sheet: Any, markup: Markup, file: str) -> Part | None:
    texts, errors = sheet.to_arrow_with_errors()
    if not texts.num_columns:
        return None
    columns = [stripped(pa.chunked_array([column])) for column in texts.columns]
    filled = pc.indices_nonzero(reduce(pc.or_, (column.is_valid() for column in columns)))
    head = filled[:HEAD_ROWS]
    lines = zip(*(column.take(head).to_pylist() for column in columns), strict=True)
    rows = [
        Row([(cell or "").removesuffix(" 00:00:00") for cell in cells], place + 1)
        for place, cells in zip(head.to_pylist(), lines, strict=True)
    ]
    if len(rows) < 2:
        return None
    layout = layout_of(rows, " ", f"{file}, sheet {sheet.name}")
    # Only these two readings tell a stored number from text, and give all its digits.
    numbers, flags = (
        book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes=kind).to_arrow()
        for kind in ("float", "boolean")
    )
    cells, merges = [], [merge for merge in markup.merges if merge.first >= layout.skip]
    for place, info in enumerate(sheet.selected_columns):
        column = _marked(columns[place], numbers.column(place), flags.column(place))
        own = [merge for merge in merges if merge.column == info.absolute_index]
        cells.append(filled_down(column, own, layout.names[place])[layout.skip :])
    notes = list(markup.notes)
    failed: dict[int, int] = defaultdict(int)
    for error in errors.errors if errors else ():
        failed[error.offset_position[1]] += 1
    for place, count in failed.items():
        where = layout.names[place] or "a column without a name"
        notes.append(f"Error cells such as #DIV/0! in {where} ({count:,}) are read as missing.")
    table = tidied(layout, cells, notes)
    return Part(table, typed_cells, notes) if len(table) else None


def _marked(texts: pa.ChunkedArray, numbers: pa.Array, flags: pa.Array) -> pa.ChunkedArray:
    """The cells as text, in which a stored number or time ends with a mark."""
    is_truth = pc.is_in(texts, pa.array(["true", "false"]))
    is_number = pc.and_not(pc.and_(flags.is_valid(), numbers.is_valid()), is_truth)
    is_whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 1e18))
    digits = pc.if_else(is_whole, numbers, None).cast(pa.int64(), safe=False).cast(pa.string())
    exact = pc.if_else(is_number, pc.coalesce(digits, numbers.cast(pa.string())), texts)
    is_time = pc.match_substring_regex(texts, _MOMENT).fill_null(False)
    is_span = pc.and_(is_time, pc.less(texts, "1900-03")).fill_null(False)
    is_stored = pc.or_(is_number, pc.and_not(is_time, is_span))
    if pc.any(is_span).as_py():
        spans = pa.array(map(_clock, texts.filter(is_span).to_pylist()), pa.string())
        exact = pc.replace_with_mask(exact, is_span.combine_chunks(), spans)
    return pc.if_else(is_stored, pc.binary_join_element_wise(exact, STORED, ""), exact)


def _clock(text: str) -> str:
    """A time of day or a duration, which a workbook keeps as a moment after its day zero."""
    seconds = round((datetime.fromisoformat(text) - _DAY_ZERO).total_seconds())
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
