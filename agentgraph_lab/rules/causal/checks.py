"""Judges the symptom, and each check of its causes."""

from dataclasses import replace

from agentgraph_lab.chain import Assessment, Finding, say
from agentgraph_lab.rules.causal.leads import onward, round_lead
from agentgraph_lab.rules.causal.wording import chart, joined, label, place, verdict, way, words_for
from agentgraph_lab.rules.change import overall
from agentgraph_lab.rules.concluding import concluded, fact
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.causal.checks import symptom_of
from agentgraph_lab.steps.causal.hops import Hop
from agentgraph_lab.steps.causal.tables import leading_roots, shown
from agentgraph_lab.steps.causal.trail import Trail


def judge_overall(context: Context) -> Assessment:
    judged = overall.judge(context)
    subject = {"metric": symptom_of(context)}
    findings = [replace(f, subject=subject) if f.kind == "metric" else f for f in judged.findings]
    return replace(judged, findings=tuple(findings), leads=())


def judge_symptom(context: Context) -> Assessment:
    trail, step = Trail(context), context.step
    hop, opening = trail.symptom, context.ancestors["overall"].assessment
    if opening and opening.outcome:
        return Assessment(opening.reason, proximity=0)
    if hop.verdict == "abnormal":
        judged = Assessment(verdict(hop), proximity=0.4, chart=chart(hop, 2))
        if hop.direction != trail.overall_way:
            said = _remark("causal.symptom.even_so", "unusual all the same", hop)
            judged = replace(judged, findings=(said,))
        return onward(judged, trail)
    if hop.verdict == "opposite":
        said = _remark(f"causal.symptom.other_way.{way(hop)}", "moved the other way", hop)
        return replace(concluded("inconclusive", said.summary, said), chart=chart(hop, 2))
    key = "causal.symptom.usual" if hop.verdict == "normal" else "causal.symptom.unknown"
    labels = context.goal.labels
    if hop.verdict == "normal" and any(shift.after_episode for shift in hop.shifts.values()):
        key = "causal.symptom.usual_again"
    sentence = say(key, metric=label(hop), period=labels["period"], cites=step.id)
    is_usual = hop.verdict == "normal"
    said = fact(
        "nothing unusual" if is_usual else "too little history", step.id, sentence, position=1
    )
    judged = concluded("nothing_unusual" if is_usual else "inconclusive", sentence, said)
    return replace(judged, chart=chart(hop, 2))


def _remark(key: str, name: str, hop: Hop) -> Finding:
    """For a symptom that the question and the overall change disagree about."""
    assert hop.step is not None
    return fact(name, hop.step.id, say(key, **words_for(hop), cites=hop.step.id), position=0.5)


def judge_check(context: Context) -> Assessment:
    judged = _judged(Trail(context))
    return replace(judged, leads=(round_lead(context.ancestors),)) if judged.proximity else judged


def judge_lone_check(context: Context) -> Assessment:
    trail = Trail(context)
    return onward(_judged(trail), trail)


def _judged(trail: Trail) -> Assessment:
    step = trail.context.step
    hops = sorted(
        (hop for hop in trail.hops if hop.step is step), key=lambda hop: hop.verdict != "abnormal"
    )
    if not hops:
        return Assessment(say("causal.check.unneeded"), proximity=0)
    return Assessment(
        joined("sentence", [verdict(hop) for hop in _distinct(hops)]),
        non_empty=not trail.context.frame.empty,
        proximity=0.6 if hops[0].verdict == "abnormal" else 0,
        chart=chart(hops[0]),
    )


def _distinct(hops: list[Hop]) -> list[Hop]:
    return [hop for at, hop in enumerate(hops) if all(hop.metric != h.metric for h in hops[:at])]


def judge_round(context: Context) -> Assessment:
    trail = Trail(context)
    ends = _distinct(trail.roots or [trail.symptom])
    reason = say("causal.round.reached", metrics=tuple(map(label, ends)))
    return onward(Assessment(reason, proximity=0.7), trail)


def judge_entity(context: Context) -> Assessment:
    trail = Trail(context)
    looks = map(trail.everywhere, leading_roots(trail))
    root = next((hop for hop in looks if hop.step is context.step), None)
    if root is None:
        return Assessment(say("causal.entity.only_there"), proximity=0)
    key = "causal.entity.found" if shown(root) else "causal.entity.broad"
    reason = say(key, metric=label(root), place=place(root, shown(root)))
    return Assessment(reason, proximity=0.8, sufficient=True, chart=chart(root))
