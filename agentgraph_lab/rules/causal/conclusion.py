"""Turns the ranked paths into findings."""

from collections.abc import Iterator
from dataclasses import replace

from agentgraph_lab.chain import Assessment, Finding, Sentence, Step, caveat, say
from agentgraph_lab.chain.assessment import Role
from agentgraph_lab.rules.causal.evidence import graph
from agentgraph_lab.rules.causal.suspects import answer_on_suspect
from agentgraph_lab.rules.causal.wording import (
    chart,
    entity,
    joined,
    label,
    moment,
    place,
    style,
    verdict,
    way,
)
from agentgraph_lab.rules.concluding import concluded
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.causal.hops import Hop
from agentgraph_lab.steps.causal.tables import as_text, ranked, rows_of, shown, subject_of
from agentgraph_lab.steps.causal.trail import Trail

UNJUDGED = ("no_history", "no_rows", "skipped", "unchecked", "unmeasurable")
# Abnormal, but not so as to be a cause.
RULED_OUT = ("later", "opposite", "elsewhere")


def judge(context: Context) -> Assessment:
    trail, step = Trail(context), context.step
    best, *others = paths = [path for _, path in ranked(trail)]
    remarks = (*answer_on_suspect(trail, paths), *_doubts(trail, step))
    if len(best) == 1:
        lone = _without_cause(trail, step)
        return concluded(
            "inconclusive", lone.prose[-1], lone, *remarks, evidence=graph(trail, paths)
        )
    root, *between, symptom = best
    found = [_finding("cause", hop, context, row) for row, hop in enumerate(best[:-1])]
    prose = [say("causal.root", evidence=_evidence(root, step, 0))]
    if between:
        links = [_evidence(hop, step, row, brief=True) for row, hop in enumerate(between, 1)]
        prose.append(say("causal.through", effect=label(symptom), links=joined("link", links)))
    if root.fed_back:
        prose.append(say("causal.loop", metric=label(root)))
    elif normal := _normal_causes(trail.roots[0]):
        prose.append(say("causal.ends", causes=normal))
    prose += _ruled_out(trail.roots[0])
    found[0] = replace(found[0], summary=prose[0], prose=tuple(prose), position=1)
    row = len(best)
    for path in others:
        key = "causal.runner_up.loop" if path[0].fed_back else "causal.runner_up"
        sentence = say(key, evidence=_evidence(path[0], step, row), effect=label(path[1]))
        runner_up = _finding("candidate", path[0], context, row)
        found.append(replace(runner_up, summary=sentence, prose=(sentence,), position=2))
        row += len(path)
    reason = say("causal.paths.best", path=" → ".join(map(label, best)))
    judged = concluded("answered", reason, *found, *remarks, evidence=graph(trail, paths))
    return replace(judged, chart=chart(root, 1))


def _evidence(hop: Hop, step: Step, row: int, brief: bool = False) -> Sentence:
    """A clause with the hop's figures, which are in `row` of the step's result."""
    assert hop.move and hop.gauge
    shift = hop.move.shift
    after, before, limit = (step.cite(row, c, style(hop)) for c in ("during", "usual", "threshold"))
    past_limit = shift.crossed and (shift.during - limit.value) * hop.direction > 0
    has_moved = (shift.during - shift.usual) * hop.direction > 0
    key = "moved" if has_moved and (brief or not past_limit) else "both" if has_moved else "limit"
    figures = {"after": after} | ({"before": before} if has_moved else {})
    return say(
        f"causal.evidence.{key}.{way(hop)}",
        metric=label(hop),
        place=place(hop, shown(hop)),
        since=moment(hop, hop.move.began),
        per=say("causal.per", unit=say(f"unit.{hop.gauge.unit}")) if hop.move.panel.total else "",
        **figures,
        **({"limit": limit} if key != "moved" else {}),
    )


def _ruled_out(effect: Hop) -> list[Sentence]:
    """Each cause that did move, and why that does not explain its effect."""
    return [
        say("causal.ruled_out", verdict=verdict(hop), cites=hop.step.id)
        for hop in effect.causes
        if hop.verdict in RULED_OUT and hop.step
    ]


def _normal_causes(effect: Hop) -> tuple[Sentence, ...]:
    """With the segments that were checked, since nothing is known of the others."""
    return tuple(
        say("causal.placed", metric=label(hop), place=place(hop, hop.within))
        for hop in effect.causes
        if hop.verdict == "normal"
    )


def _finding(role: Role, hop: Hop, context: Context, row: int) -> Finding:
    assert hop.move and hop.step and hop.gauge
    step, where = context.step, as_text(hop, shown(hop))
    return Finding(
        role,
        "segment" if entity(hop) else "metric",
        subject_of(hop, entity(hop)),
        f"{label(hop)}: {where}" if where else label(hop),
        say("causal.hop", evidence=_evidence(hop, step, row)),
        (hop.step.id, step.id),
        hop.move.shift.usual,
        hop.move.shift.during,
        rows=rows_of(hop, context),
        table=hop.gauge.table.name,
    )


def _without_cause(trail: Trail, step: Step) -> Finding:
    symptom = trail.symptom
    spot = trail.place(symptom)
    evidence = _evidence(symptom, step, 0)
    seat = say("causal.sits" if spot else "causal.sits.broad", place=place(symptom, spot))
    prose = [say("causal.unusual", evidence=evidence), seat, *_ruled_out(symptom)]
    normal = _normal_causes(symptom)
    prose.append(say("causal.no_cause.normal" if normal else "causal.no_cause", causes=normal))
    return replace(_finding("candidate", symptom, trail.context, 0), prose=tuple(prose), position=1)


def _doubts(trail: Trail, step: Step) -> Iterator[Finding]:
    """The causes that could be neither followed nor ruled out."""
    for why in UNJUDGED:
        if names := tuple(dict.fromkeys(label(h) for h in trail.hops if h.verdict == why)):
            yield caveat("cause not checked", say(f"causal.doubt.{why}", causes=names), step.id)
