"""Investigations of tables, in a notebook.

Names load on first use, so that `%load_ext agentgraph_lab` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from agentgraph_lab.errors import (
    AgentGraphError,
    ConnectionLost,
    DataError,
    InputError,
    ModelError,
    QueryError,
    QueryRefused,
    StoreError,
    Waiting,
)
from agentgraph_lab.loading import long_lived

if TYPE_CHECKING:
    from agentgraph_lab.investigation import (
        Investigation,
        Workspace,
        delete,
        history,
        investigate,
        load_graph,
        resume,
        setup,
        tool,
    )

__all__ = [
    "AgentGraphError",
    "ConnectionLost",
    "DataError",
    "InputError",
    "Investigation",
    "ModelError",
    "QueryError",
    "QueryRefused",
    "StoreError",
    "Waiting",
    "Workspace",
    "delete",
    "history",
    "investigate",
    "load_graph",
    "resume",
    "setup",
    "tool",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        with long_lived():
            return getattr(import_module("agentgraph_lab.investigation"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    import_module("agentgraph_lab.notebook").register(shell)
