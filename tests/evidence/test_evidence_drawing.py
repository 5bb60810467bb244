import json
from itertools import combinations
from xml.etree import ElementTree

import pytest
from evidence.graphs import entity, graph, link, ring, tangle
from relay import CHINESE, HOSTILE, PATH
from report.example_snapshot import snapshot

from agentgraph_lab.report.entities.folding import folded
from agentgraph_lab.report.entities.graph_svg import graph_strips, legend_svg
from agentgraph_lab.report.entities.layout import lay_out
from agentgraph_lab.report.entities.looks import lines_of, looks_of
from agentgraph_lab.report.entities.timeline_svg import timeline_strips
from agentgraph_lab.report.export.saved import checked
from agentgraph_lab.report.html import render_investigation, saved_form


def counted(shown):
    return sum(e.get("count", 1) for e in shown["entities"])


def texts(svg):
    return [e.text for e in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_large_fan_keeps_its_heaviest_and_counts_the_rest():
    leaves = [f"leaf {n}" for n in range(500)]
    whole = graph(
        [entity("hub", "start"), *map(entity, leaves)],
        [link("hub", leaf, main=n == 0, weight=n) for n, leaf in enumerate(leaves)],
    )
    shown = folded(whole, 150)
    *named, more = shown["entities"]
    assert [e["id"] for e in named] == ["hub", leaves[0], *leaves[-4:]]
    assert lines_of(more) == ["495 more"]
    assert (shown["links"][-1]["source"], shown["links"][-1]["target"]) == ("hub", more["id"])


@pytest.mark.parametrize(("seed", "most"), [(0, 150), (1, 150), (2, 20), (3, 9)])
def test_the_limit_keeps_the_main_path_and_loses_no_count(seed, most):
    whole = tangle(2000, seed)
    shown = folded(whole, most)
    ids = {e["id"] for e in shown["entities"]}
    assert len(ids) == len(shown["entities"]) <= most
    assert counted(shown) == 2000
    assert all(main in shown["links"] for main in whole["links"] if main["main"])
    assert all({each["source"], each["target"]} <= ids for each in shown["links"])
    assert len(shown["events"]) + shown["events_left_out"] == 2000
    assert shown["events"][:8] == whole["events"][:8]


@pytest.mark.parametrize("most", [1, 2, 150])
def test_a_main_path_beyond_the_limit_is_cut_and_says_so(most):
    shown = folded(ring(400), most)
    assert len(shown["entities"]) <= most
    assert counted(shown) == 400
    assert graph_strips(shown, lay_out(shown))


@pytest.mark.parametrize("whole", [ring(1), ring(2), ring(5), tangle(30), tangle(150, 1, 1)])
def test_names_neither_overlap_nor_leave_the_page(whole):
    drawing = lay_out(whole)
    areas = [drawing.area(e["id"], lines_of(e)) for e in whole["entities"]]
    assert drawing.width <= 1060
    for left, top, right, bottom in areas:
        assert 0 <= left < right <= drawing.width + 4
        assert 0 <= top < bottom <= drawing.height
    for a, b in combinations(areas, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    assert len(drawing.strokes) == len({(e["source"], e["target"]) for e in whole["links"]})


def test_hard_names_stay_text_and_a_path_keeps_its_end():
    names = [HOSTILE, PATH, CHINESE, "nul\0byte"]
    event = {"time": 1, "entity": PATH, "type": "<b>", "text": HOSTILE, "lane": "a & b"}
    shown = graph(
        [entity(n, type="<b>") for n in names], [link(PATH, CHINESE, label="<i>")], [event]
    )
    shown["colors"] = {"<b>": '"/><script>'}
    [svg] = graph_strips(shown, lay_out(shown))
    assert {"<img src=x", "…\\stage-two.dll", CHINESE[:9], "nul byte", "<i>"} <= set(texts(svg))
    assert "script" not in svg
    assert texts(legend_svg(shown)) == ["<b>"]
    assert texts(timeline_strips(shown)[0].svg) == ["a & b", "step 1", HOSTILE]


def test_each_type_has_a_shape_of_its_own_and_the_workspace_chooses_first():
    types = ["gadget", "process", "account", "host", "file", "ip"]
    shown = graph([entity(type, type=type) for type in types], [])
    shown |= {"shapes": {"gadget": "round-rectangle"}, "colors": {"gadget": "#123456"}}
    looks = looks_of(shown)
    assert (looks["gadget"].shape, looks["gadget"].colour) == ("rectangle", "#123456")
    assert len({look.shape for look in looks.values()}) == len(types)


def test_the_largest_graph_fits_a_notebook_and_opens_again():
    whole = snapshot(evidence=folded(tangle(3000, extra=2), 150))
    saved = saved_form(whole)
    stored = json.dumps([saved, render_investigation(saved)], indent=1, ensure_ascii=False)
    assert len(stored.encode()) < 300_000
    assert counted(saved["evidence"]) == 3000
    assert sum(each["main"] for each in saved["evidence"]["links"]) == 7
    assert checked(json.loads(stored)[0])["evidence"] == saved["evidence"]


def test_a_chinese_run_has_chinese_labels():
    page = render_investigation(snapshot(evidence=ring(3), language="zh"))
    assert "证据图" in page
    assert "时间线" in page


def test_a_long_main_path_runs_straight_down_in_order():
    whole = tangle(30, extra=0)
    places = [lay_out(whole).centres[e["id"]] for e in whole["entities"][:8]]
    assert len({x for x, _ in places}) == 1
    assert places == sorted(set(places))
