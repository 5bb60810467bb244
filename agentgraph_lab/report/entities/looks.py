"""Shape, colour and words for each entity. Shape tells types apart where colour cannot."""

import math
import re
from dataclasses import dataclass
from itertools import chain, cycle

from agentgraph_lab.chain import say
from agentgraph_lab.report.labels import wrapped
from agentgraph_lab.report.prose import messages, plain
from agentgraph_lab.report.snapshot import EntityData, EvidenceData, LinkData

TEXT, MUTED, LINK, MAIN, PAGE = "#1c2430", "#5f6978", "#9aa3b0", "#c2492f", "#ffffff"
RADIUS = 11
LETTERS = 18
MARKS = {"start": "► ", "culprit": "★ "}


def _regular(corners: int, turn: float = 0, dent: float = 1) -> list[tuple[float, float]]:
    angles = [2 * math.pi * (n + turn) / corners for n in range(corners)]
    return [
        (math.sin(angle) * (dent if n % 2 else 1), -math.cos(angle) * (dent if n % 2 else 1))
        for n, angle in enumerate(angles)
    ]


# By Cytoscape's names for them. Both it and the pictures draw these corners.
SHAPES: dict[str, list[tuple[float, float]]] = {
    "ellipse": _regular(24),
    "rectangle": [(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
    "diamond": _regular(4),
    "triangle": [(0, -1), (1, 0.8), (-1, 0.8)],
    "hexagon": _regular(6, 0.5),
    "tag": [(-0.9, -0.75), (0.3, -0.75), (1, 0), (0.3, 0.75), (-0.9, 0.75)],
    "star": _regular(10, dent=0.55),
    "vee": [(-1, -0.9), (0, -0.35), (1, -0.9), (0, 1)],
    "rhomboid": [(-1, -0.7), (0.45, -0.7), (1, 0.7), (-0.45, 0.7)],
    "pentagon": _regular(5),
    "barrel": [(-0.6, -1), (0.6, -1), (0.8, 0), (0.6, 1), (-0.6, 1), (-0.8, 0)],
    "octagon": _regular(8, 0.5),
}
COLOURS = (
    *("#6ba3e8", "#62bd8c", "#eeb64b", "#b18ad8", "#ec8f6a", "#5cc2c9"),
    *("#e58bb6", "#a9b85a", "#b79b7f", "#8f9be0", "#d4c95c", "#b4bcc8"),
)
# Places in both of the above, so that a type looks the same in every investigation.
USUAL = {
    **dict.fromkeys(("process", "account", "service", "metric"), 0),
    **{"host": 1, "ip": 2, "user": 3, "domain": 4, "file": 5, "hash": 6, "registry": 8},
    "other": 11,
}


@dataclass(frozen=True)
class Look:
    shape: str
    colour: str

    @property
    def corners(self) -> list[tuple[float, float]]:
        return SHAPES[self.shape]


def looks_of(graph: EvidenceData) -> dict[str, Look]:
    """By type: the workspace's choice if it can be drawn, or else one that no other type has."""
    things = chain(graph["entities"], graph["events"])
    types = sorted(dict.fromkeys(thing["type"] for thing in things), key=lambda t: t not in USUAL)
    shapes = {
        type: shape
        for type in types
        if (shape := graph["shapes"].get(type, "").removeprefix("round-")) in SHAPES
    }
    names, looks = list(SHAPES), {}
    taken, again = set(shapes.values()), cycle(range(len(names)))
    for type in types:
        wished = [names.index(shapes[type])] if type in shapes else []
        free = [n for n in (USUAL.get(type, 0), *range(len(names))) if names[n] not in taken]
        place = (wished or free or [next(again)])[0]
        taken.add(names[place])
        colour = graph["colors"].get(type, "")
        drawable = re.fullmatch(r"#[0-9a-fA-F]{6}|#[0-9a-fA-F]{3}", colour)
        looks[type] = Look(names[place], colour if drawable else COLOURS[place])
    return looks


def type_name(type: str) -> str:
    return messages().get(f"evidence.type.{type.lower()}", type.replace("_", " "))


def link_words(link: LinkData) -> str:
    known = messages().get(f"evidence.link.{link['type'].lower()}")
    return link["label"] or known or link["type"].replace("_", " ").lower()


def name_of(entity: EntityData) -> str:
    if entity["state"] == "more":
        return plain(say("evidence.more", count=entity.get("count", 1)))
    return entity["name"] or entity["id"]


def lines_of(entity: EntityData) -> list[str]:
    """Two lines at most. A path keeps its end, which is what tells it from its neighbours."""
    name = name_of(entity)
    if len(name) > LETTERS and (path := re.fullmatch(r"(?:\S*\\.*|/.*)([\\/][^\\/]+)", name)):
        name = f"…{path[1]}"
    mark = MARKS.get(entity["state"], "")
    # The mark is tied to the name, or it could stand alone on the first line.
    lines = wrapped(mark.replace(" ", "_") + name, LETTERS, 2)
    return [mark + lines[0][len(mark) :], *lines[1:]]


def main_ids(graph: EvidenceData) -> set[str]:
    ends = {link[end] for link in graph["links"] if link["main"] for end in ("source", "target")}
    return ends | {e["id"] for e in graph["entities"] if e["state"] in (*MARKS, "path")}
