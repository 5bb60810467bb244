"""One suite for every back end: the same trees give the same results."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import sqlglot
from pandas import Timestamp as T

from agentgraph_lab.errors import Cancelled, QueryError
from agentgraph_lab.sources import open_source

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"


def ask(source, sql):
    return source.run(source.render(sqlglot.parse_one(sql, "duckdb"))).frame


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("DATE_TRUNC('second', iso)", T("2024-02-29 08:15:30")),
        ("DATE_TRUNC('minute', placed)", T("2024-02-29 08:15")),
        ("DATE_TRUNC('hour', placed)", T("2024-02-29 08:00")),
        ("DATE_TRUNC('day', iso)", T("2024-02-29")),
        ("DATE_TRUNC('week', day)", T("2024-02-26")),
        ("DATE_TRUNC('week', DATE '2023-01-01')", T("2022-12-26")),
        ("DATE_TRUNC('month', day)", T("2024-02-01")),
        ("DATE_TRUNC('quarter', placed)", T("2024-01-01")),
        ("DATE_TRUNC('year', placed)", T("2024-01-01")),
        ("CAST(iso AS DATE)", T("2024-02-29")),
        ("CAST(day AS TIMESTAMP)", T("2024-02-29")),
        ("CAST(day AS TEXT)", "2024-02-29"),
        ("CAST(iso AS TEXT)", "2024-02-29 08:15:30"),
        ("CAST(late AS TEXT)", "false"),
        ("CAST(id > 1 AS TEXT)", "true"),
        ("CAST(id AS TEXT)", "2"),
        ("CAST(id / 3 AS TEXT)", "0.6666666666666666"),
        ("CAST(id AS DOUBLE)", 2.0),
        ('CAST("Unit Price" AS INT)', 3),
        ("CAST(late AS INT)", 0),
        ("MAKE_DATE(2024, id, 29)", T("2024-02-29")),
        ("MAKE_TIMESTAMP(2024, id, 3, 4, 5, 6)", T("2024-02-03 04:05:06")),
        ("MAKE_TIMESTAMP(id * 1000000)", T("1970-01-01 00:00:02")),
        ("HOUR(iso)", 8),
        ("EXTRACT(YEAR FROM day)", 2024),
        ("ISODOW(day)", 4),
        ("DAYNAME(placed)", "Thursday"),
        ("STRFTIME(placed, '%Y-%m-%d')", "2024-02-29"),
        ("EPOCH(placed) - EPOCH(day)", 29730.0),
        ("DATE_DIFF('minute', day, placed)", 495),
        ("DATE_DIFF('day', placed, DATE '2024-03-01')", 1),
        ("DATE_DIFF('week', day, DATE '2024-03-12')", 1),
        ("DATE_DIFF('month', DATE '2023-12-31', day)", 2),
        ("placed + INTERVAL 1 DAY", T("2024-03-01 08:15:30")),
        ("day - INTERVAL 1 YEAR", T("2023-02-28")),
        ("day + 1", T("2024-03-01")),
        ("day - DATE '2024-02-01'", 28),
        ('FLOOR(-"Unit Price")', -3.0),
        ("id / 4", 0.5),
        ('"order" // 3 % 4', 2),
        ("late", False),
        ("region IS DISTINCT FROM NULL", True),
    ],
)
def test_expressions(orders, expression, expected):
    [value] = ask(orders, f"SELECT {expression} AS v FROM orders WHERE id = 2")["v"].tolist()
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize("time", ["day", "placed", "iso", "DATE_TRUNC('day', iso)"])
@pytest.mark.parametrize(
    "bound", ["DATE '2024-03-01'", "TIMESTAMP '2024-03-01 00:00:00'", "'2024-03-01'"]
)
def test_comparing_times(orders, time, bound):
    tests = [f"{time} {operator} {bound}" for operator in ("<", "<=", "=", "<>", ">=", ">")]
    tests += [f"{time} IN ({bound})", f"{time} BETWEEN {bound} AND {bound}", f"{bound} < {time}"]
    counts = ", ".join(f"COUNT_IF({test})" for test in tests)
    assert ask(orders, f"SELECT {counts} FROM orders").iloc[0].tolist() == [
        2,
        3,
        1,
        4,
        3,
        2,
        1,
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("placed >= TIMESTAMP '2024-03-03 12:00:00'", [4, 5]),
        ("day = placed", [3]),
        ("late", [1, 3]),
        ("late = FALSE", [2, 4, 5]),
        ("region IS DISTINCT FROM 'West'", [2, 4, 5]),
        ("region IS NOT NULL AND region NOT IN ('West')", [2, 5]),
        ("region ILIKE 'w%'", [1, 3]),
        ("region ILIKE 'ö%'", [5]),
        ("region LIKE 'w%' OR region LIKE 'E_st'", [2]),
        ("region NOT LIKE 'W%'", [2, 5]),
        ("\"user\" IN ('O''Brien', '=1+1')", [2, 5]),
    ],
)
def test_conditions(orders, condition, ids):
    assert ask(orders, f"SELECT id FROM orders WHERE {condition} ORDER BY id")["id"].tolist() == ids


@pytest.mark.parametrize(
    ("aggregate", "expected"),
    [
        ('MEDIAN("Unit Price")', 2.125),
        ('QUANTILE_CONT("order", 0.9)', 49.0),
        ('MEDIAN("order") FILTER (WHERE late)', 20.0),
        ("STDDEV(id)", 2.5**0.5),
        ("COUNT(*) FILTER (WHERE late)", 2),
        ("COUNT_IF(late) / COUNT(*)", 0.4),
        ("COUNT(DISTINCT region)", 3),
        ('SUM("order")', 155),
    ],
)
def test_aggregates(orders, aggregate, expected):
    [value] = ask(orders, f"SELECT {aggregate} AS v FROM orders")["v"].tolist()
    assert (value, type(value)) == (pytest.approx(expected), type(expected))


def test_windows_and_null_order(orders):
    frame = ask(
        orders,
        "SELECT id, SUM(id) OVER (ORDER BY day) AS so_far, MEDIAN(id) OVER () AS middle "
        "FROM orders ORDER BY region, id",
    )
    assert frame.to_dict("list") == {
        "id": [2, 1, 3, 5, 4],
        "so_far": [3, 1, 6, 15, 10],
        "middle": [3.0] * 5,
    }


def test_union_over_a_cte_keeps_text_as_text(orders):
    frame = ask(
        orders,
        "WITH r AS (SELECT day AS d, late AS l FROM orders WHERE id = 3) "
        "SELECT CAST(d AS TEXT) AS value FROM r UNION ALL SELECT CAST(l AS TEXT) AS value FROM r",
    )
    assert frame["value"].tolist() == ["2024-03-01", "true"]


def test_column_types(orders):
    assert list(orders.tables["orders"].columns.values()) == [
        *("integer", "date", "timestamp", "text", "text", "integer", "float", "boolean"),
        "timestamp",
    ]


@pytest.mark.parametrize("condition", ["id > 0", "id < 0"])
def test_results_are_plain_pandas(orders, condition, tmp_path):
    frame = ask(
        orders, f'SELECT id, id, day, region, "Unit Price", late FROM orders WHERE {condition}'
    )
    assert frame.columns.is_unique
    assert list(map(str, frame.dtypes)) == [
        *("int64", "int64", "datetime64[us]", "str", "float64", "bool")
    ]
    frame.iloc[:, 0] = 7
    frame.to_parquet(tmp_path / "result.parquet")


def test_integers_with_gaps_stay_integers(orders):
    values = ask(orders, "SELECT NULLIF(id, 2) AS v FROM orders ORDER BY id")["v"]
    assert values.tolist() == [1, pd.NA, 3, 4, 5]


def test_a_huge_result_is_cut(orders):
    tables = ", ".join(f"orders t{number}" for number in range(14))
    result = orders.run(f"SELECT t0.id FROM {tables}", max_rows=1000)
    assert (len(result.frame), result.cut) == (1000, True)
    assert not orders.run("SELECT id FROM orders", max_rows=5).cut


def test_extra_frames_last_for_one_query(orders):
    picks = pd.DataFrame({"id": [2, 5], "at": pd.to_datetime(["2024-01-01", "2024-01-02"])})
    sql = 'SELECT SUM("order") AS v FROM orders JOIN picks USING (id)'
    assert orders.run(sql, frames={"picks": picks}).frame["v"].tolist() == [75]
    with pytest.raises(QueryError, match="picks"):
        orders.run(sql)


def test_a_misspelt_quoted_column_is_an_error(orders):
    with pytest.raises(QueryError, match="Unit Prize") as error:
        orders.run('SELECT "Unit Prize" FROM orders')
    assert "query(" not in str(error.value)


def test_time_out(orders):
    with pytest.raises(QueryError, match=r"ran out of time after 0\.1 seconds"):
        orders.run(ENDLESS, seconds=0.1)
    assert len(orders.run("SELECT * FROM orders").frame) == 5


def test_cancel(orders):
    cancel = threading.Event()
    threading.Timer(0.1, cancel.set).start()
    with pytest.raises(Cancelled):
        orders.run(ENDLESS, cancel=cancel)


def test_keyboard_interrupt_ends_the_query(orders):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            orders.run(ENDLESS)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not [thread for thread in threading.enumerate() if "agentgraph-query" in thread.name]


def test_queries_from_several_threads(orders):
    def count(limit):
        return ask(orders, f"SELECT COUNT(*) FROM orders WHERE id <= {limit}").iat[0, 0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, [1, 2, 3, 4, 5] * 4)) == [1, 2, 3, 4, 5] * 4


def test_locations_open_the_same_source(orders):
    again = open_source(orders.locations)
    assert (again.identity, again.fingerprint) == (orders.identity, orders.fingerprint)
