"""How each service stands, and the course of the symptom and of its likely cause."""

from collections.abc import Sequence
from datetime import timedelta

from agentgraph_lab.chain import Assessment, Chart, say
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.metric_check import span_of
from agentgraph_lab.steps.services.search import SUSPECTS, SYMPTOM, Search

MOST_BARS = 10
# The part of the normal period that is drawn, in lengths of the incident's.
LEAD_IN = 5


def scores(search: Search, services: Sequence[str]) -> Chart | None:
    found = [s for name in services if name in search.health and (s := search.health[name].telling)]
    found = sorted(found, key=lambda series: -series.score)[:MOST_BARS]
    if not found:
        return None
    labels = tuple(f"{series.service} {series.metric}" for series in found)
    return Chart("bars", say("services.chart.scores"), labels, tuple(s.score for s in found))


def judge_samples(context: Context) -> Assessment:
    search, suspects = Search(context), context.result(SUSPECTS)
    seen = (search.alerting, search.symptom.metric) if search.symptom else None
    told = None if suspects is None else (suspects["seen_at"].iloc[0], suspects["metric"].iloc[0])
    symptom = _course(context, *seen, prominence=2) if seen else None
    is_news = told and told != seen and told[1] in context.step.params["metrics"]
    return Assessment(
        say("services.samples.drawn"),
        non_empty=not context.frame.empty,
        sufficient=True,
        chart=_course(context, *told, prominence=1) if told and is_news else None,
        redrawn={SYMPTOM: symptom} if symptom else {},
    )


def _course(context: Context, service: str, metric: str, prominence: int) -> Chart | None:
    frame, (start, end) = context.frame, span_of(context, "period")
    rows = frame[(frame["service"] == service) & (frame["metric"] == metric)]
    inside = (rows["time"] > start - timedelta(seconds=context.goal.params["step"])) & (
        rows["time"] < end
    )
    if not inside.any():
        return None
    rows = rows.assign(group=inside.map({True: "current", False: "baseline"}))
    rows = rows.tail(max((LEAD_IN + 1) * int(inside.sum()), 40))
    return Chart(
        "series",
        say("services.chart.course", service=service, name=metric),
        tuple(time.isoformat() for time in rows["time"]),
        tuple(rows["value"]),
        groups=tuple(rows["group"]),
        legend={"baseline": say("services.chart.normal"), "current": say("services.chart.period")},
        prominence=prominence,
    )
