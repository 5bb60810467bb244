"""Holds a finished reading against the words, since a word can be used up and still be lost."""

from dataclasses import replace

from sqlglot import exp

from agentgraph_lab.chain import Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.joins.spelling import require_summable
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.defaults import of_column
from agentgraph_lab.knowledge.reading.labels import in_words
from agentgraph_lab.knowledge.reading.line_revenue import line_revenue
from agentgraph_lab.knowledge.reading.unknowns import IGNORE
from agentgraph_lab.knowledge.reading.words import Term, split
from agentgraph_lab.knowledge.schema import Schema, Table

# What no count of rows can be.
_NEVER_COUNTS = english.among(
    "rate rates ratio average avg mean median percentile stddev latest earliest recent"
)


def check_count(reading: Reading, metric: Metric, spoken: list[Term]) -> None:
    """A count is what is left when all else fails, so each word that rules one out is asked about.

    `spoken` are the words that went into the metric or the ranking.
    """
    if not isinstance(metric.tree, exp.Count | exp.Filter) or not metric.tree.find(exp.Count):
        return
    for term in spoken:
        if term.key in _NEVER_COUNTS and not term.named:
            text = say("reading.not_a_count", word=term.text, metric=metric.label)
            if reading.choose(f"unread:{term.text.casefold()}", text, [IGNORE]) == 0:
                reading.note("ignored", word=term.text)


def summable(reading: Reading, metric: Metric) -> Metric | None:
    """An invoice's total cannot be split by what is on its lines, but their own amounts can."""
    table = reading.table
    try:
        require_summable(metric.tree, table)
    except InputError:
        own = [name for name in names.quantities(table) if names.adds_up(name)]
        options = [of_column(reading, name) for name in own[: MOST_CHOICES - 1]]
        if revenue := line_revenue("revenue", table):
            options.insert(0, Metric(revenue, in_words(revenue.this)))
        reaches = (table.columns[name].reach for name in trees.columns_in(metric.tree))
        owner = next(reach.table for reach in reaches if reach)
        text = say("reading.not_summable", metric=metric.label, owner=owner, table=table.name)
        place = reading.choose("summable", text, [o.label for o in options], "unanswerable")
        return None if place is None else options[place]
    return metric


def truthful(question: Question, table: Table, schema: Schema) -> Question:
    """A word that this table lacks may well be in another, which must not be denied."""
    word = question.text.args.get("word")
    if not question.text.key.startswith("reading.unknown_") or not isinstance(word, str):
        return question
    keys = [term.key for term in split(word)]
    others = [other for other in schema.values() if keys and other.name != table.name]
    homes = [other for other in others if names.names_table(keys, other.name)] or [
        other
        for other in others
        if names.match_names(keys, other.own_columns)[0] >= names.Fit.PLURAL
    ]
    if not homes:
        return question
    text = say("reading.out_of_reach", word=word, other=homes[0].name, table=table.name)
    return replace(question, text=text, lasting=False)
