"""The conversions that DuckDB makes unasked, and its own functions, in plainer DuckDB's SQL."""

from sqlglot import exp

from agentgraph_lab.sources.dialects.nodes import ARITHMETIC, NUMBERS, cast, compared, fill, kind
from agentgraph_lab.sources.dialects.types import cast_type, choices

_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_PARTS: dict[type[exp.Expr], str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Week: "week",
    exp.WeekOfYear: "week",
    exp.Day: "day",
    exp.DayOfMonth: "day",
    exp.DayOfYear: "doy",
    exp.DayOfWeek: "dow",
    exp.DayOfWeekIso: "isodow",
    exp.Hour: "hour",
    exp.Minute: "minute",
    exp.Second: "second",
    exp.TimeToUnix: "epoch",
}
_PART_ALIASES = {"dayofweek": "dow", "weekday": "dow", "dayofyear": "doy", "weekofyear": "week"}


def booleans_as_numbers(node: exp.Expr) -> None:
    if isinstance(node, (exp.Sum, exp.Avg, *ARITHMETIC)):
        values: list[exp.Expr] = list(node.iter_expressions())
    else:
        values = choices(node) or compared(node)
        for value in values:
            is_spelt = isinstance(value, exp.Literal) and value.name.lower() in _TRUTHS
            if is_spelt and compared(node) and kind(values[0]) == "boolean":
                value.replace(exp.convert(_TRUTHS[value.name.lower()]))
        values = choices(node) or compared(node)
        if not any(kind(value) in NUMBERS for value in values):
            return
    for value in values:
        if kind(value) == "boolean":
            value.replace(cast(value, "integer"))


def numbers_as_conditions(node: exp.Expr) -> exp.Expr | None:
    parent = node.parent
    case = parent and parent.parent
    is_branch = isinstance(parent, exp.If) and node.arg_key == "this"
    is_test = is_branch and not (isinstance(case, exp.Case) and case.this)
    if is_test or isinstance(parent, exp.Where | exp.Having | exp.Connector | exp.Not):
        return fill("$x <> 0", x=node) if kind(node) in NUMBERS else None
    if isinstance(node, exp.Cast) and cast_type(node) == "boolean" and kind(node.this) in NUMBERS:
        return fill("$x <> 0", x=node.this)
    return None


def texts_before_joining(node: exp.Expr) -> None:
    if isinstance(node, exp.DPipe | exp.Concat):
        for part in list(node.iter_expressions()):
            if kind(part) not in ("text", "null", None):
                part.replace(cast(part, "text"))


def try_each_cast(node: exp.Expr) -> exp.Expr | None:
    """What TRY guards against is a cast or a date that cannot be made."""
    if not isinstance(node, exp.Try):
        return None
    inner = exp.paren(node.this)
    for part in reversed(list(inner.find_all(exp.Cast, exp.DateFromParts))):
        if isinstance(part, exp.Cast):
            part.replace(exp.TryCast(this=part.this, to=part.to)).meta.update(part.meta)
        else:
            part.meta["tried"] = True
    return inner.unnest()


def drop_idle_casts(node: exp.Expr) -> exp.Expr | None:
    """Numbers keep theirs, since a server has several types of each."""
    if isinstance(node, exp.Cast) and cast_type(node) == kind(node.this):
        is_idle = cast_type(node) not in (*NUMBERS, None) and not node.this.is_string
        return node.this.copy() if is_idle else None
    return None


def float_as_text(node: exp.Expr) -> exp.Expr | None:
    """A whole one keeps its ".0"."""
    if isinstance(node, exp.Cast) and cast_type(node) == "text" and kind(node.this) == "float":
        return fill(
            "CASE WHEN $x = FLOOR($x) AND ABS($x) < 1e16 "
            "THEN CAST(CAST($x AS BIGINT) AS TEXT) || '.0' ELSE CAST($x AS TEXT) END",
            x=node.this,
        )
    return None


def extract_time_parts(node: exp.Expr) -> exp.Expr | None:
    """Every way to ask for a part of a time becomes EXTRACT."""
    if type(node) in _PARTS:
        part, time = _PARTS[type(node)], node.this
    elif isinstance(node, exp.Extract):
        part, time = node.name, node.expression
    elif isinstance(node, exp.Anonymous) and node.name.lower() in ("date_part", "datepart"):
        part, time = node.expressions[0].name, node.expressions[1]
    else:
        return None
    part = _PART_ALIASES.get(part.lower(), part)
    return exp.Extract(this=exp.var(part.upper()), expression=time.copy())


def quantile_as_function(node: exp.Expr) -> exp.Expr | None:
    if not (isinstance(node, exp.WithinGroup) and isinstance(node.expression, exp.Order)):
        return None
    function, key = node.this, node.expression.expressions[0]
    if not isinstance(function, exp.PercentileCont | exp.PercentileDisc):
        return None
    quantile = type(function)(this=key.this.copy(), expression=function.this.copy())
    if key.args.get("desc"):
        quantile.set("this", fill("-$x", x=key.this))
        return exp.Neg(this=quantile)
    return quantile


def substring_from_end(node: exp.Expr) -> exp.Expr | None:
    start = node.args.get("start") if isinstance(node, exp.Substring) else None
    if not isinstance(start, exp.Neg):
        return None
    if length := node.args.get("length"):
        shape = "LEFT(RIGHT($x, $n), GREATEST($length - GREATEST($n - LENGTH($x), 0), 0))"
        return fill(shape, x=node.this, n=start.this, length=length)
    return fill("RIGHT($x, $n)", x=node.this, n=start.this)


def text_searches(node: exp.Expr) -> exp.Expr | None:
    shapes: dict[type[exp.Expr], str] = {
        exp.Contains: "STRPOS($x, $part) > 0",
        exp.StartsWith: "STRPOS($x, $part) = 1",
        exp.EndsWith: "RIGHT($x, LENGTH($part)) = $part",
    }
    shape = shapes.get(type(node))
    return fill(shape, x=node.this, part=node.expression) if shape else None


def plain_backslash_in_like(node: exp.Expr) -> None:
    """Servers take it for an escape even where none is named."""
    if isinstance(node, exp.Like | exp.ILike) and not isinstance(node.parent, exp.Escape):
        pattern = node.expression
        if pattern.is_string:
            pattern.set("this", pattern.name.replace("\\", "\\\\"))
        else:
            pattern.replace(fill("REPLACE($x, $one, $two)", x=pattern, one="\\", two="\\\\"))
