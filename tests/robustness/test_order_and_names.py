"""The order of rows and columns, and what things are called, change no finding."""

import sqlite3
from contextlib import closing
from random import Random

import duckdb
import pytest
from robustness.changed_tables import ask, changed_table
from robustness.seeds import seeds

QUESTIONS = [
    "Why did revenue change in March?",
    "Why did average revenue change in March?",
    "Total revenue by region and channel",
    "Compare average revenue in West and East",
    "What drives revenue?",
    "How has revenue changed over time by region?",
    "What if revenue rises 10% in West?",
    "What stands out?",
]
ODD = [
    *("it's", 'say "hi"', "two  words", "select", "GROUP BY", "a.b", "a,b", "x; --", "{0}", "%s"),
    *("back\\slash", "`tick`", "<b>", "$1", "?", "*", "[x]", "甲乙", "丙（丁）", "Ünï", "🙂"),
    # The names of columns in our own queries.
    *("value", "bucket", "period", "dimension", "row_count", "squares", "within", "segment"),
]
# Left out are small whole numbers, where the name is what tells an amount from a code.
COLUMNS = ["day", "region", "channel", "product", "revenue"]


def sql_name(name):
    return '"' + name.replace('"', '""') + '"'


def params_for(number, name):
    """The reading of each question, spelled out, since odd names are not words."""
    revenue, region = sql_name(name("revenue")), sql_name(name("region"))
    west, east = (f"{region} = '" + name(v).replace("'", "''") + "'" for v in ("West", "East"))
    total, mean = {"metric": f"SUM({revenue})"}, {"metric": f"AVG({revenue})"}
    change = {"column": name("revenue"), "by": 0.1, "where": west}
    return [
        ("explain-change", "Why did it change in March?", total),
        ("explain-change", "Why did it change in March?", mean),
        (
            "summarize",
            "What is the total?",
            total | {"dimensions": [name("region"), name("channel")]},
        ),
        ("compare", "Compare", mean | {"groups": [west, east]}),
        ("drivers", "What drives it?", mean),
        ("trend", "What is the trend?", total),
        ("what-if", "What if?", total | {"changes": [change]}),
        ("summarize", "What stands out?", {}),
    ][number]


def essence(inv, original=None):
    """Findings with equal figures may come in either order."""

    def named(value):
        if isinstance(value, dict):
            return sorted((str(named(k)), named(v)) for k, v in value.items() if k != "metric")
        if isinstance(value, list):
            return sorted(map(named, value))
        return str((original or {}).get(value, value))

    assert inv.status == "done", inv.answer
    return {inv.outcome} | {
        f"{row.role} {row.kind} {named(row.subject)} "
        + " ".join(f"{round(x, 6) + 0:.7g}" for x in (row.baseline, row.current, row.contribution))
        for row in inv.findings.itertuples()
    }


def assert_same(found, expected, about=""):
    assert len(expected) > 1 or expected == {"nothing_unusual"}, expected
    lines = [f"{'+' if line in found else '-'} {line}" for line in sorted(found ^ expected)]
    assert not lines, "\n".join([str(about), *lines])


@pytest.mark.parametrize("seed", seeds(16))
def test_order_changes_nothing(seed):
    table, question = changed_table(seed), QUESTIONS[seed % len(QUESTIONS)]
    shuffled = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    expected = essence(ask(question, table))
    assert_same(essence(ask(question, shuffled.reset_index(drop=True))), expected)


@pytest.mark.parametrize("seed", seeds(16))
def test_names_change_nothing(seed):
    table = changed_table(seed + 1000)[COLUMNS]
    values = sorted(set(table[["region", "channel", "product"]].stack().dropna()))
    old = ["sales", *COLUMNS, *values]
    new = dict(zip(old, Random(seed).sample(ODD, len(old)), strict=True))
    renamed = table.replace({value: new[value] for value in values}).rename(columns=new)

    def run(data, name):
        pattern, question, params = params_for(seed % len(QUESTIONS), name)
        return ask(question, {name("sales"): data}, pattern=pattern, params=params)

    expected = essence(run(table, str))
    assert_same(essence(run(renamed, new.get), {v: k for k, v in new.items()}), expected, new)


@pytest.mark.parametrize("kind", ["frame", "csv", "parquet", "sqlite", "duckdb"])
def test_a_table_may_have_capitals_of_any_script(kind, tmp_path):
    table, name = changed_table(0), "Übersicht_Продажи"
    path = tmp_path / f"{name}.{kind}"
    if kind == "sqlite":
        with closing(sqlite3.connect(path)) as database:
            table.to_sql(name, database, index=False)
    elif kind == "duckdb":
        with duckdb.connect(tmp_path / "shop.duckdb") as database:
            database.from_df(table).create(name)
        path = tmp_path / "shop.duckdb"
    elif kind != "frame":
        getattr(table, f"to_{kind}")(path, index=False)
    inv = ask("What is the total revenue?", {name: table} if kind == "frame" else path)
    assert inv.findings.current[0] == pytest.approx(table.revenue.sum())
