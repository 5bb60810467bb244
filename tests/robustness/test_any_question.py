"""Any text gives a goal, a question back or one of our own errors."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from random import Random

import pytest
from robustness.question_texts import DATA, EXTREMES, FIGURES, nearly_a_question, noise, questions
from robustness.seeds import seeds

import agentgraph_lab as agl
from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.errors import AgentGraphError
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.patterns import read_question
from agentgraph_lab.report.prose import plain

data = cache(lambda kind: DATA[kind]())


def ask(question, kind):
    return agl.investigate(question, data(kind), model=False, review="none", fresh=True)


def reader(kind):
    """Reading alone is many times quicker than a run, so it can be given many more texts."""
    run = ask(questions(kind)[0], kind)._run
    assert run.now.goal
    look_up = cache(run.look_up)
    return Asked("", run.schema, lambda q: look_up(q).copy(), find_graph=run.graph), run.now.goal


def reply_to(choices, kind, random):
    return random.choice(
        [*choices[:3], noise(random), random.choice(FIGURES), nearly_a_question(kind, random)]
    )


def read_through(kind, asked, goal, random):
    """The reading after a reply or none. One text in five is a follow-up."""
    text = nearly_a_question(kind, random) if random.random() < 0.95 else noise(random)
    asked = replace(asked, question=text, previous=goal if random.random() < 0.2 else None)
    for _ in range(2):
        try:
            reading = read_question(asked)
            for sentence in reading.notes if isinstance(reading, Goal) else [reading.text]:
                assert plain(sentence)
        except AgentGraphError as error:
            return error
        except Exception as error:
            error.add_note(f"Reading {text!r} with {asked.replies!r}")
            raise
        if isinstance(reading, Goal):
            break
        reply = reply_to(reading.choices, kind, random)
        asked = replace(asked, replies={**asked.replies, reading.key: reply})
    return reading


def run_through(kind, random):
    text = nearly_a_question(kind, random)
    try:
        with suppress(AgentGraphError):
            inv = ask(text, kind)
            if inv.pending:
                text += " / " + (reply := reply_to(inv.pending.choices, kind, random))
                inv.reply(reply)
            assert inv.answer
            return inv.outcome
    except Exception as error:
        error.add_note(f"Asking {text!r}")
        raise


@pytest.mark.parametrize("kind", DATA)
def test_no_text_crashes_the_reader(kind):
    asked, goal = reader(kind)
    readings = [
        read_through(kind, asked, goal, Random(seed))
        for seed in seeds(20 if kind == "processes" else 80)
    ]
    assert {Goal, Question} <= set(map(type, readings))


def test_no_text_crashes_a_run():
    outcomes = [run_through(kind, Random(f"{kind} {seed}")) for kind in DATA for seed in seeds(10)]
    assert "answered" in outcomes


@pytest.mark.parametrize(
    ("kind", "opening"),
    [
        ("plain", "Why did revenue fall"),
        ("plain", "Total revenue"),
        ("transfers", "Where did the money from A100 go"),
        ("processes", "How many processes were started"),
        ("metrics", "Why was checkout slow"),
    ],
)
def test_no_figure_is_too_large_or_too_small(kind, opening):
    asked, _ = reader(kind)
    for extreme in EXTREMES:
        with suppress(AgentGraphError):
            assert read_question(replace(asked, question=f"{opening} {extreme}"))
