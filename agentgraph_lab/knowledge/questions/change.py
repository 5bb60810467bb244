"""Why did a metric change: against an earlier period, or against a plan?"""

import re
from dataclasses import replace
from datetime import datetime

from sqlglot import exp

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.knowledge.measuring.measure import take_apart
from agentgraph_lab.knowledge.reading import axes, labels, names, plans, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.dates import find_phrases
from agentgraph_lab.knowledge.reading.draft import Draft, begin
from agentgraph_lab.knowledge.reading.history import History
from agentgraph_lab.knowledge.reading.intent import (
    JUDGED,
    asks_about_change,
    is_a_choice,
    is_about_now,
    read_premise,
    skip_ranking,
)
from agentgraph_lab.knowledge.reading.parsing import ask_about_leftovers
from agentgraph_lab.knowledge.reading.periods import Periods, counted_from
from agentgraph_lab.knowledge.reading.spans import Span
from agentgraph_lab.knowledge.reading.subject import named_metric, offer_change
from agentgraph_lab.knowledge.reading.suspects import blamed_for_a_move
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.timeframe import Timeframe, data_clock
from agentgraph_lab.knowledge.reading.words import split
from agentgraph_lab.knowledge.schema import TimeAxis
from agentgraph_lab.sources.render import to_sql

# These ask about single rows that miss their plan, not about the total.
_COUNTS = re.compile(r"\W*(?:how (?:many|often)|list|show|count|what (?:share|percent))", re.I)
# Every change is held against what is usual.
_AS_USUAL = r"back to normal|normal(?= \?|$)"
_MOVED = r"back to normal|going on with NAME.* (?:recently|lately)"
_PERIOD_NOTES = (
    "reading.ends_inside",
    "reading.starts_inside",
    "reading.default_period",
    "reading.found_move",
    "reading.skipped_gap",
    "reading.last_whole",
)


def claim(asked: Asked) -> float:
    compares = any(asked.params.get(key) is not None for key in ("baseline", "expected"))
    words = split(asked.question)
    planned = plans.is_about_plan(asked.question, asked.schema)
    if any(words.scan(_MOVED)) or (planned and not _COUNTS.match(asked.question)):
        return 0.56
    compares = compares or (is_a_choice(words) and len(find_phrases(words)) == 2)
    return 0.5 if compares or asks_about_change(words) else 0.05


def read(asked: Asked) -> Goal | Question:
    given.check(asked.params)
    reading = begin(replace(asked, question=plans.in_plain_words(asked.question, asked.schema)))
    if isinstance(reading, Question):
        return reading
    reading = _without_suspect(reading, asked)
    if not asks_about_change(reading.words):
        skip_ranking(reading.words)
    draft = ChangeDraft(reading, asked)
    reading.words.take(_AS_USUAL)
    draft.fill()
    premise = read_premise(reading.words, against_plan=draft.parsed.plan is not None)
    return draft.goal(premise or (draft.previous.premise if draft.previous else None))


def _without_suspect(reading: Reading, asked: Asked) -> Reading:
    """Keeping only the suspect's rows would hide whether the others moved too."""
    if (accused := blamed_for_a_move(asked)) is None:
        return reading
    suspect, question = accused.in_english(asked)
    if suspect.lower().startswith(("seasonal", "normal for")):
        reading.notes.append(say("change.note.season_suspected"))
    elif any(term.values for term in tagged(replace(reading, notes=[]), suspect).words):
        reading.notes.append(say("change.note.suspect", suspect=suspect))
    else:
        return reading
    return tagged(reading, question)


class ChangeDraft(Draft):
    def fill(self) -> None:
        if metric := self.fill_metric():
            self.note_sum(metric)
            self._fill_expected(metric)
        where = self.fill_where()
        self.fill_dimensions()
        ask_about_leftovers(self.reading, self.parsed, self.params)
        spans = self._fill_periods()
        if where is not None and not self.reading.questions:
            self.check_rows(where, spans)

    def settle_metric(self) -> Metric | None:
        keys = ("metric", "period", "baseline", "expected")
        compares = any(self.params.get(key) is not None for key in keys)
        if not (self.parsed.about_change or compares or self.previous):
            return offer_change(self.reading, self.parsed)
        reading, asked = self.reading, len(self.reading.questions)
        metric = super().settle_metric()
        unnamed = [question.key for question in reading.questions[asked:]] == ["metric"]
        return self._headline() if metric is None and unnamed else metric

    def _headline(self) -> Metric | None:
        """Where no column adds up, as in a list of tickets, "what happened?" is about how many."""
        reading, phrase, table = self.reading, self.parsed.metric, self.reading.table
        noun = labels.row_noun(table)
        amounts = any(map(names.adds_up, names.quantities(table)))
        worded = phrase.has_subject or phrase.aggregate or phrase.rate or phrase.per
        if amounts or worded or noun == "rows" or reading.words.has(JUDGED) or reading.replies:
            return None
        reading.questions.pop()
        reading.note("default_metric", metric=f"number of {noun}")
        return Metric(trees.count(), f"number of {noun}")

    def asked_periods(self, axis: TimeAxis, now: datetime | None) -> tuple[Periods, bool]:
        asked, fixed = super().asked_periods(axis, now)
        if earlier := self.earlier("period"):
            asked = counted_from(asked, Span(*map(datetime.fromisoformat, earlier)))
        return asked, fixed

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
        elif plan or (self.earlier("expected") and not self.parsed.periods.baseline):
            assert plan or self.previous
            earlier = self.previous.labels.get("expected", "plan") if self.previous else ""
            if self.previous and not plan and self.values["metric"] == self.earlier("metric"):
                expected = Metric(trees.trusted(self.earlier("expected")), earlier)
            else:
                expected = plans.expected_for(reading, metric, plan.text if plan else earlier)
            if expected is None:
                text = say("reading.no_plan", metric=metric.label)
                choices = ["compare with the period before"] if self.parsed.axis else []
                reading.choose("plan", text, choices, "unanswerable")
                return
        else:
            return
        self.set("expected", to_sql(expected.tree), expected.label)

    def _fill_periods(self) -> list[Span]:
        reading, axis, now = self.reading, self.parsed.axis, self.parsed.now
        against_plan = "expected" in self.values
        if now:
            self.set("now", now.isoformat(), Span.around(now, "day").label)
        if axis is None:
            dated = self.parsed.periods.period or self.params.get("period") is not None
            if dated or not against_plan:
                self._offer_plans()
            return []
        asked, fixed = self.asked_periods(axis, now)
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
            self.set(key, span.iso(), span.label)
        if spans:
            self.set("time", axis.sql, axis.label)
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
            self.set("expected", to_sql(trees.total(columns[place])), columns[place])

    def _history(self, axis: TimeAxis) -> History | None:
        reading, where = self.reading, self.values.get("where")
        premise = read_premise(reading.words, against_plan=False)
        current = is_about_now(reading.words) and not reading.words.has(english.SUDDEN)
        if reading.questions or "metric" not in self.values:
            return None
        measure = take_apart(self.values["metric"], reading.table)
        return History(
            reading,
            axis,
            trees.trusted(self.values["metric"]),
            trees.trusted(where) if where else None,
            measure.is_total and not measure.averaged,
            {"up": 1, "down": -1, None: 0}[premise],
            current,
        )


READERS = {"change": Reader(claim, read)}
