"""Investigations through joins, on synthetic tables."""

import numpy as np
import pandas as pd
import pytest
import yaml
from shop import QUESTION, as_sqlite, march_revenue, shop
from tables import causes

import agentgraph_lab as agl
from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge.domain import Domain, Join
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.notebook.variables import matching_frames
from agentgraph_lab.sources import open_source

BY_GENRE = "Why did revenue fall in March, by genre?"


@pytest.mark.parametrize("database", [False, True], ids=["frames", "sqlite"])
def test_a_change_in_one_genre_is_found_two_joins_away(database, tmp_path):
    tables = shop()
    inv = agl.investigate(QUESTION, as_sqlite(tables, tmp_path / "s.db") if database else tables)
    (cause,) = causes(inv).itertuples()
    assert cause.subject == {"genres.name": "Jazz"}
    assert (inv.findings.current[0], cause.current) == pytest.approx(
        (march_revenue(tables), march_revenue(tables, "Jazz"))
    )
    assert "genres by genre_id (100%)" in inv.answer
    assert inv.step("overall").query.count("JOIN") == 1
    assert "email" not in inv.step("by_dimension").query
    assert set(inv.rows(cause.rank)["genres.name"]) == {"Jazz"}


def test_a_filter_on_a_joined_column_steers_resumes_and_replays():
    tables = shop()
    inv = agl.investigate(BY_GENRE, tables)
    query = inv.step("overall").query.replace("WHERE", "WHERE genres.name <> 'Jazz' AND", 1)
    with pytest.raises(QueryError, match="after adding: ") as refusal:
        inv.edit("overall", query)
    joins = str(refusal.value).partition("after adding: ")[2].removesuffix(".")
    inv.edit("overall", query.replace("WHERE", f"{joins} WHERE", 1))
    rest = march_revenue(tables) - march_revenue(tables, "Jazz")
    assert inv["over_time"].query("period == 'current'").value.sum() == pytest.approx(rest)
    for run in (inv, agl.resume(inv.id, tables), inv.replay()):
        assert run.findings.current[0] == pytest.approx(rest)
        assert {"genres.name": "Jazz"} not in list(run.findings.subject)


def test_an_orders_total_is_never_summed_over_its_lines():
    tables = shop()
    inv = agl.investigate(
        QUESTION, tables, params={"metric": "sum(total)", "dimensions": "country"}
    )
    assert inv.goal.table == "orders"
    assert inv.findings.current[0] == pytest.approx(march_revenue(tables))
    inv.add_step("SELECT SUM(total) FROM orders JOIN lines ON order_id = id")
    assert "counts each row of orders once for each matching row of lines" in inv.answer
    with pytest.raises(InputError, match="count each value several times"):
        agl.investigate(BY_GENRE, tables, params={"metric": "sum(total)", "where": "quantity > 1"})


def test_a_workspace_names_joined_columns_plainly_or_with_their_table(tmp_path):
    tables = shop()
    as_sqlite(tables, tmp_path / "shop.db")
    (tmp_path / "workspace.yaml").write_text("sources: {shop: shop.db}")
    described = {
        "metrics": {"takings": {"table": "lines", "sql": "sum(lines.unit_price * quantity)"}},
        "terms": {"swing": {"table": "lines", "where": "genres.name = 'Jazz'"}},
        "rules": [{"text": "Dated only.", "table": "lines", "where": "order_date IS NOT NULL"}],
    }
    (tmp_path / "schema.yaml").write_text(yaml.safe_dump(described))
    question = "Why did takings for swing fall in March, by country?"
    inv = agl.investigate(question, workspace=tmp_path)
    assert inv.findings.current[0] == pytest.approx(march_revenue(tables, "Jazz"))


def test_a_key_of_two_columns_that_repeats_or_is_absent_changes_no_count():
    hours = pd.date_range("2024-02-01", "2024-03-31 18:00", freq="6h")
    weather = pd.MultiIndex.from_product([["A", "B"], hours], names=["port", "at"]).to_frame(False)
    weather["sky"] = np.random.default_rng(0).choice(["clear", "fog"], len(weather))
    trips = weather.loc[weather.index.repeat(3), ["port", "at"]].reset_index(drop=True)
    trips["delay"] = np.random.default_rng(1).normal(10, 1, len(trips))
    weather = pd.concat([weather[60:], weather[-2:].assign(sky="hail")], ignore_index=True)
    question = "Why did average delay change in March, by weather?"
    inv = agl.investigate(question, {"trips": trips, "weather": weather})
    slices = inv["by_dimension"]
    assert (slices.baseline_rows + slices.current_rows).sum() == len(trips)
    assert set(slices.value.dropna()) == {"clear", "fog"}
    assert "180 of the 1,440 rows of trips have no match in weather" in inv.answer
    assert "weather lists 2 of its keys" in inv.answer


@pytest.mark.parametrize(
    "query",
    [
        "SELECT country, SUM(quantity) AS total FROM lines GROUP BY country ORDER BY total",
        "WITH l AS (SELECT * FROM lines) SELECT country, SUM(quantity) FROM l GROUP BY 1",
        "SELECT l.country, SUM(quantity * k) FROM lines AS l, (SELECT 1 AS k) GROUP BY 1",
        "SELECT UPPER(country) AS email, SUM(quantity) FROM lines GROUP BY email",
    ],
)
def test_any_shape_of_query_gets_its_joins(query):
    tables = shop()
    source, _ = understand(open_source(tables), Domain())
    found = source.run(source.render(parse(query))).frame
    assert (len(found), found.iloc[:, 1].sum()) == (3, tables["lines"].quantity.sum())


def test_a_declared_join_bridges_text_and_numbers():
    tables = {
        "sales": pd.DataFrame({"shop": [1, 1, 2, None]}),
        "places": pd.DataFrame({"code": ["1", "2", "web"], "city": ["Lima", "Oslo", "none"]}),
    }
    domain = Domain(joins=(Join("sales", ("shop",), "places", ("code",)),))
    source, _ = understand(open_source(tables), domain)
    cities = source.run(source.render(parse("SELECT city FROM sales"))).frame.city
    assert sorted(cities.fillna("?")) == ["?", "Lima", "Lima", "Oslo"]


def test_with_no_data_named_the_frames_that_join_come_along():
    tables = shop()
    namespace = {**tables, "pets": pd.DataFrame({"id": [1, 2], "legs": [4, 2]})}
    assert set(matching_frames("Why did quantity fall in March?", namespace)) == set(tables)
    assert set(matching_frames(BY_GENRE, namespace)) == set(tables)


@pytest.mark.parametrize(
    ("question", "table", "dimension"),
    [
        ("How many tracks by genre?", "tracks", '"genres.name"'),
        ("What is the total by customer country?", "orders", "country"),
        ("Top 3 genres by revenue", "lines", '"genres.name"'),
    ],
)
def test_a_question_is_put_to_the_table_that_holds_its_measure(question, table, dimension):
    goal = agl.investigate(question, shop()).goal
    assert (goal.table, goal.params["dimensions"]) == (table, [dimension])
