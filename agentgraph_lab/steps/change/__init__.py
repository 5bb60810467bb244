"""The queries and statistics of `explain-change`."""

from agentgraph_lab.steps.change.queries import TEMPLATES
from agentgraph_lab.steps.change.statistics import STATISTICS

__all__ = ["STATISTICS", "TEMPLATES"]
