"""The rules of `explain-change`."""

from collections.abc import Callable

from agentgraph_lab.chain import Assessment
from agentgraph_lab.rules.change import checks, drill_down, explanation, history, overall
from agentgraph_lab.rules.change.levels import LEVELS
from agentgraph_lab.steps import Context

RULES: dict[str, Callable[[Context], Assessment]] = {
    "overall": overall.judge,
    "spread": overall.judge_spread,
    "history": history.judge,
    "over_time": history.judge_over_time,
    "quality": checks.judge_quality,
    "checks": checks.judge,
    "largest_rows": checks.judge_largest_rows,
    "drill_down": drill_down.judge,
    "combinations": drill_down.judge_combinations,
    "cells": drill_down.judge_cells,
    "explanation": explanation.judge,
}

# The names that these rules give to their leads.
STEP_NAMES = frozenset({"spread", "largest_rows", *LEVELS, "combinations", "cells", "explanation"})

__all__ = ["RULES", "STEP_NAMES"]
