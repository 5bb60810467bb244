"""One connection of our own, and what each kind of server must be able to do on it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

import pyarrow as pa

from agentgraph_lab.errors import AgentGraphError, DataError
from agentgraph_lab.sources.database.address import TITLES, Address, Choice
from agentgraph_lab.sources.database.relations import Catalogue, Relation

CONNECT_SECONDS = 10
BATCH_ROWS = 5_000


class LoginRefused(DataError):
    """The server did not take the user name or password."""


class Session(ABC):
    """`raw` is the driver's connection. Only `cancel` may be called from another thread."""

    dialect: ClassVar[str]
    # SQLAlchemy's names for the drivers whose connections can be used.
    drivers: ClassVar[tuple[str, ...]]

    def __init__(self, raw: Any, connect: Callable[[], Any]) -> None:
        self.raw, self.connect = raw, connect

    @staticmethod
    @abstractmethod
    def connector(address: Address) -> Callable[[], Any]:
        """What makes the driver's connections."""

    @staticmethod
    @abstractmethod
    def meaning(error: Exception, connecting: bool) -> AgentGraphError:
        """A driver's error as one of ours."""

    @abstractmethod
    def begin(self, seconds: float) -> None:
        """Start a read-only transaction, in which the server ends any longer statement."""

    @abstractmethod
    def read(self, sql: str, rows: int) -> pa.Table:
        """At most that many rows. The server itself must find the text to be a single query."""

    @abstractmethod
    def cancel(self) -> None: ...

    @abstractmethod
    def position(self) -> object:
        """Moves with every commit on the server. It is `None` if the server does not tell."""

    @abstractmethod
    def catalogue(self, choice: Choice) -> Catalogue: ...

    @abstractmethod
    def row_stamps(self, tables: list[Relation], most_rows: int) -> list[tuple[int, str]]:
        """For each table in any order, a count and a checksum of its rows, or of the first ones."""

    def ask(self, sql: str, *params: object) -> list[Any]:
        """Run a statement of our own."""
        with closing(self.raw.cursor()) as cursor:
            cursor.execute(sql, params or None)
            return list(cursor.fetchall()) if cursor.description else []

    def close(self) -> None:
        with suppress(Exception):
            self.raw.close()


def driver(name: str, dialect: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise DataError(
            f"{TITLES[dialect]} needs the driver {name}. "
            f'In the project\'s folder, run: pip install ".[{dialect}]"'
        ) from None
