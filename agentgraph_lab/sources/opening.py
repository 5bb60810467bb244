"""From what the user passes as data to a source."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.database.address import is_database
from agentgraph_lab.sources.database.opening import open_database
from agentgraph_lab.sources.duckdb_source import DuckDBSource
from agentgraph_lab.sources.inputs import ResultInput
from agentgraph_lab.sources.local_data import inputs_of, open_local
from agentgraph_lab.sources.neo4j.calls import CALLS, calls_in
from agentgraph_lab.sources.neo4j.server import is_neo4j, server_of
from agentgraph_lab.sources.neo4j.source import Neo4jSource
from agentgraph_lab.sources.prometheus.server import is_prometheus
from agentgraph_lab.sources.prometheus.source import ADDED_TABLES, PrometheusSource
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions
from agentgraph_lab.sources.spark.objects import is_spark
from agentgraph_lab.sources.spark.source import open_spark


@dataclass(frozen=True)
class BackEnd:
    """A kind of data that is a whole source by itself.

    `claims` is cheap and imports no driver. `opens` takes the item's key in a dict of data, or
    "data", and the item. Where `opens_many` is set, it opens a dict in which every item is its own.
    """

    title: str
    claims: Callable[[object], bool]
    opens: Callable[[str, Any], Source]
    opens_many: Callable[[Mapping[str, Any]], Source] | None = None


BACK_ENDS = [
    BackEnd("Neo4j", is_neo4j, lambda _, item: Neo4jSource(server_of(item))),
    BackEnd("A database", is_database, open_database),
    BackEnd("Spark", is_spark, lambda name, item: open_spark({name: item}), open_spark),
]


def open_source(data: object, options: ReadOptions = NO_OPTIONS) -> Source:
    """Open a frame, a path, a server's URL or client, or a dict of such by name."""
    named = data if isinstance(data, Mapping) else {"data": data}
    items = list(named.values())
    is_mixed = any(map(is_prometheus, items)) or (len(items) > 1 and any(map(is_neo4j, items)))
    if is_mixed and not any(map(is_spark, items)):
        source = _beside_servers(data if isinstance(data, Mapping) else {"metrics": data}, options)
        source.read_options = options.given
        return source
    for back_end in BACK_ENDS:
        if any(map(back_end.claims, items)):
            return _whole(back_end, named)
    return open_local(data, options)


def is_whole_source(item: object) -> bool:
    return any(back_end.claims(item) for back_end in BACK_ENDS)


def _whole(back_end: BackEnd, named: Mapping[str, object]) -> Source:
    if len(named) == 1:
        return back_end.opens(*next(iter(named.items())))
    if back_end.opens_many and all(map(back_end.claims, named.values())):
        return back_end.opens_many(named)
    raise DataError(
        f"{back_end.title} cannot be combined with other data, as its queries run where it is. "
        "Pass it alone, or put the other tables there."
    )


def _beside_servers(data: Mapping[str, object], options: ReadOptions) -> Source:
    """Prometheus, a call graph in Neo4j, or both, with any frames and files."""
    urls = {name: str(item) for name, item in data.items() if is_prometheus(item)}
    graph = data[CALLS] if is_neo4j(data.get(CALLS)) else None
    rest = {n: item for n, item in data.items() if n not in urls and not (graph and n == CALLS)}
    if any(map(is_neo4j, rest.values())):
        raise DataError(
            "Neo4j cannot be combined with other data. Pass it alone or, as the call graph for "
            f"metrics of services, under the name {CALLS}."
        )
    tables = inputs_of(rest, options)
    if graph:
        tables[CALLS] = calls_in(server_of(graph))
    # A stored run also lists the tables that Prometheus adds.
    own = [name for name in urls if name not in ADDED_TABLES] or list(urls)[:1]
    if len(own) > 1:
        raise DataError("Only one Prometheus can be read at a time.")
    return PrometheusSource(own[0], urls[own[0]], tables) if own else DuckDBSource(tables)


def frames_source(frames: Mapping[str, pd.DataFrame]) -> Source:
    """A source over steps' results, by name. They may be empty, and no type is inferred."""
    return DuckDBSource({name: ResultInput(frame) for name, frame in frames.items()})
