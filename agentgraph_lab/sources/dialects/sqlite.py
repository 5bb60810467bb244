"""Trees in DuckDB's dialect as SQLite text that gives the same results."""

from datetime import time

from sqlglot import exp
from sqlglot.generators.sqlite import SQLiteGenerator

from agentgraph_lab.sources.dialects import conversions, namesakes, reshapes
from agentgraph_lab.sources.dialects.nodes import (
    COMPARISONS,
    TIMES,
    call,
    fill,
    kind,
    moment_of,
    unit_of,
)
from agentgraph_lab.sources.dialects.samples import sample_by_position
from agentgraph_lab.sources.dialects.translation import Translation
from agentgraph_lab.sources.dialects.types import cast_type
from agentgraph_lab.sources.render import ReadableLayout
from agentgraph_lab.sources.sqlite.functions import TIME_PARTS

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
    exp.Week: ("WEEK", "this"),
    exp.RegexpLike: ("REGEXP_MATCHES", "this", "expression"),
    exp.RegexpExtract: ("REGEXP_EXTRACT", "this", "expression", "group"),
    exp.SplitPart: ("SPLIT_PART", "this", "delimiter", "part_index"),
    exp.Lower: ("CASEFOLD", "this"),
    exp.Upper: ("CAPITALS", "this"),
    exp.ArgMax: ("ARG_MAX", "this", "expression"),
    exp.ArgMin: ("ARG_MIN", "this", "expression"),
    exp.Floor: ("FLOOR", "this"),
    exp.Ceil: ("CEIL", "this"),
}
_PART_ALIASES = {"dow": "dayofweek", "doy": "dayofyear"}
_LIKE_TO_GLOB = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})


class _SQLiteWriter(ReadableLayout, SQLiteGenerator):
    pass


def _translate(node: exp.Expr) -> exp.Expr:
    """Children are translated before their parent."""
    if renamed := _RENAMED.get(type(node)):
        return call(renamed[0], *(node.args[key] for key in renamed[1:]))
    match node:
        case exp.Cast():
            return _cast(node)
        case exp.Try():
            return exp.paren(node.this) if isinstance(node.this, exp.Binary) else node.this.copy()
        case exp.DateTrunc() | exp.TimestampTrunc():
            return call("DATE_TRUNC", unit_of(node), node.this)
        case exp.DateDiff():
            return call("DATE_DIFF", unit_of(node), node.expression, node.this)
        case exp.UnixToTime():
            factor = 10 ** (6 - int(node.text("scale") or 0))
            return call("MAKE_TIMESTAMP", node.this * factor if factor > 1 else node.this)
        case exp.Extract():
            return _time_part(node.name, node.expression) or node
        case exp.Anonymous() if node.name.lower() == "date_part":
            return _time_part(node.expressions[0].name, node.expressions[1]) or node
        case exp.Add() | exp.Sub():
            return _time_arithmetic(node)
        case exp.IntDiv():
            # Going through a float would lose the last digits of an epoch in nanoseconds.
            return exp.Div(this=node.this.copy(), expression=node.expression.copy(), typed=True)
        case exp.Mod() if kind(node) == "float":
            return call("REMAINDER", node.this, node.expression)
        case exp.Round() if isinstance(node.args.get("decimals"), exp.Neg):
            # SQLite takes fewer than no digits for none.
            size = fill("POWER(10, $n)", n=node.args["decimals"].this)
            rounded = fill("(ROUND($x / $size) * $size)", x=node.this, size=size)
            return call("AS_INTEGER", rounded) if kind(node) == "integer" else rounded
        case exp.Log():
            return namesakes.logarithms(node) or node
        case exp.Left():
            return call("SUBSTR", node.this, 1, node.expression)
        case exp.Right():
            return call("SUBSTR", node.this, fill("-$n", n=node.expression), node.expression)
        case exp.ConcatWs():
            return call("CONCAT_WS", *node.expressions)
        case exp.Concat():
            return call("CONCAT_WS", "", *node.expressions)
        case exp.RegexpReplace():
            parts = (node.this, node.expression, node.args["replacement"], node.text("modifiers"))
            return call("REGEXP_REPLACE", *parts)
        case exp.ILike() if not (node.expression.is_string and node.expression.name.isascii()):
            node.set("this", call("CASEFOLD", node.this))
            node.set("expression", call("CASEFOLD", node.expression))
        case exp.Like() if node.expression.is_string and not isinstance(node.parent, exp.Escape):
            # SQLite's LIKE ignores case.
            pattern = exp.Literal.string(node.expression.name.translate(_LIKE_TO_GLOB))
            glob = exp.Glob(this=node.this.copy(), expression=pattern)
            return exp.Not(this=glob) if node.args.get("negate") else glob
        case exp.In():
            _compare_times(node, [node.this, *node.expressions])
        case exp.Between():
            _compare_times(node, [node.this, node.args["low"], node.args["high"]])
        case _ if isinstance(node, COMPARISONS):
            _compare_times(node, [node.this, node.expression])
    return node


def _cast(node: exp.Cast) -> exp.Expr:
    value: exp.Expr = node.this
    given, wanted = kind(value), cast_type(node)
    if wanted in TIMES and value.is_string and (moment := moment_of(value)):
        return exp.Literal.string(moment.date() if wanted == "date" else moment)
    if wanted in TIMES:
        return call(f"AS_{wanted.upper()}", value)
    if wanted == "text" and given == "boolean":
        texts = exp.case(exp.paren(value) if isinstance(value, exp.Binary) else value.copy())
        return texts.when("1", "'true'").when("0", "'false'")
    if wanted == "boolean":
        return exp.paren(value.neq(0))
    # SQLite's own casts cut fractions off, print 15 digits, and turn any text into 0.
    if wanted == "integer" and given not in ("integer", "boolean"):
        return call("AS_INTEGER", value)
    if wanted == "text" and given in ("float", None):
        return call("AS_TEXT", value)
    if node.to.is_type(exp.DType.DECIMAL):
        digits = [int(part.name) for part in node.to.expressions] or [18, 3]
        return call("ROUND", call("AS_FLOAT", value), digits[1] if digits[1:] else 0)
    if wanted == "float" and given == "text":
        return call("AS_FLOAT", value)
    return node


def _time_part(name: str, value: exp.Expr) -> exp.Expr | None:
    part = _PART_ALIASES.get(name.lower(), name.lower())
    return call(part.upper(), value) if part in TIME_PARTS else None


def _time_arithmetic(node: exp.Add | exp.Sub) -> exp.Expr:
    left, right = node.this, node.expression
    is_date = kind(left) == "date"
    if is_date and kind(right) == "date":
        return call("DATE_DIFF", "day", right, left)
    if not is_date and not isinstance(right, exp.Interval):
        return node
    amount = right.this if isinstance(right, exp.Interval) else right
    amount = exp.Literal.number(amount.name) if amount.is_string else amount
    amount = exp.Neg(this=exp.paren(amount)) if isinstance(node, exp.Sub) else amount
    moved = call("ADD_INTERVAL", left, amount, unit_of(right))
    return moved if isinstance(right, exp.Interval) else call("AS_DATE", moved)


def _compare_times(node: exp.Expr, operands: list[exp.Expr]) -> None:
    """As text, '2024-03-01' sorts before '2024-03-01 00:00:00', although they are one moment."""
    kinds = {kind(operand) for operand in operands}
    if kinds.isdisjoint(TIMES) or kinds in ({"date"}, {"timestamp"}):
        return
    moment = moment_of(operands[-1])
    if moment and isinstance(node, exp.GTE | exp.LT | exp.GT | exp.LTE):
        # Either spelling of the bound is right for both, if it is on the proper side of both.
        as_date = isinstance(node, exp.GTE | exp.LT) and moment.time() == time()
        operands[-1].replace(exp.Literal.string(moment.date() if as_date else moment))
        return
    for operand in operands:
        if moment := moment_of(operand):
            operand.replace(exp.Literal.string(moment))
        elif kind(operand) != "timestamp":
            operand.replace(call("AS_TIMESTAMP", operand))


TRANSLATION = Translation(
    "sqlite",
    _SQLiteWriter,
    reshapes=(
        (reshapes.group_by_all, reshapes.spell_out_aliases, conversions.booleans_as_numbers),
        (conversions.text_searches, conversions.quantile_as_function, sample_by_position),
    ),
    rewrites=(namesakes.flags_in_pattern, _translate),
)
