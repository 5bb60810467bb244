"""From the measured buckets to comparable points, their seasons and their course."""

from datetime import datetime, timedelta

import pandas as pd

from agentgraph_lab.analysis.trend import buckets
from agentgraph_lab.knowledge.measuring.measure import take_apart
from agentgraph_lab.knowledge.schema import Grain
from agentgraph_lab.knowledge.units import GRAIN_SECONDS, unit_around, unit_starts
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.trend.queries import Timeline

# The steps that measure for a season, by the size of their buckets.
SEASON_STEPS: dict[Grain, str] = {"month": "by_month", "day": "by_day", "hour": "by_hour"}
SEASON_COLUMNS = ["cycle", "position", "level", "cycles", "p_value", "found"]


def points(context: Context) -> pd.DataFrame:
    """With groups, the rows with no `segment` are the whole."""
    size = Timeline(context).size
    whole = _laid_out(context, "series", size)
    if (grouped := context.result("by_group")) is None:
        return whole
    order = (
        grouped.groupby("segment")["row_count"].sum().sort_values(ascending=False, kind="stable")
    )
    parts = [
        _laid_out(context, "by_group", size, grouped["segment"] == name).assign(segment=name)
        for name in order.index
    ]
    return pd.concat([whole, *parts], ignore_index=True)[["segment", *whole.columns]]


def seasons(context: Context) -> pd.DataFrame:
    """A row for each hour, weekday or month of each cycle that could be tested."""
    from agentgraph_lab.analysis.trend import season
    from agentgraph_lab.analysis.trend.summary import series_of

    size, rows = Timeline(context).size, []
    steps = SEASON_STEPS | ({} if size not in SEASON_STEPS else {size: "series"})
    if Timeline(context).grain == "quarter" == size:
        steps = {"quarter": "series"}
    for unit, name in steps.items():
        if context.result(name) is None:
            continue
        laid = _laid_out(context, name, unit)
        # A shop that is shut on Sundays has a weekly pattern.
        laid["adjusted"] = laid["adjusted"].mask(laid["status"] == "closed", laid["value"])
        series, times = series_of(laid)
        if found := season.find_season(series, season.positions_of(times, unit), unit):
            verdict = (found.cycles, found.p_value, found.p_value < season.ALPHA)
            levels = zip(found.positions.astype(int), found.levels, strict=True)
            rows += [(season.CYCLE_OF[unit], *level, *verdict) for level in levels]
    return pd.DataFrame(rows, columns=SEASON_COLUMNS)


def course(context: Context, alpha: float = 0.05) -> pd.DataFrame:
    from agentgraph_lab.analysis.trend.summary import summarise

    if not 0 < alpha < 1:
        raise ValueError("alpha must lie between 0 and 1")
    laid, size = context.result("points"), Timeline(context).size
    if laid is None:
        raise LookupError("it needs the result of points")
    if "segment" not in laid:
        return summarise(laid, size, alpha)
    whole = summarise(laid[laid["segment"].isna()], size, alpha)
    groups = laid.groupby("segment", sort=False)
    parts = [
        summarise(rows, size, alpha / len(groups)).assign(segment=name) for name, rows in groups
    ]
    return pd.concat([whole, *parts], ignore_index=True)[["segment", *whole.columns]]


def adds_up(context: Context) -> tuple[bool, bool]:
    """Whether the metric is a total, and whether it is one that grows in step with time."""
    measure = take_apart(context.goal.params["metric"], context.table)
    total = measure.is_total and not measure.averaged
    return total, total and measure.shape != "distinct"


def _laid_out(
    context: Context, name: str, unit: Grain, rows: "pd.Series[bool] | None" = None
) -> pd.DataFrame:
    measured = context.result(name)
    if measured is None:
        raise LookupError(f"it needs the result of {name}")
    total, scaled = adds_up(context)
    calendar = _calendar(context, measured, unit, total)
    # An edit may have dropped buckets that do have rows.
    zeros = total and context.whole(name) is not None
    return buckets.laid_out(measured if rows is None else measured[rows], calendar, zeros, scaled)


def _calendar(context: Context, measured: pd.DataFrame, unit: Grain, total: bool) -> pd.DataFrame:
    timeline = Timeline(context)
    slot, coverage = timeline.slot(timeline.size), context.result("coverage")
    seen = pd.DatetimeIndex((measured if coverage is None else coverage)["bucket"])
    first, last = seen.min(), seen.max()
    listed = bool(timeline.time_filters())
    if timeline.axis and timeline.spans and not listed and slot == "day":
        # Inside the data, a period's quiet first days belong to it.
        start, end = timeline.spans["current"]
        first = min(first, pd.Timestamp(max(start, timeline.axis.first)))
        last = max(last, pd.Timestamp(min(end - timedelta(seconds=1), timeline.axis.last)))

    def starts(start: datetime, end: datetime, size: Grain) -> pd.DatetimeIndex:
        """Weekly rows keep the weekday that they are dated on."""
        if size == timeline.grain == "week":
            days = unit_starts(start, end, "day")
            return days[days.day_of_week == first.weekday()]
        return unit_starts(start, end, size)

    end = unit_around(last, slot)[1]
    states = buckets.slot_states(coverage, starts(first, end, slot), slot, listed)
    if GRAIN_SECONDS[unit] < GRAIN_SECONDS[slot]:
        # An hour is in the state of its day.
        hours, slot = starts(first, end, unit), unit
        states = states.reindex(hours, method="ffill")
    whole = starts(first, states.index[-1] + timedelta(seconds=1), unit)
    every = starts(whole[0], unit_around(whole[-1], unit)[1], slot)
    return buckets.calendar(whole, every, states, total)
