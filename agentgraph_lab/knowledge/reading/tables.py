"""Picks the table that a question is about."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from agentgraph_lab.chain import Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.joins.spelling import require_summable
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.chinese.lexicon import with_names_apart
from agentgraph_lab.knowledge.reading.context import again, chosen
from agentgraph_lab.knowledge.reading.intent import asks_about_change
from agentgraph_lab.knowledge.reading.line_revenue import line_revenue
from agentgraph_lab.knowledge.reading.meanings import meanings_of, read_defined
from agentgraph_lab.knowledge.reading.names import Fit
from agentgraph_lab.knowledge.reading.words import Term, split, squash
from agentgraph_lab.knowledge.schema import Schema, Table

_WEIGHTS = {Fit.EXACT: 1.0, Fit.PLURAL: 0.9, Fit.WHOLE: 0.8, Fit.PART: 0.6, Fit.SYNONYM: 0.5}
_WEAK = 0.3
_DEFINED = 1.5
_ORDINARY_NAMES = english.among("total count volume actual") | english.PLANS
_YEAR = re.compile(r"(19|20)\d\d$")
# What a word counts for when it takes a join to reach it. A figure is measured in its own table.
_JOINED_LABEL, _JOINED_FIGURE = 0.7, 0.3
# Lines that add up to revenue can be cut in more ways than the totals of their orders.
_LINE_REVENUE = 0.7


def match_score(question: str, table_name: str, columns: Sequence[str]) -> float:
    """How well a question's words match a table's name and columns; 0 for not at all."""
    question = with_names_apart(question, [table_name, *columns])
    return sum(_word_scores(_words(question), partial(_own_fit, table_name, columns)))


def choose_table(
    question: str, schema: Schema, params: Mapping[str, Any], replies: Mapping[str, str]
) -> Table | Question:
    if not schema:
        raise InputError("There is no table to ask about.")
    if len(schema) == 1:
        return next(iter(schema.values()))
    given = " ".join(str(params.get(key) or "") for key in ("metric", "expected", "time", "where"))
    text = f"{question} {given.replace('(', ' ').replace(')', ' ')}"
    dated = _needs_time(question, params)
    able = {name: table for name, table in schema.items() if _can_run(params, table)} or schema
    scores = {name: _score(text, table, dated) for name, table in able.items()}
    tied = [name for name, score in scores.items() if score > max(scores.values()) - 0.05]
    if len(tied) == 1:
        return schema[tied[0]]
    reply = replies.get("table", "")
    if (place := chosen(reply, tied)) is not None:
        return schema[tied[place]]
    if reply in schema:
        return schema[reply]
    return Question("table", again(say("reading.which_table"), replies.get("table")), tuple(tied))


def _words(text: str) -> list[Term]:
    return [term for term in split(text) if term.kind in ("word", "quoted")]


def _word_scores(terms: list[Term], judge: Callable[[list[str]], tuple[Fit, float]]) -> list[float]:
    best = [0.0] * len(terms)
    for start in range(len(terms)):
        for end in range(start + 1, min(start + 3, len(terms)) + 1):
            window = terms[start:end]
            if not any(term.unknown or term.key in _ORDINARY_NAMES for term in window):
                continue
            fit, weight = judge([term.key for term in window])
            if not any(term.unknown for term in window):
                weight = weight / 2 if fit >= Fit.PLURAL else 0
            best[start:end] = [max(score, weight) for score in best[start:end]]
    return best


def _weight(fit: Fit) -> float:
    return _WEIGHTS.get(fit, _WEAK if fit else 0)


def _own_fit(table_name: str, columns: Sequence[str], keys: list[str]) -> tuple[Fit, float]:
    fit = names.match_names(keys, columns)[0]
    return fit, 1.2 if names.match_names(keys, [table_name])[0] >= Fit.PLURAL else _weight(fit)


def _joined_fit(table: Table, keys: list[str]) -> tuple[Fit, float]:
    fit, found = names.match_joined(keys, table)
    is_figure = all(names.is_quantity(table.columns[name]) for name in found)
    weight = _weight(fit) * (_JOINED_FIGURE if is_figure else _JOINED_LABEL)
    if len(keys) == 1 and line_revenue(keys[0], table):
        return Fit.WHOLE, _LINE_REVENUE
    return fit, max(weight, _JOINED_LABEL * names.names_table(keys, *table.paths))


def _needs_time(question: str, params: Mapping[str, Any]) -> bool:
    words = split(question)
    dated = any(t.kind == "date" or t.key in english.CALENDAR or _YEAR.match(t.key) for t in words)
    return dated or asks_about_change(words) or params.get("period") is not None


def _can_run(params: Mapping[str, Any], table: Table) -> bool:
    """Whether it has all that the parameters' SQL names, and can add up what the metric does."""
    texts = [params.get(key) for key in ("metric", "expected", "where")]
    try:
        for text in texts:
            if isinstance(text, str) and re.search(r"[(=<>]", text):
                require_summable(trees.parse(text, table, "It"), table)
    except InputError:
        return False
    return True


def _defined_words(text: str, table: Table) -> float:
    """The longest name of one of its metrics in the text, and the workspace's other words."""
    words, meanings = split(text), meanings_of(table)
    hits = [read_defined(meanings, words[start : start + 8], 1) for start in range(len(words))]
    found = [hit for hit in hits if hit]
    others = sum(_nearness(term, table) for _, term in found if not term.label)
    return _DEFINED * max((length for length, term in found if term.label), default=0) + others


def _nearness(term: Term, table: Table) -> float:
    """A term for some customers is first of all about customers, and then about their orders."""
    if term.meaning:
        reaches = [table.columns[name].reach for name in trees.columns_in(term.meaning)]
        return _JOINED_LABEL ** min((len(r.path) if r else 0 for r in reaches), default=0)
    return _JOINED_FIGURE if term.columns and table.columns[term.columns[0]].reach else 1


def _score(text: str, table: Table, dated: bool) -> float:
    terms = _words(text)
    scores = _word_scores(terms, partial(_own_fit, table.name, list(table.own_columns)))
    if table.joins:
        scores = list(map(max, scores, _word_scores(terms, partial(_joined_fit, table))))
    # "Pass rate" is a form of the flag `passed`.
    flags = [name for name, column in table.own_columns.items() if column.flag]
    for place, term in enumerate(terms):
        if term.unknown and any(names.shares_root(term.key, name) for name in flags):
            scores[place] = scores[place] or _WEIGHTS[Fit.SYNONYM]
    # What a question splits by counts the same in its own table and in one that joins it.
    by = next((place for place, term in enumerate(terms) if term.key == "by"), len(terms))
    scores[by:] = [min(score, _JOINED_LABEL) for score in scores[by:]]
    keys = {term.key for term in terms if term.unknown}
    held = set(map(squash, table.text_values))
    score = sum(scores) + _WEAK * len(keys & held) + _defined_words(text, table)
    # A change needs a time, so a table with none wins only when it alone matches.
    return score + 0.1 if table.times else score / 2 if dated else score
