"""What may be sent to an embedding endpoint: wording, without values or private columns."""

import re
from collections.abc import Iterable
from functools import cached_property

from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.retrieval.corpus import Item
from agentgraph_lab.knowledge.retrieval.lexical import words
from agentgraph_lab.knowledge.schema import Schema

MASK = "…"
_LITERAL = re.compile(r"'((?:[^']|'')+)'")
# A profile knows only a column's common values, so all that looks like a value goes too.
_VALUE_LIKE = re.compile(
    r"""(?<!\w)'[^'\n]*'(?!\w)|"[^"\n]*"|`[^`\n]*`|“[^”\n]*”|‘[^’\n]*’|「[^」\n]*」"""
    r"|[\w.+:/-]*[\d@][\w.+:/@-]*",
    re.ASCII,
)
_CAPITALISED = re.compile(r"(?<=[^.!?\s])[ \t]+([A-ZÀ-Þ][\w'’-]*)")


class Privacy:
    def __init__(self, schema: Schema, domain: Domain) -> None:
        self._schema, self._domain = schema, domain
        self._meanings = [pair for t in domain.tables.values() for pair in t.columns.items()]
        self._private = [
            wording
            for name, meaning in self._meanings
            if meaning.private
            for wording in (name, name.replace("_", " "), *meaning.synonyms)
        ]
        self._mentions = _any_of(self._private)

    def is_private(self, *texts: str) -> bool:
        return any(self._mentions.search(text) for text in texts)

    def outgoing_item(self, item: Item) -> str | None:
        """`None` for an item that is matched by its words alone."""
        if self.is_private(item.name, item.text, item.meaning):
            return None
        return self.outgoing(item.meaning)

    def outgoing(self, text: str) -> str:
        def unless_named(found: re.Match[str]) -> str:
            return found[0] if set(words(found[1])) <= self._vocabulary else f" {MASK}"

        text = self._values.sub(MASK, _VALUE_LIKE.sub(MASK, self._values.sub(MASK, text)))
        return _CAPITALISED.sub(unless_named, text)

    @cached_property
    def _values(self) -> re.Pattern[str]:
        domain = self._domain
        columns = [column for table in self._schema.values() for column in table.columns.values()]
        values = [value for column in columns for value in column.values if isinstance(value, str)]
        for _, meaning in self._meanings:
            values += [word for value, more in meaning.values.items() for word in (value, *more)]
        queries = [e.query for e in domain.examples] + [t.where for t in domain.terms.values()]
        for query in queries:
            values += [found.replace("''", "'").strip("%") for found in _LITERAL.findall(query)]
        return _any_of([*values, *self._private])

    @cached_property
    def _vocabulary(self) -> set[str]:
        names = [*self._schema, *self._domain.metrics, *self._domain.terms]
        names += [name for table in self._schema.values() for name in table.columns]
        return {word for name in names for word in words(name)}


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Whole words in spaced scripts, and anywhere in the others. Longest first."""
    ordered = sorted({p.strip() for p in phrases} - {""}, key=lambda p: (-len(p), p))
    spaced = "|".join(re.escape(p) for p in ordered if p.isascii()) or "(?!)"
    others = "|".join(re.escape(p) for p in ordered if not p.isascii()) or "(?!)"
    return re.compile(rf"{others}|(?<![a-z0-9])(?:{spaced})(?![a-z0-9])", re.IGNORECASE)
