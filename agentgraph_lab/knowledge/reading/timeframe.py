"""Turns the periods that were asked for into spans that the data can compare."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Sentence, say
from agentgraph_lab.knowledge.profiling.time_spellings import STAND_IN_YEAR
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading.context import Reading, chosen
from agentgraph_lab.knowledge.reading.coverage import data_end, extent, like_for_like
from agentgraph_lab.knowledge.reading.history import History
from agentgraph_lab.knowledge.reading.moments import Clock
from agentgraph_lab.knowledge.reading.params import period_from_text
from agentgraph_lab.knowledge.reading.periods import Periods, When
from agentgraph_lab.knowledge.reading.spans import DAY, STEPS, Span, day_label, floor, is_finer
from agentgraph_lab.knowledge.schema import TimeAxis

_POOLED = 4


def clock_for(axis: TimeAxis, now: datetime | None) -> Clock:
    return Clock(now or axis.last, min(now or axis.last, axis.last), extent(axis), axis.grain)


def data_clock(reading: Reading, axis: TimeAxis, now: datetime | None) -> Clock:
    """With no `now`, "last month" is the data's last month if the data runs to its end."""

    def is_over(unit: str) -> bool:
        if now or is_finer(unit, "week") or is_finer(unit, axis.grain):
            return False
        return data_end(reading, axis, Span.around(axis.last, unit)) is None

    return replace(clock_for(axis, now), is_over=is_over)


@dataclass(frozen=True)
class Timeframe:
    reading: Reading
    axis: TimeAxis
    clock: Clock
    # A total of one minute cannot stand beside that of four, as a rate can.
    pools: bool
    # Given when the question tells of a move but not when it was.
    history: History | None = None
    _empty: dict[Span, bool] = field(default_factory=dict, init=False)

    def compared(self, asked: Periods, fixed: bool) -> tuple[Span, Span] | None:
        """Period and baseline. A `fixed` baseline was given as a pair, and stays as it is."""
        period = self.period(asked, needs_history=asked.baseline is None)
        if period is None:
            return None
        clock = replace(self.clock, period=period)
        when = asked.baseline or When("", lambda _: self._last_with_rows(period))

        def fault(span: Span) -> Sentence | None:
            if span.overlaps(period):
                return say("reading.overlap", period=period.label, baseline=span.label)
            return self._fault(span)

        options = [self._before(period), period.earlier(STEPS["year"])]
        options += self._latest(period.unit or self._natural_unit())
        baseline = self._settle("baseline", when, clock, fault, options)
        if baseline is None:
            return None
        return like_for_like(self.reading, self.axis, period, baseline, fixed)

    def period(self, asked: Periods, needs_history: bool) -> Span | None:
        def fault(span: Span) -> Sentence | None:
            first = needs_history and not self._before(span).overlaps(self.clock.data)
            nothing_before = say("reading.no_earlier_data", period=span.label, data=self._covers)
            return self._fault(span) or (nothing_before if first else None)

        unit = self._natural_unit()
        if asked.unit and asked.unit != "year" and not is_finer(asked.unit, self.axis.grain):
            unit = asked.unit
        when, options = asked.period or When("", lambda _: self._default(unit)), self._latest(unit)
        found: list[Span] = []
        doubt = None
        if self.history:
            found, doubt = self.history.search(unit, self._default(unit), lambda s: not fault(s))
        if found:
            when, options = When("", lambda _: found[0]), [*found, self._default(unit)]
        period = self._settle("period", when, self.clock, fault, options, doubt)
        if period and "period" not in self.reading.replies:
            if found and self.history:
                self.reading.note("found_move", period=period.label, move=self.history.move)
            elif asked.period is None:
                self.reading.note("default_period", period=period.label)
            elif when.relative and self.clock.now == self.axis.last:
                self._note_relative(when, period)
        if period:
            self._note_dating(period)
        return period

    def _note_relative(self, when: When, period: Span) -> None:
        holds_last = period.start <= self.axis.last < period.end
        if holds_last and period.unit and when.text.lower() == f"last {period.unit}":
            self.reading.note("last_whole", phrase=when.text, period=period.label, unit=period.unit)
        else:
            self.reading.note("counted_from", phrase=when.text, last=day_label(self.axis.last))

    def _note_dating(self, period: Span) -> None:
        axis = self.axis
        if axis.first.year == STAND_IN_YEAR:
            self.reading.note("no_year", column=axis.label, year=str(STAND_IN_YEAR))
        ends = axis.grain == "week" and names.stems(axis.label) & {"ending", "end", "ended"}
        if ends and period.end - period.start == 7 * DAY:
            last = period.start + (axis.last.weekday() - period.start.weekday()) % 7 * DAY
            self.reading.note("week_ending", column=axis.label, last=day_label(last))

    def _settle(
        self,
        key: str,
        when: When,
        clock: Clock,
        fault: Callable[[Span], Sentence | None],
        options: list[Span],
        doubt: Sentence | None = None,
    ) -> Span | None:
        """The span asked for; when the data cannot give that, the one that the user replies."""

        def attempt(given: When) -> Span | Sentence:
            try:
                span = given.resolve(clock)
                if self.axis.grain == "week" and span.unit == "day" and self._dates_a_week(span):
                    span = Span.around(span.start, "week")
                return fault(span) or span
            except (ValueError, OverflowError):
                return say("reading.no_such_date", phrase=given.text, data=self._covers)

        result = doubt or attempt(when)
        if isinstance(result, Span):
            return result
        spans = {span.label: span for span in options if fault(span) is None}
        reply = self.reading.replies.get(key, "")
        typed = None if reply in spans else period_from_text(self.reading, reply, clock)
        if typed is None and (place := chosen(reply, list(spans))) is not None:
            return list(spans.values())[place]
        result = attempt(typed) if typed else result
        if isinstance(result, Span):
            return result
        self.reading.ask(key, result, list(spans), "inconclusive" if doubt else "unanswerable")
        return None

    def _dates_a_week(self, day: Span) -> bool:
        return day.start.weekday() == self.axis.last.weekday()

    def _fault(self, span: Span) -> Sentence | None:
        if not span.overlaps(self.clock.data):
            return say("reading.period_not_in_data", period=span.label, data=self._covers)
        shortest = {"month": 28 * DAY, "quarter": 89 * DAY, "year": 365 * DAY}
        grain = self.axis.grain
        if span.end - span.start < shortest.get(grain, span.start + STEPS[grain] - span.start):
            return say("reading.finer_than_grain", period=span.label, grain=grain)
        if self._is_empty(span):
            return say("reading.period_without_rows", period=span.label)
        return None

    @property
    def _covers(self) -> str:
        data = self.clock.data
        if data.end - data.start <= DAY or (
            data.is_made_of("month") and self.axis.grain == "month"
        ):
            return data.label
        return Span(floor(data.start, "day"), Span.around(data.last_moment, "day").end).label

    def _before(self, period: Span) -> Span:
        if self.pools and period.unit in ("second", "minute", "hour"):
            # One minute is too noisy a yardstick for the next.
            start = period.start - period.length * _POOLED
            first = floor(self.clock.data.start, period.unit)
            return Span(max(start, first) if first < period.start else start, period.start)
        weekend = period.start.weekday() == 5 and period.end - period.start == 2 * DAY
        return period.earlier(STEPS["week"] if weekend else period.length)

    def _last_with_rows(self, period: Span) -> Span:
        """A census every five years, or a weekday after a weekend, has nothing just before it."""
        before = self._before(period)
        if period.unit is None or is_finer(period.unit, "day") or not self._is_empty(before):
            return before
        latest = trees.select(self.reading.table, exp.Max(this=trees.trusted(self.axis.sql)))
        earlier = Span(min(self.clock.data.start, before.start), before.end)
        moment = self.reading.query(latest.where(within(self.axis, earlier))).iloc[0, 0]
        if pd.isna(moment):
            return before
        found = Span.around(pd.Timestamp(str(moment)).to_pydatetime(), period.unit)
        weekend = period.unit == "day" and (found.start.weekday(), period.start.weekday()) == (4, 0)
        if not (weekend or self._is_empty(self._before(found))):
            # A single hole may be lost data, which is the user's to judge.
            return before
        self.reading.note("skipped_gap", empty=before.label, baseline=found.label)
        return found

    def _natural_unit(self) -> str:
        """The coarsest unit, up to a month, of which the data holds enough to compare."""
        data, grain = self.clock.data, self.axis.grain
        if not is_finer(grain, "month"):
            return grain
        enough = {"month": 56 * DAY, "week": 21 * DAY, "day": 2 * DAY, "hour": timedelta(hours=5)}
        fitting = (u for u, least in enough.items() if data.end - data.start >= least)
        unit = next(fitting, "minute")
        return grain if is_finer(unit, grain) else unit

    def _default(self, unit: str) -> Span:
        """The latest unit, unless so little of it has passed that it would say nothing."""
        latest = Span.around(self.clock.latest, unit)
        barely_begun = (self.clock.data.end - latest.start) / (latest.end - latest.start) < 0.25
        return latest.earlier(STEPS[unit]) if barely_begun else latest

    def _latest(self, unit: str) -> list[Span]:
        return [Span.around(self.clock.latest - STEPS[unit] * back, unit) for back in range(4)]

    def _is_empty(self, span: Span) -> bool:
        edges = (self.axis.first, self.axis.last)
        if any(span.start <= edge < span.end for edge in edges):
            return False
        if span not in self._empty:
            self._empty[span] = not self.reading.has_rows(within(self.axis, span))
        return self._empty[span]


def within(axis: TimeAxis, span: Span) -> trees.Tree:
    moment = trees.trusted(axis.sql)
    start, end = (
        trees.literal(edge.date() if span.is_made_of("day") else edge)
        for edge in (span.start, span.end)
    )
    return trees.all_of(
        [exp.GTE(this=moment, expression=start), exp.LT(this=moment.copy(), expression=end)]
    )
