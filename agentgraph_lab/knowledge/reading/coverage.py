"""Keeps a comparison like for like where the data starts or ends inside a period."""

from datetime import datetime, timedelta

import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.spans import DAY, STEPS, Span, day_label, floor, is_finer
from agentgraph_lab.knowledge.schema import TimeAxis

_DAYS_SAMPLED = 60
# A day counts as unfinished when other days have this share of their rows at later hours.
_LATER_SHARE = 0.1


def extent(axis: TimeAxis) -> Span:
    """From the first row to the end of the last row's unit."""
    # Weeks may start on any day.
    if axis.grain == "week":
        return Span(floor(axis.first, "day"), floor(axis.last, "day") + STEPS["week"])
    return Span(floor(axis.first, axis.grain), Span.around(axis.last, axis.grain).end)


def like_for_like(
    reading: Reading, axis: TimeAxis, period: Span, baseline: Span, fixed: bool
) -> tuple[Span, Span]:
    """Both cut to the part that the data covers in each. A `fixed` baseline is never cut."""
    spans = [period, baseline]
    paired = not fixed and _are_alike(period, baseline)
    late, early = (0, 1) if period.end > baseline.end else (1, 0)
    if end := data_end(reading, axis, spans[late]):
        if not fixed:
            kept = _elapsed(spans[late], end, spans[early])
            spans[late] = Span(spans[late].start, end)
            if paired:
                spans[early] = Span(spans[early].start, min(kept, spans[early].end))
        key = "ends_inside_cut" if paired else "ends_inside"
        reading.note(key, last=_moment(axis, axis.last), period=(period, baseline)[late].label)
    if start := data_start(reading, axis, (period, baseline)[early]):
        kept = _elapsed((period, baseline)[early], start, spans[late])
        whole_units = period.unit is not None or baseline.end != period.start
        paired = paired and whole_units and kept < spans[late].end and start < spans[early].end
        if paired:
            spans[late] = Span(kept, spans[late].end)
            spans[early] = Span(start, spans[early].end)
        elif not fixed:
            spans[early] = Span(start, (period, baseline)[early].end)
        key = "starts_inside_cut" if paired else "starts_inside"
        reading.note(key, first=_moment(axis, axis.first), period=(period, baseline)[early].label)
    return spans[0], spans[1]


def _moment(axis: TimeAxis, moment: datetime) -> str:
    if is_finer(axis.grain, "day"):
        return Span.around(moment, "minute").label
    return (
        day_label(moment) if is_finer(axis.grain, "month") else Span.around(moment, "month").label
    )


def _are_alike(one: Span, other: Span) -> bool:
    return one.length == other.length or one.end - one.start == other.end - other.start


def _elapsed(span: Span, moment: datetime, other: Span) -> datetime:
    """The moment that is as far into `other` as `moment` is into `span`."""
    if span.is_made_of("month") and other.is_made_of("month"):
        month = floor(moment, "month")
        start = other.start + Span(span.start, month).length
        return min(start + (moment - month), start + STEPS["month"])
    return other.start + (moment - span.start)


def data_end(reading: Reading, axis: TimeAxis, span: Span) -> datetime | None:
    """Where the data stops, if that is inside the span and not just one of its usual gaps."""
    if span.end - span.start <= DAY:
        unit = "minute" if span.end - span.start <= timedelta(hours=1) else "hour"
        end = max(extent(axis).end, Span.around(axis.last, unit).end)
        unfinished = span.start < end < span.end
        return end if unfinished and (unit == "minute" or _is_unfinished(reading, axis)) else None
    end = max(extent(axis).end, Span.around(axis.last, "day").end)
    if not span.start < end < span.end or span.end - end < _usual_gap(reading, axis, latest=True):
        return None
    return end - DAY if end - DAY > span.start and _is_unfinished(reading, axis) else end


def data_start(reading: Reading, axis: TimeAxis, span: Span) -> datetime | None:
    if span.end - span.start <= DAY:
        start = floor(axis.first, "minute")
        within_hours = span.end - span.start < DAY or axis.last - axis.first < 2 * DAY
        return start if span.start < start < span.end and within_hours else None
    start = floor(extent(axis).start, "day")
    if not span.start < start < span.end:
        return None
    return None if start - span.start < _usual_gap(reading, axis, latest=False) else start


def _usual_gap(reading: Reading, axis: TimeAxis, latest: bool) -> timedelta:
    """A long but ordinary step from one day with rows to the next, such as a weekend."""
    day = exp.cast(trees.trusted(axis.sql), "DATE")
    days = trees.select(reading.table, day).distinct().where(trees.opposite(trees.is_missing(day)))
    order = exp.Ordered(this=exp.column("c0"), desc=latest)
    found = reading.query(days.order_by(order).limit(_DAYS_SAMPLED)).iloc[:, 0]
    gaps = pd.to_datetime(found).diff().abs().dropna()
    return DAY if gaps.empty else int(gaps.dt.days.quantile(0.9, "lower")) * DAY


def _is_unfinished(reading: Reading, axis: TimeAxis) -> bool:
    if not is_finer(axis.grain, "day"):
        return False
    hour = exp.Hour(this=trees.trusted(axis.sql))
    later = trees.count(exp.GT(this=hour, expression=trees.literal(axis.last.hour)))
    rows = int(reading.query(trees.select(reading.table, later)).to_numpy()[0, 0])
    days = (axis.last - axis.first).days + 1
    # With few rows a day, an early last row is chance.
    return days == 1 or (rows > _LATER_SHARE * reading.table.rows and rows / days >= 3)
