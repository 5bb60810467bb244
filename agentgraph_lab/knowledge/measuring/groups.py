"""The groups of a `compare` goal: rows that meet some conditions, or the values of a column."""

import re
from collections.abc import Sequence
from functools import cached_property

from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.measuring.dimensions import Dimension
from agentgraph_lab.knowledge.measuring.population import Population, as_text, by_key, columns_of
from agentgraph_lab.knowledge.reading import labels, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import sql

REST = "the rest"
MISSING = "(missing)"
_DAY_SETS = {
    frozenset(english.WEEKDAYS[5:]): "weekends",
    frozenset(english.WEEKDAYS[:5]): "weekdays",
}


def group_names(tests: Sequence[trees.Tree]) -> list[str]:
    """As short as tells them apart. One condition alone stands against the rest."""
    short = [_short_name(test) for test in tests]
    names = short if len(set(short)) == len(short) else [labels.in_words(t) for t in tests]
    return [*names, REST] if len(names) == 1 else names


def _short_name(test: trees.Tree) -> str:
    if isinstance(test, exp.EQ | exp.NullSafeNEQ) and test.expression == exp.true():
        return ("" if isinstance(test, exp.EQ) else "not ") + labels.in_words(test.this)
    values = test.expressions if isinstance(test, exp.In) else [test.expression]
    if not isinstance(test, exp.In | exp.EQ) or not all(value.is_string for value in values):
        return labels.in_words(test).replace(" = ", " ")
    texts = [value.name for value in values]
    if days := _DAY_SETS.get(frozenset(text.lower() for text in texts)):
        return days
    telling = all(len(text) > 1 and text.lower() not in ("yes", "no", REST) for text in texts)
    return " or ".join(texts) if telling else f"{labels.in_words(test.this)} {' or '.join(texts)}"


class Groups:
    def __init__(self, goal: Goal, table: Table, filters: Sequence[str]) -> None:
        self.goal = goal
        self.tests = [trees.trusted(text) for text in goal.params.get("groups", ())]
        self.names = group_names(self.tests)
        across = goal.params.get("across")
        self.across = Population(goal, table, filters).factor(across) if across else None
        self.population = Population(goal, table, filters, self.side)

    @cached_property
    def side(self) -> exp.Expr:
        """The name of a row's group."""
        if self.across:
            return sql("COALESCE($x, $missing)", x=as_text(self.across.expression), missing=MISSING)
        case = exp.Case()
        for test, name in zip(self.tests, self.names, strict=False):
            case = case.when(test, exp.convert(name))
        return case.else_(exp.convert(REST)) if len(self.tests) == 1 else case

    def rows(self, columns: dict[str, exp.Expr]) -> exp.Select:
        either = [exp.or_(*self.tests)] if len(self.tests) > 1 else []
        return self.population.rows({"side": self.side, **columns}, *either)

    def rows_of(self, *sides: str) -> str:
        return self.population.condition(exp.paren(self.side).isin(*map(exp.convert, sides)))

    def label(self, side: str) -> str:
        """A bare code or letter needs its column beside it."""
        bare = re.fullmatch(r".|[-0-9.]+|true|false|yes|no", side, re.IGNORECASE)
        if self.across and (bare or side == MISSING or self.across.kind == "band"):
            return f"{self.across.key} {side}"
        return side

    def subject(self, side: str) -> dict[str, object]:
        if self.across:
            return {self.across.key: self.across.typed(None if side == MISSING else side)}
        test = dict(zip(self.names, self.tests, strict=False)).get(side)
        plain = isinstance(test, exp.EQ) and isinstance(test.this, exp.Column)
        if test and plain and isinstance(test.expression, exp.Literal):
            value = test.expression.to_py()
            return {test.this.name: value if isinstance(value, str | int) else float(value)}
        return {"group": side}

    @cached_property
    def third_columns(self) -> dict[str, Dimension]:
        """What the groups may hold different mixes of, apart from measures akin to the metric."""
        params, population = self.goal.params, self.population
        found = population.factors(columns_of(params.get("groups") or [params["across"]]))
        if not params.get("dimensions"):
            found = [
                f for f in found if f.kind != "band" or not population.sounds_like_metric(f.key)
            ]
        return by_key(found)
