import pytest

from agentgraph_lab.steps import tool


@pytest.fixture(autouse=True)
def no_tools(monkeypatch):
    """Each test starts as a new process does, with no tool registered."""
    monkeypatch.setattr(tool, "_TOOLS", {})
