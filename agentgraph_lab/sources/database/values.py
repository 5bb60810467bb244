"""From a driver's rows to Arrow. Decimals and times come as text, which never fails to load."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Makes a whole column out of its text.
Parser = Callable[[pa.ChunkedArray], pa.ChunkedArray]

_SPAN = re.compile(r"([-+]?\d+) (year|mon|day)|([-+]?)(\d+):(\d+):([\d.]+)")
_DAYS = {"year": 360, "mon": 30, "day": 1}


def to_table(
    names: Sequence[str], parsers: Sequence[Parser | None], batches: Iterable[Sequence[Any]]
) -> pa.Table:
    """A column with no parser takes the type of the driver's values."""
    chunks: list[list[pa.Array]] = [[] for _ in names]
    for rows in batches:
        for held, parser, values in zip(chunks, parsers, zip(*rows, strict=True), strict=False):
            held.append(_texts(values) if parser else _array(values))
    columns = [
        parser(pa.chunked_array(held, pa.string())) if parser else _joined(held)
        for held, parser in zip(chunks, parsers, strict=True)
    ]
    return pa.table(columns, names=list(names))


def _array(values: Sequence[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        return _spelt(values)


def _texts(values: Sequence[Any]) -> pa.Array:
    is_plain = isinstance(next((v for v in values if v is not None), ""), str | int | float)
    return _array(values).cast(pa.string()) if is_plain else _spelt(values)


def _spelt(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    kinds = {chunk.type for chunk in chunks} - {pa.null()}
    if len(kinds) > 1:
        return pa.chunked_array([_array([v for c in chunks for v in c.to_pylist()])])
    kind = kinds.pop() if kinds else pa.string()
    return pa.chunked_array([chunk.cast(kind) for chunk in chunks], kind)


def text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column


def floats(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.float64())


def integers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Floats, if any has a fraction or is too large."""
    try:
        return column.cast(pa.int64())
    except pa.ArrowInvalid:
        return floats(column)


def decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return floats(column) if column.null_count == len(column) else integers(column)


def booleans(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.starts_with(column, "t", ignore_case=True)


def times(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The wall clock, without its zone. Zero dates, infinities and years BC are missing."""
    clock = pc.replace_substring_regex(column, r"(:\d\d(?:\.\d+)?)[-+][\d:]+$", r"\1")
    try:
        return clock.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        read = pd.to_datetime(clock.to_pandas(), format="ISO8601", errors="coerce")
        return pa.chunked_array([pa.array(read).cast(pa.timestamp("us"))])


def spans(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """From `1 mon -2 days +03:00:00`. A month is 30 days, as it is in DuckDB's results."""

    def microseconds(span: str) -> int | None:
        parts = [
            int(count) * _DAYS[unit] * 86_400 * 10**6
            if unit
            else int(f"{sign}1") * round(((int(h) * 60 + int(m)) * 60 + float(s)) * 10**6)
            for count, unit, sign, h, m, s in _SPAN.findall(span)
        ]
        return sum(parts) if parts else None

    found = [span and microseconds(span) for span in column.to_pylist()]
    return pa.chunked_array([found], pa.duration("us"))


def money(places: int) -> Parser:
    """Each locale has its own signs and marks, and always shows all the places."""

    def parse(column: pa.ChunkedArray) -> pa.ChunkedArray:
        amount = pc.divide(floats(pc.replace_substring_regex(column, r"\D", "")), 10.0**places)
        return pc.if_else(pc.match_substring_regex(column, "[-(]"), pc.negate(amount), amount)

    return parse
