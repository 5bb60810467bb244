"""A summary's goal as SQL parts: the rows in scope, the groups, and the names of the columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.measuring.measure import Measure, take_apart
from agentgraph_lab.knowledge.reading import labels
from agentgraph_lab.knowledge.reading.trees import trusted
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import parse, select, sql

_PARTS: dict[type, str] = {exp.Month: "month of year", exp.Day: "day of month"}


@dataclass(frozen=True)
class Group:
    """What rows are grouped by. `unit` is set when the groups are stretches of time."""

    name: str
    tree: exp.Expr
    unit: str | None = None

    @property
    def in_sequence(self) -> bool:
        """Whether its values have an order of their own, which a reader expects to see."""
        cycle = isinstance(self.tree, exp.Dayname | exp.Hour | exp.Month | exp.Day | exp.Case)
        return cycle or self.unit is not None or self.name.lower() in ("hour", "month", "year")


def group_of(text: str) -> Group:
    tree = trusted(text)
    if isinstance(tree, exp.DateTrunc | exp.TimestampTrunc):
        unit = tree.text("unit").lower()
        return Group(unit, tree, unit)
    if isinstance(tree, exp.Case) and (banded := tree.find(exp.Column)):
        return Group(f"{banded.name} band", tree)
    return Group(_PARTS.get(type(tree)) or labels.in_words(tree), tree)


class Summary:
    def __init__(self, goal: Goal, table: Table, filters: Sequence[str] = ()) -> None:
        self.goal, self.table, self.params = goal, table, goal.params
        self.scope = [parse(text) for text in (self.params.get("where"), *filters) if text]
        if period := self.params.get("period"):
            time, (start, end) = parse(self.params["time"]), map(datetime.fromisoformat, period)
            self.scope += [sql("$t >= $at", t=time, at=start), sql("$t < $at", t=time, at=end)]
        self.groups = [group_of(text) for text in self.params.get("dimensions", [])]
        self.within = [group_of(text).name for text in self.params.get("within", [])]

    def rows(self, columns: dict[str, exp.Expr]) -> exp.Select:
        return select(self.table.name, columns).where(*self.scope)

    def condition(self, *more: exp.Expr) -> str:
        """What selects the source rows behind a finding."""
        tests = [*self.scope, *more]
        return exp.and_(*tests).sql("duckdb") if tests else "TRUE"

    def free(self, name: str) -> str:
        """A name for a column of the result that no group has."""
        while name.lower() in {group.name.lower() for group in self.groups}:
            name += "_"
        return name

    @property
    def metrics(self) -> dict[str, exp.Expr]:
        """By their names in the result, the one that ranks first."""
        found = {self.free(self.goal.labels.get("metric", "value")): parse(self.params["metric"])}
        for text in self.params.get("also", []):
            name = labels.aggregate_in_words(trusted(text), self.table)
            found.setdefault(self.free(name), parse(text))
        return found

    @cached_property
    def measure(self) -> Measure:
        return take_apart(self.params["metric"], self.table)

    @property
    def adds_up(self) -> bool:
        """Whether the groups' figures are parts of one whole."""
        measure = self.measure
        return measure.shape in ("count", "sum") and not measure.averaged

    @property
    def basis(self) -> exp.Expr | None:
        """How many rows an average, a rate or a quantile rests on."""
        measure = self.measure
        if measure.shape not in ("mean", "ratio", "quantile"):
            return None
        counted = list(measure.aggregate.find_all(exp.Column))
        if measure.shape == "ratio" or measure.binary or not counted:
            return sql("COUNT(*)")
        inner = measure.aggregate.this if isinstance(measure.aggregate, exp.AggFunc) else None
        return sql("COUNT($x)", x=inner or measure.amount or measure.measured)

    @property
    def is_share(self) -> bool:
        measure = self.measure
        named = self.goal.labels.get("metric", "").startswith("share of")
        return named or (measure.shape == "mean" and measure.binary)
