"""A `where` in SQL as a condition in Cypher, so that one edit serves on both kinds of source."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from sqlglot import exp

from agentgraph_lab.errors import InputError

_SIGNS: dict[type, str] = {
    exp.And: "AND",
    exp.Or: "OR",
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
}
_FUNCTIONS: dict[type, str] = {exp.Lower: "toLower", exp.Upper: "toUpper", exp.Abs: "abs"}


def condition_text(
    tree: exp.Expr,
    keys: Sequence[str],
    held: Callable[[str], str],
    bind: Callable[[Any], str],
    times: Sequence[str] = (),
) -> str:
    """`held` spells one of the `keys`. Text that is compared with one of the `times` is a time."""
    spelt = {key.lower(): key for key in keys}

    def value(node: exp.Literal) -> Any:
        if not node.is_string:
            return int(node.name) if node.is_int else float(node.name)
        test = node.find_ancestor(exp.Predicate)
        columns = [spelt.get(c.name.lower()) for c in test.find_all(exp.Column)] if test else []
        if isinstance(node.parent, exp.Cast) or any(column in times for column in columns):
            return datetime.fromisoformat(node.name)
        return node.name

    def text(node: exp.Expr) -> str:
        match node:
            case exp.Column() if node.name.lower() in spelt:
                return held(spelt[node.name.lower()])
            case exp.Literal():
                return bind(value(node))
            case exp.Boolean():
                return bind(node.this)
            case exp.Cast() if node.this.is_string and node.to.is_type(
                *exp.DataType.TEMPORAL_TYPES
            ):
                return text(node.this)
            case exp.Paren():
                return text(node.this)
            case exp.Not() | exp.Neg():
                return f"({'NOT ' if isinstance(node, exp.Not) else '-'}{text(node.this)})"
            case exp.Is() if isinstance(node.expression, exp.Null):
                return f"({text(node.this)} IS {'NOT ' if node.args.get('negate') else ''}NULL)"
            case exp.In() if node.expressions:
                return f"({text(node.this)} IN [{', '.join(map(text, node.expressions))}])"
            case exp.Between():
                return (
                    f"({text(node.args['low'])} <= {text(node.this)} <= {text(node.args['high'])})"
                )
        if sign := _SIGNS.get(type(node)):
            return f"({text(node.this)} {sign} {text(node.expression)})"
        if function := _FUNCTIONS.get(type(node)):
            return f"{function}({text(node.this)})"
        raise InputError(
            f"On Neo4j, `where` cannot have {node.sql('duckdb')}. It takes comparisons, IN, "
            f"BETWEEN, IS NULL, AND, OR and NOT, on: {', '.join(keys)}."
        )

    try:
        return text(tree)
    except ValueError as error:
        raise InputError(f"`where` has a time that is not in ISO form: {error}.") from None
