"""Sums that a join multiplies are told from those that it does not."""

import pandas as pd
import pytest

from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.queries.fan_out import multiplied
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.sources import open_source

BOTH = "FROM orders o JOIN lines l ON l.order_id = o.order_id"
COUNTED = "SELECT order_id, COUNT(*) AS n FROM lines GROUP BY"


@pytest.fixture(scope="module")
def schema():
    orders = pd.DataFrame({"order_id": [1, 2, 3], "Amount": [100, 200, 400]})
    lines = pd.DataFrame({"order_id": [1, 1, 1, 2, 2, 3], "qty": [1, 2, 2, 1, 1, 5]})
    payments = pd.DataFrame({"order_id": [1, 1, 2, 2], "paid": [50, 50, 150, 50]})
    data = {"orders": orders, "lines": lines, "payments": payments}
    return understand(open_source(data), Domain())[1]


@pytest.mark.parametrize(
    ("query", "table", "by"),
    [
        (f"SELECT SUM(o.amount) {BOTH}", "orders", "lines"),
        (f"SELECT SUM(CASE WHEN qty > 1 THEN amount END) {BOTH}", "orders", "lines"),
        ("SELECT AVG(amount) FROM lines LEFT JOIN orders USING (order_id)", "orders", "lines"),
        (
            "SELECT COUNT(o.order_id) FROM orders o, lines l WHERE l.order_id = o.order_id",
            "orders",
            "lines",
        ),
        (
            f"WITH j AS (SELECT o.*, qty {BOTH}) SELECT SUM(amount), SUM(qty) FROM j",
            "orders",
            "lines",
        ),
        (f"SELECT SUM(qty) {BOTH} JOIN payments p ON p.order_id = o.order_id", "lines", "payments"),
        (
            f"SELECT SUM(amount) FROM orders JOIN ({COUNTED} order_id, qty) c USING (order_id)",
            "orders",
            "c",
        ),
    ],
)
def test_a_multiplied_aggregate_is_found(schema, query, table, by):
    assert [(found.table, found.by) for found in multiplied(query, "duckdb", schema)] == [
        (table, by)
    ]


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT SUM(qty), COUNT(*), SUM(qty * amount), MAX(amount) {BOTH}",
        f"SELECT COUNT(DISTINCT o.order_id), SUM(CASE WHEN amount > 1 THEN 1 END) {BOTH}",
        f"SELECT SUM(amount), SUM(n) FROM orders JOIN ({COUNTED} 1) c USING (order_id)",
        "SELECT SUM(amount) FROM orders JOIN (SELECT DISTINCT order_id FROM lines) "
        "USING (order_id)",
        "SELECT SUM(amount / t) FROM orders, (SELECT SUM(qty) AS t FROM lines)",
        "SELECT SUM(amount) FROM orders SEMI JOIN lines USING (order_id)",
        "SELECT SUM(amount) FROM orders o LEFT JOIN lines l USING (order_id) WHERE l.qty IS NULL",
        f"SELECT SUM(a) FROM (SELECT MAX(amount) AS a {BOTH} GROUP BY o.order_id)",
        "SELECT SUM(amount) FROM orders o JOIN earlier_step e ON e.order_id = o.order_id",
        "SELECT SUM(amount FROM orders JOIN",
    ],
)
def test_a_sound_query_raises_no_alarm(schema, query):
    assert multiplied(query, "duckdb", schema) == []
