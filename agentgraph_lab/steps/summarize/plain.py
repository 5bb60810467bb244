"""The one query that answers a plain question."""

from sqlglot import exp

from agentgraph_lab.knowledge.measuring.summary import Group, Summary
from agentgraph_lab.knowledge.reading.names import is_quantity
from agentgraph_lab.knowledge.reading.vocabulary import WEEKDAYS
from agentgraph_lab.knowledge.schema import Column
from agentgraph_lab.knowledge.sql import column, parse, select, sql, union_all
from agentgraph_lab.steps.context import Context

# "Which is highest?" is answered with the leader and those behind it.
SHOWN_WITH_LEADER = 10
QUANTILES = {"p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
# A quantile function holds every value in memory, once for each quantile.
QUANTILES_HELD_TO_ROWS = 2_000_000


def summary_of(context: Context) -> Summary:
    return Summary(context.goal, context.table, context.step.filters)


def figures(context: Context) -> exp.Query:
    summary = summary_of(context)
    metrics, groups = summary.metrics, summary.groups
    name, metric = next(iter(metrics.items()))
    selected = {group.name: group.tree for group in groups} | metrics
    if summary.basis is not None:
        selected[summary.free("rows")] = summary.basis
    if not groups:
        return summary.rows(selected)
    having = summary.params.get("having")
    if summary.adds_up and not (having or summary.within):
        share = sql("$metric / NULLIF(SUM($metric) OVER (), 0)", metric=metric)
        selected[summary.free("share")] = share
    query = summary.rows(selected).group_by(*(group.tree.copy() for group in groups))
    if having:
        query = query.having(parse(having))
    if "limit" in summary.params:
        return _leaders(summary, query, name)
    by_value = _ordered(column(name), summary.params.get("order") != "lowest")
    in_turn = [_ordered(_position(group), False) for group in groups]
    if "order" in summary.params or (len(groups) == 1 and not groups[0].in_sequence):
        return query.order_by(by_value, *in_turn)
    return query.order_by(*in_turn)


def _ordered(tree: exp.Expr, descending: bool) -> exp.Ordered:
    return exp.Ordered(this=tree, desc=descending or None, nulls_first=False)


def _position(group: Group) -> exp.Expr:
    if isinstance(group.tree, exp.Dayname):
        days = exp.case(group.tree.copy())
        for place, day in enumerate(WEEKDAYS, 1):
            days = days.when(exp.convert(day.title()), exp.convert(place))
        return days
    if isinstance(group.tree, exp.Case) and (banded := group.tree.find(exp.Column)):
        return sql("MIN($x)", x=banded)
    return column(group.name)


def _rank(value: exp.Expr, order: str, within: list[str]) -> exp.Expr:
    ordering = exp.Order(expressions=[_ordered(value, order != "lowest")])
    return exp.Window(this=exp.Rank(), partition_by=list(map(column, within)), order=ordering)


def _leaders(summary: Summary, totals: exp.Select, name: str) -> exp.Query:
    """Groups that tie share a rank, so none of them is cut off. A missing value is no group."""
    rank, limit, within = summary.free("rank"), summary.params["limit"], summary.within
    value: exp.Expr = column(name)
    if not isinstance(summary.metrics[name], exp.Count | exp.Filter | exp.Max | exp.Min):
        # Equal sums of decimals differ in their last binary digits.
        value = sql("ROUND($x, $digits)", x=value, digits=6 if summary.adds_up else 10)
    keys = [group.name for group in summary.groups]
    grouped, ranked = _unlike(summary, "totals"), _unlike(summary, "ranked")
    places = select(grouped, {rank: _rank(value, summary.params.get("order", "highest"), within)})
    places.set("expressions", [exp.Star(), *places.expressions])
    places = places.where(*(sql("$x IS NOT NULL", x=column(key)) for key in (*keys, name)))
    kept = SHOWN_WITH_LEADER if limit == 1 and not within else limit
    query = exp.select("*").from_(ranked).where(sql("$r <= $n", r=column(rank), n=kept))
    order = dict.fromkeys((*within, rank, *keys))
    return query.order_by(*map(column, order)).with_(grouped, totals).with_(ranked, places)


def _unlike(summary: Summary, name: str) -> str:
    return f"{name}_" if summary.table.name.lower() == name else name


def rows(context: Context) -> exp.Query:
    summary = summary_of(context)
    params = summary.params
    query = summary.rows({name: column(name) for name in params["columns"]})
    if "sort" not in params:
        return query.limit(params["limit"]) if "limit" in params else query
    key, descending = parse(params["sort"]), params.get("order") != "lowest"
    if "limit" in params:
        # Rows that tie with the last one are kept.
        known = summary.rows({"edge": key}).where(sql("$x IS NOT NULL", x=key))
        first = known.order_by(_ordered(key.copy(), descending)).limit(params["limit"])
        edge = exp.select(sql("MIN(edge)" if descending else "MAX(edge)"))
        edge = edge.from_(first.subquery("leading"))
        shape = "$x >= $edge" if descending else "$x <= $edge"
        query = query.where(sql(shape, x=key, edge=edge.subquery()))
    return query.order_by(_ordered(key, descending))


def columns(context: Context) -> exp.Query:
    """One row for each column."""
    summary = summary_of(context)
    names = summary.params.get("describe") or summary.params["unusual"]
    return union_all([_described(summary, summary.table.columns[name]) for name in names])


def _described(summary: Summary, known: Column) -> exp.Select:
    subject = column(known.name)
    measured = is_quantity(known)
    axis = next((a for a in summary.table.times if a.columns == (known.name,)), None)
    axis = axis or next((a for a in summary.table.times if a.columns[0] == known.name), None)
    if measured and axis is None and summary.table.rows > QUANTILES_HELD_TO_ROWS:
        return _described_by_counts(summary, known)

    def number(shape: str, **parts: float) -> exp.Expr:
        return sql(shape if measured else "CAST(NULL AS DOUBLE)", x=subject, **parts)

    def moment(end: str) -> exp.Expr:
        if axis is None:
            return sql("CAST(NULL AS TEXT)")
        return sql(f"CAST({end}($time) AS TEXT)", time=parse(axis.sql))

    return summary.rows(
        {
            "column": exp.convert(known.name),
            "role": exp.convert("measure" if measured else known.role),
            "rows": sql("COUNT(*)"),
            "missing": sql("COUNT(*) - COUNT($x)", x=subject),
            "distinct": sql("COUNT(DISTINCT $x)", x=subject),
            "mean": number("AVG($x)"),
            "min": number("CAST(MIN($x) AS DOUBLE)"),
            **{name: number("QUANTILE_CONT($x, $q)", q=q) for name, q in QUANTILES.items()},
            "max": number("CAST(MAX($x) AS DOUBLE)"),
            "first": moment("MIN"),
            "last": moment("MAX"),
        }
    )


def _described_by_counts(summary: Summary, known: Column) -> exp.Select:
    """The same row, exactly, from how often each value occurs, which a database can put on disk."""
    subject = column(known.name)
    counts = {"value": subject, "n": sql("COUNT(*)"), "filled": sql("COUNT($x)", x=subject)}
    ranks = {
        "value": sql("CAST(value AS DOUBLE)"),
        "n": column("n"),
        "filled": column("filled"),
        "up_to": sql("SUM(filled) OVER (ORDER BY counted.value ROWS UNBOUNDED PRECEDING)"),
        "last_place": sql("CAST(SUM(filled) OVER () - 1 AS DOUBLE)"),
    }
    ranked = select("", ranks).from_(summary.rows(counts).group_by("1").subquery("counted"))
    below, above = (
        f"MIN(CASE WHEN up_to > {rounded}($q * last_place) THEN value END)"
        for rounded in ("FLOOR", "CEIL")
    )
    between = f"{below} + ({above} - {below}) * MIN($q * last_place - FLOOR($q * last_place))"
    figures = {
        "column": exp.convert(known.name),
        "role": exp.convert("measure"),
        "rows": sql("CAST(COALESCE(SUM(n), 0) AS BIGINT)"),
        "missing": sql("CAST(COALESCE(SUM(n - filled), 0) AS BIGINT)"),
        "distinct": sql("COUNT(value)"),
        "mean": sql("SUM(value * filled) / NULLIF(SUM(filled), 0)"),
        "min": sql("MIN(value)"),
        **{name: sql(between, q=q) for name, q in QUANTILES.items()},
        "max": sql("MAX(value)"),
        "first": sql("CAST(NULL AS TEXT)"),
        "last": sql("CAST(NULL AS TEXT)"),
    }
    return select("", figures).from_(ranked.subquery("ranked"))
