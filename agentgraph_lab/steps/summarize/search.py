"""The queries that look for what stands out, and the table of what they found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.measuring.dimensions import Dimension, is_categorical, of_column
from agentgraph_lab.knowledge.reading.names import is_quantity
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import column, sql, union_all
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.summarize.plain import summary_of

ALL_ROWS = "(all rows)"
_TEXTS = 5_000
_VALUES = 50
_DIMENSIONS = 20
_MEASURES = 6

# For each text column: its `words`, `ids` and `separators`.
TermsByColumn = dict[str, dict[str, Any]]
# Conditions that all hold, each a dimension's name and its value as text.
Path = list[list[str]]


@dataclass(frozen=True)
class Space:
    """What can be searched. A text column is a dimension whose values are the words it holds."""

    table: Table
    names: list[str]
    terms: TermsByColumn

    @property
    def dimensions(self) -> dict[str, Dimension]:
        known = [self.table.columns[name] for name in self.names]
        found = [of_column(c) for c in known if is_categorical(c, self.table) and c.distinct > 1]
        found = [d for d in found if not is_quantity(self.table.columns[d.name])]
        return {d.name: d for d in sorted(found, key=lambda d: d.size)[:_DIMENSIONS]}

    @property
    def measures(self) -> list[str]:
        return [name for name in self.names if is_quantity(self.table.columns[name])][:_MEASURES]

    @property
    def texts(self) -> list[str]:
        return [name for name in self.names if self.table.columns[name].role == "text"][:2]

    def test(self, name: str, value: str) -> exp.Expr:
        if name not in self.terms:
            return self.dimensions[name].among([value])
        text: exp.Expr = column(name)
        for sign in self.terms[name]["separators"]:
            text = sql("REPLACE($text, $sign, ' ')", text=text, sign=sign)
        return sql("(' ' || $text || ' ') ILIKE $word", text=text, word=f"% {value} %")

    def condition(self, path: Path) -> exp.Expr:
        return exp.and_(*(self.test(name, value) for name, value in path))


def space_of(context: Context, terms: TermsByColumn | None = None) -> Space:
    names = context.goal.params["unusual"]
    if all(is_quantity(context.table.columns[name]) for name in names):
        # A question about one measure is also about where it stands apart.
        names = names + [n for n, c in context.table.own_columns.items() if c.role == "dimension"]
    return Space(context.table, list(dict.fromkeys(names)), terms or {})


def _commonest(query: exp.Select, key: exp.Expr, by: exp.Expr, limit: int) -> exp.Select:
    top = query.group_by(key.copy()).order_by(exp.Ordered(this=by, desc=True), key.copy())
    return exp.select("*").from_(top.limit(limit).subquery("commonest"))


def texts(context: Context) -> exp.Query:
    summary, parts = summary_of(context), []
    for name in space_of(context).texts:
        selected = {"column": exp.convert(name), "text": column(name), "rows": sql("COUNT(*)")}
        query = summary.rows(selected).where(sql("$x IS NOT NULL", x=column(name)))
        parts.append(_commonest(query, column(name), sql("COUNT(*)"), _TEXTS))
    return union_all(parts)


def _by_value(context: Context, space: Space, figures: dict[str, exp.Expr]) -> exp.Query:
    """The figures for all rows, for each dimension's commonest values, and for each term."""
    summary = summary_of(context)

    def part(name: str, kind: str, value: exp.Expr) -> exp.Select:
        keys = {"dimension": exp.convert(name), "kind": exp.convert(kind), "value": value}
        return summary.rows({**keys, "rows": sql("COUNT(*)"), **figures})

    parts = [part(ALL_ROWS, "all", sql("CAST(NULL AS TEXT)"))]
    for name, dimension in space.dimensions.items():
        key = dimension.expression
        query = part(name, "column", sql("CAST($x AS TEXT)", x=key))
        query = query.where(sql("$x IS NOT NULL", x=key))
        parts.append(_commonest(query, key, sql("COUNT(*)"), _VALUES))
    for name, found in space.terms.items():
        for kind in ("id", "word"):
            parts += [
                part(name, kind, exp.convert(term)).where(space.test(name, term))
                for term in found[f"{kind}s"]
            ]
    return union_all(parts)


def concentrations(context: Context, terms: TermsByColumn | None = None) -> exp.Query:
    space, figures = space_of(context, terms), {}
    for name in space.measures:
        value = sql("CAST($x AS DOUBLE)", x=column(name))
        figures[f"n {name}"] = sql("COUNT($x)", x=column(name))
        figures[f"mean {name}"] = sql("AVG($x)", x=value)
        figures[f"square {name}"] = sql("AVG($x * $x)", x=value)
    return _by_value(context, space, figures)


def path_name(path: Path) -> str:
    return "in " + ", ".join(f"{name} = {value}" for name, value in path)


def inside(context: Context, paths: list[Path], terms: TermsByColumn | None = None) -> exp.Query:
    space = space_of(context, terms)
    shape = "COUNT(*) FILTER (WHERE $test)"
    counts = {path_name(path): sql(shape, test=space.condition(path)) for path in paths}
    return _by_value(context, space, counts)


def standouts(context: Context, found: list[dict[str, Any]]) -> pd.DataFrame:
    """One row for each thing that stands out, copied from the cells that showed it."""

    def cell(place: list[Any] | None) -> float | None:
        return context.ancestors[place[0]].cite(place[1], place[2]).value if place else None

    rows = [
        [item["kind"], item["label"], item["measure"], *map(cell, item["cells"])] for item in found
    ]
    frame = pd.DataFrame(rows, columns=["kind", "subject", "measure", "value", "against"])
    return frame.astype({"value": float, "against": float})
