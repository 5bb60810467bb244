"""A SQLite file, opened read-only for each query."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path
from threading import Event
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlglot
from sqlglot import TokenType, exp

from agentgraph_lab.errors import DataError, QueryError, QueryRefused
from agentgraph_lab.sources.base import ColumnType, Result, Source, TableInfo
from agentgraph_lab.sources.dialects import result_columns, translate
from agentgraph_lab.sources.fingerprints import digest, file_stamp, identity_of
from agentgraph_lab.sources.frames import as_given
from agentgraph_lab.sources.guard import check_read, tables_named
from agentgraph_lab.sources.results import to_result
from agentgraph_lab.sources.sqlite.functions import install_functions
from agentgraph_lab.sources.sqlite.tables import SQLiteTable, inspect_tables, quote
from agentgraph_lab.sources.watchdog import run_watched

_READ_ACTIONS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_TIME_TEXT = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,6})?)?")
_ARROW_TYPES = {
    "integer": pa.int64(),
    "boolean": pa.bool_(),
    "text": pa.string(),
    "date": pa.timestamp("us"),
    "timestamp": pa.timestamp("us"),
}
# Short, because SQLite cannot be interrupted while it waits for a writer's lock.
_LOCK_SECONDS = 0.8


class SQLiteSource(Source):
    dialect = "sqlite"

    def __init__(self, name: str, path: Path) -> None:
        self._name = name
        self._path = path
        if not self.tables:
            raise DataError(f"{path.name} has no tables. Pass a database that holds data.")

    @property
    def tables(self) -> Mapping[str, TableInfo]:
        return {name: table.info for name, table in _tables(self._path, self.fingerprint).items()}

    @property
    def identity(self) -> str:
        return identity_of(self.tables)

    @property
    def fingerprint(self) -> str:
        # New rows may be in the write-ahead log only. A reader alone leaves that empty.
        log = self._path.with_name(f"{self._path.name}-wal")
        has_log = log.is_file() and log.stat().st_size > 0
        return digest(file_stamp(self._path), has_log and file_stamp(log))

    @property
    def locations(self) -> Mapping[str, str | None]:
        return {self._name: str(self._path)}

    def render(self, tree: exp.Expr) -> str:
        return translate(tree, self.dialect, self.tables)

    def run(
        self,
        sql: str,
        *,
        max_rows: int = 1_000_000,
        seconds: float = 120,
        cancel: Event | None = None,
        frames: Mapping[str, pd.DataFrame] | None = None,
    ) -> Result:
        tables = self.tables
        known = frozenset(map(str.lower, [*tables, *(frames or {})]))
        tree = check_read(sql, self.dialect, known)
        named = tables_named(tree)
        extra = {name: frame for name, frame in (frames or {}).items() if name.lower() in named}
        views = [
            table.view
            for name, table in _tables(self._path, self.fingerprint).items()
            if table.view and name.lower() in named - set(map(str.lower, extra))
        ]

        def read() -> tuple[list[str], list[Any]]:
            for view in views:
                connection.execute(view)
            for name, frame in extra.items():
                _add_frame(connection, name, frame)
            _lock(connection)
            cursor = connection.execute(_with_strict_names(sql))
            if cursor.description is None:
                raise QueryRefused("Only a query that reads can run. Start it with SELECT or WITH.")
            return [found[0] for found in cursor.description], list(islice(cursor, max_rows + 1))

        try:
            with closing(_connect(self._path)) as connection:
                names, rows = run_watched(read, connection.interrupt, seconds, cancel)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_AUTH:
                raise QueryRefused("A query can only read the tables it was given.") from None
            raise QueryError(str(error)) from None
        kinds = [kind for _, kind in result_columns(tree, tables, names)]
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        arrays = [_array(values, kind) for values, kind in zip(columns, kinds, strict=True)]
        return to_result(pa.table(arrays, names=names), max_rows)

    def close(self) -> None:
        """Nothing stays open between queries."""


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode=ro",
        uri=True,
        timeout=_LOCK_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    connection.text_factory = lambda text: text.decode(errors="replace")
    install_functions(connection)
    return connection


def _lock(connection: sqlite3.Connection) -> None:
    """`mode=ro` alone still allows VACUUM INTO and ATTACH, which write other files."""
    # The first use of a table function is authorised like a change to the schema.
    connection.execute("SELECT 1 FROM json_each('[]'), json_tree('[]')").close()
    connection.execute("PRAGMA query_only = ON")
    connection.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in _READ_ACTIONS else sqlite3.SQLITE_DENY
    )


@lru_cache(maxsize=8)
def _tables(path: Path, fingerprint: str) -> dict[str, SQLiteTable]:
    try:
        with closing(_connect(path)) as connection:
            return inspect_tables(connection, path.name)
    except sqlite3.Error as error:
        raise DataError(
            f"{path.name} cannot be read: {error}. "
            "Check that the file is whole and that no other program is writing it."
        ) from None


def _with_strict_names(sql: str) -> str:
    """SQLite takes a misspelt "name" for a string. In backticks it is an error."""
    for token in reversed(sqlglot.tokenize(sql, "sqlite")):
        if token.token_type == TokenType.IDENTIFIER and sql[token.start] == '"':
            sql = f"{sql[: token.start]}`{token.text.replace('`', '``')}`{sql[token.end + 1 :]}"
    return sql


def _add_frame(connection: sqlite3.Connection, name: str, frame: pd.DataFrame) -> None:
    table = as_given(frame).arrow
    columns = [
        [v if v is None or isinstance(v, int | float | bytes) else str(v) for v in c.to_pylist()]
        for c in table.columns
    ]
    connection.execute("BEGIN")
    connection.execute(
        f"CREATE TEMP TABLE {quote(name)} ({', '.join(map(quote, table.column_names))})"
    )
    connection.executemany(
        f"INSERT INTO temp.{quote(name)} VALUES ({', '.join('?' * len(columns))})",
        zip(*columns, strict=True),
    )


def _array(values: Sequence[Any], kind: ColumnType | None) -> pa.Array:
    present = {value for value in values if value is not None}
    if not present:
        return pa.nulls(len(values), _ARROW_TYPES.get(kind or "", pa.float64()))
    if kind == "boolean" and present <= {0, 1}:
        return pa.array(values).cast(pa.bool_())
    try:
        array = pa.array(values)
        if kind != "text" and all(isinstance(v, str) and _TIME_TEXT.fullmatch(v) for v in present):
            return array.cast(pa.timestamp("us"))
    except pa.ArrowException:
        return pa.array([None if value is None else str(value) for value in values])
    return array
