"""Words that are the data's own, and lists of only those that qualify, on synthetic tables."""

import pandas as pd
import pytest

import agentgraph_lab as agl

DAYS = pd.date_range("2024-01-01", periods=80)
JOBS = {
    "jobs": pd.DataFrame(
        {
            "date": DAYS,
            "shift": ["Day", "Day", "Day", "Night"] * 20,
            "cause": ["Wear", "Wear", "breakdown", "Wear"] * 20,
            "exit_reason": ["done", "done", "done", "abort"] * 20,
            "technician": ["Ann", "Ann", "Bo", "Cy"] * 20,
            "site_type": ["urban", "rural"] * 40,
            "fuel_litres": [1.5, 2.5] * 40,
            "fuel_cost": [3.5, 4.5] * 40,
            "cpu": ["x1", "x2", "x2", "x3"] * 20,
            "owner_age": [30, 40, 50, 90] * 20,
            "duration_sec": [10.5, 20.5, 5.5, 40.5] * 20,
            "qty_packed": [1, 2, 3, 14] * 20,
            "crashed": [False, False, False, True] * 20,
        }
    )
}
SENSORS = {
    "sensors": pd.DataFrame(
        {
            "date": DAYS[:20].repeat(4),
            "sensor_id": ["S1", "S1", "S1", "S2"] * 20,
            "draw_kwh": [2.5, 2.5, 2.5, 4.5] * 20,
            "price_per_kwh": [0.2, 0.3] * 40,
            "room_temp_c": [n / 2 for n in range(80)],
            "paid_eur": [1.5, 2.5] * 40,
        }
    )
}
STUDENTS = {
    "students": pd.DataFrame(
        {
            "student_id": range(60),
            "student_name": [f"Kim {n}x" for n in range(60)],
            "year_group": [7, 8, 9] * 20,
            "art_score": [n + 0.5 for n in range(60)],
            "music_score": [None, 80.5, 20.5] * 20,
        }
    )
}
VISITS = {
    "visits": pd.DataFrame(
        {
            "patient_id": ["P1", "P2", "P3", "P4"] * 20,
            "ward": ["East", "East", "West", "West"] * 20,
            "age": [48, 20, 30, 70] * 20,
            "los_days": [1.5, 2.5, 3.5, 9.5] * 20,
            "billed_amt": [10.5, 20.5] * 40,
            "readmitted": [True, False, False, False] * 20,
        }
    )
}
TRANSFERS = {
    "transfers": pd.DataFrame(
        {
            "date": DAYS,
            "from_account": ["A1", "A1", "B2", "C3"] * 20,
            "to_account": ["B2", "C3", "C3", "A1"] * 20,
            "amount": [5.5, 4.0, 4.0, 7.0] * 20,
            "is_flagged": [True] * 3 + [False] * 77,
        }
    )
}

# The number of rows in the result, and what the first begins with.
ANSWERS = [
    (JOBS, "average duration per shift", 2, ["Night", 40.5]),
    (JOBS, "duration on the night shift", 1, [40.5]),
    (JOBS, "What is the main cause of jobs?", 2, ["Wear", 60]),
    (JOBS, "What are the most common causes?", 2, ["Wear", 60]),
    (JOBS, "jobs per exit reason", 2, ["done", 60]),
    (JOBS, "crash rate by shift", 2, ["Night", 1]),
    (JOBS, "How many jobs crashed?", 1, [20]),
    (JOBS, "Show crashed jobs", 20, []),
    (JOBS, "Which technicians had crashes?", 1, ["Cy", 20]),
    (JOBS, "Who is the fastest technician?", 3, ["Bo", 5.5]),
    (JOBS, "Who has the most jobs?", 3, ["Ann", 40]),
    (JOBS, "How many different CPUs are there?", 1, [3]),
    (JOBS, "Which technicians had a breakdown?", 1, ["Bo", 20]),
    (JOBS, "duration breakdown by shift", 2, ["Night", 40.5]),
    (JOBS, "How many jobs were at urban sites?", 1, [40]),
    (JOBS, "How much did we spend on fuel?", 1, [320]),
    (VISITS, "Which patients were not readmitted?", 3, ["P2", 20]),
    (JOBS, "total units", 1, [400]),
    (JOBS, "What is the oldest job?", 1, [DAYS[0]]),
    (SENSORS, "Which sensor uses the most energy?", 2, ["S1", 150]),
    (SENSORS, "What was the highest temperature?", 1, [39.5]),
    (SENSORS, "What was the coldest day?", 10, [DAYS[0], 0.75]),
    (SENSORS, "How much have we paid out?", 1, [160]),
    (SENSORS, "Which sensor spent the most?", 2, ["S1", 110]),
    (STUDENTS, "How many pupils are in year 9?", 1, [20]),
    (STUDENTS, "How many students are missing a music score?", 1, [20]),
    (STUDENTS, "How many students scored at least 50 in art?", 1, [10]),
    (VISITS, "Which patients were readmitted?", 1, ["P1", 20]),
    (VISITS, "average age of readmitted patients", 1, [48]),
    (VISITS, "Which ward has the longest stays?", 2, ["West", 6.5]),
    (VISITS, "average visit size", 1, [15.5]),
    (TRANSFERS, "Which transfers were flagged?", 3, []),
    (TRANSFERS, "Show flagged transfers", 3, []),
    ({"sales": VISITS["visits"]}, "How many rows in sales", 1, [80]),
]


@pytest.mark.parametrize(
    ("data", "question", "rows", "first"), ANSWERS, ids=[a[1] for a in ANSWERS]
)
def test_answers(data, question, rows, first):
    inv = agl.investigate(question, data)
    result = inv.result.drop(columns="rank", errors="ignore")
    assert inv.goal.pattern == "summarize"
    assert (len(result), result.iloc[0].tolist()[: len(first)]) == (rows, first)


@pytest.mark.parametrize(
    "question",
    ["Did duration shift in February?", "What is the cause of the drop in jobs in February?"],
)
def test_a_change_is_still_a_change(question):
    assert agl.investigate(question, JOBS).goal.pattern == "explain-change"


@pytest.mark.parametrize(
    "question",
    [
        "Which wards had no readmissions?",
        "Which wards were not readmitted?",
        "How many wards had no readmissions?",
    ],
)
def test_groups_with_none_are_not_those_with_some_other_row(question):
    assert agl.investigate(question, VISITS).status == "waiting"


def test_a_band_is_a_split_of_its_quantity():
    assert agl.investigate("visits by age band", VISITS).result.iloc[:, 1].sum() == 80


def test_rows_are_told_by_name_and_by_day():
    assert "Kim 59x (59.5)" in agl.investigate("top 3 students by art score", STUDENTS).answer
    assert "00:00" not in agl.investigate("the latest job", JOBS).answer
    assert "1 rows" not in agl.investigate("art score of Kim 7x", STUDENTS).answer
