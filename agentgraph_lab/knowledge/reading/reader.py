"""Reads a question part by part, and lets `params` and an earlier goal stand in for parts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlglot import exp

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.knowledge.measure import take_apart
from agentgraph_lab.knowledge.reading import axes, labels, names, plans, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.conditions import combined
from agentgraph_lab.knowledge.reading.context import Query, Reading
from agentgraph_lab.knowledge.reading.dimensions import given_dimension
from agentgraph_lab.knowledge.reading.history import History
from agentgraph_lab.knowledge.reading.intent import is_about_now, read_premise
from agentgraph_lab.knowledge.reading.parsing import Parsed, ask_about_leftovers, parse
from agentgraph_lab.knowledge.reading.periods import Periods
from agentgraph_lab.knowledge.reading.spans import Span
from agentgraph_lab.knowledge.reading.subject import named_metric, settle_metric
from agentgraph_lab.knowledge.reading.tables import choose_table
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.timeframe import Timeframe, clock_for, data_clock, within
from agentgraph_lab.knowledge.reading.values import check_values
from agentgraph_lab.knowledge.reading.words import Words
from agentgraph_lab.knowledge.schema import Schema, TimeAxis
from agentgraph_lab.sources.render import to_sql

_PERIOD_NOTES = (
    "reading.ends_inside",
    "reading.starts_inside",
    "reading.default_period",
    "reading.found_move",
    "reading.last_whole",
)


def read_question(
    question: str,
    schema: Schema,
    *,
    pattern: str,
    params: Mapping[str, Any],
    replies: Mapping[str, str],
    query: Query,
    previous: Goal | None = None,
) -> Goal | Question:
    """The goal, or the first thing to ask. Call it again with the reply under the question's key.

    `query` runs a small look-up at the source. Raises `InputError` for malformed `params`.
    """
    given.check(params)
    if previous and previous.table in schema:
        table = schema[previous.table]
    else:
        previous, chosen = None, choose_table(question, schema, params, replies)
        if isinstance(chosen, Question):
            return chosen
        table = chosen
    reading = tagged(Reading(Words(), table, replies, query), question)
    draft = _Draft(reading, parse(reading, params, previous), params, previous)
    draft.fill()
    if reading.questions:
        return reading.questions[0]
    premise = read_premise(reading.words, against_plan=draft.parsed.plan is not None)
    return Goal(
        pattern,
        table.name,
        {key: draft.values[key] for key in given.KEYS if key in draft.values},
        draft.labels,
        premise or (previous.premise if previous else None),
        tuple(reading.notes),
    )


@dataclass
class _Draft:
    """Each part comes from `params`, else from the question, else from the previous goal."""

    reading: Reading
    parsed: Parsed
    params: Mapping[str, Any]
    previous: Goal | None
    values: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)

    def fill(self) -> None:
        metric = settle_metric(self.reading, self.parsed, self.params, self.previous)
        if metric:
            self._set("metric", to_sql(metric.tree), metric.label)
            self._fill_expected(metric)
        where = self._fill_where()
        self._fill_dimensions()
        ask_about_leftovers(self.reading, self.parsed, self.params)
        spans = self._fill_periods()
        if where is not None and not self.reading.questions:
            self._check_rows(where, spans)

    def _set(self, key: str, value: Any, label: str) -> None:
        self.values[key], self.labels[key] = value, label

    def _earlier(self, key: str) -> Any:
        kept = self.previous is not None and key not in self.params
        return self.previous.params.get(key) if self.previous and kept else None

    def _fill_expected(self, metric: Metric) -> None:
        reading, plan = self.reading, self.parsed.plan
        expected: Metric | None
        if text := self.params.get("expected"):
            tree = given.aggregate(text, reading.table, "expected")
            name = trees.spelled(text, reading.table)
            if name and isinstance(metric.tree.this, exp.Column):
                tree = metric.tree.copy()
                tree.set("this", trees.column(name))
            named = None if tree else named_metric(reading, text, self.parsed.axis)
            if (tree := named.tree if named else tree) is None:
                return
            parts = (part for name in trees.columns_in(tree) for part in names.parts(name))
            label = next(
                filter(names.is_plan, parts), labels.aggregate_in_words(tree, reading.table)
            )
            expected = Metric(tree, label)
        elif "expected" in self.params or self.params.get("baseline") is not None:
            return
        elif plan or (self._earlier("expected") and not self.parsed.periods.baseline):
            assert plan or self.previous
            earlier = self.previous.labels.get("expected", "plan") if self.previous else ""
            if self.previous and not plan and self.values["metric"] == self._earlier("metric"):
                expected = Metric(trees.trusted(self._earlier("expected")), earlier)
            else:
                expected = plans.expected_for(reading, metric, plan.text if plan else earlier)
            if expected is None:
                text = say("reading.no_plan", metric=metric.label)
                choices = ["compare with the period before"] if self.parsed.axis else []
                reading.choose("plan", text, choices, "unanswerable")
                return
        else:
            return
        self._set("expected", to_sql(expected.tree), expected.label)

    def _fill_where(self) -> trees.Tree | None:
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
            if earlier := self._earlier("where"):
                replaced = [trees.columns_in(test) for test in tests]
                kept = trees.conjuncts(trees.trusted(earlier))
                tests = [test for test in kept if trees.columns_in(test) not in replaced] + tests
            if not tests:
                return None
            where = trees.all_of(tests)
        self._set("where", to_sql(where), labels.in_words(where))
        return where

    def _fill_dimensions(self) -> None:
        reading, found = self.reading, self.parsed.dimensions
        if "dimensions" in self.params or not found:
            value = self.params.get("dimensions", self._earlier("dimensions"))
            texts = [] if value is None else given.dimension_texts(value, reading.table)
            found = [given_dimension(reading, text, self.parsed.axis) for text in texts]
        if found:
            label = ", ".join(labels.in_words(tree) for tree in found)
            self._set("dimensions", [to_sql(tree) for tree in found], label)

    def _fill_periods(self) -> list[Span]:
        reading, axis, now = self.reading, self.parsed.axis, self.parsed.now
        against_plan = "expected" in self.values
        if now:
            self._set("now", now.isoformat(), Span.around(now, "day").label)
        if axis is None:
            dated = self.parsed.periods.period or self.params.get("period") is not None
            if dated or not against_plan:
                self._offer_plans()
            return []
        asked, fixed = self._asked_periods(axis, now)
        metric = self.values.get("metric")
        pools = metric is None or not take_apart(metric, reading.table).is_total
        undated = not (asked.period or asked.baseline or against_plan or now)
        history = self._history(axis) if undated else None
        timeframe = Timeframe(reading, axis, data_clock(reading, axis, now), pools, history)
        if against_plan:
            period = timeframe.period(asked, needs_history=False) if asked.period else None
            spans = [period] if period else []
        else:
            spans = list(timeframe.compared(asked, fixed) or ())
        for key, span in zip(("period", "baseline"), spans, strict=False):
            self._set(key, span.iso(), span.label)
        if spans:
            self._set("time", axis.sql, axis.label)
            if not reading.questions:
                axes.note_rival_axes(reading, axis)
        if self.previous and self.values.get("period") == self.previous.params.get("period"):
            earlier = [note for note in self.previous.notes if note.key.startswith(_PERIOD_NOTES)]
            reading.notes.extend(note for note in earlier if note not in reading.notes)
        return spans

    def _offer_plans(self) -> None:
        """With no time, a plan is all that there is to compare with."""
        reading, metric = self.reading, self.values.get("metric")
        columns = plans.plan_columns(reading.table) if metric and metric.startswith("SUM(") else []
        text = say("reading.no_time", table=reading.table.name)
        choices = [f"compare all rows with {name}" for name in columns]
        if (place := reading.choose("time", text, choices, "unanswerable")) is not None:
            self._set("expected", to_sql(trees.total(columns[place])), columns[place])

    def _history(self, axis: TimeAxis) -> History | None:
        reading, where = self.reading, self.values.get("where")
        premise = read_premise(reading.words, against_plan=False)
        current = is_about_now(reading.words) and not reading.words.has(english.SUDDEN)
        if premise is None or current or reading.questions or "metric" not in self.values:
            return None
        measure = take_apart(self.values["metric"], reading.table)
        return History(
            reading,
            axis,
            trees.trusted(self.values["metric"]),
            trees.trusted(where) if where else None,
            measure.is_total and not measure.averaged,
            1 if premise == "up" else -1,
        )

    def _asked_periods(self, axis: TimeAxis, now: datetime | None) -> tuple[Periods, bool]:
        """Also whether the baseline is an explicit pair."""
        asked, clock = self.parsed.periods, clock_for(axis, now)
        values = {key: self.params[key] for key in ("period", "baseline") if key in self.params}
        if not asked.period and "period" not in values:
            values["period"] = self._earlier("period")
            if not asked.baseline:
                values.setdefault("baseline", self._earlier("baseline"))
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

    def _check_rows(self, where: trees.Tree, spans: list[Span]) -> None:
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
