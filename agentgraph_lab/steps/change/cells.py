"""Queries that cross several dimensions.

Making text for each of many rows costs more than grouping them, so there it is made afterwards.
"""

from collections.abc import Sequence

from sqlglot import exp

from agentgraph_lab.analysis.change.cube import OTHER
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.measuring.dimensions import Dimension
from agentgraph_lab.knowledge.sql import column, sql
from agentgraph_lab.steps.change.queries import comparison_of, has_many_rows, kept, summed
from agentgraph_lab.steps.context import Context

# A row is compared with each numbered value in turn, so a longer list stays text.
MAX_NUMBERED = 12

Listed = list[str | None] | None


def combinations(
    context: Context, dimensions: Sequence[str] = (), leave_out: str | None = None
) -> exp.Query:
    """Every combination of the values of a few dimensions, in each period."""
    if isinstance(dimensions, str) or not dimensions:
        raise InputError("`dimensions` must be a list of at least one column.")
    return _crossed(context, {}, dict.fromkeys(dimensions), leave_out)


def cells(
    context: Context, values: dict[str, Listed] | None = None, leave_out: str | None = None
) -> exp.Query:
    """Every combination of the listed values in each time bucket. `None` lists them all."""
    comparison = comparison_of(context)
    keys = {"bucket": comparison.bucket} if comparison.over_time else {}
    return _crossed(context, keys, values or {}, leave_out)


def _crossed(
    context: Context, keys: dict[str, exp.Expr], values: dict[str, Listed], leave_out: str | None
) -> exp.Query:
    comparison, shown = comparison_of(context), {}
    many = has_many_rows(comparison)
    for name, listed in values.items():
        dimension = comparison.dimension(name)
        keys[name] = _as_text(dimension, dimension.expression)
        if listed is None and many:
            keys[name], shown[name] = dimension.expression, _as_text(dimension, column(name))
        elif listed and many and len(listed) <= MAX_NUMBERED:
            keys[name], shown[name] = _numbered(dimension, listed, column(name))
        elif listed is not None:
            shape = "CASE WHEN $kept THEN $x ELSE $other END"
            keys[name] = sql(shape, kept=dimension.among(listed), x=keys[name], other=OTHER)
    return summed(comparison, keys, {}, *kept(leave_out), shown=shown)


def _numbered(
    dimension: Dimension, listed: list[str | None], number: exp.Expr
) -> tuple[exp.Expr, exp.Expr]:
    """A row's place in the list, and the way back from that `number` to its value."""
    there, back = exp.Case(), exp.Case(this=number)
    for place, text in enumerate(listed, start=1):
        there = there.when(dimension.among([text]), exp.convert(place), copy=False)
        back = back.when(exp.convert(place), exp.convert(text), copy=False)
    return there.else_(exp.convert(0), copy=False), back.else_(exp.convert(OTHER), copy=False)


def _as_text(dimension: Dimension, value: exp.Expr) -> exp.Expr:
    return value if dimension.type == "text" else sql("CAST($x AS TEXT)", x=value)
