"""What can be opened, what a query may do, and that the user's session stays as it was."""

import pandas as pd
import pytest

from agentgraph_lab.errors import DataError, QueryError, QueryRefused
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.base import LOCATION
from agentgraph_lab.sources.spark import connection
from agentgraph_lab.sources.spark.statement import as_query

ORDERS = pd.DataFrame({"id": [1, 2, 3], "Unit: Price": [1.5, 2.5, 4.0], "a\\b": list("xyz")})


@pytest.fixture(scope="module")
def database(server):
    name = server.load({"orders": ORDERS, "lines": ORDERS[["id", "Unit: Price"]], "old": ORDERS})
    session = server.session()
    session.sql(f"CREATE VIEW {name}.dear AS SELECT id FROM {name}.orders WHERE id > 1")
    session.sql(f"CREATE VIEW {name}.broken AS SELECT id FROM {name}.old")
    session.sql(f"DROP TABLE {name}.old")
    session.sql(f"ANALYZE TABLE {name}.lines COMPUTE STATISTICS")
    session.stop()
    return name


@pytest.fixture(scope="module")
def source(server, database):
    return open_source(f"{server.url}/{database}")


def one(source, sql, **options):
    return source.run(sql, **options).frame.iloc[0, 0]


def test_a_url_opens_a_database(source, server, database):
    tables = source.tables
    views = {name: table.is_view for name, table in tables.items()}
    assert views == {"dear": True, "lines": False, "orders": False}
    assert tables["lines"].columns == {"id": "integer", "Unit: Price": "float"}
    assert list(tables["orders"].columns) == list(ORDERS)
    assert tables["lines"].about_rows == 3
    assert "broken" in tables["orders"].notes[0]
    assert source.locations == {LOCATION: f"{server.url}/{database}"}
    assert one(source, "SELECT SUM(`Unit: Price`) FROM Orders JOIN dear USING (id)") == 6.5


def test_a_session_gives_its_current_database_and_its_views(spark, database):
    spark.catalog.setCurrentDatabase(database)
    spark.range(7).createTempView("lines")
    spark.readStream.format("rate").load().createTempView("ticks")
    source = open_source(spark)
    spark.catalog.setCurrentDatabase("default")
    assert list(source.tables) == ["dear", "lines", "orders"]
    assert one(source, "SELECT COUNT(*) FROM lines, orders") == 21


def test_a_url_joins_a_session_and_leaves_it_running(spark, server):
    spark.range(7).createTempView("mine")
    source = open_source(f"{server.url}/;session_id={spark.session_id}")
    assert one(source, "SELECT COUNT(*) FROM mine") == 7
    source.close()
    assert spark.table("mine").count() == 7


def test_an_empty_or_absent_database_names_the_others(server, database):
    for path, fault in (("", "default has no table"), ("/nowhere", "nowhere does not exist")):
        with pytest.raises(DataError, match=f"{fault}.* The others are: .*test_"):
            open_source(server.url + path)


def test_a_large_catalogue_is_described_without_touching_a_table(spark, server, monkeypatch):
    name = server.load({f"t{n}": ORDERS[["id"]] for n in range(31)})
    spark.catalog.setCurrentDatabase(name)
    touched, table = [], spark.table
    monkeypatch.setattr(spark, "table", lambda name: touched.append(name) or table(name))
    source = open_source(spark)
    assert (len(source.tables), bool(source.fingerprint), touched) == (31, True, [])
    before = source.fingerprint_of(["t3"])
    spark.sql("INSERT INTO t3 VALUES (9)")
    assert source.fingerprint_of(["t3"]) != before


def test_the_session_is_left_as_it_was(spark, database):
    spark.range(5).createTempView("orders")
    spark.addTag("mine")
    cached = spark.table("orders").where("id > 1").cache()

    def state():
        views = spark.sql("SHOW VIEWS").collect()
        active = type(spark).getActiveSession()
        return spark.conf.getAll, views, set(spark.getTags()), cached.storageLevel, active

    before = state()
    source = open_source({"orders": cached, "lines": spark.table(f"{database}.lines")})
    assert one(source, "SELECT COUNT(*) FROM orders JOIN lines USING (id)") == 2
    source.close()
    assert state() == before
    assert spark.table("orders").count() == 5
    cached.unpersist()


def test_the_fingerprint_follows_the_data(spark, server, monkeypatch):
    monkeypatch.setattr(connection, "_FRESH_SECONDS", 0)
    name = server.load({"orders": ORDERS[["id"]]})
    url = f"{server.url}/{name}"
    before = open_source(url)
    fingerprint = before.fingerprint
    assert open_source(url).fingerprint == fingerprint
    spark.sql(f"INSERT OVERWRITE {name}.orders VALUES (4), (5), (6)")
    after = open_source(url)
    assert (after.identity, after.fingerprint != fingerprint) == (before.identity, True)
    assert before.fingerprint == after.fingerprint
    assert one(before, "SELECT SUM(id) FROM orders") == 15
    made = [spark.range(9).selectExpr(f"id * {n} AS id") for n in (2, 2, 3)]
    first, same, other = (open_source(frame).fingerprint for frame in made)
    assert first == same != other


def test_a_table_without_files_is_followed_by_its_rows(spark):
    place = {"url": "jdbc:derby:memory:rows;create=true", "table": "t"}
    spark.range(3).write.jdbc(**place, mode="overwrite")
    source = open_source(spark.read.jdbc(**place))
    before = source.fingerprint
    assert source.fingerprint == before
    spark.range(1, 4).write.jdbc(**place, mode="overwrite")
    assert source.fingerprint != before


def test_what_cannot_be_opened(spark, server):
    other = server.session()
    for data, message in [
        ({"a": spark.range(1), "b": ORDERS}, "cannot be combined"),
        ({"a": spark.range(1), "b": f"http://127.0.0.1:{server.port}"}, "cannot be combined"),
        ({"a": spark.range(1), "b": spark}, "pass it alone"),
        ({"a": spark.range(1), "b": other.range(1)}, "different sessions"),
        ({"a": spark.range(1), "A": spark.range(1)}, "only in case"),
        (spark.readStream.format("rate").load(), "is a stream"),
        (spark.range(1).select("absent"), "`absent` cannot be resolved"),
        (f"{server.url}/;session_id=1", "URL is wrong"),
    ]:
        with pytest.raises(DataError, match=message):
            open_source(data)
    other.stop()


def test_only_results_come_back(relay):
    session = relay.session()
    source = open_source(session.range(300_000).selectExpr("id", "id % 3 AS k"))
    relay.returned = 0
    totals = source.run("SELECT k, COUNT(*) AS n FROM data GROUP BY k ORDER BY k DESC")
    assert totals.frame.to_dict("list") == {"k": [2, 1, 0], "n": [100_000] * 3}
    rows = source.run("SELECT * FROM data ORDER BY id DESC", max_rows=100)
    assert (rows.cut, totals.cut) == (True, False)
    assert rows.frame["id"].tolist() == list(range(299_999, 299_899, -1))
    # The table is 4.8 MB.
    assert 0 < relay.returned < 50_000
    session.stop()


def test_earlier_results_can_be_joined(source):
    sql = "WITH two AS (SELECT * FROM s1) SELECT note FROM orders JOIN two USING (id)"
    assert one(source, sql, frames={"s1": pd.DataFrame({"id": [2], "note": ["${x}'"]})}) == "${x}'"


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE orders",
        "INSERT INTO orders SELECT * FROM orders",
        "WITH a AS (SELECT 1) INSERT OVERWRITE orders SELECT * FROM orders",
        "FROM orders INSERT INTO orders SELECT *",
        "SELECT 1); DROP TABLE orders; (SELECT 1",
        "SET spark.sql.ansi.enabled = false",
        "CACHE TABLE orders",
        "EXECUTE IMMEDIATE 'DROP TABLE orders'",
        "BEGIN DROP TABLE orders; END",
    ],
)
def test_each_lock_alone_stops_a_command(source, spark, database, sql):
    with pytest.raises(QueryError):
        source.run(sql)
    spark.catalog.setCurrentDatabase(database)
    with pytest.raises(Exception, match="PARSE_SYNTAX_ERROR"):
        as_query(spark, sql, [])


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM parquet.`tables`",
        "SELECT * FROM default.other",
        "SELECT reflect('java.lang.Math', 'random')",
        "SELECT java_method('java.lang.Math', 'random')",
        "SELECT IDENTIFIER('try_' || 'reflect')('java.lang.Math', 'random')",
        "SELECT * FROM IDENTIFIER('default.other')",
        "SELECT TRANSFORM(id) USING 'cat' FROM orders",
    ],
)
def test_a_query_reads_only_its_tables(source, sql):
    with pytest.raises(QueryError, match=r"is not allowed|Syntax error at line"):
        source.run(sql)


def test_a_mistake_is_one_line_and_prints_nothing(source, capfd):
    with pytest.raises(QueryRefused, match="Write just orders"):
        source.run("SELECT * FROM sales.orders")
    for sql, message in [
        ("SELECT * FROM ord, (WITH ord AS (SELECT 1) SELECT * FROM ord)", "Did you mean orders"),
        ("SELECT idd FROM orders", "`idd` cannot be resolved. Did you mean"),
        ("SELECT id / 0 FROM orders", "Division by zero"),
        ("SELECT INTERVAL 1 MONTH", "Cast that column to STRING"),
    ]:
        with pytest.raises(QueryError, match=message) as raised:
            source.run(sql)
        assert "\n" not in str(raised.value)
    assert capfd.readouterr() == ("", "")
