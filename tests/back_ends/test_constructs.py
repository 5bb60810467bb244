"""Each construct of built-in SQL gives DuckDB's value. A query holds many, since Spark is slow."""

from contextlib import closing, suppress
from datetime import date

import pandas as pd
import pytest
from back_end_data import answer, cells, same

from agentgraph_lab.errors import QueryError
from agentgraph_lab.sources import open_source

HOSTILE = "O'Brien \\' \"x\" `y` %s $x; --\\"
LONG = "a name that is far too long for a server " * 2
ROWS = pd.DataFrame(
    {
        "id": range(1, 9),
        "day": [
            *(date(2023, 12, 31), date(2024, 2, 29), date(2024, 3, 1), date(2024, 3, 3)),
            *(date(2024, 3, 4), date(2021, 1, 1), None, date(1969, 7, 20)),
        ],
        "placed": pd.to_datetime(
            [
                *("2023-12-31 23:59:59", "2024-02-29 08:15:30", "2024-03-01 00:00:00"),
                *("2024-03-03 12:00:00", "2024-03-10 02:30:00", "2021-01-03 10:00:00"),
                *(None, "1969-07-20 20:17:40"),
            ]
        ),
        "channel": ["Web", "web", "Web ", None, "Öst", "Ost", HOSTILE, "Web"],
        "order": pd.array([10, -7, 30, 0, 55, None, 2_000_000_000, 10], "Int64"),
        "Unit Price": [1.5, 2.75, None, 4.0, 0.1, -2.5, 1234567.891, 1.5],
        "late": pd.array([True, False, True, False, False, None, True, True], "boolean"),
        "note": [
            *("12", "0x1410", "12abc", "2024-02-29 08:15:30", "2023-02-29", "-3.25", None),
            'cmd /c "c:\\users\\ann\\a.js" c:\\b.json',
        ],
    }
)
PRICE = '"Unit Price"'
UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")
PARTS = "YEAR QUARTER MONTH WEEK DAY DAYOFYEAR DAYOFWEEK ISODOW HOUR MINUTE SECOND EPOCH DAYNAME"
OF_EACH_ROW = {
    "numbers": [
        *("id / 3", "id / 7 / 11", '100.0 * id / NULLIF("order", 0)', f"{PRICE} / id"),
        *('"order" // 3', '"order" % 4', '"order" * "order"', '"order" // 3 % 4', "id & 2 > 0"),
        *(f"ROUND({PRICE})", f"ROUND({PRICE}, 1)", "ROUND(id / 3, 10)", f"FLOOR(-{PRICE})"),
        *(f"CAST({PRICE} AS BIGINT)", "CAST(id AS DOUBLE)", f"(SIGN({PRICE} - 1.5) + 1) / 2"),
        *(f"GREATEST({PRICE}, id)", 'LEAST("order", id)', "LN(id)", "LOG(id)", "SQRT(id)"),
    ],
    "namesakes": [
        *("FLOOR(LOG10(1000 * id / id))", "LOG2(id)", "LOG(3, id)", 'ROUND("order", -1)'),
        *(f"ROUND({PRICE}, -2)", "id / 4 % 1", f"{PRICE} // 2", f"CAST({PRICE} AS DECIMAL(12, 1))"),
        *(f"{end}(channel, {size})" for end in ("LEFT", "RIGHT") for size in (2, 0, -1)),
        *("SUBSTRING(channel, 0, 2)", "ENDS_WITH(channel, 'b')", "EPOCH_MS(placed)"),
        *("REGEXP_MATCHES(channel, '^w', 'i')", "REGEXP_REPLACE(channel, 'w', '-', 'gi')"),
        *("STRFTIME(placed, '%a %d %b %y at %H:%M')", "DATE_ADD(placed, INTERVAL 1 DAY)"),
    ],
    "booleans": [
        *("late", "NOT late", "CAST(late AS INT)", "CAST(late AS DOUBLE)", "CAST(late AS TEXT)"),
        *("CAST(id > 1 AS TEXT)", "late = 1", "late = 'true'", "late = FALSE", "late IS NULL"),
        *('CAST("order" AS BOOLEAN)', "CASE WHEN id % 2 THEN 'odd' END", "COALESCE(late, FALSE)"),
        *("late IS DISTINCT FROM TRUE", "NOT COALESCE(id > 2 AND late, FALSE)"),
    ],
    "text": [
        *("channel", "channel = 'Web'", "channel <> 'Ost'", "channel IN ('web', 'Öst')"),
        *("channel < 'a'", "channel IS DISTINCT FROM 'Web'", "channel = note"),
        "channel = '{}'".format(HOSTILE.replace("'", "''")),
        *("channel LIKE 'W%'", "channel NOT LIKE 'W_b'", "channel ILIKE 'ö%'", "note LIKE '%:\\%'"),
        *("LOWER(channel)", "UPPER(channel)", "LENGTH(channel)", "channel || ':' || id"),
        *("CONCAT(channel, '-', id)", "CONCAT_WS(',', channel, note)", "STRPOS(channel, 'W')"),
        *("SUBSTRING(channel, -2)", "SUBSTRING(channel, 2, 2)", "SUBSTRING(note, -LENGTH('on'))"),
        *("REPLACE(channel, 'W', '\\')", "CONTAINS(channel, 'we')", "STARTS_WITH(channel, 'O')"),
        *(f"SPLIT_PART(note, '\\', {place})" for place in (1, 2, -1)),
        *(f"CAST({PRICE} AS TEXT)", "CAST(id / 3 AS TEXT)", 'CAST("order" AS TEXT)'),
    ],
    "patterns": [
        *("REGEXP_MATCHES(channel, '^W')", "REGEXP_EXTRACT(note, '[0-9]+')"),
        r"""REGEXP_EXTRACT(note, '.+[ "]([a-z]:\\[^":]*\.(?:js|exe))\b', 1)""",
        "REGEXP_REPLACE(note, '[^0-9a-f.:]+', ';', 'g')",
        *(f"TRY_CAST(note AS {name})" for name in ("BIGINT", "DOUBLE", "DATE", "TIMESTAMP")),
        *("TRY(MAKE_DATE(2023, id - 1, 30))", "TRY_CAST(note AS DATE) IS NULL"),
        "TRY(CAST(SUBSTRING(note, 1, 7) || '-01' AS DATE))",
    ],
    "truncation": [f"DATE_TRUNC('{unit}', {time})" for unit in UNITS for time in ("day", "placed")],
    "parts": [
        *(f"{part}(placed)" for part in PARTS.split()),
        *("MONTHNAME(day)", "HOUR(day)", "EXTRACT(YEAR FROM day)", "DATE_PART('dow', day)"),
        *("CAST(placed AS DATE)", "CAST(day AS TIMESTAMP)", "STRFTIME(placed, '%Y-%m-%d')"),
        *("CAST(day AS TEXT)", "CAST(placed AS TEXT)", "CAST(DATE_TRUNC('month', day) AS TEXT)"),
    ],
    "spans": [
        *(f"DATE_DIFF('{unit}', placed, TIMESTAMP '2024-03-01 08:00:00')" for unit in UNITS),
        *("EPOCH(placed) - EPOCH(day)", "day - DATE '2024-02-01'", "day + 1", "day - 31"),
        *("placed + INTERVAL 1 DAY", "day - INTERVAL 1 YEAR", "MAKE_DATE(2024, id, 29)"),
        *("MAKE_TIMESTAMP(2024, id, 3, 4, 5, 6)", "MAKE_TIMESTAMP(id * 500000000123456)"),
        "MAKE_TIMESTAMP((1700000000123456789 + id * 1000) // 1000)",
        "MAKE_DATE((20240100 + id) // 10000, (20240100 + id) // 100 % 100, id % 100)",
    ],
    "comparing_times": [
        f"{time} {test.format(bound)}"
        for time in ("day", "placed", "DATE_TRUNC('day', placed)")
        for bound in ("DATE '2024-03-01'", "TIMESTAMP '2024-03-01 00:00:00'", "'2024-03-01'")
        for test in ("< {}", "<= {}", "= {}", "> {}", "IN ({})", "BETWEEN {0} AND {0}")
    ],
    "windows": [
        *("SUM(id) OVER (ORDER BY day)", "1 / COUNT(*) OVER (PARTITION BY channel, late)"),
        *("RANK() OVER (ORDER BY channel)", 'RANK() OVER (ORDER BY "order" DESC)'),
        "ROW_NUMBER() OVER (PARTITION BY late ORDER BY placed NULLS FIRST, id)",
    ],
}
OF_GROUPS = {
    "sums": [
        *("COUNT(*)", "COUNT(DISTINCT channel)", 'SUM("order")', "AVG(id * id % 5)", "SUM(late)"),
        *("AVG(CAST(late AS INT))", "SUM(id) / COUNT(*) / 7", "COUNT_IF(late)", "STDDEV(id)"),
        *("COUNT(*) FILTER (WHERE late)", "COUNT(DISTINCT channel) FILTER (WHERE id < 4)"),
        *("AVG(id) FILTER (WHERE channel <> 'web') * 100", "SUM(id) FILTER (WHERE id > 9)"),
        *("MIN(channel)", "MAX(channel)", "MIN(late)", "MAX(late)", "MAX(day)", "MIN(placed)"),
        *("SUM(id) / NULLIF(SUM(SUM(id)) OVER (), 0)", "COUNT(DISTINCT CAST(placed AS DATE))"),
        *("MEAN(id)", "COUNT()"),
    ],
    "quantiles": [
        *(f"MEDIAN({PRICE})", 'QUANTILE_CONT("order", 0.9)', "QUANTILE_DISC(id, 0.5)"),
        *("MEDIAN(id) FILTER (WHERE late)", "2 * MEDIAN(id) - MIN(id)", "QUANTILE_CONT(id, 1.0)"),
        *("QUANTILE_CONT(id, 0)", "MEDIAN(id) FILTER (WHERE id > 9)", "COUNT(DISTINCT channel)"),
        *("ARG_MAX(channel, placed)", "ARG_MIN(id, day)", "QUANTILE(id, 0.3)"),
        *(f"PERCENTILE_CONT(0.2) WITHIN GROUP (ORDER BY id{way})" for way in ("", " DESC")),
    ],
}
QUERIES = [
    "SELECT channel, COUNT(*) AS n FROM items GROUP BY channel ORDER BY channel",
    'SELECT DISTINCT "channel", late FROM items ORDER BY channel DESC, 2',
    'SELECT "order" FROM items ORDER BY 1, id LIMIT 7',
    "SELECT late, SUM(id) AS id FROM items WHERE id <> 6 GROUP BY ALL ORDER BY id",
    "SELECT id % 3 AS k, SUM(id) AS s FROM items GROUP BY k HAVING s > 9 ORDER BY ABS(s - 20)",
    "SELECT late FROM items GROUP BY late HAVING COUNT(*) > 1 ORDER BY SUM(id) DESC LIMIT 1",
    "SELECT id % 3 AS k, SUM(COUNT(*)) OVER () AS n FROM items GROUP BY k ORDER BY -k, n",
    "SELECT id + 1 AS a, a * 2 AS b FROM items WHERE a > 7 ORDER BY b",
    "SELECT id FROM items QUALIFY RANK() OVER (PARTITION BY channel ORDER BY id) = 1 ORDER BY id",
    'WITH Part AS (SELECT ID AS "Big", "unit price" AS p FROM ITEMS) '
    'SELECT PART.big, P FROM part ORDER BY "BIG"',
    "SELECT a.id, b.id AS other FROM items AS a JOIN items AS b ON a.channel = b.channel "
    "WHERE a.id < b.id",
    "WITH u AS (SELECT NULL AS x, NULL AS t, NULL AS z UNION ALL SELECT NULL, NULL, NULL "
    "UNION ALL SELECT id, placed, NULL FROM items) "
    "SELECT SUM(x) AS x, MAX(t) AS t, SUM(z) AS z FROM u WHERE COALESCE(t >= z, TRUE)",
    "SELECT channel AS v FROM items UNION ALL SELECT CAST(late AS TEXT) FROM items ORDER BY 1",
    "WITH f(name, since) AS (VALUES ('web', NULL), ('Ost', NULL)) SELECT id FROM f "
    "JOIN items ON channel = name WHERE COALESCE(placed >= since, TRUE) ORDER BY id",
    "WITH t AS NOT MATERIALIZED (SELECT 'Web' AS k, * FROM items UNION ALL SELECT 'web', * "
    "FROM items) SELECT k, COUNT(DISTINCT channel) AS n FROM t GROUP BY k ORDER BY k",
    "SELECT id FROM items WHERE channel IN (SELECT channel FROM items GROUP BY 1 "
    "ORDER BY COUNT(*) DESC, 1 LIMIT 2) ORDER BY id",
    "SELECT id, late FROM items WHERE id < 0 UNION ALL "
    "SELECT * FROM (SELECT id, late FROM items ORDER BY id LIMIT 1) AS least_id",
    "SELECT COUNT(DISTINCT channel) AS n FROM (SELECT * FROM items LIMIT 100)",
    "SELECT LOWER(m) AS m FROM (SELECT MAX(channel) AS m FROM items) AS t",
    "SELECT id FROM items WHERE id > (SELECT MEDIAN(id) FROM items WHERE late) ORDER BY id",
    "SELECT a.late, MEDIAN(b.id) AS id FROM items AS a JOIN items AS b ON a.id < b.id "
    "GROUP BY a.late HAVING MEDIAN(a.id) > 0 ORDER BY a.late",
    f'WITH t AS (SELECT id AS "{LONG}1", -id AS "{LONG}2" FROM items) '
    f'SELECT "{LONG}1", SUM("{LONG}2") AS "{LONG}3" FROM t GROUP BY "{LONG}1" ORDER BY "{LONG}3"',
]


@pytest.fixture(scope="module")
def duckdb():
    return open_source({"items": ROWS})


@pytest.fixture(scope="module")
def source(back_end, load):
    if back_end == "duckdb":
        yield open_source({"items": ROWS.iloc[::-1].reset_index(drop=True)})
        return
    with closing(open_source(load({"items": ROWS}))) as opened:
        yield opened


def differences(source, duckdb, expressions, rest):
    query = f"SELECT {', '.join(f'{e} AS c{n}' for n, e in enumerate(expressions))} {rest}"
    theirs = answer(duckdb, query)
    try:
        ours = answer(source, query)
    except QueryError as error:
        if len(expressions) == 1:
            return [f"{expressions[0]}: {error}"]
        alone = [line for e in expressions for line in differences(source, duckdb, [e], rest)]
        return alone or [str(error)]
    return [
        f"{expression}: {cells(ours[name])}, not {cells(theirs[name])}"
        for expression, name in zip(expressions, theirs, strict=True)
        if not same(ours[name], theirs[name])
    ]


@pytest.mark.parametrize("group", OF_EACH_ROW)
def test_expressions(source, duckdb, group):
    found = differences(source, duckdb, OF_EACH_ROW[group], "FROM items ORDER BY id")
    assert not found, "\n".join(found)


@pytest.mark.parametrize("grouping", ["", "GROUP BY id > 3 ORDER BY MIN(id)"], ids=["all", "split"])
@pytest.mark.parametrize("group", OF_GROUPS)
def test_aggregates(source, duckdb, group, grouping):
    found = differences(source, duckdb, OF_GROUPS[group], f"FROM items {grouping}")
    assert not found, "\n".join(found)


@pytest.mark.parametrize("query", QUERIES, ids=range(len(QUERIES)))
def test_queries(source, duckdb, query):
    ours, theirs = answer(source, query), answer(duckdb, query)
    assert list(ours) == list(theirs)
    for name in theirs:
        assert same(ours[name], theirs[name]), (query, cells(ours[name]), cells(theirs[name]))


@pytest.mark.parametrize(
    "expression",
    [
        *("SKEWNESS(id)", "KURTOSIS(id)", "MEDIAN(day)", "MODE(channel)"),
        *("MAX(STRFTIME(day, '%w'))", "COUNT_IF(CAST(placed AS TIME) > '09:00:00')"),
        "MAX(REGEXP_REPLACE(note, '[a-z]', '-'))",
        r"MAX(REGEXP_REPLACE(note, '([a-z])', '$\1', 'g'))",
        "MAX(REGEXP_EXTRACT(channel, 'w.b', 0, 'i') || id)",
    ],
)
def test_what_not_all_have_is_right_or_an_error(source, duckdb, expression):
    query = f"SELECT {expression} AS x FROM items"
    with suppress(QueryError):
        assert same(answer(source, query)["x"], answer(duckdb, query)["x"])


def test_a_division_by_zero_is_no_error_and_no_number(source):
    row = answer(source, 'SELECT id / "order" FROM items WHERE id = 4').iloc[0]
    assert all(value in (None, float("inf")) for value in cells(row))


def test_an_earlier_result_can_be_joined(source):
    picks = ROWS[["id", "channel", "placed", "late"]].iloc[[3, 6]].assign(share=[0.1, None])
    query = "SELECT p.* FROM items JOIN picks AS p ON items.id = p.id ORDER BY p.id"
    frame = source.run(query, frames={"picks": picks}).frame
    assert all(same(frame[name], picks[name]) for name in ("id", "channel", "placed", "share"))
    assert frame["late"].tolist() == [False, True]


def test_a_sample_is_repeatable_and_of_about_the_size_asked(load):
    numbers = pd.DataFrame({"n": range(60_000)})
    query = "SELECT COUNT(*), SUM(n) FROM numbers TABLESAMPLE 30 PERCENT (system, 7) WHERE n >= 0"
    with closing(open_source(load({"numbers": numbers}))) as source:
        first, again = (answer(source, query).iloc[0].tolist() for _ in range(2))
    assert first == again and 8_000 < first[0] < 30_000
