"""Approving, rejecting, editing, adding and dropping steps."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from tables import QUESTION, causes, orders, steady_orders

import agentgraph_lab as agl

CULPRIT = {"region": "West", "channel": "web"}


@pytest.fixture(params=["duckdb", "sqlite"])
def either(request, tmp_path):
    if request.param == "duckdb":
        return {"orders": orders()}
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as database:
        orders().to_sql("orders", database, index=False)
    return tmp_path / "shop.sqlite"


def start(**options):
    return agl.investigate(QUESTION, {"orders": orders()}, **options)


def ran(inv):
    """The name of each step that was really run, in order."""
    return [event["step"] for event in inv._run.journal.select("result")]


def without_west(step):
    return step.query.replace("WHERE ", "WHERE region <> 'West' AND ", 1)


def test_leaving_the_culprit_out_of_a_middle_step_changes_what_follows(either):
    inv = agl.investigate(QUESTION, either)
    assert causes(inv).subject.tolist() == [CULPRIT]
    before, cells = ran(inv), inv.step("cells")
    inv.edit("by_dimension", query=without_west(inv.step("by_dimension")))
    assert "segment" not in causes(inv).kind.tolist()
    assert "West" not in set(inv["cells"].region)
    assert inv.step(cells.id).status == "superseded"
    assert "only rows where region <> 'West'" in inv.answer
    assert set(ran(inv)[len(before) :]) <= {
        "by_dimension",
        "pairs",
        "triples",
        "cells",
        "explanation",
    }
    edit = inv.audit.iloc[-1]
    assert edit.action == "edited" and "West" in edit.after and "West" not in edit.before


def test_a_filter_can_be_given_as_a_parameter_and_undone():
    inv = start()
    findings, count = inv.findings, len(ran(inv))
    assert (
        "segment" not in causes(inv.edit("s6", params={"where": "region <> 'West'"})).kind.tolist()
    )
    count = len(ran(inv))
    inv.edit("s6", params={"where": None})
    pd.testing.assert_frame_equal(inv.findings, findings)
    assert len(ran(inv)) == count


def test_a_value_filtered_out_of_a_result_is_not_named():
    inv = start()
    query = inv.step("by_dimension").query
    inv.edit("by_dimension", query=f"SELECT * FROM ({query}) WHERE value <> 'West'")
    assert all(subject.get("region") != "West" for subject in inv.findings.subject)


def test_a_statistic_takes_other_parameters():
    inv = start().edit("explanation", params={"depth": 1})
    assert all(len(subject) == 1 for subject in causes(inv).subject)


@pytest.mark.parametrize(
    ("step", "change", "error", "words"),
    [
        ("by_dimension", {"query": "DELETE FROM orders"}, agl.QueryRefused, "DELETE"),
        ("by_dimension", {"query": "SELECT nope FROM orders"}, agl.QueryError, "nope"),
        ("by_dimension", {"query": "SELECT region FROM orders"}, agl.QueryError, "need the column"),
        ("by_dimension", {"params": {"dimensions": ["nope"]}}, agl.InputError, "nope"),
        (
            "by_dimension",
            {"params": {"where": "1; DROP TABLE orders"}},
            agl.InputError,
            "condition",
        ),
        ("by_dimension", {"params": {"colour": 1}}, agl.InputError, "no parameter"),
        ("pairs", {"params": {"within": 5}}, agl.InputError, "within"),
        ("explanation", {"params": {"alpha": "x"}}, agl.InputError, "alpha"),
        ("explanation", {"query": "SELECT 1"}, agl.InputError, "no query"),
        ("by_dimensions", {"query": "SELECT 1"}, agl.InputError, "Did you mean 'by_dimension'"),
    ],
)
def test_a_bad_edit_says_why_and_changes_nothing(step, change, error, words):
    inv = start()
    answer = inv.answer
    with pytest.raises(error, match=words):
        inv.edit(step, **change)
    assert (inv.status, inv.answer) == ("done", answer)


def test_all_five_decisions_are_taken():
    drilled = start()
    noise = agl.investigate(QUESTION, steady_orders(start="2024-02-01"))
    decisions = {step.decision for inv in (drilled, noise) for step in inv.steps}
    assert decisions == {"continue", "branch", "backtrack", "terminate"}
    assert noise.step("history").status == "dead_end"
    drilled.edit("pairs", params={"where": "product <> 'Pro' AND order_id > 0"})
    # On this data the edit, which worked when it was made, leaves no rows.
    drilled = drilled.replay(orders().assign(order_id=lambda table: -table.order_id))
    assert drilled.step("pairs").decision == "human_intervene"
    assert not drilled.step("pairs").assessment.non_empty
    assert causes(drilled.reply(drilled.pending.choices[0])).subject.tolist() == [CULPRIT]


def test_each_step_waits_and_none_runs_unapproved():
    inv = start(review="steps")
    approved = []
    while inv.status == "waiting":
        waiting = inv.step(inv.pending.step_id)
        assert (inv.pending.kind, waiting.status, ran(inv)) == ("step", "waiting", approved)
        with pytest.raises(agl.Waiting, match=waiting.id):
            inv.result  # noqa: B018
        approved.append(waiting.name)
        inv.approve()
    assert causes(inv).subject.tolist() == [CULPRIT]


def test_a_plan_can_be_changed_before_anything_runs():
    inv = start(review="plan")
    assert (inv.pending.kind, ran(inv)) == ("plan", [])
    assert all(step.query for step in inv.steps if step.type == "SqlQuery")
    inv.drop_step("history").add_step("SELECT COUNT(*) AS n FROM orders", name="size")
    inv.edit("overall", params={"where": "product <> 'Pro'"})
    assert inv.pending.kind == "plan"
    inv.approve()
    assert "history" not in ran(inv)
    assert inv["size"].n[0] == len(orders())
    assert "Pro" not in set(inv["by_dimension"].value)


@pytest.mark.parametrize(
    ("name", "outcome", "named"),
    [
        ("overall", "inconclusive", False),
        ("history", "answered", True),
        ("over_time", "answered", True),
        ("quality", "answered", True),
        ("checks", "inconclusive", False),
        ("by_dimension", "inconclusive", False),
        ("pairs", "answered", True),
        ("triples", "answered", True),
        ("cells", "inconclusive", False),
        ("explanation", "inconclusive", False),
    ],
)
def test_a_rejected_step_never_runs_and_the_planner_goes_another_way(name, outcome, named):
    inv = start(review="steps")
    while inv.step(inv.pending.step_id).name != name:
        inv.approve()
    inv.reject("not today").approve(rest=True)
    assert name not in ran(inv)
    assert (inv.status, inv.outcome, inv.step(name).status) == ("done", outcome, "rejected")
    assert (CULPRIT in causes(inv).subject.tolist()) == named
    assert "not today" in inv.answer


def test_editing_a_waiting_step_runs_it():
    inv = start(review="steps")
    inv.edit(inv.pending.step_id, query=without_west(inv.steps[0]))
    assert (inv.steps[0].status, inv.pending.step_id) == ("done", "s2")
    assert "region <> 'West'" in inv.steps[1].query


def test_an_added_step_reads_results_by_name_and_follows_their_edits(either):
    inv = agl.investigate(QUESTION, either)
    inv.add_step("SELECT value FROM by_dimension WHERE dimension = 'region'", name="regions")
    assert "West" in set(inv["regions"].value)
    inv.edit("by_dimension", params={"where": "region <> 'West'"})
    assert set(inv["regions"].value) == {"East", "North", "South"}


def test_a_huge_result_is_cut_and_flagged(monkeypatch):
    monkeypatch.setenv("AGENTGRAPH_MAX_ROWS", "30000")
    inv = start().add_step("SELECT a.order_id FROM orders a, orders b", name="huge")
    assert len(inv["huge"]) == 30_000 and inv.step("huge").cut
    assert "cut there" in inv.answer


def test_the_step_limit_is_met_with_a_message(monkeypatch):
    monkeypatch.setenv("AGENTGRAPH_MAX_STEPS", "6")
    inv = start()
    assert (len(inv.steps), inv.outcome) == (6, "inconclusive")
    assert "limit of 6 steps" in inv.answer


def test_the_reading_can_be_corrected():
    inv = start().edit_goal(metric="count(*)", where="channel = 'web'")
    table = orders().query("channel == 'web' and order_date >= '2024-03-01'")
    assert inv.findings.current[0] == len(table)
    with pytest.raises(agl.InputError, match="2019"):
        inv.edit_goal(period="2019-01")
    assert inv.findings.current[0] == len(table)


def test_frames_are_copies_and_a_step_can_be_reproduced():
    inv = start()
    inv["overall"].loc[:, "value"] = 0
    assert inv["overall"].value.min() > 0
    for step in map(inv.step, ("overall", "checks", "explanation")):
        names = {"inv": inv, "orders": orders()}
        exec(step.code("inv"), names)
        pd.testing.assert_frame_equal(names[step.name], step.df, check_dtype=False)
