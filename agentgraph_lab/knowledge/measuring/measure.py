"""A metric taken apart into what each row adds to it, which lets a change be split exactly."""

from dataclasses import dataclass, replace
from typing import Literal

from sqlglot import exp

from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import parse, sql

Shape = Literal["count", "sum", "distinct", "mean", "ratio", "quantile", "other"]


@dataclass(frozen=True)
class Measure:
    """A total is `SUM(amount)`, a mean `AVG(amount)`, a ratio `SUM(amount) / SUM(weight)`.

    For a distinct count, each value's rows share one unit between them. A quantile has no amount
    of its own. `measured` is the expression that those two are taken of. `binary` says that every
    amount is 0 or 1. An `averaged` total is divided by the number of `measured` times, as revenue
    per day is; no segment has days of its own, so it is split as a total.
    """

    aggregate: exp.Expr
    shape: Shape
    amount: exp.Expr | None = None
    weight: exp.Expr | None = None
    measured: exp.Expr | None = None
    binary: bool = False
    averaged: bool = False

    @property
    def is_total(self) -> bool:
        return self.shape in ("count", "sum", "distinct")

    @property
    def columns(self) -> set[str]:
        return {column.name.lower() for column in self.aggregate.find_all(exp.Column)}

    @property
    def counts_missing(self) -> bool:
        """Whether missing values are what it measures, and so no fault in the data."""
        return any(
            isinstance(test.expression, exp.Null) for test in self.aggregate.find_all(exp.Is)
        )


def take_apart(metric: str, table: Table, period: exp.Expr | None = None) -> Measure:
    """`period` tells the two periods' rows apart, which a distinct count needs."""
    aggregate = parse(metric)
    node = _bare(aggregate)
    function, condition = _unfiltered(node)
    terms = _Terms(table, period)
    if isinstance(function, exp.Count):
        if isinstance(function.this, exp.Distinct) and (amount := terms.total(node)):
            measured = _only_if(condition, function.this.expressions[0])
            return Measure(aggregate, "distinct", amount, measured=measured)
        if _is_one(terms.total(node)):
            return Measure(aggregate, "count")
    if isinstance(function, exp.Median | exp.PercentileCont | exp.PercentileDisc | exp.Quantile):
        return Measure(aggregate, "quantile", measured=_only_if(condition, function.this))
    if amount := terms.total(node):
        return Measure(aggregate, "sum", amount, binary=terms.is_binary(amount))
    if isinstance(node, exp.Div) and (times := _distinct_times(node.right, table)):
        top = take_apart(node.left.sql("duckdb"), table, period)
        if top.shape in ("count", "sum"):
            return replace(top, aggregate=aggregate, measured=times, averaged=True)
    if parts := terms.ratio(node):
        amount, weight = parts
        if weight is None:
            return Measure(aggregate, "mean", amount, binary=terms.is_binary(amount))
        return Measure(aggregate, "ratio", amount, weight)
    return Measure(aggregate, "other")


class _Terms:
    def __init__(self, table: Table, period: exp.Expr | None) -> None:
        self.columns = {name.lower(): column for name, column in table.columns.items()}
        self.period = period

    def total(self, node: exp.Expr) -> exp.Expr | None:
        """What one row adds, if the node is a sum over rows or a linear mix of such sums."""
        node = _bare(node)
        function, condition = _unfiltered(node)
        if isinstance(function, exp.CountIf):
            return _flag(exp.and_(function.this, condition))
        if isinstance(function, exp.Sum) and not isinstance(function.this, exp.Distinct):
            return _only_if(condition, self._number(function.this))
        if isinstance(function, exp.Count):
            return self._counted(function.this, condition)
        if isinstance(node, exp.Add | exp.Sub):
            left, right = self.total(node.left), self.total(node.right)
            if left and right:
                sign = "+" if isinstance(node, exp.Add) else "-"
                return sql(f"COALESCE($a, 0) {sign} COALESCE($b, 0)", a=left, b=right)
        if isinstance(node, exp.Neg) and (inner := self.total(node.this)):
            return sql("-$a", a=inner)
        scaled, shape = _scaling(node)
        if scaled and (inner := self.total(scaled[0])):
            return sql(shape, a=inner, k=scaled[1])
        return None

    def ratio(self, node: exp.Expr) -> tuple[exp.Expr, exp.Expr | None] | None:
        """Amount and weight. No weight means a mean over the rows that have an amount."""
        node = _bare(node)
        function, condition = _unfiltered(node)
        if isinstance(function, exp.Avg) and not isinstance(function.this, exp.Distinct):
            return _only_if(condition, self._number(function.this)), None
        scaled, shape = _scaling(node)
        if scaled and (inner := self.ratio(scaled[0])):
            return sql(shape, a=inner[0], k=scaled[1]), inner[1]
        if isinstance(node, exp.Sub) and node.left.is_number and (inner := self.ratio(node.right)):
            whole = sql("$k * $w", k=node.left, w=inner[1]) if inner[1] else node.left
            return sql("$whole - $a", whole=whole, a=inner[0]), inner[1]
        if isinstance(node, exp.Div):
            amount, weight = self.total(node.left), self.total(node.right)
            if amount and _is_one(weight) and self.is_binary(amount):
                return amount if isinstance(amount, exp.Case) else sql(
                    "COALESCE($a, 0)", a=amount
                ), None
            if amount and weight:
                return amount, weight
        return None

    def is_binary(self, amount: exp.Expr) -> bool:
        amount = _bare(amount)
        if isinstance(amount, exp.Case):
            outcomes = [branch.args["true"] for branch in amount.args["ifs"]]
            outcomes.append(amount.args.get("default"))
            return all(o is not None and o.is_number and float(o.name) in (0, 1) for o in outcomes)
        known = self.columns.get(amount.name.lower()) if isinstance(amount, exp.Column) else None
        return isinstance(amount, exp.Predicate) or bool(known and known.flag)

    def _counted(self, what: exp.Expr | None, condition: exp.Expr | None) -> exp.Expr | None:
        if isinstance(what, exp.Distinct):
            if len(what.expressions) != 1:
                return None
            value = _only_if(condition, what.expressions[0])
            within = "$value, $period" if self.period else "$value"
            shape = (
                f"CASE WHEN $value IS NOT NULL THEN 1 / COUNT(*) OVER (PARTITION BY {within}) END"
            )
            return sql(shape, value=value, period=self.period)
        if what is None or isinstance(what, exp.Star | exp.Literal):
            return _flag(condition) if condition else exp.Literal.number(1)
        return _flag(exp.and_(sql("$x IS NOT NULL", x=what), condition))

    def _number(self, node: exp.Expr) -> exp.Expr:
        """As a float, so that squares cannot overflow and booleans can be summed."""
        known = self.columns.get(node.name.lower()) if isinstance(node, exp.Column) else None
        if (known and known.type == "float") or (
            isinstance(node, exp.Case) and self.is_binary(node)
        ):
            return node
        return sql("CAST($x AS DOUBLE)", x=node)


def _bare(node: exp.Expr) -> exp.Expr:
    """Without wrappers that only guard a division or change a number's type."""
    while True:
        guards = isinstance(node, exp.Nullif) and node.expression.name == "0"
        widens = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.REAL_TYPES)
        if not (guards or widens or isinstance(node, exp.Paren | exp.Alias)):
            return node
        node = node.this


def _distinct_times(node: exp.Expr, table: Table) -> exp.Expr | None:
    """The `x` of `COUNT(DISTINCT x)`, when it is made of the table's times."""
    node = _bare(node)
    if not (isinstance(node, exp.Count) and isinstance(node.this, exp.Distinct)):
        return None
    counted: exp.Expr = node.this.expressions[0]
    times = {name.lower() for axis in table.times for name in axis.columns}
    used = {column.name.lower() for column in counted.find_all(exp.Column)}
    return counted if used and used <= times else None


def _unfiltered(node: exp.Expr) -> tuple[exp.Expr, exp.Expr | None]:
    return (node.this, node.expression.this) if isinstance(node, exp.Filter) else (node, None)


def _scaling(node: exp.Expr) -> tuple[tuple[exp.Expr, exp.Expr] | None, str]:
    """For `x * 100`, `100 * x` or `x / 60`: x, the constant, and how to apply it."""
    if isinstance(node, exp.Mul | exp.Div) and node.right.is_number:
        return (node.left, node.right), "$a * $k" if isinstance(node, exp.Mul) else "$a / $k"
    if isinstance(node, exp.Mul) and node.left.is_number:
        return (node.right, node.left), "$a * $k"
    return None, ""


def _flag(condition: exp.Expr) -> exp.Expr:
    return sql("CASE WHEN $condition THEN 1 ELSE 0 END", condition=condition)


def _only_if(condition: exp.Expr | None, value: exp.Expr) -> exp.Expr:
    return sql("CASE WHEN $c THEN $value END", c=condition, value=value) if condition else value


def _is_one(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Literal) and node.name == "1"
