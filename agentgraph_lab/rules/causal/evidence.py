"""The trace as an evidence graph: its paths, the entity at fault, and what was ruled out."""

from agentgraph_lab.chain import Entity, Event, EvidenceGraph, Link, say
from agentgraph_lab.chain.evidence import State
from agentgraph_lab.rules.causal.wording import label, verdict
from agentgraph_lab.steps.causal.hops import Hop
from agentgraph_lab.steps.causal.tables import as_text, in_words, shown
from agentgraph_lab.steps.causal.trail import Trail


def graph(trail: Trail, paths: list[list[Hop]]) -> EvidenceGraph:
    """A metric that was checked several times is drawn once, as its best path has it."""
    best, traced = paths[0], [hop for path in paths for hop in path]
    root = best[0] if best[0].effect else None
    entities: dict[str, Entity] = {}
    links: dict[tuple[str, str], Link] = {}
    events = []
    for hop in (*traced, *trail.hops):
        if hop.metric not in entities:
            state: State = "path" if hop in best else "found" if hop in traced else "background"
            state = "start" if hop.effect is None else "culprit" if hop is root else state
            entities[hop.metric] = Entity(_id(hop), "metric", label(hop), state, _figures(hop))
            if hop.move:
                events.append(Event(hop.move.began.isoformat(), _id(hop), verdict(hop)))
        if hop.effect:
            text = say(f"causal.link.{hop.verdict if hop.panel else 'unchecked'}")
            weight = hop.strength if hop.verdict == "abnormal" else 0
            link = Link(_id(hop), _id(hop.effect), "causes", text, weight, main=hop in best)
            links.setdefault((link.source, link.target), link)
    at_fault = [
        Entity(f"{column}={value}", column.lower(), str(value), "culprit")
        for column, values in (in_words(root, shown(root)) if root else {}).items()
        for value in values
        if value is not None
    ]
    seats = [Link(e.id, _id(best[0]), "seat", say("causal.link.seat"), main=True) for e in at_fault]
    return EvidenceGraph(
        (*at_fault, *entities.values()),
        (*seats, *links.values()),
        tuple(events),
        replaces=True,
        row_level=False,
    )


def _id(hop: Hop) -> str:
    return f"metric:{hop.metric}"


def _figures(hop: Hop) -> dict[str, object]:
    found: dict[str, object] = {"segment": as_text(hop, shown(hop))} if shown(hop) else {}
    if hop.move:
        shift = hop.move.shift
        levels = {"usual": shift.usual, "during": shift.during}
        found |= {name: float(f"{x:.4g}") for name, x in levels.items() if x == x}
    return found
