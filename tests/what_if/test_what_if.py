import sqlite3
from contextlib import closing

import pytest
from what_if.sales import sales, traffic, workspace

import agentgraph_lab as agl

S, T = sales(), traffic()
WEST, MARCH = S.region == "West", S.order_date.dt.month == 3


def ask(question, table=S, **more):
    return agl.investigate(question, {"sales": table}, **more)


def difference(inv, metric):
    return inv.result.set_index("metric").difference[metric]


def near(value):
    """Derived columns are rounded to cents."""
    return pytest.approx(value, abs=0.5)


@pytest.mark.parametrize(
    ("question", "metric", "expected"),
    [
        ("What if price rose 10%?", "profit", 0.1 * S.revenue.sum()),
        (
            "What happens to profit if unit cost falls by 5% in the West?",
            "profit",
            0.05 * S.cost[WEST].sum(),
        ),
        (
            "What would revenue be if the discount were 0?",
            "revenue",
            (S.price * S.quantity - S.revenue).sum(),
        ),
        ("What if we lost the web channel?", "revenue", -S.revenue[S.channel == "web"].sum()),
        (
            "What if we raised prices by 5% and quantity fell 3% in March?",
            "revenue",
            (1.05 * 0.97 - 1) * S.revenue[MARCH].sum(),
        ),
        ("If costs doubled, what would profit be?", "profit", -S.cost.sum()),
        ("what if the discount went up 2 points", "revenue", -0.02 * (S.price * S.quantity).sum()),
        ("What if price and unit cost rose 10%?", "profit", 0.1 * S.profit.sum()),
    ],
)
def test_figures_agree_with_pandas_and_replay(question, metric, expected):
    inv = ask(question)
    assert (inv.outcome, difference(inv, metric)) == ("answered", near(expected))
    again = inv.replay()
    assert (again.goal.params, again.goal.labels) == (inv.goal.params, inv.goal.labels)


def test_no_effect_is_invented():
    inv = ask("What happens to revenue if rating goes up 10%?")
    assert inv.outcome == "unanswerable" and "No formula links" in inv.answer
    assert "revenue" not in inv.findings.query("role == 'observation'").label.tolist()


def test_a_formula_that_fails_in_one_late_row_is_not_used():
    table = S.assign(revenue=S.revenue.mask(S.index == 599, 1.0))
    inv = ask("What happens to revenue if price rose 10%?", table)
    assert inv.outcome == "unanswerable" and "only 599 of 600 rows" in inv.answer


def test_points_move_a_rate_through_its_numerator():
    inv = agl.investigate("what if conversion went up 2 points", {"traffic": T})
    assert difference(inv, "conversions") == pytest.approx(0.02 * T.visits.sum())


def test_edits_follow_ups_and_params():
    inv = ask("What happens to profit if price rose 10%?")
    assert "Held fixed: cost, discount and quantity" in inv.answer
    assert difference(inv.ask("and in the West?"), "profit") == near(0.1 * S.revenue[WEST].sum())
    assert difference(inv.ask("what about 20%?"), "profit") == near(0.2 * S.revenue.sum())
    inv.edit("identities", params={"where": "region = 'West'"})
    assert difference(inv, "profit") == near(0.1 * S.revenue[WEST].sum())
    given = ask(
        "a scenario",
        params={"changes": [{"column": "cost", "add": 1}], "metric": "profit"},
        pattern="what-if",
    )
    assert difference(given, "profit") == near(-len(S))


def test_a_missing_size_is_asked_for():
    inv = ask("what if price went up")
    assert inv.status == "waiting"
    assert difference(inv.reply("+5%"), "revenue") == near(0.05 * S.revenue.sum())


@pytest.mark.parametrize(
    "changes", [[{"column": "price"}], [{"column": "region", "by": 1}], "x", []]
)
def test_malformed_changes_are_refused(changes):
    with pytest.raises(agl.AgentGraphError):
        ask("What if price rose 10%?", params={"changes": changes})


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What if price rose 10% for bulk orders?", 0.1 * S.revenue[S.quantity >= 6].sum()),
        (
            "What happens to profit if marketing doubled in March?",
            -T.spend[T.day.dt.month == 3].sum(),
        ),
        ("What happens to profit if turnover fell 10% in the West?", -0.1 * S.revenue[WEST].sum()),
        ("What happens to profit if yield rose 5%?", 0.05 * S.revenue.sum()),
    ],
)
def test_a_workspaces_formulas_carry_a_change_across_tables(tmp_path, question, expected):
    inv = agl.investigate(question, workspace=workspace(tmp_path / "shop"))
    assert difference(inv, "profit") == near(expected)


def test_a_filter_that_another_table_cannot_take_gives_no_figure(tmp_path):
    question = "In the West, what happens to profit if price rose 10%?"
    inv = agl.investigate(question, workspace=workspace(tmp_path / "shop"))
    assert inv.outcome == "unanswerable" and "profit" not in inv.result.metric.tolist()


def test_sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as db:
        S.to_sql("sales", db, index=False)
    inv = agl.investigate("What if price rose 10% and we lost the West?", tmp_path / "shop.sqlite")
    assert difference(inv, "revenue") == near(1.1 * S.revenue[~WEST].sum() - S.revenue.sum())
