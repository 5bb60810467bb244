"""One supposed change, and its form in the `changes` parameter."""

import math
from typing import Any

import msgspec
from sqlglot import exp

from agentgraph_lab.chain.pattern import Record
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import labels, trees
from agentgraph_lab.knowledge.sql import parse, sql

_EXAMPLE = '[{"column": "price", "by": 0.1}, {"drop": "channel = \'web\'"}]'


class Change(Record, frozen=True):
    """A `column` or a `metric` moves `by` a fraction, by an amount to `add`, or `to` a value.

    `metric` is a workspace's name or an aggregate. `where` limits the change to some rows.
    `drop` stands alone: it is a condition on rows that are lost.
    """

    column: str | None = None
    metric: str | None = None
    by: float | None = None
    add: float | None = None
    to: float | None = None
    where: str | None = None
    drop: str | None = None

    def applied(self, value: exp.Expr, whole: exp.Expr | None = None) -> exp.Expr:
        """With `whole`, the amounts are shares of that."""
        if self.by is not None:
            moved = sql("$x * $k", x=value, k=_number(1 + self.by))
        else:
            size = self.to if self.add is None else abs(self.add)
            moved = exp.convert(_number(size or 0))
            moved = sql("$k * $whole", k=moved, whole=whole) if whole else moved
            if self.add is not None:
                moved = sql("$x - $k" if self.add < 0 else "$x + $k", x=value, k=moved)
            elif not value.find(exp.AggFunc):
                # A missing value stays missing, so that the same rows count on both sides.
                moved = sql("CASE WHEN $x IS NOT NULL THEN $k END", x=value, k=moved)
        if self.where is None:
            return moved
        shape = "CASE WHEN $rows THEN $moved ELSE $x END"
        return sql(shape, rows=parse(self.where), moved=moved, x=value)

    def label(self, name: str) -> str:
        if self.drop:
            return f"without {labels.in_words(trees.trusted(self.drop))}"
        if self.by is not None:
            how = f"{self.by * 100:+.10g}%"
        else:
            how = f"= {self.to:.10g}" if self.add is None else f"{self.add:+.10g}"
            how += " in each row" * bool(self.column)
        rows = f" where {labels.in_words(trees.trusted(self.where))}" if self.where else ""
        return f"{name} {how.replace('-', '−')}{rows}"


def _number(value: float) -> float:
    return int(value) if value == int(value) else round(value, 12)


def changes_from(value: Any) -> list[Change]:
    """From a list of dicts, one dict, or either as JSON."""
    try:
        value = msgspec.json.decode(value) if isinstance(value, str) else value
        changes = msgspec.convert([value] if isinstance(value, dict) else value, list[Change])
    except msgspec.MsgspecError as error:
        raise InputError(f"changes must be a list such as {_EXAMPLE}: {error}.") from None
    for change in changes:
        subjects = [x for x in (change.column, change.metric, change.drop) if x]
        sizes = [x for x in (change.by, change.add, change.to) if x is not None]
        whole = len(sizes) == (not change.drop) and not (change.drop and change.where)
        if len(subjects) != 1 or not whole or not all(map(math.isfinite, sizes)):
            raise InputError(
                "Each change needs a column or a metric with one number as by, add or to; or else "
                f"drop alone. This one is {msgspec.to_builtins(change)}."
            )
    if not changes:
        raise InputError(f"changes must hold at least one change, as in {_EXAMPLE}.")
    return changes
