"""Metrics that are arithmetic on other metrics."""

from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.sql import parse


def expanded(domain: Domain, name: str, within: tuple[str, ...] = ()) -> exp.Expr:
    """The metric as arithmetic on columns that stand for metrics with SQL of their own."""
    if name in within:
        raise InputError(f"The formula of {name} uses itself: {' → '.join((*within, name))}.")
    if name not in domain.metrics:
        raise InputError(f"The formula of {within[-1]} uses {name}, which is not a metric.")
    formula = domain.metrics[name].formula
    if formula is None:
        return exp.column(name, quoted=True)

    def expand(node: exp.Expr) -> exp.Expr:
        is_name = isinstance(node, exp.Column)
        return _operand(expanded(domain, node.name, (*within, name))) if is_name else node

    return parse(formula).transform(expand)


def aggregate_of(domain: Domain, name: str) -> tuple[str, exp.Expr] | None:
    """The metric's table and aggregate, or `None` if its formula spans several tables."""
    metric = domain.metrics[name]
    if metric.sql and metric.table:
        return metric.table, parse(metric.sql)
    tree = expanded(domain, name)
    parts = {column.name: domain.metrics[column.name] for column in tree.find_all(exp.Column)}
    tables = {part.table for part in parts.values()}
    if len(tables) != 1:
        return None

    def fill(node: exp.Expr) -> exp.Expr:
        return _operand(parse(parts[node.name].sql or "")) if isinstance(node, exp.Column) else node

    return str(tables.pop()), tree.transform(fill)


def _operand(tree: exp.Expr) -> exp.Expr:
    return exp.paren(tree) if isinstance(tree, exp.Binary) else tree
