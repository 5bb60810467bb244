"""The chain as a picture."""

import math
from dataclasses import replace
from html import escape

from agentgraph_lab.report.chain_layout import (
    COLUMN_GAP,
    EDGE_COLOUR,
    LOOKS,
    MARGIN,
    NODE_HEIGHT,
    NODE_WIDTH,
    ROW_GAP,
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
# The room at each end of a wrapped line, where a link says which step it leads to or comes from.
SIGNPOST = 46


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
        drawing, width, height = _wrapped(layout, per_line * COLUMN_WIDTH)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONT}" '
        f'font-size="11.5" text-anchor="middle">{drawing}</svg>'
    )


def _wrapped(layout: ChainLayout, width: int) -> tuple[str, int, int]:
    lines, height = [], 0
    for left in range(0, layout.width - 2 * MARGIN, width):
        drawing, levels = _line(layout, left, left + width)
        top = min(levels) - NODE_HEIGHT // 2 - MARGIN
        move = f"translate({SIGNPOST - left} {height - top})"
        lines.append(f'<g class="line" transform="{move}">{drawing}</g>')
        height += max(levels) + NODE_HEIGHT // 2 + MARGIN - top
    return "".join(lines), width + 2 * SIGNPOST, height


def _line(layout: ChainLayout, left: int, right: int) -> tuple[str, list[int]]:
    """The steps between two cuts, and the heights at which something is drawn."""
    boxes = _closed_up(layout, left, right)
    shown = {name: box for name, box in boxes.items() if left <= box.x < right}
    parts: list[str] = []
    leaving: dict[str, list[str]] = {}
    arriving: dict[int, list[str]] = {}
    for parent, child in layout.edges:
        if parent in shown and child in shown:
            parts.append(_edge(boxes[parent], boxes[child]))
        elif parent in shown:
            leaving.setdefault(parent, []).append(child)
        elif child in shown:
            source, target = boxes[parent], boxes[child]
            parts.append(_arrow(left - COLUMN_GAP + 2, source.y, _entrance(target), target.y))
            arriving.setdefault(source.y, []).append(parent)
    for parent, children in leaving.items():
        box = shown[parent]
        parts.append(_arrow(box.x + NODE_WIDTH // 2, box.y, right + MARGIN, box.y))
        parts.append(_signpost(right + MARGIN + 16, box.y, "to", children))
    parts += [_signpost(left - 33, y, "from", parents) for y, parents in arriving.items()]
    levels = [*arriving, *(box.y for box in shown.values())]
    return "".join([*parts, *map(_node, shown.values())]), levels


def _closed_up(layout: ChainLayout, left: int, right: int) -> dict[str, Box]:
    """A line's steps and their parents, without the rows that only other lines need."""
    names = [name for name, box in layout.boxes.items() if left <= box.x < right]
    names += [parent for parent, child in layout.edges if child in names]
    boxes = {name: layout.boxes[name] for name in names}
    rows = sorted({box.y for box in boxes.values()})
    return {
        name: replace(box, y=rows.index(box.y) * (NODE_HEIGHT + ROW_GAP))
        for name, box in boxes.items()
    }


def _signpost(x: int, y: int, word: str, steps: list[str]) -> str:
    names = list(dict.fromkeys(steps))
    lines = [word, *(names if len(names) <= 3 else [*names[:2], "…"])]
    return f'<g fill="{LOOKS["dead_end"].text}">{_texts(x, y, lines)}</g>'


def _entrance(box: Box) -> int:
    return box.x - NODE_WIDTH // 2


def _edge(source: Box, target: Box) -> str:
    return _arrow(source.x + NODE_WIDTH // 2, source.y, _entrance(target), target.y)


def _arrow(start: int, start_y: int, end: int, end_y: int) -> str:
    turn = end - COLUMN_GAP // 2 - 2
    return (
        f'<path d="M{start} {start_y}H{turn}V{end_y}H{end - 5}" fill="none" '
        f'stroke="{EDGE_COLOUR}" stroke-width="1.3"/>'
        f'<path d="M{end} {end_y}l-7 -3.5v7z" fill="{EDGE_COLOUR}"/>'
    )


def _texts(x: int, y: int, lines: list[str]) -> str:
    first = y + 4 - LINE_HEIGHT * (len(lines) - 1) / 2
    return "".join(
        f'<text x="{x}" y="{first + LINE_HEIGHT * number}">{escape(line)}</text>'
        for number, line in enumerate(lines)
    )


def _node(box: Box) -> str:
    look = LOOKS[box.step["status"]]
    dashes = ' stroke-dasharray="4 3"' if look.dashed else ""
    return (
        f'<rect x="{box.x - NODE_WIDTH // 2}" y="{box.y - NODE_HEIGHT // 2}" width="{NODE_WIDTH}" '
        f'height="{NODE_HEIGHT}" rx="7" fill="{look.fill}" stroke="{look.border}"{dashes}/>'
        f'<g fill="{look.text}">{_texts(box.x, box.y, box.lines)}</g>'
    )
