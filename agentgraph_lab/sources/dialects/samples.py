"""Repeatable samples, where a back end has no TABLESAMPLE."""

from sqlglot import exp

from agentgraph_lab.errors import QueryError
from agentgraph_lab.sources.dialects.nodes import fill

# Multiples of this step spread evenly below the prime, and follow no cycle that rows might have.
_PRIME, _STEP = 1_000_003, 618_034


def taken_sample(table: exp.Expr) -> tuple[float, int] | None:
    """The share of rows and the seed of a table's sample, which is taken off the table."""
    sample = table.args.get("sample") if isinstance(table, exp.Table) else None
    if sample is None:
        return None
    if not sample.args.get("percent"):
        raise QueryError("On this database a sample must be a percentage of the rows.")
    table.set("sample", None)
    return float(sample.text("percent")) / 100, int(sample.text("seed") or 0)


def sample_by_position(node: exp.Expr) -> exp.Expr | None:
    if (sample := taken_sample(node)) is None:
        return None
    share, seed = sample
    info = node.meta.get("table")
    names = [exp.column(name, quoted=True) for name in info.columns] if info else [exp.Star()]
    numbered = exp.select("*", fill("ROW_NUMBER() OVER () AS sample_place")).from_(node.copy())
    test = f"(sample_place + $seed) * {_STEP} % {_PRIME} < $edge"
    kept = exp.select(*names).from_(numbered.subquery("numbered"), copy=False)
    kept = kept.where(fill(test, seed=seed, edge=round(share * _PRIME)), copy=False)
    return kept.subquery(exp.to_identifier(node.alias_or_name, quoted=True), copy=False)
