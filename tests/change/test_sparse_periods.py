"""Tables with rows only now and then, on synthetic data."""

import pandas as pd
import pytest

import agentgraph_lab as agl

CENSUS = pd.DataFrame(
    [(year, town, year - 1900 + len(town)) for year in range(1950, 2001, 10) for town in "AB"],
    columns=["year", "town", "births"],
)


def test_the_baseline_is_the_latest_period_with_rows():
    inv = agl.investigate("Why did births rise in 1990?", CENSUS)
    assert inv.goal.params["baseline"][0].startswith("1980")
    assert "no rows in 1989" in str(inv)


def test_a_monday_follows_a_friday_where_weekends_have_no_rows():
    days = pd.DataFrame({"date": pd.bdate_range("2024-01-01", periods=30), "revenue": range(30)})
    inv = agl.investigate("Why did revenue rise on 22 January?", days)
    assert inv.goal.params["baseline"][0].startswith("2024-01-19")


def test_a_baseline_that_was_named_is_never_replaced():
    inv = agl.investigate("Why did births rise in 1990 against 1989?", CENSUS, review="none")
    assert inv.outcome == "unanswerable"


@pytest.mark.parametrize("periods", ["1970 or 1990", "1990 or in 1970"])
def test_a_choice_of_periods_is_a_comparison_with_no_premise(periods):
    inv = agl.investigate(f"Were births lower in {periods}?", CENSUS)
    assert [inv.goal.params[key][0][:4] for key in ("baseline", "period")] == ["1970", "1990"]
    assert "assumes" not in inv.answer
    assert "assumes" in agl.investigate("Why did births fall in 1990?", CENSUS).answer


def test_a_year_after_than_is_no_threshold():
    goal = agl.investigate("Were births in 1990 higher than 1970?", CENSUS).goal
    assert goal.params["baseline"][0].startswith("1970")
