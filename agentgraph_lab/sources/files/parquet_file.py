"""Parquet files as one view with plain column types. Their rows are not loaded."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import notes as say
from agentgraph_lab.sources.duckdb_engine import connect, first_lines, identifier, literal_glob
from agentgraph_lab.sources.files.parts import Part, label_names, lacking
from agentgraph_lab.sources.frames import to_arrow, typed_frame
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.plain_views import plain_view
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.spellings import quoted
from agentgraph_lab.sources.tables import ParquetView, column_type

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_SQL_TYPES = {"integer": "BIGINT", "float": "DOUBLE"}


@dataclass(frozen=True, eq=False)
class Footer:
    """What a file says of itself."""

    path: Path
    schema: pa.Schema
    count: int
    infinite: set[str]

    @property
    def names(self) -> list[str]:
        return [_name(field) for field in self.schema if not _numbers_rows(field)]

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(map(str.lower, self.names))

    def loaded(self, allowance: Allowance) -> Part:
        try:
            with pq.ParquetFile(self.path) as file:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                allowance.take(sum(group.total_byte_size for group in groups))
                rows, notes = to_arrow(file.read().to_pandas())
        except (pa.ArrowException, OSError) as error:
            raise _unreadable(self.path.name, error) from None
        return Part(rows, typed_frame, notes)


def read_parquet(path: Path, allowance: Allowance) -> Footer | Part:
    try:
        with pq.ParquetFile(path) as file:
            metadata, schema = file.metadata, file.schema_arrow
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path.name, error) from None
    footer = Footer(path, schema, metadata.num_rows, _columns_with_infinities(metadata))
    return footer.loaded(allowance) if _needs_pandas(schema) else footer


def parquet_view(
    files: Mapping[str, Footer], labels: dict[str, pa.Array], options: ReadOptions
) -> ParquetView:
    """`labels` are added as columns, and hold a value for each file."""
    footers = list(files.values())
    paths = tuple(footer.path for footer in footers)
    differ = any(not footer.schema.equals(footers[0].schema) for footer in footers)
    listing = ", ".join(quoted(literal_glob(path)) for path in paths)
    scan = f"read_parquet([{listing}], hive_partitioning = false, union_by_name = {differ})"
    try:
        with connect(paths) as connection:
            rows = connection.sql(f"FROM {scan}")
            schema = _united(footers, rows) if differ else footers[0].schema
            # Columns are addressed by position, as DuckDB renames those that differ only in case.
            fields = {
                f"#{position}": field.with_name(_name(field))
                for position, field in enumerate(schema, 1)
                if not _numbers_rows(field)
            }
            projection, columns, notes = plain_view(rows, fields, options, bool(labels))
    except (pa.ArrowException, duckdb.Error, OSError) as error:
        raise _unreadable(say.listed(list(files)), error) from None
    infinite = {name for footer in footers for name in footer.infinite}
    notes += [say.infinities(name) for name in columns if name in infinite]
    notes += lacking({name: footer.names for name, footer in files.items()})
    for name, key in label_names(list(columns), labels).items():
        columns[name] = kind = column_type(labels[key].type)
        values = ", ".join("NULL" if v is None else quoted(str(v)) for v in labels[key].to_pylist())
        each = f"CAST([{values}] AS {_SQL_TYPES.get(kind, kind)}[])"
        projection += f", {each}[CAST(file_index AS BIGINT) + 1] AS {identifier(name)}"
    count = sum(footer.count for footer in footers)
    return ParquetView(paths, f"SELECT {projection} FROM {scan}", columns, count, tuple(notes))


def _united(footers: list[Footer], rows: duckdb.DuckDBPyRelation) -> list[pa.Field]:
    """A column's own type where the files agree on it, since DuckDB forgets zones and units."""
    own: dict[str, set[pa.DataType]] = {}
    for field in (field for footer in footers for field in footer.schema):
        if not pa.types.is_null(field.type):
            own.setdefault(field.name.lower(), set()).add(field.type)
    return [
        field.with_type(*kinds) if len(kinds := own.get(field.name.lower(), set())) == 1 else field
        for field in rows.limit(0).to_arrow_table().schema
    ]


def _unreadable(name: str, error: Exception) -> DataError:
    return DataError(
        f"{name} cannot be read as Parquet: {first_lines(error)} Write the file again."
    )


def _numbers_rows(field: pa.Field) -> bool:
    return bool(_UNNAMED_INDEX.fullmatch(field.name) and pa.types.is_integer(field.type))


def _needs_pandas(schema: pa.Schema) -> bool:
    """Periods and intervals are stored as bare numbers, and a named range index not at all."""
    written = schema.pandas_metadata or {}
    types = (str(column.get("numpy_type")) for column in written.get("columns", ()))
    indexes = written.get("index_columns", ())
    return any(kind.startswith(("period", "interval")) for kind in types) or any(
        isinstance(index, dict) and index.get("name") for index in indexes
    )


def _name(field: pa.Field) -> str:
    if not _UNNAMED_INDEX.fullmatch(field.name):
        return str(field.name)
    return "time" if column_type(field.type) in ("date", "timestamp") else "index"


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
