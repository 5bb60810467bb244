"""Entities and times, read from a question and looked up in the log."""

from dataclasses import replace
from datetime import datetime
from functools import cache

import pandas as pd
import pytest
from sysmon_days import FOLDER, SCENARIO, ask, simulation

import agentgraph_lab as agl
from agentgraph_lab.chain import Question
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph import find_graph, query_text
from agentgraph_lab.knowledge.questions.incident.mentions import mentions_in
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.patterns import read_question
from agentgraph_lab.report.prose import plain
from agentgraph_lab.sources import open_source

INTRUSION = simulation.simulate(SCENARIO["seed"]).intrusion
LAST, ADDRESS = INTRUSION.members[-1], "{}:{}".format(*INTRUSION.server)


@cache
def blank():
    source, schema = understand(open_source({"sysmon": FOLDER / "data/sysmon.jsonl.gz"}), Domain())
    graph = find_graph(source, schema, Domain())
    return Asked(
        "", schema, lambda q: source.run(query_text(q, source)).frame, find_graph=lambda: graph
    )


def read(question, **more):
    return read_question(replace(blank(), question=question, **more))


@pytest.mark.parametrize(
    ("question", "params"),
    [
        (f"Investigate PID {LAST.pid} on ws06 at 10:25", {"processes": [LAST.guid]}),
        ("Why did wevtutil run? Trace it.", {"processes": [LAST.guid]}),
        (f"Is {INTRUSION.server[0].replace('.', '[.]')} malicious?", {"indicators": [ADDRESS]}),
        (f"Trace https://{INTRUSION.server[2]}/a?b=1", {"indicators": [INTRUSION.server[2]]}),
        (
            "Where did printfix26.dll come from?",
            {"indicators": ["c:\\programdata\\printfix26.dll"]},
        ),
        ("Show me the parents of wevtutil", {"processes": [LAST.guid]}),
        ("How many hosts were compromised?", {"screen": True}),
        (f"Check hxxp://{INTRUSION.server[0]}/a.bin", {"indicators": [ADDRESS]}),
        ("What happened on 192.0.2.12?", {"screen": True, "host": ["WS01.corp.example"]}),
        (
            "What did user02 do between 09:00 and 09:59, excluding WS04?",
            {
                "screen": True,
                "user": ["CORP\\user02"],
                "period": ["2025-03-11 09:00:00", "2025-03-11 10:00:00"],
                "exclude": ["WS04"],
            },
        ),
    ],
)
def test_an_entity_is_grounded_and_its_goal_can_be_given_back(question, params):
    goal = read(question)
    assert (goal.pattern, goal.params) == ("incident-trace", params)
    assert read(question, params=params).params == params


def test_a_hash_names_the_runs_of_its_file():
    chain = [
        r for r in LAST.host.log.records if r.get("ProcessGuid") == LAST.guid and "Hashes" in r
    ]
    assert read(f"Trace {chain[0]['Hashes'][7:].lower()}").params == {"processes": [LAST.guid]}


@pytest.mark.parametrize(
    ("question", "kind", "near"),
    [
        ("An alert fired on wevtuti.exe", "process", "wevtutil.exe"),
        ("Is anything suspicious on WS061?", "host", "WS06"),
        ("What did user usr02 do?", "user", "CORP\\user02"),
        (f"Trace {INTRUSION.server[0][:-1]}", "address", INTRUSION.server[0]),
        (f"Trace {LAST.guid[:-3]}00}}", "process with the GUID", LAST.guid),
    ],
)
def test_an_unknown_entity_is_named_with_near_matches(question, kind, near):
    doubt = read(question)
    assert f"The log has no {kind} " in plain(doubt.text)
    assert near in doubt.choices
    assert not isinstance(read(question, replies={doubt.key: near}), Question)


def test_a_name_that_many_processes_share_is_a_question():
    question = "An alert fired on whoami.exe"
    doubt = read(question)
    assert "processes fit “whoami.exe”" in plain(doubt.text)
    one, every = (read(question, replies={doubt.key: r}) for r in (doubt.choices[1], "All"))
    assert one.labels["incident_start"] == doubt.choices[1]
    assert len(every.params["processes"]) >= len(doubt.choices) - 1
    assert "not for that host" in plain(read("An alert fired on wevtutil.exe on DC01").text)


@pytest.mark.parametrize("wording", ["Trace {}", "请追踪 {} 的来龙去脉"])
def test_a_follow_up_is_about_its_own_entity_or_else_the_same(wording):
    before = read(f"Trace {LAST.guid}")
    assert read(wording.format(ADDRESS), previous=before).params == {"indicators": [ADDRESS]}
    again = read("And without WS04?", previous=before)
    assert again.params == {"processes": [LAST.guid], "exclude": ["WS04"]}


@pytest.mark.parametrize(
    ("words", "since", "until"),
    [
        ("on March 11th between 9am and 10 am", "09:00", "10:01"),
        ("from 09:00 to 09:59 on 11 March 2025", "09:00", "10:00"),
        ("at 11:30 UTC+2", "09:00", "10:00"),
    ],
)
def test_what_a_time_leaves_open_comes_from_the_question_or_the_log(words, since, until):
    period = read(f"What happened {words}?").params["period"]
    assert period == [f"2025-03-11 {since}:00", f"2025-03-11 {until}:00"]


def test_a_time_outside_the_log_clears_nobody():
    doubt = read("What happened on March 20?")
    assert "No process in the log started at that time" in plain(doubt.text)
    goal = read("What happened on March 20?", replies={doubt.key: "March 11"})
    assert goal.params["period"][0] == "2025-03-11 00:00:00"


@pytest.mark.parametrize(
    "question", ["Did bob do anything suspicious?", "Any threat on MAILHUB?", "Trace mimikatz.exe"]
)
def test_a_stranger_is_not_given_the_whole_log_or_unlike_names(question):
    doubt = read(question)
    assert "and nothing like it" in plain(doubt.text) and not doubt.choices


@pytest.mark.parametrize("words", ["at 09:30 EST", "yesterday", "without WS99"])
def test_words_that_had_no_effect_are_named(words):
    (note,) = read(f"Is anything suspicious {words}?").notes
    assert words.split()[-1] in plain(note)


def test_a_count_is_left_to_the_other_patterns():
    assert read("How many rows per Hostname?").pattern == "summarize"


@pytest.mark.parametrize(
    "text", ["2025-03-11T10:30:00+01:00", "at 9:30 am UTC on March 11, 2025", "2025年3月11日 09:30"]
)
def test_times_are_read_as_utc(text):
    assert [moment.start for moment in mentions_in(text).moments] == [datetime(2025, 3, 11, 9, 30)]


def test_data_with_nothing_to_trace_says_so():
    events = pd.DataFrame(LAST.host.log.records[:50])
    for data, words in (
        (pd.DataFrame({"x": [1, 2]}), "no Sysmon events"),
        (events.assign(Hostname=None), "is empty"),
    ):
        inv = ask("Is anything suspicious?", data, pattern="incident-trace", review="none")
        assert inv.outcome == "unanswerable" and words in inv.answer
    with pytest.raises(agl.AgentGraphError, match="depth must be"):
        read("Trace it", params={"depth": 0})
