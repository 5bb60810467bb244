"""Spreads, differences, levels and sizes, checked against pandas on synthetic tables."""

import numpy as np
import pandas as pd
import pytest

import agentgraph_lab as agl


@pytest.fixture(scope="module")
def birds():
    """Gulls are many and small, so their totals are the largest and their averages are not."""
    random, kind = np.random.default_rng(0), np.repeat(["Gull", "Swan"], [180, 20])
    swan = kind == "Swan"
    return pd.DataFrame(
        {
            "kind": kind,
            "wing_length": random.normal(30, 2, 200) + 40 * swan,
            "tail_length": random.normal(12, 1, 200),
            "vet_bill": random.normal(50, 5, 200) + 30 * swan,
        }
    )


@pytest.fixture(scope="module")
def shelves():
    weeks = pd.date_range("2024-01-01", periods=10, freq="7D")
    frame = pd.MultiIndex.from_product([weeks, ["Nuts", "Bolts"]], names=["week", "product"])
    return frame.to_frame(index=False).assign(stock=np.arange(20) * 7 + 100)


def figure(question, table):
    return agl.investigate(question, {"data": table}).result.select_dtypes("number").iloc[0, 0]


@pytest.mark.parametrize("words", ["standard deviation of", "std dev of", "stdev"])
def test_a_standard_deviation_is_no_change(birds, words):
    found = figure(f"What is the {words} wing length?", birds)
    assert found == pytest.approx(birds.wing_length.std())


def test_a_column_of_standard_deviations_keeps_its_name(birds):
    table = birds.rename(columns={"vet_bill": "standard_deviation"})
    found = figure("What is the maximum standard deviation?", table)
    assert found == pytest.approx(birds.vet_bill.max())


def test_a_difference_between_quantities_is_taken_in_each_row(birds):
    found = figure("average difference between wing length and tail length for Swan", birds)
    assert found == pytest.approx(birds.tail(20).eval("wing_length - tail_length").mean())


def test_a_difference_between_groups_is_still_a_comparison(birds):
    inv = agl.investigate("What is the difference between Gull and Swan in wing length?", birds)
    assert inv.goal.pattern == "compare"


@pytest.mark.parametrize("size", ["longest wings", "biggest bills"])
def test_plural_things_are_sized_one_by_one(birds, size):
    assert agl.investigate(f"Which kind has the {size}?", birds).result.kind.iloc[0] == "Swan"


def test_a_level_with_no_period_is_the_latest(shelves):
    assert figure("What is the stock?", shelves) == shelves.stock.tail(2).sum()
    assert figure("What was the stock in January?", shelves) == shelves.stock.head(10).sum() / 5
    assert len(agl.investigate("stock by week", shelves).result) == 10


def test_a_quantity_that_is_left_out_excludes_no_rows(birds):
    question = "average wing length excluding tail length for Swan"
    inv = agl.investigate(question, birds, params={"metric": "avg(wing_length)"})
    assert inv.status == "waiting" or inv.goal.params["where"] == "kind = 'Swan'"


def test_a_figure_may_be_given_in_thousands(birds):
    table = birds.assign(vet_bill=birds.vet_bill * 100)
    found = figure("How many rows have a vet bill over 5.5 thousand?", table)
    assert found == (table.vet_bill > 5500).sum()


def test_a_group_of_one_row_is_its_own_total():
    towns = pd.DataFrame({"town": list("ABCDEFGH"), "votes": range(100, 900, 100)})
    inv = agl.investigate("Which towns have votes above 650?", {"results": towns})
    assert sorted(inv.result.town) == ["G", "H"]


@pytest.mark.parametrize("test", ["wing length > vet bill", "wing length exceeds the vet bill"])
def test_one_column_may_bound_another(birds, test):
    birds = birds.assign(vet_bill=birds.vet_bill - 20)
    found = figure(f"How many rows are there where {test}?", birds)
    assert 0 < found == (birds.wing_length > birds.vet_bill).sum()


@pytest.fixture(scope="module")
def market():
    months = pd.date_range("2024-01-01", periods=6, freq="MS")
    frame = pd.MultiIndex.from_product([months, ["Good", "Very Good"]], names=["month", "rank"])
    return frame.to_frame(index=False).assign(sales=range(10, 130, 10), volume=range(12, 0, -1))


def test_a_column_called_rank_is_no_command(market):
    result = agl.investigate("total sales by rank", {"data": market}).result
    assert dict(result.iloc[:, :2].to_numpy()) == market.groupby("rank").sales.sum().to_dict()


def test_a_value_that_sounds_like_a_judgement_asks_for_no_change(market):
    assert figure("What is the median volume for Very Good?", market) == 6


def test_columns_that_count_are_added_up(market):
    assert figure("What is the total sales volume?", market) == market.volume.sum()
    assert figure("What is the number of sales?", market) == market.sales.sum()


def test_a_reply_may_name_the_column_that_counts_a_noun(market):
    inv = agl.investigate("How many homes were there in March?", {"data": market})
    inv.reply("sales")
    assert inv.result.iloc[0, 0] == market.sales[market.month.dt.month == 3].sum()
