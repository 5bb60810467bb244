"""Patterns: the opening steps of a kind of investigation, as data."""

from agentgraph_lab.patterns.library import Pattern, find_pattern, retrieve

__all__ = ["Pattern", "find_pattern", "retrieve"]
