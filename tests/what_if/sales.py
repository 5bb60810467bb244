"""Synthetic tables whose columns follow known formulas."""

import numpy as np
import pandas as pd
import yaml


def sales(count=600, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "order_date": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 182, count), "D"),
            "region": rng.choice(["West", "East", "North"], count),
            "channel": rng.choice(["web", "store", None], count, p=[0.45, 0.45, 0.1]),
            "price": rng.uniform(20, 90, count).round(2),
            "quantity": rng.integers(1, 9, count),
            "discount": rng.choice([0, 0.05, 0.1, 0.2], count),
            "unit_cost": rng.uniform(5, 18, count).round(2),
            "rating": rng.uniform(1, 5, count).round(1),
        }
    )
    table["revenue"] = (table.price * table.quantity * (1 - table.discount)).round(2)
    table["cost"] = (table.unit_cost * table.quantity).round(2)
    return table.assign(profit=(table.revenue - table.cost).round(2))


def traffic(seed=0):
    rng = np.random.default_rng(seed)
    days = pd.date_range("2024-01-01", "2024-06-30")
    visits = rng.integers(800, 1200, len(days))
    spend = rng.uniform(50, 90, len(days)).round(2)
    conversions = rng.binomial(visits, 0.04)
    return pd.DataFrame({"day": days, "visits": visits, "conversions": conversions, "spend": spend})


def workspace(folder):
    """Its metrics span both tables, and its sales have no derived column."""
    folder.mkdir(exist_ok=True)
    sales().drop(columns=["revenue", "cost", "profit"]).to_csv(folder / "sales.csv", index=False)
    traffic().to_csv(folder / "traffic.csv", index=False)
    metrics = {
        "revenue": {
            "table": "sales",
            "sql": "SUM(price * quantity * (1 - discount))",
            "synonyms": ["turnover"],
        },
        "cogs": {"table": "sales", "sql": "SUM(unit_cost * quantity)"},
        "marketing": {"table": "traffic", "sql": "SUM(spend)"},
        "sessions": {"table": "traffic", "sql": "SUM(visits)"},
        "profit": {"formula": "revenue - cogs - marketing"},
        "margin": {"formula": "profit / revenue"},
        "yield": {"formula": "revenue / sessions"},
    }
    terms = {"bulk order": {"table": "sales", "where": "quantity >= 6"}}
    sources = {name: f"{name}.csv" for name in ("sales", "traffic")}
    (folder / "workspace.yaml").write_text(yaml.safe_dump({"sources": sources}))
    (folder / "schema.yaml").write_text(yaml.safe_dump({"metrics": metrics, "terms": terms}))
    return folder
