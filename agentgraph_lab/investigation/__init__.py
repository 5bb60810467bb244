"""The handle that users hold, and the functions that give one."""

from agentgraph_lab.investigation.archive import delete, history
from agentgraph_lab.investigation.entry import investigate, prepare, reopen, resume
from agentgraph_lab.investigation.graph_loading import load_graph
from agentgraph_lab.investigation.handle import Investigation
from agentgraph_lab.knowledge.setup import setup
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.steps.tool import tool

__all__ = [
    "Investigation",
    "Workspace",
    "delete",
    "history",
    "investigate",
    "load_graph",
    "prepare",
    "reopen",
    "resume",
    "setup",
    "tool",
]
