"""A long day in one real kernel, with live widgets. benchmarks/leaks.py runs a longer one."""

import time

import pytest
from robustness.kernel_watch import PATIENCE, notebook

from agentgraph_lab.notebook.lifetimes import SPARED_DELETIONS

SETUP = """
import contextlib, sqlite3, small_bank, tables
orders = tables.steady_orders(per_day=5, start="2024-02-01")
orders.to_csv("orders.csv", index=False)
orders.to_parquet("orders.parquet")
with contextlib.closing(sqlite3.connect("orders.db")) as database:
    orders.to_sql("orders", database, index=False)
payments = small_bank.transfers(*small_bank.CYCLE)
"""
TOTALS = "%%investigate {} --fresh\nTotal revenue by region"
CELLS = [
    *map(TOTALS.format, ["orders", "orders.csv", "orders.parquet", "orders.db"]),
    "%%investigate orders --fresh\nWhy did revenue fall in March?",
    "%%investigate orders --fresh --review steps\nWhy did revenue fall in March?",
    "%%investigate orders --fresh\nWhy did happiness fall?",
    "%%investigate payments --fresh\nWhere did the money from A100 go?",
    "%agentgraph graph orders",
]
HELD = ("comms", "widgets", "runs")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with notebook(tmp_path_factory.mktemp("leaks")) as opened:
        opened.run(SETUP)
        opened.run(TOTALS.format("orders"))
        yield opened


def growth(lab, before, names=HELD):
    after = lab.census()
    return {name: after[name] - before[name] for name in names if after[name] > before[name]}


def test_running_cells_again_leaves_nothing_behind(lab):
    def run_all(times):
        for number, code in [*enumerate(CELLS)] * times:
            lab.run(code, f"cell {number}")

    run_all(2)
    before = lab.census()
    run_all(3)
    grown = growth(lab, before, (*HELD, "threads", "descriptors", "objects"))
    # IPython keeps its history, and opens that file on a thread of its own.
    assert grown.pop("objects", 0) < 100 * 3 * len(CELLS)
    assert grown.pop("descriptors", 0) <= 1
    assert grown == {}


def test_a_rewritten_cell_frees_its_widget_and_the_variable_still_works(lab):
    before = lab.census()
    lab.run(TOTALS.format("orders -o kept"), "rewritten")
    assert growth(lab, before)["widgets"] > 10
    lab.run("pass", "rewritten")
    assert growth(lab, before) == {"runs": 1}
    assert lab.value("kept.edit_goal(dimensions=['channel']).result.shape[0]") == 3


def test_deleted_cells_are_freed_but_for_the_latest(lab):
    def add_and_delete(numbers):
        for number in numbers:
            lab.run(TOTALS.format("orders"), f"new {number}")
            lab.run("pass", deleted=[f"new {number}"])

    add_and_delete(range(SPARED_DELETIONS))
    before = lab.census()
    add_and_delete(range(SPARED_DELETIONS, SPARED_DELETIONS + 3))
    assert growth(lab, before) == {}


def test_a_widget_that_was_cut_and_pasted_still_works(lab):
    shown = lab.run(TOTALS.format("orders --review plan -o waiting"), "moved")
    lab.run(TOTALS.format("orders"), "another", deleted=["moved"])
    assert lab.value("waiting.status") == "waiting"
    lab.click(shown, "Approve")
    deadline = time.monotonic() + PATIENCE
    while lab.value("waiting.outcome") != "answered":
        assert time.monotonic() < deadline
        time.sleep(0.2)
