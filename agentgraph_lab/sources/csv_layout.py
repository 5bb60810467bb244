"""Finding the separator and the header of delimited text, and splitting it into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.spellings import SPACES

# On a tie the earlier wins: commas also occur inside numbers and sentences.
_SEPARATORS = ("\t", ";", "|", ",")
_HEAD_ROWS = 200
_HEAD_CHARACTERS = 2**20
_SHAPES = {
    "year": re.compile(r"(19|20)\d\d"),
    "date": re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}.*|\d{4}-\d\d"),
    "number": re.compile(r"\W*\d[\d.,' ]*\W*"),
}


@dataclass(frozen=True)
class Layout:
    """The rows start after `skip` lines. `titles` are the rows above the header."""

    separator: str
    names: list[str]
    skip: int
    titles: list[str]


@dataclass(frozen=True)
class _Row:
    """`end` is the number of the row's last line."""

    cells: list[str]
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def find_layout(text: str, file: str) -> Layout:
    head = text[:_HEAD_CHARACTERS]
    parsed = {mark: list(islice(_rows(head, mark, file), _HEAD_ROWS)) for mark in _SEPARATORS}
    separator = max(_SEPARATORS, key=lambda mark: _regularity(parsed[mark]))
    rows = [row for row in parsed[separator] if row.filled]
    if not rows:
        raise DataError(f"{file} is empty. Pass a file that holds data.")
    width = _usual_width(rows)
    place = _header_place(rows, width)
    header, below = rows[place], rows[place + 1 :]
    titles = [separator.join(filter(None, row.cells)) for row in rows[:place]]
    titles = [title for title in titles if not title.startswith("sep=")]
    if below and _holds_data(header, below[0]):
        return Layout(separator, [""] * width, rows[place - 1].end if place else 0, titles)
    names = [" ".join(name.split()) for name in header.cells]
    if len(names) < width and any(any(row.cells[len(names) :]) for row in below):
        raise _too_many_cells(next(r for r in below if any(r.cells[len(names) :])), names, file)
    return Layout(separator, names + [""] * (width - len(names)), header.end, titles)


def split_cells(text: str, layout: Layout, file: str) -> tuple[list[pa.ChunkedArray], list[int]]:
    """The columns as text, and the lines that have too few cells."""
    # Arrow is much faster, but accepts a quote that never closes and misses one after a space.
    if text.count('"') % 2 == 0 and f'{layout.separator} "' not in text:
        try:
            return _split_regular(text, layout), []
        except pa.ArrowInvalid:
            pass
    width = len(layout.names)
    rows: list[list[str]] = []
    short = []
    for row in _rows(text, layout.separator, file, whole=True):
        if row.end <= layout.skip or not row.filled:
            continue
        if len(row.cells) != width and row.cells[0].startswith("# "):
            continue
        if any(row.cells[width:]):
            raise _too_many_cells(row, layout.names, file)
        if any(layout.names[len(row.cells) :]):
            short.append((row.end, len(rows)))
        rows.append((row.cells + [""] * width)[:width])
    columns = zip(*rows, strict=True) if rows else [()] * width
    # Short rows of one cell at the very end are a footer, which is reported as such.
    last = max((place for place, cells in enumerate(rows) if any(cells[1:])), default=-1)
    lines = [line for line, place in short if place <= last]
    return [pa.chunked_array([cells], pa.string()) for cells in columns], lines


def shape(cell: str) -> str:
    return next((name for name, pattern in _SHAPES.items() if pattern.fullmatch(cell)), "text")


def _split_regular(text: str, layout: Layout) -> list[pa.ChunkedArray]:
    names = [str(place) for place in range(len(layout.names))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader("".join(text.split("\n", layout.skip)[layout.skip :]).encode()),
        pyarrow.csv.ReadOptions(column_names=names),
        pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return list(table.columns)


def _rows(text: str, separator: str, file: str, whole: bool = False) -> Iterator[_Row]:
    # A last line that is swallowed shows that a quote was never closed.
    sentinel = "\n\x1f" if whole else ""
    reader = csv.reader(io.StringIO(text + sentinel), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\n\x1f"):
                raise csv.Error
            if cells != ["\x1f"]:
                yield _Row([cell.strip(SPACES) for cell in cells], reader.line_num)
            start = reader.line_num + 1
    except csv.Error:
        if whole:
            raise DataError(
                f"A quote on line {start} of {file} is not closed. Close it or remove it."
            ) from None


def _usual_width(rows: list[_Row]) -> int:
    """Weighted by width, so that several title lines do not outvote a short table."""
    widths = Counter(len(row.cells) for row in rows if row.filled)
    return max(widths, key=lambda width: widths[width] * min(width, 3), default=0)


def _regularity(rows: list[_Row]) -> tuple[float, bool]:
    """The share of rows of the usual width, and whether the first of them reads as a header."""
    rows = [row for row in rows if row.filled]
    width = _usual_width(rows)
    usual = [row for row in rows if len(row.cells) == width]
    if width < 2:
        return 0, False
    has_header = sum(shape(cell) == "text" for cell in usual[0].cells) > width / 2
    return len(usual) / len(rows), has_header


def _header_place(rows: list[_Row], width: int) -> int:
    """The first row that is about as full as the table's rows. A title has a cell or two."""
    usual = sorted(row.filled for row in rows if len(row.cells) == width)
    typical = usual[len(usual) // 2]
    for place, row in enumerate(rows):
        is_comment = row.cells[0].startswith("# ") and len(row.cells) != width
        is_wordy = all(shape(cell) == "text" for cell in row.cells)
        precedes_header = any(_names_all(below, width) for below in rows[place + 1 : place + 2])
        if is_comment or (len(row.cells) < width and precedes_header):
            continue
        if row.filled >= typical or (
            row.filled == typical - 1 and not row.cells[0] and typical > 1
        ):
            return place
        if is_wordy and 2 * row.filled > typical + 1 and not precedes_header:
            return place
    return 0


def _names_all(row: _Row, width: int) -> bool:
    return row.filled == width and all(shape(cell) == "text" for cell in row.cells)


def _holds_data(first: _Row, second: _Row) -> bool:
    pairs = [
        (shape(a), shape(b)) for a, b in zip(first.cells, second.cells, strict=False) if a and b
    ]
    return all(a == b for a, b in pairs) and any(a != "text" for a, _ in pairs)


def _too_many_cells(row: _Row, names: list[str], file: str) -> DataError:
    return DataError(
        f"Line {row.end} of {file} has {len(row.cells)} cells, but the header has {len(names)}. "
        "Put quotes around values that contain the separator, or complete the header."
    )
