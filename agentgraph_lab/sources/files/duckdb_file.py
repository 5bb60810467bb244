"""A DuckDB file's tables, read in place, and those of an open connection, which are copied.

A query never runs on the user's own connection, since that cannot be locked.
"""

import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import pyarrow as pa

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.arrow_data import GROWTH, collected, frame_as_arrow
from agentgraph_lab.sources.base import ForeignKey
from agentgraph_lab.sources.duckdb_engine import Connection, connect, first_lines, identifier
from agentgraph_lab.sources.fingerprints import digest, file_stamp
from agentgraph_lab.sources.frames import load_frame
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.names import unique_names
from agentgraph_lab.sources.notes import listed
from agentgraph_lab.sources.plain_views import plain_view
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.spellings import quoted
from agentgraph_lab.sources.tables import (
    Bundle,
    DatabaseView,
    Entry,
    LoadedTable,
    MemoryTable,
    shared,
)

_TABLES = """
SELECT database_name, schema_name, table_name, estimated_size FROM duckdb_tables()
WHERE list_contains($catalogs, database_name) AND NOT internal
UNION ALL SELECT database_name, schema_name, view_name, NULL FROM duckdb_views()
WHERE list_contains($catalogs, database_name) AND NOT internal
ORDER BY 2, 3
"""
_KEYS = """
SELECT schema_name, table_name, constraint_column_names, referenced_table, referenced_column_names
FROM duckdb_constraints()
WHERE list_contains($catalogs, database_name) AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')
"""
_CLOSE_IT = "Close the connection and pass the file's path, so that the rows stay on disk"


@dataclass(frozen=True)
class _Listed:
    """`rows` is `None` for a view."""

    catalog: str
    path: tuple[str, str]
    rows: int | None
    key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()

    def entry(self, table: LoadedTable, origin: str) -> Entry:
        return Entry(table, origin, self.key, self.foreign_keys, self.rows is None)


def with_log(path: Path) -> tuple[Path, Path]:
    """New rows may be in the write-ahead log only."""
    return path, path.with_name(f"{path.name}.wal")


def reach(path: Path) -> tuple[Path, ...]:
    """The files that attaching looks for."""
    return path, *(Path(f"{path}.wal{end}") for end in ("", ".checkpoint", ".recovery"))


def load_database(path: Path, options: ReadOptions) -> Bundle:
    entries, broken = {}, {}
    with connect(reach(path)) as connection, attached(connection, path) as catalog:
        if catalog is None:
            with closing(_own_connection(path)) as own:
                tables = _listed(own, [_catalog_of(own)])
        else:
            tables = _listed(connection, [catalog])
        for name, table in tables.items():
            try:
                rows = _rows(connection, catalog, path, table.path)
                schema = rows.limit(0).to_arrow_table().schema
                fields = {f"#{place}": field for place, field in enumerate(schema, 1)}
                projection, columns, notes = plain_view(rows, fields, options, len(tables) > 1)
            except duckdb.PermissionException:
                broken[name] = "It reads other files; pass those themselves."
            except (duckdb.Error, pa.ArrowException) as error:
                broken[name] = first_lines(error).splitlines()[0]
            else:
                view = DatabaseView(path, table.path, projection, columns, table.rows, tuple(notes))
                entries[name] = table.entry(view, path.name)
    return _bundle(entries, broken, path.name)


def load_connection(connection: Connection, options: ReadOptions) -> Bundle:
    """With its temporary tables and the frames registered on it."""
    entries, broken = {}, {}
    allowance = Allowance("The DuckDB connection's data", GROWTH, _CLOSE_IT)
    try:
        tables = _listed(connection, [_catalog_of(connection), "temp"])
    except duckdb.Error as error:
        raise DataError(f"The DuckDB connection cannot be read: {first_lines(error)}") from None
    for name, table in tables.items():
        try:
            rows = _copied(connection, (table.catalog, *table.path), allowance)
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            broken[name] = first_lines(error).splitlines()[0]
        else:
            entries[name] = table.entry(load_frame(*frame_as_arrow(name, rows), options), "DuckDB")
    return _bundle(entries, broken, "The DuckDB connection")


@contextmanager
def attached(connection: Connection, path: Path) -> Iterator[str | None]:
    """The file's catalog, or `None` while the notebook has it open for writing.

    It is let go after each use, so that its owner can write to it between queries.
    """
    catalog = f"file_{uuid.uuid4().hex}"
    try:
        connection.execute(f"ATTACH {quoted(str(path))} AS {catalog} (TYPE duckdb, READ_ONLY)")
    except duckdb.Error as error:
        if "already attached" not in str(error):
            raise _unopened(path, error) from None
        yield None
        return
    try:
        yield catalog
    finally:
        with suppress(duckdb.Error):
            connection.rollback()
        connection.execute("USE memory")
        connection.execute(f"DETACH {catalog}")


def register(connection: Connection, name: str, view: DatabaseView, catalog: str | None) -> None:
    rows = _rows(connection, catalog, view.file, view.path)
    connection.register(name, rows.project(view.projection))


def _rows(
    connection: Connection, catalog: str | None, file: Path, path: tuple[str, str]
) -> duckdb.DuckDBPyRelation:
    if catalog:
        return connection.sql(f"FROM {_full_name((catalog, *path))}")

    def copy() -> MemoryTable:
        what = f"{path[1]}, of a file that this notebook has open for writing,"
        with closing(_own_connection(file)) as own:
            return MemoryTable(
                _copied(own, (_catalog_of(own), *path), Allowance(what, GROWTH, _CLOSE_IT))
            )

    return connection.from_arrow(shared(digest(*map(file_stamp, with_log(file)), path), copy).arrow)


def _own_connection(path: Path) -> Connection:
    """Another connection to the database that this process has open."""
    try:
        return duckdb.connect(path)
    except duckdb.Error:
        raise DataError(
            f"This notebook has {path.name} open for writing. Pass that connection as the data, "
            "or close it first."
        ) from None


def _copied(connection: Connection, path: tuple[str, ...], allowance: Allowance) -> pa.Table:
    with connection.sql(f"FROM {_full_name(path)}").to_arrow_reader(65_536) as reader:
        return collected(reader, allowance)


def _full_name(path: tuple[str, ...]) -> str:
    return ".".join(map(identifier, path))


def _catalog_of(connection: Connection) -> str:
    return str(connection.execute("SELECT current_database()").fetchall()[0][0])


def _listed(connection: Connection, catalogs: list[str]) -> dict[str, _Listed]:
    """By name, which starts with the schema's where several schemas have it."""
    rows = connection.execute(_TABLES, {"catalogs": catalogs}).fetchall()
    counts = Counter(name.lower() for _, _, name, _ in rows)
    names = unique_names(
        name if schema == "main" or counts[name.lower()] == 1 else f"{schema}_{name}"
        for _, schema, name, _ in rows
    )
    tables = {n: _Listed(c, (s, t), size) for n, (c, s, t, size) in zip(names, rows, strict=True)}
    by_path = {(t.path[0], t.path[1].lower()): name for name, t in tables.items()}
    keys = connection.execute(_KEYS, {"catalogs": catalogs}).fetchall()
    for schema, table, columns, to, to_columns in keys:
        name = by_path[schema, table.lower()]
        if to is None:
            tables[name] = replace(tables[name], key=tuple(columns))
        elif target := by_path.get((schema, to.lower())):
            link = ForeignKey(tuple(columns), target, tuple(to_columns))
            tables[name] = replace(tables[name], foreign_keys=(*tables[name].foreign_keys, link))
    return tables


def _bundle(entries: dict[str, Entry], broken: dict[str, str], title: str) -> Bundle:
    why = f"{listed(list(broken))} cannot be read. {next(iter(broken.values()))}" if broken else ""
    if not entries:
        raise DataError(f"{title} has no tables. {why or 'Pass a database that holds data.'}")
    for name, entry in entries.items() if broken else ():
        entries[name] = replace(entry, table=replace(entry.table, notes=(*entry.table.notes, why)))
    return Bundle(entries)


def _unopened(path: Path, error: duckdb.Error) -> DataError:
    if "lock" in str(error).lower() or "being used" in str(error):
        return DataError(
            f"Another program has {path.name} open for writing. Close it there, or open it there "
            "with read_only=True."
        )
    return DataError(f"{path.name} cannot be read as a DuckDB database: {first_lines(error)}")
