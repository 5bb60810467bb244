"""DuckDB's dates and times in PostgreSQL."""

from sqlglot import exp

from agentgraph_lab.sources.dialects.nodes import (
    cannot,
    cast,
    kind,
    meets_only_constants,
    spelt,
    unit_of,
)
from agentgraph_lab.sources.dialects.servers import CLOCK_TEXT
from agentgraph_lab.sources.dialects.types import Kind

# A cast of any other text would fail, so the pattern knows the lengths of the months.
_DAY_TEXT = (
    "[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    "|(?:0[13578]|1[02])-31)|[0-9]{2}(?:[02468][048]|[13579][26])-02-29"
)
_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_MONTH_NUMBER = "(DATE_PART('year', {0}) * 12 + DATE_PART('month', {0}) - 1)"


def plain_time(column: exp.Expr, native: str) -> exp.Expr | None:
    """A time with a zone is read by the clock of the session, as a literal is."""
    if not native.startswith(("date", "timestamp")):
        return time_from_text(column, kind(column))
    is_zoned = "with time zone" in native or native.startswith("timestamptz")
    return cast(column, "timestamp") if is_zoned and not meets_only_constants(column) else None


def time_from_text(text: exp.Expr, wanted: Kind) -> exp.Expr:
    pattern = f"^(?:{_DAY_TEXT}){CLOCK_TEXT}"
    return cast(spelt("SUBSTRING($x FROM $pattern)", x=text, pattern=pattern), wanted)


def _moment(time: exp.Expr) -> exp.Expr:
    """PostgreSQL's functions would give a date a zone."""
    return time if kind(time) == "timestamp" else cast(time, "timestamp")


def _truncation(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return spelt("DATE_TRUNC($unit, $x)", unit=unit_of(node), x=_moment(node.this))
    return None


def _parts(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Dayname | exp.Monthname):
        pattern = "FMDay" if isinstance(node, exp.Dayname) else "FMMonth"
        return spelt("TO_CHAR($x, $pattern)", x=node.this, pattern=pattern)
    if not isinstance(node, exp.Extract):
        return None
    part = spelt("DATE_PART($part, $x)", part=node.name.lower(), x=node.expression)
    if node.name == "EPOCH":
        return part
    return spelt("CAST(FLOOR($x) AS INT)" if node.name == "SECOND" else "CAST($x AS INT)", x=part)


def _difference(node: exp.Expr) -> exp.Expr | None:
    """Boundaries crossed, except that weeks are whole runs of seven days."""
    if not isinstance(node, exp.DateDiff):
        return None
    unit, ends = unit_of(node), {"a": node.expression, "b": node.this}
    if unit in ("day", "week"):
        days = {key: end if kind(end) == "date" else cast(end, "date") for key, end in ends.items()}
        return spelt("$b - $a" if unit == "day" else "($b - $a) / 7", **days)
    if unit in _MONTHS:
        count, size = _MONTH_NUMBER, _MONTHS[unit]
    elif unit in _SECONDS:
        count, size = "EXTRACT(EPOCH FROM {0})", _SECONDS[unit]
    else:
        raise cannot("PostgreSQL", f"a difference in {unit}s")
    last, first = (f"FLOOR({count.format(end)} / {size})" for end in ("$b", "$a"))
    return cast(spelt(f"{last} - {first}", **ends), "integer")


def _from_numbers(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.UnixToTime):
        # An interval is multiplied as a float, which holds an epoch in microseconds exactly.
        micros = 10 ** (6 - int(node.text("scale") or 0))
        step = f"INTERVAL '{micros} microsecond'"
        return spelt(f"TIMESTAMP '1970-01-01' + $x * {step}", x=node.this)
    if not isinstance(node, exp.DateFromParts | exp.TimestampFromParts):
        return None
    parts = {
        key: part if part.is_int else spelt("CAST($x AS INT)", x=part)
        for key in ("year", "month", "day", "hour", "min")
        if (part := node.args.get(key))
    }
    if isinstance(node, exp.TimestampFromParts):
        shape = "MAKE_TIMESTAMP($year, $month, $day, $hour, $min, $sec)"
        return spelt(shape, sec=node.args["sec"], **parts)
    shape = "MAKE_DATE($year, $month, $day)"
    if node.meta.get("tried"):
        length = "DATE_PART('day', MAKE_DATE($year, $month, 1) + INTERVAL '1 month -1 day')"
        shape = (
            "CASE WHEN $month NOT BETWEEN 1 AND 12 THEN NULL "
            f"WHEN $day BETWEEN 1 AND {length} THEN {shape} END"
        )
    return spelt(shape, **parts)


def _days_added(node: exp.Expr) -> None:
    is_moved = isinstance(node, exp.Add | exp.Sub) and kind(node) == "date"
    if is_moved and kind(node.expression) == "integer" and not node.expression.is_int:
        node.set("expression", spelt("CAST($x AS INT)", x=node.expression))


REWRITES = (_truncation, _parts, _difference, _from_numbers, _days_added)
