"""Decisions that are made twice: by Run All, in a follow-up, or through another handle."""

import pytest
from tables import QUESTION, orders, steady_orders

import agentgraph_lab as agl


def start(**options):
    return agl.investigate(QUESTION, {"orders": orders()}, **options)


def statuses(inv):
    return {step.name: step.status for step in inv.steps}


def test_run_all_applies_edits_built_on_a_steps_query_once():
    def notebook():
        inv = start()
        for old, new in [("WHERE order", "WHERE revenue > 9 AND order"), ("> 9", "> 99")]:
            inv.edit("by_dimension", query=inv.step("by_dimension").query.replace(old, new))
        inv.edit(
            "cells", query=inv.step("cells").query.replace("WHERE ", "WHERE order_id > 5 AND ")
        )
        inv.edit("history", query=f"SELECT * FROM ({inv.step('history').query}) OFFSET 1")
        queries = [inv.step(name).query for name in ("by_dimension", "cells", "history")]
        return queries, inv.findings.contribution.dropna().round(3).tolist()

    first = notebook()
    assert "revenue > 99 " in first[0][0]
    assert notebook() == notebook() == first


def test_a_new_edit_builds_on_one_that_was_taken_over():
    for value in ("Pro", "Team"):
        inv = start()
        query = inv.step("cells").query.replace("WHERE ", f"WHERE product <> '{value}' AND ")
        inv.edit("cells", query=query)
    assert set(inv["cells"]["product"]) == {"Basic", "Plus"}


def test_run_all_approves_nothing_unseen():
    runs = [statuses(start(review="steps").approve().reject("no")) for _ in range(3)]
    assert runs[0]["over_time"] == "waiting"
    assert runs[0] == runs[1] == runs[2]
    assert start(review="steps").approve().reject("no").approve().pending.step_id == "s4"


def test_naming_the_step_approves_that_step_and_no_other():
    start(review="steps").approve()
    inv = start(review="steps")
    assert 'approve(step="s2")' in inv.pending.text
    assert inv.approve(step="s2").approve(step="s2").pending.step_id == "s3"
    assert inv.reject(step="s3").reject(step="s3").pending.step_id == "s4"
    for action in (inv.approve, inv.reject):
        with pytest.raises(agl.InputError, match="does not wait"):
            action(step="checks")


def test_a_follow_up_keeps_filters_and_names_what_it_does_not_keep():
    inv = start().drop_step("history")
    query = inv.step("by_dimension").query.replace("WHERE ", "WHERE product <> 'Pro' AND ", 1)
    inv.edit("by_dimension", query=query)
    for web in (inv.ask("and only for web?"), agl.investigate("and only for web?", after=inv)):
        assert "Pro" not in set(web["by_dimension"].value)
        assert "only rows where product <> 'Pro'" in web.answer
        assert "what else was done to history" in web.answer
    inv.edit("by_dimension", query=query.replace("product <> 'Pro' AND ", ""))
    assert "Pro" in set(inv.ask("and only for web?")["by_dimension"].value)


@pytest.mark.parametrize(
    "sequel",
    [
        lambda inv, **options: inv.ask("and only for web?", **options),
        lambda inv, **options: inv.replay(params={"period": "2024-02"}, **options),
        lambda inv, **options: agl.investigate("and only for web?", after=inv, **options),
    ],
)
def test_a_sequel_waits_its_turn_and_inherits_the_review_mode(sequel):
    inv = start(review="steps")
    with pytest.raises(agl.Waiting):
        sequel(inv)
    inv.approve(rest=True)
    assert sequel(inv).pending.step_id == "s1"
    assert sequel(inv, review="auto").status == "done"


@pytest.mark.parametrize("action", ["approve", "reject"])
def test_an_action_on_a_stale_wait_is_refused(action):
    stale = start(review="steps")
    agl.resume(stale.id, orders()).approve()
    with pytest.raises(agl.InputError, match=r"moved on.*Step s2"):
        getattr(stale, action)()
    assert (stale.step("s1").status, stale.pending.step_id) == ("done", "s2")
    assert stale.approve().pending.step_id == "s3"


def test_a_stale_stop_leaves_a_finished_run_finished():
    stale = start(review="plan")
    agl.resume(stale.id, orders()).approve()
    assert stale.stop().status == agl.history().status.item() == "done"


def test_resuming_with_other_columns_is_refused_and_costs_nothing():
    inv = start()
    with pytest.raises(agl.DataError, match="other tables or columns"):
        agl.resume(inv.id, orders().rename(columns={"revenue": "cost"}))
    assert agl.resume(inv.id, orders()).answer == inv.answer


def test_the_note_on_changed_data_goes_when_the_data_is_back():
    inv = start()
    assert "data has changed" in agl.resume(inv.id, steady_orders()).answer
    assert agl.resume(inv.id, orders()).answer == inv.answer


def test_a_deleted_run_stays_deleted(home):
    inv = start(review="steps")
    agl.delete(inv.id)
    for action in (inv.approve, inv.resume, inv.stop):
        with pytest.raises(agl.StoreError, match="deleted"):
            action()
    assert list((home / "runs").iterdir()) == []


def test_a_run_deleted_while_it_runs_stays_deleted(home):
    inv = start(review="plan")
    inv._run.listeners.append(lambda: agl.delete(agl.history().id))
    assert "it was deleted" in inv.approve().answer
    assert list((home / "runs").iterdir()) == []
