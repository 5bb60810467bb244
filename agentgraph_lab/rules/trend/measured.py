"""Judges the measured series, and says which of its buckets cannot be used."""

import pandas as pd

from agentgraph_lab.chain import Assessment, Chart, Finding, Lead, caveat, say
from agentgraph_lab.knowledge.schema import Grain
from agentgraph_lab.knowledge.units import GRAIN_SECONDS
from agentgraph_lab.rules.trend.wording import Trend, whole
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.trend.queries import MOST_GROUPS
from agentgraph_lab.steps.trend.statistics import SEASON_STEPS

# The days that a series must span for each season to be worth measuring.
_SPAN_NEEDED: dict[Grain, int] = {"month": 690, "day": 20, "hour": 2}
_MOST_HOURS = 100_000
_MOST_LISTED = 3
_MOST_LINES = 6


def judge_series(context: Context) -> Assessment:
    trend, frame = Trend(context), context.frame
    if frame["value"].isna().all():
        empty = say("trend.empty", metric=trend.metric)
        note = Finding("caveat", "fact", {}, "no values", empty, (context.step.id,), prose=(empty,))
        return Assessment(empty, False, 0, findings=(note,), outcome="unanswerable")
    leads = [trend.lead("coverage", "coverage")]
    if context.goal.params.get("dimensions"):
        leads.append(trend.lead("by_group", "groups", limit=MOST_GROUPS))
    points = trend.lead("points", "points", *(lead.name for lead in leads))
    finer = _season_leads(trend, frame)
    seasons = trend.lead("seasons", "seasons", "coverage", *(lead.name for lead in finer))
    course = trend.lead("course", "course", "points", "seasons", alpha=0.05)
    reason = say("trend.series.reason", count=len(frame), units=trend.units)
    return Assessment(reason, leads=(*leads, *finer, points, seasons, course))


def _season_leads(trend: Trend, frame: pd.DataFrame) -> list[Lead]:
    timeline, times = trend.timeline, pd.DatetimeIndex(frame["bucket"])
    days = (times.max() - times.min()).days + GRAIN_SECONDS[timeline.size] / GRAIN_SECONDS["day"]
    # The hours of the day say little about years of history, unless they were asked about.
    hours = trend.focus in ("season", "hour") and days * 24 < _MOST_HOURS
    return [
        trend.lead(name, "series", unit=unit)
        for unit, name in SEASON_STEPS.items()
        if unit != timeline.size and days >= _SPAN_NEEDED[unit] and (unit != "hour" or hours)
        if GRAIN_SECONDS[unit] >= GRAIN_SECONDS[timeline.grain]
    ]


def judge_support(context: Context) -> Assessment:
    frame, step, notes = context.frame, context.step, []
    if "segment" in frame and frame["segment"].nunique() >= step.params["limit"]:
        text = say("trend.largest_groups", count=step.params["limit"], step=step.id)
        notes.append(caveat("largest groups only", text, step.id))
    reason = say("run.rows", rows=len(frame))
    return Assessment(reason, not frame.empty, 0.3, findings=tuple(notes))


def judge_points(context: Context) -> Assessment:
    trend, points, step = Trend(context), whole(context.frame), context.step.id
    notes = []
    for status in ("incomplete", "gap", "empty"):
        starts = points.loc[points["status"] == status, "bucket"]
        if len(starts) > _MOST_LISTED:
            ends = {"first": trend.moment(starts.iloc[0]), "last": trend.moment(starts.iloc[-1])}
            when = say("time.many", count=len(starts), units=trend.units, **ends)
        else:
            when = say("time.list", times=tuple(map(trend.moment, starts)))
        if len(starts):
            text = say(f"trend.left_out.{status}", when=when, cites=step)
            notes.append(
                caveat("incomplete period" if status == "incomplete" else "gap", text, step)
            )
    used = points[points["status"] == "used"]
    if ((used["adjusted"] - used["value"]).abs() > 1e-9 * used["value"].abs()).any():
        notes.append(caveat("calendar", say("trend.scaled", unit=trend.unit, cites=step), step))
    reason = say("trend.points.reason", used=len(used), count=len(points), units=trend.units)
    return Assessment(reason, proximity=1, findings=tuple(notes), chart=_lines(trend))


def _lines(trend: Trend) -> Chart | None:
    frame = trend.context.frame
    if "segment" not in frame:
        return None
    groups = list(frame.groupby("segment", sort=False))
    lines = {str(name): tuple(rows["adjusted"]) for name, rows in groups[:_MOST_LINES]}
    key = "trend.chart.groups" + ".largest" * (len(groups) > _MOST_LINES)
    by = trend.context.goal.labels["dimensions"]
    title = say(key, subject=trend.subject, dimensions=by, count=_MOST_LINES)
    points = whole(frame)
    times = tuple(start.isoformat() for start in points["bucket"])
    values = tuple(points["adjusted"])
    return Chart("lines", title, times, values, trend.style, prominence=4, lines=lines)
