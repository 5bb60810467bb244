"""A Neo4j database. Each label and each type is listed as a table of its properties."""

import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from threading import Event
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import AgentGraphError, ConnectionLost, DataError, QueryError
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources.base import LOCATION, Result, Source, TableInfo
from agentgraph_lab.sources.fingerprints import digest, identity_of
from agentgraph_lab.sources.neo4j.cypher_text import CYPHER, split_params
from agentgraph_lab.sources.neo4j.discovery import Catalogue, discover
from agentgraph_lab.sources.neo4j.guard import check_plan, check_words
from agentgraph_lab.sources.neo4j.server import Server
from agentgraph_lab.sources.results import to_result
from agentgraph_lab.sources.watchdog import run_remotely

if TYPE_CHECKING:
    from neo4j import Transaction

T = TypeVar("T")

_STAMP_SECONDS = 20
# Ours comes first, with its own message. The server's is for when we are gone.
_SERVER_GRACE_SECONDS = 2
_TERMINATE = """
SHOW TRANSACTIONS YIELD transactionId AS own, metaData WHERE metaData.agentgraph = $tag
TERMINATE TRANSACTIONS own YIELD message RETURN message
"""


class Neo4jSource(Source):
    dialect = CYPHER
    is_server = True
    has_tables = False

    def __init__(self, server: Server) -> None:
        self.server = server
        try:
            self._stamp = _stamp(server)
            self.catalogue = _catalogue(server, self._stamp)
        except (ConnectionLost, QueryError) as error:
            raise DataError(str(error)) from None

    @property
    def tables(self) -> Mapping[str, TableInfo]:
        found = self.catalogue
        kinds = found.labels | {found.table_of(name): kind for name, kind in found.types.items()}
        return {
            name: TableInfo(name, {k: p.type for k, p in kind.properties.items()}, "Neo4j")
            for name, kind in kinds.items()
        }

    @property
    def identity(self) -> str:
        return identity_of(self.tables)

    @property
    def fingerprint(self) -> str:
        """While the server is away the last one stands, and with it the results so far."""
        with suppress(ConnectionLost, QueryError):
            stamp = _stamp(self.server)
            self.catalogue, self._stamp = _catalogue(self.server, stamp), stamp
        return self._stamp

    @property
    def locations(self) -> Mapping[str, str | None]:
        return {LOCATION: self.server.location}

    def render(self, tree: exp.Expr) -> str:
        raise QueryError("This needs tables, and the source is Neo4j. Use Cypher.")

    def run(
        self,
        sql: str,
        *,
        max_rows: int = 1_000_000,
        seconds: float = 120,
        cancel: Event | None = None,
        frames: Mapping[str, pd.DataFrame] | None = None,
    ) -> Result:
        """Cypher cannot read `frames`."""
        from agentgraph_lab.sources.neo4j.records import to_table

        body, params = split_params(sql)
        check_words(body)

        def work(tx: "Transaction") -> Result:
            explained = tx.run(f"EXPLAIN {body}", params).consume()
            check_plan(explained.query_type, explained.plan)
            records = tx.run(body, params)
            keys, rows = records.keys(), [tuple(row) for row in islice(records, max_rows + 1)]
            records.consume()

            def fetch(ids: list[str]) -> dict[str, Any]:
                nodes = tx.run("MATCH (n) WHERE elementId(n) IN $ids RETURN n", ids=ids)
                return {node.element_id: node for (node,) in nodes}

            return to_result(to_table(keys, rows, fetch), max_rows)

        return _reading(self.server, work, seconds, cancel)

    def close(self) -> None:
        """The pool of connections is shared, or the user's own."""


def _reading(
    server: Server, work: Callable[["Transaction"], T], seconds: float, cancel: Event | None = None
) -> T:
    tag = uuid.uuid4().hex

    def attempt() -> T:
        with server.session() as session:
            tx = session.begin_transaction({"agentgraph": tag}, seconds + _SERVER_GRACE_SECONDS)
            try:
                return work(tx)
            finally:
                tx.close()

    def terminate() -> None:
        with suppress(AgentGraphError), server.session() as session:
            session.run(_TERMINATE, tag=tag).consume()

    return run_remotely(attempt, terminate, seconds, cancel)


def _stamp(server: Server) -> str:
    """A bookmark names the last transaction that wrote."""

    def bookmark() -> str:
        with server.session() as session:
            session.run("MATCH (n) RETURN count(n)").consume()
            marks = sorted(session.last_bookmarks().raw_values)
        return digest(marks or time.time_ns())

    try:
        return run_remotely(bookmark, lambda: None, _STAMP_SECONDS, None)
    except QueryError as error:
        raise ConnectionLost(f"{server.title} cannot be read. {error}") from None


@lru_cache(maxsize=8)
def _catalogue(server: Server, stamp: str) -> Catalogue:
    def work(tx: "Transaction") -> Catalogue:
        return discover(lambda query: [tuple(row) for row in tx.run(query)])

    found = _reading(server, work, load_settings().limits.query_seconds)
    if found.about and not found.about.get("finished"):
        raise DataError(
            f"Loading into {server.title} has not finished, so its graph is partial. "
            "Wait for it, or load it again with --replace."
        )
    if not found.labels:
        raise DataError(
            f"{server.title} holds no nodes with a label. Load some with `agentgraph graph load`, "
            "or name another database at the end of the URL."
        )
    return found
