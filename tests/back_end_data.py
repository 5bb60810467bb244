"""The same frames as a source on each back end."""

import sqlite3
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

import database_servers
import pandas as pd
import pytest
import sqlglot

KINDS = ("duckdb", "sqlite", "postgres", "mysql", "spark")


def loaded(kind, frames, folder):
    """What to pass as `data`. A back end that is not installed skips the test."""
    if kind == "duckdb":
        return frames
    if kind == "spark":
        return import_module("spark_server").loaded(kind, frames)
    if kind != "sqlite":
        if reason := database_servers.missing(kind):
            pytest.skip(reason)
        return database_servers.loaded(kind, frames)
    path = Path(tempfile.mkdtemp(dir=folder), "data.db")
    with closing(sqlite3.connect(path)) as connection:
        for name, frame in frames.items():
            flags = [c for c in frame if pd.api.types.infer_dtype(frame[c]) == "boolean"]
            frame.to_sql(name, connection, index=False, dtype=dict.fromkeys(flags, "BOOLEAN"))
    return path


def answer(source, sql):
    """The result of a query that is written in DuckDB's dialect."""
    return source.run(source.render(sqlglot.parse_one(sql, "duckdb"))).frame


def cells(values):
    """Missing values as `None`. Truths are tagged, or `True` would pass for 1."""
    return [
        None if pd.isna(value) else f"<{value}>" if isinstance(value, bool) else value
        for value in values.tolist()
    ]


def same(ours, theirs):
    def near(a, b):
        numbers = isinstance(a, int | float) and isinstance(b, int | float)
        is_exact = not numbers or (isinstance(a, int) and isinstance(b, int))
        return a == b if is_exact else a == pytest.approx(b, rel=1e-11, abs=1e-12)

    ours, theirs = cells(ours), cells(theirs)
    return len(ours) == len(theirs) and all(map(near, ours, theirs))
