"""Revenue on the lines of an order, which list a price and a quantity but no amount."""

from sqlglot import exp

from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading.words import singular
from agentgraph_lab.knowledge.schema import Table

_WORDS = ("revenue", "sale", "turnover")
_ADJUSTMENTS = {"discount", "rebate", "refund"}


def line_revenue(word: str, table: Table) -> trees.Tree | None:
    """What the word stands for, if nothing else can be meant. The price may be a product's."""
    if singular(word) not in _WORDS or not table.joins:
        return None
    own = names.quantities(table)
    if names.match_names([word], own)[0] or any(names.stems(n) & _ADJUSTMENTS for n in own):
        return None
    joined = [name for name, c in table.columns.items() if c.reach and names.is_quantity(c)]
    counts = names.match_names(["quantity"], own)[1]
    prices = names.match_names(["price"], own)[1] or names.match_names(["price"], joined)[1]
    if len(counts) != 1 or len(prices) != 1 or counts == prices:
        return None
    return exp.Sum(this=exp.Mul(this=trees.column(prices[0]), expression=trees.column(counts[0])))
