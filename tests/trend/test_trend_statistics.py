"""Small seeded runs of what benchmarks/trends.py measures."""

import numpy as np
import pandas as pd
import pytest

from agentgraph_lab.analysis.trend.summary import summarise

TIME = np.arange(52)
pytestmark = pytest.mark.filterwarnings("error")


def course(values, unit="week", frequency="7D"):
    buckets = pd.date_range("2022-01-01", periods=len(values), freq=frequency)
    points = {"bucket": buckets, "adjusted": values, "weight": 1.0, "row_count": 100}
    return summarise(pd.DataFrame(points), unit).iloc[1:]


def noise(seed, carry=0.0, count=52):
    values = np.random.default_rng(seed).normal(size=count)
    for place in range(1, count):
        values[place] = carry * values[place - 1] + np.sqrt(1 - carry**2) * values[place]
    return 100 + values


@pytest.mark.parametrize("carry", [0, 0.6])
def test_noise_seldom_raises_an_alarm(carry):
    assert sum(list(course(noise(seed, carry)).part) != ["level"] for seed in range(40)) <= 4


@pytest.mark.parametrize(
    ("planted", "parts"),
    [
        (TIME / 12, ["rise"]),
        (-4.0 * (TIME >= 30), ["level", "step", "level"]),
        (4.0 * ((TIME >= 20) & (TIME < 32)), ["level", "step", "level", "step", "level"]),
        (-np.maximum(TIME - 26, 0) / 3, ["level", "fall"]),
        (10.0 * (TIME == 17), ["level", "spike"]),
    ],
    ids=["slope", "step", "bump", "bend", "spike"],
)
def test_shapes_are_told_apart(planted, parts):
    assert sum(list(course(noise(seed) + planted).part) == parts for seed in range(10)) >= 8


def test_an_interval_is_wider_for_noise_that_carries_over():
    def width(carry):
        rows = [course(noise(seed, carry) + TIME).iloc[0] for seed in range(6)]
        return np.median([row.high - row.low for row in rows])

    assert width(0.7) > 1.4 * width(0)


def test_growth_by_a_share_is_one_slope_in_percent():
    values = 50 * 1.05**TIME * (1 + (noise(0) - 100) / 30)
    (row,) = course(values).itertuples()
    assert row.relative and row.low < 0.05 < row.high


def test_a_yearly_season_is_no_run_of_steps():
    values = noise(0, count=48) + 8 * (np.arange(48) % 12 >= 9)
    assert list(course(values, "month", "MS").part) == ["level"]


@pytest.mark.parametrize(
    ("values", "parts"),
    [([0.0] * 20, ["level"]), ([7.1] * 20, ["level"]), (np.arange(20.0), ["rise"])],
)
def test_series_with_no_noise(values, parts):
    assert list(course(values).part) == parts


def test_a_brief_and_uneven_first_level_is_a_step_and_no_spike():
    def parts(seed):
        values = noise(seed, count=18) - 93
        values[:3] += [12, 20, 18]
        return list(course(values, "month", "MS").part)

    assert sum("step" in parts(seed) for seed in range(10)) >= 8
