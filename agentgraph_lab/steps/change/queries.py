"""The queries of `explain-change`. Most start from `compared`, the rows of the two sides."""

from collections.abc import Callable
from datetime import datetime

import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.measuring.comparison import PERIODS, Comparison
from agentgraph_lab.knowledge.measuring.measure import Measure
from agentgraph_lab.knowledge.schema import Grain
from agentgraph_lab.knowledge.sql import column, literal, parse, select, sql, union_all
from agentgraph_lab.knowledge.units import GRAIN_SECONDS, unit_around
from agentgraph_lab.steps.context import Context

HISTORY_PERIODS = 24
MAX_ROWS_FOR_REPEATS = 2_000_000
MAX_COLUMNS_FOR_NULLS = 40
# Rows of a wider table count as repeats when they agree in this many of its most varied columns.
MAX_COLUMNS_FOR_REPEATS = 24
# From here on, a query is written for speed where that makes it a little harder to read.
MANY_ROWS = 1_000_000


def comparison_of(context: Context) -> Comparison:
    filters = context.step.filters
    return context.once(
        ("comparison", filters), lambda: Comparison(context.goal, context.table, filters)
    )


def has_many_rows(comparison: Comparison) -> bool:
    return comparison.table.rows > MANY_ROWS


def rows_compared(context: Context) -> float:
    overall = context.result("overall")
    return float(context.table.rows if overall is None else overall["row_count"].sum())


def overall(context: Context) -> exp.Query:
    comparison = comparison_of(context)
    if comparison.measure.shape == "other":
        return _overall_as_given(comparison)
    return summed(comparison, {}, {"value": _value(comparison.measure)})


def over_time(context: Context) -> exp.Query:
    comparison = comparison_of(context)
    measure = comparison.measure
    if measure.shape == "other":
        keys = {"period": comparison.period, "bucket": comparison.bucket}
        tree = select(comparison.table.name, {**keys, "value": measure.aggregate})
        return tree.where(*comparison.scope()).group_by("1", "2").order_by(sql("2"))
    extra = {"value": _value(measure)}
    if measure.shape in ("sum", "mean") and not measure.binary:
        extra |= {"low": sql("MIN(amount)"), "high": sql("MAX(amount)")}
    return summed(comparison, {"bucket": comparison.bucket}, extra)


def history(context: Context) -> exp.Query:
    comparison = comparison_of(context)
    start, end = comparison.spans["current"]
    time, conditions = comparison.time, []
    if unit := history_unit(comparison):
        period = sql(f"DATE_TRUNC('{unit}', $time)", time=time)
        earliest = start - pd.Timedelta(seconds=GRAIN_SECONDS[unit] * (HISTORY_PERIODS - 0.5))
        first = unit_around(max(earliest, datetime(1700, 1, 1)), unit)[0]
        if end < unit_around(start, unit)[1]:
            elapsed = int((end - start).total_seconds())
            shape = "EPOCH($time) - EPOCH($period) < $elapsed"
            conditions = [sql(shape, time=time, period=period, elapsed=elapsed)]
    else:
        count = min(HISTORY_PERIODS // 2, (start - datetime(1, 1, 1)) // (end - start))
        starts = [start - (end - start) * back for back in range(count + 1)]
        period, first = exp.Case(), starts[-1]
        for moment in starts:
            period = period.when(sql("$time >= $start", time=time, start=moment), literal(moment))
    columns = {"starting": period, "value": comparison.measure.aggregate}
    tree = select(comparison.table.name, {**columns, "row_count": sql("COUNT(*)")})
    scope = [*comparison.between((first, end)).flatten(), *conditions, *comparison.filters]
    return tree.where(*scope).group_by("1").order_by(sql("1"))


def history_unit(comparison: Comparison) -> Grain | None:
    """The calendar unit of which both periods are one, or the same first part of one."""
    spans = comparison.spans.values()
    for unit, seconds in GRAIN_SECONDS.items():
        around = [unit_around(start, unit) for start, _ in spans]
        fits = all(
            a == start and end <= b for (a, b), (start, end) in zip(around, spans, strict=True)
        )
        if fits and seconds >= GRAIN_SECONDS[comparison.grain]:
            return unit
    return None


def quality(context: Context) -> exp.Query:
    """Over all rows, not only those asked about: a fault in a filtered column hides rows."""
    comparison = comparison_of(context)
    table = comparison.table
    used = comparison.measure.columns | {
        found.name.lower()
        for condition in comparison.filters
        for found in condition.find_all(exp.Column)
    }
    needed = used | {found.name.lower() for found in comparison.bucket.find_all(exp.Column)}
    columns = [c for c in table.columns.values() if not c.reach or c.name.lower() in needed]
    watched = [c for c in columns if c.nulls and c.role != "time"]
    watched = sorted(watched, key=lambda c: c.name.lower() not in used)[:MAX_COLUMNS_FOR_NULLS]
    if table.rows > MAX_ROWS_FOR_REPEATS:
        counts = {"bucket": comparison.bucket, "row_count": sql("COUNT(*)")}
        shape = "COUNT(*) FILTER (WHERE $x IS NULL)"
        counts |= {f"{c.name} missing": sql(shape, x=column(c.name)) for c in watched}
        tree = select(table.name, counts).where(*comparison.in_periods())
        return tree.group_by("1").order_by(sql("1"))
    comparable = [c for c in columns if c.type != "other"]
    varied = {
        c.name for c in sorted(comparable, key=lambda c: -c.distinct)[:MAX_COLUMNS_FOR_REPEATS]
    }
    whole = {
        c.name: column(c.name) for c in comparable if c.name in varied or c.name.lower() in needed
    }
    copies = "copies" + "_" * sum(c.name.lower().startswith("copies") for c in comparable)
    filled = {
        c.name: sql("COUNT($x)", x=column(c.name))
        for c in watched
        if c.name not in whole and c.type != "other"
    }
    distinct = select(table.name, {**whole, copies: sql("COUNT(*)"), **filled})
    distinct = distinct.where(*comparison.in_periods(), copy=False)
    distinct = distinct.group_by(*whole.values(), copy=False)
    counts = {
        "bucket": comparison.bucket,
        "row_count": sql("SUM($n)", n=column(copies)),
        "distinct_rows": sql("COUNT(*)"),
        "paired_rows": sql("COUNT(*) FILTER (WHERE $n % 2 = 0)", n=column(copies)),
    }
    shape = "SUM(CASE WHEN $x IS NULL THEN $n ELSE 0 END)"
    counts |= {
        f"{c.name} missing": sql(shape, x=column(c.name), n=column(copies))
        for c in watched
        if c.name in whole
    }
    shape = "SUM($n - $x)"
    counts |= {f"{name} missing": sql(shape, x=column(name), n=column(copies)) for name in filled}
    tree = select("unique_rows", counts).with_("unique_rows", distinct, copy=False)
    return tree.group_by("1", copy=False).order_by(sql("1"), copy=False)


def largest_rows(context: Context, limit: int = 5) -> exp.Query:
    comparison = comparison_of(context)
    size = sql("ABS($amount)", amount=comparison.measure.amount)
    tree = select(comparison.table.name, {}).select("*").where(*comparison.scope())
    return tree.order_by(exp.Ordered(this=size, desc=True)).limit(int(limit))


def spread(context: Context, percent: float = 100) -> exp.Query:
    """Percentiles hold every row in memory, so of many rows only `percent` are read."""
    if not isinstance(percent, int | float) or not 0 < percent <= 100:
        raise InputError("`percent` must be a number above 0, and at most 100.")
    rows = comparison_of(context).rows({})
    if percent < 100:
        share, seed = exp.Literal.number(percent), exp.Literal.number(1)
        sample = exp.TableSample(method=exp.var("SYSTEM"), percent=share, seed=seed)
        rows.args["from_"].this.set("sample", sample)
    columns = {
        "period": column("period"),
        "p10": sql("QUANTILE_CONT(amount, 0.1)"),
        "median": sql("MEDIAN(amount)"),
        "mean": sql("AVG(amount)"),
        "p90": sql("QUANTILE_CONT(amount, 0.9)"),
    }
    tree = select("compared", columns).with_("compared", rows)
    return tree.group_by("period").order_by(column("period"))


def kept(leave_out: str | None) -> list[exp.Expr]:
    return [sql("NOT $rows", rows=parse(leave_out))] if leave_out else []


def sums_of(measure: Measure) -> dict[str, exp.Expr]:
    """What must be added up to give the metric of any set of rows, and its noise."""
    sums = {"row_count": "COUNT(*)"}
    if measure.shape != "count":
        sums["total"] = "SUM(amount)"
    if not measure.is_total:
        sums["weight"] = "SUM(weight)" if measure.weight else "COUNT(amount)"
    if measure.shape not in ("count", "distinct") and not measure.binary:
        sums["squares"] = "SUM(amount * amount)"
    if measure.weight:
        sums |= {"products": "SUM(amount * weight)", "weight_squares": "SUM(weight * weight)"}
    return {name: sql(shape) for name, shape in sums.items()}


def _value(measure: Measure) -> exp.Expr:
    if measure.shape == "quantile":
        function = (measure.aggregate.find(exp.AggFunc) or measure.aggregate).copy()
        function.set("this", column("measured"))
        return function
    shapes = {
        "count": "COUNT(*)",
        "sum": "SUM(amount)",
        "distinct": "COUNT(DISTINCT measured)",
        "mean": "AVG(amount)",
        "ratio": "SUM(amount) / NULLIF(SUM(weight), 0)",
    }
    return sql(shapes[measure.shape] + " / COUNT(DISTINCT measured)" * measure.averaged)


def summed(
    comparison: Comparison,
    keys: dict[str, exp.Expr],
    extra: dict[str, exp.Expr],
    *conditions: exp.Expr,
    shown: dict[str, exp.Expr] | None = None,
) -> exp.Query:
    """The sums by period and `keys`. `shown` gives a key's form in the result, once grouped."""
    groups = {name: column(name) for name in ("period", *keys)}
    sums = sums_of(comparison.measure)
    if comparison.measure.averaged:
        sums.setdefault("total", sums["row_count"])
    elif comparison.measure.shape == "sum" and "value" in extra:
        del sums["total"]
    flagged = has_many_rows(comparison)
    side = sql("CASE WHEN is_current THEN 'current' ELSE 'baseline' END")
    named = groups | ({"period": side} if flagged else {}) | (shown or {})
    tree = select("compared", named | extra | sums)
    tree = tree.with_("compared", comparison.rows(keys, *conditions, flagged=flagged), copy=False)
    tree = tree.group_by(*map(column, ("is_current" if flagged else "period", *keys)), copy=False)
    return tree.order_by(*groups.values(), copy=False)


def _overall_as_given(comparison: Comparison) -> exp.Query:
    def side(period: str) -> exp.Select:
        by_plan = period == "baseline" and not comparison.over_time
        metric = comparison.expected if by_plan else comparison.measure
        columns = {"period": exp.convert(period), "value": metric.aggregate}
        tree = select(comparison.table.name, {**columns, "row_count": sql("COUNT(*)")})
        if not comparison.over_time:
            return tree.where(*comparison.scope())
        return tree.where(comparison.between(comparison.spans[period]), *comparison.filters)

    return union_all([side(period) for period in PERIODS])


TEMPLATES: dict[str, Callable[..., exp.Query]] = {
    template.__name__: template
    for template in (
        overall,
        over_time,
        history,
        quality,
        largest_rows,
        spread,
    )
}
