"""Accounts, sums and times in words."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from agentgraph_lab.chain import Figure, Sentence, Step, say
from agentgraph_lab.rules.moments import moment_in_words

MOST_NAMED = 6


def named(account: str) -> Sentence:
    """An id is never translated, and a bare number is not to be taken for a sum."""
    return say("funds.numbered" if account.isdecimal() else "run.verbatim", text=account)


def listed(accounts: Sequence[str]) -> tuple[Sentence, ...]:
    if len(accounts) <= MOST_NAMED:
        return tuple(map(named, accounts))
    shown = MOST_NAMED - 2
    return (*map(named, accounts[:shown]), say("funds.more", count=len(accounts) - shown))


def sum_of(step: Step, row: int, column: str) -> Figure | Sentence:
    assert step.frame is not None
    figure, currency = step.cite(row, column), step.frame["currency"].iloc[row]
    return say("funds.sum", amount=figure, text=currency) if currency else figure


def counted(step: Step, row: int, column: str) -> Sentence:
    figure = step.cite(row, column)
    return say(f"funds.count.{column}" + (".one" if figure.value == 1 else ""), count=figure)


def stretch(first: Any, last: Any) -> Sentence:
    if isinstance(first, pd.Timestamp):
        start, end = (moment_in_words("funds.day", day) for day in (first, last))
        return say(
            "funds.on" if first.date() == last.date() else "funds.between", start=start, end=end
        )
    key = "funds.at_step" if first == last else "funds.between_steps"
    return say(key, start=f"{first:.15g}", end=f"{last:.15g}")
