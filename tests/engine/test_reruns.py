"""Run All, follow-ups, replays and decisions as code."""

import pandas as pd
import pytest
from tables import QUESTION, causes, orders, steady_orders, without

import agentgraph_lab as agl

VAGUE = "Why did turnips fall in March?"


def steered(table):
    inv = agl.investigate(VAGUE, {"orders": table}).reply("revenue")
    query = inv.step("by_dimension").query.replace("WHERE ", "WHERE product <> 'Pro' AND ", 1)
    inv.edit("by_dimension", query=query).drop_step("history")
    return inv.add_step("SELECT COUNT(*) AS n FROM cells", name="size")


def essence(inv):
    return inv.findings.query("role != 'caveat'").drop(columns="steps")


def test_run_all_asks_nothing_twice_unless_fresh():
    first = steered(orders())
    second = agl.investigate(VAGUE, {"orders": orders()})
    assert second.id != first.id
    pd.testing.assert_frame_equal(essence(second), essence(first))
    pd.testing.assert_frame_equal(essence(steered(orders())), essence(first))
    assert agl.investigate(VAGUE, {"orders": orders()}, fresh=True).status == "waiting"


def test_run_all_reads_the_data_again():
    agl.investigate(QUESTION, orders())
    assert causes(agl.investigate(QUESTION, steady_orders())).kind.tolist() != ["segment"]


def test_an_approval_does_not_cover_another_query():
    agl.investigate("Why did revenue fall last month?", orders(), review="steps").approve()
    later = steady_orders(end="2024-04-30")
    assert (
        agl.investigate("Why did revenue fall last month?", later, review="steps").pending.step_id
        == "s1"
    )


@pytest.mark.parametrize("review", ["auto", "steps"])
def test_decisions_as_code_give_a_colleague_the_same_result(review, tmp_path, monkeypatch):
    mine = agl.investigate(VAGUE, {"orders": orders()}, review=review).reply("revenue")
    mine.drop_step("history").approve(rest=True).edit_goal(where="product <> 'Team'")
    mine.edit("by_dimension", params={"where": "region <> 'West'"})
    mine.add_step("SELECT COUNT(*) AS n FROM cells", name="size")
    code = mine.decisions_code("inv")
    monkeypatch.setenv("AGENTGRAPH_HOME", str(tmp_path / "colleague"))
    for _ in range(2):
        theirs = agl.investigate(VAGUE, {"orders": orders()}, review=review)
        exec(code, {"inv": theirs})
        pd.testing.assert_frame_equal(essence(theirs), essence(mine))
        assert theirs["size"].equals(mine["size"])


def test_a_follow_up_keeps_the_goal_and_the_evidence():
    inv = agl.investigate(QUESTION, {"orders": orders()})
    web = inv.ask("and only for web?")
    assert web.goal.params == {**inv.goal.params, "where": "channel = 'web'"}
    assert causes(web).subject.tolist() == [{"region": "West"}]
    web.add_step("SELECT value FROM previous_overall", name="earlier")
    assert web["earlier"].value.tolist() == inv["overall"].value.tolist()
    assert agl.resume(web.id, orders())["previous_overall"].equals(inv["overall"])


def test_a_replay_moves_the_periods_keeps_the_edits_and_says_what_differs():
    inv = steered(orders())
    longer = steady_orders(end="2024-04-30")
    longer = without(longer, (longer.order_date >= "2024-04-01") & (longer.channel == "store"), 0.7)
    april = inv.replay(data=longer, params={"period": "2024-04"})
    assert april.goal.labels["baseline"] == "March 2024"
    assert "Pro" not in set(april["by_dimension"].value)
    assert april.step("history").status == "rejected"
    changes = april.differences.set_index("label")["change"]
    assert (changes["channel = store"], changes["channel = web, region = West"]) == ("new", "gone")
    assert "New cause: channel = store" in april.answer
    assert set(inv.replay().differences["change"]) == {"same"}


def test_a_replay_derives_a_new_baseline_even_if_the_question_named_one():
    inv = agl.investigate("Why did revenue fall in March compared with January?", orders())
    assert inv.replay(params={"period": "2024-01"}).goal.labels["baseline"] == "December 2023"


def test_a_replay_reports_an_edit_that_no_longer_matches():
    inv = agl.investigate(QUESTION, orders())
    inv.edit("history", query=inv.step("history").query + " LIMIT 6")
    assert "was not applied" in inv.replay(params={"period": "2024-02"}).answer


def test_without_review_a_question_back_ends_the_run():
    inv = agl.investigate(VAGUE, orders(), review="none")
    assert (inv.status, inv.outcome, inv.pending) == ("done", "unanswerable", None)
