import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from shop_workspace import make_shop, shop_orders
from tables import QUESTION

import agentgraph_lab as agl

ORDERS = shop_orders()
COUNTS = """SELECT region, COUNT(*) AS n FROM orders
WHERE order_date >= '2024-03-01' AND order_date < '2024-04-01' AND product <> '$period_end'
GROUP BY region ORDER BY region"""
JANUARY = ORDERS[ORDERS.order_date.between("2024-01-01", "2024-01-31")]


def ask(question, **options):
    return agl.investigate(question, {"orders": ORDERS}, **options)


def steer(inv):
    query = inv.step("overall").query.replace("WHERE", "WHERE product <> 'Team' AND", 1)
    return inv.edit("overall", query).drop_step("history").add_step(COUNTS, name="counts")


def test_a_saved_chain_answers_a_reworded_question_in_a_new_process(tmp_path):
    shop = make_shop(tmp_path / "shop")
    steer(agl.investigate(QUESTION, workspace=shop)).save_pattern("revenue-review")
    script = (
        "import sys, json, agentgraph_lab as agl\n"
        "inv = agl.investigate('What explains the change in turnover in January?', "
        "workspace=sys.argv[1])\n"
        "print(json.dumps([inv.to_dict(), list(inv['counts'].n)]))"
    )
    elsewhere = os.environ | {"AGENTGRAPH_HOME": str(tmp_path / "colleague")}
    output = subprocess.check_output([sys.executable, "-c", script, shop], env=elsewhere)
    run, counts = json.loads(output)
    assert run["goal"]["pattern"] == "revenue-review"
    expected = JANUARY[JANUARY["product"] != "Team"].revenue.sum()
    assert run["findings"][0]["current"] == pytest.approx(expected)
    assert counts == list(JANUARY.groupby("region").size())
    assert "Dropped by the pattern revenue-review" in run["answer"]


def test_a_pattern_for_plain_data_is_versioned_and_keeps_to_its_metric_and_data():
    first = ask(QUESTION)
    assert steer(first).save_pattern("review").version == 1
    again = ask(QUESTION).drop_step("history").add_step(COUNTS, name="counts")
    assert again.goal.pattern == "review"
    assert again.save_pattern("review").version == 1

    later = ask("why did revenue change in January").edit("history", params={})
    assert later.step("history").status == "done"
    assert later.save_pattern("review").version == 2
    assert agl.resume(again.id, ORDERS).step("history").status == "rejected"
    assert agl.resume(first.id, ORDERS).goal.pattern == "explain-change"

    assert later.edit_goal(metric="SUM(refund)").goal.pattern == "explain-change"
    assert "Team" not in later.step("overall").query
    with pytest.raises(agl.InputError, match="for another metric"):
        later.save_pattern("review")
    other = agl.investigate(QUESTION, {"sales": ORDERS}, review="plan")
    assert other.goal.pattern == "explain-change"


def test_what_the_question_said_stays_a_parameter_and_what_was_set_by_hand_is_kept():
    inv = ask("Why did revenue fall in March in the West?", params={"dimensions": ["channel"]})
    inv.add_step("SELECT COUNT(*) AS n FROM orders WHERE month(order_date) = 3")
    assert "month(order_date) = 3" in repr(inv.save_pattern("by-channel"))
    later = ask("Why did revenue rise in January?")
    assert "where" not in later.goal.params
    assert later.goal.params["dimensions"] == ["channel"]
    assert "month(order_date) = 3 is kept as written" in later.answer


def test_a_rewritten_query_and_a_step_after_a_lead_move_to_another_month_on_sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as db:
        ORDERS.to_sql("orders", db, index=False)
    inv = agl.investigate(QUESTION, path)
    inv.edit("quality", inv.step("quality").query + "\nLIMIT 700")
    inv.add_step(f"SELECT COUNT(*) AS n FROM {inv.step('by_dimension').id}", name="segments")
    inv.add_step(COUNTS, name="counts").save_pattern("limited")
    later = agl.investigate("Why did revenue change in January?", path)
    assert later.step("quality").query.endswith("LIMIT 700")
    assert "2024-03" not in later.step("quality").query
    assert later["segments"].n[0] == len(later["by_dimension"])
    assert later["counts"].n.sum() == len(JANUARY)


def test_what_cannot_be_saved_says_why():
    inv = ask(QUESTION)
    for name, cause in (
        ("explain-change", "built-in"),
        ("../x", "cannot name"),
        (3, "cannot name"),
    ):
        with pytest.raises(agl.InputError, match=cause):
            inv.save_pattern(name)
    with pytest.raises(agl.Waiting):
        ask(QUESTION, review="plan").save_pattern("early")
    inv.save_pattern("kept").path.write_text("{")
    with pytest.raises(agl.StoreError, match="Mend or delete it"):
        ask(QUESTION)


def test_an_edited_query_is_kept_as_an_example_and_retrieved(tmp_path):
    shop = make_shop(tmp_path / "shop")
    inv = steer(agl.investigate(QUESTION, workspace=shop))
    inv.save_example("counts", "How many orders did each region place?")
    assert inv.save_example("overall").name == f"{QUESTION} (Overall revenue)"
    with pytest.raises(agl.InputError, match="no query"):
        inv.save_example("checks")
    found = agl.investigate(QUESTION, workspace=shop, review="plan")["retrieved"]
    assert "Team" in found[found.kind == "example"].text.iloc[0]
