"""Which part of a knowledge graph is drawn, and where. The canvas and its picture share this."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from agentgraph_lab.knowledge.knowledge_graph import Edge, KnowledgeGraph, Node
from agentgraph_lab.report.labels import wrapped
from agentgraph_lab.report.layering import components, layers, ordered

WIDTH, HEIGHT, GAP, MARGIN = 136, 34, 44, 6
_PITCH, _LANE, _SECTION_GAP = HEIGHT + 8, 12, 22
_LETTERS = 22
_ACROSS = 5


@dataclass(frozen=True)
class Look:
    fill: str
    border: str


LOOKS = {
    "table": Look("#dfeafa", "#3b74c4"),
    "metric": Look("#e4f4ea", "#3a9a66"),
    "dimension": Look("#fdf3dc", "#c8961e"),
    "column": Look("#f3f4f6", "#9aa3b0"),
    "term": Look("#f1e8f9", "#8e5fb8"),
}
TEXT, LINK, CAUSE = "#1c2430", "#9aa3b0", "#c2492f"


@dataclass(frozen=True)
class Stroke:
    """One straight piece of an edge, which ends in its arrow if it is the `last`."""

    start: tuple[float, float]
    end: tuple[float, float]
    edge: Edge
    last: bool

    @property
    def colour(self) -> str:
        return CAUSE if self.edge.kind == "causes" else LINK

    @property
    def label(self) -> str:
        return self.edge.label.replace("-", "−") if self.edge.kind == "causes" and self.last else ""


@dataclass
class Drawing:
    """`boxes` has the centre of each node. `left_out` counts the nodes beyond the limit."""

    graph: KnowledgeGraph
    left_out: int
    boxes: dict[str, tuple[float, float]] = field(default_factory=dict)
    strokes: list[Stroke] = field(default_factory=list)
    height: int = MARGIN

    @property
    def width(self) -> int:
        return int(max((x for x, _ in self.boxes.values()), default=0) + WIDTH / 2 + MARGIN)


def lines_of(node: Node) -> list[str]:
    """The name, and the kind too, so that colour is not the only sign of it."""
    name = node.name.replace("_", " ") if node.kind == "metric" else node.name
    lines = wrapped(name, _LETTERS, 2)
    return lines if len(lines) == 2 else [*lines, f"({node.kind})"]


def drawing_of(whole: KnowledgeGraph, around: str | None, most: int) -> Drawing:
    """A node with its neighbours, or else the tables with their joins and the metrics."""
    if around:
        edges = [edge for edge in whole.edges if around in (edge.source, edge.target)]
        near = whole.neighbourhood([around]).nodes.values()
        order = sorted(near, key=lambda node: (node.id != around, list(LOOKS).index(node.kind)))
    else:
        edges = [edge for edge in whole.edges if _shows_in_overview(edge, whole)]
        links = Counter(end for edge in edges for end in (edge.source, edge.target))
        main = [node for node in whole.nodes.values() if node.kind in ("table", "metric", "term")]
        order = sorted(main, key=lambda node: (node.kind != "table", -links[node.id]))
    part = KnowledgeGraph(whole.nodes, tuple(edges)).only(node.id for node in order[:most])
    drawing = Drawing(part, max(len(order) - most, 0))
    groups = components(part.nodes, ((edge.source, edge.target) for edge in part.edges))
    for kinds in (("table",), ("metric", "term", "dimension", "column")):
        own = [group for group in groups if part.nodes[group[0]].kind in kinds]
        for group in (group for group in own if len(group) > 1):
            _place_linked(part.only(group), drawing)
        _place_apart([group[0] for group in own if len(group) == 1], drawing)
    drawing.height += MARGIN - _SECTION_GAP
    return drawing


def _shows_in_overview(edge: Edge, graph: KnowledgeGraph) -> bool:
    in_formula = edge.kind == "uses" and graph.nodes[edge.target].kind == "metric"
    return edge.kind in ("joins", "causes") or in_formula


def _place_apart(ids: list[str], drawing: Drawing) -> None:
    for number, id in enumerate(ids):
        line, column = divmod(number, _ACROSS)
        drawing.boxes[id] = (_x(column), drawing.height + line * _PITCH + HEIGHT / 2)
    if ids:
        drawing.height = int(drawing.boxes[ids[-1]][1] + HEIGHT / 2 + _SECTION_GAP)


def _x(column: int) -> float:
    return MARGIN + WIDTH / 2 + column * (WIDTH + GAP)


def _place_linked(graph: KnowledgeGraph, drawing: Drawing) -> None:
    """In columns from left to right. A long edge has a lane in each, so it crosses no node."""
    edges = [edge for edge in graph.edges if edge.source != edge.target]
    column = layers(list(graph.nodes), [(edge.source, edge.target) for edge in edges])
    routes = []
    for number, edge in enumerate(edges):
        first, last = column[edge.source], column[edge.target]
        between = range(first, last, 1 if first < last else -1)[1:]
        lanes = {f"lane {number} {place}": place for place in between}
        column |= lanes
        routes.append((edge, [edge.source, *lanes, edge.target]))
    stacks = ordered(column, [pair for _, route in routes for pair in pairwise(route)])
    room = {id: _PITCH if id in graph.nodes else _LANE for id in column}
    tallest, centre = max(sum(room[id] for id in stack) for stack in stacks), {}
    for place, stack in enumerate(stacks):
        top = drawing.height + (tallest - sum(room[id] for id in stack)) / 2
        for id in stack:
            centre[id], top = (_x(place), top + room[id] / 2), top + room[id]
    drawing.boxes |= {id: centre[id] for id in graph.nodes}
    drawing.height += tallest + _SECTION_GAP - 8
    for edge, route in routes:
        half = WIDTH / 2 if column[edge.source] < column[edge.target] else -WIDTH / 2
        points = [(centre[id][0] + side, centre[id][1]) for id in route for side in (-half, half)]
        pieces = list(pairwise(points[1:-1]))
        drawing.strokes += [Stroke(a, b, edge, (a, b) == pieces[-1]) for a, b in pieces]
