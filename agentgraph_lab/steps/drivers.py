"""The queries and statistics of `drivers`."""

import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.groups import associations
from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.measuring.dimensions import Dimension
from agentgraph_lab.knowledge.measuring.population import Population, as_text, by_key, grouped
from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.sql import column, sql, union_all
from agentgraph_lab.steps.context import Context

MOST_HELD = 6
_OF_NUMBERS = {
    "x_low": "MIN($x)",
    "x": "SUM($x)",
    "x_squares": "SUM($x * $x)",
    "x_products": "SUM($x * amount)",
}
# These show whether a yes-or-no metric is just a threshold on the number.
_OF_THRESHOLDS = {
    f"x_{end}_{side}": f"{function}($x) FILTER (WHERE amount = {amount})"
    for side, amount in (("true", 1), ("false", 0))
    for end, function in (("low", "MIN"), ("high", "MAX"))
}


def population_of(context: Context) -> Population:
    return Population(context.goal, context.table, context.step.filters)


def named_factors(context: Context) -> list[Dimension]:
    population = population_of(context)
    return [population.factor(text) for text in context.goal.params.get("factors", ())]


def factors_of(context: Context) -> dict[str, Dimension]:
    def gather() -> dict[str, Dimension]:
        return by_key([*population_of(context).factors(), *named_factors(context)])

    return context.once("factors", gather)


def sums(context: Context) -> exp.Query:
    population, factors = population_of(context), factors_of(context).values()
    if not factors:
        raise QueryError(f"{context.table.name} has no other column to set against the metric.")
    totals, is_mean = population.sums(), population.measure.shape == "mean"
    if is_mean:
        totals |= {"low": sql("MIN(amount)"), "high": sql("MAX(amount)")}
    shapes = _OF_NUMBERS if is_mean else {"x_low": _OF_NUMBERS["x_low"]}
    shapes = shapes | (_OF_THRESHOLDS if population.measure.binary else {})
    columns, parts = dict(population.bucket), []
    for factor in factors:
        columns[factor.name] = factor.expression
        numbers: dict[str, exp.Expr] = dict.fromkeys(shapes, exp.Null())
        known = context.table.columns.get(factor.key)
        if known and (factor.kind == "band" or names.is_quantity(known)):
            name = f"{factor.name} as number"
            columns[name] = sql("CAST($x AS DOUBLE)", x=column(known.name))
            numbers = {key: sql(shape, x=column(name)) for key, shape in shapes.items()}
        keys = _keys(factor) | {name: column(name) for name in population.bucket}
        parts.append(grouped("measured", keys, totals | numbers))
    rows = _rows(population, columns)
    return union_all(parts).with_("measured", rows, materialized=population.table.materialized)


def pairs(context: Context) -> exp.Query:
    population, known = population_of(context), factors_of(context)
    factors = [known[key] for key in contenders(context)]
    parts = [
        grouped("measured", _keys(factor) | _keys(held, "held", "held_level"), population.sums())
        for place, factor in enumerate(factors)
        for held in factors[:place]
    ]
    columns = {factor.name: factor.expression for factor in factors}
    rows = _rows(population, columns)
    return union_all(parts).with_("measured", rows, materialized=population.table.materialized)


def contenders(context: Context) -> list[str]:
    """The linked factors to hold against each other, strongest first."""
    ranked = context.result("ranking")
    assert ranked is not None
    linked = list(ranked.loc[ranked["verdict"] == "linked", "factor"])
    named = [factor.key for factor in named_factors(context)]
    if named:
        last = max((place for place, key in enumerate(linked) if key in named), default=-1)
        linked = linked[: last + 1]
    return [key for place, key in enumerate(linked) if place < MOST_HELD or key in named]


def ranking(context: Context) -> pd.DataFrame:
    cells, population = context.ancestors["factor_sums"].frame, population_of(context)
    assert cells is not None
    akin = [key for key in factors_of(context) if population.sounds_like_metric(key)]
    return associations.rank(cells, [factor.key for factor in named_factors(context)], akin)


def held_fixed(context: Context) -> pd.DataFrame:
    cells = context.ancestors["pairs"].frame
    assert cells is not None
    return associations.held_fixed(cells, contenders(context))


def _keys(factor: Dimension, name: str = "factor", level: str = "level") -> dict[str, exp.Expr]:
    return {name: exp.convert(factor.key), level: as_text(column(factor.name))}


def _rows(population: Population, columns: dict[str, exp.Expr]) -> exp.Select:
    """Without rows that have no amount, which would still add to a factor's own sums."""
    measure, amount = population.measure, population.measure.amount
    always = measure.shape == "ratio" or (measure.binary and isinstance(amount, exp.Case))
    known = sql("$x IS NOT NULL", x=amount.this if isinstance(amount, exp.Cast) else amount)
    return population.rows(columns, *([] if always else [known]))


TEMPLATES = {"drivers_sums": sums, "drivers_pairs": pairs}
STATISTICS = {"drivers_ranking": ranking, "drivers_held_fixed": held_fixed}
