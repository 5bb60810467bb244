"""DuckDB over frames, CSV files and Parquet files."""

from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Event

import duckdb
import pandas as pd
import pyarrow as pa
from sqlglot import exp

from agentgraph_lab.errors import DataError, QueryError, QueryRefused
from agentgraph_lab.sources.base import Result, Source, TableInfo
from agentgraph_lab.sources.duckdb_engine import Connection, connect, first_lines
from agentgraph_lab.sources.fingerprints import content_hash, digest, file_stamp, identity_of
from agentgraph_lab.sources.frames import as_given, load_frame, to_arrow
from agentgraph_lab.sources.guard import check_read, tables_named
from agentgraph_lab.sources.memory import VARIABLE, budget
from agentgraph_lab.sources.render import to_pretty_sql
from agentgraph_lab.sources.results import to_result
from agentgraph_lab.sources.tables import LoadedTable, MemoryTable, ParquetView, shared
from agentgraph_lab.sources.watchdog import run_watched

_FETCH_ROWS = 65_536


class FrameInput:
    """A user's frame as it was when the source was opened."""

    origin = "DataFrame"
    location: str | None = None

    def __init__(self, frame: pd.DataFrame) -> None:
        arrow, notes = to_arrow(frame)
        self.stamp = digest(content_hash(arrow), notes)
        self.table = shared(self.stamp, lambda: load_frame(arrow, notes))


class ResultInput:
    """A step's result, whose columns stay as they are."""

    origin = "DataFrame"
    location = None

    def __init__(self, frame: pd.DataFrame) -> None:
        self.table = as_given(frame)

    @property
    def stamp(self) -> str:
        return content_hash(self.table.arrow)


class FileInput:
    """A file as it is now: it is read again when its size or time changes."""

    def __init__(self, path: Path, load: Callable[[Path], LoadedTable]) -> None:
        self.origin = path.name
        self.location = str(path)
        self._path = path
        self._load = load
        self._held = shared(self.stamp, lambda: load(path))

    @property
    def stamp(self) -> str:
        return file_stamp(self._path)

    @property
    def table(self) -> LoadedTable:
        if not self._path.is_file():
            raise DataError(f"The file {self._path} is gone. Put it back, or pass its new path.")
        self._held = shared(self.stamp, lambda: self._load(self._path))
        return self._held


class DuckDBSource(Source):
    dialect = "duckdb"

    def __init__(self, inputs: Mapping[str, FrameInput | ResultInput | FileInput]) -> None:
        self._inputs = dict(inputs)

    @property
    def tables(self) -> Mapping[str, TableInfo]:
        return {
            name: TableInfo(name, dict(t.columns), given.origin, t.notes, about_rows=t.rows)
            for name, given in self._inputs.items()
            for t in [given.table]
        }

    @property
    def identity(self) -> str:
        return identity_of(self.tables)

    @property
    def fingerprint(self) -> str:
        return digest(sorted((name, given.stamp) for name, given in self._inputs.items()))

    @property
    def locations(self) -> Mapping[str, str | None]:
        return {name: given.location for name, given in self._inputs.items()}

    def render(self, tree: exp.Expr) -> str:
        return to_pretty_sql(tree)

    def run(
        self,
        sql: str,
        *,
        max_rows: int = 1_000_000,
        seconds: float = 120,
        cancel: Event | None = None,
        frames: Mapping[str, pd.DataFrame] | None = None,
    ) -> Result:
        frames = frames or {}
        known = [*self._inputs, *frames]
        named = tables_named(check_read(sql, self.dialect, frozenset(map(str.lower, known))))
        tables = {n.lower(): i.table for n, i in self._inputs.items() if n.lower() in named}
        tables |= {n.lower(): as_given(f) for n, f in frames.items() if n.lower() in named}
        views = {n: t for n, t in tables.items() if isinstance(t, ParquetView)}
        held = {n: t for n, t in tables.items() if isinstance(t, MemoryTable)}
        files = tuple(sorted({file for view in views.values() for file in view.files}))
        definitions = "".join(view.definition(name) for name, view in views.items())
        try:
            with connect(files, definitions) as connection:
                rows = run_watched(
                    lambda: _read(connection, sql, held, max_rows),
                    connection.interrupt,
                    seconds,
                    cancel,
                )
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise _failure(error, known) from None
        return to_result(rows, max_rows)

    def close(self) -> None:
        """Nothing stays open between queries."""


def _read(
    connection: Connection, sql: str, tables: Mapping[str, MemoryTable], max_rows: int
) -> pa.Table:
    for name, table in tables.items():
        table.register(connection, name)
    # `query` takes a single SELECT only. After an error, closing the connection rolls back.
    connection.execute("BEGIN TRANSACTION READ ONLY")
    relation = connection.sql("SELECT * FROM query(?)", params=[sql])
    with relation.to_arrow_reader(min(_FETCH_ROWS, max_rows + 1)) as reader:
        batches, count = [], 0
        for batch in reader:
            batches.append(batch)
            count += len(batch)
            if count > max_rows:
                break
        rows = pa.Table.from_batches(batches, reader.schema)
    connection.rollback()
    for name in tables:
        connection.unregister(name)
    return rows


def _failure(error: Exception, tables: list[str]) -> QueryError:
    message = first_lines(error)
    if isinstance(error, duckdb.PermissionException):
        return QueryRefused("A query can only read the tables it was given.")
    if isinstance(error, duckdb.OutOfMemoryException):
        return QueryError(
            f"The query needs more than its {budget() // 10**6:,} MB of memory, even with the "
            f"help of the disk. Narrow it, or raise {VARIABLE} and restart the kernel."
        )
    if message.startswith("Catalog Error: Table with name"):
        # DuckDB cannot suggest a table, since it was shown only those that the query names.
        return QueryError(f"{message.splitlines()[0]}\nThe tables are: {', '.join(tables)}.")
    return QueryError(message)
