"""Tables with rows only for each month, or only now and then, on synthetic data."""

import numpy as np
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


def seasonal_sales(seed, last_year):
    """Four towns whose summers sell twice what their winters do. All share each month's luck."""
    random, months = np.random.default_rng(seed), pd.date_range("2020", periods=48, freq="MS")
    shape = (3 - np.cos(months.month / 6 * np.pi)) * random.normal(1, 0.03, 48)
    shape = np.where(months.year == 2023, last_year, 1) * shape
    rows = [
        (month, town, 100 * size * level * random.normal(1, 0.01))
        for month, level in zip(months, shape, strict=True)
        for size, town in enumerate(["Ash", "Elm", "Oak", "Yew"], 1)
    ]
    return pd.DataFrame(rows, columns=["month", "town", "sales"])


def test_a_yearly_season_is_neither_noise_nor_a_shift():
    inv = agl.investigate("Why did sales fall in 2023?", seasonal_sales(0, 0.88))
    assert inv.findings.query("role == 'cause'").label.tolist() == ["broad change"]
    assert "The shift" not in inv.answer


def test_a_season_alone_is_no_change():
    runs = (
        agl.investigate("Why did sales change in 2023?", seasonal_sales(n, 1)) for n in range(8)
    )
    assert [inv.outcome for inv in runs].count("nothing_unusual") >= 7


def test_which_town_is_answered_though_the_change_is_broad():
    inv = agl.investigate("Which town's sales fell most in 2023?", seasonal_sales(0, 0.88))
    assert "largest movers were town = Yew" in inv.answer


def test_an_edit_that_leaves_out_no_row_changes_no_verdict():
    inv = agl.investigate("Why did sales fall in 2023?", seasonal_sales(0, 0.88))
    inv.edit("by_dimension", params={"where": "town <> 'Fir'"})
    assert inv.outcome == "answered"
    assert "left out by an edit" not in inv.answer


def test_a_decade_is_ten_years():
    inv = agl.investigate("What were the total births in the 1970s?", CENSUS)
    assert inv.result.iloc[0, 0] == CENSUS.query("year == 1970").births.sum()


@pytest.mark.parametrize(("own_fall", "spared"), [(0.0, True), (0.55, False)])
def test_a_segment_is_called_spared_only_if_it_moved_little(own_fall, spared):
    sales = seasonal_sales(0, 0.7)
    late = (sales.month.dt.year == 2023) & (sales.town == "Yew")
    sales.loc[late, "sales"] *= (1 - 0.3 * own_fall) / 0.7
    inv = agl.investigate("Why did sales fall in 2023?", sales)
    assert "exception" in inv["explanation"].part.tolist()
    assert ("spared town = Yew" in inv.answer) == spared
