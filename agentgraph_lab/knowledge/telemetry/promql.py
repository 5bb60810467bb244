"""Metrics in Prometheus: a PromQL expression for each, by service."""

from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.knowledge.telemetry.interface import Telemetry


def prometheus_in(schema: Schema) -> Telemetry | None:
    return None
