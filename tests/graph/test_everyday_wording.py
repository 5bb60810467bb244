"""Questions about a small synthetic flight network and org chart, as people put them."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import agentgraph_lab as agl
from agentgraph_lab.analysis import graphs
from agentgraph_lab.sources.neo4j.cypher_text import is_cypher

LEGS = [("BOS", "JFK", 2), ("JFK", "MIA", 90), ("JFK", "ORD", 7), ("JFK", "ORD", 8)]
LEGS += [("ORD", "MIA", 12), ("MIA", "Isle in Sun", 1), ("OSL", "BGO", 3)]
FLIGHTS = pd.DataFrame(LEGS, columns=["origin", "dest", "air_miles"])
STAFF = pd.DataFrame(
    {
        "employee_id": [1, 2, 3, 4],
        "name": ["Ada", "O'Neil", "Jo", "Li"],
        "manager_id": [None, 1, 1, 2],
        "reports": [2, 1, 0, 0],
    }
)


@pytest.mark.parametrize(
    ("question", "ids"),
    [
        ("Is BOS connected to MIA?", ["BOS", "JFK", "MIA"]),
        ("Are BOS and OSL connected?", []),
        ("How do I get from JFK to Isle in Sun?", ["JFK", "MIA", "Isle in Sun"]),
        ("What is the shortest route from BOS to MIA by air miles?", ["BOS", "JFK", "ORD", "MIA"]),
        ("Shortest path from BOS to MIA by air_miles, avoiding ORD and OSL", ["BOS", "JFK", "MIA"]),
        ("Which airports can be reached from ORD?", ["MIA", "Isle in Sun"]),
        ("Which 2 airports have the most connections?", ["JFK", "MIA"]),
        ("Which component is OSL in?", ["BGO", "OSL"]),
        ("OSL在哪个社区？", ["BGO", "OSL"]),
    ],
)
def test_a_question_gives_its_nodes(question, ids):
    assert agl.investigate(question, FLIGHTS).result["id"].tolist() == ids


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("Which nodes are most central in Texas?", "Texas"),
        ("Who is most central on weekends?", "weekends"),
        ("Who is most central in the north?", "north"),
        ("Who is most central, weighted by fare?", "fare"),
        ("Shortest path from BOS to MIA via ORD", "ORD"),
        ("Who has the highest betweenness centrality?", "not computed"),
    ],
)
def test_no_word_is_dropped_in_silence(question, word):
    assert word in agl.investigate(question, FLIGHTS.assign(weight=2.5)).pending.text


def test_the_lightest_path_agrees_with_floyd_and_warshall():
    random = np.random.default_rng(3)
    network = graphs.Network(12, random.integers(0, 12, 40), random.integers(0, 12, 40))
    weights, direct = random.integers(0, 9, 40).astype(float), np.full((12, 12), np.inf)
    np.minimum.at(direct, (network.sources, network.targets), weights)
    for way, legs in (("out", direct), ("in", direct.T), ("both", np.minimum(direct, direct.T))):
        best = legs
        for middle in range(12):
            best = np.minimum(best, best[:, [middle]] + best[[middle]])
        for end in range(1, 12):
            path = graphs.lightest_path(network, 0, end, way, weights)
            assert (sum(legs[pair] for pair in pairwise(path)) if path else np.inf) == best[0, end]


def test_a_follow_up_changes_one_thing_and_an_edit_is_in_the_reading():
    inv = agl.investigate("Shortest path from BOS to ORD by air miles", FLIGHTS)
    assert "is 9: BOS → JFK → ORD" in inv.answer
    assert inv.ask("and to MIA?").result["total"].tolist() == [0, 2, 9, 21]
    assert inv.ask("and within 2 hops?").result["id"].tolist() == ["JFK", "MIA", "ORD"]
    assert "123" in inv.ask("What is the total air_miles?").answer
    assert inv.ask("What about the top 3?").goal is None
    flights = agl.investigate("Who is most central?", {"flights": FLIGHTS})
    assert "Number of flights: 7" in flights.ask("How many flights are there?").answer
    reading = inv.edit("path", params={"end": "MIA", "exclude": ["ORD"]}).answer.splitlines()[0]
    assert "end = MIA; exclude = ORD" in reading and "no filter" not in reading


def test_a_table_that_names_its_own_rows_is_a_hierarchy():
    inv = agl.investigate("What is the shortest path from Li to Jo?", {"staff": STAFF})
    assert "Li → O'Neil → Ada ← Jo" in inv.answer
    counts = agl.investigate("Who is most central?", STAFF.drop(columns="manager_id"))
    assert "not a graph" in counts.pending.text


def test_a_write_or_a_procedure_in_cypher_is_not_taken_for_sql():
    assert all(map(is_cypher, ["CREATE (:X)", "merge (n:X)", "CALL db.labels()"]))
    assert not any(map(is_cypher, ["CREATE TABLE t (a int)", "CALL pragma_version()"]))


def test_a_chinese_noun_finds_its_english_label():
    assert agl.investigate("哪些员工最核心？", STAFF).goal.params["labels"] == ["Employee"]
