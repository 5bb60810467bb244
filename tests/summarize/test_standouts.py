import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import agentgraph_lab as agl


@pytest.fixture(scope="module")
def tickets():
    """Synthetic: one pump, named only in free text, floods one site with one kind of ticket."""
    random, rows = np.random.default_rng(5), 500
    frame = pd.DataFrame(
        {
            "kind": random.choice(["Leak", "Noise", "Power", "Door"], rows),
            "site": random.choice(["Oslo", "Lima", "Pune", "Kiel"], rows),
            "unit": [f"Pump{n}" for n in random.integers(700, 790, rows)],
        }
    )
    frame.loc[:239, ["kind", "site"]] = ["Leak", "Lima"]
    frame.loc[:149, "unit"] = "Pump77"
    frame.loc[240:299, "kind"] = "Leak"
    notes = [f"Caller {n} has trouble with ({unit})." for n, unit in enumerate(frame.pop("unit"))]
    return frame.assign(description=notes)


def causes(inv):
    return list(inv.findings.query("role == 'cause'")["subject"])


def test_a_pile_is_narrowed_down_to_an_id_in_free_text(tickets, tmp_path):
    with closing(sqlite3.connect(tmp_path / "desk.sqlite")) as db:
        tickets.to_sql("tickets", db, index=False)
    inv = agl.investigate("What is wrong here?", tmp_path / "desk.sqlite")
    assert causes(inv)[-1] == {"kind": "Leak", "site": "Lima", "description": "Pump77"}
    # Pump770 and its like are other pumps.
    assert len(inv.rows(len(causes(inv)))) == 150
    assert "branch" in [step.decision for step in inv.steps]
    inv.edit("column_check", params={"where": "description NOT LIKE '%(Pump77)%'"})
    assert "mention Pump77 " not in inv.answer


def test_evenly_drawn_data_has_nothing_unusual(orders):
    inv = agl.investigate("Anything unusual?", orders)
    assert inv.outcome == "nothing_unusual"
    assert not causes(inv)


def test_a_far_value_an_average_apart_and_faults_are_named(orders):
    frame = orders.assign(weight=np.random.default_rng(1).normal(50, 5, len(orders)))
    frame.loc[frame.region == "East", "weight"] += 20
    frame.loc[7, ["revenue", "channel"]] = [90_000, "Web "]
    inv = agl.investigate("Anything unusual?", frame)
    assert causes(inv) == [{"region": "East"}, {"metric": "revenue"}]
    assert list(inv.rows(2)["order_id"]) == [7]
    assert "spellings differ" in set(inv.findings["label"])
