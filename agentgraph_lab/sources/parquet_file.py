"""A Parquet file as a view with plain column types. Its rows are not loaded."""

import math
import re
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from sqlglot import exp

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import notes as say
from agentgraph_lab.sources.base import ColumnType
from agentgraph_lab.sources.duckdb_engine import connect, first_lines, literal_glob
from agentgraph_lab.sources.frames import load_frame, to_arrow
from agentgraph_lab.sources.names import renaming_notes, unique_names
from agentgraph_lab.sources.spellings import quoted
from agentgraph_lab.sources.tables import LoadedTable, ParquetView, column_type
from agentgraph_lab.sources.text_columns import (
    SAMPLE_ROWS,
    examine,
    holds_codes,
    likely_spellings,
    settle,
    value_sql,
)

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_TICKS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_HEAD_ROWS = 20_000


def load_parquet(path: Path) -> LoadedTable:
    try:
        with pq.ParquetFile(path) as file:
            if not file.metadata.num_rows:
                raise DataError(f"{path.name} has no rows. Pass a file that holds data.")
            if _needs_pandas(file.schema_arrow):
                return load_frame(*to_arrow(file.read().to_pandas()))
            with connect((path,)) as connection:
                rows = connection.read_parquet(literal_glob(path), hive_partitioning=False)
                return _view(path, file, rows)
    except (pa.ArrowException, duckdb.Error, OSError) as error:
        raise DataError(
            f"{path.name} cannot be read as Parquet: {first_lines(error)} Write the file again."
        ) from None


def _needs_pandas(schema: pa.Schema) -> bool:
    """Periods and intervals are stored as bare numbers, and a named range index not at all."""
    written = schema.pandas_metadata or {}
    types = (str(column.get("numpy_type")) for column in written.get("columns", ()))
    indexes = written.get("index_columns", ())
    return any(kind.startswith(("period", "interval")) for kind in types) or any(
        isinstance(index, dict) and index.get("name") for index in indexes
    )


def _view(path: Path, file: pq.ParquetFile, rows: duckdb.DuckDBPyRelation) -> ParquetView:
    # Columns are addressed by position, as DuckDB renames those that differ only in case.
    fields = {
        f"#{position}": field
        for position, field in enumerate(file.schema_arrow, 1)
        if not (_UNNAMED_INDEX.fullmatch(field.name) and pa.types.is_integer(field.type))
    }
    given = [_name(field) for field in fields.values()]
    names = unique_names(given)
    notes = renaming_notes(given, names)
    infinite = _columns_with_infinities(file.metadata)
    plain, evidence = {}, {}
    for name, (column, field) in zip(names, fields.items(), strict=True):
        plain[name] = kind, sql = _plain(name, column, field.type, rows, notes)
        if field.name in infinite:
            notes.append(say.infinities(name))
        if kind == "text":
            values = rows.project(f"{sql} AS v")
            head = values.limit(_HEAD_ROWS).filter("v IS NOT NULL").limit(SAMPLE_ROWS).fetchall()
            sample = [text for (text,) in head]
            is_label = pa.types.is_dictionary(field.type) or holds_codes(name, sample)
            if likely := likely_spellings(sample, is_label):
                evidence[name] = examine(name, values.distinct(), likely)
    has_time = any(kind in ("date", "timestamp") for kind, _ in plain.values())
    chosen, text_notes = settle(evidence, has_time)
    for name, spelling in chosen.items():
        plain[name] = spelling.type, value_sql(spelling, plain[name][1])
    projection = ", ".join(
        f"{sql} AS {exp.to_identifier(name, quoted=True).sql('duckdb')}"
        for name, (_, sql) in plain.items()
    )
    columns = {name: kind for name, (kind, _) in plain.items()}
    scan = f"read_parquet({quoted(literal_glob(path))}, hive_partitioning = false)"
    select = f"SELECT {projection} FROM {scan}"
    return ParquetView((path,), select, columns, file.metadata.num_rows, (*notes, *text_notes))


def _name(field: pa.Field) -> str:
    if not _UNNAMED_INDEX.fullmatch(field.name):
        return str(field.name)
    return "time" if column_type(field.type) in ("date", "timestamp") else "index"


def _plain(
    name: str, column: str, kind: pa.DataType, rows: duckdb.DuckDBPyRelation, notes: list[str]
) -> tuple[ColumnType, str]:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if pa.types.is_duration(kind):
        notes.append(say.durations(name))
        return "float", f"{column} / {_TICKS_IN_A_SECOND[kind.unit]}"
    if pa.types.is_floating(kind):
        return "float", f"CASE WHEN isfinite({column}) THEN CAST({column} AS DOUBLE) END"
    if pa.types.is_decimal(kind) and (kind.scale or not _fits_integer(column, rows)):
        return "float", f"CAST({column} AS DOUBLE)"
    if pa.types.is_uint64(kind) and not _fits_integer(column, rows):
        return "text", f"CAST({column} AS TEXT)"
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return "integer", f"CAST({column} AS BIGINT)"
    if pa.types.is_timestamp(kind):
        if kind.tz:
            notes.append(say.zone(name, kind.tz))
        return "timestamp", _wall_clock(column, kind.tz)
    if pa.types.is_null(kind) or pa.types.is_time(kind) or kind in (pa.uuid(), pa.string_view()):
        return "text", f"CAST({column} AS TEXT)"
    return column_type(kind), column


def _fits_integer(column: str, rows: duckdb.DuckDBPyRelation) -> bool:
    too_large = rows.project(f"{column} AS v").filter("v IS NOT NULL AND TRY(v::BIGINT) IS NULL")
    return not too_large.limit(1).fetchall()


def _wall_clock(column: str, zone: str | None) -> str:
    if zone is None:
        return f"CAST({column} AS TIMESTAMP)"
    # Going through the epoch avoids the calendar library, which is slow.
    if zone == "UTC":
        return f"make_timestamp(epoch_us({column}))"
    if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)", zone):
        minutes = int(offset[2]) * 60 + int(offset[3])
        return f"make_timestamp(epoch_us({column})) {offset[1]} to_minutes({minutes})"
    return f"timezone({quoted(zone)}, CAST({column} AS TIMESTAMPTZ))"


def _columns_with_infinities(metadata: pq.FileMetaData) -> set[str]:
    """From the file's own statistics, which saves a scan."""
    floats = [
        position
        for position in range(metadata.num_columns)
        if metadata.schema.column(position).physical_type in ("FLOAT", "DOUBLE")
    ]
    chunks = (
        metadata.row_group(group).column(position)
        for group in range(metadata.num_row_groups)
        for position in floats
    )
    return {
        chunk.path_in_schema
        for chunk in chunks
        if (found := chunk.statistics) and found.has_min_max
        if math.isinf(found.min) or math.isinf(found.max)
    }
