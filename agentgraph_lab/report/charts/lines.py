"""Charts over time."""

import math
from datetime import datetime
from itertools import accumulate, groupby, pairwise
from statistics import median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from agentgraph_lab.chain import Style
from agentgraph_lab.report.charts.style import DOWN, INK, LEVEL, LINES, UP, font, value_axis
from agentgraph_lab.report.labels import width, wrapped
from agentgraph_lab.report.snapshot import ChartData
from agentgraph_lab.report.voice import voice

_CHINESE_TIMES = {
    "{0.day} {0:%b %H:%M}": "{0.month}月{0.day}日 {0:%H:%M}",
    "{0:%b %Y}": "{0.year}年{0.month}月",
    "{0.day} {0:%b}": "{0.month}月{0.day}日",
    "{0.day} {0:%b %Y}": "{0.year}年{0.month}月{0.day}日",
}


def draw_series(axes: Axes, chart: ChartData) -> None:
    times = [datetime.fromisoformat(label) for label in chart["labels"]]
    values = [math.nan if value is None else value for value in chart["values"]]
    groups = chart["groups"] or [""] * len(values)
    places, breaks = _places(times)
    for start, end in pairwise([0, *breaks, len(values)]):
        axes.plot(places[start:end], values[start:end], color=LEVEL, linewidth=1.2)
    lines = {}
    for group, members in groupby(range(len(values)), groups.__getitem__):
        points = list(members)
        xs, ys = [places[point] for point in points], [values[point] for point in points]
        crowded = len(points if group else values) > 40
        (lines[group],) = axes.plot(
            xs,
            ys,
            color=UP if group == "current" else INK if group else LEVEL,
            linewidth=1.5 if group else 0,
            marker="" if crowded else "s" if group == "baseline" else "o",
            markersize=6 if len(points) == 1 and group else 3,
            markeredgewidth=0,
        )
        if group == "current":
            axes.axvspan(xs[0] - 0.5, xs[-1] + 0.5, color=UP, alpha=0.1, linewidth=0)
    marked = [places[p] for p in chart["marked"]], [values[p] for p in chart["marked"]]
    axes.plot(*marked, "o", markersize=8, markerfacecolor="none", color=DOWN, markeredgewidth=1.3)
    for point in breaks:
        axes.axvline(places[point] - 1.5, color=INK, linewidth=0.7, linestyle=":")
    _series_axes(axes, chart["style"], times, places)
    if named := {lines[group]: name for group, name in chart["legend"].items() if group in lines}:
        _legend(axes, named)


def _legend(axes: Axes, names: dict[Line2D, str]) -> None:
    above: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
    legend = axes.legend(names, [" "] * len(names), ncols=3, frameon=False, fontsize=8, **above)
    # Set afterwards, since matplotlib hides a label that begins with an underscore.
    for text, name in zip(legend.get_texts(), names.values(), strict=True):
        text.set(text=wrapped(name, 30, 1)[0], **font(8.5))


def _places(times: list[datetime]) -> tuple[list[float], list[int]]:
    """Positions in units of the usual interval, and the points that follow a long gap.

    Such a gap, as between a month and the same month a year on, is closed up.
    """
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    usual = (median(gaps) if gaps else 0) or 1
    long = max(6 * usual, sum(gaps) / 5)
    breaks = [point + 1 for point, gap in enumerate(gaps) if gap > long]
    return list(accumulate((3 if gap > long else gap / usual for gap in gaps), initial=0.0)), breaks


def _series_axes(axes: Axes, style: Style, times: list[datetime], places: list[float]) -> None:
    axes.margins(x=0.02, y=0.14)
    value_axis(axes, style)
    form = _time_format(times)
    form = _CHINESE_TIMES.get(form, form) if voice().language == "zh" else form
    room = 4 if width(form.format(times[-1])) > 9 else 5
    shown = range(len(times) - 1, -1, -math.ceil(len(times) / room))
    names = [form.format(times[point]) for point in shown]
    axes.set_xticks([places[point] for point in shown], names, **font(8.5))


def _time_format(times: list[datetime]) -> str:
    if any(time.hour or time.minute for time in times):
        one_day = times[0].date() == times[-1].date()
        return "{0:%H:%M}" if one_day else "{0.day} {0:%b %H:%M}"
    if len(times) > 1 and all(time.day == 1 for time in times):
        return "{0:%Y}" if all(time.month == 1 for time in times) else "{0:%b %Y}"
    return "{0.day} {0:%b}" if times[0].year == times[-1].year else "{0.day} {0:%b %Y}"


def draw_course(axes: Axes, chart: ChartData) -> None:
    times = [datetime.fromisoformat(label) for label in chart["labels"]]
    places = [float(place) for place in range(len(times))]
    values, left_out = _plotted(chart["values"]), chart.get("left_out", [])
    kept = [math.nan if point in left_out else value for point, value in enumerate(values)]
    dots: dict[str, Any] = {"marker": "o", "markersize": 3 if len(times) <= 60 else 1.5, "mew": 0}
    drawn = {"values": axes.plot(places, kept, color=LEVEL, linewidth=1.1, **dots)[0]}
    for stretch in chart.get("fitted", []):
        (drawn["fitted"],) = axes.plot(places, _plotted(stretch), color=UP, linewidth=1.8)
    if marked := chart["marked"]:
        heights = [values[point] for point in marked]
        (drawn["marked"],) = axes.plot(marked, heights, "o", color=DOWN, markerfacecolor="none")
    if left_out:
        # Along the foot: at its own height, part of a total would look like a fall.
        foot, heights = axes.get_xaxis_transform(), [0.03] * len(left_out)
        (drawn["left_out"],) = axes.plot(left_out, heights, "x", color=INK, transform=foot)
    _series_axes(axes, chart["style"], times, places)
    if named := {drawn[key]: name for key, name in chart["legend"].items() if key in drawn}:
        _legend(axes, named)


def draw_lines(axes: Axes, chart: ChartData) -> None:
    times = [datetime.fromisoformat(label) for label in chart["labels"]]
    places = [float(place) for place in range(len(times))]
    named = {}
    for (name, values), (colour, dashes) in zip(
        chart.get("lines", {}).items(), LINES, strict=False
    ):
        (line,) = axes.plot(places, _plotted(values), color=colour, linestyle=dashes, linewidth=1.3)
        named[line] = wrapped(name, 16, 1)[0]
    _series_axes(axes, chart["style"], times, places)
    _legend(axes, named)


def _plotted(values: list[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]
