"""A small synthetic workspace over the orders of `tables`."""

import json

import numpy as np
import yaml
from tables import orders

SCHEMA = {
    "tables": {
        "orders": {
            "description": "One row for each order.",
            "columns": {
                "region": {"synonyms": ["territory", "地区"], "values": {"West": ["Pacific"]}},
                "buyer_email": {"private": True, "description": "Where receipts are mailed."},
            },
        }
    },
    "metrics": {
        "revenue": {"table": "orders", "sql": "SUM(revenue)", "synonyms": ["turnover", "营业额"]},
        "refunds": {"table": "orders", "sql": "SUM(refund)", "synonyms": ["退款"]},
        "lateness": {"table": "orders", "sql": "AVG(days_late)"},
        "net": {"formula": "revenue - refunds"},
    },
}
EXAMPLES = [
    {
        "question": "How much did Zebulon Works spend in the West?",
        "query": "SELECT SUM(revenue) FROM orders WHERE product = 'Zebulon Works'",
    },
    {
        "question": "Which product is refunded most?",
        "query": "SELECT product, SUM(refund) AS refund FROM orders GROUP BY 1 ORDER BY 2 DESC",
    },
    {
        "question": "各地区的营业额是多少？",
        "query": "SELECT region, SUM(revenue) AS revenue FROM orders GROUP BY 1",
    },
    {"question": "Who gets receipts?", "query": "SELECT DISTINCT buyer_email FROM orders"},
]
HANDBOOK = """# Refunds

A refund is booked on the day of the order, so refunds of past months can still rise.

# Couriers

Parcels are carried by lorry. Snow closes the mountain roads and holds up deliveries.

# 盘点

仓库每个季度末盘点库存，盘点期间暂停发货。
"""


def shop_orders():
    table = orders()
    rng = np.random.default_rng(7)
    table["refund"] = (table.revenue * (rng.random(len(table)) < 0.05)).round(2)
    table["days_late"] = rng.poisson(1.5, len(table))
    table["buyer_email"] = rng.choice(["a@shop.example", "b@shop.example"], len(table))
    return table


def make_shop(folder, patterns=()):
    (folder / "docs").mkdir(parents=True)
    shop_orders().to_parquet(folder / "orders.parquet")
    causal = {
        "edges": [{"cause": "lateness", "effect": "refunds"}],
        "analysis_patterns": list(patterns),
    }
    files = {
        "workspace.yaml": "sources: {orders: orders.parquet}",
        "schema.yaml": yaml.safe_dump(SCHEMA),
        "causal_graph.json": json.dumps(causal),
        "few_shots.json": json.dumps({"examples": EXAMPLES}),
        "docs/handbook.md": HANDBOOK,
    }
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    return folder
