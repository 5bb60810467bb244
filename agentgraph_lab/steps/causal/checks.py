"""The query that checks metrics over time, and its result as series."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.causal.shifts import WHOLE, Key, Panel
from agentgraph_lab.analysis.causal.usual import Calendar, Floats
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.causes import counterpart, home_of, metric_of
from agentgraph_lab.knowledge.measuring.gauge import ALL_ROWS, NAME, Gauge, Within, series_query
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import column
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps.context import Context

# After how many buckets a pattern may repeat, and how many in a row make an episode.
CYCLES = {"hour": 24, "day": 7, "month": 12, "quarter": 4}
EPISODES = {"minute": 11, "hour": 7, "day": 9, "week": 3}


def symptom_of(context: Context) -> str:
    def find() -> str:
        metric = metric_of(context.goal, context.schema[context.goal.table])
        if metric is None:
            raise InputError("A causal trace needs one of the workspace's metrics.")
        return metric.name

    return context.once("causal symptom", find)


def gauge_of(context: Context, metric: str) -> Gauge | None:
    def make() -> Gauge | None:
        table = home_of(context.schema, metric)
        if table is None:
            return None
        return Gauge(metric, table, context.goal, context.schema, context.domain)

    return context.once(("causal gauge", metric), make)


def query(
    context: Context, metrics: list[str] | None = None, within: Within | None = None
) -> exp.Query:
    """With no `metrics`, the one that was asked about."""
    table, within = context.table, within or {}
    gauges = [gauge_of(context, name) for name in metrics or [symptom_of(context)]]
    usable = [gauge for gauge in gauges if gauge and gauge.table.name == table.name]
    if len(usable) < len(gauges):
        raise InputError(
            f"`metrics` must be among those of {table.name}: {', '.join(table.metrics)}."
        )
    if any(
        name not in table.columns or not isinstance(v, list) or not v for name, v in within.items()
    ):
        raise InputError(f"`within` must give a list of values for columns of {table.name}.")
    conditions = [*filters_of(context, usable[0]), *usable[0].among(within)]
    return series_query(usable, list({to_sql(test): test for test in conditions}.values()))


def filters_of(context: Context, gauge: Gauge) -> Iterator[exp.Expr]:
    """The table's business rules, and each filter from downstream that means the same here."""
    table, goal = context.table, context.goal
    yield from _rules(table)
    asked = context.schema[goal.table]
    ruled = {to_sql(test) for test in _rules(asked)}
    for test in trees.conjuncts(trees.trusted(w)) if (w := goal.params.get("where")) else ():
        moved = None if to_sql(test) in ruled else _moved(test, asked, context)
        if moved and not _fixes(moved, gauge):
            yield moved
    for text in context.step.filters:
        setter = next(s for s in (*context.ancestors.values(), context.step) if text in s.filters)
        origin = context.schema[setter.lead.table or goal.table]
        for test in trees.conjuncts(trees.trusted(text)):
            if to_sql(test) not in ruled and (moved := _moved(test, origin, context)):
                yield moved


def _fixes(test: exp.Expr, gauge: Gauge) -> bool:
    """Whether a filter picks rows by the very outcome that a cause counts."""
    counts = gauge.measure.binary and not gauge.is_symptom
    return counts and any(gauge.is_defined_by(found.name) for found in test.find_all(exp.Column))


def _rules(table: Table) -> Iterator[exp.Expr]:
    for rule in table.rules:
        yield from trees.conjuncts(trees.parse(rule.where or "", table, "A business rule"))


def _moved(test: exp.Expr, origin: Table, context: Context) -> exp.Expr | None:
    spelt = {name.lower(): name for name in origin.columns}
    names = {
        found.name: counterpart(
            spelt.get(found.name.lower(), ""), origin, context.table, context.domain
        )
        for found in test.find_all(exp.Column)
    }
    if None in names.values():
        return None
    return test.transform(lambda n: column(names[n.name] or "") if isinstance(n, exp.Column) else n)


def panel_of(gauge: Gauge, frame: pd.DataFrame) -> Panel | None:
    """`None` when the result has no value within the table's own stretch of time."""
    starts, ends = _buckets(gauge)
    total = gauge.measure.is_total
    places = starts.get_indexer(pd.DatetimeIndex(pd.to_datetime(frame["bucket"])))
    values = pd.to_numeric(frame[gauge.value_column]).to_numpy(float, na_value=np.nan)
    given = 1 if total else pd.to_numeric(frame[gauge.weight_column]).fillna(0).to_numpy(float)
    weights = np.where(np.isfinite(values) & (places >= 0), np.maximum(given, 0), 0.0)
    # Where rows are events, a bucket without any has a total of zero.
    counted = np.full(len(starts), float(total and not gauge.table.panel))
    counted[places[weights > 0]] = float(total)
    series: dict[Key, tuple[Floats, Floats]] = {}
    groups = frame.reset_index(drop=True).groupby(["dimension", "segment"], dropna=False)
    numbers = groups.ngroup().to_numpy()
    by_group = np.argsort(numbers, kind="stable")
    dimensions, segments = frame["dimension"].array, frame["segment"].array
    for members in np.split(by_group, np.cumsum(np.bincount(numbers)))[:-1]:
        dimension, segment = dimensions[members[0]], segments[members[0]]
        rows = members[weights[members] > 0]
        key = WHOLE if dimension == ALL_ROWS else (dimension, None if pd.isna(segment) else segment)
        series[key] = np.zeros(len(starts)), counted.copy()
        series[key][0][places[rows]], series[key][1][places[rows]] = values[rows], weights[rows]
    order = [WHOLE[0], *gauge.dimensions]
    series = {key: series[key] for name in order for key in series if key[0] == name}
    if WHOLE not in series or not weights.any():
        return None
    lengths = (ends - starts).total_seconds().to_numpy() / 86_400 if total else None
    calendar = Calendar(CYCLES.get(gauge.unit, 1), EPISODES.get(gauge.unit, 1), lengths)
    return Panel(starts, ends, series, total, calendar)


def names_in(frame: pd.DataFrame) -> dict[Key, str]:
    """The names of the segments that are ids."""
    if NAME not in frame:
        return {}
    named = frame[["dimension", "segment", NAME]].dropna().drop_duplicates()
    return {(dimension, value): str(name) for dimension, value, name in named.to_numpy()}


def _buckets(gauge: Gauge) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """Those that the table covers. A total leaves out one that the data covers only in part."""
    starts = gauge.buckets("history")
    ends = pd.DatetimeIndex([gauge.bucket_end(start) for start in starts])
    if not gauge.axis or starts.empty:
        return starts, ends
    first, last = pd.Timestamp(gauge.axis.first), pd.Timestamp(gauge.axis.last)
    margin = (ends - starts) * (0.5 if gauge.measure.is_total and gauge.grain != gauge.unit else 0)
    covered = (ends - margin > first) & (starts + margin <= last)
    return starts[covered], ends[covered]
