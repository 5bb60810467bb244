"""Tells where a flagged account's money went, and where it came from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Assessment, Finding, ResultRows, Sentence, say
from agentgraph_lab.rules.concluding import fact
from agentgraph_lab.rules.funds.wording import counted, listed, named, stretch, sum_of
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.funds.focus import money_in
from agentgraph_lab.steps.funds.rounds import DIRECTIONS
from agentgraph_lab.steps.funds.trail import TRAIL

MOST_TOLD = 3


def judge(context: Context) -> Assessment:
    step, totals, trail = context.step, context.frame, context.ancestors[TRAIL]
    if trail.frame is None or trail.cut:
        return Assessment(say("funds.totals.no_trail"), non_empty=False)
    asked, money = context.goal.params["direction"], money_in(context)
    who = listed([str(account) for account in context.goal.params["accounts"]])
    # Asked about a pattern, the answer opens with that, and keeps the rest short.
    onward = bool(context.goal.params.get("onward"))
    findings, position = [], 2 if asked == "both" and "to" not in context.goal.params else 0
    for direction in DIRECTIONS if asked == "both" else [asked]:
        subject, own = {"direction": direction}, totals[totals["direction"] == direction]
        label = "money sent" if DIRECTIONS[direction] else "money received"
        if own.empty:
            none = say(f"funds.{direction}.none" + ".onward" * onward, who=who, cites=trail.id)
            findings.append(fact(label, trail.id, none, subject=subject, position=position))
        for currency, rows in own.groupby("currency", sort=False):
            opening, later = _told(context, rows, direction, who)
            if onward:
                opening = say(f"funds.{direction}.onward", what=opening)
            told = (*_reached(context, rows, direction, who), opening)
            behind = (trail.frame["direction"] == direction) & (trail.frame["currency"] == currency)
            finding = Finding(
                "observation",
                "fact",
                subject | ({"currency": str(currency)} if currency else {}),
                label,
                opening,
                (trail.id, step.id),
                current=float(rows["amount"].iloc[0]),
                members=tuple(map(money.native, rows["account"].dropna().unique())),
                prose=told if asked == "both" else (*told, *later),
                position=position,
                rows=ResultRows(trail.id, tuple(np.flatnonzero(behind).tolist())),
            )
            findings.append(finding)
    return Assessment(findings[0].summary, proximity=0.8, sufficient=True, findings=tuple(findings))


def _reached(
    context: Context, rows: pd.DataFrame, direction: str, who: tuple[Sentence, ...]
) -> Iterator[Sentence]:
    """What was asked about another account comes first."""
    how = "directly" if context.goal.params.get("hops") == 1 else "reaches"
    for at in rows.index[rows["part"] == "target"]:
        key = f"funds.{direction}.{how}" + ("" if rows["amount"][at] else ".not")
        amount, other = sum_of(context.step, at, "amount"), named(rows["account"][at])
        yield say(key, amount=amount, who=who, other=other, cites=context.step.id)


def _told(
    context: Context, rows: pd.DataFrame, direction: str, who: tuple[Sentence, ...]
) -> tuple[Sentence, list[Sentence]]:
    """The account's own transfers, and what became of them."""
    step, most = context.step, context.goal.params.get("top", MOST_TOLD)

    def shares(part: pd.DataFrame, ends: bool) -> tuple[Sentence, ...]:
        return tuple(
            say(
                f"funds.share.{part['state'][at]}" if ends else "funds.share",
                who=named(part["account"][at]),
                amount=sum_of(step, at, "amount"),
            )
            for at in part.index[:most]
        )

    whole, direct, ends = rows.index[0], rows[rows["part"] == "direct"], rows[rows["part"] == "end"]
    others = "some" if len(direct) > most else "all" if len(direct) > 1 else "one"
    told = [
        say(
            f"funds.{direction}.{others}",
            who=who,
            amount=sum_of(step, whole, "amount"),
            transfers=counted(step, whole, "transfers"),
            accounts=counted(step, whole, "accounts"),
            when=stretch(rows["first"][whole], rows["last"][whole]),
            shares=shares(direct, False),
            other=named(direct["account"].iloc[0]),
        )
    ]
    if context.goal.params.get("hops") == 1:
        return told[0], []
    back, away = ends[ends["state"] == "returned"], ends[ends["state"] != "returned"]
    if rows["hops"][whole] == 1:
        told.append(say(f"funds.{direction}.no_further", cites=step.id))
    elif len(away):
        key = f"funds.{direction}.ends" + (".some" if len(away) > most else "")
        told.append(say(key, shares=shares(away, True)))
    for at in back.index[:1] if rows["hops"][whole] > 1 else ():
        amount, account = sum_of(step, at, "amount"), named(back["account"][at])
        told.append(say(f"funds.{direction}.returned", amount=amount, who=account))
    return told[0], told[1:]
