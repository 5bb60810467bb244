"""The rules of `fund-flow`."""

from collections.abc import Callable

from agentgraph_lab.chain import Assessment
from agentgraph_lab.rules.funds import conclusion, course, money
from agentgraph_lab.steps import Context

RULES: dict[str, Callable[[Context], Assessment]] = {
    "fund_round": course.judge_round,
    "fund_screen": course.judge_screen,
    "fund_normal": course.judge_normal,
    "fund_totals": money.judge,
    "fund_leads": conclusion.judge,
    "fund_ranking": conclusion.judge_ranking,
}
STEP_NAMES = course.STEP_NAMES

__all__ = ["RULES", "STEP_NAMES"]
