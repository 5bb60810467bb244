"""The chain as a picture."""

from html import escape

from agentgraph_lab.report.chain_layout import (
    COLUMN_GAP,
    EDGE_COLOUR,
    LOOKS,
    NODE_HEIGHT,
    NODE_WIDTH,
    Box,
    chain_steps,
    lay_out,
)
from agentgraph_lab.report.labels import FONT
from agentgraph_lab.report.snapshot import Snapshot

LINE_HEIGHT = 13


def chain_svg(snapshot: Snapshot) -> str:
    layout = lay_out(chain_steps(snapshot))
    edges = [_edge(layout.boxes[source], layout.boxes[target]) for source, target in layout.edges]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{layout.width}" height="{layout.height}" '
        f'viewBox="0 0 {layout.width} {layout.height}" font-family="{FONT}" '
        f'font-size="11.5" text-anchor="middle">'
        f"{''.join(edges)}{''.join(map(_node, layout.boxes.values()))}</svg>"
    )


def _edge(source: Box, target: Box) -> str:
    start, end = source.x + NODE_WIDTH // 2, target.x - NODE_WIDTH // 2
    turn = end - COLUMN_GAP // 2 - 2
    return (
        f'<path d="M{start} {source.y}H{turn}V{target.y}H{end - 5}" fill="none" '
        f'stroke="{EDGE_COLOUR}" stroke-width="1.3"/>'
        f'<path d="M{end} {target.y}l-7 -3.5v7z" fill="{EDGE_COLOUR}"/>'
    )


def _node(box: Box) -> str:
    look, lines = LOOKS[box.step["status"]], box.lines
    dashes = ' stroke-dasharray="4 3"' if look.dashed else ""
    first = box.y + 4 - LINE_HEIGHT * (len(lines) - 1) / 2
    texts = "".join(
        f'<text x="{box.x}" y="{first + LINE_HEIGHT * number}">{escape(line)}</text>'
        for number, line in enumerate(lines)
    )
    return (
        f'<rect x="{box.x - NODE_WIDTH // 2}" y="{box.y - NODE_HEIGHT // 2}" width="{NODE_WIDTH}" '
        f'height="{NODE_HEIGHT}" rx="7" fill="{look.fill}" stroke="{look.border}"{dashes}/>'
        f'<g fill="{look.text}">{texts}</g>'
    )
