"""DuckDB's dates and times in MySQL and MariaDB, whatever the zone of the session."""

from sqlglot import exp

from agentgraph_lab.sources.dialects.nodes import cannot, kind, spelt, unit_of
from agentgraph_lab.sources.dialects.servers import CLOCK_TEXT
from agentgraph_lab.sources.dialects.types import Kind, cast_type

_EPOCH = "TIMESTAMP '1970-01-01 00:00:00'"
_STARTS = {
    "year": "DATE_FORMAT($x, '%Y-01-01')",
    "quarter": "MAKEDATE(YEAR($x), 1) + INTERVAL (QUARTER($x) - 1) QUARTER",
    "month": "DATE_FORMAT($x, '%Y-%m-01')",
    "week": "DATE($x) - INTERVAL WEEKDAY($x) DAY",
    "day": "DATE($x)",
    "hour": "DATE_FORMAT($x, '%Y-%m-%d %H:00:00')",
    "minute": "DATE_FORMAT($x, '%Y-%m-%d %H:%i:00')",
    "second": "DATE_FORMAT($x, '%Y-%m-%d %H:%i:%s')",
}
_PARTS = {
    **{part: f"{part}($x)" for part in ("YEAR", "QUARTER", "MONTH", "DAY")},
    **{part: f"{part}($x)" for part in ("HOUR", "MINUTE", "SECOND")},
    "WEEK": "WEEKOFYEAR($x)",
    "ISOYEAR": "YEARWEEK($x, 3) DIV 100",
    "DOY": "DAYOFYEAR($x)",
    "DOW": "DAYOFWEEK($x) - 1",
    "ISODOW": "WEEKDAY($x) + 1",
    "EPOCH": f"TIMESTAMPDIFF(MICROSECOND, {_EPOCH}, $x) / 1e6",
}


def time_from_text(text: exp.Expr, wanted: Kind) -> exp.Expr:
    """A cast alone would make a date of much else, and keep a day or month of zero."""
    pattern = f"^[0-9]{{4}}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[1-3][0-9]){CLOCK_TEXT}"
    name = "DATE" if wanted == "date" else "DATETIME(6)"
    shape = f"CAST(REGEXP_SUBSTR($x, $pattern) AS {name})"
    return spelt(shape, x=text, pattern=pattern)


def _casts(node: exp.Expr) -> exp.Expr | None:
    if not isinstance(node, exp.Cast) or node.this.is_string:
        return None
    given, wanted = kind(node.this), cast_type(node)
    if given == "text" and wanted in ("date", "timestamp"):
        return time_from_text(node.this, wanted)
    if wanted == "timestamp":
        return spelt("CAST($x AS DATETIME(6))", x=node.this)
    if given == "timestamp" and wanted == "text":
        full = "DATE_FORMAT($x, '%Y-%m-%d %H:%i:%s.%f')"
        return spelt(f"TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {full}))", x=node.this)
    return None


def _start(time: exp.Expr, unit: str) -> exp.Expr:
    if unit not in _STARTS:
        raise cannot("MySQL", f"the start of a {unit}")
    return spelt(f"CAST({_STARTS[unit]} AS DATETIME)", x=time)


def _truncation(node: exp.Expr) -> exp.Expr | None:
    is_truncation = isinstance(node, exp.DateTrunc | exp.TimestampTrunc)
    return _start(node.this, unit_of(node)) if is_truncation else None


def _parts(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Dayname | exp.Monthname):
        return spelt(f"{node.key.upper()}($x)", x=node.this)
    if not isinstance(node, exp.Extract):
        return None
    if node.name not in _PARTS:
        raise cannot("MySQL", f"the {node.name.lower()} of a time")
    return spelt(_PARTS[node.name], x=node.expression)


def _difference(node: exp.Expr) -> exp.Expr | None:
    """Boundaries crossed, except that weeks are whole runs of seven days."""
    if isinstance(node, exp.Sub) and {kind(node.left), kind(node.right)} <= {"date", "timestamp"}:
        if kind(node) != "integer":
            raise cannot("MySQL", "one timestamp minus another (DATE_DIFF works)")
        return spelt("DATEDIFF($b, $a)", a=node.right, b=node.left)
    if not isinstance(node, exp.DateDiff):
        return None
    unit, first, last = unit_of(node), node.expression, node.this
    if unit in ("day", "week"):
        return spelt("DATEDIFF($b, $a)" + " DIV 7" * (unit == "week"), a=first, b=last)
    first, last = _start(first, unit), _start(last, unit)
    return spelt(f"TIMESTAMPDIFF({unit.upper()}, $a, $b)", a=first, b=last)


def _moved(node: exp.Expr) -> exp.Expr | None:
    """MySQL would add days to a date as if to the number 20240229."""
    if not isinstance(node, exp.Add | exp.Sub):
        return None
    sign, (time, amount) = "+" if isinstance(node, exp.Add) else "-", (node.left, node.right)
    if kind(node) == "date":
        time, amount = (time, amount) if kind(time) == "date" else (amount, time)
        return spelt(f"$x {sign} INTERVAL $n DAY", x=time, n=amount)
    if isinstance(amount, exp.Interval) and kind(time) == "date":
        node.set("this", spelt("CAST($x AS DATETIME)", x=time))
    return None


def _from_numbers(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.UnixToTime):
        micros = 10 ** (6 - int(node.text("scale") or 0))
        amount = "$x" if micros == 1 else f"($x * {micros})"
        return spelt(f"{_EPOCH} + INTERVAL {amount} MICROSECOND", x=node.this)
    if not isinstance(node, exp.DateFromParts | exp.TimestampFromParts):
        return None
    keys = ("year", "month", "day", "hour", "min", "sec")
    parts = {key: node.args[key] for key in keys if node.args.get(key)}
    for key in ("month", "day"):
        parts[key] = parts[key] if parts[key].is_int else spelt("NULLIF($x, 0)", x=parts[key])
    day = "CAST(CONCAT($year, '-', $month, '-', $day) AS DATE)"
    if isinstance(node, exp.DateFromParts):
        return spelt(day, **parts)
    return spelt(f"TIMESTAMP({day}, MAKETIME($hour, $min, $sec))", **parts)


REWRITES = (_casts, _truncation, _parts, _difference, _moved, _from_numbers)
