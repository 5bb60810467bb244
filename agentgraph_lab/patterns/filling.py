"""`$name` in a pattern. A value enters a query only as a quoted literal or as checked SQL."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge import sql
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.spans import Span
from agentgraph_lab.sources.render import to_sql

SIDES = ("period", "baseline")
# The parameters that hold SQL which a reader has checked.
FRAGMENTS = ("metric", "expected", "time", "where", "dimensions")
# The goal's parameter behind each name that is derived from one.
DERIVED = {
    name: side
    for side in SIDES
    for name in (f"in_{side}", f"{side}_start", f"{side}_end", f"{side}_last")
}
# Inside a string, a quoted name or a comment, `$name` is plain text.
PIECES = re.compile(
    r"""(?<!\w)[eE]'(?:\\.|''|[^'\\])*'|'(?P<string>(?:''|[^'])*)'|"(?:""|[^"])*"|--[^\n]*"""
    r"|`[^`]*`"
    r"|/\*.*?\*/|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$|(?<![\w$])\$(?P<name>[A-Za-z_]\w*)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"\$([A-Za-z_]\w*)")
# Spells a piece of SQL in the dialect of the text that it goes into.
Write = Callable[[exp.Expr], str]


class Unset(InputError):
    """The goal has no value for a `$name`."""

    def __init__(self, name: str) -> None:
        self.parameter = DERIVED.get(name, name)
        super().__init__(f"${name} has no value. Give `{self.parameter}` in params.")


def names_in(value: Any, is_sql: bool = False) -> set[str]:
    """The `$name`s in a step's `params`."""
    if isinstance(value, dict):
        parts = (names_in(part, key in ("query", "where")) for key, part in value.items())
        return {name for part in parts for name in part}
    if isinstance(value, list):
        return {name for part in value for name in names_in(part)}
    if not isinstance(value, str):
        return set()
    if is_sql:
        return {piece["name"] for piece in PIECES.finditer(value) if piece["name"]}
    return {value[1:]} if _REFERENCE.fullmatch(value) else set()


def bounds(goal: Goal) -> dict[str, str]:
    """Each side's start, its end (left out of it) and, if made of days, its last day."""
    found: dict[str, str] = {}
    for side in SIDES:
        if span := _span(goal, side):
            edges = {"start": span.start, "end": span.end}
            days = span.is_made_of("day")
            if days:
                edges["last"] = span.end - timedelta(days=1)
            found |= {f"{side}_{k}": str(at.date() if days else at) for k, at in edges.items()}
    return found


def stated_values(goal: Goal) -> dict[str, Any]:
    """By column, the value that the goal's filter sets it to."""
    return dict(pair for part in conditions(goal) if (pair := _equality(part)))


def conditions_beyond(goal: Goal, names: set[str]) -> list[str]:
    """The parts of the goal's filter that these `$name`s do not bring into a query."""
    pairs = [(to_sql(part), _equality(part)) for part in conditions(goal)]
    return [
        text
        for text, pair in pairs
        if not (pair and pair[0] in names and goal.params.get(pair[0]) == pair[1])
    ]


def conditions(goal: Goal) -> list[trees.Tree]:
    return trees.conjuncts(trees.trusted(goal.params["where"])) if "where" in goal.params else []


def _equality(test: trees.Tree) -> tuple[str, Any] | None:
    if not isinstance(test, exp.EQ) or not isinstance(test.left, exp.Column):
        return None
    if not isinstance(value := test.right, exp.Literal):
        return None
    return test.left.name, value.to_py() if value.is_string or value.is_int else float(value.name)


def filled_params(params: dict[str, Any], goal: Goal) -> dict[str, Any]:
    values = goal.params | bounds(goal)

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(part) for key, part in value.items()}
        if isinstance(value, list):
            return [fill(part) for part in value]
        if isinstance(value, str) and value.startswith("$$"):
            return value[1:]
        return values.get(value[1:]) if names_in(value) else value

    def is_sql(key: str, value: Any) -> bool:
        return key in ("query", "where") and isinstance(value, str) and not names_in(value)

    return {k: filled_sql(v, goal) if is_sql(k, v) else fill(v) for k, v in params.items()}


def filled_sql(text: str, goal: Goal, write: Write = to_sql) -> str:
    return PIECES.sub(lambda p: _as_sql(p["name"], goal, write) if p["name"] else p[0], text)


def _as_sql(name: str, goal: Goal, write: Write) -> str:
    if name in ("where", "in_period") and DERIVED.get(name, name) not in goal.params:
        return "TRUE"
    if name in ("in_period", "in_baseline") and DERIVED[name] in goal.params:
        start, end = (datetime.fromisoformat(at) for at in goal.params[DERIVED[name]])
        time = sql.parse(goal.params["time"])
        return f"({write(sql.during(time, start, end))})"
    values = goal.params | bounds(goal)
    if name not in values:
        raise Unset(name)
    parts = values[name] if isinstance(values[name], list) else [values[name]]
    if name in FRAGMENTS:
        return ", ".join(_enclosed(sql.parse(part), write) for part in parts)
    if any(isinstance(part, dict | list) for part in parts):
        raise InputError(f"${name} is used in a query, so it must be a value or a list of values.")
    return ", ".join(_enclosed(sql.literal(part), write) for part in parts) or "NULL"


def _enclosed(tree: exp.Expr, write: Write) -> str:
    """So that nothing around it changes its meaning, as a minus before -5 would."""
    text = write(tree)
    whole = isinstance(tree, exp.Column | exp.Literal | exp.Boolean | exp.Null | exp.AggFunc)
    return text if whole and not text.startswith("-") else f"({text})"


def _span(goal: Goal, side: str) -> Span | None:
    pair = goal.params.get(side)
    return Span(*map(datetime.fromisoformat, pair)) if pair else None
