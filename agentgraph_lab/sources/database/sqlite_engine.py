"""SQLite through SQLAlchemy: a file is opened again read-only, and one in memory is copied."""

import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import xxhash

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.sqlite.source import SQLiteSource


class _Copy(SQLiteSource):
    """Like a DataFrame, it is read as it was when it was given."""

    def __init__(self, name: str, content: bytes) -> None:
        folder = tempfile.mkdtemp(prefix="agentgraph-sqlite-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, "SQLite")
        path.write_bytes(content)
        self._variable, self._hash = name, xxhash.xxh3_128_hexdigest(content)
        super().__init__(name, path)

    @property
    def fingerprint(self) -> str:
        return self._hash

    @property
    def locations(self) -> Mapping[str, str | None]:
        return {self._variable: None}


def sqlite_source(name: str, item: Any) -> Source:
    """`item` is an engine or a connection."""
    url = item.engine.url
    if item.dialect.driver != "pysqlite":
        raise DataError(f"SQLite cannot be read through {item.dialect.driver}. Pass its path.")
    is_path = url.database not in (None, "", ":memory:") and not url.query.get("uri")
    if is_path and not Path(url.database).is_file() and item is item.engine:
        # Connecting would create it.
        raise DataError(f"There is no file {url.database}. Check the engine's URL.")
    try:
        with _borrowed(item) as connection:
            file = connection.execute("PRAGMA database_list").fetchone()[2]
            if file:
                return SQLiteSource(name, Path(file))
            is_empty = not connection.execute("PRAGMA page_count").fetchone()[0]
            return _Copy(name, b"" if is_empty else connection.serialize())
    except sqlite3.Error as error:
        raise DataError(f"The engine's SQLite database cannot be read: {error}.") from None


@contextmanager
def _borrowed(item: Any) -> Iterator[sqlite3.Connection]:
    if item is not item.engine:
        if item.closed:
            raise DataError("This SQLAlchemy connection is closed. Pass its engine.")
        yield item.connection.driver_connection
    elif type(item.pool).__name__ == "StaticPool":
        # Handing its only connection back would roll back the user's own work.
        yield item.pool.connection.driver_connection
    else:
        with closing(item.pool.connect()) as lent:
            yield lent.driver_connection
