"""One suite for the graph interface, run on DuckDB, SQLite and Neo4j."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
import small_graph
from small_graph import HOSTILE

import agentgraph_lab as agl
from agentgraph_lab.knowledge.graph import find_graph, query_text
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.knowledge.workspace.access import data_of, domain_of
from agentgraph_lab.sources import open_source


class Opened:
    def __init__(self, data, domain):
        self.source, schema = understand(open_source(data), domain)
        self.graph = find_graph(self.source, schema, domain)

    def frame(self, query):
        return self.graph.tidy(self.source.run(query_text(query, self.source)).frame)

    def rows(self, query, columns):
        frame = self.frame(query)[columns.split()].astype(object)
        return [tuple(row) for row in frame.where(frame.notna(), None).itertuples(index=False)]


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    return agl.Workspace(small_graph.workspace(tmp_path_factory.mktemp("bank")))


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "neo4j"])
def db(request, space):
    data = data_of(space.folder)
    if request.param == "sqlite":
        data = space.folder / "bank.sqlite"
        with closing(sqlite3.connect(data)) as connection:
            for name, frame in small_graph.tables().items():
                frame.to_sql(name, connection, index=False)
    if request.param == "neo4j":
        data = request.getfixturevalue("neo4j").url
        agl.load_graph(workspace=space)
    return Opened(data, domain_of(space.folder))


def account(number, **more):
    return {"label": "Account", "id": str(number), **more}


def day(number):
    return pd.Timestamp(2024, 1, number, 9)


def test_the_model_is_the_same(db, space):
    model, declared = (
        db.graph.model,
        Opened(data_of(space.folder), domain_of(space.folder)).graph.model,
    )
    assert (model.nodes, model.edges) == (declared.nodes, declared.edges)
    assert model.nodes["Account"].colour == "teal"
    assert (model.native_id("Account", "1"), model.native_id("Device", "1")) == (1, "1")


def test_nodes_may_be_implied_and_share_an_id_across_labels(db):
    assert db.rows(db.graph.nodes(["1", "9", "d1", "nobody"]), "label id name its_type os") == [
        ("Account", "1", "Ann", "p", None),
        ("Account", "9", "9", None, None),
        ("Device", "1", "1", None, "ios"),
        ("Device", "d1", "Pixel", None, "android"),
    ]
    assert db.frame(db.graph.nodes(properties=False)).shape == (8, 3)


def test_finding_ignores_case_and_keeps_text_as_text(db):
    assert db.rows(db.graph.find(["ANN", "9"]), "id") == [("1",), ("9",)]
    assert db.rows(db.graph.find(["XEL"], match="suffix"), "id") == [("d1",)]
    assert db.rows(db.graph.find(["dro"], ["Device"], ["os"], "contains"), "id") == [("d1",)]
    assert db.rows(db.graph.find([HOSTILE]), "id") == [(HOSTILE.lower(),)]
    assert db.rows(db.graph.find(["%"], match="contains"), "id") == []


def test_each_frontier_node_has_its_own_direction_and_bounds(db):
    frontier = [
        account(2, direction="out", since="2024-01-04T09:00:00"),
        account(2, direction="in", until="2024-01-02"),
    ]
    assert db.rows(db.graph.around(frontier), "entry source type target far_name time amount") == [
        (0, "2", "PAID", "3", "Cy", day(4), 25),
        (0, "2", "USED", "d1", "Pixel", None, None),
        (1, "1", "PAID", "2", "Ann", day(1), 10),
    ]


def test_a_loop_goes_both_ways(db):
    found = db.rows(db.graph.around([account(3)], ["PAID"]), "direction far")
    assert found == [("in", "2"), ("in", "3"), ("out", "1"), ("out", "3")]


def test_merging_capping_and_commonness(db):
    frontier = [account(1, direction="out"), account(2, direction="out")]
    query = db.graph.around(frontier, merge=True, most=1, commonness=True)
    assert db.rows(query, "near far edges amount last_time channel matches far_neighbours") == [
        ("1", "2", 2, 30, day(3), "app", 1, 1),
        ("1", "d1", 1, None, None, None, 1, 2),
        ("2", "9", 1, 2, day(2), "web", 2, 1),
        ("2", "d1", 1, None, None, None, 1, 2),
    ]
    latest = db.graph.around([account(2, direction="in")], most=1)
    assert db.rows(latest, "time matches") == [(day(3), 2)]


def test_a_frontier_of_several_labels(db):
    frontier = [
        {"label": "Device", "id": "1"},
        account(4),
        {"label": "Device", "id": HOSTILE.lower()},
    ]
    assert db.rows(db.graph.around(frontier), "entry far_label far far_its_type") == [
        (0, "Account", "3", "b"),
        (2, "Account", "3", "b"),
    ]


def test_nothing_found_keeps_its_columns(db):
    empty = db.frame(db.graph.around([account(1)], ["FAILED_ON"]))
    assert empty.empty and {"source", "far_name", "amount"} <= set(empty.columns)
    assert empty["time"].dtype.kind == "M"
    assert db.frame(db.graph.around([])).empty


def test_edges_among_nodes(db):
    query = db.graph.among([account(1), account(2), {"label": "Device", "id": "1"}], merge=True)
    assert db.rows(query, "source target edges amount") == [("1", "2", 2, 30)]


def test_degrees_and_counts(db):
    assert db.rows(db.graph.degrees([account(2)]), "type direction edges neighbours amount") == [
        ("PAID", "in", 2, 1, 30),
        ("PAID", "out", 2, 2, 27),
        ("USED", "out", 1, 1, None),
    ]
    assert db.rows(db.graph.counts("Account", "type"), "value nodes") == [("p", 3), ("b", 1)]


def test_the_edge_list_keeps_to_bounds_exclusions_and_filters(db):
    assert len(db.frame(db.graph.edge_list())) == 10
    assert len(db.frame(db.graph.edge_list(["PAID"], "2024-01-03", "2024-01-05"))) == 2
    filters = {db.graph.model.table: ["channel IN ('web', 'post') AND NOT channel IS NULL"]}
    narrowed = db.graph.narrowed(["9"], filters)
    found = db.rows(narrowed.edge_list(["PAID"], properties=["channel"]), "source target channel")
    assert sorted(found) == [("1", "2", "web"), ("2", "3", "web"), ("3", "1", "web")]
    assert db.rows(narrowed.around([account(2, direction="out")], ["PAID"]), "far") == [("3",)]


def test_unknown_names_and_bad_times_are_told(db):
    with pytest.raises(agl.InputError, match=r"no edge type 'SENT'. It has: PAID"):
        db.graph.edge_list(["SENT"])
    with pytest.raises(agl.InputError, match="timestamp, not 'soon'"):
        db.graph.around([account(1, since="soon")])
