"""The change against the metric's own past, and its course over time."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.change.day_noise import robust_sd
from agentgraph_lab.analysis.change.moments import divide
from agentgraph_lab.chain import Assessment, Chart, Figure, Finding, Sentence, Step, say
from agentgraph_lab.chain.counts import ALMOST, count_as_large, count_of, row_count
from agentgraph_lab.knowledge.units import GRAIN_SECONDS
from agentgraph_lab.rules.change.change import Change
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.change.queries import history_unit

MIN_EARLIER_CHANGES = 3
MAX_CHART_POINTS = 400
# After how many of each unit a pattern comes round again, and what that span is called.
CYCLES = {"hour": (24, "day"), "day": (7, "week"), "month": (12, "year"), "quarter": (4, "year")}


@dataclass(frozen=True)
class Precedent:
    """How many earlier changes there were, and how many of them were as large."""

    earlier: int
    as_large: int


class Past:
    """The history's whole periods by their place: 0 is the current one, `-lag` the baseline."""

    def __init__(self, change: Change, step: Step) -> None:
        assert step.frame is not None
        self.change, self.step, self.unit = change, step, history_unit(change.comparison)
        start, end = change.comparison.spans["current"]
        length = GRAIN_SECONDS[self.unit] if self.unit else (end - start).total_seconds()
        self.lag = max(
            round((start - change.comparison.spans["baseline"][0]).total_seconds() / length), 1
        )
        axis, starts = (
            change.comparison.axis,
            pd.to_datetime(step.frame["starting"], format="ISO8601"),
        )
        # The table's first period is whole only if the data reaches back to near its start.
        self.figures = {
            round((at - start).total_seconds() / length): step.cite(row, "value", change.style)
            for row, at in enumerate(starts)
            if not (axis and axis.first > at + (end - start) / 10)
            and pd.notna(step.frame["value"].iloc[row])
        }

    def _is_relative(self, before: float) -> bool:
        positive = all(figure.value > 0 for figure in self.figures.values())
        return self.change.measure.is_total and positive and before > 0

    def _size(self, before: float, after: float) -> float:
        return (after - before) / (before if self._is_relative(before) else 1)

    def _move(self, before: Figure, after: Figure) -> Figure:
        return after / before - 1 if self._is_relative(before.value) else after - before

    def _pairs(self) -> list[tuple[Figure, Figure]]:
        past, lag = self.figures, self.lag
        return [(past[at - lag], past[at]) for at in past if at < 0 and at - lag in past]

    def counts(self) -> tuple[Figure, Figure]:
        """The two numbers of `precedent`, with the cells that they count."""
        moves = [self._move(*pair) for pair in self._pairs()]
        levels = self.change.cite_levels()
        # A period with no rows has no cell to cite.
        size = self._size(*self.change.levels)
        now = self._move(*levels) if levels else Figure(size, "number", (), repr(size))
        return count_of(moves), count_as_large(moves, now)

    def precedent(self) -> Precedent | None:
        sizes = [self._size(before.value, after.value) for before, after in self._pairs()]
        if len(sizes) < MIN_EARLIER_CHANGES:
            return None
        now = abs(self._size(*self.change.levels))
        return Precedent(len(sizes), sum(abs(size) >= now * ALMOST for size in sizes))

    def remark(self) -> Sentence | None:
        """That the same thing happened a cycle ago, or that the baseline is the odd one out."""
        past, lag, (before, after) = self.figures, self.lag, self.change.levels
        earlier = np.array([figure.value for at, figure in past.items() if at < -lag])
        if len(earlier) < MIN_EARLIER_CHANGES:
            return None
        usual, swing = np.median(earlier), robust_sd(earlier)
        if abs(after - before) < 3 * swing:
            return None
        steps, cycle = CYCLES.get(self.unit or "", (0, ""))
        if lag < steps and {-steps, -steps - lag} <= past.keys():
            then = past[-steps - lag], past[-steps]
            if (
                0.5
                <= divide(self._size(then[0].value, then[1].value), self._size(before, after))
                <= 2
            ):
                return say(
                    "change.history.cycle",
                    cycle=say(f"unit.{cycle}"),
                    before=then[0],
                    after=then[1],
                )
        last = past.get(-lag - 1)
        if last and max(abs(after - usual), abs(last.value - usual)) < abs(before - usual) / 3:
            return say(
                "change.history.odd_baseline", baseline=self.change.names["baseline"], earlier=last
            )
        return None


def precedent(change: Change, step: Step | None) -> Precedent | None:
    return Past(change, step).precedent() if step and change.same_rows(step) else None


def _values(frame: pd.DataFrame) -> "pd.Series[float]":
    starts = pd.DatetimeIndex(pd.to_datetime(frame["starting"], format="ISO8601"))
    return pd.Series(frame["value"].astype(float).to_numpy(), starts).dropna().sort_index()


def judge(context: Context) -> Assessment:
    change, step = Change(context), context.step
    past = Past(change, step)
    found = past.precedent() if context.earlier("overall") and not math.isnan(change.size) else None
    values = _values(context.frame)
    spans = change.comparison.spans
    groups = [next((p for p, (a, b) in spans.items() if a <= at < b), "") for at in values.index]
    chart = _series(change, step.lead.title, values, groups)
    if not change.same_rows(step):
        return Assessment(say("change.history.other_rows"), proximity=0, chart=chart)
    if found is None:
        return Assessment(
            say("change.history.short"), non_empty=len(values) > 0, proximity=0, chart=chart
        )
    unit = say(f"unit.{past.unit or 'period'}")
    kind = say("change.history.kind" if past.lag == 1 else "change.history.kind.apart", unit=unit)
    key = "usual" if found.as_large else "unusual"
    count, as_large = past.counts()
    counts = {"count": count, "as_large": as_large} if found.as_large else {"count": count}
    sentence = say(f"change.history.{key}", kind=kind, **counts)
    sentence = past.remark() or sentence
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
    count = row_count(context.step, "value")
    reason = say("change.over_time.reason", count=count, units=change.unit(True))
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
