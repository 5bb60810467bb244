"""Arrow files, and frames of libraries that hand over Arrow, none of which is imported here."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.errors import AgentGraphError, DataError
from agentgraph_lab.sources.duckdb_engine import first_lines
from agentgraph_lab.sources.files.parts import Part
from agentgraph_lab.sources.frames import to_arrow, typed_frame
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.names import renaming_notes, unique_names
from agentgraph_lab.sources.results import to_result

SUFFIXES = (".arrow", ".arrows", ".feather", ".ipc")
GROWTH = 2
_WRITE_PARQUET = "Write it to Parquet, whose rows stay on disk, and pass that file or folder"


def is_frame(item: object) -> bool:
    """A table that can be read more than once, and so be looked at without being asked for."""
    known = pd.DataFrame | pa.Table | pa.RecordBatch | duckdb.DuckDBPyRelation
    return (
        isinstance(item, known)
        or _is(item, "polars", "DataFrame")
        or _is(item, "polars", "LazyFrame")
        or _is(item, "pyarrow.dataset", "Dataset")
    )


def gives_arrow(item: object) -> bool:
    return is_frame(item) or hasattr(type(item), "__arrow_c_stream__")


def preview(frame: Any, rows: int) -> pd.DataFrame:
    """The first rows, or only the columns where rows would have to be computed or read."""
    if isinstance(frame, pd.DataFrame):
        return frame.head(rows)
    try:
        if isinstance(frame, pa.Table | pa.RecordBatch) or _is(frame, "polars", "DataFrame"):
            head: pd.DataFrame = _without_views(pa.table(frame[:rows])).to_pandas()
            return head
        if _is(frame, "polars", "LazyFrame"):
            return pd.DataFrame(columns=frame.collect_schema().names())
        is_relation = isinstance(frame, duckdb.DuckDBPyRelation)
        return pd.DataFrame(columns=frame.columns if is_relation else frame.schema.names)
    except Exception:
        # A broken frame that nobody named must not stop a question about another.
        return pd.DataFrame()


def frame_as_arrow(name: str, frame: Any) -> tuple[pa.Table, list[str]]:
    if isinstance(frame, pd.DataFrame):
        return to_arrow(frame)
    what = f"The {type(frame).__name__} {name!r}"
    try:
        if isinstance(frame, pa.Table | pa.RecordBatch) or _is(frame, "polars", "DataFrame"):
            return _named(pa.table(frame))
        return _named(collected(_batches(frame), Allowance(what, GROWTH, _WRITE_PARQUET)))
    except AgentGraphError:
        raise
    except Exception as error:
        # Each library has errors of its own.
        raise DataError(f"{what} cannot be read as a table: {first_lines(error)}") from None


def collected(batches: Iterable[pa.RecordBatch], allowance: Allowance) -> pa.Table:
    kept = []
    for batch in batches:
        allowance.take(batch.nbytes)
        kept.append(batch)
    schema = kept[0].schema if kept else getattr(batches, "schema", pa.schema([]))
    return pa.Table.from_batches(kept, schema)


def read_arrow(path: Path, allowance: Allowance) -> Part:
    try:
        with pa.OSFile(str(path)) as file:
            is_stream = file.read(6) != b"ARROW1"
            file.seek(0)
            if is_stream:
                batches = pa.ipc.open_stream(file)
            else:
                reader = pa.ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            table, notes = _named(collected(batches, allowance))
    except (pa.ArrowException, OSError) as error:
        raise DataError(
            f"{path.name} cannot be read as Arrow or Feather 2: {first_lines(error)}. "
            "Write the file again."
        ) from None
    return Part(table, typed_frame, notes)


def _is(item: object, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(item, kind)


def _batches(frame: Any) -> Iterator[pa.RecordBatch]:
    if _is(frame, "polars", "LazyFrame"):
        streams = hasattr(frame, "collect_batches")
        for piece in frame.collect_batches() if streams else [frame.collect()]:
            yield from pa.table(piece).to_batches()
    elif _is(frame, "pyarrow.dataset", "Dataset"):
        yield from frame.to_batches()
    else:
        yield from pa.RecordBatchReader.from_stream(frame)


def _named(table: pa.Table) -> tuple[pa.Table, list[str]]:
    written = table.schema.pandas_metadata or {}
    types = [str(column.get("numpy_type")) for column in written.get("columns", ())]
    has_index = any(isinstance(i, str) or i.get("name") for i in written.get("index_columns", ()))
    if has_index or any(kind.startswith(("period", "interval")) for kind in types):
        return to_arrow(table.to_pandas())
    names = unique_names(table.column_names)
    notes = renaming_notes(table.column_names, names)
    return _without_views(table).rename_columns(names), notes


def _without_views(table: pa.Table) -> pa.Table:
    return pa.table([_ordinary(column) for column in table.columns], names=table.column_names)


def _ordinary(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Few of Arrow's functions take views, runs or extension types."""
    kind = column.type
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if pa.types.is_binary_view(kind):
        return column.cast(pa.large_binary())
    if pa.types.is_run_end_encoded(kind):
        return _ordinary(pc.run_end_decode(column))
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        return column.cast(pa.dictionary(pa.int32(), pa.large_string()))
    if isinstance(kind, pa.BaseExtensionType):
        texts = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.chunked_array([texts], pa.string())
    if pa.types.is_interval(kind):
        spans = to_result(pa.table({"span": column}), len(column)).frame["span"]
        return pa.chunked_array([pa.array(spans)])
    return column
