"""Back ends, the read-only guard, and file reading."""

from agentgraph_lab.sources.opening import frames_source, open_source

__all__ = ["frames_source", "open_source"]
