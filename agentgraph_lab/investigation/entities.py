"""The evidence that a run's steps have gathered, as a snapshot holds it."""

import math
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Entity, Event, Sentence
from agentgraph_lab.chain.evidence import merged
from agentgraph_lab.investigation.json_values import json_value
from agentgraph_lab.report.entities.folding import folded
from agentgraph_lab.report.prose import finite, plain
from agentgraph_lab.report.snapshot import EntityData, EvidenceData

MOST_PROPERTIES = 8
LONGEST_TEXT = 400


def evidence_data(run: Run) -> EvidenceData | None:
    judged = [step.assessment for step in run.now.chain]
    whole = merged(a.evidence for a in judged if a and a.evidence)
    entities = {str(entity.id): entity for entity in whole.entities}
    if not entities:
        return None
    events = sorted(filter(_is_timed, whole.events), key=_order)
    graph: EvidenceData = {
        "entities": [
            {"id": id, "type": entity.type, "name": "", "state": entity.state or "found"}
            for id, entity in entities.items()
        ],
        "links": [
            {
                "source": str(link.source),
                "target": str(link.target),
                "type": link.type,
                "label": _text(link.label),
                "weight": abs(finite(link.weight) or 0.0),
                "main": bool(link.main),
            }
            for link in whole.links
        ],
        "events": [
            {
                "time": json_value(event.time),
                "entity": str(event.entity),
                "type": entities[str(event.entity)].type,
                "text": _text(event.text),
                "lane": _text(event.lane or ""),
            }
            for event in events
        ],
        "colors": {entity.type: entity.color for entity in whole.entities if entity.color},
        "shapes": {entity.type: entity.shape for entity in whole.entities if entity.shape},
        "links_left_out": 0,
        "events_left_out": 0,
        "row_level": whole.row_level,
    }
    graph = folded(graph, run.limits.max_nodes)
    for node in graph["entities"]:
        if node["state"] != "more":
            _describe(node, entities[node["id"]])
    return graph


def _describe(node: EntityData, entity: Entity) -> None:
    node["name"] = _text(entity.name)
    known = ((str(key), _text(value)) for key, value in entity.properties.items())
    node["properties"] = dict(islice((pair for pair in known if pair[1]), MOST_PROPERTIES))
    if question := entity.follow_up:
        node["follow_up"] = question if isinstance(question, str) else plain(question)


def _text(value: Any) -> str:
    """The data's own text is never translated."""
    cell = plain(value) if isinstance(value, Sentence) else json_value(value)
    if isinstance(value, datetime) and cell:
        cell = cell.replace("T", " ")
    elif isinstance(cell, float):
        cell = f"{cell:,.2f}".removesuffix(".00") if abs(cell) >= 100 else f"{cell:.4g}"
    text = "" if cell is None else str(cell)
    return f"{text[:LONGEST_TEXT]}…" if len(text) > LONGEST_TEXT else text


def _is_timed(event: Event) -> bool:
    return json_value(event.time) is not None


def _order(event: Event) -> float:
    time = json_value(event.time)
    if not isinstance(time, str):
        return float(time)
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        return math.inf
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
