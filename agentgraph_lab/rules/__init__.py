"""Rules: pure functions from a step's result, in its context, to an assessment."""

from collections.abc import Callable

from agentgraph_lab.chain import Assessment
from agentgraph_lab.registry import gathered
from agentgraph_lab.steps import Context

RULES: dict[str, Callable[[Context], Assessment]] = gathered(__name__, "RULES")
# The names that rules give to their leads.
STEP_NAMES = frozenset(gathered(__name__, "STEP_NAMES"))

__all__ = ["RULES", "STEP_NAMES"]
