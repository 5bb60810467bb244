"""Small tools for rewriting nodes."""

import re
from datetime import datetime
from functools import cache
from typing import Any, ClassVar

import sqlglot
from sqlglot import exp

from agentgraph_lab.errors import QueryError
from agentgraph_lab.sources.dialects.types import SQL_TYPES, Kind
from agentgraph_lab.sources.dialects.types import kind as kind

TIMES = ("date", "timestamp")
NUMBERS = ("integer", "float")
ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.IntDiv, exp.Neg)
COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ)

_SLOT = re.compile(r"\$([a-z]+)")
_ARGUMENT_STARTS = ("(", ", ", "WHEN ", "THEN ", "ELSE ", "ORDER BY ", "FROM ")
_ARGUMENT_ENDS = (")", ",", " AS ", " THEN", " ELSE", " END")


class Spelt(exp.Expression, exp.Condition):
    """A fixed piece of a back end's own SQL, whose `$names` stand for the nodes in `expressions`.

    It is for what sqlglot has no node for, or would write with another meaning.
    """

    arg_types: ClassVar = {"this": True, "names": False, "expressions": False}

    def filled(self, texts: list[str]) -> str:
        parts = dict(
            zip(self.args["names"], zip(self.expressions, texts, strict=True), strict=True)
        )

        def part(slot: re.Match[str]) -> str:
            node, text = parts[slot[1]]
            before, after = slot.string[: slot.start()], slot.string[slot.end() :]
            is_alone = before.endswith(_ARGUMENT_STARTS) and after.startswith(_ARGUMENT_ENDS)
            return f"({text})" if is_operator(node) and not is_alone else text

        return _SLOT.sub(part, self.this)


def spelt(shape: str, /, **parts: Any) -> exp.Expr:
    nodes = [exp.convert(part, copy=True) for part in parts.values()]
    return Spelt(this=shape, names=tuple(parts), expressions=nodes)


def call(name: str, *arguments: exp.Expr | str | int) -> exp.Expr:
    """A function of the back end's own, which sqlglot writes as it stands."""
    return exp.Anonymous(this=name, expressions=[exp.convert(a, copy=True) for a in arguments])


def cast(node: exp.Expr, to: Kind) -> exp.Expr:
    made = exp.Cast(this=node.unnest().copy() if type(node) is exp.Paren else node.copy())
    made.set("to", exp.DataType.build(SQL_TYPES[to]))
    made.meta["type"] = to
    return made


@cache
def _parsed(shape: str) -> exp.Expr:
    return sqlglot.parse_one(shape, "duckdb")


def fill(shape: str, /, **parts: Any) -> exp.Expr:
    """A fixed piece of DuckDB's SQL, with each `$name` replaced by a node or a literal."""

    def filled(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Placeholder):
            return node
        part = exp.convert(parts[node.name], copy=True)
        return operand(part) if is_operator(node.parent) else part

    return _parsed(shape).transform(filled)


def is_operator(node: exp.Expr | None) -> bool:
    if isinstance(node, Spelt):
        return _has_operator(node.this)
    if isinstance(node, exp.Paren | exp.Collate | exp.Func) and not isinstance(node, exp.Connector):
        return False
    return isinstance(node, exp.Binary | exp.Predicate | exp.Unary) and not node.is_number


@cache
def _has_operator(shape: str) -> bool:
    shorter = re.sub(r"\([^()]*\)|^CASE .* END$", "", shape)
    return _has_operator(shorter) if shorter != shape else " " in shape


def operand(node: exp.Expr) -> exp.Expr:
    """The node in brackets, if it needs them beside an operator."""
    if not is_operator(node):
        return node
    wrapped = exp.Paren(this=node.copy())
    wrapped.meta["type"] = kind(node)
    return wrapped


def compared(node: exp.Expr | None) -> list[exp.Expr]:
    """The values that a comparison sets against each other."""
    if isinstance(node, exp.In) and not node.args.get("query"):
        return [node.this, *node.expressions]
    if isinstance(node, exp.Between):
        return [node.this, node.args["low"], node.args["high"]]
    return [node.this, node.expression] if isinstance(node, COMPARISONS) else []


def meets_only_constants(node: exp.Expr) -> bool:
    """Whether a column is tested in a way that an index on it could answer."""
    values = compared(node.parent)
    return bool(values) and not any(v.find(exp.Column) for v in values if v is not node)


def is_result_key(node: exp.Expr) -> bool:
    """Whether the node is a key of a query's own ORDER BY, and not of a window's."""
    order = node.parent
    return isinstance(order, exp.Order) and isinstance(order.parent, exp.Query)


def item_meant(key: exp.Expr, query: exp.Expr | None) -> exp.Expr | None:
    """The item of the SELECT that a key of its GROUP BY or ORDER BY gives by name or by place."""
    if not isinstance(query, exp.Select):
        return None
    place = int(key.name) - 1 if key.is_int and not query.is_star else key.meta.get("item")
    return dict(enumerate(query.expressions)).get(-1 if place is None else place)


def unit_of(node: exp.Expr) -> str:
    return (node.text("unit") or "day").lower().removesuffix("s")


def moment_of(node: exp.Expr) -> datetime | None:
    """The time that a text literal spells."""
    try:
        return datetime.fromisoformat(node.name).replace(tzinfo=None) if node.is_string else None
    except ValueError:
        return None


def cannot(back_end: str, what: str) -> QueryError:
    return QueryError(
        f"{back_end} cannot compute {what}. Load the rows into a DataFrame and ask again of that."
    )
