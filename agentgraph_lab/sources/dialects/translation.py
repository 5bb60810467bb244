"""How a tree is taken through one back end's rewrites."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import ErrorLevel
from sqlglot.generator import Generator

from agentgraph_lab.sources.base import TableInfo
from agentgraph_lab.sources.dialects.types import Types
from agentgraph_lab.sources.render import LINE_WIDTH

# Gives the node to stand in its place, or `None` to keep it, perhaps changed.
Rewrite = Callable[[exp.Expr], exp.Expr | None]


@dataclass(frozen=True)
class Translation:
    """`dialect` is sqlglot's name for the back end, and `writer` prints the finished tree.

    Each of `reshapes`, in order, is offered every node, and gives SQL that is still DuckDB's.
    Then each node, children first, goes through all of `rewrites`. These can ask any node for its
    `kind`. A column of a table has the server's type in `meta["native"]`, and a table has its
    `TableInfo` in `meta["table"]`.
    """

    dialect: str
    writer: type[Generator]
    reshapes: tuple[Rewrite, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()

    def write(self, tree: exp.Expr, tables: Mapping[str, TableInfo]) -> str:
        root = exp.Paren(this=tree.copy())
        Types(root, tables).mark()
        if self.reshapes:
            for reshape in self.reshapes:
                _apply(root, (reshape,))
            Types(root, tables).mark()
        _apply(root, (*self.rewrites, _named_as_on_the_server))
        writer = self.writer(
            dialect=self.dialect,
            pretty=True,
            max_text_width=LINE_WIDTH,
            unsupported_level=ErrorLevel.IGNORE,
        )
        return writer.generate(root.this.pop(), copy=False)


def _apply(root: exp.Expr, rewrites: tuple[Rewrite, ...]) -> None:
    for node in reversed(list(root.this.walk())):
        for rewrite in rewrites:
            changed = rewrite(node)
            if changed is not None and changed is not node:
                changed.meta["type"] = node.meta.get("type")
                node.replace(changed)
                node = changed


def _named_as_on_the_server(node: exp.Expr) -> None:
    info: TableInfo | None = node.meta.get("table") if isinstance(node, exp.Table) else None
    if info is None or not info.path:
        return
    if not node.alias and info.path[-1] != node.name:
        node.set("alias", exp.TableAlias(this=node.this.copy()))
    for key, part in zip(("this", "db", "catalog"), reversed(info.path), strict=False):
        node.set(key, exp.to_identifier(part, quoted=True))
