from pathlib import Path

from agentgraph_lab.knowledge.questions import READERS
from agentgraph_lab.knowledge.reading.asked import Asked


def test_only_plain_questions_are_taken_from_explain_change():
    lines = (Path(__file__).parents[1] / "reading" / "questions.txt").read_text("utf-8")
    cases = [line.split(" | ") for line in lines.splitlines() if line and line[0] != "#"]
    taken = []
    for _, question, expected in cases:
        asked = Asked(question, {}, query=None)
        if READERS["summarize"].claim(asked) > READERS["change"].claim(asked):
            taken.append((question, expected))
    assert taken
    assert [case for case in taken if case[1] != "ask: intent"] == []
