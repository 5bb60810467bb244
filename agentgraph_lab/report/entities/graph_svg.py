"""An evidence graph and its legend as SVG."""

import math
from collections.abc import Iterable, Mapping
from html import escape
from itertools import pairwise

from agentgraph_lab.report.entities.layout import Drawing, Stroke
from agentgraph_lab.report.entities.looks import (
    LINK,
    MAIN,
    MARKS,
    MUTED,
    PAGE,
    RADIUS,
    TEXT,
    Look,
    lines_of,
    looks_of,
    main_ids,
    type_name,
)
from agentgraph_lab.report.entities.routes import LETTER, LINE, Point
from agentgraph_lab.report.labels import FONT, width, wrapped
from agentgraph_lab.report.prose import messages
from agentgraph_lab.report.snapshot import EntityData, EvidenceData

# A taller drawing comes in strips, between which a page can break.
TALLEST, STRIP = 640, 320
LEGEND_WIDTH = 640
FADED = 0.55
ARROWS = "".join(
    f'<marker id="{name}" orient="auto" markerUnits="userSpaceOnUse" overflow="visible">'
    f'<path d="M6 0l-8 -4v8z" fill="{colour}"/></marker>'
    for name, colour in (("l", LINK), ("m", MAIN))
)
STYLE = (
    f"text{{fill:{TEXT};stroke:{PAGE};stroke-width:3;stroke-linejoin:round;paint-order:stroke}}"
    f".l,.m{{fill:none}}.l{{stroke:{LINK};marker-end:url(#l)}}"
    f".m{{stroke:{MAIN};marker-end:url(#m)}}.b{{font-weight:700}}.q{{fill:{MUTED}}}"
    f".L,.M{{font-size:10px;text-anchor:middle;fill:{MUTED};stroke-width:5}}.M{{fill:{MAIN}}}"
    f".c{{text-anchor:middle}}use{{stroke:{MUTED}}}.p{{stroke:{MAIN};stroke-width:2.2}}"
    f".d{{stroke-dasharray:3 2;fill-opacity:.35}}.f{{opacity:{FADED}}}"
)


def svg(parts: Iterable[str], looks: Mapping[str, Look], size: Point, top: float = 0) -> str:
    """It has a white ground, so that it reads on any page."""
    shapes = "".join(
        f'<polygon id="t{number}" fill="{look.colour}" points="'
        + " ".join(f"{x * RADIUS:.1f},{y * RADIUS:.1f}" for x, y in look.corners)
        + '"/>'
        for number, look in enumerate(looks.values())
    )
    wide, high = size
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{wide}" height="{high}" '
        f'viewBox="0 {top} {wide} {high}" font-family="{FONT}" font-size="11" '
        f'style="background:{PAGE}"><style>{STYLE}</style><defs>{ARROWS}{shapes}</defs>'
        f"{''.join(parts)}</svg>"
    )


def symbol(looks: Mapping[str, Look], type: str, at: Point, kind: str = "", size: float = 1) -> str:
    x, y = at
    place = f'x="{x}" y="{y}"' if size == 1 else f'transform="translate({x} {y})scale({size})"'
    return f'<use href="#t{list(looks).index(type)}" {place} class="{kind}"/>'


def text(words: str, at: Point, kind: str = "") -> str:
    return f'<text x="{at[0]}" y="{at[1]}" class="{kind}">{escape(words)}</text>'


def graph_strips(graph: EvidenceData, drawing: Drawing) -> list[str]:
    looks, main = looks_of(graph), main_ids(graph)
    # Each with the heights that it spans.
    parts = [([y for _, y in stroke.points], _curve(stroke)) for stroke in drawing.strokes]
    for stroke in (stroke for stroke in drawing.strokes if stroke.label):
        x, y = stroke.label_at
        parts.append(([y], text(stroke.label, (x, y + 3), "M" if stroke.main else "L")))
    for entity in graph["entities"]:
        drawn = _node(entity, drawing, looks, entity["id"] in main)
        parts.append(([drawing.centres[entity["id"]][1]], drawn))
    return [
        svg(
            (part for ys, part in parts if min(ys) < bottom + 40 and max(ys) > top - 40),
            looks,
            (drawing.width, bottom - top),
            top,
        )
        for top, bottom in pairwise(_cuts(drawing))
    ]


def _cuts(drawing: Drawing) -> list[int]:
    """Just above a row of nodes, where no text stands."""
    cuts = [0]
    if drawing.height > TALLEST:
        for y in sorted({int(y) - RADIUS - 8 for _, y in drawing.centres.values()}):
            cuts += [y] if y - cuts[-1] >= STRIP else []
    return [*cuts, drawing.height]


def towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / (math.dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _curve(stroke: Stroke) -> str:
    """As Cytoscape draws it: through the middle between each two steering points."""
    first, *steering, last = stroke.points
    middles = [((x + to_x) / 2, (y + to_y) / 2) for (x, y), (to_x, to_y) in pairwise(steering)]
    x, y = towards(first, steering[0], RADIUS - 3)
    ends = [*middles, towards(last, steering[-1], RADIUS + 6)]
    bends = "".join(
        f"Q{x:.0f} {y:.0f} {to_x:.0f} {to_y:.0f}"
        for (x, y), (to_x, to_y) in zip(steering, ends, strict=True)
    )
    kind = "m" if stroke.main else "l"
    return f'<path d="M{x:.0f} {y:.0f}{bends}" class="{kind}" stroke-width="{stroke.thickness}"/>'


def _node(entity: EntityData, drawing: Drawing, looks: Mapping[str, Look], main: bool) -> str:
    (x, y), state, lines = drawing.centres[entity["id"]], entity["state"], lines_of(entity)
    faded = state == "background" and not main
    kind = "d" if state == "more" else "p" if main else "f" if faded else ""
    drawn = symbol(looks, entity["type"], (x, y), kind)
    if state in MARKS:
        drawn = f'<circle cx="{x}" cy="{y}" r="{RADIUS + 6}" fill="{MAIN}" opacity=".2"/>{drawn}'
    if beside := entity["id"] in drawing.beside:
        x, y = x + RADIUS + 7, y + 4 - LINE // 2 * (len(lines) - 1)
    else:
        y += RADIUS + LINE + 2
    style = "c " * (not beside) + ("b" if state in MARKS else "q" if faded else "")
    return drawn + "".join(text(line, (x, y + LINE * n), style) for n, line in enumerate(lines))


def legend_svg(graph: EvidenceData) -> str:
    looks, states = looks_of(graph), {entity["state"] for entity in graph["entities"]}
    keys = [(symbol(looks, type, (8, 0), size=0.62), 18, type_name(type)) for type in looks]
    keys += [
        (text(mark, (2, 4)), 16, messages()[f"evidence.state.{state}"])
        for state, mark in MARKS.items()
        if state in states
    ]
    if main_ids(graph):
        line = '<path d="M0 0h16" class="m" stroke-width="2.4"/>'
        keys.append((line, 26, messages()["evidence.state.path"]))
    if "background" in states:
        faded = symbol(looks, next(iter(looks)), (8, 0), "f", 0.62)
        keys.append((faded, 18, messages()["evidence.state.background"]))
    parts, x, y, widest = [], 0, 9, 0
    for sign, indent, name in keys:
        words = wrapped(name, 24, 1)[0]
        length = round(indent + width(words) * (LETTER + 0.2) + 14)
        x, y = (0, y + 18) if x + length > LEGEND_WIDTH else (x, y)
        parts.append(f'<g transform="translate({x} {y})">{sign}{text(words, (indent, 4), "q")}</g>')
        x, widest = x + length, max(widest, x + length)
    return svg(parts, looks, (widest, y + 9))
