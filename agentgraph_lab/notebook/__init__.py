"""The magics and the live widget."""

from IPython.core.interactiveshell import InteractiveShell

from agentgraph_lab.notebook.magics import AgentGraph


def register(shell: InteractiveShell) -> None:
    shell.register_magics(AgentGraph(shell))
