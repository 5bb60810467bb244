"""The same questions give the same findings on every back end. All the data is synthetic."""

import json
from functools import cache

import funnel_workspace
import numpy as np
import pandas as pd
import pytest
import shop
import simulated_shop
import small_bank
import sysmon_days
from back_end_data import KINDS, answer, loaded

import agentgraph_lab as agl
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.sources import open_source
from agentgraph_lab.steps.change import queries, slices

HOSTILE = 'O\'Brien \\ "x" `y` %s; --'
ON_DUCKDB = {}
FIGURES = ("baseline", "current", "contribution")


@cache
def orders():
    """In March, the channel "Öst" lost most of its orders.

    From February on, the orders of one group cost more, waited longer and were late more often.
    """
    random = np.random.default_rng(3)
    days = pd.date_range("2024-01-01", "2024-03-31").repeat(24)
    size = len(days)
    frame = pd.DataFrame(
        {
            "Order Date": days,
            "channel": random.choice(["Web", "web", "Web ", "Öst"], size),
            "group": random.choice(np.array([HOSTILE, "Retail", "Trade", None]), size),
            "customer_id": random.integers(1, 2000, size),
            "quantity": random.integers(1, 4, size),
            "Unit Price": random.normal(20, 1, size).round(2),
        }
    )
    in_march = frame["Order Date"] >= "2024-03-01"
    changed = (frame["Order Date"] >= "2024-02-01") & (frame["group"] == HOSTILE)
    frame["revenue"] = frame["quantity"] * frame["Unit Price"]
    frame["late"] = random.random(size) < np.where(changed, 0.7, 0.1)
    frame["cost"] = (frame["revenue"] * np.where(changed, 0.9, 0.6)).round(2)
    frame["wait"] = (random.normal(10, 1, size) + 6 * changed + 3 * frame["quantity"]).round(1)
    frame.loc[::17, "wait"] = None
    lost = in_march & (frame["channel"] == "Öst") & (random.random(size) < 0.8)
    return frame[~lost].reset_index(drop=True)


def month(name):
    return orders()[orders()["Order Date"].dt.month_name() == name]


def ask(question, data, **options):
    return agl.investigate(question, data, model=False, review="none", fresh=True, **options)


def causes(inv):
    return inv.findings.loc[inv.findings["role"] == "cause", "subject"].tolist()


def rows_of_cause(inv):
    return inv.rows(inv.findings["role"].tolist().index("cause") + 1)


def digest(inv):
    return {
        "steps": [(step.name, step.status, step.error) for step in inv.steps],
        **{name: inv.findings[name].tolist() for name in ("role", "kind", "label", "subject")},
        **{name: inv.findings[name].astype(float).tolist() for name in FIGURES},
        "answer": inv.answer,
    }


def assert_alike(ours, theirs):
    assert [error for *_, error in ours["steps"] if error] == []
    for name, expected in theirs.items():
        assert ours[name] == (pytest.approx(expected, nan_ok=True) if name in FIGURES else expected)


@pytest.fixture(scope="module")
def on_both(back_end, load):
    """Asks on the back end, and checks the answer against DuckDB's."""
    held = {}

    def both(question, tables, **options):
        if tables not in held:
            frames = tables()
            held[tables] = frames, load(frames)
        frames, data = held[tables]
        inv = ask(question, data, **options)
        assert inv.status == "done", (inv.pending, [step.error for step in inv.steps])
        if back_end != "duckdb":
            key = tables, question, str(options.get("params"))
            if key not in ON_DUCKDB:
                ON_DUCKDB[key] = digest(ask(question, frames, **options))
            assert_alike(digest(inv), ON_DUCKDB[key])
        return inv

    return both


def of_orders():
    return {"orders": orders()}


def test_a_total_with_its_rows_and_a_follow_up(on_both):
    inv = on_both("Why did revenue fall in March?", of_orders)
    assert causes(inv)[0] == {"channel": "Öst"}
    assert inv.findings["current"][0] == pytest.approx(month("March")["revenue"].sum())
    channels = inv["by_dimension"].query("dimension == 'channel'")["value"]
    assert sorted(channels) == ["Web", "Web ", "web", "Öst"]
    rows = rows_of_cause(inv)
    assert set(rows["channel"]) == {"Öst"} and rows["late"].dtype == bool
    assert (rows["Order Date"] >= "2024-03-01").sum() == (month("March")["channel"] == "Öst").sum()
    later = inv.ask("And quantity?")
    assert later.findings["current"][0] == month("March")["quantity"].sum()


@pytest.mark.parametrize(
    ("metric", "cause", "truth"),
    [
        ("AVG(wait)", {"group": HOSTILE}, lambda rows: rows["wait"].mean()),
        ("AVG(CAST(late AS INT))", {"group": HOSTILE}, lambda rows: rows["late"].mean()),
        ("MEDIAN(wait)", {"group": HOSTILE}, lambda rows: rows["wait"].median()),
        ("SUM(cost) / SUM(revenue)", {"group": HOSTILE}, lambda r: r.cost.sum() / r.revenue.sum()),
        ("COUNT(DISTINCT customer_id)", {"channel": "Öst"}, lambda r: r.customer_id.nunique()),
    ],
    ids=["mean", "rate", "median", "ratio", "distinct"],
)
def test_other_metrics(on_both, metric, cause, truth):
    when = "February" if "group" in cause else "March"
    inv = on_both(f"Why did it change in {when}?", of_orders, params={"metric": metric})
    assert causes(inv)[0] == cause
    assert inv.findings["current"][0] == pytest.approx(truth(month(when)))


def test_the_queries_for_large_tables(on_both, monkeypatch):
    monkeypatch.setattr(queries, "MANY_ROWS", 0)
    monkeypatch.setattr(slices, "MAX_HELD", 0)
    monkeypatch.setattr(slices, "LARGEST_VALUES", 5)
    inv = on_both("Why did revenue drop in March?", of_orders)
    assert "shared_1" in inv.step("by_dimension").query
    assert causes(inv)[0] == {"channel": "Öst"}
    inv.edit("by_dimension", params={"dimensions": ["customer_id"], "largest_of": ["customer_id"]})
    lumped = inv["by_dimension"]
    assert len(lumped) == 5 + 1
    assert lumped["current"].sum() == pytest.approx(month("March")["revenue"].sum())


def dated_by_text():
    return {"orders": orders().assign(**{"Order Date": orders()["Order Date"].astype(str)})}


def test_dates_held_as_text(on_both):
    inv = on_both("Why did revenue fall in March?", dated_by_text)
    assert causes(inv)[0] == {"channel": "Öst"}


def test_a_change_across_joins(on_both):
    inv = on_both(shop.QUESTION, shop.shop)
    assert list(causes(inv)[0].values()) == ["Jazz"]
    assert inv.findings["current"][0] == pytest.approx(shop.march_revenue(shop.shop()))
    assert set(rows_of_cause(inv)["track_id"] % 5) == {2}


def test_an_edit_reaches_later_steps_and_is_kept_in_a_pattern(load):
    data = load(of_orders())
    inv = ask("Why did revenue fall in March?", data)
    query = inv.step("overall").query
    inv.edit("overall", query.replace("WHERE", "WHERE quantity > 1 AND", 1))
    assert "quantity > 1" in inv.step("by_dimension").query
    assert inv.findings["current"][0] == pytest.approx(
        month("March").query("quantity > 1").revenue.sum()
    )
    with pytest.raises(agl.InputError, match="period="):
        inv.edit("overall", inv.step("overall").query.replace("2024-02-01", "2024-01-01"))

    own = open_source(data).render(parse('SELECT COUNT("group") AS n FROM orders, overall'))
    inv.add_step(own.replace("overall", inv.step("overall").id), name="counted")
    assert inv["counted"]["n"][0] == 2 * orders()["group"].count()
    inv.save_pattern("larger-orders")
    again = ask("Why did revenue change in February?", data, pattern="larger-orders")
    assert "quantity > 1" in again.step("overall").query
    assert again["counted"]["n"][0] == inv["counted"]["n"][0]


def test_a_filter_that_later_steps_would_read_otherwise_is_refused(database_kind, tmp_path):
    inv = ask("Why did revenue fall in March?", loaded(database_kind, of_orders(), tmp_path))
    query, answered = inv.step("overall").query, inv.answer
    test = {"postgres": "quantity / 2 < 1.2", "mysql": "channel <> 'WEB'"}[database_kind]
    with pytest.raises(agl.InputError, match="other rows"):
        inv.edit("overall", query.replace("WHERE", f"WHERE {test} AND", 1))
    assert inv.answer == answered
    inv.edit("overall", query.replace("WHERE", "WHERE channel <> 'Phone' AND cost > 0 AND", 1))
    assert causes(inv)[0] == {"channel": "Öst"}


def test_the_goal_enters_a_pattern_in_its_dialect(load):
    data = load(of_orders())
    query = "SELECT $metric AS v FROM orders WHERE $in_period AND $where AND channel <> $unwanted"
    pattern = {
        "dialect": open_source(data).dialect,
        "steps": [{"name": "own", "params": {"query": query}}],
    }
    inv = ask("Why did revenue fall in March?", data)
    path = inv.save_pattern("own-query").path
    stored = json.loads(path.read_text())
    stored["patterns"][0] |= pattern
    path.write_text(json.dumps(stored))
    params = {"metric": "SUM(quantity) / COUNT(*)", "unwanted": "\\"}
    params["where"] = '"group" = ' + "'{}'".format(HOSTILE.replace("'", "''"))
    again = ask("Why did it change in March?", data, pattern="own-query", params=params)
    theirs = month("March")[month("March")["group"] == HOSTILE]
    assert again["own"]["v"][0] == pytest.approx(theirs["quantity"].mean())


def test_plain_questions(on_both):
    table = orders()
    by_channel = on_both("Median wait by channel", of_orders).result
    assert dict(by_channel.iloc[:, :2].to_numpy()) == pytest.approx(
        table.groupby("channel")["wait"].median().to_dict()
    )
    leaders = on_both("Top 2 groups by revenue", of_orders).result
    assert leaders["group"].tolist() == list(table.groupby("group").revenue.sum().nlargest(2).index)
    weekdays = on_both("How many orders by weekday?", of_orders).result
    assert weekdays.iloc[0, :2].tolist() == [
        "Monday",
        (table["Order Date"].dt.day_of_week == 0).sum(),
    ]
    described = on_both("Describe the data", of_orders).result.set_index("column")
    assert described.loc["wait", "p95"] == pytest.approx(table["wait"].quantile(0.95))


def test_compare(on_both):
    inv = on_both("Compare median wait between Retail and Trade", of_orders)
    medians = orders().groupby("group")["wait"].median()
    assert inv.goal.pattern == "compare"
    assert inv.result["value"].tolist() == pytest.approx(medians[["Retail", "Trade"]].tolist())


def test_trend(on_both):
    inv = on_both("Weekly trend of revenue by channel", of_orders)
    first_week = orders()[orders()["Order Date"] < "2024-01-08"]
    assert inv.goal.pattern == "trend"
    assert inv["series"]["value"][0] == pytest.approx(first_week["revenue"].sum())


def test_drivers(on_both):
    inv = on_both("What drives wait?", of_orders)
    linked = inv["ranking"].query("verdict == 'linked'")["factor"]
    assert {"quantity", "group"} <= set(linked) and "channel" not in set(linked)


def test_what_if(on_both):
    inv = on_both("What happens to revenue if unit price rose 10%?", of_orders)
    assert inv.goal.pattern == "what-if"
    assert inv.findings["current"][0] == pytest.approx(1.1 * orders()["revenue"].sum())


@cache
def funnel():
    return funnel_workspace.funnel(1, [("cache", "fr2", "2025-06-10", 0.3)])


def test_causal_trace(on_both, tmp_path):
    folder = funnel_workspace.write(tmp_path / "funnel", {})
    inv = on_both("Why did signups fall in June?", funnel, workspace=folder)
    assert causes(inv)[0] == {"metric": "cache_hit_rate", "server": "fr2", "zone": "fr"}
    assert set(rows_of_cause(inv)["server"]) == {"fr2"}


def payments():
    return {"transfers": small_bank.bank(*small_bank.CYCLE)}


@pytest.mark.parametrize("question", ["Where did the money from A100 go?", "Screen for laundering"])
def test_fund_flow(on_both, question):
    assert ("cycle", set(small_bank.RING)) in small_bank.leads(on_both(question, payments))


def events():
    log = open_source(sysmon_days.FOLDER / "data" / "sysmon.jsonl.gz")
    return {"sysmon": answer(log, "SELECT * FROM sysmon")}


# Spark takes many minutes to plan the hops.
@pytest.mark.parametrize("back_end", [kind for kind in KINDS if kind != "spark"], indirect=True)
def test_incident_trace(on_both):
    told = sysmon_days.SCENARIO
    inv = on_both(told["question"], events)
    assert sysmon_days.incidents(inv) == {told["origin"]: set(told["members"])}


def links():
    pairs = [("Ann", "ann"), ("ann", HOSTILE), (HOSTILE, "Di"), ("Di", "Ed"), ("Xi", "Ann")]
    return {"links": pd.DataFrame(pairs, columns=["source", "target"])}


def test_graph(on_both):
    inv = on_both("What is the shortest path between Xi and Ed?", links)
    assert inv.result["id"].tolist() == ["Xi", "Ann", "ann", HOSTILE, "Di", "Ed"]


def test_service_root_cause(on_both):
    inv = on_both(simulated_shop.SPIKE, simulated_shop.shop)
    assert simulated_shop.ranked(inv, "cause") == ["fraud-check"]
