import pytest
from shop_workspace import make_shop, shop_orders

import agentgraph_lab as agl

ORDERS = shop_orders()
LEADERS = """SELECT product, SUM(refund) AS refunds FROM orders
WHERE $in_period AND $where GROUP BY 1 ORDER BY 2 DESC"""
BIG = "SELECT COUNT(*) AS n, '$region' AS t FROM orders WHERE revenue>0-$least AND region = $region"
PATTERNS = [
    {
        "name": "refund-leaders",
        "trigger": "Which products are refunded most?\n退款最多的产品",
        "steps": [{"name": "top", "title": "Refunds by product", "params": {"query": LEADERS}}],
    },
    {
        "name": "whales",
        "trigger": "How many big orders were there in a region?",
        "defaults": {"least": -200},
        "steps": [{"name": "big", "params": {"query": BIG}}],
    },
    {
        "name": "lateness-audit",
        "trigger": "Why did lateness rise?",
        "extends": "explain-change",
        "defaults": {"metric": "lateness", "where": "channel <> 'app'", "period": "2024-01"},
    },
]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    shop = make_shop(tmp_path_factory.mktemp("shop"), PATTERNS)
    return lambda question, **options: agl.investigate(question, workspace=shop, **options)


def leaders(rows):
    return rows.groupby("product").refund.sum().sort_values(ascending=False)


def test_plain_sql_gives_an_answer_a_result_and_follow_ups(ask):
    inv = ask("What products were refunded the most in February in the East?")
    east = ORDERS[ORDERS.region == "East"]
    expected = leaders(east[east.order_date.dt.month == 2])
    assert inv.outcome == "answered"
    assert list(inv.result.refunds) == pytest.approx(list(expected))
    assert f"{expected.index[0]} (refunds {expected.iloc[0]:,.0f})" in inv.answer
    january = leaders(east[east.order_date.dt.month == 1])
    assert list(inv.ask("and in January?").result.refunds) == pytest.approx(list(january))
    assert inv.replay().result.equals(inv.result)
    assert inv.ask("Why did refunds rise?", review="plan").goal.pattern == "causal-trace"


@pytest.mark.parametrize(
    ("question", "chosen"),
    [
        ("退款最多的产品", True),
        ("run refund leaders for March", True),
        ("Which products are refunded least?", False),
        ("Which products are refunded?", False),
        ("Which products are refunded most by channel?", False),
        ("Why did refunds of products rise most in March?", False),
        ("How many orders were there in the East?", False),
        ("How many big orders were there in the East in March?", False),
    ],
)
def test_a_written_query_answers_only_the_question_that_it_fits(ask, question, chosen):
    goal = ask(question, review="plan").goal
    assert bool(goal and goal.pattern in ("refund-leaders", "whales")) == chosen


def test_parameters_come_from_the_question_a_reply_or_params_and_stay_values(ask):
    big = ORDERS[ORDERS.revenue > 200]
    inv = ask("How many big orders were there in the East?")
    assert inv.result.values.tolist() == [[(big.region == "East").sum(), "$region"]]
    inv = ask("How many big orders were there?")
    assert "needs a value for region" in inv.pending.text
    assert inv.reply("West").result.n[0] == (big.region == "West").sum()
    assert "least = -200, region = West" in inv.answer
    assert inv.edit_goal(region="x' OR '1'='1").result.n[0] == 0


@pytest.mark.parametrize(
    ("question", "start", "where"),
    [
        ("Why did lateness rise?", "2024-01-01", "channel <> 'app'"),
        ("why did lateness change in February for app", "2024-02-01", "channel = 'app'"),
        ("run lateness audit for February", "2024-02-01", "channel <> 'app'"),
        (
            "what happened to lateness in the West in March",
            "2024-03-01",
            "channel <> 'app' AND region = 'West'",
        ),
    ],
)
def test_defaults_fill_only_what_the_question_leaves_unsaid(ask, question, start, where):
    inv = ask(question, review="plan")
    assert inv.goal.pattern == "lateness-audit"
    assert inv.goal.params["metric"] == "AVG(days_late)"
    assert inv.goal.params["period"][0].startswith(start)
    assert inv.goal.params["where"] == where


def test_a_pattern_never_swaps_the_metric(ask):
    for question in ("Why did refunds rise?", "Why did churn rise?", "lateness audit of refunds"):
        goal = ask(question, review="plan").goal
        assert goal is None or goal.pattern != "lateness-audit"
    named = ask("Why did refunds rise in March?", pattern="lateness-audit")
    assert named.goal.params["metric"] == "SUM(refund)"
    assert "was made for lateness" in named.answer
    assert "sets where: channel is not app" in named.answer


@pytest.mark.parametrize("name", ["screen", "accounts", "algorithm"])
def test_a_parameter_named_like_one_for_graphs_makes_no_graph_question(ask, name):
    with pytest.raises(agl.AgentGraphError, match=f"no parameter '{name}'"):
        ask("Total refund by region", params={name: "home"})
