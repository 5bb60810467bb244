"""The text that a table's columns hold, as far as a glance can tell."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from rapidfuzz import fuzz

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge import sql
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.context import Query
from agentgraph_lab.knowledge.retrieval.lexical import words
from agentgraph_lab.knowledge.schema import Column, Table

GLANCED_ROWS = 2_000
LONGEST_NAME = 80
NEAR = 88


def text_values(table: Table, columns: Sequence[Column], query: Query) -> dict[str, list[str]]:
    """The profile's common values or, for names and free text, those of the first rows."""
    texts = [column for column in columns if column.type == "text"]
    found = {column.name: [str(value) for value in column.values] for column in texts}
    if unlisted := [name for name, values in found.items() if not values]:
        with suppress(QueryError):
            rows = query(trees.select(table, *map(sql.column, unlisted)).limit(GLANCED_ROWS))
            for place, name in enumerate(unlisted):
                found[name] = [str(value) for value in rows.iloc[:, place].dropna().unique()]
    return found


def mentioned(question: str, values: Sequence[str]) -> list[str]:
    """The values that the question names, perhaps misspelt or by some of their words."""
    asked = words(question)
    text, runs = " ".join(asked), {" ".join(pair) for pair in pairwise(asked)}
    found = []
    for value in values:
        own = " ".join(words(value)) if len(value) <= LONGEST_NAME else ""
        whole = own and (f" {own} " in f" {text} " or (not own.isascii() and own in text))
        near = len(own) > 5 and fuzz.partial_ratio(own, text) >= NEAR and len(own) < len(text)
        if whole or near or any(run in own for run in runs if len(run) > 8):
            found.append((not whole, value))
    return [value for _, value in sorted(found)]
