"""Builds SQL trees, and parses the SQL that a user gives."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, cast

import sqlglot
from rapidfuzz import fuzz, process, utils
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.schema import Table

Tree = exp.Expression


def column(name: str) -> Tree:
    return exp.column(name, quoted=True)


def literal(value: Any) -> Tree:
    if isinstance(value, date):
        kind = "TIMESTAMP" if isinstance(value, datetime) else "DATE"
        return exp.cast(exp.Literal.string(str(value)), kind)
    return cast(Tree, exp.convert(value))


def one_of(subject: Tree, values: Sequence[Any]) -> Tree:
    if len(values) == 1:
        return exp.EQ(this=subject, expression=literal(values[0]))
    return exp.In(this=subject, expressions=[literal(value) for value in values])


def is_missing(subject: Tree) -> Tree:
    return exp.Is(this=subject, expression=exp.Null())


def all_of(conditions: Sequence[Tree]) -> Tree:
    return cast(Tree, exp.and_(*conditions)) if len(conditions) > 1 else conditions[0]


def conjuncts(condition: Tree) -> list[Tree]:
    parts = condition.flatten() if isinstance(condition, exp.And) else [condition]
    return [cast(Tree, part) for part in parts]


def opposite(condition: Tree) -> Tree:
    """All other rows, which include those where the condition is NULL."""
    if isinstance(condition, exp.EQ):
        return exp.NullSafeNEQ(this=condition.this, expression=condition.expression)
    if isinstance(condition, exp.Not):
        return cast(Tree, condition.this)
    if isinstance(condition, exp.Is):
        return exp.Not(this=condition)
    if isinstance(condition, exp.In):
        return exp.Or(this=exp.Not(this=condition), expression=is_missing(condition.this.copy()))
    return exp.Not(this=exp.Coalesce(this=condition, expressions=[exp.false()]))


def count(condition: Tree | None = None) -> Tree:
    rows = exp.Count(this=exp.Star())
    if condition is None:
        return rows
    return exp.Filter(this=rows, expression=exp.Where(this=condition))


def count_distinct(subject: Tree) -> Tree:
    return exp.Count(this=exp.Distinct(expressions=[subject]))


def when(condition: Tree, value: Tree, otherwise: Tree | None = None) -> Tree:
    return exp.Case(ifs=[exp.If(this=condition, true=value)], default=otherwise)


def share_where(condition: Tree) -> Tree:
    return exp.Avg(this=when(condition, literal(1), literal(0)))


def divided(top: Tree, bottom: Tree) -> Tree:
    return exp.Div(this=top, expression=bottom)


def total(name: str) -> Tree:
    return exp.Sum(this=column(name))


def difference(name: str, less: str) -> Tree:
    return exp.Sum(this=exp.Sub(this=column(name), expression=column(less)))


def scaled(amount: Tree, scale: int) -> Tree:
    return amount if scale == 1 else exp.Mul(this=literal(scale), expression=amount)


def truncated(time: Tree, unit: str) -> Tree:
    if unit == "day":
        return exp.cast(time, "DATE")
    return exp.TimestampTrunc(this=time, unit=exp.var(unit.upper()))


def select(table: Table, *expressions: Tree) -> exp.Select:
    named = [exp.alias_(tree, f"c{place}") for place, tree in enumerate(expressions)]
    return exp.select(*named).from_(exp.Table(this=exp.to_identifier(table.name, quoted=True)))


def columns_in(tree: Tree) -> list[str]:
    return list(dict.fromkeys(node.name for node in tree.find_all(exp.Column, bfs=False)))


def is_aggregate(tree: Tree) -> bool:
    """Whether it gives one value for many rows: no column stands outside an aggregate."""
    outside = (
        node.find_ancestor(exp.AggFunc, exp.Filter, exp.WithinGroup) is None
        for node in tree.find_all(exp.Column)
    )
    return tree.find(exp.AggFunc) is not None and not any(outside)


def is_condition(tree: Tree, table: Table) -> bool:
    inner = tree.unnest()
    if isinstance(inner, exp.Column):
        return table.columns[inner.name].flag
    tests = (exp.Predicate, exp.Connector, exp.Not, exp.Boolean, exp.Func)
    return isinstance(inner, tests) and tree.find(exp.AggFunc) is None


def nearest(text: str, options: Sequence[str], limit: int = 5, cutoff: int = 60) -> list[str]:
    found = process.extract(
        text,
        options,
        scorer=fuzz.WRatio,
        processor=utils.default_process,
        limit=limit,
        score_cutoff=cutoff,
    )
    return [option for option, _, _ in found]


def trusted(sql: str) -> Tree:
    """SQL that the package wrote itself."""
    return cast(Tree, sqlglot.parse_one(sql, read="duckdb"))


def parse(sql: str, table: Table, what: str) -> Tree:
    """One expression on the table's columns, which get their exact spelling."""
    try:
        statements = [s for s in DuckDB().parse_into(exp.Condition, sql) if s is not None]
    # sqlglot's function builders also fail with plain errors on the wrong number of arguments.
    except (sqlglot.errors.SqlglotError, ValueError, LookupError, RecursionError):
        raise InputError(f"{what} is not valid SQL, or not one SQL expression: {sql!r}.") from None
    tree = cast(Tree, statements[0]) if len(statements) == 1 else None
    refused = (exp.Query, exp.Table, exp.Window, exp.Placeholder, exp.Parameter, exp.Columns)
    if not isinstance(tree, exp.Condition | exp.Filter | exp.WithinGroup) or tree.find(*refused):
        raise InputError(f"{what} must be one SQL expression, with no subquery: {sql!r}.")
    for node in list(tree.find_all(exp.Column)):
        dotted = ".".join(part.name for part in node.parts)
        own = node.table.casefold() == table.name.casefold()
        name = spelled(dotted, table) or (spelled(node.name, table) if own else None)
        if name is None:
            near = nearest(dotted, list(table.columns)) or list(table.columns)[:10]
            raise InputError(
                f"{what} names {dotted!r}, which is not a column of {table.name}. "
                f"Nearest columns: {', '.join(near)}."
            )
        node.args.clear()
        node.set("this", exp.to_identifier(name, quoted=True))
    for part in tree.walk():
        part.comments = None
    return tree


def spelled(name: str, table: Table) -> str | None:
    """The column of that name, in any case, with or without the name of its table."""
    found = table.column_named(name)
    return found.name if found else None
