"""Where an evidence graph's nodes, links and labels go. The canvas and the pictures share this.

Each connected part runs left to right with names under its nodes, or down the page with names
beside them, whichever fits the page's width and is less tall. Links bend only between layers.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from agentgraph_lab.report.entities.looks import MARKS, RADIUS, lines_of, link_words, main_ids
from agentgraph_lab.report.entities.routes import (
    DOWN,
    LETTER,
    LINE,
    LONGEST_PITCH,
    Flow,
    Point,
    label_spots,
    name_length,
    steering,
)
from agentgraph_lab.report.labels import width, wrapped
from agentgraph_lab.report.layering import Pair, components, layers, levelled, ordered
from agentgraph_lab.report.snapshot import EvidenceData, LinkData

Area = tuple[float, float, float, float]
Names = Mapping[str, Sequence[str]]
Between = Mapping[Pair, list[LinkData]]

WHOLE_WIDTH, BESIDE_TIMELINE = 820, 640
# More nodes than this need the whole width, and only their main links are named by type.
CROWD = 70
LANE, ALL_LANES, GAP, MARGIN = 10, 130, 10, 3
MAIN_PULL = 4
# The height that is worth spending to save one link from passing a layer.
DETOUR = 30


@dataclass
class Stroke:
    """The links from one node to another, as a curve that `points` steer from centre to centre.

    `spots` are the places that its label may take, best first.
    """

    links: list[LinkData]
    points: list[Point]
    spots: list[Point]
    thickness: float = 1.2
    label: str = ""
    label_at: Point = (0, 0)

    @property
    def main(self) -> bool:
        return any(link["main"] for link in self.links)

    @property
    def weight(self) -> float:
        return sum(link["weight"] for link in self.links)


@dataclass
class Drawing:
    """`beside` are the nodes whose names stand beside them."""

    centres: dict[str, Point] = field(default_factory=dict)
    beside: set[str] = field(default_factory=set)
    strokes: list[Stroke] = field(default_factory=list)
    width: int = 0
    height: int = 0
    detours: int = 0

    def area(self, id: str, lines: Sequence[str]) -> Area:
        """Of a node with its name: left, top, right, bottom."""
        (x, y), text = self.centres[id], name_length(lines)
        if id in self.beside:
            return x - RADIUS, y - RADIUS, x + RADIUS + 5 + text, y + RADIUS
        half = max(text / 2, RADIUS)
        return x - half, y - RADIUS, x + half, y + RADIUS + 2 + LINE * len(lines)


def lay_out(graph: EvidenceData) -> Drawing:
    main = main_ids(graph)
    # A loop is opened where the question started, and side branches take their places before
    # the main path goes on, which keeps them near where they leave it.
    first = sorted(graph["entities"], key=lambda e: (e["state"] not in MARKS, e["id"] in main))
    ids = {entity["id"]: lines_of(entity) for entity in first}
    between: dict[Pair, list[LinkData]] = defaultdict(list)
    for link in sorted(graph["links"], key=lambda link: not link["main"]):
        between[link["source"], link["target"]].append(link)
    room = BESIDE_TIMELINE if graph["events"] and len(ids) <= CROWD else WHOLE_WIDTH
    parts = []
    for group in components(ids, between):
        names = {id: ids[id] for id in group}
        own = {pair: links for pair, links in between.items() if pair[0] in names}
        flows = filter(None, [_sideways(names, own, room), DOWN])
        drawn = (_component(names, own, flow, room) for flow in flows)
        parts.append(min(drawn, key=lambda part: part.height + DETOUR * part.detours))
    drawing = _shelved(parts, room)
    heaviest = max((stroke.weight for stroke in drawing.strokes), default=0)
    varied = len({stroke.weight for stroke in drawing.strokes} - {0}) > 1
    for stroke in drawing.strokes:
        share = (stroke.weight / heaviest) ** 0.5 if varied else 0.2
        stroke.thickness = round((2 if stroke.main else 0.9) + 1.3 * share, 1)
    _label(drawing, graph)
    drawing.strokes.sort(key=lambda stroke: stroke.main)
    return drawing


def _sideways(names: Names, between: Between, room: int) -> Flow | None:
    """If it fits."""
    gaps = max(*layers(list(names), list(between)).values(), 1)
    name = max(map(name_length, names.values()))
    label = max((width(_words(links)) for links in between.values()), default=0) * LETTER
    ends = max(name // 2, RADIUS + 6) + 4
    least = max(name + 14, label + 62)
    pitch = int(min((room - 2 * ends) // gaps, max(least + 30, 130), LONGEST_PITCH))
    turn = min(pitch * 0.26, 44)
    flow = Flow(False, pitch, ends, (turn, turn + 6, turn + 24), (pitch + turn - RADIUS) / 2)
    return flow if pitch >= least else None


def _component(names: Names, between: Between, flow: Flow, room: int) -> Drawing:
    rooms = {id: flow.room(lines) for id, lines in names.items()}
    shares = {id: sum(own) / (room - 3 * LANE) for id, own in rooms.items()}
    layer = layers(list(names), list(between), shares if flow.down else None)
    spine: set[str] = set()
    degree = Counter(end for pair in between for end in pair)
    far = Counter(end for a, b in between if abs(layer[a] - layer[b]) > 1 for end in (a, b))
    routes: dict[Pair, list[str]] = {}
    pulls: list[Pair] = []
    for (source, target), links in between.items():
        step, main = 1 if layer[source] < layer[target] else -1, links[0]["main"]
        # A hub's long links share lanes, as a trunk with branches.
        hub = ("from", source) if far[source] >= far[target] else ("to", target)
        passed = range(layer[source], layer[target], step)[1:]
        lanes = {f"\0{hub} {step} {main} {number}": number for number in passed}
        layer |= lanes
        routes[source, target] = [source, *lanes, target]
        spine |= set(routes[source, target] if main and step > 0 else ())
        if source != target:
            pulls += list(pairwise(routes[source, target])) * (
                MAIN_PULL if main and step > 0 else 1
            )
    stacks = ordered(layer, pulls)
    busiest = max(sum(id not in degree for id in stack) for stack in stacks)
    half = min(LANE, ALL_LANES / max(busiest, 1)) / 2
    rooms = dict.fromkeys(layer, (half, half)) | rooms
    # A main path with no branches runs straight down the left, where it reads like a list.
    if not flow.down or len({layer[id] for id in spine}) < len(spine):
        spine = set()
    rooms |= {id: (DOWN.room([""])[0], rooms[id][1]) for id in spine}
    stacks = [sorted(stack, key=lambda id: id not in spine) for stack in stacks]
    across = levelled(stacks, pulls, rooms)
    first = min(across[id] - rooms[id][0] for id in layer)
    across |= {id: first + rooms[id][0] for id in spine}
    first -= MARGIN
    at = {id: (flow.ends + layer[id] * flow.pitch, round(across[id] - first)) for id in layer}
    drawing = Drawing({id: flow.point(*at[id]) for id in names}, set(names if flow.down else ()))
    for (source, target), route in routes.items():
        places = [at[id] for id in route]
        # A label on the spine would seem to be the main path's.
        outwards = (source in spine, degree[source]) >= (target in spine, degree[target])
        steered = groupby(steering(places, flow, outwards))
        points = [flow.point(*point) for point, _ in steered]
        spots = [flow.point(*spot) for spot in label_spots(places, flow, outwards)]
        drawing.strokes.append(Stroke(between[source, target], points, spots))
    drawing.detours = sum(len(route) > 2 for route in routes.values())
    length = 2 * flow.ends + (len(stacks) - 1) * flow.pitch
    breadth = max(at[id][1] + rooms[id][1] for id in layer) + MARGIN
    drawing.width, drawing.height = map(round, flow.point(length, breadth))
    return drawing


def _shelved(parts: Sequence[Drawing], room: int) -> Drawing:
    """Side by side while there is room, and then on a new line."""
    whole, left, top = Drawing(), 0, 0

    def moved(points: Sequence[Point]) -> list[Point]:
        return [(x + left, y + top) for x, y in points]

    for part in parts:
        if left and left + part.width > room:
            left, top = 0, whole.height + GAP
        whole.centres |= zip(part.centres, moved(list(part.centres.values())), strict=True)
        whole.beside |= part.beside
        whole.strokes += [
            replace(stroke, points=moved(stroke.points), spots=moved(stroke.spots))
            for stroke in part.strokes
        ]
        left += part.width + GAP
        whole.width, whole.height = (
            max(whole.width, left - GAP),
            max(whole.height, top + part.height),
        )
    return whole


def _label(drawing: Drawing, graph: EvidenceData) -> None:
    """A label that would cover another is left out; its link's nodes still tell it."""
    taken = [drawing.area(entity["id"], lines_of(entity)) for entity in graph["entities"]]
    crowded = len(taken) > CROWD
    for stroke in sorted(drawing.strokes, key=lambda s: (not s.main, -s.weight)):
        told = [link for link in stroke.links if link["label"] or link["main"] or not crowded]
        text = _words(told)
        half = width(text) * LETTER / 2
        for x, y in stroke.spots if text else ():
            x = round(min(max(x, half), drawing.width - half))
            area = (x - half, y - LINE / 2, x + half, y + LINE / 2)
            if not any(_overlap(area, other) for other in taken):
                stroke.label, stroke.label_at = text, (x, y)
                taken.append(area)
                break


def _words(links: Sequence[LinkData]) -> str:
    return wrapped(", ".join(dict.fromkeys(map(link_words, links))), 20, 1)[0]


def _overlap(one: Area, other: Area) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
