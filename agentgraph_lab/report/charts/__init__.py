"""A snapshot's charts, drawn with matplotlib. Import this module late: matplotlib is slow to load.

Backgrounds are clear and the ink is a middle grey, so one picture suits light and dark pages.
"""

import io
import json
import re
import warnings
from functools import lru_cache
from threading import Lock

from matplotlib import rc_context
from matplotlib.figure import Figure

from agentgraph_lab.report.charts.bars import draw_bars, draw_cycle, draw_levels, draw_waterfall
from agentgraph_lab.report.charts.lines import draw_course, draw_lines, draw_series
from agentgraph_lab.report.charts.style import font
from agentgraph_lab.report.labels import FONT, wrapped
from agentgraph_lab.report.snapshot import ChartData
from agentgraph_lab.report.voice import as_worded

_IN_ROWS = {"waterfall": draw_waterfall, "bars": draw_bars, "levels": draw_levels}
_ACROSS = {"series": draw_series, "course": draw_course, "lines": draw_lines, "cycle": draw_cycle}
_saving = Lock()


class ChartFigure(Figure):
    def _repr_png_(self) -> bytes:
        """Without this, a notebook shows figures only once pyplot has been imported."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130)
        return picture.getvalue()


def chart_figure(chart: ChartData) -> Figure:
    rows = len(chart["values"]) if chart["kind"] in _IN_ROWS else 0
    least = {"bars": 1, "levels": 1, "course": 2.2, "lines": 2.3}.get(chart["kind"], 1.85)
    figure = ChartFigure((4.9, max(least, 0.45 + 0.22 * rows)), layout="constrained")
    figure.patch.set_alpha(0)
    title = "\n".join(wrapped(chart["title"], 58, 2))
    figure.suptitle(title, x=0.01, ha="left", **font(9.5, weight="bold"))
    axes = figure.add_subplot(facecolor="none")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.grid(False)
    if all(value is None for value in chart["values"]):
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No values", ha="center", **font())
    else:
        with as_worded(chart.get("language")):
            (_IN_ROWS | _ACROSS)[chart["kind"]](axes, chart)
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
