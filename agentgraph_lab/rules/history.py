"""The change against the metric's own past, and its course over time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Assessment, Chart, Finding, Sentence, Step, say
from agentgraph_lab.knowledge.units import GRAIN_SECONDS
from agentgraph_lab.rules.change import Change
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.change_queries import history_unit

MIN_EARLIER_CHANGES = 3
MAX_CHART_POINTS = 400


@dataclass(frozen=True)
class Precedent:
    """How many earlier changes there were, and how many of them were as large."""

    earlier: int
    as_large: int


def precedent(change: Change, step: Step | None) -> Precedent | None:
    if step is None or step.frame is None:
        return None
    values = _values(step.frame)
    (start, _), (current, end) = (
        change.comparison.spans["baseline"],
        change.comparison.spans["current"],
    )
    # The table's first period is whole only if the data reaches back to near its start.
    firsts = [axis.first for axis in change.context.table.times[:1]]
    values = values[
        [not any(first > at + (end - current) / 10 for first in firsts) for at in values.index]
    ]
    unit = history_unit(change.comparison)
    length = GRAIN_SECONDS[unit] if unit else (end - current).total_seconds()
    places = [round((at - current).total_seconds() / length) for at in values.index]
    lag = max(round((current - start).total_seconds() / length), 1)
    past = dict(zip(places, values, strict=True))
    pairs = np.array(
        [(past[at - lag], value) for at, value in past.items() if at < 0 and at - lag in past]
    )
    if len(pairs) < MIN_EARLIER_CHANGES:
        return None
    sizes = np.abs(np.diff(np.vstack([pairs, change.levels]))[:, 0])
    if change.measure.is_total and pairs[:, 0].min() > 0 and change.levels[0] > 0:
        sizes = sizes / np.r_[pairs[:, 0], change.levels[0]]
    return Precedent(len(pairs), int(np.sum(sizes[:-1] >= sizes[-1] * (1 - 1e-9))))


def _values(frame: pd.DataFrame) -> "pd.Series[float]":
    starts = pd.DatetimeIndex(pd.to_datetime(frame["starting"], format="ISO8601"))
    return pd.Series(frame["value"].astype(float).to_numpy(), starts).dropna().sort_index()


def judge(context: Context) -> Assessment:
    change, step = Change(context), context.step
    found = (
        precedent(change, step)
        if context.earlier("overall") and change.size == change.size
        else None
    )
    values = _values(context.frame)
    spans = change.comparison.spans
    groups = [next((p for p, (a, b) in spans.items() if a <= at < b), "") for at in values.index]
    chart = _series(change, step.lead.title, values, groups)
    if found is None:
        return Assessment(
            say("change.history.short"), non_empty=len(values) > 0, proximity=0, chart=chart
        )
    unit = history_unit(change.comparison)
    kind = say("change.history.kind", unit=say(f"unit.{unit or 'period'}"))
    key = "usual" if found.as_large else "unusual"
    sentence = say(
        f"change.history.{key}",
        count=found.earlier,
        as_large=found.as_large,
        kind=kind,
        cites=step.id,
    )
    finding = Finding(
        "observation",
        "fact",
        {"history": key},
        f"{key} against history",
        sentence,
        (step.id,),
        prose=(sentence,),
        position=1,
    )
    return Assessment(sentence, proximity=0.3, sufficient=True, findings=(finding,), chart=chart)


def judge_over_time(context: Context) -> Assessment:
    change = Change(context)
    if context.frame.empty:
        return Assessment(say("run.empty"), non_empty=False, proximity=0)
    reason = say("change.over_time.reason", count=len(context.frame), units=change.unit(True))
    prominence = int(len(context.frame) >= 6)
    return Assessment(reason, proximity=0.3, chart=course(change, context.step, (), prominence))


def course(change: Change, step: Step, marked: tuple[pd.Timestamp, ...], prominence: int) -> Chart:
    """The metric bucket by bucket. A total's empty buckets are zeros, not gaps."""
    assert step.frame is not None
    values = _values(step.frame.rename(columns={"bucket": "starting"}))
    sides = dict.fromkeys(change.design.buckets[0], "baseline") | dict.fromkeys(
        change.design.buckets[1], "current"
    )
    if change.measure.is_total and values.index.isin(list(sides)).all() and values.index.is_unique:
        values = values.reindex(sorted(sides), fill_value=0.0)
    start = change.comparison.spans["current"][0]
    groups = [sides.get(at, "current" if at >= start else "baseline") for at in values.index]
    title = say("change.over_time.chart", metric=change.metric, unit=change.unit())
    return _series(change, title, values, groups, marked, prominence)


def _series(
    change: Change,
    title: Sentence,
    values: "pd.Series[float]",
    groups: list[str],
    marked: tuple[pd.Timestamp, ...] = (),
    prominence: int = 0,
) -> Chart:
    called_out = values.index.isin(marked)
    stride = -(-len(values) // (2 * MAX_CHART_POINTS)) or 1
    shown = np.flatnonzero(called_out | (np.arange(len(values)) % stride == 0))
    return Chart(
        "series",
        title,
        tuple(at.isoformat() for at in values.index[shown]),
        tuple(values.iloc[shown]),
        change.style,
        tuple(groups[at] for at in shown),
        tuple(int(at) for at in np.flatnonzero(called_out[shown])),
        dict(change.names),
        prominence,
    )
