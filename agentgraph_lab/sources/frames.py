"""pandas frames as Arrow tables with plain column types."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.sources import notes as say
from agentgraph_lab.sources.names import renaming_notes, unique_names
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions
from agentgraph_lab.sources.results import as_number
from agentgraph_lab.sources.tables import MemoryTable, column_type
from agentgraph_lab.sources.text_columns import convert_text_columns, first_values, holds_codes

_TICKS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def to_arrow(frame: pd.DataFrame) -> tuple[pa.Table, list[str]]:
    """Index and columns under unique names, with notes. May share memory with the frame."""
    labelled = [*_index_columns(frame), *((_text(name), values) for name, values in frame.items())]
    given = [name for name, _ in labelled]
    names = unique_names(given)
    notes = renaming_notes(given, names)
    arrays = [
        _array(name, values, notes) for name, (_, values) in zip(names, labelled, strict=True)
    ]
    return pa.table(arrays, names=names), notes


def load_frame(
    arrow: pa.Table, earlier_notes: Sequence[str], options: ReadOptions = NO_OPTIONS
) -> MemoryTable:
    """Plain types in memory of its own, from what `to_arrow` gave."""
    notes = list(earlier_notes)
    columns = {name: _plain(name, arrow[name], notes) for name in arrow.column_names}
    texts = [name for name, column in columns.items() if column_type(column.type) == "text"]
    labels = {name for name in texts if holds_codes(name, first_values(columns[name]))}
    labels |= {field.name for field in arrow.schema if pa.types.is_dictionary(field.type)}
    table, text_notes = convert_text_columns(pa.table(columns), options, labels)
    return MemoryTable(table, (*notes, *text_notes))


def typed_frame(arrow: pa.Table, options: ReadOptions, _habit: object) -> MemoryTable:
    return load_frame(arrow, (), options)


def as_given(frame: pd.DataFrame) -> MemoryTable:
    """The columns of a step's result, with nothing inferred."""
    names = unique_names(_text(name) for name in frame.columns)
    arrays = [_array(_text(name), values, []) for name, values in frame.copy().items()]
    if not names:
        # A table needs a column.
        names, arrays = ["empty"], [pa.nulls(0)]
    arrays = [a.cast(pa.string()) if pa.types.is_null(a.type) else a for a in arrays]
    return MemoryTable(pa.table(arrays, names=names))


def _text(label: Hashable) -> str:
    if isinstance(label, tuple):
        return "_".join(text for part in label if (text := _text(part)))
    return "" if label is None else str(label)


def _index_columns(frame: pd.DataFrame) -> list[tuple[str, "pd.Series[Any]"]]:
    """The index's levels, except row numbers and copies of a column."""
    kept = []
    for position, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(position)
        if name is None and frame.index.nlevels == 1 and level.dtype.kind in "iu":
            continue
        values = pd.Series(level)
        twins = (column for label, column in frame.items() if name is None or label == name)
        if not any(values.equals(twin.reset_index(drop=True)) for twin in twins):
            is_time = level.inferred_type in ("datetime64", "datetime", "date", "period")
            kept.append((_text(name) or ("time" if is_time else "index"), values))
    return kept


def _array(name: str, values: "pd.Series[Any]", notes: list[str]) -> pa.Array | pa.ChunkedArray:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.inferred_type != "string":
        return _array(name, values.astype(object).infer_objects(), notes)
    if isinstance(dtype, pd.SparseDtype):
        return _array(name, pd.Series(values.to_numpy()), notes)
    if isinstance(dtype, pd.PeriodDtype):
        return pa.array(values.dt.start_time)
    if pd.api.types.is_object_dtype(dtype) and pd.api.types.infer_dtype(values) in (
        "datetime",
        "date",
        "mixed",
    ):
        return _object_array(name, values, notes)
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return _as_text(values)
    return _as_text(values) if isinstance(array.type, pa.BaseExtensionType) else array


def _object_array(name: str, values: "pd.Series[Any]", notes: list[str]) -> pa.Array:
    """Arrow would convert every value to the kind and the zone of the first."""
    present = values.dropna()
    if any(isinstance(value, datetime) and value.tzinfo for value in present):
        if all(isinstance(value, datetime) for value in present):
            notes.append(say.local_times(name))
            local = values.map(lambda time: time.replace(tzinfo=None), na_action="ignore")
            return pa.array(local, from_pandas=True)
    elif len(set(map(type, present))) == 1:
        try:
            array = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            return _as_text(values)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    return _as_text(values)


def _as_text(values: "pd.Series[Any]") -> pa.Array:
    # Lone surrogates, left by reading a file in the wrong encoding, are not valid in Arrow.
    texts = [str(value).encode(errors="replace").decode() for value in values]
    return pa.array(texts, pa.string(), mask=values.isna().to_numpy())


def _plain(name: str, column: pa.ChunkedArray, notes: list[str]) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(name, column.cast(kind.value_type), notes)
    if pa.types.is_null(kind) or pa.types.is_time(kind) or pa.types.is_string_view(kind):
        return column.cast(pa.string())
    if pa.types.is_duration(kind):
        notes.append(say.durations(name))
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, _TICKS_IN_A_SECOND[kind.unit])
    if pa.types.is_floating(kind):
        column = column.cast(pa.float64())
        if not pc.all(pc.is_finite(column), min_count=0).as_py():
            if pc.any(pc.is_inf(column)).as_py():
                notes.append(say.infinities(name))
            return pc.if_else(pc.is_finite(column), column, None)
    elif pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        number = as_number(column)
        # A float would merge neighbouring hashes and ids.
        too_large = pa.types.is_integer(kind) and pa.types.is_floating(number.type)
        column = column.cast(pa.string()) if too_large else number
    elif pa.types.is_timestamp(kind):
        if kind.tz:
            notes.append(say.zone(name, kind.tz))
            column = pc.local_timestamp(column)
        column = column.cast(pa.timestamp("us"), safe=False)
    elif pa.types.is_date(kind):
        column = column.cast(pa.date32())
    # Text is immutable, but Arrow borrows the memory of NumPy's numbers and times.
    if column_type(column.type) == "text":
        return column
    return pa.chunked_array([pa.concat_arrays(column.chunks, pa.system_memory_pool())])
