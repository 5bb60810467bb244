"""Grounds one part of a what-if question: its quantities, its rows and its period."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import structs

from agentgraph_lab.chain import Goal, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.conditions import combined
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.draft import Draft
from agentgraph_lab.knowledge.reading.metrics import build_metric
from agentgraph_lab.knowledge.reading.parsing import ask_about_leftovers
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.values import check_values
from agentgraph_lab.knowledge.reading.words import Term, singular
from agentgraph_lab.knowledge.scenario.changes import Change
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.sources.render import to_sql


def take_metrics(text: str, domain: Domain) -> tuple[list[str], str]:
    """The workspace's metrics that a text names, whatever their tables, and the other words."""
    words = [(word, name) for name, m in domain.metrics.items() for word in (name, *m.synonyms)]
    found: dict[int, str] = {}
    for word, name in sorted(words, key=lambda pair: -len(pair[0])):
        spelling = "[ _-]".join(map(re.escape, re.split("[ _-]", singular(word))))
        for match in re.finditer(rf"(?<!\w){spelling}(?:e?s)?(?!\w)", text, re.IGNORECASE):
            before, after = text[: match.start()], text[match.end() :]
            # "Unit cost" and "cost per order" are not the metric "cost".
            if not re.search(r"\b(?:unit|average|median|per) $", before) and after[:5] != " per ":
                found[match.start()] = name
                text = before + " " * len(match[0]) + after
    return [found[place] for place in sorted(found)], text


class Phrase(Draft):
    """It shares its notes and questions with the reading of the whole question."""

    daily_hours = True

    def __init__(
        self,
        reading: Reading,
        asked: Asked,
        text: str,
        params: Mapping[str, Any],
        previous: Goal | None = None,
    ) -> None:
        asked = replace(asked, params={k: v for k, v in params.items() if k != "metric"})
        super().__init__(tagged(reading, text), replace(asked, previous=previous))
        self.overridden = any(params.get(key) is not None for key in ("metric", "outcomes"))

    def quantities(self) -> list[Term]:
        columns = self.reading.table.columns
        return [
            term
            for term in self.parsed.metric.operands
            if term.meaning or any(names.is_numeric(columns[name]) for name in term.columns)
            if not all(names.is_identifier(columns[name]) for name in term.columns) or term.meaning
        ]

    def metrics(self) -> dict[str, str]:
        """Each that it names, by label."""
        phrase, words = self.parsed.metric, self.reading.words
        with self.reading.muted(self.overridden):
            self.reading.questions.extend(
                u.question for u in self.parsed.unknowns if u.kind == "metric"
            )
            several = self.quantities()
            linked = several[1:] and {t.key for t in words.between(*several[:2])} & {"and", ","}
            phrases = [replace(phrase, operands=[term]) for term in several] if linked else [phrase]
            built = [
                build_metric(self.reading, each, self.parsed.axis)
                for each in phrases
                if each.has_subject
            ]
        return {metric.label: to_sql(metric.tree) for metric in built if metric}

    def rows(self) -> str | None:
        """The condition that its words put on rows."""
        conditions = [*self.parsed.conditions, *self.parsed.metric.states]
        for condition in conditions:
            self.reading.questions.extend(condition.doubts)
        tests = combined(self.reading.words, conditions)
        return to_sql(trees.all_of(tests)) if tests else None

    def finish(self) -> None:
        ask_about_leftovers(self.reading, self.parsed, self.params)
        parsed = self.parsed
        unused = [labels.in_words(tree) for tree in parsed.dimensions]
        unused += [part.text for part in (parsed.plan, parsed.periods.baseline) if part]
        for word in unused:
            text = say("what_if.ask.unused", word=word)
            if self.reading.choose(f"unread:{word.casefold()}", text, ["ignore it"]) == 0:
                self.reading.note("ignored", word=word)


def name_of(change: Change, table: Table, domain: Domain) -> str:
    if change.metric is None:
        return change.column or ""
    if change.metric in domain.metrics:
        return change.metric.replace("_", " ")
    return labels.aggregate_in_words(trees.trusted(change.metric), table)


def checked(reading: Reading, asked: Asked, change: Change) -> Change:
    """A change from `params`, with its names and SQL spelt as the table has them."""
    table = reading.table
    spelt: dict[str, str] = {}
    if change.column:
        name = trees.spelled(change.column, table)
        if name is None or not names.is_numeric(table.columns[name]):
            numbers = ", ".join(c.name for c in table.columns.values() if names.is_numeric(c))
            raise InputError(
                f"{change.column!r} is not a numeric column of {table.name}. It has: {numbers}."
            )
        spelt["column"] = name
    if change.metric and change.metric not in asked.domain.metrics:
        if (tree := given.aggregate(change.metric, table, "A change's metric")) is None:
            raise InputError(f"{change.metric!r} is no metric of the workspace, and no aggregate.")
        spelt["metric"] = to_sql(tree)
    for key, text in (("where", change.where), ("drop", change.drop)):
        if text:
            condition = given.condition(text, table)
            check_values(reading, condition)
            spelt[key] = to_sql(condition)
    return structs.replace(change, **spelt)
