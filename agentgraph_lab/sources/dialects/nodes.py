"""Small tools for rewriting nodes."""

from datetime import datetime
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from agentgraph_lab.errors import QueryError
from agentgraph_lab.sources.base import ColumnType

TIMES = ("date", "timestamp")
COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ)


def kind(node: exp.Expr) -> ColumnType | None:
    """The type that DuckDB would give the node, where it is known."""
    found: ColumnType | None = node.meta.get("type")
    return found


def call(name: str, *arguments: exp.Expr | str | int) -> exp.Expr:
    """A function of the back end's own, which sqlglot writes as it stands."""
    return exp.Anonymous(this=name, expressions=[exp.convert(a, copy=True) for a in arguments])


@cache
def _parsed(shape: str) -> exp.Expr:
    return sqlglot.parse_one(shape, "duckdb")


def fill(shape: str, /, **parts: Any) -> exp.Expr:
    """A fixed piece of DuckDB's SQL, with each `$name` replaced by a node or a literal."""

    def filled(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Placeholder):
            return node
        part = exp.convert(parts[node.name], copy=True)
        return operand(part) if is_operator(node.parent) else part

    return _parsed(shape).transform(filled)


def is_operator(node: exp.Expr | None) -> bool:
    if isinstance(node, exp.Paren | exp.Pow | exp.RegexpLike | exp.RegexpFullMatch | exp.Corr):
        return False
    return isinstance(node, exp.Binary | exp.Predicate | exp.Unary)


def operand(node: exp.Expr) -> exp.Expr:
    """The node in brackets, if it needs them beside an operator."""
    if not is_operator(node):
        return node
    wrapped = exp.Paren(this=node.copy())
    wrapped.meta.update(node.meta)
    return wrapped


def unit_of(node: exp.Expr) -> str:
    return (node.text("unit") or "day").lower().removesuffix("s")


def moment_of(node: exp.Expr) -> datetime | None:
    """The time that a text literal spells."""
    try:
        return datetime.fromisoformat(node.name).replace(tzinfo=None) if node.is_string else None
    except ValueError:
        return None


def cannot(back_end: str, what: str) -> QueryError:
    return QueryError(
        f"{back_end} cannot compute {what}. Load the rows into a DataFrame and ask again of that."
    )
