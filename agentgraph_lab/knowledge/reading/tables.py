"""Picks the table that a question is about."""

from collections.abc import Mapping, Sequence
from typing import Any

from agentgraph_lab.chain import Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import again, chosen
from agentgraph_lab.knowledge.reading.meanings import meanings_of, read_defined
from agentgraph_lab.knowledge.reading.names import Fit
from agentgraph_lab.knowledge.reading.words import split, squash
from agentgraph_lab.knowledge.schema import Schema, Table

_WEIGHTS = {Fit.EXACT: 1.0, Fit.PLURAL: 0.9, Fit.WHOLE: 0.8, Fit.PART: 0.6, Fit.SYNONYM: 0.5}
_WEAK = 0.3
_DEFINED = 1.5
_ORDINARY_NAMES = english.among("total count volume actual") | english.PLANS


def match_score(question: str, table_name: str, columns: Sequence[str]) -> float:
    """How well a question's words match a table's name and columns; 0 for not at all."""
    terms = [term for term in split(question) if term.kind in ("word", "quoted")]
    best = [0.0] * len(terms)
    for start in range(len(terms)):
        for end in range(start + 1, min(start + 3, len(terms)) + 1):
            window = terms[start:end]
            if not any(term.unknown or term.key in _ORDINARY_NAMES for term in window):
                continue
            keys = [term.key for term in window]
            fit = names.match_names(keys, columns)[0]
            weight = _WEIGHTS.get(fit, _WEAK if fit else 0)
            if names.match_names(keys, [table_name])[0] >= Fit.PLURAL:
                weight = 1.2
            if not any(term.unknown for term in window):
                weight = weight / 2 if fit >= Fit.PLURAL else 0
            best[start:end] = [max(score, weight) for score in best[start:end]]
    return sum(best)


def choose_table(
    question: str, schema: Schema, params: Mapping[str, Any], replies: Mapping[str, str]
) -> Table | Question:
    if not schema:
        raise InputError("There is no table to ask about.")
    if len(schema) == 1:
        return next(iter(schema.values()))
    given = " ".join(str(params.get(key) or "") for key in ("metric", "expected", "time", "where"))
    given = given.replace("(", " ").replace(")", " ")
    scores = {name: _score(f"{question} {given}", table) for name, table in schema.items()}
    tied = [name for name, score in scores.items() if score > max(scores.values()) - 0.05]
    if len(tied) == 1:
        return schema[tied[0]]
    reply = replies.get("table", "")
    if (place := chosen(reply, tied)) is not None:
        return schema[tied[place]]
    if reply in schema:
        return schema[reply]
    return Question("table", again(say("reading.which_table"), replies.get("table")), tuple(tied))


def _defined_words(text: str, table: Table) -> int:
    """The length of the longest name of one of the table's metrics in the text."""
    words, meanings = split(text), meanings_of(table)
    found = (read_defined(meanings, words[start : start + 8], 1) for start in range(len(words)))
    return max((hit[0] for hit in found if hit and hit[1].label), default=0)


def _score(text: str, table: Table) -> float:
    keys = {term.key for term in split(text) if term.unknown}
    held = {squash(str(v)) for c in table.columns.values() if c.type == "text" for v in c.values}
    score = match_score(text, table.name, list(table.columns)) + _WEAK * len(keys & held)
    score += _DEFINED * _defined_words(text, table)
    # A change needs a time, so a table with none wins only when it alone matches.
    return score + 0.1 if table.times else score / 2
