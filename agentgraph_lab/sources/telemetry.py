"""Metrics of services: Prometheus, a call graph in Neo4j, or both, with any frames and files."""

from collections.abc import Mapping

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.duckdb_source import DuckDBSource
from agentgraph_lab.sources.local_data import inputs_of
from agentgraph_lab.sources.neo4j.calls import CALLS, calls_in
from agentgraph_lab.sources.neo4j.server import is_neo4j, server_of
from agentgraph_lab.sources.prometheus.server import is_prometheus
from agentgraph_lab.sources.prometheus.source import ADDED_TABLES, PrometheusSource
from agentgraph_lab.sources.read_options import ReadOptions


def open_telemetry(data: Mapping[str, object], options: ReadOptions) -> Source:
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
    source = PrometheusSource(own[0], urls[own[0]], tables) if own else DuckDBSource(tables)
    source.read_options = options.given
    return source
