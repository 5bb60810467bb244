import pytest
from small_bank import CYCLE, ask, bank, transfers

import agentgraph_lab as agl

MARCH = ["2024-03-01", "2024-04-01"]
IBAN = "DE89370400440532013000"
NAMED = [
    (IBAN, "4000120", 80, 5),
    ("42", "A17", 50, 1),
    ("2024", "42", 60, 2),
    ("张三", "Alice", 70, 3),
    ("O'Brien", "B", 5, 4),
]
DATA = bank(*CYCLE, *NAMED).iloc[1900:]
DATA = DATA.assign(channel=["wire", "card"] * (len(DATA) // 2) + ["wire"] * (len(DATA) % 2))
DATA.loc[DATA.index[:9], "channel"] = ["cash"] * 5 + [None] * 4


def plan(question, data=DATA, **options):
    return ask(question, data, review="plan", **options)


def forward(*accounts, **more):
    return {"accounts": list(accounts), "direction": "forward", **more}


def backward(*accounts, **more):
    return forward(*accounts, **more) | {"direction": "backward"}


def both(*accounts, **more):
    return forward(*accounts, **more) | {"direction": "both"}


SCREEN = {"screen": True}
READINGS = {
    "Where did the money from A17 go?": forward("A17"),
    "where did a17's money end up": forward("A17"),
    "Where did the money from 2024 go in March?": forward("2024", period=MARCH),
    "What happened to the $9,000 that A100 sent?": forward("A100", amount=[8955, 9045]),
    "Where did the 500 from 42 go?": forward("42", amount=[497.5, 502.5]),
    "Where did Acme Ltd send its money on 25 March 2024?": forward(
        "Acme Ltd", period=["2024-03-25", "2024-03-26"]
    ),
    "Did any money from A100 reach A103?": forward("A100", to=["A103"]),
    "Where did O'Brien's money go, leaving out B?": forward("O'Brien", exclude=["B"]),
    "Who funded A17?": backward("A17"),
    "Who funded alice?": backward("Alice"),
    "What is the source of funds for account 42?": backward("42"),
    "Where did A17 get its money in the last 30 days?": backward(
        "A17", period=["2024-03-31", "2024-04-30"]
    ),
    "Where does the money in account #42 come from?": backward("42"),
    "Trace A17 backwards, transfers over 5k": backward("A17", amount=[5000, None]),
    "Trace the funds of A17 since 1 April 2024": both("A17", period=["2024-04-01", "2024-04-30"]),
    "Who sent money to A17?": backward("A17"),
    "How did money get from A100 to A103?": forward("A100", to=["A103"]),
    "Trace the funds of A17": both("A17"),
    "Follow the money from A17 and A18 without A19": both("A17", "A18", exclude=["A19"]),
    "Is account 42 part of a laundering pattern?": both("42"),
    "Account 42 was flagged. Which accounts act with it, and what pattern do they form?": both(
        "42"
    ),
    "Investigate A17": both("A17"),
    "Why was A17 flagged? Is it a money mule?": both("A17"),
    "Is anything unusual about account A17?": both("A17"),
    "Is A17 in a cycle?": both("A17", motifs=["cycle"]),
    "screen all accounts": SCREEN,
    "Which accounts take part in money laundering patterns?": SCREEN,
    "Are there any suspicious transfers in March 2024?": SCREEN | {"period": MARCH},
    "Run an AML check on wire transfers": SCREEN | {"where": "channel = 'wire'"},
    "Find circular flows between 5,000 and 10,000": SCREEN
    | {"motifs": ["cycle"], "amount": [5000, 10_000]},
    "Is anyone structuring payments under 10000?": SCREEN
    | {"motifs": ["structuring"], "amount": [None, 10_000]},
    "Trace A17 for 3 hops": both("A17", hops=3),
    "Follow the money from A17 within two hops": both("A17", hops=2),
    "Who did A17 pay directly?": forward("A17", hops=1),
    "How much did A17 send to 42?": forward("A17", to=["42"], hops=1),
    "How much did A17 receive in total?": backward("A17", hops=1),
    "Did A17 send money to A18?": forward("A17", to=["A18"], hops=1),
    "Did any of A103's money come from A100?": backward("A103", to=["A100"]),
    "Is there a link between 2024 and 4000120?": both("2024", to=["4000120"]),
    "Is there a link between 4000120 and 42?": both("4000120", to=["42"]),
    "Trace the payment of 4000120": both("4000120"),
    "Follow the 9,000 that A100 sent": forward("A100", amount=[8955, 9045]),
    "Trace DE89 3704 0044 0532 0130 00": both(IBAN),
    "Trace A17 without A19, only wire": both("A17", exclude=["A19"], where="channel = 'wire'"),
    "Compliance raised alert 42 on A17. Can you trace the money?": both("A17"),
    "Show the top 2 most suspicious accounts": SCREEN | {"top": 2},
    "Who received money from A17?": forward("A17"),
    "Who sends money to A17?": backward("A17"),
    "Who are the top 5 recipients of 4000120's money?": forward("4000120", top=5),
    "Is 4000120 clean?": both("4000120"),
    "Where did the money A17 received in March go?": forward("A17", period=MARCH, onward=True),
    "Where did A17 get the 1,000 that it sent?": backward("A17", amount=[995, 1005], onward=True),
    "Where did the money that A17 sent to A18 end up?": forward("A17", counterparties=["A18"]),
    "Trace A17 from 1 April onwards": forward("A17", period=["2024-04-01", "2024-04-30"]),
    "Trace A17 above 5.000 €": both("A17", amount=[5000, None]),
    "Screen transfers below the EUR 10,000 limit": SCREEN | {"amount": [None, 10_000]},
    "Where has A17 sent its money, and who funded it?": both("A17"),
    "Screen cash payments": SCREEN | {"where": "channel = 'cash'"},
    "Find suspicious patterns other than cycles or smurfing": SCREEN
    | {"motifs": ["scatter_gather", "pass_through"]},
    "追踪A17的资金，最多3跳": both("A17", hops=3),
    "A17的钱去了哪里？": forward("A17"),
    "张三3月的资金来源是什么？": backward("张三", period=MARCH),
    "账户42是否涉嫌洗钱？": both("42"),
    "筛查所有账户中超过1万的可疑转账": SCREEN | {"amount": [10_000, None]},
}


@pytest.mark.parametrize("question", READINGS)
def test_wordings(question):
    goal = plan(question)._run.now.goal
    assert goal.pattern == "fund-flow"
    params = {k: v for k, v in goal.params.items() if k not in ("edge_types", "properties")}
    if "where" in params:
        params["where"] = params["where"].replace('"', "")
    assert params == READINGS[question]
    assert not goal.notes


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Where did A17's money go within 2 days?", "2 days"),
        ("Any suspicious transfers at weekends?", "weekends"),
        ("Find cycles longer than 42 accounts", "42"),
        ("Find fan-ins with more than 5 transfers", "5"),
        ("Trace the largest transfer of A17", "largest"),
        ("Screen accounts in Germany", "Germany"),
        ("Screen for laundering, excluding refunds", "refunds"),
        ("Screen for laundering, excluding March", "March"),
        ("Find cycles of 3 hops", "hops"),
        ("Find cycles of at most 3 hops", "hops"),
        ("Trace 4000120 and 9999999", "no account 9999999"),
        ("筛查周末的可疑转账", "周末"),
    ],
)
def test_words_that_would_narrow_the_answer_are_asked_about(question, words):
    pending = plan(question).pending
    assert pending.kind == "question"
    assert words in " ".join([pending.text, *pending.choices])


def test_words_that_are_not_applied_are_told():
    inv = ask("Screen politely for laundering at weekends", DATA, review="auto").reply("ignore it")
    assert "not applied: weekends, politely" in inv.answer


def test_leaving_out_a_value_keeps_the_rows_with_none():
    inv = ask("Screen for laundering, ignoring card payments", DATA)
    assert inv["normal"]["transfers"][0] == (DATA["channel"] != "card").sum()


@pytest.mark.parametrize(
    ("question", "pattern"),
    [
        ("Why did the amount fall in April?", "explain-change"),
        ("Why did the total amount from A17 rise in March?", "explain-change"),
        ("Which sender has the highest total amount?", "summarize"),
        ("Who paid the most money?", "summarize"),
        ("How many transfers by channel?", "summarize"),
        ("What is the average amount where sender is A17?", "summarize"),
        ("Is there a weekly cycle in the amount?", "trend"),
        ("How many rows have fraud?", "summarize"),
        ("Show the rows where fraud is true", "summarize"),
    ],
)
def test_ordinary_questions_stay_with_their_patterns(question, pattern):
    inv = plan(question, DATA.assign(fraud=DATA["amount"] > 8000))
    assert inv.goal.pattern == pattern if inv.goal else "account" not in inv.pending.text


def test_a_goal_comes_back_from_its_own_params():
    for question in ("Did over 100 from A100 reach A103 in February?", "Find cycles, only wire"):
        goal = plan(question, pattern="fund-flow").goal
        assert plan("Go", pattern="fund-flow", params=goal.params).goal.params == goal.params


def test_steps_where_time_is_a_number():
    data = DATA.assign(time=DATA["time"].dt.day_of_year)
    assert plan("Trace 42 between step 2 and 20", data).goal.params["steps"] == [2, 20]
    assert "number of steps" in plan("Trace 42 in March", data).pending.text


def test_an_unknown_account_gets_near_matches_and_the_reply_is_used():
    inv = plan("Where did the money from A1O0 go?")
    assert "no account A1O0" in inv.pending.text
    assert "A100" in inv.pending.choices
    assert inv.reply("A100").goal.params["accounts"] == ["A100"]


def test_money_with_no_owner_is_asked_about():
    inv = plan("Where did the money go?")
    assert "Whose money" in inv.pending.text
    assert inv.reply("A17").goal.params["accounts"] == ["A17"]


@pytest.mark.parametrize(
    ("dropped", "said"), [("time", "time"), ("amount", "amount"), ("receiver", "No sender")]
)
def test_a_missing_column_is_named(dropped, said):
    inv = ask("Is there money laundering?", transfers(*CYCLE).drop(columns=dropped))
    assert inv.outcome == "unanswerable"
    assert said in inv.answer


@pytest.mark.parametrize(
    "params",
    [{"direction": "up"}, {"hops": 0}, {"amount": "big"}, {"motifs": ["ring"]}, {"accounts": [{}]}],
)
def test_bad_params(params):
    with pytest.raises(agl.AgentGraphError, match=next(iter(params))[:5]):
        plan("Trace A17", params=params)
