"""Questions about time and causes as people put them, on synthetic tables with planted stories."""

import numpy as np
import pandas as pd
import pytest

import agentgraph_lab as agl
from agentgraph_lab.report.numbers import readable_time


def _tickets():
    """Tier 2 takes twice as long from June on; bugs escalate; weekends are quiet."""
    random = np.random.default_rng(3)
    days = pd.date_range("2024-01-01", "2024-08-18")
    opened = np.repeat(days, random.poisson(np.where(days.day_of_week < 5, 30, 8)))
    table = pd.DataFrame({"opened": opened})
    table["team"] = random.choice(["Tier 1", "Tier 2"], len(table))
    table["topic"] = random.choice(["Bug", "Billing"], len(table))
    slow = (table.team == "Tier 2") & (table.opened >= "2024-06-01")
    table["wait_hours"] = random.gamma(4, 2, len(table)) * np.where(slow, 2, 1)
    table["escalated"] = random.random(len(table)) < np.where(table.topic == "Bug", 0.3, 0.05)
    return table.assign(rating=random.normal(4, 0.5, len(table)))


def _ledger():
    """Sales spends 50% over its budget from July on."""
    months = pd.date_range("2024-01-01", periods=10, freq="MS")
    rows = pd.MultiIndex.from_product([months, ["Sales", "HR", "Legal"]], names=["month", "unit"])
    table = rows.to_frame(index=False).assign(budget=np.tile([900.0, 500, 700], 10))
    over = (table.unit == "Sales") & (table.month >= "2024-07-01")
    noise = np.random.default_rng(3).normal(1, 0.01, len(table))
    return table.assign(actual=table.budget * noise * np.where(over, 1.5, 1))


TICKETS, LEDGER = {"tickets": _tickets()}, {"ledger": _ledger()}
JUNE = ["2024-06-01", "2024-07-01"]
ESCALATED = "AVG(CASE WHEN escalated = TRUE THEN 1 ELSE 0 END)"


@pytest.mark.parametrize(
    ("question", "pattern", "params"),
    [
        ("Why is wait time so high?", "explain-change", {"period": JUNE}),
        ("Why has wait time got worse?", "explain-change", {"period": JUNE}),
        ("What happened to wait time in Tier 2?", "explain-change", {"period": JUNE}),
        ("Why did wait time rise in Tier 2?", "explain-change", {"period": JUNE}),
        (
            "Are tickets up on last month?",
            "explain-change",
            {"baseline": ["2024-07-01", "2024-07-19"]},
        ),
        ("Has wait time increased since March?", "trend", {"focus": "direction"}),
        ("How long has wait time been rising?", "trend", {"focus": "turn"}),
        ("What causes escalation?", "drivers", {"metric": ESCALATED}),
        ("What would wait time be with 10% more rating?", "what-if", {"metric": "AVG(wait_hours)"}),
        ("What happened in June?", "explain-change", {"metric": "COUNT(*)"}),
        ("Is the rise in wait time in June due to Tier 1?", "explain-change", {"where": None}),
        ("Why did wait time rise in June? Was it Billing?", "explain-change", {"where": None}),
        ("Is the June rise in wait time just seasonal?", "explain-change", {"period": JUNE}),
        ("Were there any unusual days for tickets?", "trend", {"grain": "day"}),
        ("What makes a ticket get escalated?", "drivers", {"metric": ESCALATED}),
        (
            "Which tickets in Tier 2 are most likely to be escalated?",
            "drivers",
            {"metric": ESCALATED, "where": "team = 'Tier 2'"},
        ),
        ("Does team make a difference to wait time?", "drivers", {"factors": ["team"]}),
    ],
)
def test_reading(question, pattern, params):
    goal = agl.investigate(question, TICKETS, review="plan").goal
    assert (goal.pattern, {key: goal.params.get(key) for key in params}) == (pattern, params)


def test_follow_ups_count_from_the_earlier_period():
    june = agl.investigate("Why did wait time rise in June?", TICKETS)
    assert june.ask("and the month before?").goal.labels["period"] == "May 2024"
    began = june.ask("when did it start?")
    assert {"step": "2024-06-03"} in list(began.findings.subject)


def test_a_peak_agrees_with_pandas_and_like_weekdays_have_none():
    inv = agl.investigate("When did monthly wait time peak?", TICKETS)
    months = TICKETS["tickets"].resample("MS", on="opened").wait_hours.mean()
    found = inv.findings.set_index("label").loc["highest and lowest"]
    assert found.subject["peak"] == str(months.idxmax().date())
    assert found.current == pytest.approx(months.max())
    assert (
        "on most days" in agl.investigate("Is there a weekly pattern in tickets?", TICKETS).answer
    )


def test_words_for_a_plan():
    inv = agl.investigate("Which unit overspent in August?", LEDGER)
    assert inv.goal.params["expected"] == "SUM(budget)"
    assert agl.investigate("Are we on budget?", LEDGER).goal.params["expected"] == "SUM(budget)"
    worst = agl.investigate("Which month was most over budget?", LEDGER).findings
    gaps = LEDGER["ledger"].set_index("month").eval("actual - budget").groupby(level=0).sum()
    assert worst.set_index("label").current["highest and lowest"] == pytest.approx(gaps.max())
    began = agl.investigate("When did Sales start going over budget?", LEDGER)
    assert {"step": "2024-07-01"} in list(began.findings.subject)


def test_a_scenario_does_not_sum_a_stock_over_time():
    table = LEDGER["ledger"].rename(columns={"actual": "balance"}).drop(columns="budget")
    inv = agl.investigate("What if we lost Legal?", table)
    usual = table.groupby("month").balance.sum().mean()
    assert inv.result.set_index("metric").baseline["balance"] == pytest.approx(usual)


def test_times_and_sql_are_put_in_plain_words():
    assert readable_time("2024-06-03T14:05:09.250000") == "2024-06-03 14:05:09"
    assert readable_time("2024-06-03T00:00:00") == "2024-06-03"
    params = {"metric": "SUM(wait_hours) / COUNT(*)"}
    goal = agl.investigate("Why did it rise in June?", TICKETS, params=params, review="plan").goal
    assert goal.labels["metric"] == "total wait_hours per ticket"
