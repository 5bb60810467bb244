"""Answers a saved example's own question with its query."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Example
from agentgraph_lab.knowledge.queries.query_edits import tables_read
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.patterns.library import library
from agentgraph_lab.patterns.one_query import EXAMPLE

_RELATIVE = re.compile(
    r"(?i)\b(last|this|past|previous|current|recent|today|yesterday|ago|ytd)\b"
    r"|[本上这][个]?[月周季]|[今昨去][天日年]|最近"
)
_DATE = re.compile(r"\d{4}-\d\d")


def read_with_examples(asked: Asked, read: Callable[[Asked], Goal | Question]) -> Goal | Question:
    """`read` is how any other question is read."""
    if asked.pattern.startswith(EXAMPLE):
        return _goal(_named(asked), asked)
    if asked.previous and asked.previous.pattern.startswith(EXAMPLE):
        goal = read(_after_its_question(asked, asked.previous, read))
        note = say("pattern.saved_query.followed")
        return replace(goal, notes=(*goal.notes, note)) if isinstance(goal, Goal) else goal
    is_plain = not (asked.pattern or asked.params or asked.previous)
    example = _example_for(asked.question, asked) if is_plain else None
    if example is None:
        return read(asked)
    with suppress(InputError):
        usual = read(asked)
        if isinstance(usual, Goal) and _gives_way(example, usual, asked):
            return usual
    return _goal(example, asked)


def _after_its_question(
    asked: Asked, previous: Goal, read: Callable[[Asked], Goal | Question]
) -> Asked:
    """Words cannot change a saved query, so a follow-up builds on how its question reads."""
    question = previous.pattern.removeprefix(EXAMPLE)
    with suppress(InputError):
        goal = read(replace(asked, question=question, params={}, pattern="", previous=None))
        if isinstance(goal, Goal):
            return replace(asked, previous=goal)
    return asked


def _gives_way(example: Example, usual: Goal, asked: Asked) -> bool:
    """To a whole investigation, to dates that have moved on, and if nobody has vouched for it."""
    domain, patterns = asked.domain, library(asked.domain)
    both = (patterns.get(name or "") for name in (example.pattern, usual.pattern))
    is_part = all(pattern and pattern.reader != "summarize" for pattern in both)
    is_dated = _RELATIVE.search(example.question) and _DATE.search(example.query)
    is_own = example in domain.examples[: len(domain.examples) - domain.proposed_examples]
    return is_part or bool(is_dated and "period" in usual.params) or not is_own


def _example_for(question: str, asked: Asked) -> Example | None:
    def plain(text: str) -> list[str]:
        return unicodedata.normalize("NFKC", text).casefold().strip().rstrip("?.!。").split()

    return next((e for e in asked.domain.examples if plain(e.question) == plain(question)), None)


def _named(asked: Asked) -> Example:
    """For a replay, which is given the query that ran."""
    question = asked.pattern.removeprefix(EXAMPLE)
    if others := sorted(asked.params.keys() - {"query"}):
        raise InputError(f"A saved query runs as written, so {others[0]} cannot change it.")
    if isinstance(query := asked.params.get("query"), str):
        return Example(question, query)
    if (example := _example_for(question, asked)) is None:
        raise InputError(f"There is no saved example for {question!r}.")
    return example


def _goal(example: Example, asked: Asked) -> Goal:
    read = tables_read(example.query)
    tables = [name for name in asked.schema if name.lower() in read] or list(asked.schema)[:1]
    rules = dict.fromkeys(rule.text for name in tables for rule in asked.schema[name].rules)
    notes = [say("pattern.saved_query.note")]
    notes += [say("pattern.saved_query.rule", text=text) for text in rules]
    labels = {"understood": example.question.rstrip("?？.。"), "tables": ", ".join(tables)}
    params = {"query": example.query}
    return Goal(EXAMPLE + example.question, tables[0], params, labels, notes=tuple(notes))
