"""Everyday wordings, on small synthetic tables whose answers can be seen at a glance."""

import pandas as pd
import pytest

import agentgraph_lab as agl

BIRDS = {
    "birds": pd.DataFrame(
        {
            "town": ["Many", "Rome", "Rome", "Oslo"] * 5,
            "origin": ["Japan", "Europe", "Japan", "Japan"] * 5,
            "sex": ["male", "female", "female", "female"] * 5,
            "day": ["Sun", "Thur", "Sun", "Sat"] * 5,
            "body_mass_g": [10.5, 30.5, 20.5, 40.5] * 5,
            "Miles_per_Hour": [1.5, 2.5, 3.5, 4.5] * 5,
            "eggs": [2, 2, 3, 8] * 5,
            "yield": [1.5, 2.0, 3.0, 4.0] * 5,
        }
    )
}
TIPS = {"tips": pd.DataFrame({"bill": [10.0, 30.5], "tip": [6.5, 1.6], "size": [1, 4]})}
BANK = {
    "transfers": pd.DataFrame(
        {
            "from_account": ["A1", "A1", "B2", "C3"] * 5,
            "to_account": ["B2", "C3", "C3", "A1"] * 5,
            "amount": [5.5, 4.0, 4.0, 7.0] * 5,
        }
    )
}
WEATHER = {
    "weather": pd.DataFrame(
        {
            "date": pd.date_range("2024-01-01", periods=20),
            "weather": ["rain", "sun", "sun", "sun"] * 5,
            "temp": [-1.5, 2.5, -3.5, 4.5] * 5,
        }
    )
}
STAFF = {
    "employees": pd.DataFrame(
        {
            "employee_id": range(1, 7),
            "full_name": ["Ann Lee", "Bo Ek", "Cy Fox", "Di Roy", "Ed Tan", "Flo Ito"],
            "department_id": [1, 1, 1, 1, 2, 2],
            "salary": [50.5, 40.0, 60.0, 70.0, 80.0, 90.0],
            "is_remote": [True, False, False] * 2,
        }
    ),
    "departments": pd.DataFrame(
        {"department_id": [1, 2], "name": ["Legal", "Support"], "budget": [100.5, 200.0]}
    ),
}
CLINIC = {
    "doctors": pd.DataFrame({"doctor_id": [1, 2], "name": ["Adler", "Bose"]}),
    "patients": pd.DataFrame({"patient_id": [1, 2, 3], "age": [20, 50, 70]}),
    "visits": pd.DataFrame(
        {
            "date": pd.date_range("2024-01-01", periods=20),
            "doctor_id": [2, 2, 2, 1] * 5,
            "patient_id": [1, 2, 2, 3] * 5,
            "wait_minutes": [5, 70, 80, 10] * 5,
            "cost": [1.5, 2.0, 3.0, 4.0] * 5,
            "status": ["paid", "paid", "open", "paid"] * 5,
        }
    ),
}

# What the first row of the result holds.
ANSWERS = [
    (BIRDS, "How many different towns are there?", [3]),
    (BIRDS, "body mass by town", ["Oslo", 40.5]),
    (BIRDS, "Which town is the heaviest?", ["Oslo", 40.5]),
    (BIRDS, "How many birds weigh more than 25 g?", [10]),
    (BIRDS, "How many Japanese birds are there?", [15]),
    (BIRDS, "How many males and females are there?", ["female", 15]),
    (BIRDS, "How many birds have 2 eggs?", [10]),
    (BIRDS, "average mph on Sunday", [2.5]),
    (BIRDS, "What is the range of body mass?", [10.5, 40.5]),
    (BIRDS, "Which town yielded the most?", ["Rome", 25]),
    (CLINIC, "Which doctor is the most popular?", ["Bose", 15]),
    (BIRDS, "How many birds with 3 eggs or more?", [10]),
    (BANK, "total amount received by each account", ["C3", 40]),
    (TIPS, "biggest tip", [6.5]),
    (TIPS, "What is tip as a percentage of bill?", [0.2]),
    (BANK, "Which account received the most money?", ["C3", 40]),
    (BANK, "Who sent the most?", ["A1", 47.5]),
    (BANK, "top 2 recipients by amount", ["C3", 40]),
    (WEATHER, "How many rainy days were there?", [5]),
    (WEATHER, "How many days had temp below zero?", [10]),
    (WEATHER, "What is the most common weather?", ["sun", 15]),
    (STAFF, "Who earns the least?", ["Bo Ek"]),
    (STAFF, "Which department pays the most?", ["Support", 85]),
    (STAFF, "Which department has the largest budget?", ["Support"]),
    (STAFF, "How many employees work remotely?", [2]),
    (STAFF, "headcount by department", ["Legal", 4]),
    (CLINIC, "Who is the busiest doctor?", ["Bose", 15]),
    (CLINIC, "Which doctor saw the most patients?", ["Bose", 2]),
    (CLINIC, "How many patients waited more than an hour?", [1]),
    (CLINIC, "visits by patients over 40", [15]),
    (CLINIC, "average cost and wait", [2.625, 41.25]),
]


def ask(question, data):
    return agl.investigate(question, data, review="none")


@pytest.mark.parametrize(("data", "question", "held"), ANSWERS, ids=[a[1] for a in ANSWERS])
def test_an_everyday_wording_is_answered(data, question, held):
    inv = ask(question, data)
    assert inv.outcome == "answered", inv.answer
    assert all(pytest.approx(value) in list(inv.result.iloc[0]) for value in held), inv.answer


@pytest.mark.parametrize(
    ("data", "question"),
    [
        (BANK, "How many accounts are there?"),
        (BIRDS, "percentage of females by town"),
        (CLINIC, "How many patients have no visits?"),
        (CLINIC, "How many patients had more than 5 visits?"),
    ],
)
def test_a_wording_in_doubt_gets_no_figure(data, question):
    assert not ask(question, data).steps


def test_a_sum_that_nobody_asked_for_is_pointed_out():
    inv = ask("yield by town", BIRDS)
    assert "added up" in inv.answer
    assert inv.ask("and the average?").result.iloc[0, 1] == 4
    assert "added up" not in ask("total yield by town", BIRDS).answer


@pytest.mark.parametrize(
    ("question", "metric"),
    [
        ("Do annual customers churn less?", "churned"),
        ("Why is churn higher on annual billing?", "churned"),
        ("Is annual better than monthly billing for churn?", "churned"),
        ("Do annual customers wait longer?", "wait"),
    ],
)
def test_a_comparative_with_one_group_and_no_period_compares_groups(question, metric):
    plans = pd.DataFrame(
        {
            "date": pd.date_range("2024-01-01", periods=80),
            "customer_id": range(80),
            "billing": ["annual", "monthly"] * 40,
            "churned": [False, True, False, False] * 20,
            "wait": [1.5, 2.5, 3.5, 4.5] * 20,
        }
    )
    goal = ask(question, {"plans": plans}).goal
    assert (goal.pattern, goal.params["groups"][0]) == ("compare", "billing = 'annual'")
    assert goal.params["metric"].startswith("AVG(")
    assert metric in goal.params["metric"]


def test_the_month_before_counts_from_the_earlier_answer(orders):
    inv = ask("How many orders in Marhc?", {"orders": orders}).ask("and the month before?")
    assert inv.result.iloc[0, 0] == (orders.date.dt.month == 2).sum()
