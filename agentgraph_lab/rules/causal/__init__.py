"""The rules of `causal-trace`."""

from collections.abc import Callable

from agentgraph_lab.chain import Assessment
from agentgraph_lab.rules.causal import checks, conclusion
from agentgraph_lab.rules.causal.leads import PATHS
from agentgraph_lab.steps import Context

RULES: dict[str, Callable[[Context], Assessment]] = {
    "causal_overall": checks.judge_overall,
    "causal_symptom": checks.judge_symptom,
    "causal_check": checks.judge_check,
    "causal_lone_check": checks.judge_lone_check,
    "causal_round": checks.judge_round,
    "causal_entity": checks.judge_entity,
    "causal_paths": conclusion.judge,
}
STEP_NAMES = frozenset({PATHS})

__all__ = ["RULES", "STEP_NAMES"]
