"""The forms in which DuckDB is handed a table, and the cache that shares them."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import pyarrow as pa

from agentgraph_lab.sources.base import ColumnType, ForeignKey
from agentgraph_lab.sources.duckdb_engine import Connection, identifier

# DuckDB scans one Arrow batch on one thread.
_BATCH_ROWS = 32_768


@dataclass(frozen=True, eq=False)
class MemoryTable:
    """Scanned in place: as fast as a native table here, and without the time to load one."""

    arrow: pa.Table
    notes: tuple[str, ...] = ()

    @property
    def columns(self) -> dict[str, ColumnType]:
        return {field.name: column_type(field.type) for field in self.arrow.schema}

    @property
    def rows(self) -> int:
        return len(self.arrow)

    def register(self, connection: Connection, name: str) -> None:
        batches = self.arrow.to_batches(_BATCH_ROWS)
        connection.register(name, pa.Table.from_batches(batches, self.arrow.schema))


@dataclass(frozen=True, eq=False)
class ParquetView:
    """`select` reads the files, and gives their columns plain types."""

    files: tuple[Path, ...]
    select: str
    columns: dict[str, ColumnType]
    rows: int
    notes: tuple[str, ...] = ()

    def definition(self, name: str) -> str:
        return f"CREATE TEMP VIEW {identifier(name)} AS {self.select};"


@dataclass(frozen=True, eq=False)
class DatabaseView:
    """A table of a DuckDB file. `projection` gives its columns their plain types."""

    file: Path
    path: tuple[str, str]
    projection: str
    columns: dict[str, ColumnType]
    rows: int | None
    notes: tuple[str, ...] = ()


LoadedTable = MemoryTable | ParquetView | DatabaseView


@dataclass(frozen=True)
class Entry:
    table: LoadedTable
    origin: str
    key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    is_view: bool = False


@dataclass(frozen=True, eq=False)
class Bundle:
    """The tables of a file, a folder or a connection. The name "" stands for the data's own."""

    entries: dict[str, Entry]


Shared = TypeVar("Shared", MemoryTable, Bundle)

_in_use: WeakValueDictionary[str, Any] = WeakValueDictionary()
_recent: deque[MemoryTable | Bundle] = deque(maxlen=2)
_lock = Lock()


def shared(key: str, load: Callable[[], Shared]) -> Shared:
    """One copy of the same data, however many sources hold it. The last two are kept warm."""
    with _lock:
        found = _in_use.get(key)
    if found is None:
        found = load()
    with _lock:
        held: Shared = _in_use.setdefault(key, found)
        if held not in _recent:
            _recent.append(held)
    return held


def column_type(kind: pa.DataType) -> ColumnType:
    tests: dict[ColumnType, bool] = {
        "integer": pa.types.is_integer(kind),
        "float": pa.types.is_floating(kind),
        "boolean": pa.types.is_boolean(kind),
        "text": pa.types.is_string(kind) or pa.types.is_large_string(kind),
        "date": pa.types.is_date(kind),
        "timestamp": pa.types.is_timestamp(kind),
    }
    return next((name for name, holds in tests.items() if holds), "other")
