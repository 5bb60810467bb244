"""The queries and statistics of `causal-trace`."""

from agentgraph_lab.steps.causal import checks, tables

TEMPLATES = {"causal_check": checks.query}
STATISTICS = {"causal_hops": tables.hops, "causal_paths": tables.paths}

__all__ = ["STATISTICS", "TEMPLATES"]
