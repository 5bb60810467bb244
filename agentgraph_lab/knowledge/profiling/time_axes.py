"""A table's time axes, likeliest first, and the columns that only restate one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.domain import Role
from agentgraph_lab.knowledge.profiling.column_facts import Facts
from agentgraph_lab.knowledge.profiling.table_reader import TableReader, column, count_rows
from agentgraph_lab.knowledge.profiling.time_spellings import (
    Candidate,
    Unit,
    calendar_unit,
    candidates,
)
from agentgraph_lab.knowledge.schema import Grain, TimeAxis
from agentgraph_lab.sources.names import words
from agentgraph_lab.sources.render import to_sql

# Beginnings of words that name the event that a row records, something later, or an attribute.
_EVENT = (
    *("order", "creat", "open", "invoice", "transaction", "event", "sale", "sold", "purchas"),
    *("start", "book", "pickup", "placed", "posted", "occur", "visit"),
)
_NEUTRAL = ("date", "time", "timestamp", "datetime", "day", "month", "year", "ts", "dt", "period")
_AFTERWARDS = (
    *("ship", "clos", "updat", "modif", "deliver", "resolv", "end", "due", "expir", "cancel"),
    *("return", "refund", "last", "load", "ingest", "dropoff", "complet", "requir", "paid"),
)
_ATTRIBUTE = ("birth", "dob", "born", "built", "founded", "model", "signup", "regist", "hire")
_MOSTLY = 0.9
_MOST_GROUPED = 200_000


@dataclass(frozen=True)
class _Measured:
    axis: TimeAxis
    expression: exp.Expr
    rows: int


def find_time_axes(
    reader: TableReader, facts: Mapping[str, Facts]
) -> tuple[tuple[TimeAxis, ...], dict[str, Role]]:
    """The axes, and the roles of the columns that make or restate them."""
    measured = [found for c in candidates(facts) if (found := _measure(reader, c, facts))]
    measured.sort(key=lambda found: _unlikeliness(found, reader.rows))
    # A year that describes a car or a person is no axis where there is a real one.
    finer = [found for found in measured if not _is_lone_year(found.axis, facts)]
    measured = finer or measured
    if not measured:
        return (), {}
    restating = _restating_columns(reader, facts, measured[0])
    kept = [
        found.axis
        for found in measured
        if found is measured[0] or not restating.issuperset(found.axis.columns)
    ]
    roles: dict[str, Role] = dict.fromkeys(restating, "time_part")
    for axis in kept:
        is_split = len(axis.columns) > 1 or _is_lone_year(axis, facts)
        roles |= dict.fromkeys(axis.columns, "time_part" if is_split else "time")
    return tuple(kept), roles


def dates_an_event(axis: TimeAxis) -> bool:
    """As against a birthday or the year of a model, which date nothing that refers to the row."""
    parts = [word for name in axis.columns for word in words(name)]
    described = any(word.startswith((*_ATTRIBUTE, "launch", "releas", "join")) for word in parts)
    return not described and axis.grain != "year"


def _is_lone_year(axis: TimeAxis, facts: Mapping[str, Facts]) -> bool:
    return len(axis.columns) == 1 and facts[axis.columns[0]].is_whole_within(1000, 9999)


def _measure(
    reader: TableReader, candidate: Candidate, facts: Mapping[str, Facts]
) -> _Measured | None:
    expression = candidate.expression
    used = [facts[name] for name in candidate.columns]
    try:
        days = _days(reader, expression, used)
    except QueryError:
        if isinstance(expression, exp.Column):
            raise
        # A few impossible dates, such as 30 February, leave their rows without a time.
        expression = exp.Try(this=expression)
        days = _days(reader, expression, used)
    if days["rows"].sum() < min(found.present for found in used) / 2:
        return None
    *others, last_name = candidate.columns
    axis = TimeAxis(
        label=f"{', '.join(others)} and {last_name}" if others else last_name,
        sql=to_sql(expression),
        columns=candidate.columns,
        first=days["first"].min().to_pydatetime(),
        last=days["last"].max().to_pydatetime(),
        grain=_grain(days),
        moments=int(days["moments"].sum()),
    )
    return _Measured(axis, expression, int(days["rows"].sum()))


def _days(reader: TableReader, expression: exp.Expr, used: list[Facts]) -> pd.DataFrame:
    """One row for each day: its first and last time, and its largest minute and second."""
    if isinstance(expression, exp.Column) and (known := _known_days(used[0])) is not None:
        return known
    first = exp.Literal.number(1)
    # Grouping by time first spares most of the work, unless there are very many distinct times.
    if is_grouped := max(found.distinct for found in used) <= _MOST_GROUPED:
        times = reader.select(exp.alias_(expression, "t"), count_rows().as_("n")).group_by(first)
    else:
        times = reader.select(exp.alias_(expression, "t"), first.as_("n"))
    time = exp.cast(column("t"), "timestamp")
    query = exp.select(
        exp.alias_(exp.cast(column("t"), "date"), "day"),
        exp.alias_(exp.Min(this=time.copy()), "first"),
        exp.alias_(exp.Max(this=time.copy()), "last"),
        exp.alias_(exp.Max(this=exp.Minute(this=time.copy())), "minute"),
        exp.alias_(exp.Max(this=exp.Second(this=time.copy())), "second"),
        exp.alias_(exp.Sum(this=column("n")), "rows"),
        exp.alias_(count_rows() if is_grouped else exp.Min(this=column("n")), "moments"),
    )
    query = query.from_(times.subquery("times")).group_by(first).order_by("1")
    return reader.run(query).dropna()


def _known_days(facts: Facts) -> pd.DataFrame | None:
    """With no query, if all the times are listed or those that are show the finest grain."""
    counts = facts.counts
    if not facts.complete:
        if not any(time.second for time in counts):
            return None
        counts = dict.fromkeys([*counts, facts.maximum], 0) | {facts.minimum: facts.present}
    ordered = sorted(counts)
    times, rows = pd.DatetimeIndex(ordered), [counts[time] for time in ordered]
    days, starts, moments = np.unique(times.normalize(), return_index=True, return_counts=True)
    return pd.DataFrame(
        {
            "day": days,
            "first": times[starts],
            "last": times[starts + moments - 1],
            "minute": np.maximum.reduceat(times.minute.to_numpy(), starts),
            "second": np.maximum.reduceat(times.second.to_numpy(), starts),
            "rows": np.add.reduceat(rows, starts),
            "moments": moments,
        }
    )


def _grain(days: pd.DataFrame) -> Grain:
    if days["second"].any():
        return "second"
    if days["minute"].any():
        return "minute"
    if (days["last"] != days["day"]).any():
        return "hour"
    dates = pd.DatetimeIndex(days["day"])
    if dates.is_year_start.all() or (len(dates) > 1 and dates.is_year_end.all()):
        return "year"
    if len(dates) == 1:
        return "month" if dates.is_month_start.all() else "day"
    if dates.is_quarter_start.all() or dates.is_quarter_end.all():
        return "quarter"
    if dates.is_month_start.all() or dates.is_month_end.all():
        return "month"
    if len(dates) > 2 and dates.day.nunique() == 1:
        return "month"
    gaps = np.diff(dates) // np.timedelta64(1, "D")
    return "week" if gaps.min() == 7 and not (gaps % 7).any() else "day"


def _unlikeliness(found: _Measured, rows: int) -> tuple[bool, ...]:
    parts = words(found.axis.columns[0])
    is_afterwards = any(word.startswith(_AFTERWARDS) for word in parts)
    is_event = any(word.startswith(_EVENT) for word in parts) or set(parts) <= set(_NEUTRAL)
    return (
        found.axis.first == found.axis.last,
        any(word.startswith(_ATTRIBUTE) for word in parts),
        found.rows < _MOSTLY * rows,
        is_afterwards,
        found.axis.grain in ("week", "month", "quarter", "year"),
        not is_event,
        found.axis.grain in ("quarter", "year"),
        found.rows < rows,
    )


def _restating_columns(
    reader: TableReader, facts: Mapping[str, Facts], main: _Measured
) -> set[str]:
    """Columns named like a calendar unit that change only as that unit of the main axis does."""
    units = {
        name: named[0]
        for name, found in facts.items()
        if name not in main.axis.columns and found.counts and (named := calendar_unit(name))
    }
    if not units:
        return set()
    day = exp.cast(main.expression, "date")
    ends = [end(this=column(name)) for name in units for end in (exp.Min, exp.Max)]
    query = reader.select(day, *ends).group_by("1").order_by("1")
    frame = reader.run(query)
    frame = frame[frame.iloc[:, 0].notna()]
    restating = set()
    for place, (name, unit) in enumerate(units.items()):
        days = frame.iloc[:, [0, 2 * place + 1, 2 * place + 2]].dropna()
        if _follows(days.set_axis(["day", "low", "high"], axis=1), unit):
            restating.add(name)
    return restating


def _follows(days: pd.DataFrame, unit: Unit) -> bool:
    if days.empty or (days["low"] == days["high"]).mean() < _MOSTLY:
        return False
    dates, values = days["day"].dt, days["low"]
    if unit == "day":
        same = (values == dates.day) | (values == dates.day_of_year) | (values == days["day"])
        return bool(same.mean() >= _MOSTLY)
    if values.dtype.kind == "f" and (values % 1).any():
        return False
    # Fiscal years and weeks that start on Sunday change on other days, but no more often.
    changes = (values.to_numpy()[1:] != values.to_numpy()[:-1]).sum()
    span = dates.to_period(unit[0].upper()).astype("int64")
    return bool(changes <= span.max() - span.min() + 1)
