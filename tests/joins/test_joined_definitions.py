"""Rules and terms of one table, in questions about a table that refers to it. All synthetic."""

import pandas as pd
import pytest
import yaml

import agentgraph_lab as agl
from agentgraph_lab.knowledge.domain import BusinessRule, Domain, Term
from agentgraph_lab.knowledge.queries.required_filters import with_filter
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.sources import open_source

DATA = {
    "regions": pd.DataFrame({"region_id": [1, 2], "zone": ["home", "abroad"]}),
    "customers": pd.DataFrame(
        {
            "customer_id": [1, 2, 3, 4],
            "region_id": [1, 1, 2, 1],
            "kind": ["real", "test", "real", "real"],
            "tier": ["gold", "gold", None, "basic"],
        }
    ),
    "orders": pd.DataFrame(
        {
            "order_id": range(1, 7),
            # The last has no customer.
            "customer_id": [1, 1, 2, 3, 4, 9],
            "amount": [1.0, 2.0, 4.0, 8.0, 16.0, 32.0],
        }
    ),
}
NO_TESTS = {"text": "Test accounts never count", "table": "customers", "where": "kind <> 'test'"}
TERMS = {
    "vip": {"table": "customers", "where": "tier = 'gold'"},
    "unranked": {"table": "customers", "where": "tier IS NULL"},
}


def ask(folder, question, rule=NO_TESTS):
    (folder / "workspace.yaml").write_text("version: 1")
    (folder / "schema.yaml").write_text(yaml.safe_dump({"rules": [rule], "terms": TERMS}))
    return agl.investigate(question, DATA, workspace=folder, review="none")


@pytest.mark.parametrize(
    ("table", "where", "total"),
    [
        ("customers", "kind <> 'test'", 59),
        ("customers", "customer_id <> 2", 59),
        ("customers", "tier IS NOT NULL", 55),
        ("customers", "regions.zone = 'home'", 55),
        ("regions", "zone = 'abroad'", 40),
    ],
)
def test_a_rule_holds_for_the_rows_that_refer_to_its_table(tmp_path, table, where, total):
    rule = {"text": "Some never count", "table": table, "where": where}
    inv = ask(tmp_path, "What is the total amount?", rule)
    assert inv.result.iloc[0, 0] == total
    assert "Some never count" in repr(inv)


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ("What is the total amount for vip customers?", 3),
        ("What is the total amount for unranked customers?", 8),
        ("How many orders are from vip customers?", 2),
        ("What is the total amount for gold or basic customers?", 19),
        ("What is the total amount excluding vip customers?", 56),
        ("How many vip customers are there?", 1),
    ],
)
def test_a_term_picks_out_the_rows_that_refer_to_its_table(tmp_path, question, figure):
    assert ask(tmp_path, question).result.iloc[0, 0] == figure


def test_a_query_with_joins_of_its_own_obeys_the_rule_however_often_it_is_applied():
    source, schema = understand(open_source(DATA), Domain(rules=(BusinessRule(**NO_TESTS),)))
    query = "SELECT SUM(amount), MAX(kind) FROM orders LEFT JOIN customers USING (customer_id)"
    for name in ("orders", "customers") * 2:
        rules = [rule.where for rule in schema[name].rules]
        query = with_filter(query, "duckdb", schema[name], rules, source.render)
    assert list(source.run(query).frame.iloc[0]) == [59, "real"]


def test_a_term_of_a_table_reached_in_two_ways_is_named_with_its_way():
    trips = pd.DataFrame({"from_port_id": [1, 1, 2], "to_port_id": [2, 3, 3]})
    ports = pd.DataFrame({"port_id": [1, 2, 3], "berths": [9, 2, 2]})
    domain = Domain(terms={"hub": Term("ports", "berths > 5")})
    _, schema = understand(open_source({"trips": trips, "ports": ports}), domain)
    assert set(schema["trips"].terms) == {"from hub", "to hub"}
