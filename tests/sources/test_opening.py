import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from agentgraph_lab.errors import DataError, QueryError
from agentgraph_lab.sources import open_source

FRAME = pd.DataFrame({"n": [1, 2]})


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_database(script):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript(script)


def total(source, table):
    return source.run(f"SELECT SUM(n) FROM {table}").frame.iat[0, 0]


def test_frames_and_files_are_joined_by_name():
    FRAME.to_csv("b.csv", index=False)
    FRAME.to_parquet("c.parquet")
    source = open_source({"a": FRAME, "B": "b.csv", "c": Path("c.parquet")})
    assert total(source, "a JOIN b USING (n) JOIN c USING (n)") == 3
    assert [table.origin for table in source.tables.values()] == ["DataFrame", "b.csv", "c.parquet"]
    assert source.locations["a"] is None
    assert source.locations["B"] == str(Path("b.csv").resolve())
    with pytest.raises(QueryError, match="The tables are: a, B, c"):
        total(source, "d")


def test_a_file_names_its_table():
    FRAME.to_parquet("2024 Sales [o'k].parquet")
    assert total(open_source("2024 Sales [o'k].parquet"), "t_2024_sales_o_k") == 3


@pytest.mark.parametrize(("name", "write"), [("t.csv", "to_csv"), ("t.parquet", "to_parquet")])
def test_a_changed_file_is_read_again(name, write):
    getattr(FRAME, write)(name, index=False)
    source = open_source(name)
    before = source.fingerprint, total(source, "t")
    getattr(pd.DataFrame({"n": [10, 20, 30]}), write)(name, index=False)
    assert (source.fingerprint != before[0], before[1], total(source, "t")) == (True, 3, 60)
    Path(name).unlink()
    with pytest.raises(DataError, match="is gone"):
        total(source, "t")


@pytest.mark.parametrize("location", ["shop.db", "sqlite:///shop.db"])
def test_sqlite_gives_its_tables_and_views(location):
    write_database(
        "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2); CREATE TABLE unused (n); "
        "CREATE VIEW v AS SELECT n * 2 AS n FROM t; CREATE VIEW broken AS SELECT * FROM gone"
    )
    source = open_source(location)
    assert list(source.tables) == ["t", "unused", "v"]
    assert total(source, "v") == 6


def test_sqlite_columns_are_typed_by_their_values():
    write_database(
        "CREATE TABLE t (n TEXT, price NUMERIC, zip TEXT, at DATETIME, mixed, data BLOB); "
        "INSERT INTO t VALUES ('9', 1, '02139', '2024-03-01T10:00:00Z', 1, x'00'), "
        "('10', 2.5, '10001', '', 'a', NULL), ('', 9e999, NULL, '2024-03-02', NULL, NULL)"
    )
    source = open_source("shop.db")
    table = source.tables["t"]
    assert list(table.columns.values()) == [
        "integer",
        "float",
        "text",
        "timestamp",
        "text",
        "other",
    ]
    assert table.notes == (
        "Infinite values in price are treated as missing.",
        "Times in at are in UTC.",
    )
    row = source.run("SELECT MAX(n), SUM(price), MIN(at) FROM t").frame.iloc[0].tolist()
    assert row == [10, 3.5, pd.Timestamp("2024-03-01 10:00")]


def test_sqlite_rows_in_the_write_ahead_log_change_the_fingerprint():
    write_database("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1)")
    source = open_source("shop.db")
    before = source.fingerprint
    assert (total(source, "t"), source.fingerprint) == (1, before)
    with closing(sqlite3.connect("shop.db", isolation_level=None)) as writer:
        writer.execute("INSERT INTO t VALUES (5)")
        assert (total(source, "t"), source.fingerprint != before) == (6, True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (42, "type int cannot be read"),
        ({}, "No data"),
        ({1: FRAME}, "must be a string"),
        ({"a": FRAME, "A": FRAME}, "differ only in case"),
        (FRAME["n"], "to_frame"),
        (FRAME[:0], "has no rows"),
        ("sale.xlsx", "Did you mean sales.xlsx"),
        ("*.csv", "No file matches"),
        ("sales.xlsx", "cannot be read as a workbook"),
        ("sales.xlsx?tab=1", "no option tab"),
        ("sales.xlsx?decimal=dot", "must be point or comma"),
        ("sales.db", "not a SQLite or DuckDB database"),
        ("sales.parquet", "cannot be read as Parquet"),
        ("none.parquet", "has no rows"),
        ({"a": "shop.db", "b": FRAME}, "cannot be combined"),
    ],
)
def test_what_cannot_be_opened_says_why(data, message):
    for suffix in ("xlsx", "db", "parquet"):
        Path(f"sales.{suffix}").write_text("something else")
    FRAME[:0].to_parquet("none.parquet")
    write_database("CREATE TABLE t (n)")
    with pytest.raises(DataError, match=message):
        open_source(data)


@pytest.mark.parametrize(
    "url",
    [
        "oracle://ann:hunter2@db.invalid/shop",
        "ann:hunter2@db.invalid",
        "user=a password=hunter2",
    ],
)
def test_a_password_is_never_repeated(url):
    with pytest.raises(DataError, match="not supported") as error:
        open_source(url)
    assert "hunter2" not in str(error.value)
