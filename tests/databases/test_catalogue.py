import pandas as pd
import pytest
from database_servers import connect
from faulty_line import FaultyLine
from sqlglot import exp

from agentgraph_lab.errors import DataError, QueryError
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.base import ForeignKey

MARCH = pd.Timestamp("2024-03-01 10:00")
# The server's type, a value as it is written, the plain type, and the value as it is read.
POSTGRES = [
    ("numeric(12, 2)", "1234.5", "float", 1234.5),
    ("numeric(9, 0)", "7", "integer", 7),
    ("numeric", "'NaN'", "float", None),
    ("float8", "'NaN'", "float", None),
    ("money", "-1234.5", "float", -1234.5),
    ("mood", "'glad'", "text", "glad"),
    ("price", "2.5", "float", 2.5),
    ("uuid", f"'{'0' * 32}'", "text", "00000000-0000-0000-0000-000000000000"),
    ("timestamptz", "'2024-03-01 12:00+02'", "timestamp", MARCH),
    ("timestamp", "'infinity'", "timestamp", None),
    ("date", "'0044-03-15 BC'", "date", None),
    ("time", "'10:30'", "text", "10:30:00"),
    ("interval", "'1 day -00:00:01.5'", "float", pd.Timedelta(seconds=86_398.5)),
    ("bit(3)", "'101'", "text", "101"),
    ("jsonb", """'{"a": 1}'""", "other", '{"a": 1}'),
    ("int[]", "'{4}'", "other", [4]),
    ("bytea", "'ab'", "other", b"ab"),
    ("int4range", "'[1,3)'", "other", "[1, 3)"),
]
MYSQL = [
    ("decimal(12, 2)", "1234.5", "float", 1234.5),
    ("decimal(9, 0)", "7", "integer", 7),
    ("boolean", "TRUE", "boolean", True),
    ("tinyint(1)", "3", "integer", 3),
    ("bit(1)", "1", "boolean", True),
    ("bit(12)", "258", "integer", 258),
    ("bigint unsigned", "18446744073709551615", "integer", 2.0**64),
    ("int(5) zerofill", "42", "integer", 42),
    ("year", "2024", "integer", 2024),
    ("enum('sad', 'glad')", "'glad'", "text", "glad"),
    ("timestamp NULL", "'2024-03-01 10:00'", "timestamp", MARCH),
    ("datetime", "'0000-00-00'", "timestamp", None),
    ("date", "'2024-00-00'", "date", None),
    ("time", "'10:30'", "text", "10:30:00"),
    ("varchar(9) CHARACTER SET latin1", "'Öst'", "text", "Öst"),
    ("blob", "'ab'", "other", b"ab"),
]


def test_each_type_is_read_as_a_plain_one(db, tmp_path):
    cases = db.pick(POSTGRES, MYSQL)
    own = ["CREATE TYPE mood AS ENUM ('sad', 'glad')", "CREATE DOMAIN price AS numeric(9, 2)"]
    db.execute(
        *db.pick(own, ["SET sql_mode = ''"]),
        f"CREATE TABLE kinds ({', '.join(f'c{n} {case[0]}' for n, case in enumerate(cases))})",
        f"INSERT INTO kinds VALUES ({', '.join(case[1] for case in cases)})",
        f"INSERT INTO kinds VALUES ({', '.join(['NULL'] * len(cases))})",
    )
    source = open_source(db.url)
    frame = source.run("SELECT * FROM kinds").frame
    assert list(source.tables["kinds"].columns.values()) == [case[2] for case in cases]
    for (native, _, _, expected), (_, column) in zip(cases, frame.items(), strict=True):
        assert column.isna().tolist() == [expected is None, True], native
        assert expected is None or column[0] == expected, native
    assert any(note.startswith("Times in") for note in source.tables["kinds"].notes)
    frame.to_parquet(tmp_path / "storable.parquet")
    assert source.run("SELECT * FROM kinds WHERE 1 = 0").frame.shape == (0, len(cases))


def test_schemas_views_partitions_and_odd_names(db):
    other, odd = f"{db.name}_b", db.pick('"Odd.销售 %s"', "`Odd.销售 %s`")
    parts = [
        "CREATE TABLE parts (id int) PARTITION BY RANGE (id)",
        "CREATE TABLE parts_1 PARTITION OF parts DEFAULT",
        "CREATE MATERIALIZED VIEW kept AS SELECT * FROM items",
        "CREATE MATERIALIZED VIEW unfilled AS SELECT * FROM items WITH NO DATA",
    ]
    db.execute(
        f"CREATE SCHEMA {other}",
        f"CREATE TABLE {other}.items AS SELECT 7 AS id",
        f"CREATE TABLE {other}.returns AS SELECT 8 AS id",
        f"CREATE TABLE {odd} AS SELECT 9 AS id",
        "CREATE VIEW firsts AS SELECT id FROM items WHERE id = 1",
        *db.pick(parts, ["CREATE TABLE parts (id int) PARTITION BY HASH (id) PARTITIONS 2"]),
        "INSERT INTO parts VALUES (5)",
        db.pick("ANALYZE", "ANALYZE TABLE parts"),
    )
    source = open_source(db.url + db.pick("", f"?schemas={db.name},{other}"))
    most = {
        "items": 3,
        f"{other}_items": 7,
        "returns": 8,
        "Odd.销售 %s": 9,
        "firsts": 1,
        "parts": 5,
    }
    assert source.tables.keys() == most.keys() | db.pick({"kept"}, set())
    for name, expected in most.items():
        tree = exp.select("MAX(id)").from_(exp.table_(name, quoted=True))
        assert source.run(source.render(tree)).frame.iat[0, 0] == expected
    assert [name for name, table in source.tables.items() if table.is_view] == ["firsts"]
    assert source.tables["items"].about_rows == 3
    assert source.tables["parts"].about_rows >= 1
    both = f"SELECT {other}_items.id + r.id + s.id FROM {other}_items, returns r, {other}.items s"
    assert source.run(both).frame.iat[0, 0] == 22
    assert list(open_source(f"{db.url}?schemas={other}").tables) == ["items", "returns"]
    assert open_source(f"{db.url}?tables={other}.it*").run("SELECT id FROM items").frame.id[0] == 7
    with pytest.raises(DataError, match=r"no table item .* Did you mean items\?"):
        open_source(f"{db.url}?tables=item")


def test_keys_and_privileges(db):
    db.execute(
        "CREATE TABLE shops (a int, b int, secret int, PRIMARY KEY (b, a))",
        "CREATE TABLE sales (x int, y int, FOREIGN KEY (y, x) REFERENCES shops (b, a))",
    )
    source = open_source(db.reader("(a, b) ON shops", "ON sales"))
    assert source.tables.keys() == {"shops", "sales"}
    assert list(source.tables["shops"].columns) == ["a", "b"]
    assert source.run(source.render(exp.select("*").from_("shops"))).frame.shape == (0, 2)
    with pytest.raises(QueryError, match="denied"):
        source.run("SELECT * FROM items")
    tables = open_source(db.url).tables
    assert tables["shops"].key == ("b", "a")
    assert tables["sales"].foreign_keys == (ForeignKey(("y", "x"), "shops", ("b", "a")),)
    with pytest.raises(DataError, match=r"no table that this user may read|Access denied"):
        open_source(db.reader())


def test_many_tables_are_listed_in_a_few_queries_that_name_none(db):
    db.execute(*(f"CREATE TABLE wide_{n} (a int, b text)" for n in range(60)))
    with FaultyLine(db.url) as line:
        sent = []
        line.drops = sent.append
        source = open_source(line.url)
        assert len(source.tables) == 61
        assert len(sent) < 30
        assert b"wide_" not in b"".join(sent)


@pytest.mark.parametrize("tables", [0, 40], ids=["checksummed", "by position"])
def test_the_fingerprint_changes_with_each_commit(db, tables):
    db.execute(
        "CREATE VIEW firsts AS SELECT id FROM items WHERE id = 1",
        *(f"CREATE TABLE more_{n} (a int)" for n in range(tables)),
    )
    source = open_source(db.url)
    seen = [source.fingerprint]
    for change in (
        "UPDATE items SET id = 3 - id WHERE id < 3",
        "INSERT INTO items VALUES (4, 'd')",
        "DELETE FROM items WHERE id = 3",
        "CREATE OR REPLACE VIEW firsts AS SELECT id FROM items WHERE id = 2",
        "ALTER TABLE items ADD COLUMN extra int",
        "TRUNCATE items",
    ):
        db.execute(change)
        assert source.fingerprint not in seen, change
        seen.append(source.fingerprint)
    assert "extra" in source.tables["items"].columns


def test_a_commit_after_the_last_look_is_seen(db):
    db.execute(*(f"CREATE TABLE more_{n} (a int)" for n in range(40)))
    source = open_source(db.url)
    with connect(db.url) as writer, writer.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("UPDATE items SET id = id + 1")
        before = source.fingerprint
        cursor.execute("COMMIT")
        assert source.fingerprint != before


def test_a_write_elsewhere_leaves_a_small_source_as_it_was(db):
    db.execute("CREATE TABLE noise (a int)")
    before = open_source(f"{db.url}?tables=items").fingerprint
    db.execute("INSERT INTO noise VALUES (1)")
    assert open_source(f"{db.url}?tables=items").fingerprint == before


def test_nothing_read_from_a_view_of_the_clock_is_reused(db):
    db.execute("CREATE VIEW ages AS SELECT id, NOW() AS seen FROM items")
    source = open_source(db.url)
    before = source.fingerprint
    source.run("SELECT * FROM items")
    assert source.fingerprint == before
    source.run("SELECT * FROM ages")
    assert source.fingerprint != before


def test_a_locked_table_does_not_keep_the_others_from_being_read(db):
    db.execute("CREATE TABLE held (flag boolean)", "CREATE VIEW over_held AS SELECT * FROM held")
    with connect(db.url) as holder, holder.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute(db.pick("LOCK TABLE held", "LOCK TABLES held WRITE"))
        assert len(open_source(db.url).run("SELECT * FROM items").frame) == 3
