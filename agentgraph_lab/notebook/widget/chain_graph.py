"""The chain as a live Cytoscape graph.

Zoom and pan are fixed and CSS sizes the canvas, so the graph draws the same when its cell is off
screen or in a hidden tab, and the mouse wheel keeps scrolling the notebook.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from ipycytoscape import CytoscapeWidget, Edge, Node

from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.report.chain_layout import (
    COLUMN_GAP,
    EDGE_COLOUR,
    LOOKS,
    NODE_HEIGHT,
    NODE_WIDTH,
    ChainLayout,
    lay_out,
)
from agentgraph_lab.report.labels import FONT
from agentgraph_lab.report.snapshot import StepData

# In a narrow cell the graph shrinks by these steps, and beyond the last it scrolls.
SCALES = (1, 0.96, 0.92, 0.88, 0.84, 0.8, 0.76, 0.72)
NODE = {
    "shape": "round-rectangle",
    "width": NODE_WIDTH,
    "height": NODE_HEIGHT,
    "border-width": 1,
    "label": "data(label)",
    "font-family": FONT,
    "font-size": 11.5,
    "line-height": 1.14,
    "text-wrap": "wrap",
    "text-valign": "center",
    "overlay-opacity": 0,
}
EDGE = {
    "curve-style": "taxi",
    "taxi-direction": "rightward",
    "taxi-turn": f"-{COLUMN_GAP // 2 + 2}px",
    "taxi-turn-min-distance": 2,
    "width": 1.3,
    "line-color": EDGE_COLOUR,
    "target-arrow-color": EDGE_COLOUR,
    "target-arrow-shape": "triangle",
    "arrow-scale": 0.7,
    "events": "no",
}
HALO = {"underlay-padding": 5, "underlay-opacity": 0.35, "underlay-shape": "round-rectangle"}
STYLES: dict[str, dict[str, Any]] = {
    "core": {"active-bg-opacity": 0},
    "node": NODE,
    "edge": EDGE,
    **{
        f"node.{status}": {
            "background-color": look.fill,
            "border-color": look.border,
            "border-style": "dashed" if look.dashed else "solid",
            "color": look.text,
        }
        for status, look in LOOKS.items()
    },
    "node.chosen": {"border-width": 2.5, "border-color": "#1f66c1"},
    ".waiting": {**HALO, "underlay-color": "#e6a50f"},
    ".gone": {"display": "none"},
}


class ChainGraph:
    """Elements are only ever appended, since ipycytoscape corrupts its view on removal."""

    def __init__(self, token: str, clicked: Callable[[str], None]) -> None:
        self._nodes: dict[str, Node] = {}
        self._edges: dict[tuple[str, str], Edge] = {}
        self._class = f"chain-{token}"
        self._sizing = parts.html("style")
        self._canvas = CytoscapeWidget(
            cytoscape_layout={"name": "preset", "fit": False},
            cytoscape_style=[{"selector": key, "style": style} for key, style in STYLES.items()],
            zooming_enabled=False,
            panning_enabled=False,
            auto_ungrabify=True,
            pixel_ratio=2.0,
        )
        self._canvas.on("node", "tap", lambda node: clicked(node["data"]["id"]))
        parts.styled(self._canvas, "canvas", self._class)
        self.widget = parts.column([self._sizing, self._canvas], "graph")

    def show(self, steps: list[StepData], selected: str | None) -> None:
        layout = lay_out(steps)
        parts.set_visible(self.widget, bool(steps))
        self._sizing.value = self._size_rules(layout)
        for step_id, box in layout.boxes.items():
            state = {
                "data": {"id": step_id, "label": "\n".join(box.lines)},
                "position": {"x": box.x, "y": box.y},
                "classes": box.step["status"] + (" chosen" if step_id == selected else ""),
            }
            if step_id not in self._nodes:
                self._nodes[step_id] = Node(**state)
            with self._nodes[step_id].hold_sync():
                for name, value in state.items():
                    setattr(self._nodes[step_id], name, value)
        for step_id in self._nodes.keys() - layout.boxes.keys():
            self._nodes[step_id].classes = "gone"
        for source, target in layout.edges:
            if (source, target) not in self._edges:
                ends = {"id": f"{source}-{target}", "source": source, "target": target}
                self._edges[source, target] = Edge(data=ends)
        graph = self._canvas.graph
        with graph.hold_sync():
            graph.nodes, graph.edges = list(self._nodes.values()), list(self._edges.values())

    def close(self) -> None:
        for element in (self._canvas.graph, *self._edges.values(), *self._nodes.values()):
            element.close()

    def _size_rules(self, layout: ChainLayout) -> str:
        own = f".agl-{self._class}"
        rules = [f"{own}{{--width:{layout.width}px;--height:{layout.height}px}}"]
        rules += [
            f"@container (width < {layout.width * wider:.0f}px){{{own}{{--scale:{scale}}}}}"
            for wider, scale in pairwise(SCALES)
        ]
        return f"<style>{''.join(rules)}</style>"
