"""`drivers` through the public interface, on synthetic tables."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import agentgraph_lab as agl
from agentgraph_lab.analysis.groups import associations

WAIT = "What drives wait?"


@pytest.fixture(scope="module")
def trips():
    """Wait goes with distance, and less with the depot. Fare only follows distance."""
    rng, count = np.random.default_rng(0), 3000
    distance, depot = rng.gamma(4, 5, count).round(1), rng.choice(["Alder", "O'Birch"], count)
    wait = 5 + 0.5 * distance + 4 * (depot == "Alder") + rng.normal(0, 5, count)
    return pd.DataFrame(
        {
            "trip_id": np.arange(count),
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 80, count), "D"),
            "distance": distance,
            "fare": (30 + distance + rng.normal(0, 10, count)).round(2),
            "depot": depot,
            "colour": rng.choice(["red", "green", "blue"], count),
            "wait": wait,
            "seconds_idle": wait * 60,
            "late": wait > 25,
        }
    )


def ask(question, table, **params):
    return agl.investigate(question, {"trips": table}, params=params)


def set_aside(inv):
    return {name for names in inv.findings.members for name in names}


def test_factors_are_ranked_and_those_that_only_follow_are_named(trips):
    inv = ask(WAIT, trips)
    assert inv.findings.query("role == 'candidate'").label.tolist() == ["distance", "fare", "depot"]
    assert set_aside(inv) == {"trip_id", "seconds_idle", "late"}
    assert "left of the link with fare (given distance)" in inv.answer
    assert "does not show what causes what" in inv.answer
    assert "cause" not in set(inv.findings.role)
    depot = inv.result.set_index("factor").loc["depot"]
    assert [depot.high_value, depot.low_value] == pytest.approx(trips.groupby("depot").wait.mean())
    assert depot.strength == pytest.approx(trips.wait.corr(trips.depot == "Alder") ** 2, abs=1e-3)


@pytest.mark.parametrize(
    "question",
    [
        "Does distance affect wait?",
        "Is wait correlated with trip distance?",
        "What is the effect of distance on long waits?",
    ],
)
def test_a_named_factor_agrees_with_scipy(trips, question):
    inv = ask(question, trips[["distance", "colour", "wait"]])
    row, line = inv.result.iloc[0], stats.linregress(trips.distance, trips.wait)
    assert inv.goal.params == {"metric": "AVG(wait)", "factors": ["distance"]}
    assert [row.correlation, row.slope] == pytest.approx([line.rvalue, line.slope])
    assert row.slope_high - row.slope == pytest.approx(1.96 * line.stderr, rel=1e-3)


def test_a_threshold_is_no_driver_of_its_own_flag(trips):
    inv = ask("What is associated with late trips?", trips)
    assert {"wait", "seconds_idle"} <= set_aside(inv)
    assert inv.result.factor[0] == "distance"


def test_noise_has_no_driver(trips):
    shuffled = trips.iloc[:, :6].assign(wait=np.random.default_rng(1).permutation(trips.wait))
    assert ask(WAIT, shuffled).outcome == "nothing_unusual"
    assert "no clear link with colour" in ask("Does colour matter for wait?", trips).answer


def test_sqlite_gives_the_same_answer(trips, tmp_path):
    with closing(sqlite3.connect(tmp_path / "trips.sqlite")) as connection:
        trips.to_sql("trips", connection, index=False)
    question = "What drives wait in February?"
    stored = agl.investigate(question, tmp_path / "trips.sqlite")
    assert stored.answer == ask(question, trips).answer
    assert stored.findings.current[0] == pytest.approx(trips.wait[trips.date.dt.month == 2].mean())


def test_follow_ups_edits_and_replay(trips):
    inv = ask(WAIT, trips[["distance", "fare", "depot", "wait"]])
    assert "mostly goes once distance is held fixed" in inv.ask("What about fare?").answer
    assert inv.replay().goal.params == inv.goal.params
    inv.edit("factor_sums", params={"where": "depot = 'Alder'"})
    assert inv.result.factor.tolist() == ["distance", "fare"]
    assert inv.findings.current[0] == pytest.approx(trips.wait[trips.depot == "Alder"].mean())


def test_what_cannot_be_tried_is_asked_about(trips):
    assert "distance" in ask("Does weather affect wait?", trips).pending.choices
    assert "too many different values" in ask(WAIT, trips, factors="trip_id").pending.text
    assert ask(WAIT, trips[["depot"]].assign(wait=2.5)).outcome == "unanswerable"


def test_a_factor_of_whole_days_raises_few_false_alarms():
    rng, days, alarms = np.random.default_rng(0), np.arange(56), 0
    for _ in range(30):
        amounts = rng.normal(0, 1, (56, 40)) + rng.normal(0, 0.5, (56, 1))
        sums = {"row_count": 40, "total": amounts.sum(1), "squares": (amounts**2).sum(1)}
        cells = pd.DataFrame({"factor": "weekday", "level": days % 7, "bucket": days} | sums)
        alarms += associations.rank(cells, [], []).verdict[0] == "linked"
    assert alarms <= 3


@pytest.mark.parametrize(("slope", "reverses"), [(-1.5, True), (1.5, False)])
def test_a_link_that_turns_round_within_groups_is_told(slope, reverses):
    rng = np.random.default_rng(0)
    kind, own = rng.integers(0, 3, 3000), rng.normal(0, 2, 3000)
    wait = 14 * kind + slope * own + rng.normal(0, 2, 3000)
    table = pd.DataFrame({"depot": np.array(list("XYZ"))[kind], "load": own + kind, "wait": wait})
    assert table.load.corr(table.wait) > 0
    inv = ask("Does load affect wait?", table)
    assert inv["held_fixed"].reverses.tolist() == [reverses]
    assert ("runs the other way" in inv.answer) == reverses


def test_going_up_with_a_factor_is_a_link_and_no_change(trips):
    assert ask("Does wait go up with distance?", trips).goal.params["factors"] == ["distance"]


def test_a_link_that_vanishes_within_bands_has_a_caveat(trips):
    assert "held fixed in bands" in ask(WAIT, trips).findings.label.tolist()
