"""The queries of `explain-change`. Most start from `compared`, the rows of the two sides."""

from collections.abc import Callable, Sequence
from datetime import datetime

import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.cube import OTHER
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.comparison import PERIODS, Comparison
from agentgraph_lab.knowledge.dimensions import Dimension, Segment, segment_label
from agentgraph_lab.knowledge.measure import Measure
from agentgraph_lab.knowledge.schema import Grain
from agentgraph_lab.knowledge.sql import column, literal, parse, select, sql, union_all
from agentgraph_lab.knowledge.units import GRAIN_SECONDS, unit_around
from agentgraph_lab.steps.context import Context

HISTORY_PERIODS = 24
MAX_ROWS_FOR_REPEATS = 2_000_000
MAX_COLUMNS_FOR_NULLS = 40


def comparison_of(context: Context) -> Comparison:
    filters = context.step.filters
    return context.once(
        ("comparison", filters), lambda: Comparison(context.goal, context.table, filters)
    )


def overall(context: Context) -> exp.Query:
    comparison = comparison_of(context)
    if comparison.measure.shape == "other":
        return _overall_as_given(comparison)
    return _summed(comparison, {}, {"value": _value(comparison.measure)})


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
    return _summed(comparison, {"bucket": comparison.bucket}, extra)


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
    whole = {c.name: column(c.name) for c in columns if c.type != "other"}
    copies = "copies" + "_" * sum(name.lower().startswith("copies") for name in whole)
    distinct = select(table.name, {**whole, copies: sql("COUNT(*)")})
    distinct = distinct.where(*comparison.in_periods()).group_by(*whole.values())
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
    return (
        select("unique_rows", counts)
        .with_("unique_rows", distinct)
        .group_by("1")
        .order_by(sql("1"))
    )


def largest_rows(context: Context, limit: int = 5) -> exp.Query:
    comparison = comparison_of(context)
    size = sql("ABS($amount)", amount=comparison.measure.amount)
    tree = select(comparison.table.name, {}).select("*").where(*comparison.scope())
    return tree.order_by(exp.Ordered(this=size, desc=True)).limit(int(limit))


def spread(context: Context) -> exp.Query:
    columns = {
        "period": column("period"),
        "p10": sql("QUANTILE_CONT(amount, 0.1)"),
        "median": sql("MEDIAN(amount)"),
        "mean": sql("AVG(amount)"),
        "p90": sql("QUANTILE_CONT(amount, 0.9)"),
    }
    tree = select("compared", columns).with_("compared", comparison_of(context).rows({}))
    return tree.group_by("period").order_by(column("period"))


def slices(
    context: Context,
    dimensions: Sequence[str] = (),
    within: Sequence[Segment] = (),
    leave_out: str | None = None,
) -> exp.Query:
    """Both sides for each value of each dimension; with `within`, inside each of those segments."""
    comparison = comparison_of(context)
    if isinstance(dimensions, str) or not dimensions:
        raise InputError("`dimensions` must be a list of at least one column.")
    measure = comparison.measure
    cuts = {name: comparison.dimension(name) for name in dimensions}
    known = {**cuts, **{name: comparison.dimension(name) for lead in within for name in lead}}
    sums = {k: v for k, v in _sums(measure).items() if k not in ("products", "weight_squares")}
    if not within and measure.shape in ("sum", "mean") and not measure.binary:
        sums |= {"low": sql("MIN(amount)"), "high": sql("MAX(amount)")}
    keys = {"within": column("within")} if within else {}
    source = "leads" if within else "compared"
    branches = [
        select(
            source,
            {
                **keys,
                "dimension": exp.convert(name),
                "value": sql("CAST($x AS TEXT)", x=column(cut.name)),
                "period": column("period"),
                **sums,
            },
        ).group_by(*keys.values(), column(cut.name), column("period"))
        for name, cut in cuts.items()
    ]
    for branch in branches[1:]:
        branch.set("expressions", [item.unalias() for item in branch.expressions])
    keys |= {"dimension": column("dimension"), "value": column("value")}
    tree = select("sliced", {**keys, **_side_by_side(measure, sums)})
    tree = tree.with_("compared", _rows(comparison, known, leave_out), copy=False)
    if within:
        leads = [_lead_rows(lead, known) for lead in within]
        tree = tree.with_("leads", union_all(leads), copy=False)
    tree = tree.with_("sliced", union_all(branches), copy=False).group_by(
        *keys.values(), copy=False
    )
    size = 'ABS("current" - baseline)' if measure.is_total else "baseline_rows + current_rows"
    return tree.order_by(exp.Ordered(this=sql(size), desc=True), *keys.values(), copy=False)


def cells(
    context: Context,
    values: dict[str, list[str | None] | None] | None = None,
    leave_out: str | None = None,
) -> exp.Query:
    """Every combination of the listed values in each time bucket. `None` lists them all."""
    comparison = comparison_of(context)
    keys = {"bucket": comparison.bucket} if comparison.over_time else {}
    for name, kept in (values or {}).items():
        dimension = comparison.dimension(name)
        keys[name] = dimension.expression
        if dimension.type != "text":
            keys[name] = sql("CAST($x AS TEXT)", x=dimension.expression)
        if kept is not None:
            shape = "CASE WHEN $kept THEN $x ELSE $other END"
            keys[name] = sql(shape, kept=dimension.among(kept), x=keys[name], other=OTHER)
    return _summed(comparison, keys, {}, *_kept(leave_out))


def _kept(leave_out: str | None) -> list[exp.Expr]:
    return [sql("NOT $rows", rows=parse(leave_out))] if leave_out else []


def _rows(comparison: Comparison, cuts: dict[str, Dimension], leave_out: str | None) -> exp.Query:
    return comparison.rows({cut.name: cut.expression for cut in cuts.values()}, *_kept(leave_out))


def _lead_rows(lead: Segment, known: dict[str, Dimension]) -> exp.Select:
    tests = [known[name].among([text], column(known[name].name)) for name, text in lead.items()]
    label = exp.convert(segment_label(lead, known))
    return select("compared", {"within": label}).select("*").where(*tests)


def _sums(measure: Measure) -> dict[str, exp.Expr]:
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


def _summed(
    comparison: Comparison,
    keys: dict[str, exp.Expr],
    extra: dict[str, exp.Expr],
    *conditions: exp.Expr,
) -> exp.Query:
    groups = {name: column(name) for name in ("period", *keys)}
    sums = _sums(comparison.measure)
    if comparison.measure.averaged:
        sums.setdefault("total", sums["row_count"])
    elif comparison.measure.shape == "sum" and "value" in extra:
        del sums["total"]
    tree = select("compared", {**groups, **extra, **sums})
    tree = tree.with_("compared", comparison.rows(keys, *conditions), copy=False)
    return tree.group_by(*groups.values()).order_by(*groups.values())


def _side_by_side(measure: Measure, sums: dict[str, exp.Expr]) -> dict[str, exp.Expr]:
    def of(name: str, period: str) -> exp.Expr:
        return sql("SUM($x) FILTER (WHERE period = $period)", x=column(name), period=period)

    def or_zero(name: str, period: str) -> exp.Expr:
        return sql("COALESCE($x, 0)", x=of(name, period))

    columns = {
        period: or_zero("total" if "total" in sums else "row_count", period)
        if measure.is_total
        else sql("$a / NULLIF($b, 0)", a=of("total", period), b=of("weight", period))
        for period in PERIODS
    }
    columns |= {f"{period}_rows": or_zero("row_count", period) for period in PERIODS}
    if "weight" in sums:
        columns |= {f"{period}_weight": or_zero("weight", period) for period in PERIODS}
    rest = {
        "squares": "SUM(squares)",
        "low": "MIN(low) FILTER (WHERE period = 'baseline')",
        "high": "MAX(high) FILTER (WHERE period = 'baseline')",
    }
    return columns | {name: sql(shape) for name, shape in rest.items() if name in sums}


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
    for template in (overall, over_time, history, quality, largest_rows, spread, slices, cells)
}
