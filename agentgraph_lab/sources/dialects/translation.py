"""How a tree is taken through one back end's rewrites."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import ErrorLevel
from sqlglot.generator import Generator

from agentgraph_lab.sources.base import TableInfo
from agentgraph_lab.sources.dialects.namesakes import in_plain_terms
from agentgraph_lab.sources.dialects.nodes import is_operator
from agentgraph_lab.sources.dialects.scopes import mark
from agentgraph_lab.sources.render import LINE_WIDTH

# Gives the node to stand in its place, or `None` to keep it, perhaps changed.
Rewrite = Callable[[exp.Expr], exp.Expr | None]


@dataclass(frozen=True)
class Translation:
    """`dialect` is sqlglot's name for the back end, and `writer` prints the finished tree.

    Each of `reshapes`, in order, is offered every node, and gives SQL that is still DuckDB's.
    Those in a tuple share one walk, in which none sees what the others put inside a node.
    Then each node, children first, goes through all of `rewrites`. Both can read what
    `scopes.mark` has found, such as a node's `kind`.
    """

    dialect: str
    writer: type[Generator]
    reshapes: tuple[Rewrite | tuple[Rewrite, ...], ...] = ()
    rewrites: tuple[Rewrite, ...] = ()

    def write(self, tree: exp.Expr, tables: Mapping[str, TableInfo]) -> str:
        root = exp.Paren(this=tree.copy())
        _direct_sort_keys(root)
        mark(root.this, tables)
        _apply(root, (in_plain_terms,))
        if self.reshapes:
            for reshape in self.reshapes:
                _apply(root, reshape if isinstance(reshape, tuple) else (reshape,))
            mark(root.this, tables)
        _apply(root, (*self.rewrites, _named_as_on_the_server))
        writer = self.writer(
            dialect=self.dialect,
            pretty=True,
            max_text_width=LINE_WIDTH,
            unsupported_level=ErrorLevel.IGNORE,
        )
        return writer.generate(root.this.pop(), copy=False)


def _direct_sort_keys(root: exp.Expr) -> None:
    """A bare key of ORDER BY has nowhere to say that nulls come last."""
    for order in list(root.find_all(exp.Order)):
        keys = [
            key if isinstance(key, exp.Ordered) else exp.Ordered(this=key, nulls_first=False)
            for key in order.expressions
        ]
        order.set("expressions", keys)


def _apply(root: exp.Expr, rewrites: tuple[Rewrite, ...]) -> None:
    for node in reversed(list(root.this.walk())):
        if type(node) is exp.Identifier:
            continue
        for rewrite in rewrites:
            changed = rewrite(node)
            if changed is not None and changed is not node:
                changed.meta["type"] = node.meta.get("type")
                node.replace(_in_place_of(node, changed))
                node = changed


def _in_place_of(node: exp.Expr, changed: exp.Expr) -> exp.Expr:
    """With the name that the node gave its column, and the brackets that its place needs."""
    parent = node.parent
    if isinstance(node, exp.Column) and isinstance(parent, exp.Select) and not changed.is_star:
        named = exp.Alias(this=changed, alias=node.this.copy())
        named.meta.update(type=node.meta.get("type"), hides=True)
        return named
    is_joined = isinstance(parent, exp.Connector) and not isinstance(changed, exp.Connector)
    if is_operator(parent) and is_operator(changed) and not is_joined:
        bracketed = exp.Paren(this=changed)
        bracketed.meta["type"] = node.meta.get("type")
        return bracketed
    return changed


def _named_as_on_the_server(node: exp.Expr) -> None:
    """A table that is called otherwise here keeps that name, by which edits of it are followed."""
    info: TableInfo | None = node.meta.get("table") if isinstance(node, exp.Table) else None
    if info is None or info.path[-1:] != (node.name,):
        return
    for key, part in zip(("this", "db", "catalog"), reversed(info.path), strict=False):
        node.set(key, exp.to_identifier(part, quoted=True))
