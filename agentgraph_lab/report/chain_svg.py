"""The chain as a picture."""

import math
from html import escape

from agentgraph_lab.report.chain_layout import (
    COLUMN_GAP,
    EDGE_COLOUR,
    LOOKS,
    MARGIN,
    NODE_HEIGHT,
    NODE_WIDTH,
    Box,
    ChainLayout,
    chain_steps,
    lay_out,
)
from agentgraph_lab.report.labels import FONT
from agentgraph_lab.report.markup import picture
from agentgraph_lab.report.snapshot import Snapshot

LINE_HEIGHT = 13
COLUMN_WIDTH = NODE_WIDTH + COLUMN_GAP
# A wrapped chain is cut just before its links turn, so the whole arrow shows on the next line.
LEAD_IN = COLUMN_GAP // 2 + 4 - MARGIN


def chain_picture(snapshot: Snapshot, columns: int | None = None) -> str:
    titles = ", ".join(step["title"] for step in chain_steps(snapshot))
    return picture(chain_svg(snapshot, columns), f"Steps: {titles}", "chain")


def chain_svg(snapshot: Snapshot, columns: int | None = None) -> str:
    """A chain with more than `columns` goes on underneath, as a line of text does."""
    layout = lay_out(chain_steps(snapshot))
    edges = [_edge(layout.boxes[source], layout.boxes[target]) for source, target in layout.edges]
    drawing = "".join([*edges, *map(_node, layout.boxes.values())])
    width, height = layout.width, layout.height
    needed = math.ceil(width / COLUMN_WIDTH)
    if columns and needed > columns:
        # Lines of equal length, so that no step stands alone on the last.
        per_line = math.ceil(needed / math.ceil(needed / columns))
        drawing, width, height = _wrapped(drawing, layout, per_line * COLUMN_WIDTH)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONT}" '
        f'font-size="11.5" text-anchor="middle">{drawing}</svg>'
    )


def _wrapped(drawing: str, layout: ChainLayout, width: int) -> tuple[str, int, int]:
    """Windows on the one drawing, each as tall as what it shows. A cut arrow leads to the next."""
    windows, height = [], 0
    for left in range(-LEAD_IN, layout.width - MARGIN, width):
        shown = [box for box in layout.boxes.values() if left <= box.x < left + width]
        arriving = [
            layout.boxes[source]
            for source, target in layout.edges
            if layout.boxes[source].x < left <= layout.boxes[target].x
        ]
        levels = [box.y for box in shown + arriving]
        top = min(levels) - NODE_HEIGHT // 2 - MARGIN
        tall = max(levels) + NODE_HEIGHT // 2 + MARGIN - top
        windows.append(
            f'<svg y="{height}" width="{width}" height="{tall}" '
            f'viewBox="{left} {top} {width} {tall}"><use href="#chain"/></svg>'
        )
        height += tall
    return f'<defs><g id="chain">{drawing}</g></defs>{"".join(windows)}', width, height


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
