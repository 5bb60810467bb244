"""Splitting a CSV or TSV file into cells."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.files.cells import tidied, typed_cells
from agentgraph_lab.sources.files.csv_layout import Layout, find_layout, rows_of, too_many_cells
from agentgraph_lab.sources.files.parts import Part
from agentgraph_lab.sources.files.text_files import read_utf8
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.notes import OnTable
from agentgraph_lab.sources.plain_text import stripped
from agentgraph_lab.sources.read_options import ReadOptions

_HEAD_BYTES = 2**19
_BLOCK_BYTES = 2**21
_MOST_QUOTED_LINES = 10_000


def read_csv(path: Path, options: ReadOptions, allowance: Allowance) -> Part:
    data, notes = read_utf8(path, options.encoding, allowance)
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    if re.match(r"\s*(\{\s*\"|\[\s*[\[{]|<[?!a-zA-Z])", head):
        raise DataError(
            f"{path.name} holds JSON or markup. If it is JSON, name it .json; "
            "otherwise load it with pandas and pass the frame."
        )
    layout = find_layout(head, path.name)
    blocks, short = _split(data, layout, path.name)
    del data
    table = tidied(layout, pa.concat_tables(blocks).columns, notes)
    if short_lines := _still_there(short, table):
        notes.append(
            OnTable(
                f"Rows with too few cells ({len(short_lines)}, from line {short_lines[0]}) "
                "are read as missing their last values."
            )
        )
    if layout.separator == " ":
        notes.append(OnTable("The columns are taken to be separated by spaces."))
    elif len(layout.names) == 1 and len(layout.names[0].split()) > 2:
        notes.append(
            OnTable(
                f"{path.name} is read as one column. If spaces separate its columns, put quotes "
                "around the values that hold spaces, or load it with pd.read_fwf."
            )
        )
    return Part(
        table, typed_cells, notes, "decimal comma" if layout.separator == ";" else "decimal point"
    )


def _still_there(short: dict[int, str], table: pa.Table) -> list[int]:
    """The lines of short rows, without those that were dropped as a footer or a total."""
    if not short or not table.num_columns:
        return []
    firsts = pa.array(short.values(), pa.string())
    kept = {"", *pc.unique(table[0].filter(pc.is_in(table[0], firsts))).to_pylist()}
    return [line for line, first in short.items() if first in kept]


def _split(data: bytes, layout: Layout, file: str) -> tuple[list[pa.Table], dict[int, str]]:
    """The cells, and by line the first of rows with too few. Only untidy blocks are read slowly."""
    names = [str(place) for place in range(len(layout.names))]
    start = 0
    for _ in range(layout.skip):
        start = data.find(b"\n", start) + 1 or len(data)
    tables, counted, above = [], 0, 0
    short: dict[int, str] = {}
    for begin, end in _blocks(data, start):
        block = data[begin:end]
        table = _split_regular(block, layout.separator, names)
        if table is None:
            above, counted = above + data.count(b"\n", counted, begin), begin
            columns, lines = _split_untidy(block.decode(), layout, file, above)
            table = pa.table(columns, names=names)
            short |= lines
        cells = [stripped(column) for column in table.columns]
        if b'="' in block:
            # ="02139" is how an export keeps a spreadsheet from dropping the zero.
            cells = [stripped(pc.replace_substring_regex(c, '^="([^"]*)"$', r"\1")) for c in cells]
        tables.append(pa.table(cells, names=names))
    return tables, short


def _blocks(data: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Runs of whole lines that end outside quotes. There is always one."""
    while True:
        end = first_end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        quotes = data.count(b'"', start, end) if data.find(b'"', start, end) >= 0 else 0
        for _ in range(_MOST_QUOTED_LINES):
            if quotes % 2 == 0 or end == len(data):
                break
            last, end = end, data.find(b"\n", end) + 1 or len(data)
            quotes += data.count(b'"', last, end)
        else:
            end = first_end
        yield start, end
        if (start := end) == len(data):
            return


def _split_regular(block: bytes, separator: str, names: list[str]) -> pa.Table | None:
    # Arrow is much faster, but takes each of a run of spaces for a separator,
    # accepts a quote that never closes and misses one after a space.
    if separator == " ":
        return None
    if b'"' in block and (block.count(b'"') % 2 or f'{separator} "'.encode() in block):
        return None
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(block) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None


def _split_untidy(
    text: str, layout: Layout, file: str, above: int
) -> tuple[list[pa.ChunkedArray], dict[int, str]]:
    width = len(layout.names)
    rows: list[list[str]] = []
    short = {}
    for row in rows_of(text, layout.separator, file, True, above):
        if not row.filled:
            continue
        if len(row.cells) != width and row.cells[0].startswith("# "):
            continue
        if any(row.cells[width:]):
            raise too_many_cells(row, layout.names, file)
        if any(layout.names[len(row.cells) :]):
            if layout.separator == " ":
                raise DataError(
                    f"Line {row.end} of {file} lacks a value, and spaces do not show which. "
                    "Load it with pd.read_fwf and pass the frame."
                )
            short[row.end] = row.cells[0]
        rows.append((row.cells + [""] * width)[:width])
    columns = zip(*rows, strict=True) if rows else [()] * width
    return [pa.chunked_array([cells], pa.string()) for cells in columns], short
