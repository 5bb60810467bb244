"""Which tables and columns a question may need, best first."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from agentgraph_lab.knowledge.domain import Domain, TableMeaning
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.names import standard
from agentgraph_lab.knowledge.reading.words import root
from agentgraph_lab.knowledge.retrieval.lexical import character_pairs, words
from agentgraph_lab.knowledge.schema import Column, Schema, Table

TABLE_NAME, COLUMN_NAME, VALUE, DESCRIPTION = 3.0, 1.5, 1.5, 0.6
# The share of a table's score that passes to those that it joins.
NEIGHBOUR = 0.35
_STEM = 6


@lru_cache(maxsize=100_000)
def keys(text: str) -> frozenset[str]:
    """Words cut to their stems, and pairs of characters for a script without spaces."""
    found: set[str] = set()
    for word in words(text):
        if word.isascii():
            found |= set() if word in english.FILLER else {root(standard(word))[:_STEM]}
        else:
            found |= character_pairs(word)
    return frozenset(found)


def column_weights(column: Column) -> dict[str, float]:
    meaning = column.meaning
    values = [value for value in column.values[:200] if isinstance(value, str)]
    values += [word for more in meaning.values.values() for word in more]
    return _weights(
        (DESCRIPTION, [meaning.description]),
        (VALUE, values),
        (COLUMN_NAME, [column.name, *meaning.synonyms]),
    )


def ranked_tables(question: str, schema: Schema, domain: Domain) -> dict[str, float]:
    """Above 0 for a table that the question's words match, or that lies near such a table."""
    asked = keys(question)
    matches = {name: _matched(asked, table, domain) for name, table in schema.items()}
    own = _rare_words_first(matches)
    scores, near = dict(own), neighbours(schema)
    for _ in range(2):
        # A table between two that match gains from both, as the path between them needs it.
        passed = {n: sorted((scores[other] for other in near[n]), reverse=True) for n in schema}
        scores = {name: own[name] + NEIGHBOUR * sum(passed[name][:2]) for name in schema}
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))


def ranked_by_names(question: str, columns: Mapping[str, Iterable[str]]) -> list[str]:
    """The tables that match at all, for those not yet profiled, given their columns' names."""
    asked = keys(question)
    matches = {}
    for table, names in columns.items():
        weights = _weights((COLUMN_NAME, names), (TABLE_NAME, [table]))
        matches[table] = {key: weights[key] for key in asked & weights.keys()}
    scores = _rare_words_first(matches)
    return sorted((name for name in scores if scores[name]), key=lambda name: -scores[name])


def neighbours(schema: Schema) -> dict[str, set[str]]:
    near: dict[str, set[str]] = {name: set() for name in schema}
    for join in (join for table in schema.values() for join in table.joins):
        if join.to in near and join.to != join.table:
            near[join.table].add(join.to)
            near[join.to].add(join.table)
    return near


def _matched(asked: frozenset[str], table: Table, domain: Domain) -> dict[str, float]:
    defined = [(name, *metric.synonyms) for name, metric in table.metrics.items()]
    defined += [(name, *term.synonyms) for name, term in table.terms.items()]
    named = _weights(
        (DESCRIPTION, [domain.tables.get(table.name, TableMeaning()).description]),
        (TABLE_NAME, [table.name, *table.synonyms, *(word for more in defined for word in more)]),
    )
    every = [named, *map(column_weights, table.own_columns.values())]
    return {key: best for key in asked if (best := max(one.get(key, 0) for one in every))}


def _weights(*groups: tuple[float, Iterable[str]]) -> dict[str, float]:
    """A later group counts over an earlier one."""
    return {key: weight for weight, texts in groups for text in texts for key in keys(text)}


def _rare_words_first(matches: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    holders = Counter(key for found in matches.values() for key in found)
    return {
        name: sum(w * math.log(1 + len(matches) / holders[key]) for key, w in sorted(found.items()))
        for name, found in matches.items()
    }
