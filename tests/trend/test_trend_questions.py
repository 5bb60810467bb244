import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from tables import steady_orders, without

import agentgraph_lab as agl
from agentgraph_lab.report.charts import chart_svg
from agentgraph_lab.report.snapshot import main_charts

STEADY = steady_orders(per_day=30, start="2023-01-04", end="2023-11-15")
FALLEN = without(STEADY, (STEADY.region == "West") & (STEADY.order_date >= "2023-07-03"), 0.9)


def ask(question, table=FALLEN, **more):
    return agl.investigate(question, {"orders": table}, **more)


def steps_found(inv):
    return [subject["step"] for subject in inv.findings.subject if "step" in subject]


def test_a_step_is_dated_and_the_points_agree_with_pandas():
    inv = ask("When did revenue start falling?")
    assert (inv.outcome, steps_found(inv)) == ("answered", ["2023-07-03"])
    weeks = FALLEN.groupby(FALLEN.order_date.dt.to_period("W")).revenue.sum()
    assert inv.result.value.tolist() == pytest.approx(weeks.tolist())
    assert inv.result.status.tolist() == ["incomplete", *["used"] * (len(weeks) - 2), "incomplete"]
    assert "fitted course" in chart_svg(main_charts(inv._snapshot())[0])


def test_month_lengths_and_a_gap_are_no_trend():
    table = STEADY[~STEADY.order_date.between("2023-06-05", "2023-06-18")]
    inv = ask("monthly trend of orders", table)
    assert inv.outcome == "nothing_unusual"
    points = inv.result.set_index("bucket")
    assert points.status["2023-06-01"] == "gap"
    assert points.adjusted["2023-02-01"] > 1.07 * points.value["2023-02-01"]


def test_a_segment_that_stops_falls_to_zero():
    table = STEADY[(STEADY.region != "West") | (STEADY.order_date < "2023-09-04")]
    inv = ask("weekly trend of orders in the West since March", table)
    assert (steps_found(inv), inv.result.adjusted.iloc[-2]) == (["2023-09-04"], 0)


def test_groups_and_a_follow_up():
    inv = ask("trend of revenue by region")
    assert inv.findings.query("kind == 'segment'").subject.iloc[0] == {"region": "West"}
    assert "West" in chart_svg(main_charts(inv._snapshot())[0])
    later = ask("How has revenue developed over time?").ask("and in the East?")
    assert (later.goal.pattern, later.outcome) == ("trend", "nothing_unusual")


@pytest.mark.parametrize("where", ["region <> 'West'", "order_date < DATE '2023-06-15'"])
def test_an_edit_reaches_the_answer_and_its_replay(where):
    inv = ask("How has revenue developed over time?").edit("series", params={"where": where})
    again = inv.replay()
    assert (inv.outcome, again.outcome) == ("nothing_unusual", "nothing_unusual")
    assert (again.goal.params, again.goal.labels) == (inv.goal.params, inv.goal.labels)


def test_seasons_are_found_where_there_are_enough_cycles():
    rng = np.random.default_rng(0)
    hours = pd.date_range("2021-01-01", "2023-12-31 23:00", freq="h")
    rate = 0.6 * (1 + (hours.month == 12)) * (1 + 2 * (hours.hour == 9)) * (hours.day_of_week < 6)
    tickets = pd.DataFrame({"opened": hours.repeat(rng.poisson(rate))})
    inv = agl.investigate("Is there a seasonal pattern in tickets?", {"tickets": tickets})
    found = {s["cycle"]: s for s in inv.findings.subject if "peak" in s}
    assert (found["year"]["peak"], found["week"]["trough"], found["day"]["peak"]) == (12, 6, 9)
    assert "Dec" in chart_svg(main_charts(inv._snapshot())[0])
    short = ask("Is revenue seasonal?", STEADY)
    assert short.outcome == "inconclusive" and "two full years" in short.answer


def test_sqlite_gives_the_same_course(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as db:
        FALLEN.to_sql("orders", db, index=False)
    question = "weekly trend of average revenue by region"
    inv, same = agl.investigate(question, tmp_path / "shop.sqlite"), ask(question)
    pd.testing.assert_frame_equal(inv["course"], same["course"], check_dtype=False)


def test_it_does_not_forecast():
    inv = ask("Will revenue grow next quarter?")
    assert inv.outcome == "unanswerable" and "does not forecast" in inv.answer


@pytest.mark.parametrize(
    "question",
    ["Why is revenue falling?", "Explain the trend in revenue", "total revenue by month"],
)
def test_other_questions_are_left_to_other_patterns(question):
    goal = ask(question, review="plan").goal
    assert goal is None or goal.pattern != "trend"


def test_a_wrong_grain_is_named():
    with pytest.raises(agl.AgentGraphError, match="grain must be one of"):
        ask("revenue trend", params={"grain": "fortnight"})
