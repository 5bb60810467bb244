"""What happened to the metric as a whole, and to the shape of its distribution."""

import math

from agentgraph_lab.analysis.change.moments import (
    ROWS,
    WEIGHT,
    divide,
    moments_of,
    residual_squares,
)
from agentgraph_lab.chain import Assessment, Chart, Finding, Lead, Sentence, say
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.errors import QueryError
from agentgraph_lab.rules.change.change import Change
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.change.statistics import overall_rows

# Percentiles of many rows come from a sample, and only if it can show the change by so many errors.
SAMPLE_ROWS, SAMPLE_ERRORS = 500_000, 5


def judge(context: Context) -> Assessment:
    change, step = Change(context), context.step
    if step.partial:
        raise QueryError(
            f"Every later step is measured against {step.name}, so an edit can only add columns to "
            f"it, or conditions on the columns of {context.table.name}. To measure something else, "
            "use edit_goal(metric=...), or add_step() for a query of your own."
        )
    rows = overall_rows(context.frame)
    counts = context.frame["row_count"]
    empty = [
        change.names[period]
        for period, row in zip(change.names, rows, strict=True)
        if row is None or not counts.iloc[row]
    ]
    if len(empty) == 2 or math.isnan(change.size):
        reason = say(
            "change.overall.empty",
            metric=change.metric,
            periods=tuple(empty or change.names.values()),
        )
        note = Finding(
            "caveat", "fact", {"fault": "no rows"}, "no rows", reason, (step.id,), prose=(reason,)
        )
        return Assessment(
            reason, non_empty=False, proximity=0, outcome="unanswerable", findings=(note,)
        )
    summary = _summary(change)
    prose = [summary]
    way = "up" if change.size > 0 else "down" if change.size < 0 else None
    if context.goal.premise and way != context.goal.premise:
        prose.insert(
            0,
            say(
                change.wording(f"change.premise.{context.goal.premise}"),
                metric=change.metric,
                baseline=change.names["baseline"],
            ),
        )
    finding = Finding(
        "observation",
        "metric",
        {"metric": change.metric},
        change.metric,
        summary,
        (step.id,),
        *change.levels,
        change.size,
        prose=tuple(prose),
        rows=change.rows(),
    )
    chart = Chart(
        "levels", step.lead.title, tuple(change.names.values()), change.levels, change.style
    )
    leads = _spread_leads(change)
    return Assessment(summary, proximity=0.3, findings=(finding,), leads=leads, chart=chart)


def _spread_leads(change: Change) -> tuple[Lead, ...]:
    if change.measure.shape != "mean" or change.measure.binary or change.design.paired:
        return ()
    moments = moments_of(change.context.frame, change.design)
    rows = moments[ROWS].sum()
    if rows <= 2 * SAMPLE_ROWS:
        return (change.lead("spread", "spread", "spread"),)
    variance = divide(residual_squares(moments).sum(), moments[WEIGHT].sum())
    error = math.sqrt(variance * divide(rows / SAMPLE_ROWS, moments[WEIGHT]).sum())
    if abs(change.size) < SAMPLE_ERRORS * error:
        return ()
    percent = float(f"{100 * SAMPLE_ROWS / rows:.2g}")
    return (change.lead("spread", "spread", "spread", percent=percent),)


def _summary(change: Change) -> Sentence:
    words: dict[str, Argument] = {
        "metric": change.metric,
        "period": change.names["current"],
        "during": change.during_current(),
        "baseline": change.names["baseline"],
    }
    cited = change.cite_levels()
    if cited is None:
        side = "current" if overall_rows(change.context.frame)[0] is None else "baseline"
        return say(
            f"change.overall.only_{side}", **words, value=change.context.step.cite(0, "value")
        )
    before, after = cited
    if not change.size:
        return say(change.wording("change.overall.flat"), **words, after=after)
    # A percentage of something at or below zero, or of a percentage, only confuses.
    relative = change.style == "number" and before.value > 0 and after.value >= 0
    size = (
        (after / before - 1).shown_as("percent")
        if relative
        else (after - before).shown_as(change.change_style)
    )
    key = change.wording(f"change.overall.{'up' if change.size > 0 else 'down'}")
    return say(key, **words, size=abs(size), before=before, after=after)


def judge_spread(context: Context) -> Assessment:
    """An average can move because its tail did, while the typical row stayed put."""
    change, step = Change(context), context.step
    rows = overall_rows(context.frame)
    if rows[0] is None or rows[1] is None:
        return Assessment(say("change.spread.even"), proximity=0)
    cited = {
        name: [step.cite(row or 0, name) for row in rows]
        for name in ("p10", "median", "mean", "p90")
    }
    moves = {name: after.value - before.value for name, (before, after) in cited.items()}
    size = moves["mean"]
    tail = max(("p90", "p10"), key=lambda name: moves[name] * size)
    if not size or abs(moves["median"]) > 0.3 * abs(size) or moves[tail] / size < 1:
        return Assessment(say("change.spread.even"), proximity=0)
    sentence = say(
        f"change.spread.{tail}.{'up' if size > 0 else 'down'}",
        before=cited[tail][0],
        after=cited[tail][1],
        median_before=cited["median"][0],
        median_after=cited["median"][1],
    )
    if step.params.get("percent", 100) < 100:
        sentence = say("change.spread.sampled", finding=sentence)
    labels = tuple(say(f"change.spread.label.{name}") for name in moves)
    chart = Chart(
        "bars", say("change.spread.chart", metric=change.metric), labels, tuple(moves.values())
    )
    return Assessment(sentence, proximity=0.4, sufficient=True, chart=chart)
