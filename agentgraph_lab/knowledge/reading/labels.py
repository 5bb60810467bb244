"""Plain words for the SQL in a goal."""

from sqlglot import exp

from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.trees import Tree
from agentgraph_lab.knowledge.reading.words import is_plural, plural, singular
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.sources.render import to_sql

_SIGNS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "is not",
    exp.NullSafeNEQ: "is not",
    exp.GT: ">",
    exp.GTE: "≥",
    exp.LT: "<",
    exp.LTE: "≤",
    exp.And: "and",
    exp.Or: "or",
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "×",
}
_AGGREGATES: dict[type, str] = {
    exp.Avg: "average",
    exp.Median: "median",
    exp.Stddev: "standard deviation of",
    exp.Min: "minimum",
    exp.Max: "maximum",
}


def row_noun(table: Table) -> str:
    noun = "".join(names.parts(table.name)[-1:])
    return plural(noun) if singular(noun) in english.ROW_NOUNS else "rows"


def thing_noun(table: Table) -> str:
    """What a row is, also by a column such as patient_id that has a value for each."""
    ids = (names.parts(c.name) for c in table.columns.values() if c.role == "id")
    named = (plural(p[0]) for p in ids if len(p) == 2 and p[1] == "id" and len(p[0]) > 3)
    return next(named, "rows") if row_noun(table) == "rows" else row_noun(table)


def of_name(name: str) -> str:
    """A column's name to start a sentence with: MRR, not Mrr."""
    return name.upper() if name in english.INITIALS else name


def formula(tree: Tree) -> str:
    """A ratio of totals: "clicks / impressions"."""
    if isinstance(tree, exp.Div | exp.Mul):
        sign = "/" if isinstance(tree, exp.Div) else "×"
        return f"{formula(tree.this)} {sign} {formula(tree.expression)}"
    if isinstance(tree, exp.Count):
        counted = tree.find(exp.Column)
        return f"number of distinct {counted.name}" if counted else "number of rows"
    inner = tree.this if isinstance(tree, exp.Sum) else tree
    return f"({in_words(inner)})" if isinstance(inner, exp.Sub) else in_words(inner)


def in_words(tree: Tree) -> str:
    """A condition or a value of a row. What has no plain wording stays SQL."""
    if isinstance(tree, exp.Column | exp.Literal):
        return tree.name
    if isinstance(tree, exp.Boolean):
        return str(tree.this).lower()
    if isinstance(tree, exp.Paren):
        inner = in_words(tree.this)
        return inner if _excluded(tree.this) else f"({inner})"
    if isinstance(tree, exp.Dayname | exp.Hour | exp.Minute):
        return "weekday" if isinstance(tree, exp.Dayname) else tree.key
    if excluded := _excluded(tree):
        return f"{in_words(excluded.this)} is not {_listed(excluded)}"
    if isinstance(tree, exp.In):
        return f"{in_words(tree.this)} = {_listed(tree)}"
    if isinstance(tree, exp.Between):
        low, high = in_words(tree.args["low"]), in_words(tree.args["high"])
        return f"{in_words(tree.this)} from {low} to {high}"
    if isinstance(tree, exp.Is) and isinstance(tree.expression, exp.Null):
        return f"{in_words(tree.this)} is {'present' if tree.args.get('negate') else 'missing'}"
    if isinstance(tree, exp.Not):
        inner = tree.this.this if isinstance(tree.this, exp.Coalesce) else tree.this
        if isinstance(inner, exp.Is) and isinstance(inner.expression, exp.Null):
            return f"{in_words(inner.this)} is present"
        return f"not {in_words(inner)}"
    if sign := _SIGNS.get(type(tree)):
        return f"{in_words(tree.this)} {sign} {in_words(tree.expression)}"
    return to_sql(tree)


def _excluded(tree: Tree) -> exp.In | None:
    """The list in `x NOT IN (...) OR x IS NULL`."""
    if isinstance(tree, exp.Or) and isinstance(tree.this, exp.Not):
        listing = tree.this.this
        if isinstance(listing, exp.In) and tree.expression == listing.this.is_(exp.null()):
            return listing
    return None


def _listed(listing: exp.In) -> str:
    *others, last = [in_words(value) for value in listing.expressions] or [""]
    return f"{', '.join(others)} or {last}" if others else last


def percentile(fraction: float) -> str:
    rank = f"{fraction * 100:g}"
    ending = {"1": "st", "2": "nd", "3": "rd"}.get(rank[-1], "th")
    return f"{rank}{'th' if rank in ('11', '12', '13') else ending} percentile"


def aggregate_in_words(tree: Tree, table: Table) -> str:
    rows, inner = row_noun(table), tree.this
    if named := [metric for metric in table.metrics.values() if metric.sql == to_sql(tree)]:
        return named[0].label
    if isinstance(tree, exp.Sum):
        summed = in_words(inner)
        return of_name(summed) if names.adds_up(summed) else f"total {summed}"
    if isinstance(tree, exp.Count) and isinstance(inner, exp.Distinct) and inner.expressions:
        return f"number of distinct {in_words(inner.expressions[0])}"
    if isinstance(tree, exp.Count) and isinstance(inner, exp.Star):
        return f"number of {rows}"
    if isinstance(tree, exp.Filter):
        return f"{aggregate_in_words(inner, table)} where {in_words(tree.expression.this)}"
    if isinstance(tree, exp.Avg) and to_sql(inner).endswith(" THEN 1 ELSE 0 END"):
        branches = inner.args.get("ifs", [])
        if len(branches) == 1:
            return f"share of {rows} where {in_words(branches[0].this)}"
    if word := _AGGREGATES.get(type(tree)):
        return f"{word} {in_words(inner)}"
    if isinstance(tree, exp.PercentileCont) and tree.expression and tree.expression.is_number:
        return f"{percentile(float(tree.expression.name))} of {in_words(inner)}"
    if isinstance(tree, exp.Div) and tree.expression.find(exp.AggFunc):
        top, bottom = (aggregate_in_words(side, table) for side in (inner, tree.expression))
        each = bottom.removeprefix("number of ").removeprefix("distinct ")
        counts = each.isalpha() and is_plural(each)
        return f"{top} per {singular(each)}" if counts else f"{top} / {bottom}"
    return to_sql(tree)
