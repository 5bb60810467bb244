import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import agentgraph_lab as agl


def ask(question, frame, **more):
    return agl.investigate(question, {"orders": frame}, review="none", **more)


def by_group(inv):
    return dict(inv.result.iloc[:, :2].to_numpy().tolist())


FIGURES = {
    "What is the total revenue in March?": lambda t: t[t.date.dt.month == 3].revenue.sum(),
    "How many orders were declined?": lambda t: (t.status == "Declined").sum(),
    "What share of web orders are from the West?": (
        lambda t: (t[t.channel == "web"].region == "West").mean()
    ),
    "What percentage of orders were in June?": lambda t: (t.date.dt.month == 6).mean(),
    "How many different regions are there?": lambda t: 4,
    "What is the highest revenue?": lambda t: t.revenue.max(),
    "How many orders are over 100000?": lambda t: 0,
}


@pytest.mark.parametrize("question", FIGURES)
def test_one_figure_takes_one_step(orders, question):
    inv = ask(question, orders)
    assert (inv.outcome, len(inv.steps)) == ("answered", 1)
    assert inv.result.iloc[0, 0] == pytest.approx(FIGURES[question](orders))


@pytest.mark.parametrize(
    "question",
    [
        "How many large orders are there?",
        "What will revenue be next month?",
        "Which regions have above average revenue?",
        "Which region has the second highest revenue?",
        "How many employees are there?",
        "What is the total profit?",
        "How many regions have more than 150 orders?",
    ],
)
def test_what_cannot_be_read_gets_no_figure(orders, question):
    inv = ask(question, orders, pattern="summarize")
    assert inv.outcome in ("inconclusive", "unanswerable")
    assert not inv.steps


def test_follow_ups_change_only_what_they_name(orders):
    web = orders[orders.channel == "web"]
    inv = ask("What is the average revenue?", orders).ask("by region?").ask("and only for web?")
    assert by_group(inv) == pytest.approx(web.groupby("region").revenue.mean().to_dict())
    monthly = inv.ask("by month?")
    assert list(monthly.result.iloc[:, 1]) == pytest.approx(
        list(web.groupby(web.date.dt.month).revenue.mean())
    )
    why = monthly.ask("Why did it change in May?")
    assert why.goal.pattern == "explain-change"
    assert "dimensions" not in why.goal.params


def test_ties_are_kept_and_a_missing_value_wins_nothing():
    regions = [None] * 9 + ["A"] * 4 + ["B"] * 4 + ["C"] * 2 + ["D"] * 2 + ["E"]
    frame = pd.DataFrame({"region": regions})
    leader = ask("Which region has the most orders?", frame)
    assert "A and B, which tie at 4" in leader.answer
    assert "There are 9 of them" in leader.answer
    assert list(ask("top 3 regions by orders", frame).result["region"]) == list("ABCD")
    split = ask("orders by region", frame)
    assert split.result["number of orders"].sum() == len(frame)
    assert len(split.rows(1)) == 9


def test_an_average_of_few_rows_is_flagged(orders):
    frame = pd.concat([orders, orders.head(2).assign(region="Isle", revenue=900.0)])
    inv = ask("Which region has the highest average revenue?", frame)
    assert inv.result["region"][0] == "Isle"
    assert "small groups" in set(inv.findings["label"])
    solid = ask("Which region with at least 30 orders has the highest average revenue?", frame)
    assert solid.result["region"][0] == orders.groupby("region").revenue.mean().idxmax()


@pytest.mark.parametrize(
    "question",
    [
        "For each channel, which region has the highest revenue?",
        "median and average revenue by weekday",
        "Show the 3 largest orders in the West",
        "describe revenue",
    ],
)
def test_sqlite_and_the_goals_own_params_give_the_same_rows(orders, question, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as db:
        orders.to_sql("orders", db, index=False)
    inv = ask(question, orders)
    assert inv.outcome == "answered"
    stored = agl.investigate(question, tmp_path / "shop.sqlite", params=inv.goal.params)
    assert stored.goal.params == inv.goal.params
    found, wanted = (run.result.select_dtypes("number").astype(float) for run in (stored, inv))
    pd.testing.assert_frame_equal(found, wanted)


def test_a_list_keeps_the_word_that_follows_list(orders):
    inv = ask("List pending orders over 40", orders)
    wanted = orders.query("status == 'Pending' and revenue > 40")
    assert sorted(inv.result["order_id"]) == list(wanted["order_id"])


def test_a_description_names_the_time_that_it_goes_by(orders):
    inv = ask("Describe this data", orders)
    assert list(inv.result["column"]) == list(orders)
    assert f"By date, they run from {orders.date.min():%Y-%m-%d}" in inv.answer


def test_a_filter_added_to_the_step_changes_the_answer(orders):
    inv = ask("revenue by region", orders).edit("summary", params={"where": "channel = 'web'"})
    web = orders[orders.channel == "web"]
    assert by_group(inv) == pytest.approx(web.groupby("region").revenue.sum().to_dict())


@pytest.mark.parametrize("params", [{"limit": 0}, {"order": "up"}, {"columns": ["nope"]}])
def test_bad_params_are_named(orders, params):
    with pytest.raises(agl.AgentGraphError, match=next(iter(params))):
        ask("top 2 regions by revenue", orders, params=params)
