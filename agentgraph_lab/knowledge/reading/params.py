"""Checks the `params` that override a reading."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.moments import Clock
from agentgraph_lab.knowledge.reading.periods import When, read_periods
from agentgraph_lab.knowledge.reading.spans import Span
from agentgraph_lab.knowledge.reading.words import split
from agentgraph_lab.knowledge.schema import Table

KEYS = ("metric", "expected", "time", "period", "baseline", "dimensions", "where", "now")
_YEARS = range(1000, 9000)
_ISO = r"""['"]?([0-9]{4}-[0-9]{2}[-0-9T :.+Z]*?)['"]?"""
_PAIR = re.compile(rf"[(\[]?\s*{_ISO}\s*(?:,|\.\.)\s*{_ISO}\s*[)\]]?")


def check(params: Mapping[str, Any], keys: Sequence[str] = KEYS) -> None:
    for key, value in params.items():
        if key not in keys:
            near = trees.nearest(str(key), keys, limit=1, cutoff=75)
            hint = f"Did you mean {near[0]!r}?" if near else f"Parameters: {', '.join(keys)}."
            raise InputError(f"There is no parameter {key!r}. {hint}")
        wants_text = key in ("metric", "expected", "time", "where") and value is not None
        if wants_text and not (isinstance(value, str) and value.strip()):
            raise InputError(f"{key} must be a name or SQL, as text, not {value!r}.")
    if params.get("expected") is not None and params.get("baseline") is not None:
        raise InputError("Give either expected or baseline: each replaces the other.")


def moment(value: Any, key: str) -> datetime:
    """A zone-aware time keeps its wall clock, as the table's own times do."""
    try:
        if isinstance(value, str | date | np.datetime64) and re.search("[0-9]{4}", str(value)):
            stamp = pd.Timestamp(value).tz_localize(None)
            if stamp.year in _YEARS:
                return stamp.to_pydatetime(warn=False)
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{key} needs a date such as '2024-03-01', not {value!r}.")


def as_pair(value: Any, key: str) -> Span | None:
    """The span for a `(start, end)` pair, which the magic passes as text."""
    if isinstance(value, str) and (match := _PAIR.fullmatch(value.strip())):
        value = match.groups()
    if not isinstance(value, list | tuple):
        return None
    if len(value) != 2:
        raise InputError(f"{key} must be a label or a (start, end) pair, not {value!r}.")
    span = Span(moment(value[0], key), moment(value[1], key))
    if span.end <= span.start:
        raise InputError(f"{key} must end after it starts; its end is not included: {value!r}.")
    return span


def period(reading: Reading, value: Any, key: str, clock: Clock) -> When:
    span = as_pair(value, key)
    if isinstance(value, date | np.datetime64):
        start = moment(value, key)
        # A moment stands for the day, or the minute, that starts with it.
        units = ("day", "hour" if clock.grain == "hour" else "minute", "second")
        spans = [Span.around(start, unit) for unit in units]
        span = next((s for s in spans if s.start == start), spans[-1])
    if span is not None:
        return When(span.label, lambda _: span)
    is_label = isinstance(value, str | Integral | pd.Period)
    when = period_from_text(reading, str(value), clock) if is_label else None
    if when is None:
        raise InputError(
            f"{key} must be a label such as '2024-03', '2024-Q1' or 'last week', "
            f"or a (start, end) pair, not {value!r}."
        )
    return when


def period_from_text(reading: Reading, text: str, clock: Clock) -> When | None:
    """The period that the whole of a text names."""
    alone = replace(reading, words=split(text), notes=[], questions=[])
    found = read_periods(alone, clock)
    left = [t for t in alone.words.free() if t.key not in english.FILLER and t.kind != "symbol"]
    if left or alone.questions or (found.period and found.baseline):
        return None
    return found.period or found.baseline


def aggregate(text: str, table: Table, key: str) -> trees.Tree | None:
    """The SQL aggregate in a text, or `None` when the text is a name."""
    if trees.spelled(text, table) or not re.search(r"[(+*/;]|\s-\s|(?i:^\s*select\s)", text):
        return None
    tree = trees.parse(text, table, key)
    if isinstance(tree, exp.Column):
        return None
    if not trees.is_aggregate(tree):
        raise InputError(f"{key} must be an aggregate such as SUM(x) / SUM(y), not {text!r}.")
    return tree


def condition(text: str, table: Table) -> trees.Tree:
    tree = trees.parse(text, table, "where")
    if not trees.is_condition(tree, table):
        raise InputError(f"where must be a condition on rows, such as x = 'a', not {text!r}.")
    return tree


def dimension_texts(value: Any, table: Table) -> list[str]:
    if isinstance(value, str):
        if trees.spelled(value, table):
            return [value]
        listing = value.strip()
        if listing[:1] + listing[-1:] in ("[]", "()"):
            listing = listing[1:-1]
        pieces = re.findall(r"""(?:"[^"]*"|'[^']*'|\((?:[^()]|\([^()]*\))*\)|[^,])+""", listing)
        value = [re.sub(r"^'(.*)'$", r"\1", piece.strip()) for piece in pieces]
    elif isinstance(value, pd.Index):
        value = list(value)
    if not isinstance(value, list | tuple) or not all(isinstance(v, str) and v for v in value):
        raise InputError(f"dimensions must be a list of names or SQL expressions, not {value!r}.")
    return list(value)
