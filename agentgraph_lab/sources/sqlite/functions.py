"""DuckDB's functions that SQLite lacks. Times are ISO text, with a space before the clock."""

import calendar
import math
import re
import sqlite3
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
from dateutil.relativedelta import relativedelta

_EPOCH = datetime(1970, 1, 1)
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SPANS = {
    unit: timedelta(**{f"{unit}s": 1}) for unit in ("week", "day", "hour", "minute", "second")
}
_SPANS |= {"millisecond": timedelta(milliseconds=1), "microsecond": timedelta(microseconds=1)}

TIME_PARTS: dict[str, Callable[[datetime], Any]] = {
    "year": lambda time: time.year,
    "isoyear": lambda time: time.isocalendar().year,
    "quarter": lambda time: (time.month + 2) // 3,
    "month": lambda time: time.month,
    "week": lambda time: time.isocalendar().week,
    "day": lambda time: time.day,
    "dayofyear": lambda time: time.timetuple().tm_yday,
    "dayofweek": lambda time: time.isoweekday() % 7,
    "isodow": lambda time: time.isoweekday(),
    "hour": lambda time: time.hour,
    "minute": lambda time: time.minute,
    "second": lambda time: time.second,
    "epoch": lambda time: (time - _EPOCH).total_seconds(),
    "dayname": lambda time: calendar.day_name[time.weekday()],
    "monthname": lambda time: calendar.month_name[time.month],
}


def install_functions(connection: sqlite3.Connection) -> None:
    for name, function in _SCALARS.items():
        connection.create_function(name, -1, _null_safe(function), deterministic=True)
    for name, (least, statistic) in _STATISTICS.items():
        connection.create_window_function(name, -1, _aggregate(least, statistic))
    for name, pick in (("arg_max", max), ("arg_min", min)):
        connection.create_aggregate(name, 2, _value_at(pick))
    connection.create_function("concat_ws", -1, _joined, deterministic=True)


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=None)


def _truncate(unit: str, text: str) -> datetime:
    time = _time(text)
    if months := _MONTHS.get(unit):
        return datetime(time.year, (time.month - 1) // months * months + 1, 1)
    # The first day of year 1 is a Monday, so weeks counted from it are ISO weeks.
    return time - (time - datetime.min) % _SPANS[unit]


def _difference(unit: str, start: str, end: str) -> int:
    """Boundaries crossed, except that weeks are whole runs of seven days."""
    if unit == "week":
        return int(_difference("day", start, end) / 7)
    first, last = _truncate(unit, start), _truncate(unit, end)
    if months := _MONTHS.get(unit):
        return ((last.year - first.year) * 12 + last.month - first.month) // months
    return (last - first) // _SPANS[unit]


def _add(text: str, amount: float, unit: str) -> datetime:
    if months := _MONTHS.get(unit):
        return _time(text) + relativedelta(months=int(amount) * months)
    return _time(text) + float(amount) * _SPANS[unit]


def _make_timestamp(*parts: Any) -> datetime:
    if len(parts) == 1:
        return _EPOCH + timedelta(microseconds=parts[0])
    return datetime(*parts[:5]) + timedelta(seconds=parts[5])


def _as_integer(value: Any) -> int:
    if isinstance(value, str) and value.lower().startswith("0x"):
        return int(value, 16)
    return value if isinstance(value, int) else round(float(value))


def _extract(text: str, pattern: str, group: int) -> str:
    found = re.search(pattern, text)
    return found[group] or "" if found else ""


def _split_part(text: str, mark: str, place: int) -> str:
    parts = text.split(mark)
    return parts[place - (place > 0)] if 0 < abs(place) <= len(parts) else ""


def _joined(mark: str, *parts: Any) -> str:
    return mark.join(str(part) for part in parts if part is not None)


def _value_at(pick: Callable[..., Any]) -> Any:
    class Aggregate:
        best: tuple[Any, Any] | None = None

        def step(self, value: Any, key: Any) -> None:
            if value is not None and key is not None:
                self.best = pick(self.best or (key, value), (key, value), key=lambda pair: pair[0])

        def finalize(self) -> Any:
            return self.best and self.best[1]

    return Aggregate


def _part(extract: Callable[[datetime], Any]) -> Callable[[str], Any]:
    return lambda text: extract(_time(text))


_SCALARS: dict[str, Callable[..., Any]] = {
    **{name: _part(extract) for name, extract in TIME_PARTS.items()},
    "date_trunc": lambda unit, text: str(_truncate(unit.lower(), text)),
    "date_diff": lambda unit, start, end: _difference(unit.lower(), start, end),
    "add_interval": lambda text, amount, unit: str(_add(text, amount, unit.lower())),
    "make_date": lambda *parts: str(date(*parts)),
    "make_timestamp": lambda *parts: str(_make_timestamp(*parts)),
    "format_time": lambda text, pattern: _time(text).strftime(pattern),
    "as_date": lambda text: str(_time(text).date()),
    "as_timestamp": lambda text: str(_time(text)),
    "as_integer": _as_integer,
    "as_float": float,
    "as_text": str,
    "regexp_matches": lambda text, pattern: re.search(pattern, text) is not None,
    "regexp_extract": _extract,
    "regexp_replace": lambda text, old, new, how: re.sub(old, new, text, count=int("g" not in how)),
    "split_part": _split_part,
    # SQLite's LOWER and UPPER know only the letters of ASCII.
    "casefold": lambda value: str(value).lower(),
    "capitals": lambda value: str(value).upper(),
    # SQLite's % cuts the fractions off first.
    "remainder": math.fmod,
    # Its own give just under 3 for a thousand.
    "log10": math.log10,
    "log2": math.log2,
    "floor": lambda value: float(math.floor(value)),
    "ceil": lambda value: float(math.ceil(value)),
}


def _null_safe(function: Callable[..., Any]) -> Callable[..., Any]:
    """NULL for NULL and for bad input, as SQLite's own functions give. Columns repeat values."""

    @lru_cache(maxsize=16_384, typed=True)
    def call(*arguments: Any) -> Any:
        if None in arguments:
            return None
        try:
            return function(*arguments)
        except (ValueError, TypeError, OverflowError):
            return None

    return call


# The fewest values that a statistic needs, and the statistic.
_STATISTICS: dict[str, tuple[int, Callable[..., Any]]] = {
    "median": (1, np.median),
    "quantile_cont": (1, np.quantile),
    "quantile_disc": (1, lambda values, share: np.quantile(values, share, method="inverted_cdf")),
    "stddev": (2, lambda values: np.std(values, ddof=1)),
    "stddev_samp": (2, lambda values: np.std(values, ddof=1)),
    "stddev_pop": (1, np.std),
    "variance": (2, lambda values: np.var(values, ddof=1)),
    "var_pop": (1, np.var),
}


def _aggregate(least: int, statistic: Callable[..., Any]) -> Any:
    class Aggregate:
        def __init__(self) -> None:
            self.values: list[float] = []
            self.settings: tuple[float, ...] = ()

        def step(self, value: float | None, *settings: float) -> None:
            self.settings = settings
            if value is not None:
                self.values.append(value)

        def inverse(self, value: float | None, *settings: float) -> None:
            if value is not None:
                self.values.remove(value)

        def value(self) -> Any:
            enough = len(self.values) >= least
            return statistic(self.values, *self.settings).item() if enough else None

        finalize = value

    return Aggregate
