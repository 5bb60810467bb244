"""What a person's edit did to a query, so that later steps can follow it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentgraph_lab.chain import Goal
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.joins.spelling import without_joins
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.sources.neo4j.cypher_text import CYPHER, is_cypher
from agentgraph_lab.sources.render import to_sql


def _parse(query: str, dialect: str) -> exp.Expr | None:
    if dialect == CYPHER or (is_cypher(query) and "(" in query):
        return None
    # The guard reports a query that does not parse, with its line and column.
    with suppress(SqlglotError, RecursionError):
        return sqlglot.parse_one(query, dialect)
    return None


def _parse_on(table: Table, query: str, dialect: str) -> exp.Expr | None:
    """As if the table had the columns that it reaches, so that a join for a filter is no change."""
    tree = _parse(query, dialect)
    return without_joins(tree, table) if tree and table.joins else tree


def parse_any(query: str) -> exp.Expr | None:
    """In the first dialect that reads it. A step may hold its source's SQL or DuckDB's."""
    trees = (_parse(query, dialect) for dialect in ("duckdb", "postgres", "mysql", "spark"))
    return next(filter(None, trees), None)


@lru_cache(maxsize=256)
def tables_read(query: str) -> tuple[str, ...]:
    """In lower case, without the query's own CTEs."""
    tree = parse_any(query)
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
    tree = _parse_on(table, condition, "duckdb") if isinstance(condition, str) else None
    if not isinstance(tree, exp.Condition) or not _about(tree, table):
        raise InputError(
            f"`where` must be an SQL condition on the columns of {table.name}, not {condition!r}."
        )
    return to_sql(tree)


def added_filters(proposed: str, edited: str, table: Table, dialect: str) -> tuple[list[str], bool]:
    """The conditions on rows that only `edited` has, and whether they are its only change."""
    added, only = added_conditions(proposed, edited, table, dialect)
    return list(added), only


def added_conditions(
    proposed: str, edited: str, table: Table, dialect: str
) -> tuple[dict[str, exp.Expr], bool]:
    """Each condition as it was written, by its text in DuckDB's dialect."""
    before, after = (_parse_on(table, query, dialect) for query in (proposed, edited))
    if before is None or after is None:
        return {}, False
    known = {_plain(part) for where in _wheres(before, table) for part in _conjuncts(where.this)}
    added: dict[str, exp.Expr] = {}
    for where in _wheres(after, table):
        parts = list(_conjuncts(where.this))
        new = [part for part in parts if _plain(part) not in known and _about(part, table)]
        added |= {_plain(part): part.copy() for part in new}
        _set_conditions(where, [part for part in parts if not any(part is n for n in new)])
    for where in _wheres(before, table):
        _set_conditions(where, list(_conjuncts(where.this)))
    return added, _plain(before) == _plain(after)


def all_of(conditions: Sequence[str]) -> str:
    return to_sql(exp.and_(*conditions, dialect="duckdb"))


def applies(query: str, condition: str, table: Table, dialect: str) -> bool:
    """Whether the query picks its rows by this condition. A template is free not to."""
    tree, wanted = _parse_on(table, query, dialect), _parse(condition, "duckdb")
    if dialect == CYPHER and wanted is not None:
        return all(name in query.lower() for name in _names(wanted))
    if tree is None or wanted is None:
        return False
    parts = [part for where in _wheres(tree, table) for part in _conjuncts(where.this)]
    if dialect != "duckdb":
        # Another dialect may spell the same condition differently.
        return _names(wanted) <= {name for part in parts for name in _names(part)}
    return {_plain(part) for part in _conjuncts(wanted)} <= {_plain(part) for part in parts}


def keeps_rows(proposed: str, edited: str, table: Table, dialect: str) -> bool:
    """Whether the edit does no more than add filters, sort the result and add columns to it."""
    before, after = _parse(proposed, dialect), _parse(edited, dialect)
    if not isinstance(before, exp.Query) or not isinstance(after, exp.Query):
        return False
    if isinstance(after, exp.Select):
        kept = [item for item in after.selects if item.alias_or_name in before.named_selects]
        after.set("expressions", kept or after.selects)
    for tree in (before, after):
        if not tree.args.get("limit"):
            tree.set("order", None)
    return added_filters(before.sql(dialect), after.sql(dialect), table, dialect)[1]


def goal_part_changed(proposed: str, edited: str, goal: Goal, dialect: str) -> str | None:
    """Which of `metric`, `period` and `where` the edit computes otherwise than the proposal."""
    before, after = _parse(proposed, dialect), _parse(edited, dialect)
    if before is None or after is None:
        return None

    def columns(*keys: str) -> set[str]:
        trees = [_parse(goal.params[key], "duckdb") for key in keys if goal.params.get(key)]
        names = {name for tree in trees if tree for name in _names(tree)}
        # In a query, the joined column "orders.date" is `date`, of `orders`.
        return names | {name.partition(".")[2] for name in names if "." in name}

    times, known = columns("time"), list(_definitions(before))
    dated = times | {name for name, value in known if _names(value) & times}
    measured = columns("metric", "expected")
    for _ in known:
        measured |= {n for n, value in known if value.find(exp.AggFunc) or _names(value) & measured}
    spelt = {(name, _formula(value)) for name, value in known}
    redefined = {
        name for name, value in _definitions(after) if (name, _formula(value)) not in spelt
    }
    lost = _row_conditions(before, goal.table) - _row_conditions(after, goal.table)
    if any(names & times for _, names in lost):
        return "period"
    if lost:
        return "where"
    # A metric's columns and the time's can feed one another, as in an average per day.
    if redefined & (dated - measured):
        return "period"
    return "metric" if redefined & measured else None


def _definitions(tree: exp.Expr) -> Iterator[tuple[str, exp.Expr]]:
    """Each computed or renamed column. A union's branches take their names from the first."""
    found = [(alias.alias, alias.this) for alias in tree.find_all(exp.Alias)]
    for union in tree.find_all(exp.SetOperation):
        branch = union.expression.unnest()
        if isinstance(branch, exp.Select):
            pairs = zip(union.selects, branch.selects, strict=False)
            found += [(first.alias_or_name, item.unalias()) for first, item in pairs]
    for name, value in found:
        if not (isinstance(value, exp.Column) and value.name.lower() == name.lower()):
            yield name.lower(), value


def _formula(value: exp.Expr) -> str:
    """Without the conditions of its subqueries, where a filter may be added as anywhere else."""
    value = value.copy()
    for select in list(value.find_all(exp.Select)):
        select.set("where", None)
    return _plain(value)


def _row_conditions(tree: exp.Expr, table: str) -> Counter[tuple[str, frozenset[str]]]:
    """The conditions set on the table itself, each with its columns."""
    return Counter(
        (_plain(part), frozenset(_names(part)))
        for select in tree.find_all(exp.Select)
        if (source := select.args.get("from_")) and source.name.lower() == table.lower()
        if (where := select.args.get("where"))
        for part in _conjuncts(where.this)
    )


def _names(tree: exp.Expr) -> set[str]:
    return {column.name.lower() for column in tree.find_all(exp.Column)}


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
