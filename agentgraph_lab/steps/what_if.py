"""The queries of `what-if`: a sample, the test of formulas on all rows, and the scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.measuring.comparison import Comparison
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading.aggregates import Aggregate, Metric
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.defaults import of_column
from agentgraph_lab.knowledge.reading.vocabulary import AMOUNTS
from agentgraph_lab.knowledge.reading.words import Words
from agentgraph_lab.knowledge.scenario.links import upstream
from agentgraph_lab.knowledge.scenario.model import Scenario, names_in, substituted
from agentgraph_lab.knowledge.schema import Column, Table
from agentgraph_lab.knowledge.sql import column, parse, select, sql, table, union_all
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps.context import Context

SAMPLE_ROWS = 500
_MOST_COLUMNS = 20
_MOST_TOTALS = 6


def scope(context: Context, of: Table) -> list[exp.Expr] | None:
    """The question's conditions on a table's rows; `None` if another table cannot take them."""
    own = Comparison(context.goal, context.table, context.step.filters)
    if of.name == context.table.name:
        return own.scope()
    ruled = [
        to_sql(part)
        for rule in context.table.rules
        for part in trees.conjuncts(trees.parse(rule.where or "", context.table, "A business rule"))
    ]
    parts = [part for test in own.filters for part in trees.conjuncts(trees.trusted(to_sql(test)))]
    asked = [part for part in parts if to_sql(part) not in ruled]
    shared = all(trees.spelled(name, of) for part in asked for name in names_in(part))
    if not shared or (own.spans and not of.times):
        return None
    params = {**context.goal.params, "where": None, "time": of.times[0].sql if of.times else None}
    rules = [rule.where or "" for rule in of.rules]
    return [*Comparison(replace(context.goal, params=params), of, rules).scope(), *asked]


def scenario_of(
    context: Context, formulas: Mapping[str, str] | None = None, inexact: Sequence[str] = ()
) -> Scenario:
    """With a total for each column that moves, and for the table's amounts when rows are lost."""
    own = context.table
    for name, text in (formulas or {}).items():
        trees.parse(text, own, f"The formula of {name}")
        if name not in own.columns:
            raise InputError(f"formulas names {name!r}, which is not a column of {own.name}.")
    model = Scenario(context.goal, own, context.domain, formulas, inexact)
    # The last in the chain of formulas comes first: it is what a change is made for.
    columns = sorted(model.moved_columns(), key=lambda n: -len(upstream([n], model.formulas)))
    if model.drops and not own.metrics and not model.outcomes:
        amounts = [name for name in names.quantities(own) if _adds_up(own.columns[name])]
        columns += sorted(amounts, key=lambda name: not names.stems(name) & AMOUNTS)[:_MOST_TOTALS]
    measured = {name.lower() for name in model.quantities}
    for name in dict.fromkeys(columns):
        if name.lower() not in measured:
            metric = _usual_metric(own, name)
            model.add(metric.label, to_sql(metric.tree))
    if model.drops:
        model.add(None, "COUNT(*)")
    return model


def _usual_metric(own: Table, name: str) -> Metric:
    if not _adds_up(own.columns[name]):
        return Metric(exp.Avg(this=trees.column(name)), f"average {name}")
    # As in other questions, a stock is not summed over its snapshots. A total needs no look-up.
    reading = Reading(Words(), own, {}, lambda _: pd.DataFrame())
    return of_column(reading, name, Aggregate("sum"))


def _adds_up(known: Column) -> bool:
    fraction = known.type == "float" and abs(known.maximum or 0) <= 1
    return names.adds_up(known.name) and not fraction


def reachable(context: Context, model: Scenario, name: str) -> bool:
    """Whether all of a quantity's tables can take the question's conditions."""
    homes = {model.quantities[part].table for part in names_in(model.over_aggregates(name, True))}
    return all(
        home in context.schema and scope(context, context.schema[home]) is not None
        for home in homes
    )


def shown(context: Context, model: Scenario) -> list[str]:
    """The quantities in the result: those asked about, those that follow, those changed."""
    moved = [name for name in model.quantities if model.is_affected(name)]
    moved.sort(key=lambda name: name in model.inputs)
    return [
        name for name in dict.fromkeys((*model.outcomes, *moved)) if reachable(context, model, name)
    ]


def sample(context: Context) -> exp.Query:
    own, said = context.table, str(context.goal.params)
    numbers = [
        c.name
        for c in own.columns.values()
        if names.is_numeric(c) and c.role in ("measure", "dimension")
    ]
    numbers = [name for name in numbers if not names.is_identifier(own.columns[name])]
    kept = sorted(numbers, key=lambda name: name not in said)[:_MOST_COLUMNS]
    columns: dict[str, exp.Expr] = {name: column(name) for name in numbers if name in kept}
    tree = select(own.name, columns or {"row": sql("1")})
    return tree.where(*scope(context, own) or ()).limit(SAMPLE_ROWS)


def identities(context: Context) -> exp.Query:
    """One row for each candidate formula, all counted in one pass over the table."""
    counts, rows = {"row_count": sql("COUNT(*)")}, []
    for place, (name, formula, slack) in enumerate(context.step.lead.params["candidates"], 1):
        gap = sql("ABS($x - $formula)", x=column(name), formula=parse(formula))
        counts[f"tested_{place}"] = sql("COUNT($gap)", gap=gap)
        shape = "COUNT(*) FILTER (WHERE $gap <= $slack)"
        counts[f"matching_{place}"] = sql(shape, gap=gap, slack=slack)
        counts[f"gap_{place}"] = sql("MAX($gap)", gap=gap)
        labels = {"column": exp.convert(name), "formula": exp.convert(formula)}
        found = {key: column(f"{key}_{place}") for key in ("tested", "matching", "gap")}
        rows.append(select("counted", {**labels, "row_count": column("row_count"), **found}))
    counted = select(context.table.name, counts).where(*scope(context, context.table) or ())
    tree = exp.select("*").from_("checked").with_("counted", counted)
    return tree.with_("checked", union_all(rows)).order_by(column("column"), column("formula"))


def scenario(
    context: Context, formulas: Mapping[str, str] | None = None, inexact: Sequence[str] = ()
) -> exp.Query:
    model = scenario_of(context, formulas, inexact)
    names_shown = shown(context, model)
    sides = {"baseline": False, "scenario": True}
    formula = {
        (n, side): model.over_aggregates(n, sides[side]) for n in names_shown for side in sides
    }
    parts = dict.fromkeys(part for tree in formula.values() for part in names_in(tree))
    homes = list(dict.fromkeys(str(model.quantities[part].table) for part in parts))

    def named(what: str, home: object) -> str:
        name = f"{home}_{what}" if homes[1:] else what
        return name + "_" * (name.lower() in map(str.lower, context.schema))

    columns: dict[str, exp.Expr] = {name: column(name) for name in ("metric", *sides)}
    columns["difference"] = sql("scenario - baseline")
    columns["relative"] = sql("(scenario - baseline) / NULLIF(ABS(baseline), 0)")
    tree = select(named("compared", "all"), columns).order_by("place")
    for home in homes:
        own = [part for part in parts if model.quantities[part].table == home]
        rows = exp.select("*").from_(table(home)).where(*scope(context, context.schema[home]) or ())
        before = select(named("kept", home), {part: model.quantities[part].tree for part in own})
        moved = {part: model.aggregate(part) for part in own}
        if model.lost_in(home):
            moved = {part: _or_zero(aggregate) for part, aggregate in moved.items()}
        after = select(named("kept", home), moved)
        after = after.where(
            *(trees.opposite(trees.trusted(to_sql(lost))) for lost in model.lost_in(home))
        )
        for what, query in (("kept", rows), ("baseline", before), ("scenario", after)):
            tree = tree.with_(exp.to_identifier(named(what, home), quoted=True), query)

    def value(name: str, side: str) -> exp.Expr:
        places = {
            p: exp.column(p, named(side, model.quantities[p].table), quoted=True) for p in parts
        }
        return substituted(formula[name, side], places)

    branches = []
    for place, name in enumerate(names_shown, 1):
        first, *others = (named(side, home) for home in homes for side in sides)
        labels = {"place": exp.convert(place), "metric": exp.convert(model.quantities[name].label)}
        values = {side: sql("CAST($x AS DOUBLE)", x=value(name, side)) for side in sides}
        branch = select(first, labels | values)
        for other in others:
            branch = branch.join(table(other), join_type="cross")
        branches.append(branch)
    return tree.with_(named("compared", "all"), union_all(branches))


def _or_zero(aggregate: exp.Expr) -> exp.Expr:
    """The total of no rows is 0."""
    return sql("COALESCE($x, 0)", x=aggregate) if isinstance(aggregate, exp.Sum) else aggregate


TEMPLATES = {
    "what_if_sample": sample,
    "what_if_identities": identities,
    "what_if_scenario": scenario,
}
