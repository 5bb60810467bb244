"""The paths for many rows, columns and values, on small synthetic tables with lowered limits."""

import numpy as np
import pandas as pd
import pytest
from tables import causes

import agentgraph_lab as agl
from agentgraph_lab.rules.change import drill_down, levels, reach, short_list
from agentgraph_lab.steps.change import queries, slices


def sales(rows=20_000, **sizes):
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-07-01", "2024-08-31")
    labels = {
        name: [f"v{n}" for n in rng.integers(size, size=rows)] for name, size in sizes.items()
    }
    revenue = rng.gamma(20, 5, rows).round(2)
    return pd.DataFrame({"date": rng.choice(days, rows), **labels, "revenue": revenue})


def scaled(table, rows, factor=0.5):
    hit = rows & (table.date >= "2024-08-01")
    return table.assign(revenue=table.revenue.where(~hit, table.revenue * factor))


def ask(table, metric="total revenue", **params):
    question = f"Why did {metric} change in August 2024?"
    return agl.investigate(question, {"sales": table}, params=params, fresh=True)


def as_if_large(monkeypatch):
    monkeypatch.setattr(queries, "MANY_ROWS", 0)
    monkeypatch.setattr(short_list, "MANY_ROWS", 0)
    monkeypatch.setattr(slices, "MAX_HELD", 0)
    monkeypatch.setattr(levels, "NARROW_ABOVE_ROWS", 0)


def in_order(frame):
    keys = [name for name in frame if frame[name].dtype.kind not in "fi"]
    return frame.sort_values(keys).reset_index(drop=True)


@pytest.mark.parametrize("metric", ["total revenue", "average revenue"])
def test_queries_for_many_rows_give_the_results_of_those_for_few(monkeypatch, metric):
    table = sales(region=4, channel=3, product=20)
    table["region"] = table.region.where(table.region != "v0")
    table["member"] = table.index % 2 == 0
    table = scaled(table, table.region.isna() & table.member & (table.channel == "v1"))
    monkeypatch.setattr(short_list, "CELL_BUDGET", 0)
    few = ask(table, metric)
    monkeypatch.setattr(queries, "MANY_ROWS", 0)
    monkeypatch.setattr(slices, "MAX_HELD", 0)
    many = ask(table, metric)
    assert causes(many).subject.tolist() == [{"region": None, "member": True, "channel": "v1"}]
    for name in ("by_dimension", "pairs", "triples", "cells"):
        assert many.step(name).params == few.step(name).params
        assert many.step(name).query != few.step(name).query
        pd.testing.assert_frame_equal(in_order(many[name]), in_order(few[name]))


def test_beside_a_clear_lead_only_plausible_pairs_are_split(monkeypatch):
    as_if_large(monkeypatch)
    table = sales(region=4, channel=3, product=5, shop=30)
    segment = {"region": "v1", "channel": "v2", "product": "v3"}
    inv = ask(scaled(table, (table[list(segment)] == pd.Series(segment)).all(axis=1)))
    assert causes(inv).subject.tolist() == [segment]
    pairs = inv.step("triples").params["within"]
    assert all(pair.items() <= segment.items() for pair in pairs)


def test_the_third_dimension_is_picked_from_many_by_what_the_pairs_showed(monkeypatch):
    as_if_large(monkeypatch)
    monkeypatch.setattr(drill_down, "THIRD_DIMENSIONS_IF_LARGE", 2)
    table = sales(**dict.fromkeys(["a", "b", "c", "d", "x", "y", "z"], 4))
    inv = ask(scaled(table, (table[["b", "x", "z"]] == "v1").all(axis=1)))
    assert set(inv.step("triples").params["dimensions"]) < {"b", "x", "z"}
    assert causes(inv).subject.tolist() == [{"b": "v1", "x": "v1", "z": "v1"}]


def test_a_segment_whose_parents_show_nothing_is_found_by_crossing(monkeypatch):
    as_if_large(monkeypatch)
    table = sales(region=4, channel=4)
    # Each region and each channel keeps its total.
    table = scaled(table, table.region == table.channel, 0.4)
    inv = ask(scaled(table, table.region != table.channel, 1.2))
    assert inv.step("combinations").params["dimensions"] == ["channel", "region"]
    first = causes(inv).subject.iloc[0]
    assert first["region"] == first["channel"]


def test_a_heavy_value_is_found_among_too_many_to_list(monkeypatch):
    monkeypatch.setattr(reach, "LISTED_VALUES", 1_000)
    monkeypatch.setattr(slices, "LARGEST_VALUES", 50)
    table = sales(region=4, customer=10**9)
    table.loc[::10, "customer"] = "big"
    inv = ask(scaled(table, table.customer == "big"))
    assert causes(inv).subject.tolist() == [{"customer": "big"}]
    assert "largest were searched in: customer" in inv.answer


@pytest.mark.parametrize(
    "limits", [{"MAX_READ": 0, "MIN_DIMENSIONS": 3}, {"MAX_LISTED": 30}], ids=["read", "listed"]
)
def test_columns_past_a_limit_are_named(monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(reach, name, value)
    table = sales(region=4, channel=3, product=20, shop=30)
    inv = ask(scaled(table, table.region == "v1"))
    assert causes(inv).subject.tolist() == [{"region": "v1"}]
    assert set(inv["by_dimension"].dimension) == {"region", "channel", "weekday"}
    assert "Not searched: product and shop" in inv.answer


def test_leads_are_split_by_as_many_values_as_fit(monkeypatch):
    monkeypatch.setattr(drill_down, "MAX_INNER_LISTED", 20)
    table = sales(region=4, channel=3, shop=40)
    inv = ask(scaled(table, table.region == "v1"))
    assert set(inv["pairs"].dimension) == {"region", "channel", "weekday"}


def test_an_edit_past_the_limit_of_a_step_is_refused():
    table = sales(2_000, region=4, channel=3)
    inv = ask(scaled(table, table.region == "v1"))
    with pytest.raises(agl.InputError, match="at most 300 `dimensions`"):
        inv.edit("by_dimension", params={"dimensions": ["region"] * 301})
