"""The parts that questions are read with: they ground words in the data."""

from agentgraph_lab.knowledge.reading.tables import match_score

__all__ = ["match_score"]
