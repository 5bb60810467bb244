"""The verdict: from the ledger to findings, an outcome and the answer's charts."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from agentgraph_lab.analysis import screening
from agentgraph_lab.analysis.moments import TOTAL, WEIGHT, divide
from agentgraph_lab.analysis.timeline import MIN_BUCKETS
from agentgraph_lab.chain import Assessment, Chart, Finding, Outcome, Sentence, say
from agentgraph_lab.rules import history
from agentgraph_lab.rules.change import Change
from agentgraph_lab.rules.drill_down import LEVELS, Level, label, levels_of, movers
from agentgraph_lab.rules.parts import Part
from agentgraph_lab.steps import Context

TOLD_SEGMENTS = 2
CANDIDATES = 5
# A change is broad when this part of the sizeable segments moved its way.
BREADTH = 0.65
# With no measure of noise, a change beyond this part of the baseline is not called ordinary.
NOTABLE = 0.05


def judge(context: Context) -> Assessment:
    change, step = Change(context), context.step
    parts = [Part(change, row) for row in range(len(context.frame))]
    first = next(iter(levels_of(change)), None)
    rest = parts.pop()
    causes = [part for part in parts if part.is_cause]
    breadth = _breadth(first, rest) if first and context.earlier("cells") else None
    broad = rest.is_cause and (
        bool(causes) or (breadth is not None and breadth[0] >= BREADTH * breadth[1])
    )
    outcome = _outcome(change, parts, rest, broad)
    findings = [finding for part in parts if (finding := part.finding(parts, outcome))]
    findings = _shortened(findings, change)
    findings.append(_rest(change, parts, rest, outcome, breadth if broad else None, broad))
    if first and not any(part.kind == "segment" for part in causes):
        findings += _candidates(first, outcome, {finding.label for finding in findings})
        findings += _search_note(context, outcome)
    findings += _spread(context, outcome)
    if change.measure.shape == "quantile" and causes:
        findings.append(_note(say("change.note.quantile"), step.id))
    named = [f for f in findings if f.role == "cause"]
    reason = (
        say("change.verdict.causes", causes=" · ".join(f.label for f in named))
        if named
        else say(f"change.verdict.{outcome}")
    )
    redrawn = {}
    if (over_time := context.earlier("over_time")) and len(marked := _marked(causes)):
        redrawn[over_time.name] = history.course(change, over_time, marked, 2)
    return Assessment(
        reason,
        proximity=1,
        sufficient=outcome != "inconclusive",
        findings=tuple(findings),
        outcome=outcome,
        chart=_waterfall(change, findings, parts),
        redrawn=redrawn,
    )


def _outcome(change: Change, parts: list[Part], rest: Part, broad: bool) -> Outcome:
    if broad or any(part.is_cause for part in parts):
        return "answered"
    if rest.is_cause or not rest.has("p_value"):
        return "inconclusive"
    # Segments that offset each other can hide behind a steady total.
    if change.comparison.dimensions and not change.context.earlier("cells"):
        return "inconclusive"
    if _noise_is_known(change):
        return "nothing_unusual"
    found = history.precedent(change, change.context.earlier("history"))
    small = abs(rest.number("contribution")) <= NOTABLE * abs(change.levels[0])
    ordinary = found.as_large > 0 if found else small
    return "nothing_unusual" if ordinary else "inconclusive"


def _noise_is_known(change: Change) -> bool:
    return not change.design.paired or _by_buckets(change)


def _by_buckets(change: Change) -> bool:
    return min((len(starts) for starts in change.design.buckets), default=0) >= MIN_BUCKETS


def _breadth(first: Level, rest: Part) -> tuple[int, int]:
    """How many sizeable segments moved the way the rest did, and how many there are."""
    change, design = first.change, first.change.design
    size = TOTAL if design.total else WEIGHT
    sizeable = first.allowed & (
        np.abs(divide(first.moments[size, 0], first.whole[size, 0])) >= 0.02
    )
    before, after = design.value(first.moments)
    if design.accrues:
        before = before * len(design.buckets[1]) / len(design.buckets[0])
    way = rest.number("contribution") if rest.has("contribution") else change.size
    if design.accrues and rest.has("current_per_bucket"):
        way = rest.number("current_per_bucket") - rest.number("baseline_per_bucket")
    return int(np.sum(sizeable & ((after - before) * way > 0))), max(int(sizeable.sum()), 1)


def _shortened(findings: list[Finding], change: Change) -> list[Finding]:
    """The answer tells the first segments in full, and only counts the others."""
    segments = [f for f in findings if f.role == "cause" and f.kind == "segment"]
    if len(segments) <= TOLD_SEGMENTS:
        return findings
    untold = segments[TOLD_SEGMENTS:]
    more = say(
        "change.segment.more",
        segments=" · ".join(f.label for f in untold),
        cites=change.context.step.id,
    )
    last = untold[0]
    return [
        replace(f, prose=(more,) if f is last else (), position=4)
        if any(f is u for u in untold)
        else f
        for f in findings
    ]


def _rest(
    change: Change,
    parts: list[Part],
    rest: Part,
    outcome: Outcome,
    breadth: tuple[int, int] | None,
    broad: bool,
) -> Finding:
    causes = [part for part in parts if part.is_cause]
    step, kinds = change.context.step, {part.kind for part in causes}
    noise = (
        say("change.noise.buckets", units=change.unit(True))
        if _by_buckets(change)
        else say("change.noise.segments" if change.design.paired else "change.noise.rows")
    )
    uneven = "days" in kinds or any(part.kind == "calendar" for part in parts)
    narrowed = any(part.kind == "left_out" for part in parts)
    prose: list[Sentence] = []
    if broad and not causes and breadth:
        summary = say(
            "change.broad", moved=breadth[0], count=breadth[1], noun=change.noun, cites=step.id
        )
        exceptions = tuple(part.label for part in parts if part.kind == "exception")
        prose += [say("change.broad.except", segments=" · ".join(exceptions))] if exceptions else []
        prose += rest.timing()
    elif broad:
        summary = rest.told("change.broad.rest")
    elif not causes:
        edge = rest.has("p_value") and rest.number("p_value") < 0.05 and _noise_is_known(change)
        key: str = "edge" if edge and not _still(change, rest) else outcome
        if outcome == "inconclusive":
            key = "unlocated" if rest.is_cause else "unknown"
            key = key if change.context.earlier("cells") else "unsearched"
            key = key if change.comparison.dimensions else "undivided"
        elif not _noise_is_known(change):
            key = "ordinary"
        summary = say(
            f"change.rest.{key}" + (".narrowed" if narrowed and key == "nothing_unusual" else ""),
            noise=noise,
            cites=step.id,
        )
    else:
        summary = (
            rest.without(causes)
            if uneven and rest.has("baseline")
            else rest.remainder(noise, kinds)
        )
    told = rest.has("baseline") or not causes
    return Finding(
        "cause" if broad else "observation",
        "fact",
        {"change": "broad"} if broad else {"change": "rest"},
        "broad change" if broad else "everything else" if causes else "no cause found",
        summary,
        (step.id,),
        *rest.amounts(),
        prose=(summary, *prose) if told else (),
        position=7,
        rows=change.rows(*rest.outside(causes)),
    )


def _still(change: Change, rest: Part) -> bool:
    """The daily rate moved, but against the calendar, so that the total did not."""
    return change.design.accrues and rest.number("p_value") < 0.01


def _candidates(first: Level, outcome: Outcome, taken: set[str]) -> list[Finding]:
    change, step, found = first.change, first.step, []
    if change.measure.shape == "quantile":
        return []
    rows = [
        row for row in movers(first, CANDIDATES) if label(change, first.segment(row)) not in taken
    ]
    parts = screening.contributions(first.moments[..., rows], first.whole, change.design)
    for row, part in zip(rows, parts, strict=True):
        segment = first.segment(row)
        before, after = (step.cite(row, period, change.style) for period in change.names)
        told = say("change.mover", segment=label(change, segment), before=before, after=after)
        summary = say("change.mover.sentence", mover=told)
        where = change.rows(*change.in_segment(segment))
        found.append(
            Finding(
                "candidate",
                "segment",
                change.subject(segment),
                label(change, segment),
                summary,
                (step.id,),
                before.value,
                after.value,
                float(part),
                rows=where,
            )
        )
    if found and outcome != "answered":
        movers_told = tuple(finding.summary.args["mover"] for finding in found[:2])
        sentence = say(
            "change.movers", movers=tuple(m for m in movers_told if isinstance(m, Sentence))
        )
        found[0] = replace(found[0], prose=(sentence,), position=8)
    return found


def _search_note(context: Context, outcome: Outcome) -> list[Finding]:
    cells, first = context.earlier("cells"), context.result(LEVELS[0])
    if cells is None or first is None:
        return []
    values = cells.params.get("values", {})
    own = [
        name
        for name in first["dimension"].unique()
        if Change(context).comparison.dimension(name).kind == "column"
    ]
    if len(own) < 2 or all(name in values and values[name] is None for name in own):
        return []
    return [_note(say("change.note.partial_search"), cells.id)]


def _spread(context: Context, outcome: Outcome) -> list[Finding]:
    step = context.earlier("spread")
    if (
        outcome == "nothing_unusual"
        or not step
        or not step.assessment
        or not step.assessment.proximity
    ):
        return []
    sentence = step.assessment.reason
    segments = bool(context.frame["part"].isin(["segment", "mix", "single_row"]).any())
    prose = () if segments else (sentence,)
    return [
        Finding(
            "observation",
            "fact",
            {"spread": "tail"},
            "tail",
            sentence,
            (step.id,),
            prose=prose,
            position=6.5,
        )
    ]


def _note(sentence: Sentence, step_id: str) -> Finding:
    return Finding("caveat", "fact", {"note": sentence.key}, "note", sentence, (step_id,))


def _marked(causes: list[Part]) -> tuple[pd.Timestamp, ...]:
    dated = [part for part in causes if part.kind not in ("segment", "mix") and part.has("times")]
    return tuple(pd.Timestamp(at) for part in dated for at in json.loads(part.row["times"]))


def _waterfall(change: Change, findings: list[Finding], parts: list[Part]) -> Chart | None:
    steps = [(f.label, f.contribution) for f in findings if f.role == "cause"]
    title = say("change.waterfall", metric=change.metric)
    if len(steps) < 1 or all(label == "broad change" for label, _ in steps):
        shown = [f for f in findings if f.role == "candidate" and f.contribution is not None]
        if not shown:
            return None
        values = tuple(f.contribution for f in shown)
        return Chart(
            "bars",
            say("change.movers.chart", metric=change.metric),
            tuple(f.label for f in shown),
            values,
            change.change_style,
            prominence=3,
        )
    steps += [
        ("left out by an edit", part.number("contribution"))
        for part in parts
        if part.kind == "left_out"
    ]
    if any(value is None for _, value in steps):
        return None
    left = change.size - sum(value or 0 for _, value in steps)
    if abs(left) > 1e-6 * abs(change.size):
        steps.append(("everything else", left))
    labels = (change.names["baseline"], *(label for label, _ in steps), change.names["current"])
    values = (change.levels[0], *(value for _, value in steps), change.levels[1])
    return Chart("waterfall", title, labels, values, change.style, prominence=3)
