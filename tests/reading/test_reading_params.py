from datetime import date

import pandas as pd
import pytest

from agentgraph_lab.errors import InputError

QUESTION = "Why did revenue fall in the West in March?"
APRIL = ["2024-04-01", "2024-05-01"]


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ("2024-04", APRIL),
        ("April", APRIL),
        (pd.Period("2024-04"), APRIL),
        ("2024-04-01,2024-05-01", APRIL),
        ("('2024-04-01','2024-05-01')", APRIL),
        ((date(2024, 4, 1), pd.Timestamp("2024-05-01", tz="Asia/Tokyo")), APRIL),
        (2024, ["2024-01-01", "2025-01-01"]),
        ("2024-Q2", ["2024-04-01", "2024-07-01"]),
        ("2024-W10", ["2024-03-04", "2024-03-11"]),
        (date(2024, 4, 2), ["2024-04-02", "2024-04-03"]),
    ],
)
def test_a_period_takes_many_forms(read, period, expected):
    assert read("shop", QUESTION, period=period).params["period"] == expected


def test_a_moved_period_gets_its_own_baseline(read):
    goal = read("shop", "Why did revenue fall in March vs January?", period="2024-06")
    assert goal.labels["baseline"] == "May 2024"


def test_none_removes_a_part(read):
    assert "where" not in read("shop", QUESTION, where=None).params


def test_words_for_an_overridden_part_need_no_grounding(read):
    goal = read(
        "requests",
        "Why did the buffering ratio rise?",
        metric="sum(stalled)/sum(viewers)",
        period="2024-06-03 14:05",
        dimensions="cdn,bitrate",
    )
    assert goal.params == {
        "metric": "SUM(stalled) / SUM(viewers)",
        "time": "ts",
        "period": ["2024-06-03T14:05:00", "2024-06-03T14:06:00"],
        "baseline": ["2024-06-03T14:01:00", "2024-06-03T14:05:00"],
        "dimensions": ["cdn", "bitrate"],
    }


def test_a_filter_is_still_grounded_when_the_metric_is_given(read):
    assert read("shop", "Why did it fall in the Wset?", metric="cost").key == "value:wset"


def test_expected_needs_no_time(read):
    goal = read("leaves", "Why did the total change?", metric="actual", expected="expected")
    assert goal.params == {"metric": "SUM(actual)", "expected": "SUM(expected)"}


def test_relative_dates_count_from_now(read):
    goal = read("shop", "Why did revenue fall last month?", now="2023-06-15")
    assert goal.labels["period"] == "May 2023"


def test_a_baseline_given_as_a_pair_is_never_cut(read):
    pair = ["2024-02-01", "2024-03-01"]
    goal = read("unfinished", "Why did revenue fall in March?", baseline=pair)
    assert goal.params["baseline"] == pair
    assert [note.key for note in goal.notes] == ["reading.ends_inside"]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"peroid": "March"}, "Did you mean 'period'"),
        ({"metric": "sum("}, "not valid SQL"),
        ({"metric": "revenue / qty"}, "must be an aggregate"),
        ({"metric": "sum((SELECT 1))"}, "no subquery"),
        ({"metric": "sum(revenue); SELECT 1"}, "one SQL expression"),
        ({"metric": "sum(revnue)"}, "Nearest columns: revenue"),
        ({"metric": 3}, "as text"),
        ({"where": "revenue"}, "must be a condition"),
        ({"period": "banana"}, "must be a label"),
        ({"period": ("2024-04-01", "2024-03-01")}, "must end after"),
        ({"dimensions": ["regoin"]}, "Nearest columns: region"),
        ({"time": "revenue"}, "must give dates"),
        ({"now": "soon"}, "needs a date"),
        ({"expected": "cost", "baseline": "2024-01"}, "either expected or baseline"),
    ],
)
def test_malformed_params_are_refused(read, params, message):
    with pytest.raises(InputError, match=message):
        read("shop", QUESTION, **params)
