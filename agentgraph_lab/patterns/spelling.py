"""Parts of a goal, which are DuckDB's SQL, in a pattern whose queries are in another dialect."""

import re
from functools import partial

from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.sql import select
from agentgraph_lab.patterns.filling import Write
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.render import to_sql

# In these, DuckDB's quotes, backslashes and divisions would mean something else.
SERVER_DIALECTS = ("postgres", "mysql", "spark")

_ONE_ITEM = re.compile(r"SELECT\s+(.*) AS part\s+FROM ((?:(?!\sJOIN\s)[^(])*)", re.DOTALL)


def writer(pattern: Pattern, goal: Goal, source: Source) -> Write:
    if pattern.dialect == "sqlite":
        return _with_true_division
    if pattern.dialect not in SERVER_DIALECTS:
        return to_sql
    if pattern.dialect == source.dialect:
        return partial(_as_on, source, goal.table)
    return lambda tree: tree.sql(pattern.dialect)


def _with_true_division(tree: exp.Expr) -> str:
    """The whole query is translated afterwards, with `/` read as SQLite's, which cuts integers."""
    tree = tree.copy()
    for division in list(tree.find_all(exp.Div)):
        division.set("this", exp.cast(division.this, "DOUBLE", copy=False))
    return to_sql(tree)


def _as_on(source: Source, table: str, tree: exp.Expr) -> str:
    if found := _ONE_ITEM.fullmatch(source.render(select(table, {"part": tree}))):
        return found[1]
    raise InputError(
        f"{to_sql(tree)} takes a join or a subquery here, so it cannot go into this pattern's "
        "query. Write the pattern's queries for DuckDB and set `dialect: duckdb`."
    )
