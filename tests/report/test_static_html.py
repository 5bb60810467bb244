from base64 import b64decode
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from report.example_snapshot import HOSTILE, chart, snapshot, step

from agentgraph_lab.report.chain_layout import chain_steps, lay_out
from agentgraph_lab.report.chain_svg import COLUMN_WIDTH, chain_svg
from agentgraph_lab.report.html import render_investigation
from agentgraph_lab.report.labels import wrapped


def page(data, **options):
    return BeautifulSoup(render_investigation(data, **options), "html.parser")


def test_the_page_holds_answer_chart_chain_and_steps():
    found = page(snapshot())
    assert found.select_one(".agl-answer").text == "Revenue fell 12.5% [s1]"
    assert found.select_one(".agl-caveats").text == "March has two more days."
    assert [image["class"] for image in found("img")] == [["agl-chart"], ["agl-chain"]]
    folds = found.select("details.agl-step")
    assert [fold.b.text for fold in folds] == ["s1", "s2", "s3", "s4", "s5", "s7", "s8", "s9"]
    assert folds[0].pre.text == "SELECT region FROM orders WHERE units < 3"
    cells = [cell.text for cell in folds[0]("td")]
    assert cells == ["West", "1,840,000.50", "1,610,000", "null", "0.1235", "7"]
    assert "First 2 of 40 rows" in folds[0].text
    assert not found(["script", "svg", "link"])


def test_a_figure_links_to_its_step_and_shows_its_calculation():
    found = page(snapshot())
    figure = found.select_one("a.agl-figure")
    assert figure["title"].splitlines() == [
        "0.12500023777 = abs((a - b) / b)",
        "a = 1,610,000: current in row 0 of step s1",
        "b = 1,840,000.5: baseline in row 0 of step s1",
    ]
    assert figure["href"] == found.select_one("a.agl-cite")["href"] == "#agl-20240402-abc-s1"
    assert found.find(id="agl-20240402-abc-s1").b.text == "s1"


@pytest.mark.parametrize(
    ("status", "badge"), [("waiting", "Waiting"), ("stopped", "Stopped"), ("failed", "Failed")]
)
def test_an_unfinished_run_is_marked(status, badge):
    assert badge in page(snapshot(status=status, outcome=None)).select_one(".agl-badge").text


def test_hostile_text_stays_text_everywhere():
    words = [{"text": HOSTILE}]
    table = {**step(1)["preview"], "columns": [HOSTILE], "rows": [[HOSTILE]]}
    fields = dict.fromkeys(["name", "title", "why", "query"], HOSTILE)
    drawing = chart("bars", [HOSTILE], [1], title=HOSTILE, prominence=1)
    entry = snapshot()["audit"][0] | dict.fromkeys(["by", "step", "detail", "after"], HOSTILE)
    found = page(
        snapshot(
            reading=HOSTILE,
            answer=words,
            caveats=[words],
            differences=[HOSTILE],
            pending={"kind": "question", "step_id": None, "text": HOSTILE, "choices": [HOSTILE]},
            steps=[step(1, verdict=words, preview=table, chart=drawing, **fields)],
            audit=[entry],
        )
    )
    assert found.text.count(HOSTILE) == 17
    assert not found.select("[onerror]")
    for image in found("img"):
        svg = ElementTree.fromstring(b64decode(image["src"].partition(",")[2]))
        assert "<img src=x" in "".join(svg.itertext())


def test_the_longest_line_is_straight_and_implied_links_are_left_out():
    layout = lay_out(chain_steps(snapshot()))
    line = [layout.boxes[name] for name in ("s1", "s3", "s5", "s8", "s9")]
    assert [box.x for box in line] == [59, 185, 311, 437, 563]
    assert {box.y for box in line} == {91}
    assert len({(box.x, box.y) for box in layout.boxes.values()}) == 8
    assert ("s1", "s5") not in layout.edges
    assert (layout.width, layout.height) == (622, 182)


def test_no_step_stands_on_a_long_link():
    steps = [step(1), step(2, [1]), step(3, [1]), step(4, [3]), step(5, [3]), step(6, [3])]
    boxes = lay_out([*steps, step(7, [2, 4])]).boxes
    assert len({boxes[name].y for name in ("s1", "s3", "s4", "s7")}) == 1
    assert boxes["s2"].y not in [boxes[name].y for name in ("s4", "s5", "s6")]


def test_the_chain_tells_a_status_in_words():
    assert "– s7 dead end" in ElementTree.fromstring(chain_svg(snapshot())).itertext()


def test_long_labels_wrap_and_end_in_an_ellipsis():
    assert wrapped("Revenue by region and by channel", 14, 2) == ["Revenue by", "region and by…"]
    assert wrapped("华东地区的收入", 8, 2) == ["华东地区", "的收入"]


@pytest.mark.parametrize(("length", "lines", "columns"), [(8, 0, 8), (9, 2, 5), (17, 3, 6)])
def test_a_long_chain_wraps_into_even_lines(length, lines, columns):
    steps = [step(number, [number - 1]) for number in range(1, length + 1)]
    picture = ElementTree.fromstring(chain_svg(snapshot(steps=steps), 8))
    assert len(picture.findall("{*}g[@class='line']")) == lines
    assert (int(picture.get("width")) + 8) // COLUMN_WIDTH == columns


def test_a_link_that_leaves_its_line_says_where_it_goes_and_where_it_came_from():
    line = [step(number, [number - 1]) for number in range(1, 9)]
    steps = [*line, step(9, [1]), step(10, [8, 9])]
    picture = ElementTree.fromstring(chain_svg(snapshot(steps=steps), 3))
    first, middle, last = (" ".join(line.itertext()) for line in picture)
    assert "to s4" in first and "to s10" in first
    assert "from s3" in middle and "to s7" in middle
    assert "from s6" in last and "from s9" in last
    # A link that only passes a line is not drawn on it.
    assert len(picture[1].findall("{*}path[@fill='none']")) == 4


@pytest.mark.parametrize(
    ("calculation", "terms", "exact"),
    [
        ("{0}", [0.1 + 0.2], "0.3"),
        ("{0}", [312140.3100000007], "312,140.31"),
        ("{0} - {1}", [1000000.3, 1000000], "0.3"),
        ("{0}", [1234567890123.45], "1,234,567,890,123.45"),
        ("{0}", [2.0**52 + 1], "4,503,599,627,370,497"),
        ("{0}", [2.5e-12], "2.5e-12"),
    ],
)
def test_an_exact_value_has_no_float_noise(calculation, terms, exact):
    cells = [{"step": "s1", "row": 0, "column": "x", "value": term} for term in terms]
    value = eval(calculation.format(*terms))
    figure = {"text": "x", "step": "s1", "value": value, "cells": cells, "calculation": calculation}
    assert page(snapshot(answer=[figure])).a["title"].split()[0] == exact
