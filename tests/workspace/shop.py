"""A synthetic shop, in which visits lead orders by three days."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd


def frames():
    random = np.random.default_rng(4)
    days = pd.date_range("2024-01-01", "2024-05-31")
    visits = random.integers(100, 900, len(days))
    dates = days.repeat(random.poisson(np.roll(visits, 3) / 40))
    return {
        "customers": pd.DataFrame(
            {"customer_id": range(1, 61), "region": random.choice(["East", "West", "North"], 60)}
        ),
        "orders": pd.DataFrame(
            {
                "order_id": range(1, len(dates) + 1),
                "customer_id": random.integers(1, 61, len(dates)),
                "ordered_at": dates,
                "channel": random.choice(["web", "store"], len(dates)),
                "qty": random.integers(1, 5, len(dates)),
                "amount": random.gamma(9, 10, len(dates)).round(2),
            }
        ),
        "traffic": pd.DataFrame({"day": days, "visits": visits}),
    }


def database(path):
    with closing(sqlite3.connect(path)) as connection:
        for name, frame in frames().items():
            frame.to_sql(name, connection, index=False)
    return path
