"""Times on Spark, as wall clocks.

Its DATE_TRUNC, DATE_FORMAT, TIMESTAMPDIFF and UNIX_SECONDS go through the session's zone, and so
move a time in the hour that clocks skip. Dates, TIMESTAMP_NTZ and intervals have no zone.
"""

import re

from sqlglot import exp

from agentgraph_lab.sources.dialects.nodes import call, cannot, fill, kind, operand, unit_of

_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_NODE_PARTS: dict[type[exp.Expr], str] = {
    exp.DayOfWeek: "dow",
    exp.DayOfWeekIso: "isodow",
    exp.Week: "week",
    exp.Second: "second",
    exp.TimeToUnix: "epoch",
}
_PLAIN_PARTS = ("year", "quarter", "month", "day", "hour", "minute", "second", "dayofyear")
_EPOCH = "TIMESTAMP '1970-01-01 00:00:00'"


def times(node: exp.Expr) -> exp.Expr | None:
    if part := _NODE_PARTS.get(type(node)):
        return _part(part, node.this)
    match node:
        case exp.DateTrunc() | exp.TimestampTrunc():
            return _truncated(unit_of(node), node.this)
        case exp.DateDiff():
            return _boundaries(unit_of(node), node.expression, node.this)
        case exp.Extract():
            return _part(node.name.lower(), node.expression)
        case exp.Anonymous() if node.name.lower() == "date_part":
            return _part(node.expressions[0].name.lower(), node.expressions[1])
        case exp.Dayname() | exp.Monthname():
            pattern = "EEEE" if isinstance(node, exp.Dayname) else "MMMM"
            return call("DATE_FORMAT", _date(node.this), pattern)
        case exp.TimeToStr() if node.args["format"].is_string:
            return _formatted(node.this, node.text("format"))
        case exp.UnixToTime():
            factor = 10 ** (6 - int(node.text("scale") or 0))
            ticks = fill("$x * $factor", x=node.this, factor=factor) if factor > 1 else node.this
            return call("TIMESTAMPADD", exp.var("MICROSECOND"), ticks, fill(_EPOCH))
        case exp.DateFromParts() if node.find_ancestor(exp.Try):
            parts = [node.args[key] for key in ("year", "month", "day")]
            return exp.cast(call("TRY_MAKE_TIMESTAMP_NTZ", *parts, 0, 0, 0), "DATE")
        case exp.TimestampFromParts():
            parts = [node.args[key] for key in ("year", "month", "day", "hour", "min", "sec")]
            return call("TRY_" * bool(node.find_ancestor(exp.Try)) + "MAKE_TIMESTAMP_NTZ", *parts)
        case exp.Add() | exp.Sub() if kind(node.this) == "date":
            return _date_arithmetic(node)
    return None


def _date(value: exp.Expr) -> exp.Expr:
    return value if kind(value) == "date" else exp.cast(value, "DATE")


def _moment(value: exp.Expr) -> exp.Expr:
    return value if kind(value) == "timestamp" else exp.cast(value, "TIMESTAMP")


def _formatted(value: exp.Expr, pattern: str) -> exp.Expr:
    """The clock is written as on a day with no change of time, and the day as at noon."""
    clock = call("MAKE_TIMESTAMP_NTZ", 2001, 1, 15, *(_part(p, value) for p in _SECONDS))
    noon = fill("$day + INTERVAL 12 HOUR", day=exp.cast(_date(value), "TIMESTAMP"))
    pieces = [
        exp.TimeToStr(
            this=(clock if piece[-1] in "HIMS" else noon).copy(), format=exp.convert(piece)
        )
        if piece.startswith("%")
        else piece
        for piece in re.findall(r"%-?.|[^%]+", pattern)
    ]
    return call("CONCAT", *pieces)


def _truncated(unit: str, value: exp.Expr) -> exp.Expr:
    if unit in (*_MONTHS, "week"):
        return exp.cast(call("TRUNC", _date(value), unit), "TIMESTAMP")
    if unit == "day":
        return exp.cast(_date(value), "TIMESTAMP")
    if unit not in _SECONDS:
        raise cannot("Spark", f"the start of a {unit}")
    kept = ["year", "month", "day", *(p for p, size in _SECONDS.items() if size >= _SECONDS[unit])]
    parts = [call(part.upper(), _moment(value)) for part in kept]
    return call("MAKE_TIMESTAMP_NTZ", *parts, *[0] * (6 - len(parts)))


def _part(name: str, value: exp.Expr) -> exp.Expr:
    name = {"doy": "dayofyear", "dayofweek": "dow"}.get(name, name)
    if name in _PLAIN_PARTS:
        return call(name.upper(), _moment(value) if name in _SECONDS else value)
    if name == "epoch":
        return exp.cast(_seconds(value), "DOUBLE")
    if name == "dow":
        return fill("($day - 1)", day=call("DAYOFWEEK", value))
    if name == "isodow":
        return fill("($day + 1)", day=call("WEEKDAY", value))
    if name == "week":
        return call("WEEKOFYEAR", value)
    if name == "isoyear":
        return exp.Extract(this=exp.var("YEAROFWEEK"), expression=value.copy())
    raise cannot("Spark", f"the {name} of a time")


def _seconds(value: exp.Expr) -> exp.Expr:
    return fill(f"CAST($x - {_EPOCH} AS DECIMAL(24, 6))", x=_moment(value))


def _boundaries(unit: str, start: exp.Expr, end: exp.Expr) -> exp.Expr:
    """DuckDB counts the starts of a unit that lie between, but whole weeks."""
    if unit in ("day", "week"):
        days = call("DATEDIFF", _date(end), _date(start))
        return days if unit == "day" else fill("($days // 7)", days=days)

    def number(value: exp.Expr) -> exp.Expr:
        if unit in _SECONDS:
            return fill("FLOOR($x / $size)", x=_seconds(value), size=_SECONDS[unit])
        if unit not in _MONTHS:
            raise cannot("Spark", f"a difference in {unit}s")
        year, month = call("YEAR", value), call("MONTH", value)
        return fill("($y * 12 + $m - 1) // $size", y=year, m=month, size=_MONTHS[unit])

    return fill("($end - $start)", end=number(end), start=number(start))


def _date_arithmetic(node: exp.Add | exp.Sub) -> exp.Expr | None:
    day, other = node.this, node.expression
    if isinstance(other, exp.Interval) or kind(other) == "timestamp":
        node.set("this", exp.cast(day, "TIMESTAMP"))
        return None
    if kind(other) == "date":
        return call("DATEDIFF", day, other)
    days = other if other.is_int else exp.cast(operand(other), "INT")
    return call("DATE_ADD" if isinstance(node, exp.Add) else "DATE_SUB", day, days)
