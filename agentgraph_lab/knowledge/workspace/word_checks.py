"""Words that a workspace gives to two things, of which a question would get only one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from agentgraph_lab.knowledge.reading.words import singular, squash
from agentgraph_lab.knowledge.workspace.checks import Mistakes
from agentgraph_lab.knowledge.workspace.document import Place
from agentgraph_lab.knowledge.workspace.files import SchemaFile


@dataclass(frozen=True)
class _Thing:
    kind: str
    name: str
    table: str | None
    sql: str = ""


def shared_words(schema: SchemaFile) -> Mistakes:
    holders: dict[str, list[_Thing]] = defaultdict(list)
    for place, thing, words in _words(schema):
        for word in words:
            earlier = holders[singular(squash(word))]
            if other := next((known for known in earlier if _clash(known, thing)), None):
                both = f"the {other.kind} {other.name} and the {thing.kind} {thing.name}"
                yield place, f"{word!r} stands for both {both}. Keep it for one of them."
            earlier.append(thing)


def _words(schema: SchemaFile) -> Iterator[tuple[Place, _Thing, tuple[str, ...]]]:
    """Names come before synonyms, so that a mistake is put on the synonym."""
    defined: list[tuple[Place, _Thing, tuple[str, ...]]] = [
        (("metrics", name), _Thing("metric", name, it.table, it.sql or ""), it.synonyms)
        for name, it in schema.metrics.items()
    ]
    for name, term in schema.terms.items():
        defined.append((("terms", name), _Thing("term", name, term.table), term.synonyms))
    yield from ((place, thing, (thing.name,)) for place, thing, _ in defined)
    yield from (((*place, "synonyms"), thing, words) for place, thing, words in defined)
    for table, meaning in schema.tables.items():
        for name, column in meaning.columns.items():
            at = ("tables", table, "columns", name)
            yield (*at, "synonyms"), _Thing("column", name, table), column.synonyms
            for value, words in column.values.items():
                yield (*at, "values", value), _Thing("value", value, table), words


def _clash(first: _Thing, second: _Thing) -> bool:
    """One word may gather several values, or name a column and also the metric made of it."""
    kinds = (first.kind, second.kind)
    if first == second or kinds == ("value", "value"):
        return False
    if kinds == ("metric", "column") and re.search(rf"(?i)\b{re.escape(second.name)}\b", first.sql):
        return False
    return kinds == ("metric", "metric") or first.table == second.table
