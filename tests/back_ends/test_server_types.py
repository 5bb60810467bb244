"""What only PostgreSQL and MySQL have: their own types, collations, keywords and indexes."""

from contextlib import closing, contextmanager

import database_servers
import pytest
from back_end_data import answer, cells
from pandas import Timestamp

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.sql import column, parse, select
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.dialects import translate

MARCH = "TIMESTAMP '2024-03-01 00:00:00'"
TABLES = {
    "postgres": [
        "CREATE TYPE mood AS ENUM ('sad', 'glad')",
        "CREATE TABLE t (id int, big int, price numeric(9, 2), light real, ratio float8, "
        "moment timestamptz, code char(4), mood mood, flag boolean, body text)",
        "INSERT INTO t VALUES "
        "(1, 2000000000, 1.50, 16777216, 'NaN', '2024-02-29 23:30:00.25', 'é', 'sad', TRUE, "
        "REPEAT('x', 3000) || 'a'), "
        "(2, 1, 2.00, 1, 'Infinity', '2024-03-01 00:30', 'e', 'glad', FALSE, "
        "REPEAT('x', 3000) || 'b'), "
        "(3, 1, 2.00, 1, 0.5, NULL, 'E', 'sad', FALSE, NULL), "
        "(4, 1, 'NaN', 1, '-Infinity', NULL, NULL, NULL, NULL, NULL)",
    ],
    "mysql": [
        "CREATE TABLE t (id int, big int unsigned, price decimal(9, 2), light float, ratio double, "
        "moment timestamp(3) NULL, code char(4) CHARACTER SET latin1, mood enum('sad', 'glad'), "
        "flag bit(1), body text)",
        "INSERT INTO t VALUES "
        "(1, 2000000000, 1.50, 16777216, NULL, '2024-02-29 23:30:00.25', 'é', 'sad', 1, "
        "CONCAT(REPEAT('x', 3000), 'a')), "
        "(2, 1, 2.00, 1, NULL, '2024-03-01 00:30', 'e', 'glad', 0, "
        "CONCAT(REPEAT('x', 3000), 'b')), "
        "(3, 1, 2.00, 1, 0.5, NULL, 'E', 'sad', 0, NULL), "
        "(4, 1, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL)",
    ],
}
KEYWORDS = {
    "postgres": "SELECT word FROM pg_get_keywords()",
    "mysql": "SELECT DISTINCT LOWER(word) FROM information_schema.keywords",
}


@contextmanager
def database(kind, *statements):
    url = database_servers.loaded(kind)
    database_servers.execute(url, *statements)
    with closing(open_source(url)) as source:
        yield url, source


@pytest.fixture(scope="module")
def source(database_kind):
    with database(
        database_kind, *TABLES[database_kind], "CREATE VIEW v AS SELECT * FROM t"
    ) as made:
        yield made[1]


@pytest.mark.parametrize(
    ("aggregate", "expected"),
    [
        ("MAX(big * big)", 4 * 10**18),
        ("MIN(big - id - 1)", -4),
        ("AVG(price)", 5.5 / 3),
        ("MAX(CAST(price AS TEXT))", "2.0"),
        ("SUM(light)", 16777219.0),
        ("SUM(ratio)", 0.5),
        ("COUNT(*) FILTER (WHERE ratio > 0)", 1),
        ("COUNT(*) FILTER (WHERE ratio < 1 OR id > 9)", 1),
        ("COUNT(*) FILTER (WHERE NOT ratio > 1)", 1),
        ("COUNT(*) FILTER (WHERE ratio IS NULL)", 3),
        ("MIN(CAST(moment AS TEXT))", "2024-02-29 23:30:00.25"),
        ("MIN(DATE_TRUNC('month', moment))", Timestamp("2024-02-01")),
        ("MAX(EPOCH(moment))", 1709253000.0),
        (f"COUNT(*) FILTER (WHERE moment >= {MARCH})", 1),
        ("COUNT(DISTINCT code)", 3),
        ("COUNT(*) FILTER (WHERE code IN ('e', '東'))", 1),
        ("MAX(code || '.')", "é."),
        ("MIN(mood)", "glad"),
        ("COUNT(*) FILTER (WHERE mood = 'angry' OR mood = 'SAD')", 0),
        ("SUM(flag)", 1),
        ("MAX(CAST(flag AS TEXT))", "true"),
        ("COUNT(DISTINCT body)", 2),
    ],
)
def test_columns_have_their_plain_types(source, aggregate, expected):
    for table in ("t", "v"):
        assert cells(answer(source, f"SELECT {aggregate} AS x FROM {table}")["x"]) == [expected]


def test_long_texts_that_differ_at_the_end_are_two_groups(source):
    query = "SELECT body, COUNT(*) AS n FROM t WHERE id < 3 GROUP BY body"
    assert sorted(answer(source, query)["body"].str[-1]) == ["a", "b"]


def test_a_view_can_be_sampled(source):
    query = "SELECT * FROM v TABLESAMPLE {} PERCENT (system, 1)"
    assert answer(source, query.format(100)).shape == (4, 10)
    assert answer(source, query.format(0.001)).empty


def test_every_keyword_can_name_a_column(database_kind, source):
    url = database_servers.loaded(database_kind)
    words = [word for (word,) in database_servers.execute(url, KEYWORDS[database_kind])]
    words = [word for word in words if word.isidentifier()]
    tree = select("named", {word: column(word) for word in words})
    tree = tree.with_("named", select("t", dict.fromkeys(words, column("id"))).where("id = 3"))
    row = source.run(source.render(tree)).frame.iloc[0]
    assert row.to_dict() == dict.fromkeys(words, 3)


def test_filters_on_time_and_text_use_an_index(database_kind):
    moment = "timestamptz" if database_kind == "postgres" else "datetime"
    digits = "(" + " UNION ALL ".join(f"SELECT {n} AS n" for n in range(60)) + ")"
    statements = [
        f"CREATE TABLE e (moment {moment}, name varchar(9), body text)",
        "INSERT INTO e SELECT TIMESTAMP '2020-01-01 00:00:00', CONCAT('n', a.n, '-', b.n), 'x' "
        f"FROM {digits} AS a, {digits} AS b",
        "CREATE INDEX by_moment ON e (moment)",
        "CREATE INDEX by_name ON e (name)",
        "ANALYZE e" if database_kind == "postgres" else "ANALYZE TABLE e",
    ]
    tests = {"by_moment": f"moment >= {MARCH} AND moment < DATE '2024-04-01'"}
    tests["by_name"] = "name = 'n1-2'"
    with database(database_kind, *statements) as (url, source):
        for index, test in tests.items():
            query = source.render(parse(f"SELECT COUNT(body) FROM e WHERE {test}"))
            plan = database_servers.execute(url, f"EXPLAIN {query}")
            # MySQL lists the index once as possible, and again as chosen.
            assert str(plan).count(index) >= (1 if database_kind == "postgres" else 2), plan


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("SELECT COUNT(*) FROM a FULL JOIN b ON a.x = b.x", "FULL JOIN"),
        ("SELECT MODE(x) FROM a", "MODE"),
        ("SELECT MEDIAN(x) OVER () FROM a", "quantile over a window"),
        ("SELECT REGEXP_REPLACE(x, 'a', 'b') FROM a", "REGEXP_REPLACE"),
    ],
)
def test_what_mysql_cannot_do_is_refused(query, named):
    with pytest.raises(QueryError, match=f"MySQL cannot compute .*{named}"):
        translate(parse(query), "mysql", {})
