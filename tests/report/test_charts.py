import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from report.example_snapshot import HOSTILE, chart

from agentgraph_lab.report.charts import chart_figure, chart_svg

pytestmark = pytest.mark.filterwarnings("error")


def texts(data):
    tree = ElementTree.fromstring(chart_svg(data))
    return [node.text for node in tree.iter("{http://www.w3.org/2000/svg}text")]


def bars(data):
    patches = chart_figure(data).axes[0].patches
    return [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in patches]


def test_a_waterfall_steps_from_one_level_to_the_other():
    data = chart("waterfall", ["Feb", "West", "East", "Mar"], [100, -60, 15, 55])
    assert bars(data) == [(0, 100), (100, 40), (40, 55), (0, 55)]
    assert {"100", "−60", "+15", "55"} <= set(texts(data))
    assert not any("axis cut" in text for text in texts(data))


@pytest.mark.parametrize("sign", [1, -1])
def test_small_changes_get_a_cut_axis_that_says_so(sign):
    data = chart("waterfall", ["Feb", "West", "Mar"], [sign * v for v in (10_000, -20, 9_980)])
    assert bars(data)[0] == (sign * 9_960, sign * 10_000)
    assert any("axis cut" in text and "9,960" in text for text in texts(data))


def test_changes_in_a_rate_are_points():
    data = chart("waterfall", ["Feb", "West", "Mar"], [0.2, 0.05, 0.25], style="percent")
    assert {"20%", "+5 points", "25%"} <= set(texts(data))


def test_a_series_names_its_periods_and_closes_up_a_year_between_them():
    days = [f"{year}-03-{day:02}" for year in (2023, 2024) for day in range(1, 11)]
    legend = {"baseline": "March 2023", "current": "March 2024"}
    groups = ["baseline"] * 10 + ["current"] * 10
    data = chart("series", days, [*range(19), None], groups=groups, legend=legend, marked=[12])
    assert {"March 2023", "March 2024", "10 Mar 2024"} <= set(texts(data))
    assert chart_figure(data).axes[0].get_xlim()[1] < 25


@pytest.mark.parametrize("label", ["$5 and $6", "<b>x</b> & y", "华东地区", r"$\frac{$", "v1.2345"])
@pytest.mark.parametrize("kind", ["bars", "waterfall"])
def test_labels_stay_text(kind, label):
    assert texts(chart(kind, [label, "b\x00"], [1, -2], title=label)).count(label) == 2


def test_a_legend_stays_text():
    legend = {"current": "_$a$ 三月"}
    data = chart("series", ["2024-03-01"], [1], groups=["current"], legend=legend, title=HOSTILE)
    assert {"_$a$ 三月", HOSTILE} <= set(texts(data))


@pytest.mark.parametrize("kind", ["waterfall", "series", "bars"])
@pytest.mark.parametrize("values", [[], [None], [0], [0, 0], [5, None, 5], [1e15, -1e-9, 1e15]])
def test_odd_values_are_drawn(kind, values):
    labels = [f"2024-0{month + 1}-01" for month in range(len(values))]
    assert "Revenue" in texts(chart(kind, labels, values))


def test_drawing_leaves_matplotlib_as_it_was():
    before = matplotlib.rcParams.copy()
    chart_svg(chart("bars", ["untouched"], [1]))
    assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_matplotlib_loads_late_and_pyplot_never():
    code = f"""
import sys, agentgraph_lab.report.html
assert "matplotlib" not in sys.modules
from agentgraph_lab.report.charts import chart_svg
chart_svg({chart("bars", ["a"], [1])!r})
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("count", [1, 2, 20])
def test_levels_name_each_bar_and_reach_the_end_of_its_range(count):
    labels, ranges = [f"store {n}" for n in range(count)], [[4, 9]] * count
    data = chart("levels", labels, [5] * count, ranges=ranges)
    assert set(labels) <= set(texts(data))
    assert chart_figure(data).axes[0].get_xlim()[1] >= 9


def test_a_point_left_out_of_a_course_does_not_stretch_its_axis():
    months = [f"2024-0{month}-01" for month in range(1, 5)]
    more = {"left_out": [3], "fitted": [[100, 101, 102, None]], "legend": {"left_out": "left out"}}
    data = chart("course", months, [100, 102, 101, 5], **more)
    assert "left out" in texts(data)
    assert chart_figure(data).axes[0].get_ylim()[0] > 90
