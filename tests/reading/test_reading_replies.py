import pytest

MISSING = "rows where `dep_time` is missing"
CANCELLED = "Why were more flights cancelled in February?"


def notes(goal):
    return {note.key: note.args for note in goal.notes}


def test_an_unknown_state_is_asked_with_choices_from_the_data(read, run):
    question = read("flights", CANCELLED)
    assert question.lasting
    assert MISSING in question.choices
    goal = read("flights", CANCELLED, {question.key: MISSING})
    assert goal.params["metric"] == "COUNT(*) FILTER (WHERE dep_time IS NULL)"
    assert goal.labels["metric"] == "number of cancelled flights"
    assert goal.params["period"] == ["2013-02-01", "2013-03-01"]
    assert run("flights", f"SELECT {goal.params['metric']} FROM data WHERE month = 2") == 1261
    assert notes(goal)["reading.axes_disagree"] == {
        "used": "year, month and day",
        "other": "time_hour",
        "rows": 38444,
    }
    assert read("flights", CANCELLED, **goal.params).params == goal.params


@pytest.mark.parametrize("reply", ["1", "dep_time IS NULL", "missing dep_time", "dep_time"])
def test_a_reply_may_be_free_text(read, reply):
    goal = read("flights", CANCELLED, {"word:cancelled": reply})
    assert goal.params["metric"] == "COUNT(*) FILTER (WHERE dep_time IS NULL)"


def test_a_definition_serves_other_forms_of_the_word(read):
    replies = {"word:cancelled": MISSING}
    rate = read("flights", "Why did the cancellation rate rise in February?", replies)
    assert rate.params["metric"] == "AVG(CASE WHEN dep_time IS NULL THEN 1 ELSE 0 END)"
    rest = read("flights", "Why did distance fall in May, excluding canceled flights?", replies)
    assert rest.params["where"] == "dep_time IS NOT NULL"


def test_a_reply_that_is_not_understood_is_asked_again(read):
    question = read("flights", CANCELLED, {"word:cancelled": "banana"})
    assert (question.key, question.text.key) == ("word:cancelled", "reading.not_understood")


@pytest.mark.parametrize(
    ("question", "reply", "key", "value"),
    [
        ("Why did profit fall in March?", "revenue minus cost", "metric", "SUM(revenue - cost)"),
        ("Why did profit fall in March?", "sum(revenue) / 2", "metric", "SUM(revenue) / 2"),
        ("Why did profit fall in March?", "revenu", "metric", "SUM(revenue)"),
        ("Why did revenue fall in the Wset?", "region = West", "where", "region = 'West'"),
        ("Why did revenue fall in the Wset?", "East", "where", "region = 'East'"),
        ("Why did revenue fall at store 99?", "17", "where", "store = 17"),
        ("Why did net revenue fall?", "ignore this word", "where", None),
        ("Why did premium revenue fall?", "cost over 100", "where", "cost > 100"),
        ("Why did revenue fall by colour?", "channel", "dimensions", ["channel"]),
        ("Why did revenue fall in 2019?", "2024-Q2", "period", ["2024-04-01", "2024-07-01"]),
        ("Why did revenue fall in 2019?", "2", "period", ["2024-11-01", "2024-12-01"]),
        ("Why did revenue fall at Easter?", "31 March", "period", ["2024-03-31", "2024-04-01"]),
        ("Why did revenue and cost fall?", "cost", "metric", "SUM(cost)"),
        ("What happened in March?", "median cost", "metric", "MEDIAN(cost)"),
        ("What is total revenue?", "explain the change in revenue", "metric", "SUM(revenue)"),
    ],
)
def test_a_reply_settles_the_question(read, question, reply, key, value):
    goal = read("shop", question, {read("shop", question).key: reply})
    assert goal.params.get(key) == value


@pytest.mark.parametrize(
    ("question", "params", "choice"),
    [
        ("Why did revenue fall in the Wset?", {}, "region = West"),
        ("Why did revenue fall?", {"where": "region = 'Wset'"}, "West"),
        ("Why did it fall?", {"metric": "profit"}, "revenue"),
        ("Why did revenue fall?", {"period": "2031-01"}, "December 2024"),
    ],
)
def test_what_is_not_in_the_data_is_unanswerable(read, question, params, choice):
    asked = read("shop", question, **params)
    assert (asked.outcome, asked.choices[0]) == ("unanswerable", choice)


def test_a_filter_that_leaves_no_rows_is_unanswerable(read):
    assert read("shop", "Why did cost fall where revenue > 1bn?").outcome == "unanswerable"


def test_assumptions_are_noted(read):
    goal = read("unfinished", "Why are sales down?")
    assert notes(goal) == {
        "reading.read_as": {"word": "sales", "meaning": "revenue"},
        "reading.default_period": {"period": "March 2024"},
        "reading.ends_inside_cut": {"last": "12 March 2024", "period": "March 2024"},
    }


@pytest.mark.parametrize(
    ("follow_up", "changes"),
    [
        ("and only for web?", {"where": "region = 'West' AND channel = 'web'"}),
        ("and the East?", {"where": "region = 'East'"}),
        ("excluding the West", {"where": "region IS DISTINCT FROM 'West'"}),
        ("by channel", {"dimensions": ["channel"]}),
        ("and the median?", {"metric": "MEDIAN(revenue)"}),
        ("same for units", {"metric": "SUM(qty)"}),
        ("per order?", {"metric": "SUM(revenue) / COUNT(DISTINCT order_id)"}),
        ("vs last year", {"baseline": ["2023-03-01", "2023-04-01"]}),
        (
            "what about April?",
            {"period": ["2024-04-01", "2024-05-01"], "baseline": ["2024-03-01", "2024-04-01"]},
        ),
    ],
)
def test_a_follow_up_keeps_all_else(read, follow_up, changes):
    previous = read("shop", "Why did revenue fall in the West in March?")
    assert read("shop", follow_up, previous=previous).params == previous.params | changes


def test_a_follow_up_keeps_the_plan(read):
    previous = read("budget", "Why did revenue miss the plan in March?")
    goal = read("budget", "and for HR in April?", previous=previous)
    assert goal.params == previous.params | {
        "where": "department = 'HR'",
        "period": ["2024-04-01", "2024-05-01"],
    }


@pytest.mark.parametrize(
    ("table", "question", "key"),
    [
        ("campaigns", "Why did ctr fall in March?", "weighted"),
        ("stock", "Why did stock fall in March?", "level"),
        ("stock", "Why did units sold fall last week?", "week_ending"),
        ("shop", "Why did revenue fall last month?", "last_whole"),
        ("logs", "Why did latency spike?", "found_move"),
        ("ledger", "Why did sales fall in March?", "no_year"),
    ],
)
def test_what_was_taken_is_said(read, table, question, key):
    assert f"reading.{key}" in notes(read(table, question))


@pytest.mark.parametrize(
    ("table", "question"),
    [
        ("two_falls", "Why did revenue drop?"),
        ("steady", "Why did revenue spike?"),
        ("campaigns", "Why did median CPC rise in March?"),
        ("shop", "Why did median revenue per customer fall in March?"),
        ("shop", "Why did revenue fall in March, excluding 3 March?"),
        ("shop", "Why did cost fall in March where revenue > 1bn?"),
        ("leaves", "Why did actual fall in March?"),
    ],
)
def test_the_first_choice_settles_the_question(read, table, question):
    asked = read(table, question)
    assert "metric" in read(table, question, {asked.key: asked.choices[0]}).params


def test_daily_users_count_again_on_each_day(read, run):
    metric = read("events", "Why did DAU fall in March?").params["metric"]
    daily = "SELECT AVG(n) FROM (SELECT COUNT(DISTINCT user_id) AS n FROM data GROUP BY date)"
    assert run("events", f"SELECT {metric} FROM data") == pytest.approx(run("events", daily))
