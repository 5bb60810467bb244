import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.render import to_pretty_sql, to_sql


def parse(sql):
    return sqlglot.parse_one(sql, "duckdb")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ('"region", "Year", "date", "value"', "region, Year, date, value"),
        ('"order", "Unit Price", "a.b", "2024"', '"order", "Unit Price", "a.b", "2024"'),
        ("CAST('2024-03-01' AS DATE)", "DATE '2024-03-01'"),
        ("'2024-03-01 10:00:00'::TIMESTAMP", "TIMESTAMP '2024-03-01 10:00:00'"),
        ("NOT a IS NULL, NOT a IN (1, 2)", "a IS NOT NULL, a NOT IN (1, 2)"),
        ("a ORDER BY a DESC NULLS LAST, b NULLS FIRST", "a ORDER BY a DESC, b NULLS FIRST"),
    ],
)
def test_one_line(given, expected):
    assert to_sql(parse(f"SELECT {given}")) == f"SELECT {expected}"


def test_branches_of_a_union_stay_short():
    branch = "SELECT '{0}' AS dimension, CAST({0} AS TEXT) AS value, {1} FROM sales GROUP BY 2"
    sums = "COUNT(*) AS n, SUM(amount) AS total"
    tree = parse(f"{branch.format('region', sums)} UNION ALL {branch.format('sku', '1, 2')}")
    assert to_pretty_sql(tree).splitlines() == [
        f"SELECT 'region' AS dimension, CAST(region AS TEXT) AS value, {sums}",
        "FROM sales GROUP BY 2",
        "UNION ALL",
        branch.format("sku", "1, 2"),
    ]


def test_rendering_leaves_the_tree_and_line_breaks_in_values_alone(orders):
    tree = parse("WITH t AS (SELECT 'a\nb' AS \"v\") SELECT v FROM t")
    before = tree.copy()
    assert orders.run(orders.render(tree)).frame["v"].tolist() == ["a\nb"]
    assert tree == before


@pytest.mark.parametrize("back_end", ["duckdb", "sqlite"])
def test_any_keyword_can_name_a_column(back_end, tmp_path):
    keywords = {
        word for (word,) in duckdb.sql("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    }
    keywords |= {word.lower() for word in sqlglot.Tokenizer.KEYWORDS if word.isidentifier()}
    frame = pd.DataFrame({word: [place] for place, word in enumerate(sorted(keywords))})
    with closing(sqlite3.connect(tmp_path / "words.db")) as connection:
        frame.to_sql("data", connection, index=False)
    source = open_source(frame if back_end == "duckdb" else tmp_path / "words.db")
    columns = [exp.column(word, quoted=True) for word in frame]
    sums = [exp.alias_(c + exp.Max(this=c.copy()), c.name, quoted=True) for c in columns]
    tree = exp.select(*sums).from_("data").group_by(*columns).order_by(*columns)
    pd.testing.assert_frame_equal(source.run(source.render(tree)).frame, frame * 2)
