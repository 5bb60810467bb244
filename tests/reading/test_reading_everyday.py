"""Everyday wordings, read by whichever pattern claims them. The tables are synthetic."""

import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd
import pytest

import agentgraph_lab as agl
from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.patterns.choice import read_question
from agentgraph_lab.sources import open_source

ROWS = 600
START = pd.Timestamp("2024-01-01")


def table(key, rows=ROWS, **columns):
    """Arrays are kept as they are, and anything else is drawn from."""
    random = np.random.default_rng(rows)
    drawn = {
        name: values if isinstance(values, np.ndarray) else random.choice(values, rows)
        for name, values in columns.items()
    }
    return pd.DataFrame({key: np.arange(rows) + 1, **drawn})


def sales():
    frame = table(
        "order_id",
        order_date=pd.date_range(START, "2025-12-31"),
        customer_id=range(1, 80),
        region=["North", "West"],
        channel=["web", "store"],
        country=["US", "UK"],
        product=["Laptop", "Monitor"],
        status=["delivered", "returned"],
        quantity=range(1, 6),
        discount=[0, 0.1, 0.2],
        revenue=list(np.arange(900) + 0.5),
        cost=list(np.arange(500) + 0.25),
    )
    return {"sales": frame.assign(profit=frame.revenue - frame.cost)}


def staff():
    frame = table(
        "employee_id",
        department=["IT", "Finance"],
        gender=["Female", "Male"],
        age=range(21, 64),
        hire_date=pd.date_range("2015-01-01", START),
        overtime=["Yes", "No"],
        attrition=["Yes", "No"],
        salary=range(30_000, 90_000, 7),
    )
    return {"employees": frame}


def tickets():
    frame = table(
        "ticket_id",
        created_at=pd.date_range(START, "2024-12-31", freq="7min"),
        agent=["Ben", "May", "Ana"],
        status=["open", "closed"],
        csat=range(1, 6),
        resolution_hours=list(np.arange(700) / 10),
    )
    frame["resolution_hours"] = frame.resolution_hours.where(frame.status == "closed")
    return {"tickets": frame}


def music():
    bands = np.array(["Queen", *(f"Band {n}" for n in range(149))])
    tracks = table(
        "track_id",
        genre_id=range(1, 4),
        artist_id=range(1, 151),
        composer=np.resize(bands, ROWS),
        milliseconds=range(100_000, 400_000, 13),
    )
    lines = {"invoice_id": range(1, 201), "track_id": range(1, ROWS + 1), "quantity": range(1, 4)}
    invoices = {"invoice_date": pd.date_range(START, "2024-12-31"), "customer_id": range(1, 31)}
    return {
        "genres": table("genre_id", 3, name=np.array(["Jazz", "Rock", "Blues"])),
        "artists": table("artist_id", 150, name=bands),
        "tracks": tracks,
        "customers": table("customer_id", 30, name=np.array([f"Buyer {n}" for n in range(30)])),
        "invoices": table("invoice_id", 200, **invoices, total=list(np.arange(90) + 0.5)),
        "invoice_lines": table("line_id", 900, **lines, unit_price=[0.99, 1.99]),
        "playlists": table("playlist_id", 3, name=np.array(["Morning", "Gym", "Road"])),
        "playlist_tracks": table("n", 700, playlist_id=[1, 2, 3], track_id=range(1, ROWS + 1)).drop(
            columns="n"
        ),
    }


@cache
def opened(data):
    return understand(open_source(data()), Domain())


def read(data, question, previous=None, **replies):
    source, schema = opened(data)

    def query(tree):
        return source.run(source.render(tree)).frame

    return read_question(Asked(question, schema, query, previous=previous, replies=replies))


COUNT = "COUNT(*)"
READINGS = [
    (music, "Which genre has the longest tracks?", {"metric": "AVG(milliseconds)"}),
    (music, "Are Jazz tracks shorter than Rock tracks?", {"metric": "AVG(milliseconds)"}),
    (music, "Compare the number of tracks in Jazz and Rock", {"table": "tracks", "metric": COUNT}),
    (music, "Which playlist has the most tracks?", {"table": "playlist_tracks"}),
    (sales, "Are web orders bigger than store orders?", {"metric": "AVG(revenue)"}),
    (sales, "Which region has the smallest orders?", {"metric": "AVG(revenue)", "order": "lowest"}),
    (sales, "Which region has the largest number of orders?", {"metric": COUNT}),
    (sales, "Why were orders smaller in March?", {"metric": "AVG(revenue)"}),
    (sales, "How much did customer 42 spend?", {"metric": "SUM(revenue)"}),
    (sales, "How much did we spend in 2025?", {"metric": "SUM(cost)"}),
    (sales, "How many laptops were returned?", {"metric": "SUM(quantity)"}),
    (sales, "How many laptop orders were returned?", {"metric": COUNT}),
    (sales, "How many orders had no discount?", {"metric": COUNT, "where": "discount = 0"}),
    (sales, "How many orders had a discount?", {"metric": COUNT, "where": "discount > 0"}),
    (sales, "How many orders lost money?", {"metric": COUNT, "where": "profit < 0"}),
    (sales, "How many orders included Laptops?", {"where": "product = 'Laptop'"}),
    (sales, "How many customers bought Laptops?", {"metric": "COUNT(DISTINCT customer_id)"}),
    (sales, "Which customers ordered more than 10 times?", {"having": "COUNT(*) > 10"}),
    (sales, "Which region is least profitable?", {"metric": "SUM(profit)", "order": "lowest"}),
    (sales, "US vs UK revenue", {"groups": ["country = 'US'", "country = 'UK'"]}),
    (sales, "Compare 2024 and 2025 revenue", {"period": ["2025-01-01", "2026-01-01"]}),
    (
        sales,
        "What if the discount went from 20% to 10%?",
        {"changes": [{"column": "discount", "to": 0.1, "where": "discount = 0.2"}]},
    ),
    (staff, "Which department has the oldest employees?", {"metric": "AVG(age)"}),
    (staff, "Who is the oldest employee?", {"sort": "age", "order": "highest"}),
    (staff, "Who is the newest employee?", {"sort": "hire_date", "order": "highest"}),
    (staff, "Who are the 5 highest paid employees?", {"sort": "salary", "limit": 5}),
    (staff, "Which department has the highest paid employees?", {"metric": "AVG(salary)"}),
    (staff, "What's the attrition rate by department?", {"dimensions": ["department"]}),
    (staff, "How many people work in IT?", {"metric": COUNT, "where": "department = 'IT'"}),
    (staff, "Do women earn less than men?", {"groups": ["gender = 'Female'", "gender = 'Male'"]}),
    (
        staff,
        "How many employees don't work overtime?",
        {"where": "overtime IS DISTINCT FROM 'Yes'"},
    ),
    (
        staff,
        "What if everyone got a 3% salary raise?",
        {"changes": [{"column": "salary", "by": 0.03}]},
    ),
    (tickets, "Which agent has the slowest tickets?", {"metric": "AVG(resolution_hours)"}),
    (tickets, "Is May faster than Ben?", {"groups": ["agent = 'May'", "agent = 'Ben'"]}),
    (tickets, "How many tickets were created in May?", {"where": None}),
    (tickets, "How many tickets were resolved in under 4 hours?", {"metric": COUNT}),
    (tickets, "How many tickets took more than 2 days to resolve?", {"metric": COUNT}),
    (tickets, "How many tickets were resolved?", {"where": "resolution_hours IS NOT NULL"}),
    (tickets, "How many tickets have a csat of 5?", {"metric": COUNT, "where": "csat = 5"}),
    (tickets, "List tickets resolved in under 1 hour", {"metric": None}),
    (tickets, "How many tickets are still open?", {"where": "status = 'open'"}),
    (tickets, "Show me the oldest open ticket", {"sort": "created_at", "order": "lowest"}),
]


@pytest.mark.parametrize(("data", "question", "wanted"), READINGS, ids=[r[1] for r in READINGS])
def test_each_word_reaches_the_goal(data, question, wanted):
    goal = read(data, question)
    assert isinstance(goal, Goal), goal
    found = {"table": goal.table, **goal.params}
    assert {key: found.get(key) for key in wanted} == wanted


DOUBTS = [
    (music, "How many tracks does Queen have?", "reading.which_holder"),
    (music, "How many artists have no tracks?", "reading.out_of_reach"),
    (music, "Who is our best customer?", "summary.which_ranking"),
    (tickets, "How many tickets did May handle?", "reading.value_or_month"),
    (tickets, "Which agent has the latest tickets?", "reading.not_a_count"),
    (sales, "How many customers ordered more than 10 times?", "summary.nested"),
    (sales, "How many customers didn't buy a Laptop?", "summary.nested"),
    (staff, "What if salary went from 50000 to 55000?", "what_if.ask.start"),
]


@pytest.mark.parametrize(("data", "question", "key"), DOUBTS, ids=[d[1] for d in DOUBTS])
def test_a_doubt_is_asked_about(data, question, key):
    asked = read(data, question)
    assert isinstance(asked, Question), asked
    assert asked.text.key == key
    if asked.choices and key != "reading.out_of_reach":
        assert isinstance(read(data, question, **{asked.key: asked.choices[0]}), Goal)


def test_an_invoices_total_is_not_added_up_over_its_lines():
    asked = read(music, "Invoice total by genre", table="invoice_lines")
    assert asked.text.key == "reading.not_summable"
    goal = read(music, "Invoice total by genre", table="invoice_lines", summable=asked.choices[0])
    assert goal.params["metric"] == "SUM(unit_price * quantity)"


def test_top_two_cuts_the_split_that_it_follows():
    goal = read(sales, "top 2", previous=read(sales, "revenue by region"))
    assert [goal.params[key] for key in ("metric", "dimensions", "limit")] == [
        "SUM(revenue)",
        ["region"],
        2,
    ]


def test_a_plain_amount_is_compared_by_its_total():
    def payments():
        return {"payments": sales()["sales"][["country"]].assign(amount=np.arange(ROWS) % 97 + 0.5)}

    assert read(payments, "Compare amount between US and UK").params["metric"] == "SUM(amount)"


@pytest.fixture(scope="module", params=["frames", "sqlite"])
def stored(request, tmp_path_factory):
    if request.param == "frames":
        return tickets()
    path = tmp_path_factory.mktemp("everyday") / "tickets.sqlite"
    with closing(sqlite3.connect(path)) as database:
        tickets()["tickets"].to_sql("tickets", database, index=False)
    return str(path)


HOURS = {
    "between 9am and 5pm": lambda at: at.hour.between(9, 16),
    "before noon": lambda at: at.hour < 12,
    "after 5:30pm": lambda at: at.hour * 60 + at.minute >= 17 * 60 + 30,
    "between 10pm and 6am in March": lambda at: ~at.hour.between(6, 21) & (at.month == 3),
}


@pytest.mark.parametrize("words", HOURS)
def test_a_time_of_day_holds_on_every_day(stored, words):
    inv = agl.investigate(f"How many tickets were created {words}?", stored, review="none")
    assert inv.result.iloc[0, 0] == HOURS[words](tickets()["tickets"].created_at.dt).sum()


def test_the_newest_are_those_with_the_latest_dates(stored):
    inv = agl.investigate("Which agent has the newest tickets?", stored, review="none")
    newest = tickets()["tickets"].groupby("agent").created_at.mean().idxmax()
    assert inv.result["agent"].iloc[0] == newest


def test_a_slope_beside_a_step_is_told_once():
    days = np.arange(120)
    value = 100 + 0.2 * days + 30 * (days >= 60) + np.random.default_rng(0).normal(0, 1, 120)
    frame = pd.DataFrame({"date": pd.date_range(START, periods=120), "revenue": value})
    answer = agl.investigate("Is revenue growing?", frame, review="none").answer
    assert (answer.count("stepped up"), answer.count("rose by")) == (1, 1)
