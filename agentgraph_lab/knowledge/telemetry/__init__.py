"""The metrics of services, the calls among them and their changes, wherever those are kept."""

from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.knowledge.telemetry.companions import companion_tables
from agentgraph_lab.knowledge.telemetry.interface import Selection, Telemetry
from agentgraph_lab.knowledge.telemetry.promql import prometheus_in
from agentgraph_lab.knowledge.telemetry.tables import metric_table


def find_telemetry(schema: Schema) -> Telemetry | None:
    """By names and profiles alone: it runs no query."""
    if found := prometheus_in(schema):
        return found
    others = companion_tables(schema)
    tables = sorted((t for t in schema.values() if t.name not in others), key=lambda t: -t.rows)
    return next((found for table in tables if (found := metric_table(table, schema))), None)


__all__ = ["Selection", "Telemetry", "find_telemetry"]
