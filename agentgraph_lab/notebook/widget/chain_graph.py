"""The chain as a live Cytoscape graph."""

from collections.abc import Callable
from typing import Any

from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.notebook.widget.canvas import Canvas
from agentgraph_lab.report.chain_layout import (
    COLUMN_GAP,
    EDGE_COLOUR,
    LOOKS,
    NODE_HEIGHT,
    NODE_WIDTH,
    lay_out,
)
from agentgraph_lab.report.labels import FONT
from agentgraph_lab.report.snapshot import StepData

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
}


class ChainGraph:
    def __init__(self, token: str, clicked: Callable[[str], None]) -> None:
        self._canvas = Canvas(f"chain-{token}", STYLES, clicked)
        self.widget = self._canvas.widget

    def show(self, steps: list[StepData], selected: str | None) -> None:
        layout = lay_out(steps)
        parts.set_visible(self.widget, bool(steps))
        nodes = {
            step_id: {
                "data": {"label": "\n".join(box.lines)},
                "position": {"x": box.x, "y": box.y},
                "classes": box.step["status"] + (" chosen" if step_id == selected else ""),
            }
            for step_id, box in layout.boxes.items()
        }
        edges = {
            f"{source}-{target}": {"data": {"source": source, "target": target}}
            for source, target in layout.edges
        }
        self._canvas.draw(nodes, edges, layout.width, layout.height)
