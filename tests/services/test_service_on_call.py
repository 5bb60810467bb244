"""Imprecise times, loose words and untidy tables."""

from functools import cache

import pandas as pd
import pytest
from simulated_shop import SPIKE, Fault, ask, ranked, shop, simulate

from agentgraph_lab.analysis.services.spelling import respelt
from agentgraph_lab.knowledge.telemetry.column_names import series_in


@cache
def recovered():
    """A fault from 01:30 until 02:10, and calm after it."""
    ill = simulate([Fault("fraud-check", "cpu", "01:30", 420, minutes=40)], seed=1, minutes=200)
    return {name: ill[name] for name in ("metrics", "calls")}


def caveats(inv):
    return list(inv.findings["label"][inv.findings["role"] == "caveat"])


@pytest.mark.parametrize("time", ["at 01:55", "between 01:45 and 02:05", "from 01:10 to 02:30"])
def test_the_period_starts_where_the_symptom_did(time):
    inv = ask(f"Why was checkout slow {time}?", recovered())
    assert inv.goal.params["period"][0].endswith("01:30:00")
    assert ranked(inv, "cause") == ["fraud-check"]
    assert "back to normal by 02:10" in inv.answer


def test_a_new_fault_on_top_of_an_old_one_keeps_its_time():
    faults = [Fault("fraud-check", "cpu", "02:30", 200, minutes=60)]
    faults.append(Fault("inventory", "slow", "03:00", 900))
    inv = ask(SPIKE, simulate(faults, seed=1, minutes=200))
    assert inv.goal.params["period"][0].endswith("03:00:00") and ranked(inv)[0] == "inventory"


def test_a_wrong_time_or_zone_points_to_the_incident():
    inv = ask("Why was checkout slow at 00:30 UTC?", recovered())
    assert inv.outcome == "nothing_unusual" and "another time: 01:30" in inv.answer
    assert "time zone not applied" in caveats(inv)


def test_the_symptom_that_is_there_is_traced():
    inv = ask("Why is checkout slow at 03:08?", shop("inventory", "errors", 0.3))
    assert ranked(inv, "cause") == ["inventory"] and "traced instead" in inv.answer
    assert inv.goal.params["period"][0].endswith("03:00:00")


def test_a_service_that_stops_reporting_is_not_overlooked():
    data = shop("fraud-check", "errors", 0.3)
    metrics = data["metrics"]
    gone = (metrics["service"] == "fraud-check") & (metrics["time"] >= "2025-06-03 03:00")
    inv = ask("Why is checkout failing?", {"metrics": metrics[~gone], "calls": data["calls"]})
    assert ranked(inv, "cause") == ["fraud-check"] and "stopped reporting" in inv.answer


def test_follow_ups_leave_services_out_without_blaming_their_callers():
    data = shop("fraud-check", "errors", 0.3)
    inv = ask("Why is checkout failing?", data)
    assert "also shows at gateway [s" in inv.ask("which other services were affected?").answer
    rest = inv.ask("ignore fraud-check").ask("and skip ledger-db")
    assert rest.goal.params["service"] == "checkout"
    assert rest.goal.params["exclude"] == ["fraud-check", "ledger-db"]
    assert (rest.outcome, ranked(rest)[0]) == ("inconclusive", "payments")
    assert "callee that was not checked" in rest.answer


@pytest.mark.parametrize(
    ("question", "ignored"),
    [
        ("what's making checkout so sluggish", 0),
        ("Did a deploy cause checkout's latency?", 0),
        ("Why isn't checkout responding?", 0),
        ("Something broke overnight, find the root cause", 1),
        ("Customers are complaining, what is the root cause?", 1),
    ],
)
def test_loose_words_are_not_asked_back(question, ignored):
    inv = ask(question, shop())
    assert ranked(inv, "cause") == ["fraud-check"] and "as you replied" not in inv.answer
    assert caveats(inv).count("word ignored") == ignored


def test_each_table_may_spell_a_service_its_own_way():
    data = shop()
    calls = data["calls"].apply(lambda names: names.str.title() + "Service")
    deploys = data["deploys"].assign(service=lambda log: log["service"].str.replace("-", "_"))
    inv = ask(SPIKE, data | {"calls": calls, "deploys": deploys})
    assert inv.findings["members"][1] == ["checkout", "payments", "fraud-check"]
    assert "changed at 02:58" in inv.answer
    assert respelt(["cart", "cart-service", "DB"], ["cart", "db", "d-b"]) == {}


@pytest.mark.parametrize("form", ["{s}.{m}", "{m}_{s}", '{m}{{env="a",service="{s}"}}'])
@pytest.mark.parametrize("known", [(), ("web", "db")])
def test_a_column_names_its_service_and_metric_in_either_order(form, known):
    pairs = pd.MultiIndex.from_product([["web", "db"], ["latency_ms", "cpu_pct"]])
    named = {form.format(s=s, m=m): (s, m) for s, m in pairs}
    assert series_in(list(named), known) == named


def test_statistics_are_not_services():
    assert series_in(["cpu_min", "cpu_max", "latency_min", "latency_max"], ()) == {}
