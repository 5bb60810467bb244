import re
from contextlib import suppress
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import agentgraph_lab
from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import match_score

PACKAGE = Path(agentgraph_lab.__file__).parent
MESSAGES = yaml.safe_load((PACKAGE / "report/messages/en/reading.yaml").read_text("utf-8"))
QUESTIONS = (Path(__file__).parent / "questions.txt").read_text("utf-8").splitlines()
WORDS = sorted({word for line in QUESTIONS if "|" in line for word in line.split("|")[1].split()})
texts = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=10).map(" ".join)
tables = st.sampled_from(["shop", "tickets", "requests", "budget", "leaves"])
quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@quick
@given(tables, texts, texts)
def test_no_question_or_reply_crashes_the_reader(read, run, table, text, reply):
    reading = read(table, f"why {text}")
    if isinstance(reading, Question):
        reading = read(table, f"why {text}", {reading.key: reply})
    for sentence in reading.notes if isinstance(reading, Goal) else [reading.text]:
        assert MESSAGES[sentence.key].format(**sentence.args)
    if isinstance(reading, Goal):
        where = reading.params.get("where", "TRUE")
        run(table, f"SELECT {reading.params['metric']} FROM {reading.table} WHERE {where}")


@quick
@given(st.sampled_from(["metric", "where", "period", "baseline", "dimensions", "now"]), texts)
def test_a_bad_param_raises_only_input_errors(read, key, text):
    with suppress(InputError):
        assert read("shop", "Why did revenue fall in March?", **{key: text})


def test_every_message_is_used():
    source = "".join(p.read_text("utf-8") for p in (PACKAGE / "knowledge").rglob("*.py"))
    composed = r"which_(period|baseline)|unknown_\w+"
    names = [key.removeprefix("reading.") for key in MESSAGES]
    assert [n for n in names if f'{n}"' not in source and not re.fullmatch(composed, n)] == []


def test_match_score_prefers_the_frame_that_the_words_name():
    question = "Why did the average departure delay rise in June?"
    assert match_score(question, "df", ["dep_delay", "month"]) > match_score(
        question, "df", ["delay_reason"]
    )
    assert match_score(question, "weather", ["temp", "month", "time"]) == 0
    assert match_score("Why did orders fall?", "orders", ["id"]) > 0
