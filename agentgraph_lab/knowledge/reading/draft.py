"""Reads a question part by part, and lets `params` and an earlier goal stand in for parts."""

from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.knowledge.reading import grades, honoured, labels, names, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.conditions import combined
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.dimensions import given_dimension
from agentgraph_lab.knowledge.reading.parsing import parse
from agentgraph_lab.knowledge.reading.periods import Periods, counted_from
from agentgraph_lab.knowledge.reading.spans import Span
from agentgraph_lab.knowledge.reading.subject import settle_metric
from agentgraph_lab.knowledge.reading.tables import choose_table
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.timeframe import Timeframe, clock_for, data_clock, within
from agentgraph_lab.knowledge.reading.values import check_values
from agentgraph_lab.knowledge.reading.words import Words
from agentgraph_lab.knowledge.schema import Table, TimeAxis
from agentgraph_lab.sources.render import to_sql


def begin(asked: Asked) -> Reading | Question:
    """The question's words, tagged against the table that it is about.

    A reader may use up words of its own before it hands the rest to a `Draft`.
    """
    if (known := asked.table or (asked.previous and asked.previous.table)) in asked.schema:
        table: Table | Question = asked.schema[known]
    else:
        table = choose_table(asked.question, asked.schema, asked.params, asked.replies)
    if isinstance(table, Question):
        return table
    query = asked.query if asked.has_tables else _no_rows
    return tagged(Reading(Words(), table, asked.replies, query), asked.question)


def _no_rows(query: exp.Expr) -> pd.DataFrame:
    """On a graph database, a value is known only if the profile lists it."""
    return pd.DataFrame(columns=range(len(query.expressions)))


class Draft:
    """Each part comes from `params`, else from the question, else from the previous goal."""

    # Whether "after 6pm" is about every day. A change happens at one moment.
    daily_hours = False

    def __init__(self, reading: Reading, asked: Asked) -> None:
        self.reading, self.asked, self.params = reading, asked, asked.params
        follows = asked.previous is not None and asked.previous.table == reading.table.name
        self.previous = asked.previous if follows else None
        self.parsed = parse(reading, self.params, self.previous, self.daily_hours)
        self.values: dict[str, Any] = {}
        self.labels: dict[str, str] = {}

    def goal(self, premise: Literal["up", "down"] | None = None) -> Goal | Question:
        """The goal, or else the first question that came up."""
        reading = self.reading
        if reading.questions:
            return honoured.truthful(reading.questions[0], reading.table, self.asked.schema)
        order = dict.fromkeys((*given.KEYS, *self.values))
        params = {key: self.values[key] for key in order if key in self.values}
        notes = tuple(reading.notes)
        return Goal(self.asked.pattern, reading.table.name, params, self.labels, premise, notes)

    def set(self, key: str, value: Any, label: str) -> None:
        self.values[key], self.labels[key] = value, label

    def earlier(self, key: str) -> Any:
        kept = self.previous is not None and key not in self.params
        return self.previous.params.get(key) if self.previous and kept else None

    def fill_metric(self) -> Metric | None:
        if metric := self.settle_metric():
            self.set("metric", to_sql(metric.tree), metric.label)
        return metric

    def note_sum(self, metric: Metric) -> None:
        """Says so when a column was summed unasked, and its name does not call for that."""
        summed, phrase = metric.tree.this, self.parsed.metric
        if isinstance(metric.tree, exp.Sum) and isinstance(summed, exp.Column):
            said = any(summed.name in term.columns for term in phrase.operands)
            chosen = phrase.aggregate or self.params.get("metric")
            if said and not (chosen or names.is_flow(summed.name)):
                self.reading.note("summed", column=summed.name)

    def settle_metric(self) -> Metric | None:
        reading, parsed = self.reading, self.parsed
        if self.params.get("metric"):
            return settle_metric(reading, parsed, self.params, self.previous)
        metric = self.graded_metric() or settle_metric(reading, parsed, self.params, self.previous)
        return metric and honoured.summable(reading, metric)

    def graded_metric(self) -> Metric | None:
        """What "longer" or "the oldest" measures, where no other word says."""
        reading, parsed, phrase = self.reading, self.parsed, self.parsed.metric
        word = grades.find_grade(reading, phrase, follows=bool(self.earlier("metric")))
        if word is None or any(unknown.kind == "metric" for unknown in parsed.unknowns):
            return None
        if metric := grades.graded_metric(reading, phrase, word, parsed.axis):
            parsed.conditions.extend(phrase.states)
            parsed.conditions.sort(key=lambda condition: reading.words.index(condition.terms[0]))
            phrase.states = []
        return metric

    def fill_where(self) -> trees.Tree | None:
        """The filter that was asked for, within the rows that the business rules let count."""
        asked, table = self._asked_where(), self.reading.table
        tests = [] if asked is None else trees.conjuncts(asked)
        for rule in table.rules:
            ruled = trees.conjuncts(trees.parse(rule.where or "", table, "A business rule"))
            tests += [test for test in ruled if to_sql(test) not in map(to_sql, tests)]
            self.reading.note("business_rule", text=rule.text)
        for text in table.unapplied_rules:
            self.reading.note("unapplied_rule", text=text, table=table.name)
        where = trees.all_of(tests) if table.rules else asked
        if where is not None:
            self.set("where", to_sql(where), labels.in_words(where))
        return where

    def _asked_where(self) -> trees.Tree | None:
        reading = self.reading
        if "where" in self.params:
            if self.params["where"] is None:
                return None
            where = given.condition(self.params["where"], reading.table)
            check_values(reading, where)
        else:
            for condition in self.parsed.conditions:
                reading.questions.extend(condition.doubts)
            tests = combined(reading.words, self.parsed.conditions)
            if earlier := self.earlier("where"):
                replaced = [trees.columns_in(test) for test in tests]
                kept = trees.conjuncts(trees.trusted(earlier))
                tests = [test for test in kept if trees.columns_in(test) not in replaced] + tests
            if not tests:
                return None
            where = trees.all_of(tests)
        return where

    def fill_dimensions(self) -> None:
        reading, found = self.reading, self.parsed.dimensions
        if "dimensions" in self.params or not found:
            value = self.params.get("dimensions", self.earlier("dimensions"))
            texts = [] if value is None else given.dimension_texts(value, reading.table)
            if "dimensions" not in self.params:
                # The months of an earlier summary are no segments.
                texts = [text for text in texts if not text.startswith("DATE_TRUNC(")]
            found = [given_dimension(reading, text, self.parsed.axis) for text in texts]
        if found:
            label = ", ".join(labels.in_words(tree) for tree in found)
            self.set("dimensions", [to_sql(tree) for tree in found], label)

    def fill_period(self) -> list[Span]:
        """For a question about one stretch of time, or all of it when it names none."""
        axis, now = self.parsed.axis, self.parsed.now
        if now:
            self.set("now", now.isoformat(), Span.around(now, "day").label)
        if axis is None:
            if self.parsed.periods.period or self.params.get("period") is not None:
                text = say("reading.no_time", table=self.reading.table.name)
                self.reading.ask("time", text, (), "unanswerable")
            return []
        asked, _ = self.asked_periods(axis, now)
        timeframe = Timeframe(self.reading, axis, data_clock(self.reading, axis, now), True)
        period = timeframe.period(asked, needs_history=False) if asked.period else None
        if period is None:
            return []
        self.set("period", period.iso(), period.label)
        self.set("time", axis.sql, axis.label)
        return [period]

    def asked_periods(self, axis: TimeAxis, now: datetime | None) -> tuple[Periods, bool]:
        """Also whether the baseline is an explicit pair."""
        asked, clock = self.parsed.periods, clock_for(axis, now)
        values = {key: self.params[key] for key in ("period", "baseline") if key in self.params}
        if earlier := self.earlier("period"):
            asked = counted_from(asked, Span(*map(datetime.fromisoformat, earlier)))
        if not asked.period and "period" not in values:
            values["period"] = self.earlier("period")
            if not asked.baseline:
                values.setdefault("baseline", self.earlier("baseline"))
        whens = {
            key: None if value is None else given.period(self.reading, value, key, clock)
            for key, value in values.items()
        }
        result = replace(
            asked,
            period=whens.get("period", asked.period),
            baseline=whens.get("baseline", asked.baseline),
        )
        if whens.get("period") and "baseline" not in values and _moved(asked, result, axis, now):
            result = replace(result, baseline=None)
        return result, given.as_pair(values.get("baseline"), "baseline") is not None

    def check_rows(self, where: trees.Tree, spans: list[Span]) -> None:
        axis, label = self.parsed.axis, self.labels["where"]
        text = say("reading.filter_without_rows", where=label)
        if axis and spans:
            either = exp.or_(*(within(axis, span) for span in spans))
            where = trees.all_of([where, trees.trusted(to_sql(either))])
            periods = tuple(span.label for span in spans)
            text = say("reading.filter_without_rows_in", where=label, periods=periods)
        if self.reading.has_rows(where):
            return
        if self.reading.choose("where", text, ["use all rows"], "unanswerable") == 0:
            self.reading.note("ignored", word=label)
            del self.values["where"], self.labels["where"]


def _moved(asked: Periods, result: Periods, axis: TimeAxis, now: datetime | None) -> bool:
    """Whether `params` moved the period away from a fixed baseline that the question names."""
    if not (asked.period and asked.baseline and result.period):
        return False
    clock = clock_for(axis, now)
    try:
        old, new = asked.period.resolve(clock), result.period.resolve(clock)
        before, after = (asked.baseline.resolve(replace(clock, period=p)) for p in (old, new))
    except (ValueError, OverflowError):
        return True
    return old != new and (before == after or after.start > new.start)
