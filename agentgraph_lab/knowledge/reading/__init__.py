"""Reads a question into a `Goal` with no language model, by grounding its words in the data."""

from agentgraph_lab.knowledge.reading.reader import read_question
from agentgraph_lab.knowledge.reading.tables import match_score

__all__ = ["match_score", "read_question"]
