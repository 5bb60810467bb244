"""`compare` through the public interface, on synthetic tables and the real flights."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from tables import causes, flights, steady_orders

import agentgraph_lab as agl

WEB = "Is average revenue higher for web than for store?"


@pytest.fixture(scope="module")
def orders():
    """Web orders are 10 larger, and those in the West another 30."""
    table = steady_orders(per_day=30, start="2024-01-01")
    web = table.channel == "web"
    return table.assign(revenue=table.revenue + 10 * web + 30 * (web & (table.region == "West")))


def ask(question, table, **params):
    return agl.investigate(question, {"orders": table}, params=params)


def by_channel(table, how="mean"):
    return table.groupby("channel").revenue.agg(how)[["web", "store"]].tolist()


def test_with_no_time_the_interval_is_welchs(orders):
    inv = ask(WEB, orders[["channel", "revenue"]])
    web, store = (orders.revenue[orders.channel == name] for name in ("web", "store"))
    welch = stats.ttest_ind(web, store, equal_var=False).confidence_interval()
    row = inv.result.iloc[0]
    assert (row.difference_low, row.difference_high) == pytest.approx(welch)
    assert inv.findings.loc[0, ["current", "baseline"]].tolist() == pytest.approx(
        by_channel(orders)
    )
    assert inv.answer.startswith("*average revenue in orders · web against store")
    assert len(inv.rows(2)) == len(web)


@pytest.mark.parametrize(
    ("words", "how"),
    [("median revenue", "median"), ("revenue", "sum"), ("orders", "size"), ("max revenue", "max")],
)
def test_each_kind_of_metric_agrees_with_pandas_on_both_engines(orders, tmp_path, words, how):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as connection:
        orders.to_sql("orders", connection, index=False)
    question = f"web vs store {words} in March"
    frame, stored = ask(question, orders), agl.investigate(question, tmp_path / "shop.sqlite")
    values = frame.result.set_index("side").value[["web", "store"]].tolist()
    assert values == pytest.approx(by_channel(orders[orders.order_date >= "2024-03"], how))
    assert stored.answer == frame.answer


def test_noise_is_called_noise(orders):
    inv = ask("Do the products differ in average order value?", orders)
    assert (inv.outcome, len(inv.result)) == ("nothing_unusual", 4)
    assert "within noise" in inv.answer


def test_one_value_stands_out_among_all(orders):
    inv = ask("Compare average revenue across regions", orders)
    assert "above the others, with 95% intervals: West" in inv.answer


def test_totals_of_weekends_and_weekdays_are_per_day(orders):
    inv = ask("weekends against weekdays", orders)
    daily = orders.groupby("order_date").revenue.sum()
    expected = daily.groupby(daily.index.day_of_week < 5).mean().tolist()
    assert inv.result.value.tolist() == pytest.approx(expected)
    assert inv.replay().answer.split("\n")[:3] == inv.answer.split("\n")[:3]


def test_simpsons_paradox_is_named():
    """The kidney stone counts of Charig and others (1986), five times over."""
    counts = {("open", "small"): (81, 6), ("open", "large"): (192, 71)}
    counts |= {("keyhole", "small"): (234, 36), ("keyhole", "large"): (55, 25)}
    rows = [
        (*key, cured)
        for key, pair in counts.items()
        for cured in (1, 0)
        for _ in range(pair[1 - cured])
    ]
    table = pd.DataFrame(rows * 5, columns=["surgery", "stone", "cured"])
    inv = agl.investigate("Why is the cured rate higher for keyhole than for open surgery?", table)
    assert "82.6% against 78%" in inv.answer
    assert "the gap reverses" in inv.answer
    assert causes(inv).subject.tolist() == [{"mix": "stone"}]


def test_two_rows_of_counts_get_a_binomial_interval():
    table = pd.DataFrame({"variant": ["A", "B"], "visitors": 5000, "conversions": [250, 330]})
    row = agl.investigate("Compare conversion rate between variant A and B", table).result.iloc[0]
    margin = 1.96 * np.sqrt((0.05 * 0.95 + 0.066 * 0.934) / 5000)
    assert row.difference_high - row.difference == pytest.approx(margin, rel=0.01)


def test_one_row_in_each_group_settles_nothing():
    table = pd.DataFrame({"team": ["Red", "Blue"], "score": [3.5, 9.5]})
    inv = agl.investigate("Compare average score for Red vs Blue", table)
    assert inv.outcome == "inconclusive"
    assert "too few rows" in inv.answer


def test_follow_ups_edits_and_replay(orders):
    inv = ask(WEB, orders)
    assert inv.ask("And the median?").result.value.tolist() == by_channel(orders, "median")
    assert inv.ask("What about app?").result.side.tolist() == ["web", "app"]
    assert inv.ask("Only in the West").goal.params["where"] == "region = 'West'"
    east = orders[orders.region == "East"]
    inv.edit("mix", params={"where": "region = 'East'"})
    assert inv["like_for_like"].gap[0] == pytest.approx(np.subtract(*by_channel(east)))
    inv.edit("group_sums", params={"where": "region = 'East'"})
    assert inv.result.value.tolist() == pytest.approx(by_channel(east))
    march = inv.replay(params={"period": "2024-03"}).result.value.tolist()
    assert march == pytest.approx(by_channel(east[east.order_date >= "2024-03"]))


def test_params_name_the_groups(orders):
    inv = ask(WEB, orders, groups=["West", "region = 'east'"])
    assert inv.result.side.tolist() == ["West", "East"]
    assert len(inv.edit_goal(across="product", groups=None).result) == 4
    with pytest.raises(agl.AgentGraphError, match="'Atlantis' is no value"):
        ask(WEB, orders, groups=["West", "Atlantis"])


def test_what_is_not_in_the_data_gets_no_figure(orders):
    assert "region = East" in ask("Compare West with Eest", orders).pending.choices
    assert "region" in ask("Compare revenue", orders).pending.choices
    assert ask(WEB, orders, where="channel = 'web'").outcome == "unanswerable"


def test_a_workspaces_metrics_and_terms(orders, tmp_path):
    orders.to_parquet(tmp_path / "orders.parquet")
    (tmp_path / "workspace.yaml").write_text("sources: {orders: orders.parquet}")
    (tmp_path / "schema.yaml").write_text(
        "metrics: {basket: {table: orders, sql: AVG(revenue)}}\n"
        "terms: {digital: {table: orders, where: \"channel IN ('web', 'app')\"}}"
    )
    inv = agl.investigate("Is basket higher for digital than the rest?", workspace=tmp_path)
    expected = orders.groupby(orders.channel == "store").revenue.mean().tolist()
    assert inv.result.value.tolist() == pytest.approx(expected)


def test_the_carriers_explain_newarks_delays():
    table = flights().iloc[::6][["year", "month", "day", "origin", "carrier", "dep_delay"]]
    inv = agl.investigate("Why is departure delay higher at EWR than at LGA?", {"flights": table})
    expected = table.groupby("origin").dep_delay.mean()[["EWR", "LGA"]].tolist()
    assert inv.result.value.tolist() == pytest.approx(expected)
    assert causes(inv).subject.tolist() == [{"mix": "carrier"}]


def test_questions_about_periods_and_plans_are_not_claimed():
    from agentgraph_lab.knowledge.questions import READERS
    from agentgraph_lab.knowledge.reading.asked import Asked

    lines = (Path(__file__).parents[1] / "reading" / "questions.txt").read_text("utf-8")
    questions = [line.split(" | ")[1] for line in lines.splitlines() if line[:1].isalpha()]
    claimed = [
        question
        for question in questions
        if any(READERS[name].claim(Asked(question, {}, None)) for name in ("compare", "drivers"))
    ]
    assert claimed == ["Why was revenue lower for web than mobile in March?"]
