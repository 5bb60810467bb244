"""A snapshot's charts, drawn with matplotlib. Import this module late: matplotlib is slow to load.

Backgrounds are clear and the ink is a middle grey, so one picture suits light and dark pages.
"""

import io
import json
import math
import re
import warnings
from datetime import datetime
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise
from statistics import median
from threading import Lock
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from agentgraph_lab.chain import Style
from agentgraph_lab.report.labels import FONT, wrapped
from agentgraph_lab.report.numbers import format_number
from agentgraph_lab.report.snapshot import ChartData

INK, LEVEL, UP, DOWN = "#747c88", "#9aa5b4", "#3b82d6", "#dd6b3d"
LEVEL_BAR = f"{INK}70"
WIDE_SCRIPT_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)
_saving = Lock()


class ChartFigure(Figure):
    def _repr_png_(self) -> bytes:
        """Without this, a notebook shows figures only once pyplot has been imported."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130)
        return picture.getvalue()


def chart_figure(chart: ChartData) -> Figure:
    rows = 0 if chart["kind"] == "series" else len(chart["values"])
    least = 1 if chart["kind"] in ("bars", "levels") else 1.85
    figure = ChartFigure((4.9, max(least, 0.45 + 0.22 * rows)), layout="constrained")
    figure.patch.set_alpha(0)
    title = "\n".join(wrapped(chart["title"], 58, 2))
    figure.suptitle(title, x=0.01, ha="left", **_font(9.5, weight="bold"))
    axes = figure.add_subplot(facecolor="none")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.grid(False)
    if all(value is None for value in chart["values"]):
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No values", ha="center", **_font())
    else:
        kinds = {"waterfall": _waterfall, "series": _series, "bars": _bars, "levels": _levels}
        kinds[chart["kind"]](axes, chart)
    return figure


def chart_svg(chart: ChartData) -> str:
    """Text stays text, so the reader's own fonts draw any script."""
    return _svg(json.dumps(chart))


@lru_cache(maxsize=64)
def _svg(chart: str) -> str:
    picture = io.StringIO()
    # These two have no per-figure setting. The salt makes equal charts equal text.
    settings = rc_context({"svg.fonttype": "none", "svg.hashsalt": "agentgraph"})
    with _saving, settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        chart_figure(json.loads(chart)).savefig(picture, format="svg")
    svg = picture.getvalue()
    svg = re.sub(r"<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return re.sub(r"\s*(<[^>]+>)\s*", lambda tag: _compact(tag[1]), svg)


def _compact(tag: str) -> str:
    tag = re.sub(r'^<g id="[^"]*"', "<g", " ".join(tag.split()))
    tag = re.sub(r"font-family: [^;\"]+", f"font-family: {FONT}", tag)
    return re.sub(r"(\.\d\d)\d+\b(?![a-f])", r"\1", tag)


@cache
def _families() -> list[str]:
    """Only installed fonts, since matplotlib complains of each that it cannot find."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in WIDE_SCRIPT_FONTS if name in installed][:1]]


def _font(size: float = 9, **more: Any) -> dict[str, Any]:
    literal = {"parse_math": False, "usetex": False}
    return {"fontsize": size, "color": INK, "fontfamily": _families(), **literal, **more}


def _signed(value: float | None, style: Style) -> str:
    return ("+" if value and value > 0 else "") + format_number(value, style)


def _distinct(values: list[float | None], style: Style) -> list[str]:
    """With as many digits as it takes to tell different values apart."""
    for digits in range(5):
        texts = [format_number(value, style, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts


def _rows(axes: Axes, labels: list[str], ends: list[float], texts: list[str]) -> None:
    """Name each horizontal bar on the left, and give its value where it ends on the right."""
    lines = 2 if len(labels) <= 4 else 1
    names = ["\n".join(wrapped(label, 30, lines)) for label in labels]
    axes.set_yticks(range(len(names)), names, **_font())
    axes.set_ylim(len(names) - 0.45, -0.55)
    axes.set_xticks([])
    for row, (end, text) in enumerate(zip(ends, texts, strict=True)):
        axes.annotate(text, (end, row), (4, 0), textcoords="offset points", va="center", **_font())


def _bars(axes: Axes, chart: ChartData) -> None:
    values = [value or 0 for value in chart["values"]]
    colours = [DOWN if value < 0 else UP for value in values]
    axes.barh(range(len(values)), values, 0.62, color=colours, linewidth=0)
    axes.axvline(0, color=INK, linewidth=0.7)
    texts = [_signed(value, chart["style"]) for value in chart["values"]]
    _rows(axes, chart["labels"], [max(value, 0) for value in values], texts)


def _levels(axes: Axes, chart: ChartData) -> None:
    values = [value or 0 for value in chart["values"]]
    marked = chart["marked"] or range(len(values))
    colours = [UP if row in marked else LEVEL_BAR for row in range(len(values))]
    axes.barh(range(len(values)), values, 0.62, color=colours, linewidth=0)
    axes.axvline(0, color=INK, linewidth=0.7)
    ends = [max(value, 0) for value in values]
    for row, (low, high) in enumerate(chart.get("ranges", [])):
        if low is not None and high is not None:
            axes.plot([low, high], [row, row], color=INK, linewidth=1.2, marker="|")
            ends[row] = max(ends[row], high)
    _rows(axes, chart["labels"], ends, _distinct(chart["values"], chart["style"]))


def _waterfall(axes: Axes, chart: ChartData) -> None:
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
    first, last = _distinct([given[0], given[-1]], style)
    changes = [_signed(v, "points" if style == "percent" else style) for v in given[1:-1]]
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
    note = f"// axis cut: bars start at {format_number(origin, style)}, not 0"
    axes.set_xlabel(note, loc="left", labelpad=1, **_font(8))


def _series(axes: Axes, chart: ChartData) -> None:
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
        text.set(text=wrapped(name, 30, 1)[0], **_font(8.5))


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
    low, high = axes.get_ylim()
    locator = MaxNLocator(5, steps=[1, 2, 5, 10])
    ticks = [float(t) for t in locator.tick_values(low, high) if low <= t <= high]
    axes.set_yticks(ticks, _distinct([round(tick, 12) for tick in ticks], style), **_font(8.5))
    axes.grid(axis="y", color=INK, alpha=0.2, linewidth=0.6)
    shown = range(len(times) - 1, -1, -math.ceil(len(times) / 5))
    form = _time_format(times)
    names = [form.format(times[point]) for point in shown]
    axes.set_xticks([places[point] for point in shown], names, **_font(8.5))


def _time_format(times: list[datetime]) -> str:
    if any(time.hour or time.minute for time in times):
        one_day = times[0].date() == times[-1].date()
        return "{0:%H:%M}" if one_day else "{0.day} {0:%b %H:%M}"
    if len(times) > 1 and all(time.day == 1 for time in times):
        return "{0:%Y}" if all(time.month == 1 for time in times) else "{0:%b %Y}"
    return "{0.day} {0:%b}" if times[0].year == times[-1].year else "{0.day} {0:%b %Y}"
