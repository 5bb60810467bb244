"""Asks what an unknown word means, and applies the reply."""

from dataclasses import dataclass, replace
from typing import Literal

from sqlglot import exp

from agentgraph_lab.chain import Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import glossary, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.comparisons import read_bare_bounds, read_comparisons
from agentgraph_lab.knowledge.reading.conditions import combined, mark_exclusions, read_values
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading, again, chosen
from agentgraph_lab.knowledge.reading.labels import in_words, row_noun
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.trees import Tree
from agentgraph_lab.knowledge.reading.values import near_values
from agentgraph_lab.knowledge.reading.words import (
    Term,
    is_plural,
    is_state,
    root,
    singular,
    squash,
    use,
)
from agentgraph_lab.knowledge.schema import Table

# What a word seems to be, by its form and its place. It is the first part of the question's key.
Kind = Literal["word", "metric", "value", "dimension"]
# A reply that gives no tree means "ignore it" or, under the kind "metric", the rows.
Options = dict[str, Tree | None]

IGNORE = "ignore this word"
_COUNTING = english.among("more fewer many few less per")
_STATUSES = english.among("status state outcome result stage")


@dataclass(frozen=True)
class Unknown:
    term: Term
    kind: Kind
    question: Question


def resolve_unknowns(reading: Reading, has_metric: bool) -> list[Unknown]:
    """Gives each unknown word the meaning that the user replied, and returns the others.

    `has_metric` tells that the metric is known already, as in a follow-up.
    """
    words, left = reading.words, []
    for term in [term for term in words if term.unknown]:
        if _counts_rows(reading, term):
            term.rows = term.named = True
    for term in [term for term in words if term.unknown]:
        kind = _kind(reading, term, has_metric)
        key = f"{kind}:{term.text.casefold()}"
        if any(_apply(reading, term, kind, known) for known in _keys(reading, key, term)):
            continue
        text = say(f"reading.unknown_{kind}", word=term.text)
        question = Question(
            key,
            again(text, reading.replies.get(key)),
            tuple(_options(reading, kind, term.text.casefold())),
            lasting=kind == "word",
            outcome="inconclusive" if kind == "word" else "unanswerable",
        )
        left.append(Unknown(term, kind, question))
    return left


def _keys(reading: Reading, key: str, term: Term) -> list[str]:
    """A definition of "cancelled" also serves "cancellation"."""
    if key in reading.replies:
        return [key]
    defined = (known for known in reading.replies if known.startswith("word:"))
    return [known for known in defined if root(known.removeprefix("word:")) == root(term.key)]


def _counts_rows(reading: Reading, term: Term) -> bool:
    words, noun = reading.words, singular(term.key)
    if noun in english.AMOUNTS | english.NON_ADDITIVE or is_state(noun) or " " in term.text:
        return False
    if noun in english.PEOPLE and noun != term.key and _is_narrowed(reading, term):
        return True
    if row_noun(reading.table) != "rows" or term.kind != "word" or not term.key.isalpha():
        return False
    before = words.before(term)
    while before.values or is_state(before.key):
        before = words.before(before)
    counted = before.key == "of" and words.before(before).key in {"number", "count"} | english.RATES
    if words.after(term).key in ("count", "counts", "volume") or before.key == "per":
        return True
    stated = is_state(words.before(term).key) or is_state(words.after(term).key)
    return is_plural(term.key) and (counted or stated or before.key in _COUNTING)


def _is_narrowed(reading: Reading, term: Term) -> bool:
    """As in "for patients over 65", where the noun only carries what follows it."""
    following = reading.words.after(term)
    bounded = following.key in ("over", "under", "above", "below", "between", "at")
    return (bounded or following.used) and reading.words.before(term).key in english.PREPOSITIONS


def _kind(reading: Reading, term: Term, has_metric: bool) -> Kind:
    words, table = reading.words, reading.table
    before, after = words.before(term), words.after(term)
    proper = term.kind == "quoted" or (not term.text.islower() and term is not words[0])
    if (is_state(term.key) and not proper) or after.key in english.RATES:
        return "word"
    if before.key in ("by", "which"):
        return "dimension"
    subject = any(
        other.rows
        or other.meaning
        or any(names.is_quantity(table.columns[n]) for n in other.columns)
        for other in words.free()
    )
    placed = before.key in english.PREPOSITIONS | english.EXCLUSIONS
    # In "the drop in profit" the preposition leads to the metric.
    filters = placed and words.before(before).key not in english.CHANGES | {"same"}
    if singular(term.key) in english.AMOUNTS and not (subject or filters):
        return "metric"
    if filters or (placed and (subject or (has_metric and proper))):
        return "value"
    if near_values(reading, term.text) and (subject or proper):
        return "value"
    if not subject:
        return "metric"
    return "value" if proper else "word"


def metric_options(table: Table, word: str = "") -> Options:
    quantities = names.quantities(table)
    near = dict.fromkeys([*trees.nearest(word, quantities), *quantities])
    options: Options = {name: trees.column(name) for name in list(near)[: MOST_CHOICES - 1]}
    if singular(word) in ("profit", "earning", "loss") and (parts := glossary.profit_parts(table)):
        options[" minus ".join(parts)] = trees.difference(*parts)
    return options | {f"number of {row_noun(table)}": None}


def _options(reading: Reading, kind: str, word: str) -> Options:
    table = reading.table
    if kind == "metric":
        return metric_options(table, word)
    if kind == "value":
        return {**near_values(reading, word), IGNORE: None}
    if kind == "dimension":
        labels = [name for name, column in table.columns.items() if column.role == "dimension"]
        near = list(dict.fromkeys([*trees.nearest(word, labels), *labels]))[:MOST_CHOICES]
        return {**{name: trees.column(name) for name in near}, IGNORE: None}
    return {**(_states(table, word) or near_values(reading, word)), IGNORE: None}


def _states(table: Table, word: str) -> Options:
    """Ways in which the data marks some rows, those that resemble the word first."""
    alike: Options = {}
    marks: Options = {}
    gaps: Options = {}
    for name, column in table.columns.items():
        subject, related = trees.column(name), names.shares_root(word, name)
        lateness = word in ("late", "delayed") and "delay" in names.stems(name)
        if (true := names.true_value(column)) is not None:
            marks[f"rows where `{name}` is true"] = trees.one_of(subject, [true])
            if word in ("late", "delayed") and "ontime" in squash(name):
                untrue = exp.NEQ(this=subject.copy(), expression=trees.literal(true))
                alike[f"rows where `{name}` is false"] = untrue
        elif names.is_quantity(column) and (related or lateness):
            above = exp.GT(this=subject, expression=trees.literal(0))
            alike[f"rows where `{name}` is above 0"] = above
        elif names.stems(name) & _STATUSES and column.is_listed and column.distinct <= MOST_CHOICES:
            # What a question singles out is seldom the usual status.
            for value in reversed(column.values):
                marks[f"rows where `{name}` is {value}"] = trees.one_of(subject.copy(), [value])
        if 0 < column.nulls < table.rows:
            missing = trees.is_missing(subject.copy())
            if related and column.role != "measure":
                alike[f"rows where `{name}` is present"] = trees.opposite(missing)
            else:
                gaps[f"rows where `{name}` is missing"] = missing
    groups = (list(group.items())[:MOST_CHOICES] for group in (alike, marks, gaps))
    return {text: tree for group in groups for text, tree in group}


def _apply(reading: Reading, term: Term, kind: Kind, key: str) -> bool:
    asked_as, word = key.split(":", 1)
    reply, options = reading.replies[key], _options(reading, asked_as, word)
    place = chosen(reply, list(options))
    if reply.strip().lower() in ("ignore", "ignore it", "skip", IGNORE) or (
        place is not None and list(options)[place] == IGNORE
    ):
        reading.note("ignored", word=term.text)
        use(term)
        return True
    tree = _from_sql(reading.table, reply) if place is None else list(options.values())[place]
    if tree is None and place is None:
        phrase = replace(tagged(reading, reply), notes=[], questions=[])
        tree = _from_phrase(phrase)
        if tree is None:
            return _splice(reading, term, reply)
    term.named, term.rows = True, tree is None
    if isinstance(tree, exp.Column):
        term.columns = (tree.name,)
    else:
        term.meaning = tree
    if tree is not None and kind == "word":
        reading.note("defined", word=term.text, meaning=in_words(tree))
    return True


def _from_sql(table: Table, reply: str) -> Tree | None:
    if name := trees.spelled(reply.strip(" `"), table):
        return trees.column(name)
    try:
        tree = trees.parse(reply, table, "The reply")
    except InputError:
        return None
    grounded = tree.find(exp.Column, exp.Star) is not None
    return (
        tree if grounded and (trees.is_aggregate(tree) or trees.is_condition(tree, table)) else None
    )


def _from_phrase(phrase: Reading) -> Tree | None:
    """The condition in a reply such as "rows where days_late is over 15"."""
    conditions = [*read_comparisons(phrase), *read_bare_bounds(phrase), *read_values(phrase)]
    mark_exclusions(phrase, conditions)
    left = [t for t in phrase.words.free() if not (t.rows or t.kind == "symbol")]
    if any(t.key not in english.FILLER for t in left) or any(c.doubts for c in conditions):
        return None
    return trees.all_of(combined(phrase.words, conditions)) if conditions else None


def _splice(reading: Reading, term: Term, reply: str) -> bool:
    """Puts a reply such as "median price" or "December" in the word's place."""
    terms = tagged(reading, reply).words
    telling = any(t.named or t.key in english.CALENDAR or t.kind == "date" for t in terms)
    if not telling or any(t.unknown for t in terms):
        return False
    place = reading.words.index(term)
    reading.words[place : place + 1] = terms
    return True
