"""DuckDB over frames and files."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from threading import Event

import duckdb
import pandas as pd
import pyarrow as pa
from sqlglot import exp

from agentgraph_lab.errors import QueryError, QueryRefused
from agentgraph_lab.sources.base import Result, Source, TableInfo
from agentgraph_lab.sources.catalogue import Catalogue
from agentgraph_lab.sources.duckdb_engine import Connection, connect, first_lines
from agentgraph_lab.sources.files.duckdb_file import attached, reach, register
from agentgraph_lab.sources.fingerprints import digest, identity_of
from agentgraph_lab.sources.frames import as_given
from agentgraph_lab.sources.guard import check_read, tables_named
from agentgraph_lab.sources.inputs import Input
from agentgraph_lab.sources.memory import VARIABLE, budget
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions
from agentgraph_lab.sources.render import to_pretty_sql
from agentgraph_lab.sources.results import to_result
from agentgraph_lab.sources.tables import (
    DatabaseView,
    LoadedTable,
    MemoryTable,
    ParquetView,
)
from agentgraph_lab.sources.watchdog import run_watched

_FETCH_ROWS = 65_536


class DuckDBSource(Source):
    dialect = "duckdb"

    def __init__(self, inputs: Mapping[str, Input], options: ReadOptions = NO_OPTIONS) -> None:
        self._inputs = dict(inputs)
        self.read_options = options.given
        self._catalogue = Catalogue({name: given.held for name, given in inputs.items()})

    def _current(self, inputs: Iterable[str]) -> Catalogue:
        """With these inputs looked at again."""
        known = self._catalogue
        bundles = known.bundles | {name: self._inputs[name].bundle() for name in inputs}
        if bundles != known.bundles:
            self._catalogue = known = Catalogue(bundles)
        return known

    @property
    def tables(self) -> Mapping[str, TableInfo]:
        return self._current(self._inputs).infos

    @property
    def identity(self) -> str:
        return identity_of(self.tables)

    @property
    def fingerprint(self) -> str:
        return digest(sorted((name, given.stamp()) for name, given in self._inputs.items()))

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
        known = [*self._catalogue.infos, *frames]
        named = _named_in(sql, frozenset(map(str.lower, known)))
        catalogue = self._current({o for n, o in self._catalogue.owners.items() if n in named})
        # Each goes by its own spelling, since DuckDB ignores the case of ASCII letters only.
        stored = named - set(map(str.lower, frames))
        tables = {n: catalogue.tables[n.lower()] for n in catalogue.infos if n.lower() in stored}
        tables |= {n: as_given(frame) for n, frame in frames.items() if n.lower() in named}
        views = {n: t for n, t in tables.items() if isinstance(t, ParquetView)}
        databases = {t.file for t in tables.values() if isinstance(t, DatabaseView)}
        files = {file for view in views.values() for file in view.files}
        files = files.union(*map(reach, databases))
        definitions = "".join(view.definition(name) for name, view in views.items())
        try:
            with connect(tuple(sorted(files)), definitions) as connection, ExitStack() as stack:
                catalogs = {f: stack.enter_context(attached(connection, f)) for f in databases}
                rows = run_watched(
                    lambda: _read(connection, sql, tables, catalogs, max_rows),
                    connection.interrupt,
                    seconds,
                    cancel,
                )
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise _failure(error, known) from None
        return to_result(rows, max_rows)

    def close(self) -> None:
        """Nothing stays open between queries."""


@lru_cache(maxsize=64)
def _named_in(sql: str, known: frozenset[str]) -> frozenset[str]:
    """The first lock. A refusal is raised again each time."""
    return frozenset(tables_named(check_read(sql, "duckdb", known)))


def _read(
    connection: Connection,
    sql: str,
    tables: Mapping[str, LoadedTable],
    catalogs: Mapping[Path, str | None],
    max_rows: int,
) -> pa.Table:
    passing = {name: t for name, t in tables.items() if not isinstance(t, ParquetView)}
    for name, table in passing.items():
        if isinstance(table, MemoryTable):
            table.register(connection, name)
        else:
            register(connection, name, table, catalogs[table.file])
    if catalog := next(filter(None, catalogs.values()), None):
        # So that a query can name a table with its schema.
        connection.execute(f"USE {catalog}")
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
    for name in passing:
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
