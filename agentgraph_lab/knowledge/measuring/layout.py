"""Telling a pre-aggregated table from a table of events."""

from math import prod

from agentgraph_lab.knowledge.measuring.dimensions import is_categorical, of_column
from agentgraph_lab.knowledge.schema import Column, Table
from agentgraph_lab.knowledge.sql import column, parse, select, sql
from agentgraph_lab.knowledge.units import GRAIN_SECONDS
from agentgraph_lab.sources.base import Source

MAX_ROWS = 5_000_000
MIN_DENSITY = 0.3
MIN_UNIQUE = 0.9
_GLANCE_ABOVE_ROWS, _GLANCED_COLUMNS = 20_000, 24


def is_panel(source: Source, table: Table) -> bool:
    """Whether the same combinations of dimensions recur at each time, with one row each.

    Its rows are then totals, and their number says nothing about sampling noise.
    """
    columns = list(table.columns.values())
    if not table.times or table.rows > MAX_ROWS:
        return False
    axis = table.times[0]
    dimensions = [c for c in columns if c.role == "dimension"]
    moments = prod(table.columns[name].distinct for name in axis.columns)
    if moments * prod(c.distinct + (c.nulls > 0) for c in dimensions) < table.rows * MIN_UNIQUE:
        # The known dimensions cannot tell the rows apart, so codes may be among the numbers.
        dimensions = [c for c in columns if is_categorical(c, table)]
    times = max(table.columns[name].distinct for name in axis.columns)
    widest = max((c.distinct for c in dimensions), default=1)
    room = moments * prod(c.distinct + 1 for c in dimensions)
    if widest * times * MIN_DENSITY > table.rows or room < table.rows * MIN_UNIQUE:
        return False
    if any(c.role == "id" for c in columns):
        return False
    # A weekday or an hour follows from the time, so it would split one series into several.
    keyed = [c for c in dimensions if of_column(c).kind == "column"]
    if _has_more_series(source, table, keyed, table.rows / (MIN_DENSITY * axis.moments)):
        return False
    each = sql("COUNT(DISTINCT $time)", time=parse(axis.sql))
    series = select(table.name, {"moments": each})
    keys = [column(c.name) for c in keyed]
    counts = {
        "series": sql("COUNT(*)"),
        "cells": sql("SUM(moments)"),
        "moments": select(table.name, {"moments": each}).subquery(),
    }
    tree = select("series", counts).with_("series", series.group_by(*keys))
    found = source.run(source.render(tree)).frame.iloc[0]
    # Events with a time of their own each would pass for one dense series, were they regular.
    span = (axis.last - axis.first).total_seconds() / GRAIN_SECONDS[axis.grain] + 1
    if found["series"] <= 3 and found["moments"] < MIN_DENSITY * span:
        return False
    dense = found["cells"] >= MIN_DENSITY * found["series"] * found["moments"]
    return bool(dense and found["cells"] >= MIN_UNIQUE * table.rows)


def _has_more_series(source: Source, table: Table, keys: list[Column], most: float) -> bool:
    """True only if that shows without reading the whole table, as it does for most events."""
    if any(key.distinct > most for key in keys):
        return True
    rows = 3 * round(most + 1)
    if not keys or table.rows < max(_GLANCE_ABOVE_ROWS, 4 * rows):
        return False
    # More columns can only give more series.
    keys = sorted(keys, key=lambda key: -key.distinct)[:_GLANCED_COLUMNS]
    head = select(table.name, {key.name: column(key.name) for key in keys}).limit(rows)
    series = select("head", {key.name: column(key.name) for key in keys}).distinct()
    series = series.from_(head.subquery("head"))
    tree = select("series", {"series": sql("COUNT(*)")}).from_(series.subquery("series"))
    return bool(source.run(source.render(tree)).frame["series"].iloc[0] > most)
