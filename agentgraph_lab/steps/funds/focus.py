"""The transfers that a question is about. All others still count as history."""

from datetime import datetime

import pandas as pd

from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.money import Money
from agentgraph_lab.steps.context import Context


def money_in(context: Context) -> Money:
    return Money.of(context.graph, context.goal.params)


def in_focus(transfers: pd.DataFrame, goal: Goal) -> "pd.Series":
    keep = pd.Series(True, transfers.index)
    if period := goal.params.get("period"):
        start, end = map(datetime.fromisoformat, period)
        keep &= transfers["time"].between(start, end, inclusive="left")
    for key, column in (("amount", "amount"), ("steps", "time")):
        low, high = goal.params.get(key) or (None, None)
        if low is not None:
            keep &= transfers[column] >= low
        if high is not None:
            keep &= transfers[column] <= high
    if others := goal.params.get("counterparties"):
        keep &= transfers["sender"].isin(others) | transfers["receiver"].isin(others)
    return keep


def is_focused(goal: Goal) -> bool:
    return any(key in goal.params for key in ("period", "steps", "amount"))
