"""The types of expressions. SQLite itself cannot tell a date from text, or true from 1."""

from collections.abc import Mapping

from sqlglot import exp

from agentgraph_lab.sources.base import ColumnType, TableInfo
from agentgraph_lab.sources.guard import tables_named

_CASTS: dict[ColumnType, tuple[exp.DType, ...]] = {
    "date": (exp.DType.DATE,),
    "timestamp": (exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.DATETIME),
    "boolean": (exp.DType.BOOLEAN,),
    "text": tuple(exp.DataType.TEXT_TYPES),
    "integer": tuple(exp.DataType.INTEGER_TYPES),
    "float": tuple(exp.DataType.REAL_TYPES),
}
_NODES: dict[ColumnType, tuple[type[exp.Expr], ...]] = {
    "date": (exp.DateFromParts,),
    "timestamp": (exp.DateTrunc, exp.TimestampTrunc, exp.TimestampFromParts, exp.UnixToTime),
    "boolean": (exp.Predicate, exp.Not, exp.And, exp.Or, exp.Boolean),
    "text": (exp.DPipe, exp.Concat, exp.Substring, exp.TimeToStr, exp.Dayname, exp.Lower),
    "integer": (exp.Count, exp.Hour, exp.Year, exp.Month, exp.Day),
}
_FUNCTIONS: dict[str, ColumnType] = {"as_text": "text", "format_time": "text"}
# These have the type of their first argument.
_TRANSPARENT = (
    *(exp.Alias, exp.Paren, exp.Min, exp.Max, exp.Coalesce, exp.Nullif, exp.AnyValue),
    *(exp.Filter, exp.Window, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue),
)


def cast_type(cast: exp.Cast) -> ColumnType | None:
    return next((kind for kind, types in _CASTS.items() if cast.to.is_type(*types)), None)


class Types:
    """Follows names through the aliases of one query. `None` stands for an unknown type."""

    def __init__(self, tree: exp.Expr, tables: Mapping[str, TableInfo]) -> None:
        self._tree = tree
        self._tables = {table.name.lower(): table for table in tables.values()}
        named = tables_named(tree)
        read = {
            table.name.lower(): {name.lower(): kind for name, kind in table.columns.items()}
            for table in tables.values()
            if table.name.lower() in named
        }
        self._columns = {name: kind for kinds in read.values() for name, kind in kinds.items()}
        self._qualified = {
            (table.alias_or_name.lower(), name): kind
            for table in tree.find_all(exp.Table)
            for name, kind in read.get(table.name.lower(), {}).items()
        }
        self._aliases: dict[str, list[exp.Alias]] = {}
        for alias in tree.find_all(exp.Alias):
            self._aliases.setdefault(alias.alias.lower(), []).append(alias)

    def mark(self) -> None:
        own = {cte.alias.lower() for cte in self._tree.find_all(exp.CTE)}
        for node in self._tree.walk():
            node.meta["type"] = self.of(node)
            if isinstance(node, exp.Table) and node.name.lower() not in own:
                node.meta["table"] = self._tables.get(node.name.lower())

    def of(self, node: exp.Expr, followed: frozenset[str] = frozenset()) -> ColumnType | None:
        if isinstance(node, exp.Alias):
            return self.of(node.this, followed | {node.alias.lower()})
        if isinstance(node, exp.Column):
            known = self._qualified.get((node.table.lower(), node.name.lower()))
            return known or self.of_name(node.name, followed)
        if isinstance(node, _TRANSPARENT):
            return self.of(node.this, followed)
        if isinstance(node, exp.Cast):
            return cast_type(node)
        if isinstance(node, exp.Case | exp.If):
            results = [branch.args["true"] for branch in node.args.get("ifs", [node])]
            return next(filter(None, (self.of(result, followed) for result in results)), None)
        if isinstance(node, exp.Literal):
            return "text" if node.is_string else "integer" if node.is_int else "float"
        if isinstance(node, exp.Anonymous):
            return _FUNCTIONS.get(node.name.lower())
        if isinstance(node, exp.Add | exp.Sub) and isinstance(node.expression, exp.Interval):
            return "timestamp"
        return next((kind for kind, nodes in _NODES.items() if isinstance(node, nodes)), None)

    def of_name(self, name: str, followed: frozenset[str] = frozenset()) -> ColumnType | None:
        name = name.lower()
        if name in followed or name not in self._aliases:
            return self._columns.get(name)
        found = {self.of(alias, followed) for alias in self._aliases[name]} - {None}
        return found.pop() if len(found) == 1 else self._columns.get(name)
