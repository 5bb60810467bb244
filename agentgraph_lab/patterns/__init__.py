"""Patterns: the opening steps of a kind of investigation, as data."""

from agentgraph_lab.patterns.choice import read_question
from agentgraph_lab.patterns.library import find_pattern, library

__all__ = ["find_pattern", "library", "read_question"]
