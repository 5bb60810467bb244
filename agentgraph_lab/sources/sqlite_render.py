"""Trees in DuckDB's dialect as SQLite text that gives the same results."""

from collections.abc import Mapping
from datetime import datetime, time

from sqlglot import exp
from sqlglot.errors import ErrorLevel
from sqlglot.generators.sqlite import SQLiteGenerator

from agentgraph_lab.sources.base import TableInfo
from agentgraph_lab.sources.render import LINE_WIDTH, ReadableLayout
from agentgraph_lab.sources.sqlite_functions import TIME_PARTS
from agentgraph_lab.sources.sqlite_types import Types, cast_type

_RENAMED: dict[type[exp.Expr], tuple[str, ...]] = {
    exp.TimeToUnix: ("EPOCH", "this"),
    exp.Dayname: ("DAYNAME", "this"),
    exp.Monthname: ("MONTHNAME", "this"),
    exp.DayOfWeek: ("DAYOFWEEK", "this"),
    exp.DayOfWeekIso: ("ISODOW", "this"),
    exp.DayOfYear: ("DAYOFYEAR", "this"),
    exp.DayOfMonth: ("DAY", "this"),
    exp.WeekOfYear: ("WEEK", "this"),
    exp.DateFromParts: ("MAKE_DATE", "year", "month", "day"),
    exp.TimestampFromParts: ("MAKE_TIMESTAMP", "year", "month", "day", "hour", "min", "sec"),
    exp.TimeToStr: ("FORMAT_TIME", "this", "format"),
    exp.Median: ("MEDIAN", "this"),
    exp.PercentileCont: ("QUANTILE_CONT", "this", "expression"),
    exp.PercentileDisc: ("QUANTILE_DISC", "this", "expression"),
    exp.VariancePop: ("VAR_POP", "this"),
    exp.Floor: ("FLOOR", "this"),
    exp.Ceil: ("CEIL", "this"),
}
_PART_ALIASES = {"dow": "dayofweek", "doy": "dayofyear"}
_LIKE_TO_GLOB = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ)
_TIMES = ("date", "timestamp")


class _SQLiteWriter(ReadableLayout, SQLiteGenerator):
    pass


def to_sqlite(tree: exp.Expr, tables: Mapping[str, TableInfo]) -> str:
    root = exp.Paren(this=tree.copy())
    types = Types(root, tables)
    nodes = list(root.this.walk())
    for node in nodes:
        node.meta["type"] = types.of(node)
    for node in reversed(nodes):
        translated = _translate(node)
        if translated is not node:
            translated.meta.update(node.meta)
            node.replace(translated)
    writer = _SQLiteWriter(
        dialect="sqlite",
        pretty=True,
        max_text_width=LINE_WIDTH,
        unsupported_level=ErrorLevel.IGNORE,
    )
    return writer.generate(root.this.pop(), copy=False)


def _call(name: str, *arguments: exp.Expr | str) -> exp.Expr:
    nodes = [exp.Literal.string(a) if isinstance(a, str) else a.copy() for a in arguments]
    return exp.Anonymous(this=name, expressions=nodes)


def _unit(node: exp.Expr) -> str:
    return (node.text("unit") or "day").lower().removesuffix("s")


def _translate(node: exp.Expr) -> exp.Expr:
    """Children are translated before their parent."""
    if renamed := _RENAMED.get(type(node)):
        return _call(renamed[0], *(node.args[key] for key in renamed[1:]))
    match node:
        case exp.Cast():
            return _cast(node)
        case exp.Try():
            return exp.paren(node.this) if isinstance(node.this, exp.Binary) else node.this.copy()
        case exp.DateTrunc() | exp.TimestampTrunc():
            return _call("DATE_TRUNC", _unit(node), node.this)
        case exp.DateDiff():
            return _call("DATE_DIFF", _unit(node), node.expression, node.this)
        case exp.UnixToTime():
            factor = 10 ** (6 - int(node.text("scale") or 0))
            return _call("MAKE_TIMESTAMP", node.this * factor if factor > 1 else node.this)
        case exp.Extract():
            return _time_part(node.name, node.expression) or node
        case exp.Anonymous() if node.name.lower() == "date_part":
            return _time_part(node.expressions[0].name, node.expressions[1]) or node
        case exp.Add() | exp.Sub():
            return _time_arithmetic(node)
        case exp.IntDiv() if node.this.meta.get("type") != "float":
            # Going through a float would lose the last digits of an epoch in nanoseconds.
            return exp.Div(this=node.this.copy(), expression=node.expression.copy(), typed=True)
        case exp.ILike() if not (node.expression.is_string and node.expression.name.isascii()):
            node.set("this", _call("CASEFOLD", node.this))
            node.set("expression", _call("CASEFOLD", node.expression))
        case exp.Like() if node.expression.is_string and not isinstance(node.parent, exp.Escape):
            # SQLite's LIKE ignores case.
            pattern = exp.Literal.string(node.expression.name.translate(_LIKE_TO_GLOB))
            glob = exp.Glob(this=node.this.copy(), expression=pattern)
            return exp.Not(this=glob) if node.args.get("negate") else glob
        case exp.In():
            _compare_times(node, [node.this, *node.expressions])
        case exp.Between():
            _compare_times(node, [node.this, node.args["low"], node.args["high"]])
        case _ if isinstance(node, _COMPARISONS):
            _compare_times(node, [node.this, node.expression])
    return node


def _cast(node: exp.Cast) -> exp.Expr:
    value: exp.Expr = node.this
    given, wanted = value.meta.get("type"), cast_type(node)
    if wanted in _TIMES and value.is_string and (moment := _moment(value)):
        return exp.Literal.string(moment.date() if wanted == "date" else moment)
    if wanted in _TIMES:
        return _call(f"AS_{wanted.upper()}", value)
    if wanted == "text" and given == "boolean":
        texts = exp.case(exp.paren(value) if isinstance(value, exp.Binary) else value.copy())
        return texts.when("1", "'true'").when("0", "'false'")
    if wanted == "boolean":
        return exp.paren(value.neq(0))
    # SQLite's own casts cut fractions off, print 15 digits, and turn any text into 0.
    if wanted == "integer" and given not in ("integer", "boolean"):
        return _call("AS_INTEGER", value)
    if wanted == "text" and given in ("float", None):
        return _call("AS_TEXT", value)
    if wanted == "float" and given == "text":
        return _call("AS_FLOAT", value)
    return node


def _time_part(name: str, value: exp.Expr) -> exp.Expr | None:
    part = _PART_ALIASES.get(name.lower(), name.lower())
    return _call(part.upper(), value) if part in TIME_PARTS else None


def _time_arithmetic(node: exp.Add | exp.Sub) -> exp.Expr:
    left, right = node.this, node.expression
    is_date = left.meta.get("type") == "date"
    if is_date and right.meta.get("type") == "date":
        return _call("DATE_DIFF", "day", right, left)
    if not is_date and not isinstance(right, exp.Interval):
        return node
    amount = right.this if isinstance(right, exp.Interval) else right
    amount = exp.Literal.number(amount.name) if amount.is_string else amount
    amount = exp.Neg(this=exp.paren(amount)) if isinstance(node, exp.Sub) else amount
    moved = _call("ADD_INTERVAL", left, amount, _unit(right))
    return moved if isinstance(right, exp.Interval) else _call("AS_DATE", moved)


def _moment(node: exp.Expr) -> datetime | None:
    try:
        return datetime.fromisoformat(node.name).replace(tzinfo=None) if node.is_string else None
    except ValueError:
        return None


def _compare_times(node: exp.Expr, operands: list[exp.Expr]) -> None:
    """As text, '2024-03-01' sorts before '2024-03-01 00:00:00', although they are one moment."""
    kinds = {operand.meta.get("type") for operand in operands}
    if kinds.isdisjoint(_TIMES) or kinds in ({"date"}, {"timestamp"}):
        return
    moment = _moment(operands[-1])
    if moment and isinstance(node, exp.GTE | exp.LT | exp.GT | exp.LTE):
        # Either spelling of the bound is right for both, if it is on the proper side of both.
        as_date = isinstance(node, exp.GTE | exp.LT) and moment.time() == time()
        operands[-1].replace(exp.Literal.string(moment.date() if as_date else moment))
        return
    for operand in operands:
        if moment := _moment(operand):
            operand.replace(exp.Literal.string(moment))
        elif operand.meta.get("type") != "timestamp":
            operand.replace(_call("AS_TIMESTAMP", operand))
