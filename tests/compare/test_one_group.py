"""Questions that name one group, and leave the rest unsaid."""

import numpy as np
import pandas as pd
import pytest

import agentgraph_lab as agl


@pytest.fixture(scope="module")
def calls():
    """Synthetic. New York's calls cost most, though the other three towns' total is higher."""
    random, rows = np.random.default_rng(0), 2000
    town = random.choice(["New York", "Rome", "Oslo", "Lima"], rows)
    frame = {
        "date": pd.date_range("2024-01-01", periods=100).repeat(20),
        "town": town,
        "zone": random.choice(list("ABC"), rows),
        "shift": random.choice(["Day", "Night"], rows),
        "age": random.integers(18, 90, rows),
        "is_member": random.random(rows) < 0.3,
        "dropped": random.random(rows) < np.where(town == "Rome", 0.4, 0.1),
        "duration": random.gamma(3, 2, rows),
        "cost": random.gamma(9, 1, rows) + 5 * (town == "New York"),
    }
    return {"calls": pd.DataFrame(frame)}


@pytest.mark.parametrize(
    ("question", "metric", "group"),
    [
        ("Are costs higher in New York?", "AVG(cost)", "New York"),
        ("Is duration lower at weekends?", "AVG(duration)", "Saturday"),
        ("Is duration lower on the weekend?", "AVG(duration)", "Saturday"),
        ("Is duration higher on Mondays?", "AVG(duration)", "Monday"),
        ("Is duration higher in zone A?", "AVG(duration)", "'A'"),
        ("Is duration higher on the night shift?", "AVG(duration)", "Night"),
        ("Is duration higher for members?", "AVG(duration)", "is_member"),
        ("Is duration higher when age is over 60?", "AVG(duration)", "age > 60"),
        ("Are Rome calls more likely to drop?", "AVG(CASE WHEN dropped", "Rome"),
        ("Is duration different for Rome and Oslo?", "AVG(duration)", "Rome"),
        ("Is there a duration gap between Rome and Oslo?", "AVG(duration)", "Rome"),
        ("Does the night shift increase duration?", "AVG(duration)", "Night"),
        ("Does being a member reduce duration?", "AVG(duration)", "is_member"),
        ("Are dropped calls more common in Rome than in Oslo?", "AVG(CASE WHEN dropped", "Rome"),
    ],
)
def test_one_group_stands_against_the_rest(calls, question, metric, group):
    goal = agl.investigate(question, calls).goal
    assert goal.pattern == "compare"
    assert goal.params["metric"].startswith(metric)
    assert group in goal.params["groups"][0]


def test_a_count_is_set_beside_each_other_group(calls):
    assert agl.investigate("Are there more calls in Rome?", calls).goal.params["across"] == "town"


@pytest.mark.parametrize("when", ["in March", "at the moment", "in Rome this month"])
def test_a_time_is_no_group(calls, when):
    inv = agl.investigate(f"Is duration higher {when}?", calls)
    assert inv.status == "waiting" or inv.goal.pattern == "explain-change"


def test_a_measure_that_explains_the_gap_may_only_follow_from_it(calls):
    noise = np.random.default_rng(1).normal(0, 0.4, len(calls["calls"]))
    taxed = calls["calls"].assign(tax=lambda frame: frame.cost / 5 + noise)
    inv = agl.investigate("Are costs higher in New York?", {"calls": taxed})
    assert "cause or effect" in inv.findings.query("role == 'caveat'").label.tolist()


def test_a_flag_in_the_plural_names_those_who_have_it(calls):
    goal = agl.investigate("Do members cost more?", calls).goal
    assert (goal.params["metric"], goal.pattern) == ("AVG(cost)", "compare")
    assert "is_member" in goal.params["groups"][0]


def test_what_a_group_has_is_measured_and_not_its_noun(calls):
    billed = calls["calls"].rename(columns={"cost": "total_bill"})
    goal = agl.investigate("Do Rome bills have a higher duration?", {"calls": billed}).goal
    assert goal.params["metric"] == "AVG(duration)"


def test_a_panel_is_not_totalled_over_groups_of_unlike_size():
    rows = [
        (year, f"{zone}{n}", zone, base + n + year % 3 / 7)
        for year in range(2010, 2020)
        for zone, count, base in (("North", 12, 50), ("South", 4, 70))
        for n in range(count)
    ]
    panel = pd.DataFrame(rows, columns=["year", "town", "zone", "literacy"])
    goal = agl.investigate("Compare literacy in North and South", panel).goal
    assert goal.params["metric"] == "AVG(literacy)"
