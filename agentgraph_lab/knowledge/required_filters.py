"""Conditions that hold for a table whoever writes the query: business rules, and the user's own."""

from collections.abc import Callable, Sequence

import sqlglot
from sqlglot import exp

from agentgraph_lab.knowledge import sql
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import Table


def with_filter(
    text: str,
    dialect: str,
    table: Table,
    conditions: Sequence[str],
    render: Callable[[exp.Expr], str],
) -> str:
    """The query, reading only those rows of the table. All else of its text stays as it is."""
    rows = render(exp.select("*").from_(sql.table(table.name)).where(*map(sql.parse, conditions)))
    filters = sqlglot.parse_one(rows, dialect).find_all(exp.Where)
    wanted = {test for where in filters for test in _tests(where)}
    tree = sqlglot.parse_one(text, dialect)
    shadowed = any(cte.alias.lower() == table.name.lower() for cte in tree.find_all(exp.CTE))
    reads = [
        read
        for read in tree.find_all(exp.Table)
        if read.name.lower() == table.name.lower() and "start" in read.this.meta
        if not shadowed or _is_in_own_cte(read)
        if not (read.parent_select and wanted <= _tests(read.parent_select.args.get("where")))
    ]
    for read in sorted(reads, key=lambda read: -read.this.meta["start"]):
        start, end = read.parts[0].meta["start"], read.this.meta["end"] + 1
        alias = "" if read.alias else f" AS {read.this.sql(dialect)}"
        text = f"{text[:start]}({' '.join(map(str.strip, rows.splitlines()))}){alias}{text[end:]}"
    return text


def _is_in_own_cte(read: exp.Table) -> bool:
    cte = read.find_ancestor(exp.CTE)
    return cte is not None and cte.alias.lower() == read.name.lower()


def _tests(where: exp.Where | None) -> set[str]:
    """Without the tables' aliases, which differ from query to query."""
    tests = [test.copy() for test in trees.conjuncts(where.this)] if where else []
    for column in (column for test in tests for column in test.find_all(exp.Column)):
        column.set("table", None)
        column.set("this", exp.to_identifier(column.name.lower()))
    return {test.sql() for test in tests}
