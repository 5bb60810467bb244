"""Where an evidence graph's nodes, links and labels go. The canvas and the pictures share this.

A short graph runs left to right with names under its nodes. A longer one runs down the page, with
names beside them, and so never grows wider than the page. Links bend only between layers.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from agentgraph_lab.report.entities.looks import RADIUS, lines_of, link_words
from agentgraph_lab.report.labels import width, wrapped
from agentgraph_lab.report.layering import Pair, components, layers, levelled, ordered
from agentgraph_lab.report.snapshot import EvidenceData, LinkData

Point = tuple[float, float]
Area = tuple[float, float, float, float]

WHOLE_WIDTH, BESIDE_TIMELINE = 920, 680
# More nodes than this need the whole width, and only their main links are named by type.
CROWD = 45
LANE, ALL_LANES, GAP = 10, 130, 14
LETTER, LINE = 5.6, 12
MAIN_PULL = 4
ASIDE = 14
LONGEST_PITCH = 190


@dataclass(frozen=True)
class Flow:
    """`pitch` is from layer to layer, of which links keep straight for `band` on each side.

    `room` is a node's, before and after it in its layer; `ends` is that of the outer layers.
    """

    down: bool
    pitch: int
    band: int
    room: Point
    ends: int

    def point(self, along: float, across: float) -> Point:
        return (across, along) if self.down else (along, across)


DOWN = Flow(True, 62, 13, (20, 124), 18)
RIGHT = Flow(False, 140, 36, (18, 40), 60)
TALLEST_LAYER = 9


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
    down: bool
    centres: dict[str, Point] = field(default_factory=dict)
    strokes: list[Stroke] = field(default_factory=list)
    width: int = 0
    height: int = 0

    def area(self, id: str, lines: Sequence[str]) -> Area:
        """Of a node with its name: left, top, right, bottom."""
        (x, y), text = self.centres[id], max(map(width, lines)) * (LETTER + 0.6)
        if self.down:
            return x - RADIUS, y - RADIUS, x + RADIUS + 5 + text, y + RADIUS
        half = max(text / 2, RADIUS)
        return x - half, y - RADIUS, x + half, y + RADIUS + 2 + LINE * len(lines)


def lay_out(graph: EvidenceData) -> Drawing:
    # A loop is opened where the question started.
    ids = [e["id"] for e in sorted(graph["entities"], key=lambda e: e["state"] != "start")]
    between: dict[Pair, list[LinkData]] = defaultdict(list)
    for link in sorted(graph["links"], key=lambda link: not link["main"]):
        between[link["source"], link["target"]].append(link)
    room = BESIDE_TIMELINE if graph["events"] and len(ids) <= CROWD else WHOLE_WIDTH
    groups = [
        (group, {pair: links for pair, links in between.items() if pair[0] in group})
        for group in components(ids, between)
    ]
    short = all(_fits_sideways(group, list(own), room) for group, own in groups)
    flow = RIGHT if short else DOWN
    drawing = _shelved([_component(group, own, flow, room) for group, own in groups], flow, room)
    heaviest = max((stroke.weight for stroke in drawing.strokes), default=0)
    varied = len({stroke.weight for stroke in drawing.strokes} - {0}) > 1
    for stroke in drawing.strokes:
        share = (stroke.weight / heaviest) ** 0.5 if varied else 0.2
        stroke.thickness = round((2 if stroke.main else 0.9) + 1.3 * share, 1)
    _label(drawing, graph)
    drawing.strokes.sort(key=lambda stroke: stroke.main)
    return drawing


def _fits_sideways(ids: list[str], pairs: list[Pair], room: int) -> bool:
    sizes = Counter(layers(ids, pairs).values())
    length = (len(sizes) - 1) * RIGHT.pitch + 2 * RIGHT.ends
    return length <= room and max(sizes.values()) <= TALLEST_LAYER


def _component(
    ids: list[str], between: Mapping[Pair, list[LinkData]], flow: Flow, room: int
) -> Drawing:
    widest = int((room - 2 * LANE) // sum(flow.room)) if flow.down else None
    layer = layers(ids, list(between), widest)
    if not flow.down:
        spread = (room - 2 * flow.ends) // max(*layer.values(), 1)
        flow = replace(flow, pitch=min(spread, LONGEST_PITCH))
    degree = Counter(end for pair in between for end in pair)
    routes: dict[Pair, list[str]] = {}
    pulls: list[Pair] = []
    for (source, target), links in between.items():
        step, main = 1 if layer[source] < layer[target] else -1, links[0]["main"]
        # A hub's long links share lanes, as a trunk with branches.
        hub = ("from", source) if degree[source] >= degree[target] else ("to", target)
        passed = range(layer[source], layer[target], step)[1:]
        lanes = {f"\0{hub} {step} {main} {number}": number for number in passed}
        layer |= lanes
        routes[source, target] = [source, *lanes, target]
        if source != target:
            pulls += list(pairwise(routes[source, target])) * (
                MAIN_PULL if main and step > 0 else 1
            )
    stacks = ordered(layer, pulls)
    busiest = max(sum(id not in degree for id in stack) for stack in stacks)
    half = min(LANE, ALL_LANES / max(busiest, 1)) / 2
    rooms = dict.fromkeys(layer, (half, half)) | dict.fromkeys(ids, flow.room)
    across = levelled(stacks, pulls, rooms)
    first = min(across[id] - rooms[id][0] for id in layer)
    at = {id: (flow.ends + layer[id] * flow.pitch, round(across[id] - first)) for id in layer}
    drawing = Drawing(flow.down, {id: flow.point(*at[id]) for id in ids})
    for (source, target), route in routes.items():
        places = [at[id] for id in route]
        outwards = degree[source] >= degree[target]
        steering = groupby(_steering(places, flow, outwards))
        points = [flow.point(*point) for point, _ in steering]
        spots = [flow.point(*spot) for spot in _spots(places, flow, outwards)]
        drawing.strokes.append(Stroke(between[source, target], points, spots))
    length = 2 * flow.ends + (len(stacks) - 1) * flow.pitch
    breadth = max(at[id][1] + rooms[id][1] for id in layer)
    drawing.width, drawing.height = map(round, flow.point(length, breadth))
    return drawing


def _steering(places: Sequence[Point], flow: Flow, outwards: bool) -> Iterator[Point]:
    """A link that runs backwards leaves and arrives to one side, clear of those that do not."""
    (start, level), (end, _) = places[0], places[-1]
    yield places[0]
    if start == end:
        yield from ((start - 14, level - 26), (start + 14, level - 26))
    ahead = 1 if start < end else -1
    # Sideways, a link turns near its hub, which leaves a straight stretch for its label.
    gap = flow.pitch - 2 * flow.band
    turns = [flow.band + gap / 3, flow.band + gap * 2 / 3] if flow.down else [44, 52, 76]
    turns = turns if outwards else [flow.pitch - turn for turn in reversed(turns)]
    before = 1 if outwards or flow.down else 2
    for (along, across), (onward, next_across) in pairwise(places if start != end else ()):
        if ahead < 0:
            side = 1 if len(places) > 2 and (next_across > across) == (along == start) else -1
            across += side * ASIDE * (along == start)
            next_across += side * ASIDE * (onward == end)
        if across != next_across or len(places) == 2 or onward == end:
            if along != start:
                yield along, across
            for n, turn in enumerate(turns):
                yield round(along + ahead * turn), across if n < before else next_across
            if onward != end:
                yield onward, next_across
    yield places[-1]


def _spots(places: Sequence[Point], flow: Flow, outwards: bool) -> Iterator[Point]:
    """On the part of a link that is its own: the end away from the hub."""
    (along, across), (far, far_across) = places[-2:] if outwards else places[1::-1]
    if along == far:
        return
    backwards = places[0][0] > places[-1][0]
    if backwards and len(places) > 2:
        yield places[len(places) // 2]
        return
    straight = 0.5 if across == far_across else 0.5 + 20 / flow.pitch
    shares = ((0.56, 0.8), (0.5, 0.5), (0.42, 0.15)) if flow.down else ((straight, 1), (0.34, 0.5))
    for forward, sideways in shares:
        level = across + (far_across - across) * sideways - ASIDE * backwards
        yield round(along + (far - along) * forward), round(level)


def _shelved(parts: Sequence[Drawing], flow: Flow, room: int) -> Drawing:
    """Side by side while there is room, and then on a new line."""
    whole, left, top = Drawing(flow.down), 0, 0

    def moved(points: Sequence[Point]) -> list[Point]:
        return [(x + left, y + top) for x, y in points]

    for part in parts:
        if left and left + part.width > room:
            left, top = 0, whole.height + GAP
        whole.centres |= zip(part.centres, moved(list(part.centres.values())), strict=True)
        whole.strokes += [
            replace(stroke, points=moved(stroke.points), spots=moved(stroke.spots))
            for stroke in part.strokes
        ]
        left += part.width
        whole.width, whole.height = max(whole.width, left), max(whole.height, top + part.height)
    return whole


def _label(drawing: Drawing, graph: EvidenceData) -> None:
    """A label that would cover another is left out; its link's nodes still tell it."""
    taken = [drawing.area(entity["id"], lines_of(entity)) for entity in graph["entities"]]
    crowded = len(taken) > CROWD
    for stroke in sorted(drawing.strokes, key=lambda s: (not s.main, -s.weight)):
        told = [link for link in stroke.links if link["label"] or link["main"] or not crowded]
        text = wrapped(", ".join(dict.fromkeys(map(link_words, told))), 20, 1)[0]
        half = width(text) * LETTER / 2
        for x, y in stroke.spots if text else ():
            x = round(min(max(x, half), drawing.width - half))
            area = (x - half, y - LINE / 2, x + half, y + LINE / 2)
            if not any(_overlap(area, other) for other in taken):
                stroke.label, stroke.label_at = text, (x, y)
                taken.append(area)
                break


def _overlap(one: Area, other: Area) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
