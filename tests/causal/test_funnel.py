"""Causal traces in a synthetic web shop, which has nothing in common with a supply chain."""

import numpy as np
import pandas as pd
import pytest
from funnel_workspace import EDGES, METRICS, funnel, write

import agentgraph_lab as agl

SIGNUPS, CONVERSION = "Why did signups fall in June?", "Why did conversion fall in June?"
COLD_CACHE = ("cache", "fr2", "2025-06-10", 0.3)
BROKEN_FORM = ("conversion", "uk", "2025-06-03", 0.7)
ROOT = {"metric": "cache_hit_rate", "server": "fr2", "zone": "fr"}


@pytest.fixture
def ask(tmp_path):
    def ask(question, tables, **described):
        folder = write(tmp_path / "shop", tables, **described)
        return agl.investigate(question, workspace=folder, review="none")

    return ask


def causes(inv):
    return inv.findings.loc[inv.findings["role"] == "cause", "subject"].tolist()


def verdicts(inv):
    return {step.name: step.decision for step in inv.steps}


@pytest.mark.parametrize("sqlite", [False, True])
def test_the_root_comes_first_and_leaving_it_out_changes_the_findings(ask, sqlite):
    tables = funnel(1, [COLD_CACHE])
    inv = ask(SIGNUPS, tables, sqlite=sqlite)
    assert (inv.goal.pattern, inv.outcome) == ("causal-trace", "answered")
    assert inv.findings["role"][0] == "observation"
    assert causes(inv)[0] == ROOT
    assert [c["metric"] for c in causes(inv)] == ["cache_hit_rate", "load_time", "conversion"]
    assert verdicts(inv)["check_visits"] == "backtrack"
    assert verdicts(inv)["check_conversion"] == "branch"
    cold = tables["servers"].query("server == 'fr2' and day >= '2025-06-10'")
    assert inv.findings["current"][1] == pytest.approx(cold["hit_share"].mean())
    assert inv.result["metric"].tolist()[-1] == "signups"
    assert inv.rows(2)["hit_share"].mean() == pytest.approx(cold["hit_share"].mean())
    graph = next(s for s in inv._run.now.chain if s.name == "paths").assessment.evidence
    states = {entity.name: entity.state for entity in graph.entities}
    assert (states["fr2"], states["visits"], states["signups"]) == (
        "culprit",
        "background",
        "start",
    )
    assert sum(link.main for link in graph.links) == 4

    query = inv.step("check_load_time").query
    inv.edit("check_load_time", query.replace("WHERE", "WHERE server <> 'fr2' AND", 1))
    assert causes(inv) == [{"metric": "conversion", "market": "fr"}]


def test_the_last_look_can_be_edited_and_a_parallel_check_dropped(ask):
    inv = ask(SIGNUPS, funnel(1, [COLD_CACHE]))
    inv.edit("narrow_cache_hit_rate", params={"where": "server <> 'fr2'"})
    assert causes(inv)[0]["metric"] == "load_time"
    inv.drop_step("check_visits")
    assert "conversion" in [cause["metric"] for cause in causes(inv)]
    assert "Not ruled out" in inv.answer


@pytest.mark.parametrize(
    ("grain", "first"),
    [
        ("W", "2025-01-01"),
        ("M", "2024-05-01"),
        ("M", "2025-01-01"),
        ({"servers": "W"}, "2025-03-01"),
    ],
)
def test_any_grain(ask, grain, first):
    tables = funnel(2, [("cache", "fr2", "2025-06-02", 0.2)], first=first, grain=grain)
    assert causes(ask(SIGNUPS, tables))[0] == ROOT


def test_a_fault_of_one_day(ask):
    faults = [("cache", "fr2", "2025-06-25", 0.05), ("cache", "fr2", "2025-06-26", 20)]
    assert causes(ask("Why did conversion fall on 25 June?", funnel(3, faults)))[0] == ROOT


@pytest.mark.parametrize(
    ("decoy", "said"),
    [
        (("load", "uk1", "2025-06-18", 1.4), "after conversion had moved"),
        (("load", "uk1", "2025-06-01", 0.7), "the wrong way to explain"),
        (("load", "de1", "2025-06-01", 1.15), "at that time in load time for zone uk"),
    ],
    ids=["later", "wrong way", "other segment"],
)
def test_a_move_that_cannot_be_the_cause_is_not_named(ask, decoy, said):
    inv = ask(CONVERSION, funnel(4, [BROKEN_FORM, decoy]))
    assert (causes(inv), inv.outcome) == ([], "inconclusive")
    assert "market uk" in inv.answer
    assert "likely cause" not in inv.answer
    assert said in inv.answer
    assert ("nothing unusual" in inv.answer) == (decoy[1] == "de1")


def test_a_root_says_what_moved_upstream_of_it_in_vain(ask):
    inv = ask(SIGNUPS, funnel(4, [BROKEN_FORM, ("load", "uk1", "2025-06-01", 0.8)]))
    assert causes(inv) == [{"metric": "conversion", "market": "uk"}]
    assert "the wrong way to explain the move in conversion" in inv.answer
    assert "nothing unusual" not in inv.answer


def test_a_fall_is_not_explained_by_a_rise(ask):
    inv = ask(CONVERSION, funnel(1, [("cache", "all", "2025-06-05", 1.2)]))
    assert (causes(inv), inv.outcome) == ([], "inconclusive")
    assert "no unusual fall" in inv.answer
    assert causes(inv.ask("Why did it rise?"))[0] == {"metric": "cache_hit_rate"}


def test_a_fall_inside_an_overall_rise_is_called_that(ask):
    inv = ask(CONVERSION, funnel(1, [COLD_CACHE, ("conversion", "us", "2025-06-01", 1.6)]))
    assert "Even so, conversion for market fr is unusually low" in inv.answer
    assert causes(inv)[0] == ROOT


def test_a_loop_is_followed_once(ask):
    inv = ask("Why did visits fall in June?", funnel(5, [("conversion", "uk", "2025-05-27", 0.4)]))
    assert causes(inv)[:2] == [{"metric": m, "market": "uk"} for m in ("conversion", "signups")]


def test_steady_growth_is_nothing_unusual_whatever_happens_upstream(ask):
    tables = funnel(6, growth=0.003)
    tables["ads"].loc[tables["ads"]["day"] >= "2025-06-01", "spent"] *= 2
    inv = ask("Why did signups rise in June?", tables)
    assert (inv.outcome, causes(inv)) == ("nothing_unusual", [])


def test_thresholds_stand_in_for_history(ask):
    tables = funnel(7, [("cache", "fr2", "2025-06-01", 0.1)], first="2025-05-01", grain="M")
    assert "too little history" in ask(CONVERSION, tables).answer
    limits = {
        "conversion": {"low": 0.095},
        "load_time": {"high": 700},
        "cache_hit_rate": {"low": 0.5},
    }
    metrics = {name: metric | limits.get(name, {}) for name, metric in METRICS.items()}
    inv = ask(CONVERSION, tables, metrics=metrics)
    assert causes(inv)[0].items() >= {"metric": "cache_hit_rate", "server": "fr2"}.items()
    assert "threshold 50%" in inv.answer


def test_only_confirmed_edges_are_traced(ask):
    edges = [edge | {"confirmed": edge["effect"] != "conversion"} for edge in EDGES]
    assert ask(CONVERSION, funnel(1, [COLD_CACHE]), edges=edges).goal.pattern == "explain-change"


def test_a_business_rule_holds_upstream(ask):
    rules = [{"text": "fr2 is a test server.", "table": "servers", "where": "server <> 'fr2'"}]
    assert causes(ask(CONVERSION, funnel(1, [COLD_CACHE]), rules=rules)) == []


def test_a_wide_graph_keeps_the_chain_short(ask):
    random, days = np.random.default_rng(8), pd.date_range("2025-03-01", "2025-06-30")
    gauges = pd.DataFrame({f"g{n}": random.normal(50, 1, len(days)) for n in range(35)})
    gauges.loc[days >= "2025-06-08", "g33"] += 10
    table = gauges.assign(day=days, made=200 - gauges["g33"])
    metrics = {f"gauge_{g}": {"table": "mill", "sql": f"AVG({g})"} for g in gauges}
    edges = [{"cause": name, "effect": "output", "sign": "-"} for name in metrics]
    metrics["output"] = {"table": "mill", "sql": "SUM(made)"}
    inv = ask(
        "Why did output fall in June?", {"mill": table}, metrics=metrics, edges=edges, joins=[]
    )
    assert causes(inv) == [{"metric": "gauge_g33"}]
    assert len(inv.steps) <= 5
