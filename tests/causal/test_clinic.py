"""A synthetic clinic, whose causes are shares of flagged rows and whose sites are known by ids."""

import numpy as np
import pandas as pd
import pytest
from funnel_workspace import write

import agentgraph_lab as agl

SITES = pd.DataFrame({"site_id": [11, 12, 13, 14], "name": ["Alder", "Birch", "Cedar", "Damson"]})
METRICS = {
    "takings": {"table": "visits", "sql": "SUM(fee)"},
    "walk_out_rate": {"table": "visits", "sql": "AVG(walked_out)"},
    "absence": {"table": "shifts", "sql": "AVG(absent_hours)"},
}
EDGES = [
    {"cause": "walk_out_rate", "effect": "takings", "sign": "-"},
    {"cause": "absence", "effect": "walk_out_rate"},
]
WHY = "Why did takings fall in June?"


def clinic():
    """Staff at Cedar are away from 8 June, so patients leave without paying."""
    random, days = np.random.default_rng(1), pd.date_range("2025-03-01", "2025-06-30")
    shifts = pd.DataFrame({"day": days}).merge(SITES[["site_id"]], how="cross")
    short = (shifts["site_id"] == 13) & (shifts["day"] >= "2025-06-08")
    shifts["absent_hours"] = random.normal(4, 0.4, len(shifts)) + 8 * short
    visits = shifts.loc[shifts.index.repeat(random.poisson(60, len(shifts)))]
    left = random.random(len(visits)) < 0.05 + 0.5 * short[visits.index].to_numpy()
    fee = random.normal(50, 5, len(visits)) * ~left
    visits = visits[["day", "site_id"]].assign(walked_out=left.astype(int), fee=fee)
    return {"visits": visits.reset_index(drop=True), "shifts": shifts, "sites": SITES}


def ask(folder, question, tables, metrics=METRICS, **options):
    joins = [
        {"table": table, "columns": ["site_id"], "to": "sites", "to_columns": ["site_id"]}
        for table in ("visits", "shifts")
        if "sites" in tables
    ]
    write(folder / "clinic", tables, metrics, EDGES, joins)
    return agl.investigate(question, workspace=folder / "clinic", review="none", **options)


def causes(inv):
    return inv.findings[inv.findings["role"] == "cause"]


def test_a_flag_is_no_segment_of_its_rate_and_the_site_is_named(tmp_path):
    tables = clinic()
    inv = ask(tmp_path, WHY, tables)
    root, link = causes(inv).itertuples()
    assert root.subject == {"metric": "absence", "site_id": 13, "sites.name": "Cedar"}
    assert root.label == "absence: site = Cedar"
    assert "absence for site Cedar rose" in inv.answer
    assert "walked_out" not in inv.answer

    shifts = tables["shifts"].query("site_id == 13 and day >= '2025-06-08'")
    assert sorted(inv.rows(root.rank)["absent_hours"]) == sorted(shifts["absent_hours"])
    assert inv.rows(link.rank)["walked_out"].mean() == pytest.approx(link.current)
    assert "best path starts at Cedar" in inv.ask("Is Cedar to blame?").answer


def test_a_status_is_no_segment_of_its_rate_and_a_name_beside_the_id_is_used(tmp_path):
    visits, shifts, sites = clinic().values()
    visits["status"] = np.where(visits.pop("walked_out"), "left", "seen")
    tables = {"visits": visits.merge(sites.rename(columns={"name": "site_name"})), "shifts": shifts}
    rate = {"table": "visits", "sql": "AVG(CASE WHEN status = 'left' THEN 1 ELSE 0 END)"}
    inv = ask(tmp_path, WHY, tables, METRICS | {"walk_out_rate": rate})
    assert causes(inv)["label"].tolist() == ["absence: site = Cedar", "walk out rate: site = Cedar"]


def test_a_filter_on_the_flag_is_not_held_against_its_rate(tmp_path):
    inv = ask(tmp_path, WHY, clinic(), params={"where": "walked_out = 0"})
    assert causes(inv)["label"].iloc[0] == "absence: site = Cedar"
