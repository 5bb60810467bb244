"""Building SQL as trees. Names and values from users enter only as nodes, never as text."""

from datetime import datetime, time
from functools import lru_cache, reduce
from typing import Any

import sqlglot
from sqlglot import exp


@lru_cache(maxsize=2048)
def _shape(text: str) -> exp.Expr:
    return sqlglot.parse_one(text, "duckdb")


def sql(shape: str, /, **parts: Any) -> exp.Expr:
    """A fixed piece of SQL, with each `$name` replaced by a node or a literal."""

    def fill(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Placeholder):
            return node
        part = parts[node.name]
        part = part.copy() if isinstance(part, exp.Expr) else literal(part)
        loose = isinstance(part, exp.Binary | exp.Predicate | exp.Not)
        tight = isinstance(node.parent, exp.Binary | exp.Predicate | exp.Unary)
        joined = isinstance(node.parent, exp.Connector) and not isinstance(part, exp.Connector)
        return exp.paren(part, copy=False) if loose and tight and not joined else part

    return _shape(shape).transform(fill)


def parse(text: str) -> exp.Expr:
    """SQL that has been checked before, such as a goal's parameter."""
    return _shape(text).copy()


def literal(value: Any) -> exp.Expr:
    if not isinstance(value, datetime):
        return exp.convert(value)
    if value.time() == time():
        return exp.cast(exp.Literal.string(value.date().isoformat()), "DATE")
    return exp.cast(exp.Literal.string(value.isoformat(" ")), "TIMESTAMP")


def during(moment: exp.Expr, start: datetime, end: datetime) -> exp.Expr:
    return sql("$moment >= $start AND $moment < $end", moment=moment, start=start, end=end)


def column(name: str) -> exp.Column:
    return exp.column(name, quoted=True)


def table(name: str) -> exp.Table:
    return exp.Table(this=exp.to_identifier(name, quoted=True))


def select(source: str, columns: dict[str, exp.Expr]) -> exp.Select:
    """Columns by their names in the result."""
    items = [
        node.copy()
        if isinstance(node, exp.Column) and node.name == name
        else exp.alias_(node.copy(), name, quoted=True)
        for name, node in columns.items()
    ]
    return exp.Select(expressions=items).from_(table(source), copy=False)


def union_all(selects: list[exp.Select]) -> exp.Query:
    first: exp.Query = selects[0]
    return reduce(lambda a, b: exp.union(a, b, distinct=False, copy=False), selects[1:], first)
