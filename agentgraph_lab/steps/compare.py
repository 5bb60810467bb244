"""The queries and statistics of `compare`."""

import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.groups import group_gaps
from agentgraph_lab.analysis.groups.group_errors import Errors, Kind, errors_of
from agentgraph_lab.knowledge.measuring.groups import Groups
from agentgraph_lab.knowledge.measuring.population import as_text, grouped
from agentgraph_lab.knowledge.sql import column, select, sql, union_all
from agentgraph_lab.steps.context import Context


def groups_of(context: Context) -> Groups:
    filters = context.step.filters
    return context.once(("groups", filters), lambda: Groups(context.goal, context.table, filters))


def sums(context: Context) -> exp.Query:
    groups = groups_of(context)
    population, measure = groups.population, groups.population.measure
    if measure.shape == "other":
        columns = {"side": groups.side, "row_count": sql("COUNT(*)"), "value": measure.aggregate}
        return groups.rows({}).select(*select("", columns).selects, append=False).group_by("1")
    keys = {name: column(name) for name in ("side", *population.bucket)}
    if measure.shape != "quantile":
        tree = grouped("compared", keys, population.sums()).order_by(*keys)
        return tree.with_("compared", groups.rows(population.bucket))
    assert measure.measured is not None
    levels = grouped("compared", {"side": column("side")}, {"level": _quantile(_fraction(groups))})
    below = {
        "row_count": sql("COUNT(measured)"),
        "below": sql("COUNT(*) FILTER (WHERE measured <= level)"),
    }
    tree = grouped("compared", keys, below).join("levels", using=["side"]).order_by("1")
    rows = groups.rows({**population.bucket, "measured": measure.measured})
    return tree.with_("compared", rows).with_("levels", levels)


def bounds(context: Context) -> exp.Query:
    """Each group's quantile, and those at the two ends of its interval."""
    groups = groups_of(context)
    shares, fraction = _errors(context), _fraction(groups)
    parts = []
    for side, margin in zip(
        shares.sums.index, group_gaps.rank_margins(shares, fraction), strict=True
    ):
        ends = {
            "value": fraction,
            "low": max(fraction - margin, 0),
            "high": min(fraction + margin, 1),
        }
        columns = {"side": exp.convert(side)} | {name: _quantile(end) for name, end in ends.items()}
        parts.append(select("compared", columns).where(sql("side = $side", side=side)))
    assert groups.population.measure.measured is not None
    rows = groups.rows({"measured": groups.population.measure.measured})
    return union_all(parts).with_("compared", rows)


def mix(context: Context) -> exp.Query:
    groups = groups_of(context)
    factors, totals = groups.third_columns.values(), groups.population.sums()
    if groups.population.measure.shape == "mean":
        totals |= {"low": sql("MIN(amount)"), "high": sql("MAX(amount)")}
    parts = [
        grouped(
            "compared",
            {
                "factor": exp.convert(f.key),
                "level": as_text(column(f.name)),
                "side": column("side"),
            },
            totals,
        )
        for f in factors
    ]
    rows = groups.rows({factor.name: factor.expression for factor in factors})
    return union_all(parts).with_("compared", rows, materialized=context.table.materialized)


def difference(context: Context) -> pd.DataFrame:
    groups = groups_of(context)
    measure, errors = groups.population.measure, _errors(context)
    if measure.shape == "quantile":
        ends = context.ancestors["bounds"].frame
        assert ends is not None
        errors = group_gaps.of_quantiles(errors, ends, _fraction(groups))
    frame = group_gaps.gaps(errors, groups.names, measure.is_total and not measure.averaged)
    if measure.binary and measure.shape == "mean":
        frame[["low", "high"]] = frame[["low", "high"]].clip(0, 1)
    return frame


def like_for_like(context: Context) -> pd.DataFrame:
    cells, plain = context.ancestors["mix"].frame, context.ancestors["difference"].frame
    assert cells is not None and plain is not None
    row = plain.iloc[leading_row(plain)]
    return group_gaps.adjusted_gaps(cells, row["side"], row["difference_high"] - row["difference"])


def leading_row(plain: pd.DataFrame) -> int:
    """The first of two groups, or the one that stands out most surely from the others."""
    sureness = plain["difference"].abs() / (plain["difference_high"] - plain["difference"])
    return 0 if len(plain) == 2 else int(sureness.fillna(0).to_numpy().argmax())


def _errors(context: Context) -> Errors:
    population, cells = groups_of(context).population, context.ancestors["group_sums"].frame
    measure = population.measure
    assert cells is not None
    kind: Kind = (
        "share" if measure.binary else "counts" if population.is_ratio_of_counts else "mean"
    )
    if measure.shape == "quantile":
        cells, kind = cells.assign(total=cells["below"], squares=cells["below"]), "mean"
    elif measure.averaged:
        # Each day is one observation.
        total = cells.get("total", cells["row_count"]).astype(float)
        cells = cells[["side", "bucket"]].assign(row_count=1, total=total, squares=total**2)
        kind = "mean"
    elif measure.is_total:
        is_panel = population.table.panel and measure.shape == "sum" and not measure.binary
        kind = "distinct" if measure.shape == "distinct" else "panel" if is_panel else "total"
    return errors_of(cells, "side", kind)


def _fraction(groups: Groups) -> float:
    found = groups.population.measure.aggregate.find(
        exp.PercentileCont, exp.PercentileDisc, exp.Quantile
    )
    given = found and (found.args.get("quantile") or found.expression)
    return float(given.name) if given else 0.5


def _quantile(fraction: float) -> exp.Expr:
    return sql("QUANTILE_CONT(measured, $fraction)", fraction=round(float(fraction), 6))


TEMPLATES = {"compare_sums": sums, "compare_bounds": bounds, "compare_mix": mix}
STATISTICS = {"compare_difference": difference, "compare_like_for_like": like_for_like}
