"""An evidence graph's drawing as Cytoscape's elements and styles."""

import math
from typing import Any

from agentgraph_lab.chain.step import digest
from agentgraph_lab.notebook.widget.canvas import Elements
from agentgraph_lab.report.entities import looks
from agentgraph_lab.report.entities.graph_svg import FADED, towards
from agentgraph_lab.report.entities.layout import Drawing, Stroke
from agentgraph_lab.report.labels import FONT
from agentgraph_lab.report.snapshot import EvidenceData

LETTERING = {"font-family": FONT, "text-outline-color": looks.PAGE, "text-outline-width": 1.5}
HALO = {"underlay-padding": 6, "underlay-shape": "ellipse"}
STYLES: dict[str, dict[str, Any]] = {
    "node": {
        **LETTERING,
        "shape": "polygon",
        "shape-polygon-points": "data(corners)",
        "width": 2 * looks.RADIUS,
        "height": 2 * looks.RADIUS,
        "background-color": "data(colour)",
        "border-width": 1,
        "border-color": looks.MUTED,
        "label": "data(label)",
        "color": looks.TEXT,
        "font-size": 11,
        "line-height": 1.1,
        "text-wrap": "wrap",
        "text-valign": "bottom",
        "text-margin-y": 4,
    },
    "node.beside": {
        "text-valign": "center",
        "text-halign": "right",
        "text-margin-x": 6,
        "text-margin-y": 0,
    },
    "node.background": {"background-opacity": FADED, "border-opacity": FADED, "color": looks.MUTED},
    "node.main": {"border-width": 2.2, "border-color": looks.MAIN, "border-opacity": 1},
    "node.more": {"border-style": "dashed", "background-opacity": 0.35},
    "node.start, node.culprit": {
        **HALO,
        "underlay-color": looks.MAIN,
        "underlay-opacity": 0.2,
        "font-weight": "bold",
    },
    "node.chosen": {**HALO, "underlay-color": "#1f66c1", "underlay-opacity": 0.55},
    "edge": {
        **LETTERING,
        "curve-style": "unbundled-bezier",
        "edge-distances": "node-position",
        "control-point-weights": "data(shares)",
        "control-point-distances": "data(offsets)",
        "width": "data(thickness)",
        "line-color": looks.LINK,
        "target-arrow-color": looks.LINK,
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.8,
        "source-label": "data(label)",
        "source-text-margin-x": "data(label_x)",
        "source-text-margin-y": "data(label_y)",
        "text-outline-width": 2.5,
        "font-size": 10,
        "color": looks.MUTED,
    },
    "edge.main": {
        "line-color": looks.MAIN,
        "target-arrow-color": looks.MAIN,
        "color": looks.MAIN,
        "z-index": 2,
    },
}


def nodes_of(graph: EvidenceData, drawing: Drawing, chosen: str | None) -> Elements:
    """Ids are hashes, since Cytoscape has one set of them for nodes and edges."""
    by_type, main, nodes = looks.looks_of(graph), looks.main_ids(graph), {}
    for entity in graph["entities"]:
        id, look = entity["id"], by_type[entity["type"]]
        flags = {"beside": id in drawing.beside, "main": id in main, "chosen": id == chosen}
        nodes[digest(id)] = {
            "data": {
                "label": "\n".join(looks.lines_of(entity)),
                "colour": look.colour,
                "corners": " ".join(f"{x:.2f} {y:.2f}" for x, y in look.corners),
            },
            "position": dict(zip("xy", drawing.centres[id], strict=True)),
            "classes": " ".join([entity["state"], *filter(flags.get, flags)]),
        }
    return nodes


def edges_of(drawing: Drawing) -> Elements:
    edges = {}
    for stroke in drawing.strokes:
        source, target = stroke.links[0]["source"], stroke.links[0]["target"]
        ends = {"source": digest(source), "target": digest(target)}
        edges[digest(source, target)] = {
            "data": ends | _course(stroke),
            "classes": "main" * stroke.main,
        }
    return edges


def _course(stroke: Stroke) -> dict[str, Any]:
    """Cytoscape takes each steering point as a share of the way, and a distance to one side."""
    (x, y), *steering, (to_x, to_y) = stroke.points
    across, down = to_x - x, to_y - y
    if length := math.hypot(across, down):
        shares = [((px - x) * across + (py - y) * down) / length**2 for px, py in steering]
        offsets = [((py - y) * across - (px - x) * down) / length for px, py in steering]
    else:
        shares, offsets = [0.5], [20]
    start = towards((x, y), steering[0], looks.RADIUS)
    label_x, label_y = stroke.label_at if stroke.label else start
    return {
        "shares": " ".join(f"{share:.4f}" for share in shares),
        "offsets": " ".join(f"{offset:.1f}" for offset in offsets),
        "thickness": stroke.thickness,
        "label": stroke.label,
        "label_x": round(label_x - start[0]),
        "label_y": round(label_y - start[1]),
    }
