"""What a person's edit did to a query, so that later steps can follow it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.sources.render import to_sql


def _parse(query: str, dialect: str) -> exp.Expr | None:
    # The guard reports a query that does not parse, with its line and column.
    with suppress(SqlglotError, RecursionError):
        return sqlglot.parse_one(query, dialect)
    return None


@lru_cache(maxsize=256)
def tables_read(query: str) -> tuple[str, ...]:
    """In lower case, without the query's own CTEs."""
    tree = _parse(query, "duckdb")
    if tree is None:
        return ()
    own = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    return tuple(sorted({table.name.lower() for table in tree.find_all(exp.Table)} - own))


def output_columns(query: str, dialect: str) -> list[str]:
    tree = _parse(query, dialect)
    return (
        [name for name in tree.named_selects if name != "*"] if isinstance(tree, exp.Query) else []
    )


def checked_filter(condition: object, table: Table) -> str:
    """A condition given as a parameter, in standard form."""
    tree = _parse(condition, "duckdb") if isinstance(condition, str) else None
    if not isinstance(tree, exp.Condition) or not _about(tree, table):
        raise InputError(
            f"`where` must be an SQL condition on the columns of {table.name}, not {condition!r}."
        )
    return to_sql(tree)


def added_filters(proposed: str, edited: str, table: Table, dialect: str) -> tuple[list[str], bool]:
    """The conditions on rows that only `edited` has, and whether they are its only change."""
    before, after = _parse(proposed, dialect), _parse(edited, dialect)
    if before is None or after is None:
        return [], False
    known = {_plain(part) for where in _wheres(before, table) for part in _conjuncts(where.this)}
    added: dict[str, None] = {}
    for where in _wheres(after, table):
        parts = list(_conjuncts(where.this))
        new = [part for part in parts if _plain(part) not in known and _about(part, table)]
        added |= dict.fromkeys(_plain(part) for part in new)
        _set_conditions(where, [part for part in parts if not any(part is n for n in new)])
    for where in _wheres(before, table):
        _set_conditions(where, list(_conjuncts(where.this)))
    return list(added), _plain(before) == _plain(after)


def _wheres(tree: exp.Expr, table: Table) -> list[exp.Where]:
    """WHERE clauses that pick source rows, as against rows of an aggregate."""
    raw = {table.name.lower()}
    for cte in tree.find_all(exp.CTE):
        if not cte.this.find(exp.Group):
            raw.add(cte.alias.lower())
    return [
        where
        for where in tree.find_all(exp.Where)
        if isinstance(where.parent, exp.Select)
        and (source := where.parent.args.get("from_"))
        and source.name.lower() in raw
    ]


def _conjuncts(condition: exp.Expr) -> Iterator[exp.Expr]:
    condition = condition.unnest()
    if isinstance(condition, exp.And):
        yield from _conjuncts(condition.left)
        yield from _conjuncts(condition.right)
    else:
        yield condition


def _set_conditions(where: exp.Where, parts: list[exp.Expr]) -> None:
    if parts:
        where.set("this", exp.and_(*parts))
    else:
        where.pop()


def _about(condition: exp.Expr, table: Table) -> bool:
    names = {name.lower() for name in table.columns}
    columns = list(condition.find_all(exp.Column))
    return bool(columns) and all(column.name.lower() in names for column in columns)


def _plain(tree: exp.Expr) -> str:
    tree = tree.copy()
    for column in tree.find_all(exp.Column):
        column.set("table", None)
    for node in tree.walk():
        node.comments = None
    return to_sql(tree)
