"""Finding the patterns, examples, passages and knowledge that bear on a question."""

from agentgraph_lab.knowledge.retrieval.preparing import build_index, status
from agentgraph_lab.knowledge.retrieval.results import Hit, Retrieved
from agentgraph_lab.knowledge.retrieval.search import retrieve

__all__ = ["Hit", "Retrieved", "build_index", "retrieve", "status"]
