import subprocess
import sys

import duckdb
import pandas as pd
import pytest

from agentgraph_lab.errors import DataError, QueryError
from agentgraph_lab.sources import duckdb_source, open_source
from agentgraph_lab.sources.base import ForeignKey

OPEN_IT = "import duckdb; db = duckdb.connect('shop.db'); print(flush=True); input()"


@pytest.fixture(autouse=True)
def shop(in_scratch_folder):
    pd.DataFrame({"n": [1]}).to_csv("outside.csv")
    with duckdb.connect("shop.db") as db:
        db.execute(
            "CREATE TABLE shops (id INT PRIMARY KEY); INSERT INTO shops VALUES (1); "
            "CREATE TABLE t (shop INT REFERENCES shops (id), n DECIMAL(9, 2), day TEXT); "
            "INSERT INTO t VALUES (1, 2.5, '2024-03-01'); CREATE VIEW v AS SELECT 2 * n n FROM t; "
            "CREATE SCHEMA old; CREATE TABLE old.t AS SELECT 7 n; "
            "CREATE VIEW leak AS FROM 'outside.csv'"
        )


def total(source, table):
    return source.run(f"SELECT sum(n) FROM {table}").frame.iat[0, 0]


def test_schemas_views_and_keys():
    source = open_source({"db": "shop.db", "extra": pd.DataFrame({"id": [1]})})
    table = source.tables["t"]
    assert sorted(source.tables) == ["extra", "old_t", "shops", "t", "v"]
    assert table.columns == {"shop": "integer", "n": "float", "day": "date"}
    assert table.foreign_keys == (ForeignKey(("shop",), "shops", ("id",)),)
    assert (table.about_rows, source.tables["v"].is_view) == (1, True)
    assert "leak cannot be read" in table.notes[-1]
    names = ("v", "old_t", "old.t", "t JOIN extra ON id = shop")
    assert [total(source, name) for name in names] == [5, 7, 7, 2.5]


@pytest.mark.parametrize(
    "sql", ["DELETE FROM t", "FROM t, leak", "FROM t, 'outside.csv'", "COPY t TO 'shop.db'"]
)
def test_the_engine_holds_without_the_first_lock(sql, monkeypatch):
    source = open_source("shop.db")
    monkeypatch.setattr(duckdb_source, "_named_in", lambda *_: {"t"})
    with pytest.raises(QueryError):
        source.run(sql)
    assert total(source, "t") == 2.5


def test_the_notebook_can_hold_the_file_and_keeps_its_lock():
    source = open_source("shop.db")
    before = source.fingerprint, total(source, "t")
    with duckdb.connect("shop.db") as db:
        db.execute("INSERT INTO t VALUES (1, 1, NULL)")
        assert (total(source, "t"), total(open_source("shop.db"), "v")) == (3.5, 7)
        assert source.fingerprint != before[0]
        other = subprocess.run([sys.executable, "-c", OPEN_IT], capture_output=True, input=b"\n")
        assert b"lock" in other.stderr


def test_another_program_that_holds_the_file_is_named():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", OPEN_IT], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(DataError, match="Another program"):
            open_source("shop.db")
        other.communicate(b"\n")


def test_a_connection_and_a_relation():
    with duckdb.connect("shop.db") as db:
        db.execute("CREATE TEMP TABLE mine AS SELECT 3 n")
        source, relation = open_source(db), open_source(db.sql("FROM v"))
    assert [total(source, "mine"), total(source, "t"), total(relation, "data")] == [3, 2.5, 5]
    assert source.tables["shops"].key == ("id",)
