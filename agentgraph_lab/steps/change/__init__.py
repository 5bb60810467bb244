"""The queries and statistics of `explain-change`."""

from agentgraph_lab.steps.change import queries, slices
from agentgraph_lab.steps.change.statistics import STATISTICS

TEMPLATES = {**queries.TEMPLATES, "slices": slices.slices}

__all__ = ["STATISTICS", "TEMPLATES"]
