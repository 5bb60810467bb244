"""Short cuts for text that is already plain, which most of a large file is."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.sources.spellings import SPACES, SPELLINGS, Spelling

_PLAIN: tuple[tuple[Spelling, pa.DataType], ...] = tuple(
    zip(SPELLINGS[1:5], (pa.int64(), pa.date32(), pa.timestamp("us"), pa.float64()), strict=True)
)
_MISSING = pa.array(["NA", "N/A", "NULL", "null", "NaN", "nan", "\\N"])
_SURE_FRACTION = re.compile(r"-?(?:\d+\.(?:\d\d?|\d{4,})|(?:0|\d{4,})\.\d+)")
_LARGEST = 10**18


def byte_range(cells: pa.ChunkedArray) -> tuple[int, int]:
    """The least and greatest byte. It may count those of nulls and of rows that were cut off."""
    chunks = [np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in cells.chunks]
    filled = [chunk for chunk in chunks if len(chunk)]
    if not filled:
        return 255, 0
    return min(int(c.min()) for c in filled), max(int(c.max()) for c in filled)


def stripped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without outer spaces, and with nothing as null."""
    least, greatest = byte_range(cells)
    if greatest > 127:
        cells = pc.utf8_trim(cells, SPACES)
    elif least <= ord(" "):
        cells = pc.ascii_trim(cells, " \t")
    return null_where(cells, pc.equal(cells, ""))


def null_where(cells: pa.ChunkedArray, condition: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(condition, None, cells) if pc.any(condition).as_py() else cells


def cast_plainly(
    cells: pa.ChunkedArray, sample: list[str], likely: list[Spelling]
) -> tuple[Spelling, pa.ChunkedArray] | None:
    """What the first likely spelling would give, where Arrow's own cast surely gives the same."""
    kind = next((kind for spelling, kind in _PLAIN if spelling is likely[0]), None)
    if kind is None:
        return None
    is_fraction = any(map(_SURE_FRACTION.fullmatch, sample))
    if is_fraction and kind == pa.int64():
        return cast_plainly(cells, sample, [_PLAIN[-1][0]]) if _PLAIN[-1][0] in likely else None
    if kind == pa.float64() and not is_fraction:
        return None
    if byte_range(cells)[1] > ord(":"):
        cells = null_where(cells, pc.is_in(cells, _MISSING))
    try:
        values = cells.cast(kind)
    except pa.ArrowException:
        return None
    if likely[0].type in ("integer", "float"):
        largest = pc.max(pc.abs(values.cast(pa.float64(), safe=False)), skip_nulls=True).as_py()
        has_nan = kind == pa.float64() and pc.any(pc.is_nan(values)).as_py()
        if largest is None or not largest < _LARGEST or has_nan or _has_leading_zero(cells):
            return None
    return likely[0], values


def _has_leading_zero(cells: pa.ChunkedArray) -> bool:
    """As in 02139 and 0x1F, which Arrow would take for numbers."""
    for chunk in cells.chunks:
        starts = [pc.starts_with(chunk, start) for start in ("0", "-0", "+0")]
        some = chunk.filter(pc.or_(pc.or_(starts[0], starts[1]), starts[2]))
        if pc.any(pc.match_substring_regex(some, r"^[-+]?0[^.eE]")).as_py():
            return True
    return False
