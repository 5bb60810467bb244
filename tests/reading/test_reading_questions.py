from pathlib import Path

import pytest

from agentgraph_lab.chain import Goal, Question

LINES = (Path(__file__).parent / "questions.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split(" | ") for line in LINES if line and not line.startswith("#")]


def summary(reading):
    if isinstance(reading, Question):
        return {"ask": reading.key}
    found = {key: reading.params.get(key) for key in ("metric", "expected", "where", "time")}
    return found | {
        "label": reading.labels["metric"],
        "period": reading.labels.get("period"),
        "baseline": reading.labels.get("baseline"),
        "dimensions": ", ".join(reading.params.get("dimensions", [])) or None,
        "premise": str(reading.premise),
    }


@pytest.mark.parametrize(("table", "question", "expected"), CASES, ids=[c[1] for c in CASES])
def test_a_question_is_read_and_its_params_give_the_same_goal(read, table, question, expected):
    wanted = dict(part.split(": ", 1) for part in expected.split("; "))
    if "ask" not in wanted:
        wanted = {"where": None, "expected": None, "dimensions": None} | wanted
    reading = read(table, question)
    found = summary(reading)
    assert {key: found.get(key) for key in wanted} == wanted, found
    if isinstance(reading, Goal):
        again = read(table, question, **reading.params)
        assert isinstance(again, Goal), again
        assert (again.params, again.labels) == (reading.params, reading.labels)
