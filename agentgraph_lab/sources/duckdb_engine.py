"""Locked in-memory DuckDB databases that all sources share.

A database holds no data: each query gets a connection of its own, on which the tables it names
are registered. So a source owns no thread or connection, and has none to leak. A few connections
that know only views of files are kept for the next query, since making a view reads the file.
"""

import os
import re
import tempfile
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from threading import Lock

import duckdb

from agentgraph_lab.sources.memory import budget

Connection = duckdb.DuckDBPyConnection

_lock = Lock()


@dataclass(frozen=True)
class _Database:
    root: Connection
    idle: deque[tuple[str, Connection]] = field(default_factory=lambda: deque(maxlen=8))


@contextmanager
def connect(files: tuple[Path, ...] = (), views: str = "") -> Iterator[Connection]:
    """A connection that can reach `files` and nothing else.

    `views` is SQL that makes temporary views. With it, the connection must be left as it was found.
    """
    with _lock:
        # Held in a variable so that it outlives the connection, even if the cache drops it.
        database = _database(files, os.getpid())
        kept = next((pair for pair in database.idle if pair[0] == views), None)
        if kept:
            database.idle.remove(kept)
        connection = kept[1] if kept else database.root.cursor()
    try:
        if views and not kept:
            connection.execute(views)
        yield connection
    except BaseException:
        connection.close()
        raise
    if views:
        with _lock:
            database.idle.append((views, connection))
    else:
        connection.close()


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal_glob(path: Path) -> str:
    """DuckDB takes every path for a pattern, so `sales[1].parquet` must be escaped."""
    return re.sub(r"([*?\[])", r"[\1]", str(path))


def first_lines(error: Exception) -> str:
    """The database's own words, without its pointer into our wrapper query."""
    text = str(error).partition("\n\nLINE ")[0]
    return "\n".join(line for line in text.splitlines()[:4] if line.strip())


@lru_cache(maxsize=4)
def _database(files: tuple[Path, ...], process: int) -> _Database:
    """`process` keeps a forked child off its parent's database, whose threads it lacks."""
    spill = Path(tempfile.gettempdir(), f"agentgraph-{process}-{uuid.uuid4().hex}")
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,
            "async_threads": 0,
            "memory_limit": f"{budget()}B",
            "temp_directory": str(spill),
        }
    )
    allowed = [spelling for file in files for spelling in (str(file), literal_glob(file))]
    database.execute("SET GLOBAL TimeZone = 'UTC'")
    database.execute("SET GLOBAL parquet_metadata_cache = true")
    database.execute("SET allowed_paths = ?", [allowed])
    database.execute("SET enable_external_access = false")
    database.execute("SET lock_configuration = true")
    return _Database(database)
