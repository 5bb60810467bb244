"""How a column's rows are combined when a plain sum or average would mislead."""

from itertools import permutations
from math import prod

import numpy as np
import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Aggregate, Metric, aggregated
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.spans import is_finer
from agentgraph_lab.knowledge.schema import Column, Table, TimeAxis

_SAMPLE = 300
_MOST_PARTS = 30
_AGREEING = 0.98
# The share of accounts or products that a snapshot lists, at the least.
_RECURRING = 0.2
# Fractions, percentages, and rates per thousand.
_SCALES = (1, 100, 1000)
_EVERY = {"hour": "hourly", "day": "daily", "week": "weekly"}


def of_column(reading: Reading, name: str, aggregate: Aggregate | None = None) -> Metric:
    kind, table = aggregate.kind if aggregate else None, reading.table
    if kind in (None, "average") and (weighted := _weighted(reading, name)):
        return weighted
    if kind in (None, "sum", "count") and names.is_level(name) and table.times:
        axis = table.times[0]
        if _holds_snapshots(table, axis):
            each = "snapshot" if is_finer(axis.grain, "day") else axis.grain
            reading.note("level", column=name, unit=each)
            times = trees.count_distinct(trees.trusted(axis.sql))
            every = f" ({_EVERY[axis.grain]} average)" if axis.grain in _EVERY else ""
            label = labels.of_name(name) + every
            return Metric(trees.divided(trees.total(name), times), label)
        if kind is None and is_finer(axis.grain, "day"):
            # A running balance beside each event.
            aggregate = Aggregate("average")
    if kind is None and _is_fraction(table.columns[name]):
        aggregate = Aggregate("average")
    unsure = aggregate is None and names.adds_up(name) and not names.is_flow(name)
    if unsure and _is_one_series(table) and not reading.words.has(("much",)):
        # Twelve readings of a level have no total, while a flow has an average too.
        reading.note("series_averaged", column=name)
        aggregate = Aggregate("average")
    return aggregated(aggregate, trees.column(name), name, names.adds_up(name) or kind == "count")


def _is_one_series(table: Table) -> bool:
    """Whether the table holds only figures, and one row for each day, week, month or quarter."""
    if not table.times or table.times[0].grain not in ("day", "week", "month", "quarter"):
        return False
    times = prod(table.columns[name].distinct for name in table.times[0].columns)
    others = (c for c in table.columns.values() if c.name not in table.times[0].columns)
    return times >= table.rows and all(map(names.is_numeric, others))


def _holds_snapshots(table: Table, axis: TimeAxis) -> bool:
    """Whether the same things are listed again at each time."""
    if table.panel or names.stems(axis.label) & {"snapshot", "asof", "as"}:
        return True
    kinds = [c.distinct for c in table.columns.values() if c.role == "dimension" and not c.flag]
    each_time = table.rows / max(table.columns[name].distinct for name in axis.columns)
    recur = _RECURRING * max(kinds, default=1) <= each_time <= prod(kinds)
    listed_once = any(column.role == "id" for column in table.columns.values())
    return recur and not listed_once and not is_finer(axis.grain, "day")


def _is_fraction(column: Column) -> bool:
    within = column.type == "float" and 0 <= (column.minimum or 0) < (column.maximum or 0) <= 1
    counted = names.stems(column.name) & (english.AMOUNTS | english.LEVELS | {"actual", "total"})
    return within and not counted and column.distinct > 2


def _weighted(reading: Reading, name: str) -> Metric | None:
    """The ratio of totals, for a column that is the ratio of two others in each row."""
    table = reading.table
    fraction = _is_fraction(table.columns[name])
    if names.adds_up(name) and not (fraction or names.stems(name) & english.MAYBE_RATIOS):
        return None
    # A plan for the rate itself can only be compared with the rate as it is listed.
    if any(names.is_plan(n) and names.stems(name) <= names.stems(n) for n in table.columns):
        return None
    parts = [n for n in names.quantities(table) if n != name and names.adds_up(n)][:_MOST_PARTS]
    if len(parts) < 2:
        return None
    sample = trees.select(table, *map(trees.column, [name, *parts]))
    nonzero = exp.NEQ(this=trees.column(name), expression=trees.literal(0))
    frame = reading.query(sample.where(nonzero).limit(_SAMPLE)).set_axis([name, *parts], axis=1)
    frame = frame.astype(float)
    if frame[name].nunique() < 3:
        return None
    slack = _rounding(frame[name])
    for top, bottom in permutations(parts, 2):
        ratio = (frame[top] / frame[bottom]).to_numpy()
        for rest, values in ((False, ratio), (True, 1 - ratio)):
            for scale in _SCALES:
                if _agree(frame[name].to_numpy(), values * scale, slack):
                    tree = _ratio(top, bottom, rest, scale)
                    reading.note("weighted", column=name, ratio=labels.formula(tree))
                    return Metric(tree, labels.of_name(name))
    return None


def _rounding(values: "pd.Series[float]") -> float:
    digits = next((d for d in range(7) if np.allclose(values, values.round(d), 0, 1e-9)), 7)
    return min(0.51 * 10.0**-digits, float(values.std()) / 2)


def _agree(listed: np.ndarray, computed: np.ndarray, slack: float) -> bool:
    known = np.isfinite(computed)
    close = np.isclose(computed[known], listed[known], rtol=0.002, atol=slack)
    return bool(known.sum() >= 3 and close.mean() >= _AGREEING)


def _ratio(top: str, bottom: str, rest: bool, scale: int) -> trees.Tree:
    """`rest` gives what is left of the whole, as a margin is."""
    amount = trees.difference(bottom, top) if rest else trees.total(top)
    return trees.divided(trees.scaled(amount, scale), trees.total(bottom))
