"""Chooses the time axis, and reads the time between two columns as a quantity."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.spans import DAY, floor, is_finer
from agentgraph_lab.knowledge.reading.words import Hit, Term, is_state, split, squash, use
from agentgraph_lab.knowledge.schema import Table, TimeAxis
from agentgraph_lab.sources.render import to_sql

_LENGTH = r"(?:time|duration|gap|lag|wait|(?P<unit>second|minute|hour|day)s)"
_DURATIONS = (
    rf"{_LENGTH} (?:taken |elapsed )?(?:between|from) (?:the )?(?P<start>NAME) (?:and|to|until) "
    r"(?:the )?(?P<end>NAME)",
    r"(?P<start>NAME) (?:- )?to (?:- )?(?P<end>NAME) (?:time|duration)",
    rf"{_LENGTH} (?:taken )?(?:to|until) (?P<end>NAME)",
    r"(?P<end>NAME) (?:times?|durations?)",
    r"(?:longer|less time|more time|slower|faster) to (?P<end>NAME)",
)


@dataclass(frozen=True)
class Duration:
    value: trees.Tree
    label: str


def _is_time(term: Term, table: Table) -> bool:
    return bool(term.columns) and all(table.columns[n].role == "time" for n in term.columns)


def read_duration(reading: Reading) -> Duration | None:
    """Reads "time between opened and closed", "time to close", "delivery time"."""
    table = reading.table
    for pattern in _DURATIONS:
        for hit in reading.words.scan(pattern):
            ends = [_time_column(reading, term) for term in hit.terms() if term.shown == "NAME"]
            if None in ends:
                continue
            if len(ends) == 1:
                others = (a.columns[0] for a in _by_start(table) if a.columns != (ends[0],))
                ends.insert(0, next(others, None))
            if ends[0] and ends[1]:
                hit.take()
                return _between(reading, hit, ends[0], ends[1])
    return None


def _by_start(table: Table) -> list[TimeAxis]:
    return sorted((a for a in table.times if len(a.columns) == 1), key=lambda a: a.first)


def _time_column(reading: Reading, term: Term) -> str | None:
    table = reading.table
    if not _is_time(term, table):
        # "order" alone names the rows, and "closed" a status; here they name their times.
        times = [name for name, column in table.columns.items() if column.role == "time"]
        found = [name for name in times if names.shares_root(term.key, name)]
        return found[0] if len(found) == 1 else None
    return reading.column(term).name


def _between(reading: Reading, hit: Hit, start: str, end: str) -> Duration:
    table = reading.table
    axes = {axis.columns: axis for axis in table.times}
    first, last = (
        trees.trusted(axes[name,].sql) if (name,) in axes else trees.column(name)
        for name in (start, end)
    )
    named = reading.words.take(r"in (?P<unit>second|minute|hour|day)s")
    unit = named["unit"] if named else hit.match.groupdict().get("unit")
    dates = all((n,) in axes and not is_finer(axes[n,].grain, "day") for n in (start, end))
    if dates and unit in (None, "day"):
        value: trees.Tree = exp.DateDiff(this=last, expression=first, unit=exp.var("day"))
        return Duration(value, f"days from {start} to {end}")
    value = exp.DateDiff(this=last, expression=first, unit=exp.var("second"))
    if not unit:
        mean = reading.query(trees.select(table, exp.Avg(this=value.copy()))).to_numpy()[0, 0]
        seconds = 0.0 if pd.isna(mean) else abs(float(mean))
        limits = {"second": 120, "minute": 2 * 3600, "hour": 10 * 86400}
        unit = next((unit for unit, limit in limits.items() if seconds < limit), "day")
    if unit != "second":
        value = trees.divided(value, trees.literal(english.SECONDS_IN[unit]))
    return Duration(value, f"{unit}s from {start} to {end}")


def read_axis(reading: Reading) -> TimeAxis | None:
    """The axis that the question names: "by ship date", "tickets closed in March"."""
    words, table, found = reading.words, reading.table, None
    for term in words.free():
        if not term.named or not _is_time(term, table):
            continue
        before = words.before(term)
        tested = words.after(term, ("is", "not")).key in ("missing", "null", "empty", "present")
        if tested or before.key in ("missing", "no", "without"):
            continue
        as_state = words.has(english.RATES) or before.key in english.EXCLUSIONS
        if term.key not in map(squash, term.columns) and is_state(term.key) and as_state:
            term.columns, term.named = (), False
            continue
        name = reading.column(term).name
        if axis := next((a for a in table.times if a.columns == (name,)), None):
            found = axis
            use(term)
    return found


def given_axis(reading: Reading, text: str) -> TimeAxis:
    """The axis for the `time` parameter: a name or an SQL expression."""
    table = reading.table
    keys = [term.key for term in split(text) if term.kind != "symbol"]
    exact = [axis for axis in table.times if text in (axis.sql, axis.label)]
    if not exact and keys and "(" not in text:
        fit, labels = names.match_names(keys, [axis.label for axis in table.times])
        exact = [a for a in table.times if fit >= names.Fit.WHOLE and labels == (a.label,)]
    if exact:
        return exact[0]
    name = trees.spelled(text, table)
    tree = trees.column(name) if name else trees.parse(text, table, "time")
    sql = to_sql(tree)
    if known := next((axis for axis in table.times if axis.sql == sql), None):
        return known
    ends = trees.select(table, exp.Min(this=tree.copy()), exp.Max(this=tree.copy()))
    first, last = (
        (None, None) if tree.find(exp.AggFunc) else map(_moment, reading.query(ends).iloc[0])
    )
    if first is None or last is None:
        usable = ", ".join(axis.sql for axis in table.times) or "none"
        raise InputError(f"time must give dates, and {text!r} does not. Times here: {usable}.")
    days = floor(first, "day") == first and floor(last, "day") == last
    return TimeAxis(
        sql, sql, tuple(trees.columns_in(tree)), first, last, "day" if days else "second"
    )


def _moment(value: object) -> datetime | None:
    try:
        return (
            datetime.fromisoformat(str(value)).replace(tzinfo=None) if "-" in str(value) else None
        )
    except ValueError:
        return None


def note_rival_axes(reading: Reading, axis: TimeAxis) -> None:
    """Two axes for the same moments, such as local and UTC, can put a row on different days."""
    table = reading.table
    for other in table.times:
        complete = not any(table.columns[name].nulls for name in other.columns)
        alike = abs(other.first - axis.first) < 2 * DAY and abs(other.last - axis.last) < 2 * DAY
        if other.sql == axis.sql or not complete or not alike or is_finer("day", other.grain):
            continue
        ours, theirs = (exp.cast(trees.trusted(a.sql), "DATE") for a in (axis, other))
        apart = exp.Abs(this=exp.DateDiff(this=theirs, expression=ours, unit=exp.var("day")))
        differing = trees.count(exp.GT(this=apart.copy(), expression=trees.literal(0)))
        rows, most = reading.query(trees.select(table, differing, exp.Max(this=apart))).iloc[0]
        if rows and most == 1:
            reading.note("axes_disagree", used=axis.label, other=other.label, rows=int(rows))
