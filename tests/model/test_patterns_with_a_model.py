"""On a built-in pattern, the model reads the question and words the answer."""

import re

import pytest
from scripted_model import Status, finish, mended, plan, step
from tables import QUESTION, causes, orders

import agentgraph_lab as agl

SLANG = "Takings went off a cliff in March, what gives?"
WEST_WEB = {"region": "West", "channel": "web"}
CHANGE = {"action": "pattern", "pattern": "explain-change", "table": "orders", "premise": "down"}
CHANGE["params"] = {"metric": "SUM(revenue)", "period": "2024-03"}


@pytest.fixture(scope="module")
def data():
    return {"orders": orders()}


def reworded(change):
    def reply(body):
        sentences = re.findall(r"^\d+\. (.*)", body["messages"][1]["content"], re.M)
        return {"sentences": [change(sentences[0]), *sentences[1:]]}

    return reply


def test_free_wording_becomes_a_pattern_in_two_calls(server, data):
    server.says(CHANGE, reworded(lambda text: f"In short: {text}"))
    inv = agl.investigate(SLANG, data)
    assert causes(inv).subject.iloc[0] == WEST_WEB
    assert [prompt["purpose"] for prompt in inv.prompts] == ["read", "reword"]
    assert "In short: revenue fell" in inv.answer
    assert causes(inv.replay()).subject.iloc[0] == WEST_WEB
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("fell", "rose"),
        lambda text: f"{text} That is 57% of the plan.",
        lambda text: f"{text} It began in Texas.",
        lambda text: f"{text} It is because of the weather.",
        lambda text: re.sub(r"from (\{\w\})(.*?) to (\{\w\})", r"from \3\2 to \1", text),
        lambda text: re.sub(r"from (\{\w\})(.*?) to (\{\w\})", r"to \1\2 from \3", text),
        lambda text: "It fell.",
    ],
)
def test_a_rewording_that_changes_the_facts_is_not_used(server, data, change):
    server.says({"action": "draft"}, reworded(change))
    by_rules = agl.investigate(QUESTION, data, model=False).answer.split("\n\n")[1]
    inv = agl.investigate(QUESTION, data)
    assert inv.answer.split("\n\n")[1] == by_rules
    assert "left in the built-in wording" in inv.answer


def test_bad_parameters_are_sent_back_once(server, data):
    server.says(CHANGE | {"params": {"metric": "SUM(takings)"}}, CHANGE, reworded(str))
    assert agl.investigate(SLANG, data).outcome == "answered"
    assert "takings" in server.prompts[1].partition("could not be used")[2]


@pytest.mark.parametrize(
    "script",
    [
        [Status(401)],
        ["Lovely weather today.", "{{{"],
        [{"action": "decline", "message": "Bananas."}],
        [plan(step("a", "SELECT x FROM y")), *[mended("SELECT x FROM z")] * 3],
    ],
)
def test_a_pattern_still_answers_when_the_model_does_not(server, data, script):
    server.says(*script)
    inv = agl.investigate(QUESTION, data)
    assert causes(inv).subject.iloc[0] == WEST_WEB
    assert "a built-in pattern answered without it" in inv.answer
    inv.edit_goal(period="2024-02")
    assert len(server.requests) == len(script)


def test_deep_raises_the_effort_and_lets_the_model_follow_leads(server, data):
    lead = step("products", "SELECT product, COUNT(*) AS n FROM orders GROUP BY 1 ORDER BY 1")
    server.says(CHANGE, {"decision": "branch", "steps": [lead]})
    server.says(finish("Orders of {products.product.0} number {products.n.0}."))
    inv = agl.investigate(SLANG, data, deep=True)
    assert {body["reasoning_effort"] for body in server.requests} == {"high"}
    assert causes(inv).subject.iloc[0] == WEST_WEB
    assert f"Orders of Basic number {(data['orders']['product'] == 'Basic').sum():,}" in inv.answer
