"""Endpoints that refuse, stall or ramble."""

import json
import threading

import pytest
from langchain_core.language_models import FakeListChatModel
from scripted_model import KEY, CutOff, Held, ScriptedModel, Status, finish, plan, step

import agentgraph_lab as agl
from agentgraph_lab.investigation import prepare

QUESTION = "Tot the till for me."
RIGHT, WRONG = (f"SELECT {how}(amount) AS total FROM orders" for how in ("SUM", "MIN"))
PLAN, DRAFT = (json.dumps(plan(step("total", query))) for query in (RIGHT, WRONG))


def everything_kept(inv, home):
    inv.export(home / "report.html")
    stored = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    return repr([inv, inv.prompts, inv.to_dict(), inv._run.model_settings, stored])


@pytest.mark.parametrize(
    "replies",
    [
        [f"Sure! Here is the plan:\n```json\n{PLAN}\n```\nHope that helps {{:}}"],
        [f"<think>Perhaps {DRAFT}? No.</think>\n{PLAN}"],
        [f"Perhaps {DRAFT}? No.</think>{PLAN}"],
        [f"First I thought {DRAFT}, but then {PLAN}"],
        [f"```sql\n{WRONG}\n```\nOr rather:\n```sql\n{RIGHT}\n```"],
        [RIGHT],
        [PLAN.replace("AS total ", "AS total\n")],
        [CutOff(PLAN[:60]), PLAN],
        [f"<think>Perhaps {DRAFT}", PLAN],
        [f"```sql\n{WRONG}\n```\nOr rather:\n```sql\nSELECT SU", PLAN],
        ['{"action": "dance"}', PLAN],
    ],
)
def test_the_final_content_is_used_or_the_call_is_repaired(server, shop, replies):
    server.says(*replies, finish())
    assert agl.investigate(QUESTION, shop).result.total[0] == 700
    assert not server.script


@pytest.mark.parametrize("accepted", ["json_object", None])
def test_a_refused_format_is_given_up_once_and_for_all(server, shop, accepted):
    def format_of(body):
        return body.get("response_format", {}).get("type")

    server.refuses = lambda body: format_of(body) != accepted and Status(400, "response_format")
    server.says(PLAN, finish())
    assert agl.investigate(QUESTION, shop).outcome == "answered"
    tried = list(dict.fromkeys(["json_schema", "json_object", accepted]))
    assert [format_of(body) for body in server.requests] == [*tried, accepted]
    assert not any({"temperature", "reasoning_effort"} & body.keys() for body in server.requests)


def test_refused_effort_and_required_options_are_adapted_to(server, shop):
    server.refuses = lambda body: (
        ("reasoning_effort" in body and Status(400, "Unsupported: reasoning_effort"))
        or ("enable_thinking" not in body and Status(400, "enable_thinking must be false"))
    )
    server.says(PLAN, finish())
    assert agl.investigate(QUESTION, shop, deep=True).outcome == "answered"
    assert server.requests[-1]["response_format"]["type"] == "json_schema"


def test_a_rate_limit_is_waited_out_unless_that_takes_long(server, shop):
    server.says(Status(429, headers={"Retry-After": "0"}), PLAN, finish())
    assert agl.investigate(QUESTION, shop).outcome == "answered"
    server.says(Status(429, headers={"Retry-After": "3600"}))
    assert "rate limit" in agl.investigate(QUESTION, shop, fresh=True).answer


def test_a_wrong_key_is_named_and_never_shown_and_the_run_can_go_on(
    server, shop, home, monkeypatch
):
    server.says(Status(401, f"Incorrect API key provided: {KEY}"), Status(403, f"No: {KEY}"))
    inv = agl.investigate(QUESTION, shop)
    assert (inv.status, "LLM_API_KEY" in inv.answer) == ("failed", True)
    assert "HTTP 403" in inv.resume().answer
    assert KEY not in everything_kept(inv, home)
    monkeypatch.setenv("LLM_API_KEY", "mended")
    server.says(PLAN, finish())
    assert inv.resume().outcome == "answered"
    assert "Bearer mended" in server.headers[-1].values()


def test_a_question_asked_in_the_models_absence_gives_way_when_it_is_back(server, shop):
    server.says(Status(401), PLAN, finish())
    inv = agl.investigate("Who shifts the most stuff?", shop)
    assert "LLM_API_KEY" in inv.pending.text
    assert inv.resume().outcome == "answered"


def test_a_password_in_the_url_of_a_dead_endpoint_is_nowhere(shop, home, monkeypatch):
    gone = ScriptedModel()
    gone.close()
    monkeypatch.setenv("LLM_MODEL", "gone")
    monkeypatch.setenv("LLM_BASE_URL", gone.url.replace("//", "//me:hunter2@"))
    inv = agl.investigate(QUESTION, shop)
    assert "cannot be reached" in inv.answer
    assert "hunter2" not in everything_kept(inv, home)


def test_a_hang_is_named_and_the_work_so_far_is_kept(server, shop, monkeypatch):
    server.says(PLAN, finish())
    agl.investigate(QUESTION, shop)
    monkeypatch.setenv("LLM_SECONDS", "1")
    server.says(Held())
    inv = agl.investigate(QUESTION, shop).edit("total", WRONG)
    assert "Total is 100 [s1]." in inv.answer
    assert "no answer within 1 s" in inv.answer


def test_stop_ends_a_call_and_its_reasoning_streams_until_then(server, shop):
    server.says(Held('{"reasoning": "The till means orders'))
    inv, heard = prepare(QUESTION, shop), threading.Event()
    inv._run.watched = True
    inv._run.listeners.append(
        lambda: inv._run.now.model.thinking == "The till means orders" and heard.set()
    )
    worker = threading.Thread(target=inv.resume)
    worker.start()
    assert heard.wait(60)
    assert inv.stop().status == "stopped"
    worker.join()
    assert inv.prompts[0]["reply"] is None


def test_an_endpoint_that_cannot_stream_is_asked_plainly(server, shop):
    server.streams = False
    server.says(PLAN, PLAN, finish())
    inv = prepare(QUESTION, shop)
    inv._run.watched = True
    assert inv.resume().outcome == "answered"


@pytest.mark.parametrize(("name", "value"), [("LLM_MAX_CALLS", "1"), ("LLM_MAX_TOKENS", "10")])
def test_a_budget_is_kept_to(server, shop, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    server.says(PLAN, finish())
    assert name in agl.investigate(QUESTION, shop).answer
    assert len(server.requests) == (name == "LLM_MAX_CALLS")


def test_a_langchain_model_can_be_passed(shop):
    chat = FakeListChatModel(responses=[PLAN, json.dumps(finish("It is {total.total.0}."))])
    answer = agl.investigate(QUESTION, shop, model=chat).answer
    assert "It is 700" in answer
    assert "through FakeListChatModel" in answer


def test_a_stray_openai_key_switches_nothing_on_and_goes_to_no_other_host(
    server, shop, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-stray")
    monkeypatch.delenv("LLM_API_KEY")
    monkeypatch.delenv("LLM_MODEL")
    assert agl.investigate(QUESTION, shop).prompts == server.requests == []
    server.says(PLAN, finish())
    agl.investigate(QUESTION, shop, model="named")
    assert server.requests[0]["model"] == "named"
    assert "sk-stray" not in str(server.headers)


@pytest.mark.parametrize(
    ("name", "value"),
    [("LLM_SHARING", "none"), ("LLM_BASE_URL", "localhost"), ("LLM_CONTEXT", "8k")],
)
def test_a_bad_setting_is_named(server, shop, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(agl.InputError, match=name):
        agl.investigate(QUESTION, shop)
