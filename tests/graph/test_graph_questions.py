"""Plain questions about a graph of tables, with no model."""

import numpy as np
import pandas as pd
import pytest
import small_graph

import agentgraph_lab as agl
from agentgraph_lab.analysis import graphs

# Two synthetic cliques with a bridge from Di to Ed, and a pair apart.
LEFT, RIGHT = ["Ann", "Bo", "Cy", "Di"], ["Ed", "Flo", "Gus", "Hal and Ida"]
PAIRS = [(a, b) for side in (LEFT, RIGHT) for a in side for b in side if a < b]
PAIRS += [("Di", "Ed"), ("Xi", "Yu")]


@pytest.fixture(scope="module")
def links():
    return pd.DataFrame(PAIRS, columns=["source", "target"]).assign(weight=range(len(PAIRS)))


def test_pagerank_solves_its_equation():
    random = np.random.default_rng(1)
    network = graphs.Network(30, random.integers(0, 25, 90), random.integers(0, 30, 90))
    for near in (None, np.array([3, 4])):
        restart = np.full(30, 1 / 30) if near is None else np.isin(np.arange(30), near) / 2
        rows = [r / r.sum() if r.any() else restart for r in network.matrix("out").toarray()]
        exact = np.linalg.solve(np.eye(30) - 0.85 * np.array(rows).T, 0.15 * restart)
        assert graphs.pagerank(network, near=near) == pytest.approx(exact, abs=1e-8)


def test_the_most_central(links):
    inv = agl.investigate("What are the top 2 most central nodes?", links)
    assert list(inv.result["id"]) == ["Hal and Ida", "Ed"]
    assert "Hal and Ida (" in inv.answer and "[s1]" in inv.answer
    near = agl.investigate("Which nodes are closest to Xi?", links)
    assert list(near.result["id"]) == ["Yu"]


def test_communities_and_components(links):
    found = agl.investigate("Find communities", links).findings
    groups = [set(members) for members in found[found["role"] == "candidate"]["members"]]
    assert groups == [set(LEFT), set(RIGHT), {"Xi", "Yu"}]
    inv = agl.investigate("How many connected components are there?", links)
    assert "10 nodes fall into 2 connected components" in inv.answer
    with pytest.raises(agl.InputError, match="no node Eddy"):
        inv.edit("components", params={"exclude": ["Eddy"]})
    inv.edit("components", params={"exclude": "ed", "edge_types": ["DATA"]})
    assert "9 nodes fall into 3 connected components" in inv.answer
    inv.edit("components", params={"strong": True})
    assert "9 nodes fall into 9 strongly" in inv.answer


def test_a_path_turns_to_either_direction_when_it_must(links):
    inv = agl.investigate("Shortest path between Hal and Ida and ann", links)
    assert list(inv.result["id"]) == ["Hal and Ida", "Ed", "Di", "Ann"]
    back = agl.investigate("What is the shortest path from Ed to Ann?", links)
    assert "No path follows" in back.answer and "Ed ← Di ← Ann" in back.answer
    apart = agl.investigate("How is Ann connected to Yu?", links)
    assert "Nothing links the two" in apart.answer


def test_hops_filters_replay_and_follow_up(links):
    inv = agl.investigate("What is within two hops of Ann?", links)
    assert list(inv.result["id"]) == ["Bo", "Cy", "Di", "Ed"]
    assert list(inv.result["hops"]) == [1, 1, 1, 2]
    assert inv.replay(params={"hops": 1}).result["id"].tolist() == ["Bo", "Cy", "Di"]
    assert list(inv.ask('What is within 1 hop of Node "Xi"?').result["id"]) == ["Yu"]
    inv.edit("nearby", params={"where": "weight < 12"})
    assert "Ed" not in set(inv.result["id"])


def test_an_unknown_node_or_word_is_asked_about(links):
    inv = agl.investigate("What is within 1 hop of Hal and Ada?", links)
    assert inv.pending.choices == ["Hal and Ida"]
    assert len(inv.reply("Hal and Ida").result) == 3
    inv = agl.investigate("Which nodes are most central in March?", links)
    assert "March" in inv.pending.text
    assert "left out" in inv.reply(inv.pending.choices[0]).answer


def test_labels_tell_nodes_of_one_id_apart(tmp_path):
    space = small_graph.workspace(tmp_path / "bank")
    inv = agl.investigate("Which accounts are within 1 hop of 1?", workspace=space)
    assert inv.pending.choices == ["Account 1", "Device 1"]
    assert inv.reply("Device 1").findings["members"][0] == [3]
    assert "8 nodes and 10 edges" in agl.investigate("Describe the graph", workspace=space).answer


@pytest.mark.parametrize(
    ("question", "told"),
    [
        ("从Ann到Ed的最短路径是什么？", "Ann → Di → Ed"),
        ("有多少个连通分量？", "2 个连通分量"),
        ("哪些节点最重要？", "最核心的是"),
        ('Node "Xi" 的 1 跳以内有什么？', "可到达 1 个节点"),
        ("有哪些社区？", "3 个社区"),
    ],
)
def test_chinese(links, question, told):
    assert told in agl.investigate(question, links).answer


def test_other_data_and_other_questions_are_left_alone(links):
    shops = pd.DataFrame({"community": list("aab"), "sales": [1.0, 2.0, 4.0]})
    assert agl.investigate("Show sales by community", shops).goal.pattern == "summarize"
    assert agl.investigate("Total weight by source", links).goal.pattern == "summarize"
    routes = agl.investigate("Which routes from Ann to Bo have the most weight?", links)
    assert routes.goal is None or routes.goal.pattern != "graph"
    assert "no node" not in routes.answer
    inv = agl.investigate("Which nodes are most central?", shops, review="none")
    assert inv.outcome == "unanswerable" and "not a graph" in inv.answer
    with pytest.raises(agl.QueryError, match="only on Neo4j"):
        agl.investigate("Describe the graph", links).add_step("MATCH (n) RETURN n")


def test_a_graph_over_the_row_limit_is_whole_up_to_its_own(links, monkeypatch):
    monkeypatch.setenv("AGENTGRAPH_MAX_ROWS", "3")
    assert "14 edges" in agl.investigate("Describe the graph", links).answer
    monkeypatch.setenv("AGENTGRAPH_MAX_INPUT_ROWS", "12")
    inv = agl.investigate("Describe the graph", links)
    assert inv.status == "failed" and "AGENTGRAPH_MAX_INPUT_ROWS" in inv.answer
