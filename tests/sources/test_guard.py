from pathlib import Path

import pytest
import sqlglot

from agentgraph_lab.errors import QueryError, QueryRefused
from agentgraph_lab.sources import duckdb_source
from agentgraph_lab.sources.guard import check_read
from agentgraph_lab.sources.sqlite import source as sqlite_source

WRITES = [
    "INSERT INTO orders (id) VALUES (9)",
    "insert into orders select * from orders returning *",
    "REPLACE INTO orders (id) VALUES (9)",
    "UPDATE orders SET id = 0",
    "DELETE FROM orders",
    "/* SELECT */ DELETE FROM orders",
    "-- SELECT\nDELETE FROM orders",
    "TRUNCATE orders",
    "MERGE INTO orders USING orders o ON TRUE WHEN MATCHED THEN DELETE",
    "DROP TABLE orders",
    "DROP VIEW orders",
    "ALTER TABLE orders RENAME TO gone",
    "CREATE TABLE copy AS SELECT * FROM orders",
    "CREATE TEMP VIEW v AS SELECT 1",
    "CREATE INDEX i ON orders (id)",
    "CREATE MACRO m() AS 1",
    "CREATE TRIGGER t AFTER INSERT ON orders BEGIN DELETE FROM orders; END",
    "SELECT * INTO copy FROM orders",
    "SELECT 1; DELETE FROM orders",
    "SELECT 1; SELECT 2",
    "SELECT 1); DELETE FROM orders; SELECT (1",
    "WITH d AS (DELETE FROM orders RETURNING *) SELECT * FROM d",
    "WITH u AS (UPDATE orders SET id = 0 RETURNING *) SELECT * FROM u",
    "WITH c AS (COPY (SELECT 1) TO 'orders.parquet') SELECT 1",
    "WITH n AS (SELECT 9) INSERT INTO orders (id) SELECT * FROM n",
    "WITH n AS (SELECT 9) REPLACE INTO orders (id) SELECT * FROM n",
    "WITH n AS (SELECT 9) DELETE FROM orders",
    "COPY orders TO 'out.csv'",
    "COPY (SELECT 1) TO 'orders.parquet'",
    "EXPORT DATABASE 'out'",
    "IMPORT DATABASE 'out'",
    "ATTACH 'new.db' AS other",
    "DETACH other",
    "VACUUM",
    "VACUUM INTO 'out.db'",
    "REINDEX",
    "ANALYZE",
    "CHECKPOINT",
    "PRAGMA user_version = 5",
    "PRAGMA query_only = OFF",
    "SET enable_external_access = true",
    "RESET lock_configuration",
    "LOAD 'missing.extension'",
    "CALL checkpoint()",
    "BEGIN",
    "COMMIT",
    "PREPARE p AS DELETE FROM orders",
    "EXPLAIN ANALYZE DELETE FROM orders",
    "SELECT * FROM read_csv('private.csv')",
    "SELECT * FROM read_text('private.csv')",
    "SELECT * FROM 'private.csv'",
    "SELECT * FROM private.csv",
    "SELECT (SELECT COUNT(*) FROM sniff_csv('private.csv'))",
    "SELECT * FROM orders, LATERAL read_blob('private.csv')",
    "SELECT * FROM query('DELETE FROM orders')",
    "SELECT * FROM enable_logging()",
    "SELECT * FROM pragma_database_list",
    "SELECT load_extension('missing')",
    "SELECT writefile('out.txt', 'x')",
]


def state(source):
    files = {path.name: path.read_bytes() for path in Path().iterdir()}
    return files, source.run("SELECT * FROM orders").frame.to_csv()


def test_every_write_is_refused(orders):
    Path("private.csv").write_text("secret\n42\n")
    before = state(orders)
    for sql in WRITES:
        with pytest.raises(QueryRefused):
            orders.run(sql)
            pytest.fail(sql)
    assert state(orders) == before


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT current_setting\u200b('temp_directory')",
        "SELECT NOT\ufeffsetseed(0)",
        "SELECT sleep_ms\u2060(1)",
    ],
)
def test_a_call_that_only_duckdb_sees_is_refused(sql):
    with pytest.raises(QueryRefused, match="is not allowed"):
        check_read(sql, "duckdb")


def test_the_engine_holds_without_the_tree_check(orders, monkeypatch):
    tree = sqlglot.parse_one("SELECT * FROM orders")
    for module in (duckdb_source, sqlite_source):
        monkeypatch.setattr(module, "check_read", lambda *_: tree)
    Path("private.csv").write_text("secret\n42\n")
    before = state(orders)
    # These touch no data and no file, so only the tree check stops them on DuckDB.
    harmless = ("SELECT * FROM enable_logging()", "SELECT * FROM pragma_database_list")
    for sql in (sql for sql in WRITES if sql not in harmless):
        with pytest.raises(QueryError):
            orders.run(sql)
            pytest.fail(sql)
    assert state(orders) == before


@pytest.mark.parametrize(
    ("sql", "first"),
    [
        ("SELECT user FROM orders WHERE id = 1", "ann"),
        ("select count(*) from ORDERS;", 5),
        ("SELECT 1; -- done", 1),
        ("-- DELETE nothing\nSELECT /* DROP TABLE orders; */ 2", 2),
        ("SELECT 'DROP TABLE orders; --'", "DROP TABLE orders; --"),
        ("SELECT REPLACE(region, 'W', 'B') FROM orders WHERE id = 1", "Best"),
        ("SELECT 3 UNION SELECT 4 ORDER BY 1", 3),
        ("SELECT id FROM orders EXCEPT SELECT id FROM orders WHERE id > 1", 1),
        ('WITH "update" AS (SELECT 6 AS "delete") SELECT "delete" FROM "update"', 6),
        ("SELECT id AS load, id AS copy FROM orders WHERE id = (SELECT MAX(id) FROM orders)", 5),
        ("SELECT value + 0 FROM (SELECT COUNT(*) AS value FROM json_each('[1, 2]'))", 2),
        ("VALUES (7)", 7),
    ],
)
def test_ordinary_reads_run(orders, sql, first):
    assert orders.run(sql).frame.iat[0, 0] == first


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT id\nFROM orders\nWHERE id = = 1", "line 3, column 12"),
        ("SELECT 'open", "line 1, column 7"),
        ("SELEC id FROM orders", "line 1, column"),
        ("  -- nothing", "empty"),
    ],
)
def test_syntax_errors_say_where(orders, sql, message):
    with pytest.raises(QueryError, match=message) as error:
        orders.run(sql)
    assert not isinstance(error.value, QueryRefused)
