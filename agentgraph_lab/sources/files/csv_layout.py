"""Finding the separator and the header of delimited text, and the header of a sheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.spellings import MISSING, SPACES, SPELLINGS

# On a tie the earlier wins: commas also occur inside numbers and sentences.
_SEPARATORS = ("\t", ";", "|", ",")
# These are common inside values, so they count only in a file that has none of the others.
_RARE_SEPARATORS = ("~", "^", "\x01", " ")
HEAD_ROWS = 200
_MOST_DETAILS = 30
_SHAPES = {
    "year": re.compile(r"(19|20)\d\d"),
    "date": re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}.*|\d{4}-\d\d"),
    "number": re.compile(r"\W*\d[\d.,' ]*(e-?\d+)?\W*"),
}


@dataclass(frozen=True)
class Layout:
    """The rows start after `skip` lines. `titles` are the rows above the header."""

    separator: str
    names: list[str]
    skip: int
    titles: list[str]


@dataclass(frozen=True)
class Row:
    """`end` is the number of the row's last line."""

    cells: list[str]
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def find_layout(head: str, file: str) -> Layout:
    parsed = {mark: list(islice(rows_of(head, mark, file), HEAD_ROWS)) for mark in _SEPARATORS}
    separator = max(_SEPARATORS, key=lambda mark: _regularity(parsed[mark]))
    rows = [row for row in parsed[separator] if row.filled]
    if not rows:
        raise DataError(f"{file} is empty. Pass a file that holds data.")
    if _usual_width(rows) == 1:
        for mark in _RARE_SEPARATORS:
            split = [row for row in islice(rows_of(head, mark, file), HEAD_ROWS) if row.filled]
            if _is_table(split) and not any(s.matches(rows[-1].cells[0]) for s in SPELLINGS):
                return layout_of(split, mark, file)
    return layout_of(rows, separator, file)


def _is_table(rows: list[Row]) -> bool:
    """Whether all rows are as wide as the first, which heads a column of figures."""
    widths = {len(row.cells) for row in rows}
    return len(widths) == 1 and min(widths) > 1 and _heads(rows[:3], min(widths))


def layout_of(rows: list[Row], separator: str, file: str) -> Layout:
    """`rows` are the first that are not blank."""
    width = _usual_width(rows)
    place = _past_details(rows, _header_place(rows, width), width, file)
    for top in (place - 1, place):
        if 0 <= top < len(rows) - 2 and (joined := _joined_header(*rows[top : top + 3])):
            rows, place = [*rows[:top], joined, *rows[top + 2 :]], top
            break
    header, below = rows[place], rows[place + 1 :]
    titles = [separator.join(filter(None, row.cells)) for row in rows[:place]]
    titles = [title for title in titles if not title.startswith("sep=")]
    if below and _holds_data(header, below[0]):
        return Layout(separator, [""] * width, rows[place - 1].end if place else 0, titles)
    names = [" ".join(name.split()) for name in header.cells]
    if len(names) < width and any(any(row.cells[len(names) :]) for row in below):
        raise too_many_cells(next(r for r in below if any(r.cells[len(names) :])), names, file)
    is_ruled = bool(below) and re.fullmatch(r"[-:=+]*---[-:=+]*", "".join(below[0].cells))
    skip = below[0].end if is_ruled else header.end
    return Layout(separator, names + [""] * (width - len(names)), skip, titles)


def shape(cell: str) -> str:
    return next((name for name, pattern in _SHAPES.items() if pattern.fullmatch(cell)), "text")


def rows_of(
    text: str, separator: str, file: str, whole: bool = False, above: int = 0
) -> Iterator[Row]:
    """`above` is the number of lines before this text."""
    # A last line that is swallowed shows that a quote was never closed.
    sentinel = "\n\x1f" if whole else ""
    reader = csv.reader(io.StringIO(text + sentinel), delimiter=separator, skipinitialspace=True)
    start = above + 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\n\x1f"):
                raise csv.Error
            if cells != ["\x1f"]:
                yield Row([cell.strip(SPACES) for cell in cells], above + reader.line_num)
            start = above + reader.line_num + 1
    except csv.Error:
        if whole:
            raise DataError(
                f"A quote on line {start} of {file} is not closed. Close it or remove it."
            ) from None


def _usual_width(rows: list[Row]) -> int:
    """Weighted by width, so that several title lines do not outvote a short table."""
    widths = Counter(len(row.cells) for row in rows if row.filled)
    return max(widths, key=lambda width: widths[width] * min(width, 3), default=0)


def _regularity(rows: list[Row]) -> tuple[float, bool]:
    """The share of rows of the usual width, and whether the first of them reads as a header."""
    rows = [row for row in rows if row.filled]
    width = _usual_width(rows)
    usual = [row for row in rows if len(row.cells) == width]
    if width < 2:
        return 0, False
    has_header = sum(shape(cell) == "text" for cell in usual[0].cells) > width / 2
    return len(usual) / len(rows), has_header


def _header_place(rows: list[Row], width: int) -> int:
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


def _past_details(rows: list[Row], place: int, width: int, file: str) -> int:
    """The header's place, given that lines such as "From:, 1 May" can be as wide as the table."""
    starts = [row.end - "".join(row.cells).count("\n") for row in rows]
    gaps = [n for n in range(place + 1, len(rows)) if starts[n] > rows[n - 1].end + 1]
    if 2 * len(gaps) > len(rows) - place:
        return place
    for start in gaps:
        if rows[start].cells == rows[place].cells or not _heads(rows[start:][:3], width):
            continue
        above = rows[place:start]
        is_table = len(above) > 2 and _heads(above[:3], width) and above[0].cells[0][-1] != ":"
        if is_table:
            raise DataError(
                f"{file} holds a second table, from line {rows[start].end}. "
                "Give each table a file or sheet of its own."
            )
        if len(above) <= _MOST_DETAILS:
            return start
    return place


def _heads(rows: list[Row], width: int) -> bool:
    """Whether the first row names every column, and the others agree on one of figures."""
    if len(rows) < 2 or not _names_all(rows[0], width):
        return False
    if any(cell.lower() in MISSING for cell in rows[0].cells):
        return False
    columns = zip(*(row.cells for row in rows[1:]), strict=False)
    shapes = ({shape(cell).replace("year", "number") for cell in cells} for cells in columns)
    return any(found in ({"number"}, {"date"}) for found in shapes)


def _joined_header(upper: Row, lower: Row, data: Row) -> Row | None:
    """Two rows as one, if cells of the upper span several of the lower, which needs them."""
    if not len(upper.cells) == len(lower.cells) == len(data.cells) or lower.end != upper.end + 1:
        return None
    columns = list(zip(upper.cells, lower.cells, data.cells, strict=True))
    own = [cell for cell in lower.cells if cell]
    is_wordy = all(shape(c) in ("text", "year") and c.lower() not in MISSING for c in own)
    heads_figures = any(b and c and shape(b) != shape(c) == "number" for _, b, c in columns)
    spans = any(a[1] and b[1] and a[0] and not b[0] for a, b in pairwise(columns))
    is_needed = len(set(own)) < len(own) or any(a and not b for a, b, _ in columns)
    is_title = upper.filled == 1 and bool(upper.cells[0])
    if is_title or not (is_wordy and heads_figures and spans and is_needed):
        return None
    names, group = [], ""
    for above, below, _ in columns:
        group = (above or group) if below else ""
        names.append(f"{group} {below}".strip() if below else above)
    return Row(names, lower.end)


def _names_all(row: Row, width: int) -> bool:
    return row.filled == width and all(shape(cell) == "text" for cell in row.cells)


def _holds_data(first: Row, second: Row) -> bool:
    pairs = [
        (shape(a), shape(b)) for a, b in zip(first.cells, second.cells, strict=False) if a and b
    ]
    return all(a == b for a, b in pairs) and any(a != "text" for a, _ in pairs)


def too_many_cells(row: Row, names: list[str], file: str) -> DataError:
    return DataError(
        f"Line {row.end} of {file} has {len(row.cells)} cells, but the header has {len(names)}. "
        "Put quotes around values that contain the separator, or complete the header."
    )
