"""Words the cycles that a series repeats, and those that it was tested for in vain."""

import pandas as pd

from agentgraph_lab.chain import Assessment, Chart, Finding, Sentence, say
from agentgraph_lab.chain.assessment import Role
from agentgraph_lab.rules.trend.wording import Trend
from agentgraph_lab.steps import Context

# The cycles that each focus asks about.
ASKED = {
    "season": ("year", "week", "day"),
    "year": ("year",),
    "weekday": ("week",),
    "hour": ("day",),
}
# A share of the gap between the highest level and the lowest.
_ALIKE = 0.2


def judge(context: Context) -> Assessment:
    trend, frame, step = Trend(context), context.frame, context.step.id
    findings: list[Finding] = []
    asked, charts = ASKED.get(trend.focus, ()), []
    for cycle in dict.fromkeys((*asked, *ASKED["season"])):
        rows, name = frame[frame["cycle"] == cycle], say(f"trend.cycle.{cycle}")
        # What was asked about comes before the course of the series, and the rest after it.
        position = (-9 if cycle in asked else 50) + len(findings)
        if rows["found"].any():
            findings.append(_found(trend, cycle, rows, position))
            charts.append(_chart(trend, cycle, rows, 5 if cycle in asked else 1))
        elif cycle in asked and (len(rows) or cycle == asked[0]):
            text = say(f"trend.season.untested.{cycle}")
            if len(rows):
                text = say("trend.season.none", metric=trend.metric, cycle=name, cites=step)
            label = f"no season over the {cycle}" if len(rows) else "season not tested"
            role: Role = "observation" if len(rows) else "caveat"
            findings.append(
                Finding(
                    role,
                    "fact",
                    {"cycle": cycle},
                    label,
                    text,
                    (step,),
                    prose=(text,),
                    position=position,
                )
            )
    found = tuple(
        say(f"trend.cycle.{c}") for c in frame.loc[frame["found"].astype(bool), "cycle"].unique()
    )
    key = "found" if found else "none" if len(frame) else "untested"
    reason = say(f"trend.seasons.reason.{key}", cycles=found)
    chart = next(iter(charts), None)
    return Assessment(reason, proximity=0.6, findings=tuple(findings), chart=chart)


def _name(trend: Trend, cycle: str, position: int, short: bool = False) -> Sentence | str:
    if cycle == "day":
        return f"{position:02}" if short else f"{position:02}:00"
    if cycle == "year" and trend.timeline.grain == "quarter":
        return say("trend.quarter", quarter=position // 3 + 1)
    if cycle == "year":
        return say(f"trend.short.month.{position}" if short else f"month.{position}")
    return say(f"trend.{'short.' * short}weekday.{position}")


def _found(trend: Trend, cycle: str, rows: pd.DataFrame, position: int) -> Finding:
    step = trend.context.step
    ranked = rows["level"].sort_values().index
    top, bottom = int(ranked[-1]), int(ranked[0])
    high, low = (step.cite(row, "level", trend.style) for row in (top, bottom))
    peak, trough = (int(rows["position"][row]) for row in (top, bottom))
    # Of five working days that are alike, none is the peak.
    alike = rows["level"] >= high.value - _ALIKE * (high.value - low.value)
    plateau = cycle == "week" and alike.mean() > 0.5
    text = say(
        f"trend.season.{cycle}{'.plateau' * bool(plateau)}",
        metric=trend.metric,
        peak=_name(trend, cycle, peak),
        trough=_name(trend, cycle, trough),
        after=high,
        before=low,
        cycles=step.cite(top, "cycles"),
    )
    subject, label = {"cycle": cycle, "peak": peak, "trough": trough}, f"season over the {cycle}"
    return Finding(
        "observation",
        "fact",
        subject,
        label,
        text,
        (step.id,),
        low.value,
        high.value,
        prose=(text,),
        position=position,
    )


def _chart(trend: Trend, cycle: str, rows: pd.DataFrame, prominence: int) -> Chart:
    names = tuple(_name(trend, cycle, position, short=True) for position in rows["position"])
    title = say(f"trend.chart.{cycle}", metric=trend.metric)
    peak = (int(rows["level"].argmax()),)
    levels = tuple(rows["level"])
    return Chart("cycle", title, names, levels, trend.style, marked=peak, prominence=prominence)
