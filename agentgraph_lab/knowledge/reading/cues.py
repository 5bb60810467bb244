"""Phrases that say what kind of question it is, taken out of its text before names are sought."""

import re
from functools import cached_property

from agentgraph_lab.knowledge.reading.meanings import meanings_of
from agentgraph_lab.knowledge.reading.words import singular, squash
from agentgraph_lab.knowledge.schema import Schema


class Cues:
    """Quoted text and the data's own names, such as a column `season`, are never cues."""

    def __init__(self, question: str, schema: Schema) -> None:
        self.text = question
        self._schema = schema

    @cached_property
    def _names(self) -> set[str]:
        names: set[str] = set()
        for table in self._schema.values():
            names.update(table.columns, meanings_of(table), table.text_values)
        return {singular(squash(name)) for name in names}

    def find(self, pattern: str) -> list[re.Match[str]]:
        own = [match.span() for match in re.finditer(r'"[^"]+"|“[^”]+”|`[^`]+`', self.text)]
        found = list(re.finditer(rf"(?<![\w'’])(?:{pattern})(?!\w)", self.text, re.IGNORECASE))
        words = list(re.finditer(r"\w+", self.text)) if found else []
        for length in (1, 2, 3):
            for first, last in zip(words, words[length - 1 :], strict=False):
                if singular(squash(self.text[first.start() : last.end()])) in self._names:
                    own.append((first.start(), last.end()))
        return [m for m in found if not any(a <= m.start() and m.end() <= b for a, b in own)]

    def take(self, pattern: str) -> re.Match[str] | None:
        """Removes every match, and gives the first."""
        found = self.find(pattern)
        for match in reversed(found):
            self.text = f"{self.text[: match.start()]} {self.text[match.end() :]}"
        return found[0] if found else None
