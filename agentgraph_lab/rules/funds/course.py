"""The course of a trace or a screen: the next round, or the steps that end it."""

from dataclasses import replace
from typing import Any

from agentgraph_lab.chain import Assessment, Lead, Sentence, caveat, say
from agentgraph_lab.rules.concluding import fact
from agentgraph_lab.rules.funds import pictures
from agentgraph_lab.rules.funds.wording import listed, stretch
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.funds.focus import is_focused
from agentgraph_lab.steps.funds.rounds import WORTH_FOLLOWING, Nearby
from agentgraph_lab.steps.funds.shapes import LEADS, SHAPES
from agentgraph_lab.steps.funds.trail import TRAIL

MOST_ROUNDS = 9
HUB_TRANSFERS = 1_000
NORMAL, TOTALS, RANKING = "normal", "totals", "ranking"
ROUNDS = [f"round_{number}" for number in range(1, MOST_ROUNDS + 1)]
STEP_NAMES = frozenset({*ROUNDS[1:], TRAIL, TOTALS, SHAPES, LEADS, RANKING})


def judge_round(context: Context) -> Assessment:
    nearby, step = Nearby.of(context), context.step
    number = 1 + sum(name in ROUNDS for name in context.ancestors)
    if nearby.own.empty and number == 1:
        key = "funds.none.in_question" if len(nearby.transfers) else "funds.none.of_account"
        return _nothing(context, say(key, who=listed(nearby.flagged)))
    frontier = nearby.frontier(number)
    picture = None if nearby.is_vast else pictures.of_trail(context, nearby.trail, nearby.flagged)
    if frontier and number < MOST_ROUNDS:
        title = say("funds.round.title", number=number + 1)
        why = say("funds.round.why", who=listed(frontier))
        params = {"accounts": frontier, "most": HUB_TRANSFERS}
        onward = Lead(
            ROUNDS[number], "PatternMatch", title, why, "fund_round", "fund_round", params
        )
        return Assessment(
            say("funds.round.onward", who=listed(frontier)),
            leads=(replace(onward, row_level=True),),
            fallback=_ending(),
            evidence=picture,
        )
    notes = []
    if nearby.is_vast:
        notes.append(caveat("many transfers", say("funds.note.vast"), step.id))
    if frontier:
        notes.append(caveat("depth limit", say("funds.note.depth", who=listed(frontier)), step.id))
    if hubs := sorted(nearby.hubs.intersection(nearby.holders(WORTH_FOLLOWING))):
        notes.append(caveat("hubs", say("funds.note.hubs", who=listed(hubs)), step.id))
    if gone := sorted(nearby.left_out):
        notes.append(caveat("left out", say("funds.note.left_out", who=listed(gone)), step.id))
    reason = say("funds.round.limit" if frontier else "funds.round.last")
    return Assessment(reason, leads=_ending(), findings=tuple(notes), evidence=picture)


def _ending() -> tuple[Lead, ...]:
    return (
        _lead(TRAIL, "Statistic", "fund_trail"),
        _lead(TOTALS, "Statistic", "fund_totals", "fund_totals", TRAIL),
        replace(_lead(NORMAL, "Statistic", "fund_normal_nearby", "fund_normal"), row_level=False),
        _lead(SHAPES, "Statistic", "fund_shapes_nearby", None, NORMAL),
        _lead(LEADS, "Aggregate", "fund_leads", "fund_leads", SHAPES, TOTALS),
    )


def _lead(name: str, kind: str, uses: str, rule: str | None = None, *after: str) -> Lead:
    title, why = say(f"funds.{name}.title"), say(f"funds.{name}.why")
    return Lead(name, kind, title, why, uses, rule, after=after, row_level=True)


def ranking() -> Lead:
    return _lead(RANKING, "Aggregate", "fund_ranking", "fund_ranking")


def judge_screen(context: Context) -> Assessment:
    judged = judge_normal(context)
    if not context.frame["in_question"].iloc[0]:
        asked = is_focused(context.goal) and context.frame["transfers"].iloc[0]
        stop = _nothing(context, say("funds.none.matching" if asked else "funds.none.at_all"))
        return replace(stop, findings=(*stop.findings, *judged.findings))
    projection: dict[str, Any] = {
        name: value
        for name, value in context.step.params.items()
        if name in ("edge_types", "properties", "since", "until")
    }
    shapes = replace(_lead(SHAPES, "GraphAlgorithm", "fund_shapes"), params=projection)
    leads = shapes, _lead(LEADS, "Aggregate", "fund_leads", "fund_leads", SHAPES)
    return replace(judged, leads=leads)


def judge_normal(context: Context) -> Assessment:
    step, row = context.step, context.frame.iloc[0]
    counted = [name for name in ("incomplete", "to_itself", "not_positive") if row[name]]
    counted += ["currencies"] * int(row["currencies"] > 1)
    notes = {name: say(f"funds.note.{name}", count=step.cite(0, name)) for name in counted}
    notes |= {name: say(f"funds.note.{name}") for name in ("all_negative", "short") if row[name]}
    findings = tuple(caveat(name.replace("_", " "), note, step.id) for name, note in notes.items())
    if not row["transfers"]:
        return Assessment(say("funds.none.at_all"), non_empty=False, findings=findings)
    reason = say(
        "funds.normal.found",
        transfers=step.cite(0, "transfers"),
        accounts=step.cite(0, "accounts"),
        when=stretch(row["first"], row["last"]),
        share=(step.cite(0, "routine") / step.cite(0, "transfers")).shown_as("share"),
    )
    return Assessment(reason, findings=findings)


def _nothing(context: Context, why: Sentence) -> Assessment:
    finding = fact("no transfers", context.step.id, why)
    return Assessment(why, non_empty=False, findings=(finding,), outcome="unanswerable")
