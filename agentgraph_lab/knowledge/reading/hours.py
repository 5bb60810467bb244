"""Reads a time of day that holds on every day: "after 6pm", "between 9am and 5pm"."""

from dataclasses import replace
from datetime import time
from typing import cast

from sqlglot import exp

from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.conditions import Condition
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.dates import find_phrases
from agentgraph_lab.knowledge.reading.moments import Clock
from agentgraph_lab.knowledge.reading.spans import DAY, is_finer
from agentgraph_lab.knowledge.reading.words import Term, Words, use
from agentgraph_lab.knowledge.schema import TimeAxis

_LINKS = ("and", "to", "-", "until", "till", "through")


def read_hours(reading: Reading, axis: TimeAxis, clock: Clock) -> list[Condition]:
    words, found = reading.words, []
    parts = _clock_parts(reading, axis)
    times = _undated_times(words, clock) if parts else []
    if not parts or any(at.second or (at.minute and not parts[1:]) for _, at in times):
        return []
    while times:
        terms, at = times.pop(0)
        test: exp.Expr
        marker, link = words.before(terms[0]), words.after(terms[-1])
        if times and link.key in _LINKS and words.after(link) is times[0][0][0]:
            later, end = times.pop(0)
            terms = [*terms, link, *later]
            if link.key == "and" and marker.key != "between":
                test = exp.or_(_at(parts, at), _at(parts, end))
            elif end == time():
                test = _from(parts, at)
            else:
                test = (exp.and_ if at < end else exp.or_)(_from(parts, at), _until(parts, end))
        elif marker.key in ("after", "from", "past"):
            test = _from(parts, at)
        elif marker.key in ("before", "until", "till", "by"):
            test = _until(parts, at)
        else:
            test = _at(parts, at)
        led = marker.key in ("between", "from", "after", "past", "before", "until", "till", "by")
        terms = [marker] * led + terms
        use(*terms)
        found.append(Condition(cast(trees.Tree, test), terms))
    return found


def _clock_parts(reading: Reading, axis: TimeAxis) -> list[trees.Tree]:
    """The hour of each row, and its minute where that is known."""
    if is_finer(axis.grain, "day"):
        return [part(this=trees.trusted(axis.sql)) for part in (exp.Hour, exp.Minute)]
    hour, minute = (trees.spelled(name, reading.table) for name in ("hour", "minute"))
    return [trees.column(name) for name in (hour, minute) if name] if hour else []


def _undated_times(words: Words, clock: Clock) -> list[tuple[list[Term], time]]:
    """Empty where they are single moments: "since 9am", "from 3 June 14:00 to 4 June"."""
    trial, times, days = Words(replace(term) for term in words), [], 0
    for phrase in find_phrases(trial):
        try:
            span = phrase.resolve(clock)
        except (ValueError, OverflowError):
            return []
        terms = [words[trial.index(term)] for term in phrase.terms]
        if phrase.time_of_day and words.before(terms[0]).key != "since":
            times.append((terms, span.start.time()))
        elif span.end - span.start <= DAY:
            days += 1
    # "After 6pm on 3 June" ends with that day.
    open_ended = all(words.before(terms[0]).key in ("after", "before") for terms, _ in times)
    if days > open_ended:
        return []
    return times if clock.data.end - clock.data.start > DAY else []


def _at(parts: list[trees.Tree], at: time) -> exp.Expr:
    hour = parts[0].eq(at.hour)
    return exp.and_(hour, parts[1].eq(at.minute)) if at.minute else hour


def _from(parts: list[trees.Tree], at: time) -> exp.Expr:
    if not at.minute:
        return parts[0] >= at.hour
    return exp.or_(parts[0] > at.hour, exp.and_(parts[0].eq(at.hour), parts[1] >= at.minute))


def _until(parts: list[trees.Tree], at: time) -> exp.Expr:
    if not at.minute:
        return parts[0] < (at.hour or 24)
    return exp.or_(parts[0] < at.hour, exp.and_(parts[0].eq(at.hour), parts[1] < at.minute))
