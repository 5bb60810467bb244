"""The verdict: from the ledger to findings, an outcome and the answer's charts."""

import json
from collections import Counter
from dataclasses import replace

import pandas as pd

from agentgraph_lab.analysis.change import screening
from agentgraph_lab.chain import Assessment, Chart, Finding, Outcome, Sentence, caveat, say
from agentgraph_lab.rules.change import fact_findings, history, remainder, segment_findings
from agentgraph_lab.rules.change.change import Change
from agentgraph_lab.rules.change.levels import Level, label, levels_of, movers
from agentgraph_lab.rules.change.parts import Part
from agentgraph_lab.steps import Context

TOLD_SEGMENTS = 2
CANDIDATES = 5


def judge(context: Context) -> Assessment:
    change, step = Change(context), context.step
    parts = [Part(change, row) for row in range(len(context.frame))]
    first = next(iter(levels_of(change)), None)
    rest = parts.pop()
    causes = [part for part in parts if part.is_cause]
    breadth = remainder.breadth_of(first, rest) if first and context.earlier("cells") else None
    broad = (
        rest.is_cause
        and not remainder.partial_steps(change)
        and (bool(causes) or (breadth is not None and breadth[0] >= remainder.BREADTH * breadth[1]))
    )
    outcome = remainder.outcome_of(change, parts, rest, broad)
    findings = [finding for part in parts if (finding := _finding(part, parts))]
    findings = _shortened(findings, change)
    findings.append(
        remainder.of_rest(change, parts, rest, outcome, breadth if broad else None, broad)
    )
    located = any(part.kind == "segment" for part in causes)
    if first and not located:
        findings += _candidates(first, outcome, {finding.label for finding in findings})
    if first and (first.is_large or not located):
        findings += _search_note(context, first)
    findings += _spread(context, outcome) + _renamings(causes)
    if change.measure.shape == "quantile" and causes:
        findings.append(caveat("estimated contributions", say("change.note.quantile"), step.id))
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


def _finding(part: Part, parts: list[Part]) -> Finding | None:
    earlier = [other for other in parts[: part.position] if other.is_cause]
    match part.kind:
        case "segment" | "mix" | "exception" | "minor":
            return segment_findings.of_segment(part, earlier)
        case "single_row":
            return fact_findings.of_row(part)
        case "days":
            return fact_findings.of_days(part, earlier)
        case "calendar":
            return fact_findings.of_calendar(part, parts)
        case "left_out":
            return fact_findings.of_left_out(part)
    return fact_findings.of_fault(part)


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
        before, after = (
            change.in_unit(step.cite(row, period, change.style), side)
            for side, period in enumerate(change.names)
        )
        part = after.value - before.value if change.design.total else part
        told = say(
            change.wording("change.mover"),
            segment=label(change, segment),
            before=before,
            after=after,
        )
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
    # "Which city grew most?" is owed a city, also when the change is broad.
    if found and (outcome != "answered" or change.context.goal.params.get("dimensions")):
        movers_told = tuple(finding.summary.args["mover"] for finding in found[:2])
        sentence = say(
            "change.movers", movers=tuple(m for m in movers_told if isinstance(m, Sentence))
        )
        found[0] = replace(found[0], prose=(sentence,), position=8)
    return found


def _search_note(context: Context, first: Level) -> list[Finding]:
    if (cells := context.earlier("cells")) is None:
        return []
    values = cells.params.get("values", {})
    usable = zip(first.names, first.kinds, first.allowed, strict=True)
    counts = Counter(name for name, kind, allowed in usable if allowed and kind == "column")
    own = [name for name, count in counts.items() if count > 1]
    if len(own) < 2 or all(name in values and values[name] is None for name in own):
        return []
    note = say("change.note.partial_search")
    if crossed := context.earlier("combinations"):
        names = tuple(name for name in crossed.params["dimensions"])
        if set(own) <= set(names):
            return []
        note = say("change.note.partial_search.crossed", columns=names)
    return [caveat("partial search", note, cells.id)]


def _spread(context: Context, outcome: Outcome) -> list[Finding]:
    step = context.earlier("spread")
    if (
        outcome == "nothing_unusual"
        or not step
        or not Change(context).same_rows(step)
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
            position=7.5,
        )
    ]


def _renamings(causes: list[Part]) -> list[Finding]:
    """One value that vanishes as another of the same column appears may just have a new name."""
    segments = [part for part in causes if part.kind == "segment" and len(part.segment) == 1]
    return [
        caveat(
            "possible renaming",
            say("change.note.renamed", old=old.label, new=new.label),
            old.step.id,
        )
        for old in segments
        for new in segments
        if not old.number("current_rows") and not new.number("baseline_rows")
        if old.segment.keys() == new.segment.keys()
    ]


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
        shown.sort(key=lambda f: -abs(f.contribution or 0))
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
