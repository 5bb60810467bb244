"""Charts made of bars."""

import math
from itertools import accumulate

from matplotlib.axes import Axes

from agentgraph_lab.chain import Style, say
from agentgraph_lab.report.charts.style import (
    DOWN,
    INK,
    LEVEL_BAR,
    UP,
    distinct,
    font,
    signed,
    value_axis,
)
from agentgraph_lab.report.labels import wrapped
from agentgraph_lab.report.numbers import format_number
from agentgraph_lab.report.prose import plain
from agentgraph_lab.report.snapshot import ChartData


def _rows(axes: Axes, labels: list[str], ends: list[float], texts: list[str]) -> None:
    """Name each horizontal bar on the left, and give its value where it ends on the right."""
    lines = 2 if len(labels) <= 4 else 1
    names = ["\n".join(wrapped(label, 30, lines)) for label in labels]
    axes.set_yticks(range(len(names)), names, **font())
    axes.set_ylim(len(names) - 0.45, -0.55)
    axes.set_xticks([])
    for row, (end, text) in enumerate(zip(ends, texts, strict=True)):
        axes.annotate(text, (end, row), (4, 0), textcoords="offset points", va="center", **font())


def draw_bars(axes: Axes, chart: ChartData) -> None:
    values = [value or 0 for value in chart["values"]]
    colours = [DOWN if value < 0 else UP for value in values]
    axes.barh(range(len(values)), values, 0.62, color=colours, linewidth=0)
    axes.axvline(0, color=INK, linewidth=0.7)
    texts = [signed(value, chart["style"]) for value in chart["values"]]
    _rows(axes, chart["labels"], [max(value, 0) for value in values], texts)


def draw_levels(axes: Axes, chart: ChartData) -> None:
    values = [value or 0 for value in chart["values"]]
    marked = chart["marked"] or range(len(values))
    # A pale bar lets its interval show through.
    strong = f"{UP}80" if chart.get("ranges") else UP
    colours = [strong if row in marked else LEVEL_BAR for row in range(len(values))]
    axes.barh(range(len(values)), values, 0.62 if values[1:] else 0.35, color=colours, linewidth=0)
    axes.axvline(0, color=INK, linewidth=0.7)
    ends = [max(value, 0) for value in values]
    for row, (low, high) in enumerate(chart.get("ranges", [])):
        if low is not None and high is not None:
            axes.plot([low, high], [row, row], color=INK, linewidth=1.2, marker="|")
            ends[row] = max(ends[row], high)
    _rows(axes, chart["labels"], ends, distinct(chart["values"], chart["style"]))


def draw_waterfall(axes: Axes, chart: ChartData) -> None:
    style, given = chart["style"], chart["values"]
    values = [value or 0 for value in given]
    levels = [*accumulate(values[:-1]), values[-1]]
    origin = _origin(levels)
    starts = [origin, *levels[:-2], origin][: len(levels)]
    colours = [LEVEL_BAR, *(DOWN if change < 0 else UP for change in values[1:-1]), LEVEL_BAR]
    lengths = [level - start for level, start in zip(levels, starts, strict=True)]
    axes.barh(range(len(levels)), lengths, 0.62, left=starts, color=colours, linewidth=0)
    for row, level in enumerate(levels[:-1]):
        axes.plot([level, level], [row - 0.31, row + 1.31], color=INK, linewidth=0.6)
    first, last = distinct([given[0], given[-1]], style)
    changes = [signed(v, "points" if style == "percent" else style) for v in given[1:-1]]
    ends = [max(pair) for pair in zip(starts, levels, strict=True)]
    _rows(axes, chart["labels"], ends, [first, *changes, last][: len(levels)])
    if origin:
        _mark_break(axes, origin, [0, len(levels) - 1], style)


def _origin(levels: list[float]) -> float:
    """Where the level bars start: at 0, unless that would leave the changes too thin to see."""
    low, high = min(levels), max(levels)
    spread, nearest = high - low, min(low, high, key=abs)
    if low * high <= 0 or not spread or spread > 0.4 * abs(nearest):
        return 0
    unit = 10.0 ** math.floor(math.log10(spread))
    return math.copysign(math.floor((abs(nearest) - 0.6 * spread) / unit) * unit, nearest)


def _mark_break(axes: Axes, origin: float, rows: list[int], style: Style) -> None:
    place = 0.05 if origin > 0 else 0.95
    for row in rows:
        for shift in (0, 0.018):
            axes.plot(
                [place + shift - 0.01, place + shift + 0.01],
                [row + 0.42, row - 0.42],
                color=INK,
                linewidth=1.1,
                transform=axes.get_yaxis_transform(),
            )
    note = plain(say("chart.axis_cut", origin=format_number(origin, style)))
    axes.set_xlabel(note, loc="left", labelpad=1, **font(8))


def draw_cycle(axes: Axes, chart: ChartData) -> None:
    values = [value or 0 for value in chart["values"]]
    colours = [UP if place in chart["marked"] else LEVEL_BAR for place in range(len(values))]
    axes.bar(range(len(values)), values, 0.7, color=colours, linewidth=0)
    shown = range(0, len(values), math.ceil(len(values) / 12))
    axes.set_xticks(shown, [wrapped(chart["labels"][p], 5, 1)[0] for p in shown], **font(8.5))
    value_axis(axes, chart["style"])
