"""The type that DuckDB would give an expression, from the types of its parts."""

from collections.abc import Iterable
from typing import Literal

from sqlglot import exp

from agentgraph_lab.sources.base import ColumnType

# "null" is the type of a bare NULL, which fits any other. `None` stands for an unknown type.
Kind = ColumnType | Literal["null"] | None

SQL_TYPES: dict[Kind, str] = {
    "integer": "BIGINT",
    "float": "DOUBLE",
    "boolean": "BOOLEAN",
    "text": "TEXT",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
}
_CASTS: dict[ColumnType, tuple[exp.DType, ...]] = {
    "date": (exp.DType.DATE,),
    "timestamp": (exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.DATETIME),
    "boolean": (exp.DType.BOOLEAN,),
    "text": tuple(exp.DataType.TEXT_TYPES),
    "integer": tuple(exp.DataType.INTEGER_TYPES),
    "float": tuple(exp.DataType.REAL_TYPES),
}
_CAST_TYPES = {sql_type: name for name, sql_types in _CASTS.items() for sql_type in sql_types}
_NODES: dict[ColumnType, tuple[type[exp.Expr], ...]] = {
    "date": (exp.DateFromParts,),
    "timestamp": (exp.DateTrunc, exp.TimestampTrunc, exp.TimestampFromParts, exp.UnixToTime),
    "boolean": (
        *(exp.Predicate, exp.Not, exp.And, exp.Or, exp.Boolean, exp.RegexpLike, exp.Escape),
        *(exp.LogicalOr, exp.LogicalAnd, exp.Contains, exp.StartsWith, exp.EndsWith),
    ),
    "text": (
        *(exp.DPipe, exp.Concat, exp.Substring, exp.TimeToStr, exp.Dayname, exp.Monthname),
        *(exp.Lower, exp.Upper, exp.Trim, exp.Replace, exp.SplitPart, exp.Left, exp.Right),
        *(exp.RegexpExtract, exp.RegexpReplace),
    ),
    "integer": (
        *(exp.Count, exp.CountIf, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Length, exp.Sign),
        *(exp.Year, exp.Quarter, exp.Month, exp.Week, exp.WeekOfYear, exp.Day, exp.DayOfMonth),
        *(exp.DayOfYear, exp.DayOfWeek, exp.DayOfWeekIso, exp.Hour, exp.Minute, exp.Second),
        *(exp.DateDiff, exp.StrPosition, exp.BitwiseAnd),
    ),
    "float": (
        *(exp.Div, exp.Avg, exp.TimeToUnix, exp.Floor, exp.Ceil, exp.Sqrt, exp.Pow, exp.Ln),
        *(exp.Log, exp.Exp, exp.Stddev, exp.StddevSamp, exp.StddevPop, exp.Variance),
        *(exp.VariancePop, exp.Corr),
    ),
}
# SQLite's added functions, for queries that are already in its dialect.
_FUNCTIONS: dict[str, ColumnType] = {
    **dict.fromkeys(("as_text", "format_time", "casefold", "capitals"), "text"),
    "regexp_matches": "boolean",
}
# These have the type of their first argument.
_TRANSPARENT = (
    *(exp.Alias, exp.Paren, exp.Min, exp.Max, exp.Nullif, exp.AnyValue, exp.IgnoreNulls, exp.Try),
    *(exp.Filter, exp.Window, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.Collate),
    *(exp.Neg, exp.Abs, exp.Round, exp.PercentileDisc, exp.Quantile, exp.Mode, exp.ArgMax),
    *(exp.ArgMin, exp.Subquery),
)
_WIDENING: tuple[Kind, ...] = ("null", "boolean", "integer", "float", "date", "timestamp", "text")


def kind(node: exp.Expr) -> Kind:
    found: Kind = node.meta.get("type")
    return found


def cast_type(cast: exp.Cast) -> ColumnType | None:
    return _CAST_TYPES.get(cast.to.this)


def widest(kinds: Iterable[Kind]) -> Kind:
    """The type of a column that holds values of all of these."""
    given = set(kinds)
    known = [name for name in _WIDENING if name in given]
    if "other" in given or (None in given and known in ([], ["null"])):
        return None
    return known[-1] if known else None


def choices(node: exp.Expr) -> list[exp.Expr]:
    """The values of which a CASE, or a function like it, gives one."""
    if isinstance(node, exp.Case):
        found = [branch.args["true"] for branch in node.args["ifs"]] + [node.args.get("default")]
    elif isinstance(node, exp.If) and not isinstance(node.parent, exp.Case):
        found = [node.args["true"], node.args.get("false")]
    elif isinstance(node, exp.Coalesce | exp.Greatest | exp.Least):
        found = [node.this, *node.expressions]
    else:
        found = []
    return [value for value in found if value is not None]


def inferred(node: exp.Expr) -> Kind:
    """For any node but a column or a query, once its children have their types."""
    if isinstance(node, exp.Literal):
        return "text" if node.is_string else "integer" if node.is_int else "float"
    if isinstance(node, exp.Null):
        return "null"
    if isinstance(node, _TRANSPARENT):
        # MODE() WITHIN GROUP has no argument.
        return kind(node.this) if node.this else None
    if isinstance(node, exp.Cast):
        return cast_type(node)
    if values := choices(node):
        typed = [value for value in values if not value.is_string and kind(value) != "null"]
        return widest(map(kind, typed)) or widest(map(kind, values))
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Mod | exp.IntDiv):
        return _arithmetic(node)
    if isinstance(node, exp.Sum):
        return "integer" if kind(node.this) == "boolean" else _or(kind(node.this), "float")
    if isinstance(node, exp.Median | exp.PercentileCont):
        return "timestamp" if kind(node.this) in ("date", "timestamp") else "float"
    if isinstance(node, exp.Distinct):
        return kind(node.expressions[0]) if len(node.expressions) == 1 else None
    if isinstance(node, exp.Extract):
        return "float" if node.name.lower() == "epoch" else "integer"
    if isinstance(node, exp.Anonymous):
        return _FUNCTIONS.get(node.name.lower())
    return next((name for name, nodes in _NODES.items() if isinstance(node, nodes)), None)


def _or(given: Kind, for_null: Kind) -> Kind:
    return for_null if given == "null" else given


def _arithmetic(node: exp.Binary) -> Kind:
    if isinstance(node.right, exp.Interval):
        return "timestamp"
    kinds = {_or(kind(side), "integer") for side in (node.left, node.right)}
    if kinds == {"date", "integer"}:
        return "date"
    if kinds <= {"integer", "boolean"} or kinds == {"date"}:
        return "integer"
    return "float" if "float" in kinds else None
