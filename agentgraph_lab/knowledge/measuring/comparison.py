"""A goal as two sets of rows to compare: two periods, or actual and expected."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.measuring.dimensions import (
    Dimension,
    distinctly_named,
    natural_dimensions,
    requested_dimension,
)
from agentgraph_lab.knowledge.measuring.measure import Measure, take_apart
from agentgraph_lab.knowledge.schema import Grain, Table, TimeAxis
from agentgraph_lab.knowledge.sql import parse, select, sql, union_all
from agentgraph_lab.knowledge.units import GRAIN_SECONDS, unit_around, unit_starts

PERIODS = ("baseline", "current")
Span = tuple[datetime, datetime]


class Comparison:
    def __init__(self, goal: Goal, table: Table, filters: Sequence[str] = ()) -> None:
        params = goal.params
        self.goal, self.table = goal, table
        self.time = parse(params["time"]) if params.get("time") else None
        self.spans: dict[str, Span] = {
            period: (datetime.fromisoformat(span[0]), datetime.fromisoformat(span[1]))
            for period, key in zip(PERIODS, ("baseline", "period"), strict=True)
            if (span := params.get(key))
        }
        self.over_time = "baseline" in self.spans
        self.filters = [parse(text) for text in (params.get("where"), *filters) if text]

    @cached_property
    def measure(self) -> Measure:
        period = self.period if self.over_time else None
        measure = take_apart(self.goal.params["metric"], self.table, period)
        if self.over_time:
            return measure
        comparable = measure.shape == self.expected.shape and measure.shape != "quantile"
        return measure if comparable else Measure(measure.aggregate, "other")

    @cached_property
    def expected(self) -> Measure:
        return take_apart(self.goal.params["expected"], self.table)

    @property
    def paired(self) -> bool:
        """Whether each combination of dimensions has a figure on both sides, not events."""
        # Rows that are counted or flagged are the units themselves, however regular they are.
        units = self.measure.shape in ("count", "distinct") or self.measure.binary
        return not self.over_time or (self.table.panel and not units)

    @property
    def period(self) -> exp.Expr:
        """Which side a row of either period is on."""
        early, late = sorted(PERIODS, key=lambda period: self.spans[period][0])
        shape = "CASE WHEN $time < $start THEN $early ELSE $late END"
        return sql(shape, time=self.time, start=self.spans[late][0], early=early, late=late)

    @property
    def is_current(self) -> exp.Expr:
        """The same as a flag, which is far cheaper to group by than text."""
        (before, _), (after, _) = (self.spans[period] for period in PERIODS)
        shape = "$time >= $start" if before <= after else "$time < $start"
        return sql(shape, time=self.time, start=max(before, after))

    @cached_property
    def axis(self) -> TimeAxis | None:
        return next((axis for axis in self.table.times if parse(axis.sql) == self.time), None)

    @property
    def grain(self) -> Grain:
        return self.axis.grain if self.axis else "second"

    @cached_property
    def unit(self) -> Grain:
        """The size of the time buckets between which noise is measured."""
        seconds = min((end - start).total_seconds() for start, end in self.spans.values())
        units: tuple[Grain, ...] = ("day", "hour")
        fitting: Grain = next((u for u in units if seconds >= 3 * GRAIN_SECONDS[u]), "minute")
        return max(fitting, self.grain, key=GRAIN_SECONDS.__getitem__)

    @property
    def bucket(self) -> exp.Expr:
        assert self.time is not None
        if self.grain == self.unit and self.unit in ("day", "week"):
            return self.time
        return sql(f"DATE_TRUNC('{self.unit}', $time)", time=self.time)

    def buckets(self, period: str) -> pd.DatetimeIndex:
        start, end = self.spans[period]
        if self.axis and self.unit == "week":
            # Weekly rows keep the weekday that they are dated on.
            days = unit_starts(start, end, "day")
            return days[days.day_of_week == self.axis.first.weekday()]
        return unit_starts(start, end, self.unit)

    def bucket_end(self, start: pd.Timestamp) -> datetime:
        if self.unit == "week":
            return start.to_pydatetime() + timedelta(weeks=1)
        return unit_around(start, self.unit)[1]

    @cached_property
    def dimensions(self) -> dict[str, Dimension]:
        """Those that the goal asks for, or else all that the table offers."""
        if asked := self.goal.params.get("dimensions"):
            found = distinctly_named([requested_dimension(text, self.table) for text in asked])
            return {dimension.name: dimension for dimension in found}
        spent = self.measure.columns | (set() if self.over_time else self.expected.columns)
        days = min(((end - start).days for start, end in self.spans.values()), default=0)
        unit = self.unit if self.over_time else None
        hours = unit == "day" and GRAIN_SECONDS[self.grain] <= GRAIN_SECONDS["hour"]
        weekdays = unit == "day" and days >= 14
        found = natural_dimensions(self.table, self.time, spent, hours=hours, weekdays=weekdays)
        if not self.over_time:
            dating = {name for axis in self.table.times for name in axis.columns}
            near = [c for c in self.table.columns.values() if not c.reach or c.name in dating]
            moments = [c for c in near if c.role in ("time", "time_part")]
            found = [dimension for dimension in found if dimension.kind != "band"]
            found += [requested_dimension(c.name, self.table) for c in moments if c.distinct <= 60]
        return {dimension.name: dimension for dimension in distinctly_named(found)}

    def dimension(self, name: str) -> Dimension:
        """By its name in step results, or as a person wrote it in an edit."""
        if name in self.dimensions:
            return self.dimensions[name]
        return distinctly_named([requested_dimension(name, self.table)])[0]

    def between(self, span: Span) -> exp.Expr:
        return sql("$time >= $start AND $time < $end", time=self.time, start=span[0], end=span[1])

    def in_periods(self) -> list[exp.Expr]:
        spans = sorted(self.spans.values())
        if len(spans) == 2 and spans[0][1] == spans[1][0]:
            spans = [(spans[0][0], spans[1][1])]
        if len(spans) == 2:
            return [sql("$a OR $b", a=self.between(spans[0]), b=self.between(spans[1]))]
        return [part for span in spans for part in self.between(span).flatten()]

    def scope(self) -> list[exp.Expr]:
        """The conditions that every row compared meets."""
        return [*self.in_periods(), *(test.copy() for test in self.filters)]

    def rows(
        self, columns: dict[str, exp.Expr], *conditions: exp.Expr, flagged: bool = False
    ) -> exp.Query:
        """The rows compared: `period`, the given columns, and what each row adds to the metric.

        If `flagged`, `is_current` stands in place of `period`.
        """

        def side(period: exp.Expr, measure: Measure) -> exp.Select:
            parts = {"is_current" if flagged else "period": period, **columns}
            tree = select(self.table.name, parts | self._amounts(measure))
            return tree.where(*self.scope(), *(test.copy() for test in conditions), copy=False)

        if self.over_time:
            return side(self.is_current if flagged else self.period, self.measure)
        sides = zip(
            (False, True) if flagged else PERIODS, (self.expected, self.measure), strict=True
        )
        return union_all([side(exp.convert(period), measure) for period, measure in sides])

    def _amounts(self, measure: Measure) -> dict[str, exp.Expr]:
        amount = measure.amount
        if measure.shape == "quantile":
            # A quantile moves when rows cross it, so that crossing is what gets split.
            level = select(self.table.name, {"level": measure.aggregate})
            level = level.where(*self.between(self.spans["baseline"]).flatten(), *self.filters)
            shape = "(SIGN($measured - $level) + 1) / 2"
            amount = sql(shape, measured=measure.measured, level=level.subquery())
        parts = {"amount": amount, "weight": measure.weight, "measured": measure.measured}
        return {name: part for name, part in parts.items() if part is not None}
