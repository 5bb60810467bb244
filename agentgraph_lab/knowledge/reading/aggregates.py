"""Reads the word that says how rows are combined: "average", "p95", "number of"."""

from dataclasses import dataclass

from sqlglot import exp

from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading.trees import Tree
from agentgraph_lab.knowledge.reading.words import Term, Words

# An earlier kind wins: "average total" is an average, and "total number" a count.
_WORDS = {
    "percentile": r"p(?P<short>[0-9]{2})|(?P<long>[0-9]{1,2}(?:\.[0-9]+)?)(?:[a-z]{2})? percentile",
    "standard deviation of": "stddev",
    "median": "median|typical",
    "average": "average|avg|mean",
    "maximum": "max|maximum|highest|peak(?= NAME)",
    "minimum": "min|minimum|lowest",
    "distinct": "distinct|unique",
    "count": r"number|counts?|volume|(?:#|no(?: \.)?) of",
    "sum": "total|sum",
}
_FUNCTIONS: dict[str, type[Tree]] = {
    "standard deviation of": exp.Stddev,
    "median": exp.Median,
    "average": exp.Avg,
    "maximum": exp.Max,
    "minimum": exp.Min,
}


@dataclass(frozen=True)
class Metric:
    tree: Tree
    label: str


@dataclass(frozen=True)
class Aggregate:
    kind: str
    fraction: float = 0.5


def read_aggregate(words: Words, operands: list[Term]) -> Aggregate | None:
    """A word among the `operands` names a column here, as "total" may."""
    found = []
    for kind, pattern in _WORDS.items():
        for hit in words.scan(pattern):
            if hit.terms()[0] not in operands:
                hit.take()
                rank = float(hit["short"] or hit["long"]) if kind == "percentile" else 50
                found.append(Aggregate(kind, round(rank / 100, 6)))
    # Left over, it is a verb or a noun: "why did revenue peak?".
    words.take("peak")
    return next(iter(found), None)


def aggregated(aggregate: Aggregate | None, value: Tree, name: str, adds_up: bool) -> Metric:
    """With no word for it, amounts are summed and everything else is averaged."""
    kind = aggregate.kind if aggregate else "sum" if adds_up else "average"
    if aggregate and kind == "percentile":
        tree = exp.PercentileCont(this=value, expression=trees.literal(aggregate.fraction))
        return Metric(tree, f"{labels.percentile(aggregate.fraction)} of {name}")
    if kind == "distinct":
        return Metric(trees.count_distinct(value), f"number of distinct {name}")
    if kind == "average" and names.stems(name) & {"average", "mean"}:
        return Metric(exp.Avg(this=value), name)
    if kind in _FUNCTIONS:
        return Metric(_FUNCTIONS[kind](this=value), f"{kind} {name}")
    return Metric(exp.Sum(this=value), name if adds_up else f"total {name}")


def unusual_aggregate(tree: Tree) -> Aggregate | None:
    """The aggregate of a metric, where it is not the one that its column has by default."""
    if isinstance(tree, exp.PercentileCont) and tree.expression and tree.expression.is_number:
        return Aggregate("percentile", float(tree.expression.name))
    kind = next((kind for kind, function in _FUNCTIONS.items() if type(tree) is function), None)
    by_default = kind == "average" and not (
        isinstance(tree.this, exp.Column) and names.adds_up(tree.this.name)
    )
    return Aggregate(kind) if kind and not by_default else None
