import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from agentgraph_lab.sources import open_source

ORDERS = pd.DataFrame(
    {
        "id": [1, 2, 3, 4, 5],
        "day": ["2023-12-31", "2024-02-29", "2024-03-01", "2024-03-03", "2024-03-04"],
        "placed": [
            "2023-12-31 23:59:59",
            "2024-02-29 08:15:30",
            "2024-03-01 00:00:00",
            "2024-03-03 12:00:00",
            "2024-03-04 09:30:00",
        ],
        "region": ["West", "East", "West", None, "Öst"],
        "user": ["ann", "O'Brien", "bo", "ann", "=1+1"],
        "order": [10, 20, 30, 40, 55],
        "Unit Price": [1.5, 2.75, None, 4.0, 0.1],
        "late": [True, False, True, False, False],
    }
).assign(iso=lambda frame: frame["placed"].str.replace(" ", "T"))


@pytest.fixture(params=["duckdb", "sqlite"])
def orders(request, tmp_path, monkeypatch):
    """The same table on each back end, in a file in the working folder."""
    monkeypatch.chdir(tmp_path)
    if request.param == "duckdb":
        ORDERS.to_parquet("orders.parquet")
        return open_source("orders.parquet")
    with closing(sqlite3.connect("shop.db")) as connection:
        ORDERS.to_sql("orders", connection, index=False, dtype={"late": "BOOLEAN"})
    return open_source("shop.db")


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
