"""Model-written Python: approved first, and run apart from the kernel."""

import pytest
from scripted_model import KEY, finish, mended, plan, step

import agentgraph_lab as agl

QUESTION = "Doodle our takings for me."


def scripted(server, code, *then):
    own = {"name": "own", "title": "Own code", "inputs": ["rows"], "python": code}
    server.says(plan(step("rows", "SELECT region, amount FROM orders"), own), *then)


def test_code_runs_only_once_approved_on_copies_and_without_the_environment(server, shop):
    code = "import os\nrows['amount'] = 0\nplt.plot([1, 2])\nresult = {'env': str(os.environ)}"
    scripted(server, code, finish())
    inv = agl.investigate(QUESTION, shop, review="steps").approve(rest=True)
    assert (inv.pending.step_id, inv.step("own").query, inv.step("own").df) == ("s2", code, None)
    assert "no sandbox" in inv.pending.text
    assert KEY not in inv.approve().result.env[0]
    assert inv["rows"].amount.sum() == 700
    assert inv.step("own").figure is not None
    assert "data:image/png" in agl.resume(inv.id, shop)._repr_html_()


def test_code_is_refused_where_nobody_is_asked(server, shop):
    scripted(server, "result = rows", finish())
    own = agl.investigate(QUESTION, shop, review="none").step("own")
    assert (own.status, own.df) == ("rejected", None)


def test_mended_code_needs_approval_again_and_a_person_can_edit_it(server, shop):
    scripted(server, "result = rows.total", mended("result = rows.amount.sum()"), finish())
    inv = agl.investigate(QUESTION, shop).approve()
    assert inv.status == "waiting"
    assert "AttributeError in line 1" in inv.step("own").repair_log[0]["problem"]
    inv.edit("own", "result = rows.groupby('region').amount.max()")
    assert inv.result.values.tolist() == [["East", 200], ["West", 400]]


@pytest.mark.parametrize(
    ("code", "limit", "value"),
    [
        ("while True: pass", "python_seconds", "1"),
        ("held = np.ones(60_000_000)\nwhile True: pass", "python_megabytes", "400"),
    ],
)
def test_limits_end_the_code_and_not_the_kernel(server, shop, monkeypatch, code, limit, value):
    monkeypatch.setenv(f"AGENTGRAPH_{limit.upper()}", value)
    monkeypatch.setenv("_LLM_WITHOUT", "repair")
    scripted(server, code)
    assert limit in agl.investigate(QUESTION, shop).approve().step("own").error
