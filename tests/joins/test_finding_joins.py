"""Which joins are found, and above all which are not."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from shop import shop

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain, Join
from agentgraph_lab.knowledge.joins import find_joins, find_keys, match_of
from agentgraph_lab.knowledge.profiling.profile import profile
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.sources import open_source

SALES = pd.DataFrame({"id": range(1, 61), "shop": [1, 2, 3] * 20, "amount": np.arange(60) / 4})


def joins(data, *declared):
    source = open_source(data)
    found = find_joins(source, profile(source), Domain(joins=declared))
    return {(join.table, *join.columns, join.to, *join.to_columns) for join in found}


def test_joins_are_inferred_from_names_and_values():
    assert joins(shop()) == {
        ("lines", "order_id", "orders", "id"),
        ("lines", "track_id", "tracks", "id"),
        ("orders", "customer_id", "customers", "id"),
        ("tracks", "genre_id", "genres", "id"),
    }


@pytest.mark.parametrize(
    "others",
    [
        {"staff": pd.DataFrame({"id": range(1, 61), "team": ["a", "b"] * 30})},
        {"shops": pd.DataFrame({"id": [7, 8, 9], "city": ["x", "y", "z"]})},
        {"visits": pd.DataFrame({"shop": [1, 2, 3] * 5, "door": list("abcde") * 3})},
        {"sample": SALES.head(3)},
    ],
    ids=["unrelated ids", "no key in common", "many to many", "a sample"],
)
def test_what_only_looks_like_a_join_is_none(others):
    assert joins({"sales": SALES, **others}) == set()


def test_a_code_under_two_other_names_is_reached_twice():
    ports = pd.DataFrame({"iata": ["LIM", "NDJ", "VTE", "OSL"], "zone": list("abcd")})
    trips = pd.DataFrame({"origin": ["LIM", "NDJ", "VTE"] * 4, "dest": ["OSL", "LIM", "NDJ"] * 4})
    _, schema = understand(open_source({"trips": trips, "ports": ports}), Domain())
    assert list(schema["trips"].columns)[2:] == ["origin_ports.zone", "dest_ports.zone"]


def test_foreign_keys_of_a_database_need_no_telling_names(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "firm.db")) as connection:
        connection.executescript(
            """CREATE TABLE staff (n INTEGER PRIMARY KEY, team TEXT);
            CREATE TABLE calls (who REFERENCES STAFF, old REFERENCES gone (id));
            INSERT INTO staff VALUES (1, 'a'), (2, 'b');
            INSERT INTO calls VALUES (1, 1), (1, 1), (2, 1), (9, 1);"""
        )
    source = open_source(path)
    (join,) = find_joins(source, profile(source), Domain())
    assert join == Join("calls", ("who",), "staff", ("n",), "many-to-one", "declared")
    assert match_of(source, join).rate == 0.75
    assert find_keys(source, profile(source), Domain())["staff"] == ("n",)


def test_a_workspace_has_only_the_joins_that_it_lists():
    declared = Join("LINES", ("order_id",), "orders", ("ID",))
    assert joins(shop(), declared) == {("lines", "order_id", "orders", "id")}
    with pytest.raises(InputError, match="'number', which is not a column of orders"):
        joins(shop(), Join("lines", ("order_id",), "orders", ("number",)))


def test_an_attribute_that_happens_to_be_unique_is_no_key():
    names, towns = ["Ito", "Roy", "Lee", "Diaz"], ["Ayr", "Bex", "Cork", "Dax"]
    doctors = pd.DataFrame({"doc_id": range(4), "last_name": names, "town": towns, "ward": "a"})
    patients = pd.DataFrame({"patient_id": range(8), "last_name": names * 2, "town": towns * 2})
    assert joins({"doctors": doctors, "patients": patients}) == set()


def test_short_keys_lead_to_the_table_that_they_are_short_for():
    data = {
        "author": pd.DataFrame({"aid": [1, 2, 3], "name": list("xyz")}),
        "paper": pd.DataFrame({"pid": [1, 2, 3, 4], "pages": [9, 8, 7, 7]}),
        "writes": pd.DataFrame({"aid": [1, 1, 2, 3], "pid": [1, 2, 3, 4]}),
    }
    assert joins(data) == {("writes", "aid", "author", "aid"), ("writes", "pid", "paper", "pid")}
    assert understand(open_source(data), Domain())[1]["writes"].columns["aid"].role == "id"
