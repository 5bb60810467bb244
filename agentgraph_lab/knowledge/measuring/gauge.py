"""A workspace's metric as a series over time, overall and in each segment of its table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.causes import longest_lag, metric_of, name_column, upstream_of
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.measuring.comparison import Comparison
from agentgraph_lab.knowledge.measuring.dimensions import Dimension, is_categorical, of_column
from agentgraph_lab.knowledge.schema import Schema, Table
from agentgraph_lab.knowledge.sql import column, parse, select, sql, union_all
from agentgraph_lab.knowledge.units import GRAIN_SECONDS, unit_around

# Some values of each of some columns, as text.
Within = Mapping[str, Sequence[str | None]]

HISTORY_BUCKETS = {"minute": 240, "hour": 336, "day": 182, "week": 52, "month": 36}
MOST_DIMENSIONS = 10
MOST_SEGMENTS = 1_000
MOST_ROWS = 600_000
# The `dimension` and `segment` of the rows that hold the overall value.
ALL_ROWS = "(all)"
# The column that names a segment which is only an id. It is there when some segment has a name.
NAME = "segment_name"
_OWN_COLUMNS = ("bucket", "dimension", "segment", NAME)


class Gauge(Comparison):
    """It covers the goal's periods, the lags upstream, and enough history to know what is usual."""

    def __init__(self, name: str, table: Table, goal: Goal, schema: Schema, domain: Domain) -> None:
        self.name, self.metric = name, table.metrics[name]
        symptom = metric_of(goal, schema[goal.table])
        self.is_symptom = symptom == self.metric
        dated = (axis for axis in table.times if self.metric.time in (*axis.columns, axis.sql))
        time = goal.params["time"] if self.is_symptom else next(dated, table.times[0]).sql
        params = {key: goal.params[key] for key in ("period", "baseline")}
        super().__init__(
            replace(goal, params=params | {"metric": self.metric.sql, "time": time}), table
        )
        self.asked = goal.params.get("dimensions") if self.is_symptom else None
        self._causes = [table.metrics[m] for m in upstream_of(domain, name) if m in table.metrics]
        start, end = self.spans["current"]
        history = timedelta(seconds=HISTORY_BUCKETS.get(self.unit, 12) * GRAIN_SECONDS[self.unit])
        lag = timedelta(longest_lag(domain, symptom.name if symptom else name))
        first = start - max(history, 3 * (end - start)) - lag
        self.spans["history"] = (unit_around(first, self.unit)[0], end)

    @property
    def value_column(self) -> str:
        return f"{self.name}_" if self.name.lower() in _OWN_COLUMNS else self.name

    @property
    def weight_column(self) -> str:
        return f"{self.name}_weight"

    @property
    def weight(self) -> exp.Expr:
        """What a bucket's value stands on, so that buckets can be put together again."""
        measure = self.measure
        if measure.weight is not None:
            return sql("SUM($weight)", weight=measure.weight)
        skips_nulls = isinstance(measure.aggregate, exp.Avg) and measure.shape == "mean"
        return sql("COUNT($x)", x=measure.aggregate.this) if skips_nulls else sql("COUNT(*)")

    def is_defined_by(self, name: str) -> bool:
        """Within one value of such a column, the metric says nothing."""
        return name.lower() in self.measure.columns

    @cached_property
    def dimensions(self) -> dict[str, Dimension]:
        """The table's columns that name entities or groups, its own before those it joins."""
        table = self.table
        # A flag that one of its causes counts is that cause, and no place for it to be in.
        counted = {c.name.lower() for m in self._causes for c in parse(m.sql).find_all(exp.Column)}
        usable = [
            known
            for known in table.columns.values()
            if is_categorical(known, table) and not (known.flag and known.name.lower() in counted)
            if 1 < known.distinct + bool(known.nulls) <= MOST_SEGMENTS
            if of_column(known).kind == "column"
        ]
        if self.asked:
            names = {
                found.name for text in self.asked for found in parse(text).find_all(exp.Column)
            }
            usable = [known for known in table.columns.values() if known.name in names]
        usable = [known for known in usable if not self.is_defined_by(known.name)]
        # Flags mostly record outcomes, so they give way first.
        usable.sort(key=lambda known: (known.flag, known.reach is not None))
        found, buckets, rows = {}, len(self.buckets("history")), 0
        for known in usable[:MOST_DIMENSIONS]:
            size = min(known.distinct * buckets, table.rows)
            if rows + size <= MOST_ROWS:
                found[known.name], rows = of_column(known), rows + size
        return found

    def among(self, within: Within) -> list[exp.Expr]:
        return [of_column(self.table.columns[name]).among(texts) for name, texts in within.items()]


def series_query(gauges: Sequence[Gauge], conditions: Sequence[exp.Expr]) -> exp.Query:
    """Metrics of one table and time: a row for each bucket, then for each segment and bucket."""
    first = gauges[0]
    assert first.time is not None
    dimensions = {name: d for gauge in gauges for name, d in gauge.dimensions.items()}
    figures = {}
    for gauge in gauges:
        figures[gauge.value_column] = gauge.measure.aggregate
        if not gauge.measure.is_total:
            figures[gauge.weight_column] = gauge.weight
    used = [c.name for tree in (first.time, *figures.values()) for c in tree.find_all(exp.Column)]
    table = first.table
    named = {n: c.name for n in dimensions if (c := name_column(table.columns[n], table))}
    kept = {name.lower(): name for name in (*used, *dimensions, *named.values())}.values()
    rows = select(first.table.name, {name: column(name) for name in kept})
    rows = rows.where(*first.between(first.spans["history"]).flatten(), *conditions)
    source = "checked_rows"

    def naming(name: str | None) -> dict[str, exp.Expr]:
        called = sql("MAX($x)", x=column(named[name])) if name in named else exp.null()
        return {NAME: sql("CAST($x AS TEXT)", x=called)} if named else {}

    def by(name: str | None) -> exp.Select:
        segment = sql("CAST($x AS TEXT)", x=column(name)) if name else exp.convert(ALL_ROWS)
        keys = {
            "dimension": exp.convert(name or ALL_ROWS),
            "segment": segment,
            "bucket": first.bucket,
        }
        grouped = ("2", "3") if name else ("3",)
        return select(source, keys | figures | naming(name)).group_by(*grouped)

    # The figure for all buckets together is there even when an edit leaves no rows, as leaving out
    # a segment's only supplier does.
    whole = {"dimension": exp.convert(ALL_ROWS), "segment": exp.convert(ALL_ROWS)}
    all_time = select(source, whole | {"bucket": exp.null()} | figures | naming(None))
    tree = union_all([by(None), *map(by, dimensions), all_time])
    tree = tree.with_(source, as_=rows, materialized=table.materialized)
    return tree.order_by(sql("1"), sql("2"), sql("3"))
