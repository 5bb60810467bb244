"""Turns the ranked paths into findings."""

from collections.abc import Iterator
from dataclasses import replace

from agentgraph_lab.chain import Assessment, Finding, Sentence, Step, caveat, say
from agentgraph_lab.chain.assessment import Role
from agentgraph_lab.knowledge.gauge import Within
from agentgraph_lab.rules.causal.wording import chart, joined, label, moment, place, style, way
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.causal.tables import as_text, ranked, shown, typed
from agentgraph_lab.steps.causal.trail import Hop, Trail

UNJUDGED = ("no_history", "no_rows", "skipped", "unchecked", "unmeasurable")


def judge(context: Context) -> Assessment:
    trail, step = Trail(context), context.step
    best, *others = [path for _, path in ranked(trail)]
    doubts = tuple(_doubts(trail, step))
    if len(best) == 1:
        findings = _without_cause(trail, step)
        return Assessment(
            findings[0].prose[-1],
            proximity=1,
            sufficient=True,
            findings=(*findings, *doubts),
            outcome="inconclusive",
        )
    root, *between, symptom = best
    found = [_finding("cause", hop, step, row) for row, hop in enumerate(best[:-1])]
    prose = [say("causal.root", evidence=_evidence(root, step, 0))]
    if between:
        links = [_evidence(hop, step, row, brief=True) for row, hop in enumerate(between, 1)]
        prose.append(say("causal.through", effect=label(symptom), links=joined("link", links)))
    if root.fed_back:
        prose.append(say("causal.loop", metric=label(root)))
    elif checked := [cause for cause in trail.roots[0].causes if cause.verdict == "normal"]:
        prose.append(say("causal.ends", metric=label(root), causes=tuple(map(label, checked))))
    found[0] = replace(found[0], summary=prose[0], prose=tuple(prose), position=1)
    row = len(best)
    for path in others:
        key = "causal.runner_up.loop" if path[0].fed_back else "causal.runner_up"
        sentence = say(key, evidence=_evidence(path[0], step, row), effect=label(path[1]))
        runner_up = _finding("candidate", path[0], step, row)
        found.append(replace(runner_up, summary=sentence, prose=(sentence,), position=2))
        row += len(path)
    arrows = " → ".join(map(label, best))
    return Assessment(
        say("causal.paths.best", path=arrows),
        proximity=1,
        sufficient=True,
        findings=(*found, *doubts),
        outcome="answered",
        chart=chart(root, 1),
    )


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


def _entity(hop: Hop) -> Within:
    """What the figures are of, and any other column of the table that has the move in one value."""
    assert hop.move and hop.gauge
    columns, (name, value) = hop.gauge.table.columns, hop.move.key
    alone = {n: v for n, v in hop.move.focus.items() if len(v) == 1 and not columns[n].reach}
    return ({name: [value]} if name else {}) | dict(hop.within) | alone | dict(shown(hop))


def _finding(role: Role, hop: Hop, step: Step, row: int) -> Finding:
    assert hop.move and hop.step
    entity = _entity(hop)
    values = {n: v[0] if len(v) == 1 else v for n, v in typed(hop, entity).items()}
    where = as_text(hop, shown(hop))
    return Finding(
        role,
        "segment" if entity else "metric",
        {"metric": hop.metric} | {n + "_" * (n == "metric"): v for n, v in values.items()},
        f"{label(hop)}: {where}" if where else label(hop),
        say("causal.hop", evidence=_evidence(hop, step, row)),
        (hop.step.id, step.id),
        hop.move.shift.usual,
        hop.move.shift.during,
    )


def _without_cause(trail: Trail, step: Step) -> list[Finding]:
    symptom = trail.symptom
    spot = trail.place(symptom)
    evidence = _evidence(symptom, step, 0)
    seat = say("causal.sits" if spot else "causal.sits.broad", place=place(symptom, spot))
    prose = [say("causal.unusual", evidence=evidence), seat]
    for verdict in ("later", "elsewhere"):
        if names := tuple(label(hop) for hop in symptom.causes if hop.verdict == verdict):
            prose.append(say(f"causal.ruled_out.{verdict}", causes=names, effect=label(symptom)))
    normal = tuple(label(hop) for hop in symptom.causes if hop.verdict == "normal")
    prose.append(say("causal.no_cause.normal" if normal else "causal.no_cause", causes=normal))
    return [replace(_finding("candidate", symptom, step, 0), prose=tuple(prose), position=1)]


def _doubts(trail: Trail, step: Step) -> Iterator[Finding]:
    """The causes that could be neither followed nor ruled out."""
    for verdict in UNJUDGED:
        if names := tuple(dict.fromkeys(label(h) for h in trail.hops if h.verdict == verdict)):
            yield caveat("cause not checked", say(f"causal.doubt.{verdict}", causes=names), step.id)
