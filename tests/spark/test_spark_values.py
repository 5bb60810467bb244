"""Spark gives what DuckDB gives for the same Parquet file, however the session is set."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
import sqlglot

from agentgraph_lab.sources import open_source

ODD = ["${spark.master}", "{x} {{y}} {0}", 'O\'Brien \\ `q` "z" --', "销售\n额"]
SKIPPED_HOUR = datetime(2024, 3, 10, 2, 30, 15, 250000)
ROWS = pa.table(
    {
        "id": pa.array([1, 2, 3, 4], pa.int8()),
        "big": pa.array([2_000_000_000, 2_000_000_000, 0, None], pa.int32()),
        "x": [2.5, float("nan"), float("-inf"), 12_345_678.0],
        "small": [0.0005, -3.5, 0.0, 1 / 3],
        "price": pa.array([Decimal("0.10"), Decimal("0.10"), Decimal("0.11"), None]),
        "wide": pa.array([2**53 + 1, 1, 2, None], pa.decimal128(38, 0)),
        "n": pa.array([1, 1, 2, None], pa.decimal128(38, 0)),
        "late": [True, False, None, True],
        "day": [date(2024, 2, 29), date(2023, 1, 1), date(2018, 11, 4), None],
        "at": [SKIPPED_HOUR, datetime(2018, 11, 4, 0, 30), datetime(1969, 12, 31, 23, 59), None],
        "odd": ODD,
        "code": ["0x1010", "2.6", "17", "a\\b"],
        "nested": [{"a": 1}, {"a": 2}, None, {"a": None}],
        "a.b `c`": [1, 2, 3, 4],
        "x} {y}": [1, 2, 3, 4],
        "销售额": [1, 2, 3, 4],
        "semi": [1, 2, 3, 4],
    }
)
UNITS = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"]
PARTS = "year quarter month week day hour minute second dow isodow doy epoch"
BY_ROW = """
    big + big; id * 100; id / 3; id / 3.0; id * 1.0 / 7; n / 3; id // 2; -id // 2; -id % 3; x // 2
    id / NULLIF(big, 0); FLOOR(small); CEIL(small); ROUND(small, 2); x > 0
    CAST(x AS BIGINT); CAST(small AS INT); CAST(late AS INT); late = 1; TRY_CAST(code AS BIGINT)
    TRY_CAST(code AS BIGINT) & 16 > 0; TRY_CAST(odd AS TIMESTAMP); TRY(CAST(odd AS DATE))
    TRY(MAKE_DATE(2023, id, 30)); MAKE_DATE(2024, id, 1); MAKE_TIMESTAMP(2024, 3, 10, id, 5, 6)
    MAKE_TIMESTAMP(1710037800000000 + id); EPOCH("at") - EPOCH(day); HOUR("at"); ISODOW(day)
    DAYNAME("at"); MONTHNAME(day); DAYOFWEEK(day); WEEK(day); STRFTIME("at", '%Y-%m-%d')
    day + 1; day - CAST(id AS INT); day - DATE '2024-02-01'; day + INTERVAL 2 HOUR
    "at" >= TIMESTAMP '2024-03-10 02:45:00'; day < TIMESTAMP '2018-11-04 00:30:00'
    "at" < DATE '2018-11-05'; "at" > '2024-03-10 02:30:00'; CAST("at" AS DATE)
    CONCAT(odd, big); odd || id; CONCAT_WS('-', code, CAST(big AS TEXT)); code LIKE 'a\\b'
    odd ILIKE 'o%'; STRPOS(code, '\\'); SPLIT_PART(code, '\\', -1); SUBSTRING(odd, -2); LENGTH(odd)
    REGEXP_MATCHES(code, '\\d\\.'); REGEXP_EXTRACT(code, '(\\d)x', 1); code SIMILAR TO '\\d+'
    REGEXP_REPLACE(code, '\\d', '-', 'g'); REPLACE(code, '1', ''); GREATEST(id, big)
    late IS DISTINCT FROM TRUE; RANK() OVER (ORDER BY x); RANK() OVER (ORDER BY x DESC)
    MEDIAN(id) OVER (); COALESCE(x, 0); nested.a; "at" - INTERVAL 1 MONTH
"""
AGGREGATES = """
    SUM(big); SUM(x); AVG(x); COUNT(x); MAX(x); AVG(price); AVG(n); SUM(wide); SUM(late); MIN(odd)
    MEDIAN(id); QUANTILE_CONT(small, 0.9); QUANTILE_DISC(id, 0.5); MEDIAN(id) FILTER (WHERE late)
    QUANTILE_CONT(id, 0.1) FILTER (WHERE late); COUNT(DISTINCT big); COUNT(DISTINCT (big, late))
    COUNT_IF(late) / COUNT(*); STDDEV(id); VAR_POP(id); CORR(id, small); BOOL_OR(late)
    CORR(id, small) FILTER (WHERE id > 1); ARG_MAX(odd, small); COUNT(nested); MAX("at")
    AVG(CASE WHEN id = 1 THEN 1.0 WHEN id < 4 THEN 0.0 END); SUM(x) FILTER (WHERE FALSE)
"""
OF_ALL = AGGREGATES.strip().replace("\n", ";").split(";")
OF_ROWS = [
    *(f'"{name}"' for name in ROWS.column_names),
    *(f"DATE_TRUNC('{unit}', {time})" for unit in UNITS for time in ('"at"', "day")),
    *(f"DATE_DIFF('{unit}', day, \"at\")" for unit in UNITS),
    *(f'EXTRACT({part} FROM "at")' for part in PARTS.split()),
    *(f"CAST({name} AS TEXT)" for name in ("x", "small", "late", "day", '"at"', "wide", "price")),
    *(f"odd = {sqlglot.exp.convert(text).sql('duckdb')}" for text in ODD),
    *BY_ROW.strip().replace("\n", ";").split(";"),
]


@pytest.fixture(scope="module")
def file(server):
    return server.home / "tables" / server.load({"t": ROWS}) / "t" / "0.parquet"


def ask(source, sql):
    return source.run(source.render(sqlglot.parse_one(sql, "duckdb"))).frame


@pytest.mark.parametrize(
    ("ansi", "zone", "substitute"),
    [("true", "America/New_York", "true"), ("false", "America/Sao_Paulo", "false")],
)
@pytest.mark.parametrize(("expressions", "order"), [(OF_ROWS, "ORDER BY id"), (OF_ALL, "")])
def test_same_values(spark, file, expressions, order, ansi, zone, substitute):
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    spark.conf.set("spark.sql.session.timeZone", zone)
    spark.conf.set("spark.sql.variable.substitute", substitute)
    ours, local = open_source({"t": spark.read.parquet(str(file))}), open_source({"t": file})
    assert ours.tables["t"].columns == local.tables["t"].columns
    columns = ", ".join(f"{text} AS c{place}" for place, text in enumerate(expressions))
    found, expected = (ask(s, f"SELECT {columns} FROM t {order}") for s in (ours, local))
    wrong = {}
    for text, name in zip(expressions, expected, strict=True):
        try:
            pd.testing.assert_series_equal(found[name], expected[name], rtol=1e-12, atol=0)
        except AssertionError:
            wrong[text] = found[name].tolist(), expected[name].tolist()
    assert not wrong, "\n".join(map(str, wrong.items()))


def test_what_has_no_value_is_missing_in_ansi_mode_too(spark):
    source = open_source(spark.range(2))
    sql = "SELECT MIN(id) / MIN(id), 1 // MIN(id), 1 % MIN(id), CORR(id, id * 0) FROM data"
    assert ask(source, sql).isna().all(axis=None)


def test_variables_and_braces_in_a_persons_query_are_text(spark):
    sql = "SELECT '${spark.master}' AS `${a}`, '{frame0}' AS `{b}`, `${x} {y}` FROM t;"
    spark.range(2, 3).toDF("${x} {y}").createTempView("t")
    for data in (spark, {"t": spark.table("t")}):
        found = open_source(data).run(sql).frame.to_dict("records")
        assert found == [{"${a}": "${spark.master}", "{b}": "{frame0}", "${x} {y}": 2}]


@pytest.mark.parametrize(("zone", "hour"), [("Asia/Tokyo", 21), ("GMT-3", 9), ("Z", 12)])
def test_instants_are_read_by_the_sessions_clock(spark, zone, hour):
    spark.conf.set("spark.sql.session.timeZone", zone)
    seconds = int(datetime(2024, 3, 1, 12, tzinfo=UTC).timestamp())
    source = open_source(spark.sql(f"SELECT timestamp_seconds({seconds}) AS t"))
    found = source.run(f"SELECT t, timestamp_seconds({seconds}) FROM data").frame
    assert found.iloc[0].tolist() == [pd.Timestamp(2024, 3, 1, hour)] * 2
    assert source.tables["data"].notes == (f"Times in t are in {zone}.",)


def test_types_that_only_spark_has(spark):
    frame = spark.sql(
        "SELECT s COLLATE UTF8_LCASE AS s, INTERVAL 90 MINUTES AS wait, INTERVAL 1 MONTH AS m, "
        "parse_json('[1]') AS v, map('k', 1) AS pairs, NULL AS nothing, 1 AS n, 2 AS N "
        "FROM VALUES ('a'), ('A') AS given(s)"
    )
    source = open_source(frame)
    assert source.run("SELECT COUNT(DISTINCT s) FROM data").frame.iloc[0, 0] == 2
    row = source.run("SELECT * FROM data").frame.iloc[0]
    assert row[["wait", "v", "n", "N_2"]].tolist() == [5400.0, "[1]", 1, 2]


def test_a_sample_is_repeatable(spark):
    source = open_source(spark.range(10_000))
    sql = "SELECT COUNT(*), SUM(d.id) FROM data AS d TABLESAMPLE 10.5 PERCENT (system, 7)"
    first = ask(source, sql)
    assert 900 < first.iloc[0, 0] < 1200
    assert first.equals(ask(source, sql))
