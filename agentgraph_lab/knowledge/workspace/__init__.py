"""A workspace: a folder of text in which a team describes its data."""

from agentgraph_lab.knowledge.workspace.folder import Workspace

__all__ = ["Workspace"]
