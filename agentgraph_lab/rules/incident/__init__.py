"""The rules of `incident-trace`."""

from collections.abc import Callable

from agentgraph_lab.chain import Assessment
from agentgraph_lab.rules.incident import conclusion, rounds
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.incident.case import PREVALENCE

RULES: dict[str, Callable[[Context], Assessment]] = {
    "incident_round": rounds.judge_round,
    "incident_prevalence": rounds.judge_prevalence,
    "incident_chain": conclusion.judge_chain,
    "incident_table": conclusion.judge_table,
}
STEP_NAMES = frozenset({PREVALENCE, rounds.CHAIN, *conclusion.TABLES})

__all__ = ["RULES", "STEP_NAMES"]
