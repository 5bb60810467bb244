"""The entities that an investigation has met, the links among them, and what happened when."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from agentgraph_lab.chain.sentence import Sentence

State = Literal["start", "culprit", "path", "found", "background"]


@dataclass(frozen=True)
class Entity:
    """A process, an account, a service. `id` is unique across types.

    `color` and `shape` are the workspace's for its type, and `follow_up` is the question that
    "Investigate this" asks. What a later step leaves at `None` stays as it was.
    """

    id: str
    type: str
    name: str | Sentence
    state: State | None = None
    properties: Mapping[str, Any] = field(default_factory=dict)
    follow_up: str | Sentence | None = None
    color: str | None = None
    shape: str | None = None


@dataclass(frozen=True)
class Link:
    """There is one of a type from one entity to another. `main` puts it on the main path."""

    source: str
    target: str
    type: str
    label: str | Sentence = ""
    weight: float = 1
    main: bool = False


@dataclass(frozen=True)
class Event:
    """`time` is ISO text, or a number where the data counts steps. `lane` groups a timeline."""

    time: str | float
    entity: str
    text: str | Sentence
    lane: str | None = None


@dataclass(frozen=True)
class EvidenceGraph:
    """What one step adds. It may `drop` earlier entities, or it `replaces` all that came before.

    `row_level` says that it shows single source rows, which a report can leave out.
    """

    entities: tuple[Entity, ...] = ()
    links: tuple[Link, ...] = ()
    events: tuple[Event, ...] = ()
    drop: tuple[str, ...] = ()
    replaces: bool = False
    row_level: bool = True


def merged(pieces: Iterable[EvidenceGraph]) -> EvidenceGraph:
    """Later pieces override earlier ones. Links and events of absent entities are left out."""
    entities: dict[str, Entity] = {}
    links: dict[tuple[str, str, str], Link] = {}
    events: dict[tuple[str | float, str, str], Event] = {}
    row_level = False
    for piece in pieces:
        if piece.replaces:
            entities, links, events, row_level = {}, {}, {}, False
        row_level |= piece.row_level
        for entity in piece.entities:
            entities[entity.id] = _updated(entities.get(entity.id, entity), entity)
        for dropped in piece.drop:
            entities.pop(dropped, None)
        links |= {(link.source, link.target, link.type): link for link in piece.links}
        events |= {(event.time, event.entity, repr(event.text)): event for event in piece.events}
    return EvidenceGraph(
        tuple(entities.values()),
        tuple(link for link in links.values() if {link.source, link.target} <= entities.keys()),
        tuple(event for event in events.values() if event.entity in entities),
        row_level=row_level,
    )


def _updated(old: Entity, new: Entity) -> Entity:
    return replace(
        new,
        state=new.state or old.state,
        properties={**old.properties, **new.properties},
        follow_up=new.follow_up or old.follow_up,
        color=new.color or old.color,
        shape=new.shape or old.shape,
    )
