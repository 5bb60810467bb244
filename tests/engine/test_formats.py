"""What version 1 stored, which every later version must open.

Runs are in test_durability.py, notebooks in export/, and a hand-written workspace in workspace/.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import agentgraph_lab as agl
from agentgraph_lab.knowledge.domain import GraphMapping
from agentgraph_lab.knowledge.graph.server_schema import server_model
from agentgraph_lab.sources.neo4j.discovery import Catalogue, Kind

FIXTURE = Path(__file__).parent / "format_1"


def test_a_saved_pattern_is_found_for_the_same_table(home):
    (saved,) = shutil.copytree(FIXTURE / "learned", home / "learned").iterdir()
    orders = pd.read_parquet(FIXTURE / "orders.parquet")
    inv = agl.investigate("Why did revenue fall in March?", orders)
    assert (inv.goal.pattern, inv.step("history").status) == ("kept", "rejected")
    assert inv["counts"].n.sum() == len(orders)
    assert "'East'" in inv.step("overall").query

    saved.write_text(saved.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(agl.StoreError, match="newer format"):
        agl.investigate("Why did revenue fall in March?", orders)


def test_set_up_still_tells_its_own_entries_from_a_persons(tmp_path):
    """The metric order_count was proposed and then deleted."""
    folder = shutil.copytree(FIXTURE / "set_up", tmp_path / "shop")
    agl.Workspace(folder).check()
    assert list(agl.setup(folder, download=False).metrics().name) == ["total_amount"]
    assert "order_count" not in (folder / "few_shots_auto.json").read_text()


def test_a_graph_loaded_into_neo4j_keeps_its_model():
    def model(about):
        one = Kind(1, 1, {})
        labels = frozenset([frozenset(["Account"])])
        catalogue = Catalogue({"Account": one}, {"PAYMENTS": one}, labels, frozenset(), about)
        return server_model(catalogue, GraphMapping())[0]

    about = json.loads((FIXTURE / "graph_load.json").read_text())
    (edge,) = model(about).edges
    assert (edge.type, edge.time, edge.has_amount) == ("PAYMENTS", "timestamp", True)
    assert model(about).nodes["Account"].integer_ids
    with pytest.raises(agl.DataError, match="Upgrade"):
        model(about | {"version": 2})
