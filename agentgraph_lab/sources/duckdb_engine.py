"""Locked in-memory DuckDB databases that all sources share.

A database holds no data: each query gets a connection of its own, on which the tables it names
are registered. So a source owns no thread or connection, and has none to leak.
"""

import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock

import duckdb

Connection = duckdb.DuckDBPyConnection

_lock = Lock()


@contextmanager
def connect(files: tuple[Path, ...] = ()) -> Iterator[Connection]:
    """A connection that can reach `files` and nothing else."""
    with _lock:
        # Held in a variable so that it outlives the connection, even if the cache drops it.
        database = _database(files, os.getpid())
        connection = database.cursor()
    try:
        yield connection
    finally:
        connection.close()


def literal_glob(path: Path) -> str:
    """DuckDB takes every path for a pattern, so `sales[1].parquet` must be escaped."""
    return re.sub(r"([*?\[])", r"[\1]", str(path))


def first_lines(error: Exception) -> str:
    """The database's own words, without its pointer into our wrapper query."""
    text = str(error).partition("\n\nLINE ")[0]
    return "\n".join(line for line in text.splitlines()[:4] if line.strip())


@lru_cache(maxsize=4)
def _database(files: tuple[Path, ...], process: int) -> Connection:
    """`process` keeps a forked child off its parent's database, whose threads it lacks."""
    spill = Path(tempfile.gettempdir(), f"agentgraph-{process}-{uuid.uuid4().hex}")
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,
            "async_threads": 0,
            "temp_directory": str(spill),
        }
    )
    allowed = [spelling for file in files for spelling in (str(file), literal_glob(file))]
    database.execute("SET GLOBAL TimeZone = 'UTC'")
    database.execute("SET allowed_paths = ?", [allowed])
    database.execute("SET enable_external_access = false")
    database.execute("SET lock_configuration = true")
    return database
