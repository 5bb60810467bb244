"""Which way an identity between columns runs, and which identities carry a change."""

from collections.abc import Collection, Mapping, Sequence

from sqlglot import exp

from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.scenario.model import names_in
from agentgraph_lab.knowledge.sql import column, sql

# What is left when something is taken away.
_REMAINDERS = english.among(
    "profit margin net earning income ebit ebitda gain surplus remaining variance"
)
_SUMS = ("$a + $b", "$a + $b + $c")
_RATIOS = english.RATES | {"margin", "average", "per"}

Link = tuple[str, exp.Expr]


def directed(target: str, form: str, inputs: Sequence[str], made: Collection[str]) -> Link:
    """The data cannot tell profit = revenue − cost from revenue = profit + cost. Names can.

    `made` holds the columns that are products of others, and so are no sums of their parts.
    """
    left = [name for name in inputs if names.stems(name) & _REMAINDERS]
    left = left or (list(inputs[-1:]) if target in made else [])
    if form not in _SUMS or not left:
        return target, sql(form, **dict(zip("abc", map(column, inputs), strict=False)))
    tree: exp.Expr = column(target)
    for name in inputs:
        tree = tree if name == left[-1] else exp.Sub(this=tree, expression=column(name))
    return left[-1], tree


def is_product(form: str) -> bool:
    return form.startswith("$a * ") and not form.endswith((" - $c", " + $c"))


def runs_backwards(link: Link) -> bool:
    """As cost = price × quantity − profit does."""
    taken = [name for name in names_in(link[1]) if names.stems(name) & _REMAINDERS]
    amounts = [name for name in taken if not names.stems(name) & _RATIOS]
    return (
        bool(amounts)
        and not names.stems(link[0]) & _REMAINDERS
        and not isinstance(link[1], exp.Mul)
    )


def carrying(links: Sequence[Link], changed: Collection[str]) -> dict[str, exp.Expr]:
    """One formula for each column that the changes reach, with no column feeding itself."""

    def leans_on_ratio(link: Link) -> bool:
        # Profit = margin × revenue holds, but it is the margin that follows from the profit.
        return any(names.stems(n) & _RATIOS and n not in changed for n in names_in(link[1]))

    sound = {target for target, tree in links if not leans_on_ratio((target, tree))}
    usable = [link for link in links if not (leans_on_ratio(link) and link[0] in sound)]
    usable.sort(key=lambda link: len(names_in(link[1])))
    reached = set(changed)
    for _ in usable:
        reached |= {target for target, tree in usable if reached & set(names_in(tree))}
    chosen: dict[str, exp.Expr] = {}
    # A changed column takes a formula last, so that it never takes one that runs against a change.
    for target, tree in sorted(usable, key=lambda link: link[0] in changed):
        inputs = set(names_in(tree))
        if target not in chosen and inputs & reached and target not in upstream(inputs, chosen):
            chosen[target] = tree
    return {
        target: tree
        for target, tree in chosen.items()
        if upstream(names_in(tree), chosen) & set(changed)
    }


def upstream(columns: Collection[str], formulas: Mapping[str, exp.Expr]) -> set[str]:
    """The columns, and all that they are computed from."""
    found = set(columns)
    for _ in formulas:
        found |= {name for target in found & formulas.keys() for name in names_in(formulas[target])}
    return found
