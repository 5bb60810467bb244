"""One level of the drill-down as a single query, in few passes and bounded memory.

Few rows are grouped by each dimension. On many rows, dimensions share a GROUP BY of bounded size,
and are split from its result. Each lead is one bit of a row's `marks`, so the rows are read once
for all leads.
"""

from collections.abc import Sequence

import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.change.cube import OTHER
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.measuring.comparison import PERIODS
from agentgraph_lab.knowledge.measuring.dimensions import Dimension, Segment, segment_label
from agentgraph_lab.knowledge.measuring.measure import Measure
from agentgraph_lab.knowledge.sql import column, select, sql, union_all
from agentgraph_lab.steps.change.queries import comparison_of, kept, rows_compared, sums_of
from agentgraph_lab.steps.context import Context

MAX_DIMENSIONS, MAX_LEADS = 300, 30
LARGEST_VALUES = 1_000
# Rows × columns that a query may hold.
MAX_HELD = 3_000_000
# Combinations in a shared GROUP BY. Beyond the processor's cache, sharing costs more than it saves.
SHARED_SIZE, SHARED_SIZE_IN_LEADS = 1_500, 500

Columns = dict[str, exp.Expr]


def slices(
    context: Context,
    dimensions: Sequence[str] = (),
    within: Sequence[Segment] = (),
    largest_of: Sequence[str] = (),
    leave_out: str | None = None,
) -> exp.Query:
    """Both sides for each value of each dimension; with `within`, inside each of those segments.

    Of the dimensions in `largest_of`, the largest values are listed and the others lumped.
    """
    if isinstance(dimensions, str) or not dimensions:
        raise InputError("`dimensions` must be a list of at least one column.")
    if len(dimensions) > MAX_DIMENSIONS or len(within) > MAX_LEADS:
        raise InputError(
            f"One step takes at most {MAX_DIMENSIONS} `dimensions`, and {MAX_LEADS} segments in "
            "`within`. List fewer."
        )
    comparison = comparison_of(context)
    measure = comparison.measure
    cuts = {name: comparison.dimension(name) for name in dimensions}
    known = {**cuts, **{name: comparison.dimension(name) for lead in within for name in lead}}
    leads = {segment_label(lead, known): lead for lead in within}
    sums = {k: v for k, v in sums_of(measure).items() if k not in ("products", "weight_squares")}
    if not within and measure.shape in ("sum", "mean") and not measure.binary:
        sums |= {"low": sql("MIN(amount)"), "high": sql("MAX(amount)")}

    read = {cut.name: cut.expression for cut in known.values()}
    tables = {"compared": comparison.rows(read, *kept(leave_out), flagged=True)}
    if leads:
        tables["in_leads"] = _marked(list(leads.values()), known)
    many = _rows_read(context, within, known) * (len(known) + 2) > MAX_HELD
    # Marks are found once. DuckDB hands them to every GROUP BY as they come, and keeps none.
    materialized = {"in_leads": True}
    # These two find each row's amount from all the rows, which must not be done for every pass.
    if many and measure.shape not in ("distinct", "quantile"):
        materialized["compared"] = False
    source, sides = list(tables)[-1], ["marks", "is_current"] if leads else ["is_current"]

    homes = dict.fromkeys(cuts, (source, sums))
    plain = {name: cut for name, cut in cuts.items() if name not in largest_of}
    room = SHARED_SIZE_IN_LEADS if leads else SHARED_SIZE
    for number, names in enumerate(sharing(plain, room) if many else [], start=1):
        keys: Columns = {k: column(k) for k in (*(cuts[name].name for name in names), *sides)}
        tables[f"shared_{number}"] = select(source, keys | sums).group_by(*keys.values())
        homes |= dict.fromkeys(names, (f"shared_{number}", _summed_again(sums)))
    for number, name in enumerate((name for name in cuts if name not in plain), start=1):
        tables |= _lumped(cuts[name], number, source, sides, sums, measure)
        homes[name] = f"lumped_{number}", _summed_again(sums)
    tables["sliced"] = union_all(
        [
            _branch(name, cuts[name], sides, *homes[name], named=not place)
            for place, name in enumerate(cuts)
        ]
    )

    keys = {k: column(k) for k in ("within", "dimension", "value")[not leads :]}
    tree = select("sliced", keys | _side_by_side(measure, sums))
    if leads:
        tables["leads"] = _bits(list(leads))
        tree = tree.join("leads", on=sql("marks % (2 * mark) >= mark"), copy=False)
    for name, query in tables.items():
        tree = tree.with_(name, query, materialized=materialized.get(name), copy=False)
    size = 'ABS("current" - baseline)' if measure.is_total else "baseline_rows + current_rows"
    tree = tree.group_by(*(key.copy() for key in keys.values()), copy=False)
    return tree.order_by(exp.Ordered(this=sql(size), desc=True), *keys.values(), copy=False)


def sharing(cuts: dict[str, Dimension], room: int) -> list[list[str]]:
    """Sets of two or more dimensions that have at most `room` combinations, largest first."""
    sets: list[list[str]] = []
    sizes: list[int] = []
    for name in sorted((n for n in cuts if cuts[n].size), key=lambda n: -cuts[n].size):
        size = cuts[name].size
        place = next((at for at, taken in enumerate(sizes) if taken * size <= room), len(sets))
        if place == len(sets):
            sets.append([])
            sizes.append(1)
        sets[place].append(name)
        sizes[place] *= size
    return [names for names in sets if len(names) > 1]


def _rows_read(context: Context, within: Sequence[Segment], known: dict[str, Dimension]) -> float:
    """At most how many rows the leads hold, by the levels before this one."""
    whole, total = rows_compared(context), 0.0
    for lead in within:
        *parent, last = lead or [""]
        frame = context.result("pairs" if parent else "by_dimension")
        if frame is None or context.step.name == ("pairs" if parent else "by_dimension"):
            return whole
        label = segment_label({name: lead[name] for name in parent}, known)
        total += _rows_of(frame, label, last, lead.get(last)) or whole
    return min(total or whole, whole)


def _rows_of(frame: pd.DataFrame, within: str, name: str, value: str | None) -> float:
    equal = frame["value"].isna() if value is None else frame["value"] == value
    same = equal.to_numpy(bool, na_value=False) & (frame["dimension"] == name).to_numpy(bool)
    if within:
        same = same & (frame["within"] == within).to_numpy(bool)
    return float(sum(frame[f"{period}_rows"].to_numpy(float)[same].sum() for period in PERIODS))


def _marked(leads: list[Segment], known: dict[str, Dimension]) -> exp.Select:
    tests = [
        exp.and_(
            *(known[name].among([text], column(known[name].name)) for name, text in lead.items()),
            copy=False,
        )
        for lead in leads
    ]
    shape = "CASE WHEN $test THEN $bit ELSE 0 END"
    marks, *others = (sql(shape, test=test, bit=2**place) for place, test in enumerate(tests))
    for other in others:
        marks = exp.Add(this=marks, expression=other)
    tree = select("compared", {"marks": marks}).select("compared.*", copy=False)
    return tree.where(exp.or_(*tests, copy=False), copy=False)


def _bits(labels: list[str]) -> exp.Query:
    rows = [
        [exp.convert(label).as_("within", quoted=True), exp.convert(2**place).as_("mark")]
        for place, label in enumerate(labels)
    ]
    return union_all([exp.Select(expressions=row) for row in rows])


def _summed_again(sums: Columns) -> Columns:
    functions = {"low": exp.Min, "high": exp.Max}
    return {name: functions.get(name, exp.Sum)(this=column(name)) for name in sums}


def _lumped(
    cut: Dimension, number: int, source: str, sides: list[str], sums: Columns, measure: Measure
) -> dict[str, exp.Query]:
    """A total's values are as large as their part of it, and a ratio's as their rows."""
    each, largest, subject = f"each_{number}", f"largest_{number}", column(cut.name)
    keys: Columns = {name: column(name) for name in (cut.name, *sides)}
    size = sql("SUM(ABS(total))" if measure.is_total and "total" in sums else "SUM(row_count)")
    # Spark cannot order by a sum that is not selected, once there is a HAVING.
    chosen = select(each, {cut.name: subject, "amount": size}).group_by(subject)
    chosen = chosen.having(sql("SUM(row_count) > 1")).limit(LARGEST_VALUES)
    chosen = chosen.order_by(exp.Ordered(this=column("amount"), desc=True), subject)
    value = sql(
        "CASE WHEN $x IS NULL OR $listed THEN CAST($x AS TEXT) ELSE $other END",
        x=subject,
        listed=subject.isin(query=select(largest, {cut.name: subject})),
        other=OTHER,
    )
    lumped = keys | {cut.name: value} | {name: column(name) for name in sums}
    return {
        each: select(source, keys | sums).group_by(*keys.values()),
        largest: chosen,
        f"lumped_{number}": select(each, lumped),
    }


def _branch(
    name: str, cut: Dimension, sides: list[str], source: str, sums: Columns, named: bool
) -> exp.Select:
    columns: Columns = {
        "dimension": exp.convert(name),
        "value": sql("CAST($x AS TEXT)", x=column(cut.name)),
        **{side: column(side) for side in sides},
        **sums,
    }
    branch = select(source, columns if named else {})
    if not named:
        branch.set("expressions", [item.copy() for item in columns.values()])
    return branch.group_by(*map(column, (cut.name, *sides)), copy=False)


def _side_by_side(measure: Measure, sums: Columns) -> Columns:
    def of(name: str, period: str) -> exp.Expr:
        side = "is_current" if period == "current" else "NOT is_current"
        return sql(f"SUM($x) FILTER (WHERE {side})", x=column(name))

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
        "low": "MIN(low) FILTER (WHERE NOT is_current)",
        "high": "MAX(high) FILTER (WHERE NOT is_current)",
    }
    return columns | {name: sql(shape) for name, shape in rest.items() if name in sums}
