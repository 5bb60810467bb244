"""Metrics from names and profile, each named for exactly what it computes."""

from collections.abc import Iterator

from sqlglot import exp

from agentgraph_lab.knowledge.domain import Metric
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.defaults import of_column
from agentgraph_lab.knowledge.reading.words import is_plural, split
from agentgraph_lab.knowledge.schema import Column, Table
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.knowledge.setup.wording import row_noun, rows_noun, spaced, spelt_out
from agentgraph_lab.sources.names import QUANTITIES, names_a_quantity
from agentgraph_lab.sources.render import to_sql

_MOST_COLUMNS = 12
_POSITIONS = {"lat", "lon", "lng", "latitude", "longitude"}
_TAKINGS = {"revenue", "amount", "total", "value", "sale"}

# The words of its name, its aggregate, and its description.
Candidate = tuple[str, exp.Expr, str]


def metrics_of(table: Table, survey: Survey) -> dict[str, Metric]:
    # A metric's name wins over a column's in a question, so it must not be one.
    taken = {spaced(name) for other in survey.schema.values() for name in other.own_columns}
    metrics = {}
    for words, tree, description in _candidates(table, survey):
        if words not in taken:
            metrics["_".join(words.split())] = Metric(table.name, to_sql(tree), None, description)
    return metrics


def _candidates(table: Table, survey: Survey) -> Iterator[Candidate]:
    row, rows = "row" if table.name == "data" else row_noun(table.name), rows_noun(table.name)
    keys = {*table.key, *(name for join in table.joins for name in join.columns)}
    columns = [c for c in table.own_columns.values() if c.name not in keys and c.distinct]
    measures = [c for c in columns if c.role == "measure" and not names.stems(c.name) & _POSITIONS]
    if not table.panel and table.rows:
        yield f"{row} count", trees.count(), f"The number of {rows}."
    for column in measures[:_MOST_COLUMNS]:
        yield _of_measure(column, table, survey)
    for column in [c for c in columns if c.flag][:_MOST_COLUMNS]:
        words = _words(column, table, survey)
        holds = trees.one_of(trees.column(column.name), [names.true_value(column)])
        known = exp.Count(this=trees.column(column.name))
        share = trees.divided(trees.count(holds), known)
        yield f"{words} share", share, f"The share of {rows} with {column.name}, where it is known."
    if factors := _price_and_quantity(measures):
        product = exp.Mul(this=trees.column(factors[0]), expression=trees.column(factors[1]))
        yield f"total {row} value", exp.Sum(this=product), f"{' times '.join(factors)}, added up."


def _of_measure(column: Column, table: Table, survey: Survey) -> Candidate:
    """Combined as a question would combine it: a rate is weighted, and stock is not summed."""
    reading = Reading(split(""), table, {}, survey.query)
    tree, words = of_column(reading, column.name).tree, _words(column, table, survey)
    if isinstance(tree, exp.Sum) and not _is_amount(column.name):
        # An average means something of any number, while a total of humidity does not.
        tree = exp.Avg(this=tree.this)
    if isinstance(tree, exp.Sum):
        words = " ".join(word for word in words.split() if word != "total")
        name = f"total {words}" if words else f"total {row_noun(table.name)} amount"
        return name, tree, f"The sum of {column.name}."
    if isinstance(tree, exp.Avg):
        return f"average {words.removeprefix('average ')}", tree, f"The average of {column.name}."
    return f"overall {words}", tree, f"{column.name} for many rows together, from their totals."


def _is_amount(name: str) -> bool:
    said = spaced(name).split()
    return names_a_quantity(name) or any(word in QUANTITIES or is_plural(word) for word in said)


def _words(column: Column, table: Table, survey: Survey) -> str:
    """With the table's name, if another table has such a column too."""
    words = spelt_out(column.name)
    is_shared = any(
        spelt_out(name) == words
        for other in survey.schema.values()
        if other is not table
        for name in other.own_columns
    )
    words = words.removeprefix("is ")
    return f"{row_noun(table.name)} {words}" if is_shared else words


def _price_and_quantity(measures: list[Column]) -> tuple[str, str] | None:
    """Only where no column holds their product already, and no discount would change it."""
    stems = {column.name: names.stems(column.name) for column in measures}
    prices = [name for name, said in stems.items() if said in ({"price"}, {"unit", "price"})]
    counts = [name for name, said in stems.items() if said in ({"quantity"}, {"unit"})]
    is_settled = any(said & {*_TAKINGS, "discount"} for said in stems.values())
    return (prices[0], counts[0]) if len(prices) == len(counts) == 1 and not is_settled else None
