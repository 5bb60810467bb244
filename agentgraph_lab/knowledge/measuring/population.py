"""The rows of one stretch of time, as `compare` and `drivers` cut them up and sum them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.measuring.comparison import Comparison
from agentgraph_lab.knowledge.measuring.dimensions import (
    Dimension,
    distinctly_named,
    is_categorical,
    natural_dimensions,
    requested_dimension,
)
from agentgraph_lab.knowledge.measuring.measure import Measure, take_apart
from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.schema import Grain, Table
from agentgraph_lab.knowledge.sql import parse, select, sql
from agentgraph_lab.knowledge.units import GRAIN_SECONDS

MOST_LEVELS = 150
MOST_FACTORS = 36
# The unit within which rows may move together, for data that spans up to so many days.
_UNITS: tuple[tuple[float, Grain], ...] = (
    (0.25, "minute"),
    (4, "hour"),
    (180, "day"),
    (1300, "week"),
)
_OWN_COLUMNS = ("side", "factor", "level", "held", "held_level")


class Population:
    """`side` is the group that a row is in, within which distinct values are counted."""

    def __init__(
        self, goal: Goal, table: Table, filters: Sequence[str], side: exp.Expr | None = None
    ) -> None:
        self.goal, self.table = goal, table
        self._frame = Comparison(goal, table, filters)
        self.time = self._frame.time
        self.measure: Measure = take_apart(goal.params["metric"], table, side)

    @cached_property
    def days(self) -> float:
        axis = self._frame.axis
        span = self._frame.spans.get("current") or (axis and (axis.first, axis.last))
        return (span[1] - span[0]).total_seconds() / GRAIN_SECONDS["day"] if span else 30

    @cached_property
    def unit(self) -> Grain:
        fitting: Grain = next((unit for most, unit in _UNITS if self.days <= most), "month")
        return max(fitting, self._frame.grain, key=GRAIN_SECONDS.__getitem__)

    @property
    def bucket(self) -> dict[str, exp.Expr]:
        """The column that dates a row's cluster, if the table has a time."""
        if self.measure.averaged and self.measure.measured:
            return {"bucket": self.measure.measured}
        if self.time is None:
            return {}
        return {"bucket": sql(f"DATE_TRUNC('{self.unit}', $time)", time=self.time)}

    @property
    def is_percentage(self) -> bool:
        """Whether values from 0 to 1 are best read as percentages."""
        worded = english.RATES.intersection(names.parts(self.goal.labels["metric"]))
        averaged = self.measure.shape in ("mean", "ratio")
        return averaged and bool(self.measure.binary or worded or self.is_ratio_of_counts)

    @property
    def is_ratio_of_counts(self) -> bool:
        whole = all(self.table.columns[name].type == "integer" for name in self.metric_columns)
        return self.measure.shape == "ratio" and whole and len(self.metric_columns) == 2

    @property
    def metric_columns(self) -> list[str]:
        return [name for name in self.table.columns if name.lower() in self.measure.columns]

    def sounds_like_metric(self, name: str) -> bool:
        """As net_price does beside list_price, and churn_reason beside churned."""
        telling = (
            {part for own in self.metric_columns for part in names.parts(own)}
            - english.SILENT_PARTS
            - {"time", "date"}
        )
        return any(names.shares_root(part, name) for part in telling)

    def factor(self, text: str) -> Dimension:
        """A column or an expression that the user named."""
        found, tree = requested_dimension(text, self.table), trees.trusted(text)
        known = self.table.columns.get(found.key)
        if known and found.kind == "column" and not is_categorical(known, self.table):
            # Left whole, a measure with few rows would have one level for each of them.
            found = next((f for f in self._natural(set()) if f.key == known.name), found)
        if known or found.kind != "column":
            return found
        if isinstance(tree, exp.Monthname):
            return _month(tree.this)
        is_test = isinstance(tree, exp.Predicate | exp.Connector | exp.Not)
        name = labels.in_words(tree)
        return replace(found, name=name, key=name, type="boolean" if is_test else "other")

    def factors(self, spent: Iterable[str] = ()) -> list[Dimension]:
        """Those that the goal asks for, or else all that the table offers but the `spent`."""
        if asked := self.goal.params.get("dimensions"):
            return [self.factor(text) for text in asked]
        found = self._natural(self.measure.columns | {name.lower() for name in spent})
        return [factor for factor in found if factor.size <= MOST_LEVELS][:MOST_FACTORS]

    def _natural(self, spent: set[str]) -> list[Dimension]:
        seconds = GRAIN_SECONDS[self._frame.grain]
        hours = seconds <= GRAIN_SECONDS["hour"] and self.days >= 2
        weekdays = seconds <= GRAIN_SECONDS["day"] and self.days >= 14
        # The measures of a pre-aggregated table, its spend or price, are factors here too.
        table = replace(self.table, panel=False)
        found = natural_dimensions(table, self.time, spent, hours=hours, weekdays=weekdays)
        taken = any(factor.key.lower() == "month" for factor in found)
        if self.time and self.days >= 90 and seconds <= GRAIN_SECONDS["month"] and not taken:
            found.append(_month(self.time))
        return found

    def rows(self, columns: Mapping[str, exp.Expr], *conditions: exp.Expr) -> exp.Select:
        """The given columns of each row in scope, and what it adds to the metric."""
        parts = {"amount": self.measure.amount, "weight": self.measure.weight}
        amounts = {name: part for name, part in parts.items() if part is not None}
        tree = select(self.table.name, {**columns, **amounts})
        return tree.where(*self._frame.scope(), *conditions)

    def sums(self) -> dict[str, exp.Expr]:
        """Aggregates over `rows`, from which a value and its error can be had."""
        if self.measure.amount is None:
            return {"row_count": sql("COUNT(*)")}
        shapes = {
            "row_count": "COUNT(*)" if self.measure.weight else "COUNT(amount)",
            "total": "SUM(amount)",
            "squares": "SUM(amount * amount)",
        }
        if self.measure.weight:
            shapes["weight"] = "SUM(weight)"
            shapes["products"] = "SUM(amount * weight)"
            shapes["weight_squares"] = "SUM(weight * weight)"
        return {name: sql(shape) for name, shape in shapes.items()}

    def condition(self, *conditions: exp.Expr) -> str:
        """Selects the source rows behind a finding."""
        return exp.and_(*self._frame.scope(), *conditions or [exp.true()]).sql("duckdb")


def _month(time: exp.Expr) -> Dimension:
    return Dimension("month", "month", sql("MONTHNAME($time)", time=time), "text", 12)


def by_key(factors: Iterable[Dimension]) -> dict[str, Dimension]:
    """Each once, with names that the queries' own columns do not have."""
    unique = {factor.key: factor for factor in factors}.values()
    renamed = [replace(f, name=f.name + "_" * (f.name.lower() in _OWN_COLUMNS)) for f in unique]
    return {factor.key: factor for factor in distinctly_named(renamed)}


def as_text(expression: exp.Expr) -> exp.Expr:
    return sql("CAST($x AS TEXT)", x=expression)


def grouped(source: str, keys: Mapping[str, exp.Expr], sums: Mapping[str, exp.Expr]) -> exp.Select:
    """Grouped by those of the keys that are not constants."""
    places = [str(n) for n, key in enumerate(keys.values(), 1) if not isinstance(key, exp.Literal)]
    return select(source, {**keys, **sums}).group_by(*places)


def columns_of(texts: Iterable[str]) -> set[str]:
    return {column.name for text in texts for column in parse(text).find_all(exp.Column)}
