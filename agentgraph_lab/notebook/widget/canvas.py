"""A live Cytoscape canvas whose elements are placed by their owner.

Zoom and pan are fixed and CSS sizes the canvas, so it draws the same when its cell is off screen
or in a hidden tab, and the mouse wheel keeps scrolling the notebook.
"""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from ipycytoscape import CytoscapeWidget, Edge, Node

from agentgraph_lab.notebook.widget import parts

# In a narrow cell the graph shrinks by these steps, and beyond the last it scrolls.
SCALES = (1, 0.96, 0.92, 0.88, 0.84, 0.8, 0.76, 0.72)
# An element's `data`, `classes` and `position`, by its id.
Elements = Mapping[str, Mapping[str, Any]]


class _Cytoscape(CytoscapeWidget):  # type: ignore[misc]
    """Closes its elements, and the first graph, which ipycytoscape replaces and leaves open."""

    def open(self) -> None:
        super().open()
        self._first_graph = self.graph

    def close(self) -> None:
        if self.comm:
            super().close()
            for part in (self._first_graph, self.graph, *self.graph.edges, *self.graph.nodes):
                part.close()


def fixed_canvas(styles: Mapping[str, Mapping[str, Any]]) -> CytoscapeWidget:
    every = {"core": {"active-bg-opacity": 0}, **styles, ".gone": {"display": "none"}}
    return _Cytoscape(
        cytoscape_layout={"name": "preset", "fit": False},
        cytoscape_style=[{"selector": key, "style": style} for key, style in every.items()],
        zooming_enabled=False,
        panning_enabled=False,
        auto_ungrabify=True,
        pixel_ratio=2.0,
    )


class Canvas:
    """Elements are only ever appended, since ipycytoscape corrupts its view on removal.

    `name` is a CSS class that gives the canvas's size to whatever has it.
    """

    def __init__(
        self,
        name: str,
        styles: Mapping[str, Mapping[str, Any]],
        clicked: Callable[[str], None] | None = None,
    ) -> None:
        self.name = name
        self._nodes: dict[str, Node] = {}
        self._edges: dict[str, Edge] = {}
        self._sizing, self._canvas = parts.html("style"), fixed_canvas(styles)
        if clicked:
            self._canvas.on("node", "tap", lambda node: clicked(node["data"]["id"]))
        parts.styled(self._canvas, "canvas", name)
        self.widget = parts.column([self._sizing, self._canvas], "graph")

    def draw(self, nodes: Elements, edges: Elements, width: int, height: int) -> None:
        self._sizing.value = self._size_rules(width, height)
        _update(self._nodes, nodes, Node)
        _update(self._edges, edges, Edge)
        graph = self._canvas.graph
        with graph.hold_sync():
            graph.nodes, graph.edges = list(self._nodes.values()), list(self._edges.values())

    def _size_rules(self, width: int, height: int) -> str:
        own = f".agl-{self.name}"
        rules = [f"{own}{{--width:{width}px;--height:{height}px}}"]
        rules += [
            f"@container (width < {width * wider:.0f}px){{{own}{{--scale:{scale}}}}}"
            for wider, scale in pairwise(SCALES)
        ]
        return f"<style>{''.join(rules)}</style>"


def _update(drawn: dict[str, Any], wanted: Elements, make: Callable[..., Any]) -> None:
    for id, given in wanted.items():
        state = {"classes": "", **given, "data": {"id": id, **given["data"]}}
        if id not in drawn:
            drawn[id] = make(**state)
        with drawn[id].hold_sync():
            for name, value in state.items():
                if getattr(drawn[id], name) != value:
                    setattr(drawn[id], name, value)
    for id in drawn.keys() - wanted.keys():
        drawn[id].classes = "gone"
