"""Results, limits and stopping, on DuckDB and SQLite."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import sqlglot

from agentgraph_lab.errors import Cancelled, QueryError
from agentgraph_lab.sources import open_source

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"


def ask(source, sql):
    return source.run(source.render(sqlglot.parse_one(sql, "duckdb"))).frame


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
