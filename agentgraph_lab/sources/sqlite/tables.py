"""The tables of a SQLite file, typed by what they hold, since any column may hold anything."""

import re
import sqlite3
from dataclasses import dataclass
from itertools import groupby

from sqlglot import exp

from agentgraph_lab.sources import notes as say
from agentgraph_lab.sources.base import ColumnType, ForeignKey, TableInfo
from agentgraph_lab.sources.names import names_a_code
from agentgraph_lab.sources.spellings import CLOCK, ZONE

_DATE = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


@dataclass(frozen=True)
class SQLiteTable:
    """`view` creates a temporary view that stands in for the table, if a column needs one."""

    info: TableInfo
    view: str | None


@dataclass(frozen=True)
class _Reading:
    """A way to read a column `{c}`, which applies if all its non-blank values pass `test`."""

    type: ColumnType
    test: str
    sql: str = "{c}"


_TIME_READINGS = (
    _Reading("date", "DATE({c}) = {c}"),
    _Reading("timestamp", "DATETIME({c}) = {c}"),
    _Reading(
        "timestamp", f"{{c}} GLOB '{_DATE}*' AND AS_TIMESTAMP({{c}}) NOT NULL", "AS_TIMESTAMP({c})"
    ),
)
_NUMBER_READINGS = (
    _Reading("integer", "CAST(CAST({c} AS INT) AS TEXT) = CAST({c} AS TEXT)", "CAST({c} AS INT)"),
    _Reading(
        "float",
        "ABS(AS_FLOAT({c})) < 1e15 AND {c} NOT GLOB '0[0-9]*' AND {c} NOT GLOB '*_*'",
        "CAST({c} AS REAL)",
    ),
)


def quote(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("sqlite")


def inspect_tables(connection: sqlite3.Connection, origin: str) -> dict[str, SQLiteTable]:
    names = connection.execute(
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
        "AND name NOT GLOB 'sqlite_*' ORDER BY rowid"
    ).fetchall()
    tables = {}
    for (name,) in names:
        try:
            tables[name] = _inspect(connection, name, origin)
        except sqlite3.OperationalError as error:
            # A view over a dropped table, or one that needs an extension, spoils no other.
            if not str(error).startswith("no such"):
                raise
    return tables


def _inspect(connection: sqlite3.Connection, name: str, origin: str) -> SQLiteTable:
    table = f"main.{quote(name)}"
    declared = dict(
        connection.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden <> 1", [name])
    )
    classes = ", ".join(f"GROUP_CONCAT(DISTINCT TYPEOF({quote(column)}))" for column in declared)
    stored = connection.execute(f"SELECT {classes} FROM {table}").fetchone()
    notes: list[str] = []
    plain = {
        column: _plain(_Column(connection, table, column), declared[column], found or "", notes)
        for column, found in zip(declared, stored, strict=True)
    }
    kinds = {column: kind for column, (kind, _) in plain.items()}
    keys = _primary_key(connection, name), _foreign_keys(connection, name)
    info = TableInfo(name, kinds, origin, tuple(notes), *keys)
    if all(sql == quote(column) for column, (_, sql) in plain.items()):
        return SQLiteTable(info, None)
    projection = ", ".join(f"{sql} AS {quote(column)}" for column, (_, sql) in plain.items())
    return SQLiteTable(info, f"CREATE TEMP VIEW {quote(name)} AS SELECT {projection} FROM {table}")


def _primary_key(connection: sqlite3.Connection, table: str) -> tuple[str, ...]:
    query = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
    return tuple(name for (name,) in connection.execute(query, [table]))


def _foreign_keys(connection: sqlite3.Connection, table: str) -> tuple[ForeignKey, ...]:
    query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq'
    found = []
    for _, rows in groupby(connection.execute(query, [table]).fetchall(), lambda row: row[0]):
        _, (to, *_), columns, to_columns = zip(*rows, strict=True)
        # A reference that names no columns means the primary key.
        target = to_columns if all(to_columns) else _primary_key(connection, to)
        found.append(ForeignKey(columns, to, target))
    return tuple(found)


@dataclass(frozen=True)
class _Column:
    connection: sqlite3.Connection
    table: str
    name: str

    def find(self, condition: str) -> object:
        """A value that meets the condition on `{c}`, or `None`."""
        column = quote(self.name)
        where = f"{column} NOT NULL AND ({condition.replace('{c}', column)})"
        query = f"SELECT {column} FROM {self.table} WHERE {where} LIMIT 1"
        return next((value for (value,) in self.connection.execute(query)), None)


def _plain(column: _Column, declared: str, found: str, notes: list[str]) -> tuple[ColumnType, str]:
    classes, sql = set(found.split(",")) - {"null", ""}, quote(column.name)
    if "blob" in classes:
        return "other", sql
    if "text" in classes:
        return _from_text(column, classes, notes)
    if "real" in classes:
        if column.find("ABS({c}) = 9e999") is not None:
            notes.append(say.infinities(column.name))
            sql = f"NULLIF(NULLIF({sql}, 9e999), -9e999)"
        return "float", f"CAST({sql} AS REAL)" if "integer" in classes else sql
    if "bool" in declared.lower() and column.find("{c} NOT IN (0, 1)") is None:
        return "boolean", sql
    return "integer" if classes else "text", sql


def _from_text(column: _Column, classes: set[str], notes: list[str]) -> tuple[ColumnType, str]:
    sql, example = quote(column.name), column.find("{c} <> ''")
    is_label = classes == {"text"} and names_a_code(column.name)
    readings = (*_TIME_READINGS, *(() if is_label else _NUMBER_READINGS))
    for reading in readings if example is not None else ():
        if column.find(f"{{c}} <> '' AND ({reading.test}) IS NOT 1") is None:
            if zone := re.search(f"{CLOCK}{ZONE}$", str(example)):
                is_utc = zone[1] == "Z"
                notes.append(
                    say.zone(column.name, "UTC") if is_utc else say.local_times(column.name)
                )
            has_blanks = column.find("{c} = ''") is not None
            value = f"NULLIF({sql}, '')" if has_blanks else sql
            return reading.type, reading.sql.replace("{c}", value)
    return "text", sql if classes == {"text"} else f"CAST({sql} AS TEXT)"
