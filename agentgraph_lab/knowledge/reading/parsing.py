"""Hands a question's words to each reader in turn, and asks about those that none takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlglot import exp

from agentgraph_lab.chain import Goal, say
from agentgraph_lab.knowledge.reading import axes, comparisons, names, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.conditions import (
    Condition,
    mark_exclusions,
    read_values,
    read_weekdays,
)
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.counting import read_qualifiers
from agentgraph_lab.knowledge.reading.dimensions import read_dimensions
from agentgraph_lab.knowledge.reading.hours import read_hours
from agentgraph_lab.knowledge.reading.intent import asks_about_change
from agentgraph_lab.knowledge.reading.metrics import MetricPhrase, take_metric
from agentgraph_lab.knowledge.reading.moments import Clock
from agentgraph_lab.knowledge.reading.periods import Periods, read_periods
from agentgraph_lab.knowledge.reading.plans import take_plan
from agentgraph_lab.knowledge.reading.spans import Span
from agentgraph_lab.knowledge.reading.timeframe import clock_for
from agentgraph_lab.knowledge.reading.unknowns import IGNORE, Unknown, resolve_unknowns
from agentgraph_lab.knowledge.reading.words import Term, is_plural, joined, singular, use
from agentgraph_lab.knowledge.schema import TimeAxis

# Lets dates be recognised in a table with no time, so that the user hears why they cannot apply.
_ANY_TIME = datetime(2000, 1, 1)
_NO_CLOCK = Clock(_ANY_TIME, _ANY_TIME, Span.around(_ANY_TIME, "day"), "day")
_OPERATORS = english.among("< > <= >= != <> + * /")


@dataclass(frozen=True)
class Parsed:
    """`unknowns` are the words still to be asked about, other than those that are conditions."""

    about_change: bool
    axis: TimeAxis | None
    now: datetime | None
    plan: Term | None
    periods: Periods
    dimensions: list[trees.Tree]
    conditions: list[Condition]
    metric: MetricPhrase
    unknowns: list[Unknown]


def parse(
    reading: Reading, params: Mapping[str, Any], previous: Goal | None, daily: bool = False
) -> Parsed:
    """The order matters: each reader sees only the words that those before it left.

    With `daily`, a time of day that has no date is that time on every day.
    """
    words = reading.words
    earlier = {**(previous.params if previous else {}), **params}
    has_metric = earlier.get("metric") is not None
    about_change = asks_about_change(words)
    with reading.muted(params.get("metric") is not None):
        duration = axes.read_duration(reading)
    with reading.muted(params.get("time") is not None):
        axis = axes.read_axis(reading)
    if params.get("time") or (axis is None and earlier.get("time")):
        axis = axes.given_axis(reading, earlier["time"])
    axis = axis or _usual_axis(reading)
    now = None if earlier.get("now") is None else given.moment(earlier["now"], "now")

    conditions = comparisons.read_comparisons(reading)
    unknowns = resolve_unknowns(reading, has_metric)
    plan = take_plan(reading)
    comparisons.skip_yearlike_figures(reading)
    if axis and daily:
        conditions += read_hours(reading, axis, clock_for(axis, now))
    with reading.muted("period" in params):
        periods = read_periods(reading, clock_for(axis, now) if axis else _NO_CLOCK)
    comparisons.skip_figures(reading)
    conditions += comparisons.read_bare_bounds(reading)
    with reading.muted("dimensions" in params):
        dimensions = read_dimensions(reading, axis)
    conditions += read_values(reading)
    if axis:
        conditions += read_weekdays(words, trees.trusted(axis.sql))
    conditions += read_qualifiers(reading, conditions)
    for unknown in unknowns:
        use(unknown.term)
        if unknown.kind in ("word", "value"):
            state = unknown.kind == "word"
            conditions.append(
                Condition(exp.true(), [unknown.term], state, doubts=[unknown.question])
            )
    mark_exclusions(reading, conditions)
    metric = take_metric(reading, conditions, duration, follows=previous is not None)
    if params.get("metric") is not None:
        conditions = [c for c in conditions if not _describes_metric(reading, c)]
    others = [unknown for unknown in unknowns if unknown.kind in ("metric", "dimension")]
    about_change = about_change or plan is not None or periods.baseline is not None
    return Parsed(about_change, axis, now, plan, periods, dimensions, conditions, metric, others)


def _usual_axis(reading: Reading) -> TimeAxis | None:
    """That of a named metric in the question, or else the table's first."""
    said = {term.label for term in reading.words if term.meaning}
    times = [metric.time for metric in reading.table.metrics.values() if metric.label in said]
    own = (axis for axis in reading.table.times if any(time in axis.columns for time in times))
    return next(own, next(iter(reading.table.times), None))


def _describes_metric(reading: Reading, condition: Condition) -> bool:
    """An unknown word that no preposition leads to, such as "net" in "net revenue"."""
    before = reading.words.before(condition.terms[0])
    placed = (
        before.key in english.PREPOSITIONS
        and reading.words.before(before).key not in english.CHANGES
    )
    undefined = any(doubt.lasting for doubt in condition.doubts)
    return undefined and not condition.excluded and not placed


def ask_about_leftovers(reading: Reading, parsed: Parsed, params: Mapping[str, Any]) -> None:
    """No word that could change the answer is dropped unasked."""
    if "dimensions" not in params:
        reading.questions.extend(u.question for u in parsed.unknowns if u.kind == "dimension")
    runs: list[list[Term]] = []
    for term in reading.words.free():
        if not _matters(term, params) or _only_carries(reading, term):
            continue
        if runs and reading.words.after(runs[-1][-1]) is term:
            runs[-1].append(term)
        else:
            runs.append([term])
    for run in runs:
        text = joined(run).text
        key = "two_segments" if run[0].key in english.VERSUS and parsed.conditions else "leftover"
        if (
            reading.choose(f"unread:{text.casefold()}", say(f"reading.{key}", word=text), [IGNORE])
            == 0
        ):
            reading.note("ignored", word=text)


def _only_carries(reading: Reading, term: Term) -> bool:
    """A noun such as "customers" in "for customers in the West" picks out no rows itself."""
    columns = [reading.table.columns[name] for name in term.columns]
    whole = bool(columns) and all(names.is_identifier(c) and not c.nulls for c in columns)
    before = reading.words.before(term)
    placed = before.used or before.key in english.PREPOSITIONS
    leads = reading.words.after(term).used
    acts = leads and singular(term.key) in english.PEOPLE and before.key not in ("and", "or", ",")
    return whole and (acts or (placed and (leads or is_plural(term.key))))


def _matters(term: Term, params: Mapping[str, Any]) -> bool:
    if term.kind == "symbol":
        return term.key in _OPERATORS and params.get("metric") is None
    if term.named:
        return not term.rows and params.get("metric") is None
    dated = term.key in english.CALENDAR | english.VERSUS or term.kind in ("date", "number")
    planned = term.key in english.PLANS | english.SHORT_OF | english.AHEAD_OF | english.VERSUS
    if (dated and params.get("period") is not None) or (planned and params.get("expected")):
        return False
    return term.key not in english.FILLER
