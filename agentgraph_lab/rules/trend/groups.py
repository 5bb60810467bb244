"""Words the course of each group, those that moved most first."""

from dataclasses import replace
from typing import Any

import pandas as pd

from agentgraph_lab.chain import Finding, Sentence, say
from agentgraph_lab.knowledge.measuring.dimensions import requested_dimension
from agentgraph_lab.rules.trend.wording import STRETCHES, Trend, moves
from agentgraph_lab.steps.trend.queries import MISSING

_MOST_TOLD = 4


def group_findings(trend: Trend) -> list[Finding]:
    frame, step = trend.context.frame, trend.context.step.id
    if "segment" not in frame:
        return []
    groups = {str(name): parts for name, parts in frame.groupby("segment", sort=False)}
    short = [name for name, parts in groups.items() if parts["part"].iloc[0] == "too_short"]
    found = {name: _finding(trend, name, groups[name]) for name in groups if name not in short}
    sign = {"up": 1, "down": -1, None: 0}[trend.context.goal.premise]

    def size(name: str) -> float:
        change = found[name].contribution or 0
        return sign * change or abs(change)

    moved = sorted((name for name in found if moves(groups[name])), key=size, reverse=True)
    still = [name for name in found if name not in moved]
    prose = [found[name].summary for name in moved[:_MOST_TOLD]]
    for key, names in (("more", moved[_MOST_TOLD:]), ("level", still), ("short", short)):
        if names:
            prose.append(say(f"trend.groups.{key}", groups=tuple(names), cites=step))
    # A group's change is no part of an average's change, so none is given as a contribution.
    ranked = [replace(found[name], contribution=None) for name in (*moved, *still)]
    if not ranked:
        return [Finding("caveat", "fact", {}, "too short", prose[0], (step,))]
    return [replace(ranked[0], prose=tuple(prose), position=45), *ranked[1:]]


def _finding(trend: Trend, name: str, parts: pd.DataFrame) -> Finding:
    context, first = trend.context, int(parts.index[0])
    cuts = [requested_dimension(text, context.table) for text in context.goal.params["dimensions"]]
    values = name.split(", ", len(cuts) - 1)
    texts = [None if value == MISSING else value for value in values]
    pairs = list(zip(cuts, texts, strict=False))
    subject: dict[str, Any] = {cut.key: cut.typed(text) for cut, text in pairs}
    rows = trend.rows(*(cut.among([text]) for cut, text in pairs))
    before, after = float(parts["before"].iloc[0]), float(parts["after"].iloc[0])
    text, steps = _sentence(trend, name, parts, first), (context.step.id,)
    return Finding(
        "observation",
        "segment",
        subject,
        name,
        text,
        steps,
        before,
        after,
        after - before,
        rows=rows,
    )


def _sentence(trend: Trend, name: str, parts: pd.DataFrame, first: int) -> Sentence:
    words = trend.described(first) | {"group": name}
    stretches = parts[parts["part"].isin(STRETCHES)]
    if len(stretches) == 1:
        return say(f"trend.group.{stretches['part'].iloc[0]}", **words)
    dates = tuple(map(trend.moment, stretches["start"].iloc[1:]))
    stepped = (parts["part"] == "step").sum() == len(dates)
    return say("trend.group.steps" if stepped else "trend.group.turns", dates=dates, **words)
