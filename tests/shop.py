"""A synthetic shop in five tables: lines → orders → customers, and lines → tracks → genres."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

GENRES = ["Rock", "Jazz", "Folk", "Soul", "Opera"]
QUESTION = "Why did revenue fall in March?"


def shop(seed=0):
    """In March 2024, 80% of the lines that sold jazz are gone."""
    rng = np.random.default_rng(seed)
    days = pd.date_range("2024-01-01", "2024-03-31").repeat(12)
    orders = pd.DataFrame({"id": np.arange(len(days)) + 1, "order_date": days})
    orders["customer_id"] = rng.integers(1, 61, len(orders))
    tracks = pd.DataFrame({"id": np.arange(60) + 1, "genre_id": np.arange(60) % 5 + 1})
    tracks["name"] = [f"Song {number}" for number in tracks.id]
    lines = pd.DataFrame({"order_id": orders.id.repeat(rng.integers(1, 5, len(orders))).to_numpy()})
    lines["track_id"] = rng.integers(1, 61, len(lines))
    lines["unit_price"] = rng.choice([1.5, 2.5], len(lines))
    lines["quantity"] = rng.integers(1, 4, len(lines))
    in_march = lines.order_id.isin(orders.id[orders.order_date >= "2024-03-01"])
    lines = lines[~(in_march & (lines.track_id % 5 == 2) & (rng.random(len(lines)) < 0.8))]
    totals = (lines.unit_price * lines.quantity).groupby(lines.order_id).sum()
    customers = pd.DataFrame({"id": np.arange(60) + 1, "country": ["Peru", "Chad", "Laos"] * 20})
    customers["email"] = [f"c{number}@example.org" for number in customers.id]
    return {
        "lines": lines.reset_index(drop=True).rename_axis("line_id").reset_index(),
        "orders": orders.assign(total=orders.id.map(totals).fillna(0)),
        "customers": customers,
        "tracks": tracks,
        "genres": pd.DataFrame({"id": np.arange(5) + 1, "name": GENRES}),
    }


def march_revenue(tables, genre=None):
    rows = tables["lines"].merge(tables["orders"], left_on="order_id", right_on="id")
    rows = rows[rows.order_date >= "2024-03-01"]
    if genre:
        rows = rows[(rows.track_id - 1) % 5 == GENRES.index(genre)]
    return (rows.unit_price * rows.quantity).sum()


def as_sqlite(tables, path):
    with closing(sqlite3.connect(path)) as connection:
        for name, frame in tables.items():
            frame.to_sql(name, connection, index=False)
    return path
