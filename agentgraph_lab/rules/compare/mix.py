"""Whether the groups' different mixes of a third column explain, hide or reverse their gap."""

from dataclasses import replace

import pandas as pd

from agentgraph_lab.chain import Assessment, Chart, Finding, Sentence, Step, Style, caveat, say
from agentgraph_lab.knowledge.measuring.dimensions import segment_label
from agentgraph_lab.rules.population_words import banded, next_step, styles
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.compare import groups_of, leading_row

MOST_BARS = 5
MOSTLY = 0.9
NEARLY_ALL = 0.8
Names = dict[str, str | Sentence]


def judge_sums(context: Context) -> Assessment:
    reason = say("compare.mix.done", count=int(context.frame["factor"].nunique()))
    return Assessment(reason, leads=(next_step(context, "like_for_like", "Statistic"),))


def judge(context: Context) -> Assessment:
    step, frame, groups = context.step, context.frame, groups_of(context)
    before = context.ancestors["difference"]
    plain, asked = before.frame, context.goal.params.get("dimensions")
    assert plain is not None
    if frame.empty:
        reason = say("compare.like_for_like.none")
        notes = (caveat("mix not checked", reason, step.id),) if asked else ()
        return Assessment(reason, non_empty=False, proximity=0, findings=notes)
    best, style = frame.iloc[0], styles(groups.population, plain["value"])[1]
    sides = [groups.label(side) for side in plain["side"]]
    names: Names = {
        "first": sides[leading_row(plain)],
        "second": sides[1] if len(sides) == 2 else say("compare.others"),
    }
    wanted = bool(asked) or step.filters != before.filters
    summary = _summary(step, style, names, wanted)
    finding = Finding(
        "observation", "fact", {"mix": None}, "like for like", summary, (step.id,), position=1
    )
    if best["verdict"] == "holds":
        told = (replace(finding, prose=(summary,)),) if wanted or plain["clear"].any() else ()
        return Assessment(summary, sufficient=True, findings=told)
    level = {best["factor"]: None if pd.isna(best["level"]) else best["level"]}
    shares = {name: step.cite(0, name, "share") for name in ("share", "other_share")}
    label = segment_label(level, groups.third_columns)
    findings = [
        replace(
            finding,
            role="cause",
            subject={"mix": best["factor"]},
            label=f"mix of {best['factor']}",
            contribution=float(best["from_mix"]),
            prose=(summary, say("compare.like_for_like.example", level=label, **shares, **names)),
        )
    ]
    third = context.table.columns.get(best["factor"])
    if third and third.role == "measure" and not asked:
        # A stay's cost "explains" its length only because it follows from it.
        note = say("compare.like_for_like.may_follow", factor=best["factor"])
        findings.append(caveat("cause or effect", note, step.id))
    if groups.third_columns[best["factor"]].kind == "band":
        findings.append(banded((best["factor"],), step))
    if best["overlap"] < MOSTLY:
        part = step.cite(0, "overlap", "share")
        note = say("compare.like_for_like.overlap", factor=best["factor"], part=part)
        findings.append(caveat("partial overlap", note, step.id))
    return Assessment(
        summary,
        proximity=0.8,
        sufficient=True,
        findings=tuple(findings),
        outcome="answered",
        chart=_chart(frame.head(MOST_BARS), style, names),
    )


def _summary(step: Step, style: Style, names: Names, wanted: bool) -> Sentence:
    """`wanted` asks for the like-for-like figure even where it changes nothing."""
    assert step.frame is not None
    best = step.frame.iloc[0]
    verdict = best["verdict"]
    if verdict == "holds" and not wanted:
        return say("compare.like_for_like.holds", count=len(step.frame), cites=step.id, **names)
    figures = {name: step.cite(0, name, style) for name in ("gap", "adjusted", "low", "high")}
    part = (step.cite(0, "from_mix") / figures["gap"]).shown_as("share")
    closes = part.value >= (NEARLY_ALL if best["low"] <= 0 <= best["high"] else 1)
    if verdict == "explains" and closes:
        verdict = "explains_all"
    elif verdict == "explains":
        figures["part"] = part
    verdict = "within" if verdict == "holds" else verdict
    return say(f"compare.like_for_like.{verdict}", factor=best["factor"], **figures, **names)


def _chart(shown: pd.DataFrame, style: Style, names: Names) -> Chart:
    same = (say("compare.like_for_like.same", factor=factor) for factor in shown["factor"])
    return Chart(
        "bars",
        say("compare.like_for_like.chart", **names),
        (say("compare.like_for_like.plain"), *same),
        (shown["gap"].iloc[0], *shown["adjusted"]),
        style,
        prominence=1,
    )
