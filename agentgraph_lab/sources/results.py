"""Query results as ordinary pandas."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.sources.base import Result
from agentgraph_lab.sources.names import unique_names

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_SECONDS_IN_A_DAY = 86_400
_DAYS_IN_A_MONTH = 30


def to_result(table: pa.Table, max_rows: int) -> Result:
    """Dates become datetime64. Integers and booleans take a nullable dtype only if they must."""
    columns = {}
    for name, column in zip(unique_names(table.column_names), table[:max_rows], strict=True):
        plain = _plain(column)
        if pa.types.is_string(plain.type) and plain.null_count < len(plain):
            # A table's text goes to pandas as it is, and a column's by way of Python objects.
            columns[name] = pa.table({"text": plain}).to_pandas()["text"]
            continue
        columns[name] = plain.to_pandas(types_mapper=_NULLABLE.get if plain.null_count else None)
    # The copy makes the frame writable: Arrow lends its memory read-only.
    return Result(pd.DataFrame(columns, copy=True), cut=len(table) > max_rows)


def as_number(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any integer or decimal as int64 where it fits, and otherwise as float64."""
    is_decimal = pa.types.is_decimal(column.type)
    if not is_decimal or column.type.scale == 0:
        try:
            return column.cast(pa.int64())
        except pa.ArrowInvalid:
            pass
    # Arrow's direct cast of a decimal can miss the nearest float; its text parser does not.
    return (column.cast(pa.string()) if is_decimal else column).cast(pa.float64(), safe=False)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(column.cast(kind.value_type))
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return as_number(column)
    if pa.types.is_floating(kind) or pa.types.is_null(kind):
        return column.cast(pa.float64())
    if pa.types.is_timestamp(kind) and kind.tz:
        column = pc.local_timestamp(column)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_interval(kind):
        spans = [span and _microseconds(span) for span in column.to_pylist()]
        return pa.chunked_array([spans], pa.duration("us"))
    if pa.types.is_map(kind) or pa.types.is_union(kind):
        # Their pandas forms cannot be written to Parquet.
        texts = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.chunked_array([texts], pa.string())
    return column


def _microseconds(span: pa.MonthDayNano) -> int:
    days = span.months * _DAYS_IN_A_MONTH + span.days
    return int(days * _SECONDS_IN_A_DAY * 10**6 + span.nanoseconds // 1000)
