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
    tests = [sql.parse(condition) for condition in conditions]
    named = [table.column_named(c.name, c.table) for t in tests for c in t.find_all(exp.Column)]
    # `*` would bring joined columns along, and the query may join their table itself.
    is_joined = any(found and found.reach for found in named)
    shown = [sql.column(name) for name in table.own_columns] if is_joined else [exp.Star()]
    rows = render(exp.select(*shown).from_(sql.table(table.name)).where(*tests))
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
        if not _is_tested_through_join(read, wanted)
    ]
    for read in sorted(reads, key=lambda read: -read.this.meta["start"]):
        start, end = read.parts[0].meta["start"], read.this.meta["end"] + 1
        alias = "" if read.alias else f" AS {read.this.sql(dialect)}"
        text = f"{text[:start]}({' '.join(map(str.strip, rows.splitlines()))}){alias}{text[end:]}"
    return text


def _is_tested_through_join(read: exp.Table, wanted: set[str]) -> bool:
    """As "passes, or has no partner". Narrowing the table would let every failing row pass."""
    where = read.parent_select and read.parent_select.args.get("where")
    if not (where and isinstance(read.parent, exp.Join) and read.parent.side == "LEFT"):
        return False
    passed = [
        _tests(exp.Where(this=test.left.unnest().copy()))
        for test in trees.conjuncts(where.this.unnest())
        if isinstance(test, exp.Or) and test.right.find(exp.Null)
    ]
    return wanted <= set().union(*passed)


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
