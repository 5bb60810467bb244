"""A knowledge graph as static HTML, for saved notebooks and reports."""

import math
from html import escape

from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph, Node
from agentgraph_lab.notebook.workspace.graph_layout import (
    HEIGHT,
    LOOKS,
    TEXT,
    WIDTH,
    Drawing,
    Stroke,
    lines_of,
)
from agentgraph_lab.report.labels import FONT
from agentgraph_lab.report.markup import picture

LABEL_OFFSET = 24


def static_graph(drawing: Drawing, whole: KnowledgeGraph) -> str:
    parts = [*map(_stroke, drawing.strokes)]
    parts += [_box(drawing.graph.nodes[id], *centre) for id, centre in drawing.boxes.items()]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{drawing.width}" '
        f'height="{drawing.height}" viewBox="0 0 {drawing.width} {drawing.height}" '
        f'font-family="{FONT}" font-size="11" text-anchor="middle">{"".join(parts)}</svg>'
    )
    names = ", ".join(node.name for node in drawing.graph.nodes.values())
    return caption(drawing, whole) + picture(svg, f"Knowledge graph: {names}", "chain")


def caption(drawing: Drawing, whole: KnowledgeGraph) -> str:
    text = f"{len(drawing.boxes):,} of {len(whole.nodes):,} nodes."
    if drawing.left_out:
        text += f" {drawing.left_out:,} more belong here, beyond max_nodes."
    kinds = {(edge.kind, edge.confirmed) for edge in drawing.graph.edges}
    keys = {
        ("joins", True): " An arrow between tables joins many rows to one.",
        ("causes", True): " A signed arrow goes from cause to effect.",
        ("causes", False): " A dashed arrow is a proposed cause, not traced until confirmed.",
    }
    text += "".join(key for kind, key in keys.items() if kind in kinds)
    return f'<div class="agl-note">{text}</div>'


def _stroke(stroke: Stroke) -> str:
    (x, y), (to_x, to_y), colour = stroke.start, stroke.end, stroke.colour
    dashes = "" if stroke.edge.confirmed else ' stroke-dasharray="5 3"'
    drawn = f'<path d="M{x} {y}L{to_x} {to_y}" stroke="{colour}" stroke-width="1.3"{dashes}/>'
    angle = math.atan2(to_y - y, to_x - x)
    if stroke.last:
        turn = f"translate({to_x} {to_y}) rotate({math.degrees(angle):.0f})"
        drawn += f'<path d="M0 0l-7 -3.5v7z" fill="{colour}" transform="{turn}"/>'
    if stroke.label:
        at_x, at_y = to_x - LABEL_OFFSET * math.cos(angle), to_y - LABEL_OFFSET * math.sin(angle)
        drawn += (
            f'<text x="{at_x:.0f}" y="{at_y + 3:.0f}" font-size="10" fill="{colour}" stroke="#fff" '
            f'stroke-width="4" paint-order="stroke">{escape(stroke.label)}</text>'
        )
    return drawn


def _box(node: Node, x: float, y: float) -> str:
    look = LOOKS[node.kind]
    texts = "".join(
        f'<text x="{x}" y="{y - 2 + 12 * number}" fill="{TEXT}">{escape(line)}</text>'
        for number, line in enumerate(lines_of(node))
    )
    return (
        f'<rect x="{x - WIDTH / 2}" y="{y - HEIGHT / 2}" width="{WIDTH}" height="{HEIGHT}" rx="7" '
        f'fill="{look.fill}" stroke="{look.border}"/>{texts}'
    )
