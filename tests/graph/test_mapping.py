"""Graphs that are recognised in synthetic tables, and mistakes in a declared one."""

import pandas as pd
import pytest
import small_graph

import agentgraph_lab as agl
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph import find_graph, query_text
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.sources import open_source

A, B = ["a", "b", "c", "a"], ["b", "c", "d", "c"]


def edges_of(data):
    source, schema = understand(open_source(data), Domain())
    graph = find_graph(source, schema, Domain())
    return graph, graph and source.run(query_text(graph.edge_list(), source)).frame


@pytest.mark.parametrize(
    ("columns", "first"),
    [
        ({"to": B, "from": A}, ("a", "b")),
        ({"nameOrig": A, "nameDest": list("wxyz")}, ("a", "w")),
        ({"payer": A, "payee": B}, ("a", "b")),
        ({"account": A, "counterparty": B}, ("a", "b")),
        ({"node1": [1, 2, 3, 1], "node2": [2, 3, 4, 3]}, ("1", "2")),
        ({"src": [1, 2, 3, 4], "dst": [2.0, 3.0, 1.0, None]}, ("1", "2")),
        ({"付款账户": A, "收款账户": B}, ("a", "b")),
        (
            {"from_bank": list("xxyy"), "to_bank": list("yxyx"), "from_id": A, "to_id": B},
            ("a", "b"),
        ),
    ],
)
def test_the_ends_are_recognised(columns, first):
    _, edges = edges_of(pd.DataFrame(columns))
    assert tuple(edges[["source", "target"]].iloc[0]) == first


@pytest.mark.parametrize(
    "columns",
    [
        {"source": ["ads", "mail", "ads", "web"], "target": [100, 200, 300, 400]},
        {"from_date": ["2024-01-01", "2024-01-02"], "to_date": ["2024-01-02", "2024-01-03"]},
        {"start_price": [1, 2, 3, 4], "end_price": [2, 3, 4, 5]},
        {"q1": [1, 2, 3, 4], "q2": [2, 3, 4, 5]},
        {"source": A, "region": list("wxyz")},
    ],
)
def test_other_tables_are_no_graph(columns):
    assert edges_of(pd.DataFrame(columns))[0] is None


def test_time_amount_and_the_table_of_nodes():
    moves = pd.DataFrame({"step": [1, 2, 2, 5], "sender": A, "receiver": B, "fee": 1.0, "amt": 9.5})
    people = pd.DataFrame({"code": list("abcd"), "full_name": list("WXYZ"), "age": [3, 4, 5, 6]})
    graph, edges = edges_of({"moves": moves, "customers": people})
    assert graph.model.nodes["Customer"].properties == ("age",)
    assert graph.model.time == "number"
    assert (edges["time"].tolist(), edges["amount"].sum()) == ([1, 2, 2, 5], 38)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("id: payee", "id: payeee", r"schema.yaml, line 12.*Did you mean payee"),
        ("table: payments", "table: payment", "no table 'payment'"),
        ("amount: eur", "amount: channel", "channel is text"),
        ("amount: eur", "amount: sum(eur)", "SQL expression on one row"),
        ("time: paid_at", "time: no_such(paid_at)", "Correct the SQL"),
        ("      source: {label: Account, id: payer}\n", "", "needs a `table`, a `source`"),
        ("colour: teal", "colour: 'red;x'", "Give a colour"),
    ],
)
def test_mistakes_name_their_place(tmp_path, old, new, told):
    folder = small_graph.workspace(tmp_path / "bank", small_graph.SCHEMA.replace(old, new))
    with pytest.raises(agl.InputError, match=told):
        agl.Workspace(folder).check()
