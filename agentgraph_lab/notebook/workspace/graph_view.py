"""A knowledge graph in Cytoscape. A click on a node shows its neighbours."""

import secrets
from html import escape
from typing import Any

from ipycytoscape import Edge, Node
from ipywidgets import Dropdown

from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph
from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.notebook.widget.canvas import fixed_canvas
from agentgraph_lab.notebook.widget.chain_graph import NODE
from agentgraph_lab.notebook.workspace import graph_layout as layout
from agentgraph_lab.notebook.workspace.graph_picture import LABEL_OFFSET, caption

STYLES: dict[str, dict[str, Any]] = {
    "node": NODE | {"width": layout.WIDTH, "height": layout.HEIGHT, "font-size": 11},
    **{
        f"node.{kind}": {
            "background-color": look.fill,
            "border-color": look.border,
            "color": layout.TEXT,
        }
        for kind, look in layout.LOOKS.items()
    },
    "node.chosen": {"border-width": 2.5},
    "node.point": {"width": 0.1, "height": 0.1, "border-width": 0, "events": "no"},
    "edge": {
        "curve-style": "straight",
        "width": 1.3,
        "line-color": "data(colour)",
        "target-arrow-color": "data(colour)",
        "arrow-scale": 0.7,
        "target-label": "data(label)",
        "target-text-offset": LABEL_OFFSET - 6,
        "font-size": 10,
        "color": "data(colour)",
        "text-background-color": "#fff",
        "text-background-opacity": 1,
        "events": "no",
    },
    "edge.last": {"target-arrow-shape": "triangle"},
    "edge.proposed": {"line-style": "dashed"},
}


class GraphView:
    """Each view has a canvas of its own, since ipycytoscape corrupts one on removal."""

    def __init__(self, graph: KnowledgeGraph, around: str | None, most: int) -> None:
        self._graph, self._most = graph, most
        self._class = f"knowledge-{secrets.token_hex(4)}"
        self._picker = parts.styled(Dropdown(), "picker")
        self._about, self._canvas = parts.html(), parts.column([], "graph")
        back = parts.button("Back to overview", lambda: self._choose(""))
        self.widget = parts.column([parts.row([self._picker, back]), self._about, self._canvas])
        self._choose(around or "")
        self._draw()
        self._picker.observe(lambda _: self._draw(), "value")

    def _choose(self, id: str) -> None:
        nodes = self._graph.nodes
        if not self._picker.options:
            self._picker.options = [("Overview", "")] + [
                (f"{node.kind}: {node.id.partition(':')[2]}", node.id)
                for kind in layout.LOOKS
                for node in nodes.values()
                if node.kind == kind
            ]
        self._picker.value = id

    def _draw(self) -> None:
        around = self._picker.value or None
        drawing = layout.drawing_of(self._graph, around, self._most)
        size = f".agl-{self._class}{{--width:{drawing.width}px;--height:{drawing.height}px}}"
        self._about.value = (
            f"<style>{size}</style>{self._described(around)}{caption(drawing, self._graph)}"
        )
        canvas = fixed_canvas(STYLES)
        canvas.on("node", "tap", lambda node: self._choose(node["data"]["node"]))
        nodes, edges = _elements(drawing, around)
        with canvas.graph.hold_sync():
            canvas.graph.nodes, canvas.graph.edges = nodes, edges
        parts.refill(self._canvas, [parts.styled(canvas, "canvas", self._class)])

    def _described(self, id: str | None) -> str:
        if id is None:
            return "<p>Click a table or a metric to see its columns and neighbours.</p>"
        node = self._graph.nodes[id]
        text = f"<b>{escape(node.name)}</b> {escape(node.description)}"
        if node.synonyms:
            text += f" Also: {escape(', '.join(node.synonyms))}."
        for edge in self._graph.edges:
            if edge.source == id and edge.kind in ("measures", "selects"):
                text += f" <code>{escape(edge.label)}</code>"
        return f"<p>{text}</p>"


def _elements(drawing: layout.Drawing, around: str | None) -> tuple[list[Node], list[Edge]]:
    """Edges run between unseen points, so that they take the same way as in the picture."""
    ends = dict.fromkeys(end for stroke in drawing.strokes for end in (stroke.start, stroke.end))
    points = {end: f"p{number}" for number, end in enumerate(ends)}
    nodes = [
        Node(data={"id": id, "label": ""}, position={"x": x, "y": y}, classes="point")
        for (x, y), id in points.items()
    ]
    for number, (id, (x, y)) in enumerate(drawing.boxes.items()):
        node = drawing.graph.nodes[id]
        data = {"id": f"n{number}", "node": id, "label": "\n".join(layout.lines_of(node))}
        classes = node.kind + " chosen" * (id == around)
        nodes.append(Node(data=data, position={"x": x, "y": y}, classes=classes))
    edges = [
        Edge(
            data={
                "id": f"e{number}",
                "source": points[stroke.start],
                "target": points[stroke.end],
                "colour": stroke.colour,
                "label": stroke.label,
            },
            classes="last " * stroke.last + "proposed" * (not stroke.edge.confirmed),
        )
        for number, stroke in enumerate(drawing.strokes)
    ]
    return nodes, edges
