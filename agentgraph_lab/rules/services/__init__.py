"""The rules of `service-root-cause`."""

from collections.abc import Callable

from agentgraph_lab.chain import Assessment
from agentgraph_lab.rules.services import charts, conclusion, walk
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.services.search import OTHERS, SAMPLES, SUSPECTS

RULES: dict[str, Callable[[Context], Assessment]] = {
    "service_symptom": walk.judge_symptom,
    "service_round": walk.judge_round,
    "service_others": walk.judge_others,
    "service_suspects": conclusion.judge,
    "service_samples": charts.judge_samples,
}
STEP_NAMES = frozenset({OTHERS, SUSPECTS, SAMPLES, *walk.ROUNDS})

__all__ = ["RULES", "STEP_NAMES"]
