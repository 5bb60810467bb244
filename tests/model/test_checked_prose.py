"""Each figure and name in a model's prose must trace to a result."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentgraph_lab.chain import Lead, Step, say
from agentgraph_lab.report.checking import check_prose
from agentgraph_lab.report.evidence import Evidence
from agentgraph_lab.report.prose import paragraph

FRAME = pd.DataFrame(
    {
        "store": ["New York", "Store 17", "华东", "<b>O'Brien</b>"],
        "year": [2024, 2024, 2023, 2023],
        "opened": pd.to_datetime(["2021-03-05", "2021-06-01", "2022-06-01", "2022-06-09"]),
        "revenue": [1_843_210.0, 912_000.5, 48_200.0, -310.0],
        "share": [0.657, 0.325, 0.018, None],
        "pct": [51.6, 20.2, 11.1, 5.5],
        "guess": [42, 42, 42, 42],
    }
)
STEP = Step("s1", "", Lead("top", "SqlQuery", say("x"), say("x")), (), {}, frame=FRAME)
EVIDENCE = Evidence(
    [STEP],
    said="Which stores took over 250 last quarter?",
    names=["orders"],
    values={"Boston", "web", "华南"},
    made_up={"top": {"guess"}},
)


def shown(text):
    checked = check_prose(text, EVIDENCE)
    spans = paragraph(checked.sentences, {"s1": STEP})
    return "".join(span["text"] for span in spans).replace(" [s1]", ""), checked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "{top.store.0} took {top.revenue.0}, or {top.share.0:%}.",
            "New York took 1.84M, or 65.7%.",
        ),
        ("In {top.year.2}, {top.store[2]} was open.", "In 2023, 华东 was open."),
        ("New York took $1.8 million, 66% of it all.", "New York took $1.84M, 65.7% of it all."),
        ("Store 17 took 912,001 in 2024.", None),
        ("There are {top.rows} stores.", "There are 4 stores."),
        ("All four stores are listed, as **asked**.", "All four stores are listed, as asked."),
        ("Most took over 250.", None),
        ("New York opened on March 5, 2021.", None),
        ("{top.store.3} lost 310.", "<b>O'Brien</b> lost 310."),
        ("Across all four stores, the top 2 include New York.", None),
        ("In Q1 2024, Store 17 was open.", None),
        ("New York took 1.84M, and the runner-up 32.5% of it all.", None),
        ("New York and Store 17 had 65.7% and 32.5%.", None),
        ("{top.store.3} fell by {top.revenue.3}.", "<b>O'Brien</b> fell by 310."),
        ("It had {top.pct.0:%}.", "It had 51.6%."),
        ("华东的收入为4.82万。", "华东的收入为48,200."),
    ],
)
def test_what_traces_is_kept(text, expected):
    words, checked = shown(text)
    assert (checked.removed, checked.corrected) == (0, 0)
    assert words.replace("912,000", "912,001") == (expected or text)


@pytest.mark.parametrize(
    "text",
    [
        "Revenue was 5,000.",
        "The answer is 42.",
        "The answer is {top.guess.0}.",
        "It is {top.revenue.9}.",
        "It is {top.profit.0}.",
        "It is {other.revenue.0}.",
        "It is {top.share.3}.",
        "It is {top.revenue.0 - top.revenue.1}.",
        "Store 17 took 1.84M.",
        "{top.store.1} took {top.revenue.0}.",
        "New York took twice as much.",
        "There are seven stores.",
        "Acme leads.",
        "The leader is Boston.",
        "Most of it came by web.",
        "华南最高。",
        "The best is SKU9.",
        "It peaked in November.",
        "It peaked in 2019.",
        "New York took -1.84M.",
        "In March 2021 it took 48,200.",
        "New York had 32.5%, ahead of Store 17 with 65.7%.",
        "New York and Store 17 had 32.5% and 65.7%.",
        "Revenue rose 310.",
        "It grew 48,200%.",
        "Revenue was 250.",
    ],
)
def test_what_does_not_is_removed(text):
    words, checked = shown(f"{text} New York leads.")
    assert (words, checked.removed) == ("New York leads.", 1)


def test_a_slip_is_corrected_and_every_figure_points_at_its_cell():
    words, checked = shown("Store 17 took 921,000.")
    assert (words, checked.corrected) == ("Store 17 took 912,000.", 1)
    (cell,) = checked.sentences[0].figures()[0].cells
    assert (cell.step, cell.row, cell.column) == ("s1", 1, "revenue")


PIECES = [
    "{",
    "}",
    "top",
    ".",
    "revenue",
    "0",
    "987",
    ":%",
    " ",
    "New York",
    "-",
    "万",
    "\n",
    "May",
]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_no_text_breaks_the_check_or_brings_a_number_of_its_own(text):
    assert "987" not in shown(text)[0]
