"""Words the course of a series, and settles the outcome."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Assessment, Chart, Finding, Outcome, Sentence, caveat, say
from agentgraph_lab.knowledge.sql import sql
from agentgraph_lab.rules.trend.groups import group_findings
from agentgraph_lab.rules.trend.seasons import ASKED
from agentgraph_lab.rules.trend.wording import STRETCHES, Trend, moves, whole
from agentgraph_lab.steps import Context

_MOST_SPIKES_TOLD = 3
# The near end of the interval, as a share of the slope: about three standard errors from zero.
_CLEAR_SLOPE = 1 / 3


def judge(context: Context) -> Assessment:
    trend, parts, step = Trend(context), whole(context.frame), context.step.id
    if parts["part"].iloc[0] == "too_short":
        text = say("trend.too_short", count=context.step.cite(0, "points"), units=trend.units)
        findings = [Finding("caveat", "fact", {}, "too short", text, (step,), prose=(text,))]
    else:
        findings = [_overall(trend, parts), *_pieces(trend, parts), *_spikes(trend, parts)]
        findings += [*_remarks(trend, parts), *group_findings(trend)]
        if trend.focus in (*ASKED, "peak"):
            # The question is not about the course, so the details stay in the findings.
            findings[1:] = [
                f if f.kind == "segment" else replace(f, prose=()) for f in findings[1:]
            ]
    if trend.focus == "peak":
        findings += _extremes(trend)
    reason = findings[0].summary
    if trend.focus == "forecast":
        text = say("trend.no_forecast")
        findings.append(
            Finding("caveat", "fact", {}, "no forecast", text, (), prose=(text,), position=-20)
        )
    return Assessment(
        reason,
        proximity=0.9,
        sufficient=True,
        findings=tuple(findings),
        outcome=_outcome(trend),
        chart=_chart(trend, parts),
    )


def _outcome(trend: Trend) -> Outcome:
    frame, seasons = trend.context.frame, trend.context.result("seasons")
    tested = {} if seasons is None else dict(zip(seasons["cycle"], seasons["found"], strict=True))
    if trend.focus == "forecast":
        return "unanswerable"
    if asked := ASKED.get(trend.focus):
        if any(tested.get(cycle) for cycle in asked):
            return "answered"
        return "nothing_unusual" if asked[0] in tested else "inconclusive"
    if trend.focus == "peak" and _extremes(trend):
        return "answered"
    if frame["part"].iloc[0] == "too_short":
        return "inconclusive"
    found = moves(frame) or tested.get("year") or (whole(frame)["part"] == "spike").any()
    return "answered" if found else "nothing_unusual"


def _overall(trend: Trend, parts: pd.DataFrame) -> Finding:
    stretches = parts[parts["part"].isin(STRETCHES)]
    words = trend.described(0)
    if len(stretches) > 1:
        text = say("trend.overall.broken", **words)
    elif moves(parts):
        text = say(f"trend.overall.{stretches['part'].iloc[0]}", **words)
    else:
        text = say("trend.overall.level", **words)
    before, after = float(parts["before"].iloc[0]), float(parts["after"].iloc[0])
    subject, steps = {"metric": trend.metric}, (trend.context.step.id,)
    found = Finding(
        "observation", "metric", subject, trend.metric, text, steps, before, after, after - before
    )
    return replace(found, prose=(text,), rows=trend.rows())


def _extremes(trend: Trend) -> list[Finding]:
    """The highest and the lowest of the complete buckets, as they were measured."""
    step = trend.context.earlier("points")
    if step is None or step.frame is None:
        return []
    points = whole(step.frame)
    values = points.loc[points["status"] == "used", "value"].dropna()
    if values.empty:
        return []
    rows = values.index.to_numpy()
    top, bottom = int(rows[values.argmax()]), int(rows[values.argmin()])
    high, low = (step.cite(row, "value", trend.style) for row in (top, bottom))
    peak, trough = points["bucket"][top], points["bucket"][bottom]
    when = {"peak": trend.moment(peak), "trough": trend.moment(trough)}
    text = say("trend.extremes", subject=trend.subject, after=high, before=low, **when)
    subject = {"peak": _iso(peak), "trough": _iso(trough)}
    found = Finding("observation", "fact", subject, "highest and lowest", text, (step.id,))
    return [replace(found, baseline=low.value, current=high.value, prose=(text,), position=-10)]


def _iso(moment: pd.Timestamp) -> str:
    return moment.isoformat().removesuffix("T00:00:00")


def _pieces(trend: Trend, parts: pd.DataFrame) -> list[Finding]:
    """Each step and each stretch, in order. A level between two steps goes without saying."""
    pieces = parts[parts["part"].isin((*STRETCHES, "step"))]
    bent = len(pieces) > 2 * (pieces["part"] == "step").sum() + 1
    stretches = pieces[pieces["part"] != "step"]
    one_slope = len(stretches) > 1 and not bent and stretches["change"].nunique() == 1
    found = []
    for row, part in pieces["part"].items() if len(pieces) > 1 else ():
        if part != "step" and one_slope:
            continue
        if part == "level" and not bent:
            continue
        place = int(str(row))
        way = ".up" if parts["change"][place] > 0 else ".down"
        # Beside a steep slope, the point after a step down may still be the higher one.
        hidden = (parts["after"][place] - parts["before"][place]) * parts["change"][place] <= 0
        key = f"{'shift' if hidden else 'step'}{way}" if part == "step" else part
        text = say(f"trend.piece.{key}", **trend.described(place))
        found.append(replace(_dated(trend, parts, place, text), prose=(text,), position=place))
    if one_slope and stretches["part"].iloc[0] != "level":
        found.append(_beside_steps(trend, parts, int(stretches.index[0])))
    return found


def _beside_steps(trend: Trend, parts: pd.DataFrame, row: int) -> Finding:
    """A slope that all stretches share is told once, and a marginal one is kept from the answer."""
    text = say(f"trend.beside.{parts['part'][row]}", **trend.described(row))
    nearest = min(abs(parts["low"][row]), abs(parts["high"][row]))
    clear = nearest > _CLEAR_SLOPE * abs(parts["change"][row])
    whole_course = replace(_dated(trend, parts, row, text), rows=trend.rows(), position=len(parts))
    return replace(whole_course, prose=(text,) if clear else ())


def _dated(trend: Trend, parts: pd.DataFrame, row: int, text: Sentence) -> Finding:
    part, start, end = (parts[name][row] for name in ("part", "start", "end"))
    start = end if part == "step" else start
    day = _iso(start)
    before, after = float(parts["before"][row]), float(parts["after"][row])
    bucket = trend.timeline.truncated(trend.timeline.size)
    during = sql("$t BETWEEN $a AND $b", t=bucket, a=start.to_pydatetime(), b=end.to_pydatetime())
    steps, rows = (trend.context.step.id,), trend.rows(during)
    label = f"{part} {'at' if part == 'spike' else 'from'} {day}"
    return Finding("observation", "fact", {part: day}, label, text, steps, before, after, rows=rows)


def _spikes(trend: Trend, parts: pd.DataFrame) -> list[Finding]:
    rows = [int(row) for row in parts.index[parts["part"] == "spike"]]
    found = [_dated(trend, parts, r, say("trend.spike", **trend.described(r))) for r in rows]
    latest = [row for row in rows if parts["start"][row] > parts["end"][0]]
    passed = [row for row in rows if row not in latest]
    prose = []
    for key, told in (("passed", passed), ("latest", latest)):
        items = tuple(say("trend.spike.item", **trend.described(row)) for row in told)
        if len(items) > _MOST_SPIKES_TOLD:
            key = "many"
        if items:
            words: dict[str, Any] = {"count": len(items), "units": trend.units}
            prose.append(say(f"trend.spikes.{key}", items=items[:_MOST_SPIKES_TOLD], **words))
    return [replace(found[0], prose=tuple(prose), position=40), *found[1:]] if found else []


def _remarks(trend: Trend, parts: pd.DataFrame) -> list[Finding]:
    step, found = trend.context.step.id, []
    if isinstance(rival := parts["rival"].iloc[0], str):
        found.append(caveat("step or slope", say(f"trend.rival.{rival}", cites=step), step))
    seasons = trend.context.result("seasons")
    days = (parts["end"].iloc[0] - parts["start"].iloc[0]).days
    yearly = seasons is not None and (seasons["cycle"] == "year").any()
    if moves(parts) and 90 < days < 730 and not yearly and trend.focus not in ("season", "year"):
        found.append(caveat("season not tested", say("trend.maybe_season"), step))
    if trend.focus == "turn" and moves(parts):
        premise, lasting = trend.context.goal.premise, parts[parts["part"] != "spike"].iloc[1:]
        changes = lasting.loc[lasting["part"] != "level", "change"]
        if premise and not (changes > 0 if premise == "up" else changes < 0).any():
            text = say(f"trend.turn.never.{premise}", cites=step)
        elif len(lasting) == 1:
            text = say("trend.turn.none", cites=step)
        else:
            return found
        found.append(replace(caveat("no turning point", text, step), prose=(text,), position=-1))
    return found


def _chart(trend: Trend, parts: pd.DataFrame) -> Chart | None:
    laid = trend.context.result("points")
    if laid is None:
        return None
    points = whole(laid)
    times = pd.DatetimeIndex(points["bucket"])
    fitted = []
    for row in parts[parts["part"].isin(STRETCHES)].to_dict("records"):
        first, last = times.get_indexer(pd.DatetimeIndex([row["start"], row["end"]]))
        line, space = np.full(len(times), np.nan), np.geomspace if row["relative"] else np.linspace
        line[first : last + 1] = space(row["before"], row["after"], last - first + 1)
        fitted.append(tuple(line))
    partial = points["status"].isin(["incomplete", "gap"])
    return Chart(
        "course",
        say(f"trend.chart.{trend.kind}", metric=trend.metric, unit=trend.unit),
        tuple(time.isoformat() for time in times),
        tuple(points["adjusted"]),
        trend.style,
        marked=tuple(np.flatnonzero(times.isin(parts.loc[parts["part"] == "spike", "start"]))),
        legend={key: say(f"trend.legend.{key}") for key in ("fitted", "marked", "left_out")},
        prominence=3,
        fitted=tuple(fitted),
        left_out=tuple(np.flatnonzero(partial)),
    )
