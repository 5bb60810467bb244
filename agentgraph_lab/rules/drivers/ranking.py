"""Which factors go with the metric, and which only seem to through a stronger one."""

from dataclasses import replace

from agentgraph_lab.chain import Assessment, Finding, Sentence, caveat, say
from agentgraph_lab.knowledge.measuring.population import MOST_LEVELS
from agentgraph_lab.knowledge.reading.names import is_identifier
from agentgraph_lab.knowledge.schema import Column
from agentgraph_lab.rules.drivers.links import WEAK, Links
from agentgraph_lab.rules.population_words import banded, next_step, nothing_to_go_on
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.drivers import contenders

MOST_TOLD = 3
MOST_LISTED = 8


def judge_sums(context: Context) -> Assessment:
    if not context.frame["row_count"].sum():
        return nothing_to_go_on(context, say("drivers.sums.empty", **context.goal.labels))
    reason = say("drivers.sums.done", count=int(context.frame["factor"].nunique()))
    return Assessment(reason, proximity=0.3, leads=(next_step(context, "ranking", "Statistic"),))


def judge(context: Context) -> Assessment:
    """The answer is complete here, so that it stands if the later steps are left out."""
    constant = say("drivers.ranking.constant", metric=context.goal.labels["metric"])
    if context.frame.empty:
        return nothing_to_go_on(context, constant)
    links = Links(context)
    linked, told = links.rows("linked"), links.rows("linked", "noise")
    if links.named and not told:
        return nothing_to_go_on(context, constant)
    overall = _overall(links)
    findings = [
        links.finding(row, *_prose(links, row))
        for row in told[: max(len(linked), MOST_TOLD, len(links.named))]
    ]
    if linked:
        warning = say("drivers.not_cause")
        findings.append(replace(caveat("association only", warning), prose=(warning,), position=9))
    shown = linked or (told if links.named else [])
    holds = len(contenders(context)) > 1
    return Assessment(
        overall.summary,
        proximity=1,
        sufficient=not holds,
        findings=(overall, *findings, *_set_aside(links)),
        leads=(next_step(context, "pairs", "SqlQuery"),) if holds else (),
        outcome="answered" if linked else "nothing_unusual",
        chart=links.strengths_chart(set()) if told else None,
        redrawn={"factor_sums": links.levels_chart(shown[0])} if shown else {},
    )


def _overall(links: Links) -> Finding:
    step, linked = links.step, links.rows("linked")
    value, tried = step.cite(0, "overall", links.style), len(links.rows("linked", "noise"))
    key = "named" if links.named else "some" if linked else "none"
    if key == "some" and links.frame["strength"][linked[0]] < WEAK:
        key = "weak"
    summary = say(
        f"drivers.overall.{key}", metric=links.metric, value=value, tried=tried, linked=len(linked)
    )
    return Finding(
        "observation",
        "metric",
        {"metric": links.metric},
        links.metric,
        summary,
        (step.id,),
        current=value.value,
        prose=() if links.named else (summary,),
        rows=links.population.condition(),
    )


def _prose(links: Links, row: int) -> tuple[Sentence, ...]:
    """With no factor named, only the strongest is told before the others are held against it."""
    linked = links.rows("linked")
    if links.named:
        weak = row in linked and links.frame["strength"][row] < WEAK
        return (links.sentence(row), *[say("drivers.weak")] * int(weak), *links.line(row))
    return (links.sentence(row),) if row in linked[:1] else ()


def _set_aside(links: Links) -> list[Finding]:
    if links.named:
        return []
    reasons = {"restates": [links.key(row) for row in links.rows("restates")]}
    if not links.context.goal.params.get("dimensions"):
        used = {*links.factors, *links.population.metric_columns}
        for column in links.context.table.columns.values():
            if column.name not in used and (reason := _why_untried(column)):
                reasons.setdefault(reason, []).append(column.name)
    found = []
    for reason, names in reasons.items():
        note = caveat("set aside", say(f"drivers.aside.{reason}", columns=_listed(names)))
        found.append(replace(note, subject={"set_aside": reason}, members=tuple(names)))
    return [note for note in found if note.members]


def _why_untried(column: Column) -> str | None:
    if column.role == "text" or is_identifier(column):
        return "ids"
    if column.role == "dimension" and column.distinct >= MOST_LEVELS:
        return "many_values"
    return "untried" if column.role in ("measure", "dimension") and column.distinct > 1 else None


def _listed(names: list[str]) -> tuple[str | Sentence, ...]:
    more = len(names) - MOST_LISTED
    return (*names[:MOST_LISTED], say("drivers.more", count=more)) if more > 1 else tuple(names)


def judge_pairs(context: Context) -> Assessment:
    reason = say("drivers.pairs.done", count=len(contenders(context)))
    return Assessment(reason, leads=(next_step(context, "held_fixed", "Statistic"),))


def judge_held_fixed(context: Context) -> Assessment:
    links, frame = Links(context), context.frame
    # For each factor, the stronger one that undoes it, turns it round, or else leaves it least.
    weakest = frame.sort_values(
        ["vanishes", "reverses", "strength_left"], ascending=[False, False, True]
    ).drop_duplicates("factor")
    places = dict(zip(weakest["factor"], weakest.index, strict=True))
    held = {row: places[links.key(row)] for row in links.rows("linked") if links.key(row) in places}
    findings = [_held(context, place) for place in held.values()]
    faded = frame.loc[[place for place in held.values() if frame["vanishes"][place]]]
    lost = faded[~faded["twins"].astype(bool)]
    gone = tuple(
        say("drivers.held.one", factor=factor, held=stronger)
        for factor, stronger in zip(lost["factor"], lost["held"], strict=True)
    )
    told = [say("drivers.held.some", factors=gone, cites=context.step.id)] if gone else []
    told += [_held(context, place).summary for place in faded.index.difference(lost.index)[:2]]
    turned = [place for place in held.values() if frame["reverses"][place]]
    told += [_held(context, place).summary for place in turned[:2]]
    if links.named:
        findings = [replace(finding, prose=(finding.summary,)) for finding in findings]
    elif findings:
        standing = [links.sentence(row) for row, place in held.items() if place not in faded.index]
        findings[0] = replace(findings[0], prose=(*standing[: MOST_TOLD - 1], *told))
    bands = [key for key in dict.fromkeys(lost["held"]) if links.factors[key].kind == "band"]
    findings += [banded(tuple(bands), context.step)] if bands else []
    return Assessment(
        told[0] if told else say("drivers.held.none"),
        proximity=0.8,
        sufficient=True,
        findings=tuple(findings),
        redrawn={"ranking": links.strengths_chart(set(faded["factor"]))},
    )


def _held(context: Context, place: int) -> Finding:
    step, row = context.step, context.frame.iloc[place]
    pair = {"factor": str(row["factor"]), "held": str(row["held"])}
    if row["twins"]:
        summary = say("drivers.held.twin", **pair, cites=step.id)
    elif row["reverses"]:
        summary = say("drivers.held.reverses", **pair, cites=step.id)
    else:
        before, after = (step.cite(place, name, "share") for name in ("strength", "strength_left"))
        verdict = "vanishes" if row["vanishes"] else "stays"
        summary = say(f"drivers.held.{verdict}", **pair, before=before, after=after)
    subject = {**pair, "vanishes": bool(row["vanishes"])}
    return Finding("observation", "fact", subject, pair["factor"], summary, (step.id,), position=3)
