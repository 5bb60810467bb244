"""An edit never leaves an answer that says more, or something else, than its steps show."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from tables import QUESTION, causes, orders, steady_orders, without

import agentgraph_lab as agl

NO_WEST = {"where": "region <> 'West'"}


def start(table=None, **options):
    return agl.investigate(QUESTION, {"orders": orders() if table is None else table}, **options)


def rewrite(inv, name, old, new):
    query = inv.step(name).query
    assert old in query
    return inv.edit(name, query=query.replace(old, new))


def fallen(rows):
    table = steady_orders()
    return without(table, (table.order_date >= "2024-03-01") & table.eval(rows), 0.5)


@pytest.mark.parametrize(
    ("name", "old", "new", "remedy"),
    [
        ("overall", "SUM(amount) AS value", "AVG(amount) AS value", "metric"),
        ("overall", "revenue AS amount", "order_id AS amount", "metric"),
        ("overall", "FROM compared", "FROM compared WHERE amount > 100", "metric"),
        ("history", "SUM(revenue)", "SUM(revenue) / 2", "metric"),
        ("by_dimension", "COUNT(*), SUM(amount),", "COUNT(*), AVG(amount),", "metric"),
        ("overall", "2024-02-01", "2024-01-01", "period"),
        ("overall", "2024-03-01", "2024-03-10", "period"),
        ("by_dimension", "2024-04-01", "2024-03-15", "period"),
        ("cells", "'2024-04-01'", "'2024-04-01' OR region = 'West'", "period"),
        ("cells", " AND product <> 'Pro'", "", "where"),
    ],
)
def test_an_edit_of_what_the_goal_fixes_is_refused(name, old, new, remedy):
    inv = start(params={"where": "product <> 'Pro'"} if remedy == "where" else {})
    answer = inv.answer
    with pytest.raises(agl.AgentGraphError, match=rf"edit_goal\({remedy}="):
        rewrite(inv, name, old, new)
    assert inv.answer == inv.resume().answer == answer


def test_an_edit_of_the_dates_is_refused_in_sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as database:
        orders().to_sql("orders", database, index=False)
    inv = agl.investigate(QUESTION, tmp_path / "shop.sqlite")
    with pytest.raises(agl.InputError, match="period="):
        rewrite(inv, "overall", "2024-02-01", "2024-01-01")


def test_a_filter_inside_the_measures_own_subquery_is_still_a_filter():
    inv = start(params={"metric": "median(revenue)"})
    rewrite(inv, "overall", "WHERE order_date", "WHERE region <> 'West' AND order_date")
    assert "West" not in set(inv["by_dimension"].value)


def test_sorting_and_extra_columns_take_nothing_away():
    inv = start(fallen("revenue > 0"))
    rewrite(inv, "overall", "AS squares", "AS squares, MAX(amount) AS largest")
    rewrite(inv, "cells", "ORDER BY period", "ORDER BY total, period")
    assert "largest" in inv["overall"] and "The change is broad" in inv.answer


def test_a_filter_on_a_dead_end_reaches_the_steps_after_it():
    inv = start(fallen("region == 'West'")).edit("pairs", params={"where": "product <> 'Pro'"})
    assert inv.step("pairs").status == "dead_end"
    assert "product <> 'Pro'" in inv.step("cells").query
    assert f"steps {inv.step('pairs').id} and {inv.step('cells').id} cover only" in inv.answer


def test_a_filter_on_a_side_branch_is_said_to_stay_there():
    inv = start()
    count = len(inv.rows(causes(inv)["rank"].item()))
    inv.edit("history", params=NO_WEST)
    assert "but no other step does" in inv.answer
    assert "month-on-month" not in inv.answer
    assert len(inv.rows(causes(inv)["rank"].item())) == count > 0


def test_a_dropped_step_takes_its_filter_with_it():
    inv = start().edit("over_time", params=NO_WEST).drop_step("over_time")
    assert "West" in set(inv["by_dimension"].value)


@pytest.mark.parametrize("name", ["by_dimension", "over_time", "cells"])
@pytest.mark.parametrize("rows", ["revenue > 0", "revenue < 0"])
def test_a_partial_result_supports_neither_broad_nor_nothing_unusual(name, rows):
    inv = start(fallen(rows))
    assert "is broad" in inv.answer or "calendar" in inv.answer or "Nothing unusual" in inv.answer
    inv.edit(name, query=inv.step(name).query + " LIMIT 3")
    assert inv.outcome != "nothing_unusual"
    assert "broad" not in inv.answer and "othing unusual" not in inv.answer
    assert "missing" not in inv.answer


def test_a_limit_that_hides_the_culprit_is_named():
    inv = start()
    inv.edit("by_dimension", query=inv.step("by_dimension").query + " LIMIT 3")
    assert "broad" not in inv.answer and "Step s6 (By segment) was edited" in inv.answer


def test_leaving_the_culprit_out_is_not_nothing_unusual():
    table = without(orders(), orders().order_date >= "2024-03-30")
    inv = start(table).edit("by_dimension", params=NO_WEST)
    assert inv.outcome == "inconclusive"
    assert "othing unusual" not in inv.answer and "were not searched" in inv.answer


def test_an_edit_that_gives_no_rows_fails_and_keeps_the_answer():
    inv = start()
    answer = inv.answer
    with pytest.raises(agl.QueryError, match="no rows"):
        inv.edit("by_dimension", params={"where": "region = 'Nowhere'"})
    with pytest.raises(agl.QueryError, match="no rows"):
        inv.edit("pairs", query=inv.step("pairs").query + " LIMIT 0")
    assert (inv.resume().status, inv.answer) == ("done", answer)


def test_caveats_have_telling_labels_and_say_whether_a_step_ran():
    inv = start(review="plan").drop_step("quality").approve().drop_step("history")
    assert "(Rows and gaps) did not run" in inv.answer
    assert "(Earlier periods) was left out after it had run" in inv.answer
    labels = set(inv.edit("cells", params=NO_WEST).findings.query("role == 'caveat'").label)
    assert {"step left out", "filtered by an edit"} <= labels and "note" not in labels


@pytest.mark.parametrize("form", ["frame", "text dates", "csv", "parquet"])
def test_a_steps_code_needs_only_duckdb(form, tmp_path):
    table = data = orders()
    if form == "text dates":
        table = data = table.astype({"order_date": str})
    elif form != "frame":
        data = tmp_path / f"orders.{form}"
        getattr(table, f"to_{form}")(data, index=False)
    inv = agl.investigate(QUESTION, {"orders": data})
    for step in (step for step in inv.steps if step.query):
        names = {"orders": table}
        exec(step.code(), names)
        # Rows that tie on a sum of floats can come in either order.
        keys = list(step.df.select_dtypes(exclude="number"))
        found, kept = (f.sort_values(keys, ignore_index=True) for f in (names[step.name], step.df))
        pd.testing.assert_frame_equal(found, kept, check_dtype=False)


def test_code_falls_back_on_the_investigation_where_duckdb_would_misread():
    inv = start(orders().assign(order_date=lambda table: table.order_date.dt.strftime("%d/%m/%Y")))
    assert inv.step("overall").code().startswith("overall = _inv.sql(")
