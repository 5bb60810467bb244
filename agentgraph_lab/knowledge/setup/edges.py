"""Causal edges worth a person's look: from how metrics are made, and from which moves first."""

from collections.abc import Iterator
from itertools import permutations
from typing import Literal

import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.domain import CausalEdge
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.knowledge.setup.wording import rows_noun

_MOST_LEADS = 20
_RECENT_DAYS = 1_100
_DAILY = ("second", "minute", "hour", "day")


def likely_edges(survey: Survey) -> Iterator[CausalEdge]:
    yield from _from_history(survey)
    for table in survey.schema.values():
        if table.times:
            yield from _from_arithmetic(table)


def _from_arithmetic(table: Table) -> Iterator[CausalEdge]:
    parsed = {name: trees.parse(m.sql, table, name) for name, m in table.metrics.items()}
    for (cause, part), (effect, whole) in permutations(parsed.items(), 2):
        if not isinstance(whole, exp.Sum):
            continue
        columns = [table.columns[name] for name in trees.columns_in(whole)]
        if not columns or any(not isinstance(c.minimum, int | float) for c in columns):
            continue
        counts_rows = isinstance(part, exp.Count) and isinstance(part.this, exp.Star)
        if counts_rows and all(column.minimum >= 0 for column in columns):
            why = f"More {rows_noun(table.name)} add up to more."
        elif isinstance(whole.this, exp.Mul) and _is_factor(part, whole.this):
            why = f"{part.this.name} is a factor of it."
        else:
            continue
        yield CausalEdge(cause, effect, description=why)


def _is_factor(part: exp.Expr, product: exp.Mul) -> bool:
    return isinstance(part, exp.Sum | exp.Avg) and part.this in (product.left, product.right)


def _from_history(survey: Survey) -> Iterator[CausalEdge]:
    from agentgraph_lab.analysis.causal.lead_lag import precedences

    series = [frame for table in survey.schema.values() for frame in _daily(table, survey)]
    if not series:
        return
    daily = pd.concat(series, axis=1, sort=True).asfreq("D")
    for found in precedences(daily)[:_MOST_LEADS]:
        ahead = "a day" if found.days == 1 else f"{found.days} days"
        why = f"It moves {ahead} ahead (correlation {found.correlation:.2f}), which is no proof."
        sign: Literal["+", "-"] = "+" if found.correlation > 0 else "-"
        yield CausalEdge(found.first, found.then, sign, found.days, description=why)


def _daily(table: Table, survey: Survey) -> Iterator[pd.DataFrame]:
    """The table's metrics by day: one frame for each time axis that dates some."""
    for axis in table.times:
        metrics = {
            name: trees.parse(metric.sql, table, name)
            for name, metric in table.metrics.items()
            if (metric.time in axis.columns if metric.time else axis is table.times[0])
        }
        if metrics and axis.grain in _DAILY:
            day = trees.truncated(trees.trusted(axis.sql), "day")
            query = trees.select(table, day, *metrics.values()).where(day.is_(exp.Null()).not_())
            query = query.group_by(day).order_by(day.desc()).limit(_RECENT_DAYS)
            frame = survey.query(query)
            frame.index = pd.DatetimeIndex(pd.to_datetime(frame.pop("c0")))
            frame = frame[frame.index > frame.index.max() - pd.Timedelta(days=_RECENT_DAYS)]
            numbers = frame.set_axis(list(metrics), axis=1).apply(pd.to_numeric, errors="coerce")
            yield numbers.astype(float)
