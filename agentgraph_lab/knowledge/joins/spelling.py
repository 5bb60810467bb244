"""SQL that names joined columns: how they are spelled, and what may be done with them."""

from collections.abc import Iterator

from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import column


def flattened(tree: exp.Expr, table: Table) -> exp.Expr:
    """With `Genre.Name`, and every other joined column, under the name that the table gives it."""

    def rename(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        found = table.column_named(node.name, node.table)
        return column(found.name) if found and (found.reach or node.table) else node

    return tree.transform(rename)


def without_joins(tree: exp.Expr, table: Table) -> exp.Expr:
    """A query as it was before the table's known joins were added to it."""
    tree, paths = tree.copy(), {alias.casefold(): path for alias, path in table.paths.items()}
    for join in list(tree.find_all(exp.Join)):
        path, on = paths.get(join.this.alias_or_name.casefold()), join.args.get("on")
        if path and on and join.side == "LEFT":
            keys = {name.casefold() for name in (*path[-1].join.columns, *path[-1].join.to_columns)}
            if {node.name.casefold() for node in on.find_all(exp.Column)} == keys:
                join.pop()
    for star in [node for node in tree.find_all(exp.Column) if node.is_star]:
        star.replace(exp.Star())
    return flattened(tree, table)


def amounts_in(tree: exp.Expr) -> Iterator[exp.Column]:
    """The columns whose values an expression takes, as against those that it only tests."""
    for node in tree.walk(prune=lambda n: isinstance(n, exp.Predicate | exp.Query)):
        tested = node.arg_key == "this" and isinstance(node.parent, exp.If | exp.Case)
        if isinstance(node, exp.Column) and not tested:
            yield node


def require_summable(metric: exp.Expr, table: Table, what: str = "The metric") -> None:
    """An order's amount cannot be added up over its lines. A price times their quantity can."""
    for total in metric.find_all(exp.Sum):
        columns = [table.column_named(node.name, node.table) for node in amounts_in(total.this)]
        reaches = [c.reach for c in columns if c and c.reach and c.reach.repeats and not c.flag]
        if reaches and len(reaches) == len(columns):
            name, owner = reaches[0].column, reaches[0].table
            raise InputError(
                f"{what} adds up {name} of {owner} over the rows of {table.name}, which would "
                f"count each value several times. Ask about {name} in {owner}, or use a column "
                f"of {table.name}."
            )
