"""What every back end offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from threading import Event
from types import MappingProxyType
from typing import Literal

import pandas as pd
from sqlglot import exp

ColumnType = Literal["integer", "float", "boolean", "text", "date", "timestamp", "other"]
# The key, among a source's locations, of a server that names its own tables. No table has it.
LOCATION = ""


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    to: str
    to_columns: tuple[str, ...]


@dataclass(frozen=True)
class TableInfo:
    """`origin` says where the table came from, for a reader: "DataFrame", or a file's name.

    `notes` tell what was assumed in reading it, such as the zone of its times.
    `key` and `foreign_keys` are what a database declares, which its rows need not honour.
    On a server, `path` is the table's own name there, with its schema if it needs one, and
    `native` holds each column's type as the server spells it, in lower case.
    `about_rows` is the size, or an estimate of it, where that is known without a scan.
    """

    name: str
    columns: dict[str, ColumnType]
    origin: str
    notes: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    path: tuple[str, ...] = ()
    native: Mapping[str, str] = field(default_factory=dict)
    is_view: bool = False
    about_rows: int | None = None


@dataclass(frozen=True)
class Result:
    """`cut` is true when there were more rows than the limit."""

    frame: pd.DataFrame
    cut: bool = False


class Source(ABC):
    """Tables that can be read and never changed. Safe to use from several threads."""

    dialect: str
    # Reached over a connection, where a careless query is a load on other people.
    is_server: bool = False
    # For a server, a hash of where it is. An approval holds for that place alone.
    place: str = ""
    # False for a graph database, which takes no SQL and only lists its kinds of node as tables.
    has_tables: bool = True
    # In choosing the tables to profile, what one of unknown size is taken to hold.
    assumed_rows: int = 0
    # What settled how its files and frames are read. A stored run keeps this.
    read_options: Mapping[str, str] = MappingProxyType({})

    @property
    def plain(self) -> "Source":
        """The back end itself, under any source that wraps it."""
        return self

    @property
    @abstractmethod
    def tables(self) -> Mapping[str, TableInfo]: ...

    @property
    @abstractmethod
    def identity(self) -> str:
        """Stays the same when rows change: a hash of the tables' and columns' names."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Changes when the data does."""

    def fingerprint_of(self, names: Sequence[str]) -> str:
        """Changes when these tables do."""
        return f"{self.fingerprint} {list(names)}"

    @property
    @abstractmethod
    def locations(self) -> Mapping[str, str | None]:
        """What `open_source` needs to open it again: a path by name, or `None` for a frame."""

    @abstractmethod
    def render(self, tree: exp.Expr) -> str:
        """Readable SQL in this source's dialect, from a tree in DuckDB's."""

    @abstractmethod
    def run(
        self,
        sql: str,
        *,
        max_rows: int = 1_000_000,
        seconds: float = 120,
        cancel: Event | None = None,
        frames: Mapping[str, pd.DataFrame] | None = None,
    ) -> Result:
        """Run one read behind the guard. `frames` are extra tables for this query alone.

        Raises `QueryRefused`, `QueryError` (also on time-out), or `Cancelled` once `cancel` is set.
        """

    @abstractmethod
    def close(self) -> None: ...
