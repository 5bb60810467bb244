"""Each metric twice: as it is, and with the changes carried through its formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.measuring.formulas import aggregate_of, expanded
from agentgraph_lab.knowledge.reading.labels import aggregate_in_words
from agentgraph_lab.knowledge.reading.trees import spelled, trusted
from agentgraph_lab.knowledge.scenario.changes import Change, changes_from
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import column, parse, sql


@dataclass(frozen=True)
class Quantity:
    """An aggregate over `table`, or with no table a formula of other quantities."""

    label: str
    tree: exp.Expr
    table: str | None


def names_in(tree: exp.Expr) -> list[str]:
    return list(dict.fromkeys(node.name for node in tree.find_all(exp.Column, bfs=False)))


def substituted(tree: exp.Expr, values: Mapping[str, exp.Expr]) -> exp.Expr:
    known = {name.lower(): value for name, value in values.items()}

    def fill(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Column) and (value := known.get(node.name.lower())):
            return _operand(value, node)
        return node

    return tree.transform(fill)


def _operand(value: exp.Expr, place: exp.Expr) -> exp.Expr:
    loose = isinstance(value, exp.Binary) and isinstance(place.parent, exp.Binary | exp.Unary)
    return exp.paren(value) if loose and not isinstance(place.parent, exp.Paren) else value.copy()


def _summed(tree: exp.Expr) -> exp.Expr | None:
    """The `x` of `SUM(x)`, however a division by it is guarded."""
    while isinstance(tree, exp.Paren | exp.Nullif | exp.Cast):
        tree = tree.this
    inner: exp.Expr | None = tree.this if isinstance(tree, exp.Sum) else None
    return inner


class Scenario:
    """`formulas` gives columns as SQL on others. Those in `inexact` differ from it by rounding."""

    def __init__(
        self,
        goal: Goal,
        table: Table,
        domain: Domain,
        formulas: Mapping[str, str] | None = None,
        inexact: Sequence[str] = (),
    ) -> None:
        self.goal, self.table, self.domain, self.inexact = goal, table, domain, inexact
        self.formulas = {name: parse(text) for name, text in (formulas or {}).items()}
        changes = changes_from(goal.params["changes"])
        self.drops = [parse(change.drop) for change in changes if change.drop]
        self.quantities: dict[str, Quantity] = {}
        for name, metric in domain.metrics.items():
            expanded(domain, name)  # refuses a formula that uses itself
            tree = parse(metric.formula or metric.sql or "")
            home = None if metric.formula else metric.table
            self.quantities[name] = Quantity(name.replace("_", " "), tree, home)
        self.outcomes = [self.add(label, text) for label, text in goal.params["outcomes"].items()]
        # Changes to columns, each with what its amounts are shares of, and changes to quantities.
        self.in_rows: dict[str, list[tuple[Change, exp.Expr | None]]] = {}
        self.in_totals: dict[str, list[Change]] = {}
        # Ratios that move through their numerator, by the numerator's name.
        self.through: dict[str, str] = {}
        self.inputs: list[str] = []
        # Those that were to change in some rows only, but exist only as a whole.
        self.indivisible: list[str] = []
        for change in changes:
            if change.column:
                self.in_rows.setdefault(change.column, []).append((change, None))
            elif change.metric:
                self._place(change, self.add(None, change.metric))

    def add(self, label: str | None, text: str) -> str:
        """The name of a quantity, which is made unless the same one is known."""
        if text in self.domain.metrics:
            return text
        tree = parse(text)
        for name, known in self.quantities.items():
            if known.table == self.table.name and _plain(known.tree) == _plain(tree):
                return name
        name = label = label or aggregate_in_words(trusted(text), self.table)
        while name.lower() in map(str.lower, self.quantities):
            name += "_"
        self.quantities[name] = Quantity(label, tree, self.table.name)
        return name

    def _place(self, change: Change, name: str) -> None:
        """A metric is changed in its rows where that is the same, so that more can follow it."""
        self.inputs.append(name)
        own = self.quantities[name]
        feeds = any(name in names_in(q.tree) for q in self.quantities.values() if not q.table)
        home = (
            aggregate_of(self.domain, name)
            if name in self.domain.metrics
            else (own.table, own.tree)
        )
        tree = home[1].unnest() if home and home[0] == self.table.name else exp.null()
        scales = change.by is not None or change.to == 0
        whole, top = None, None
        if isinstance(tree, exp.Avg) or (isinstance(tree, exp.Sum) and scales):
            top = tree.this
        elif isinstance(tree, exp.Div) and not feeds and (whole := _summed(tree.right)):
            top = _summed(tree.left)
        if isinstance(top, exp.Column) and (moved := spelled(top.name, self.table)):
            self.in_rows.setdefault(moved, []).append((change, whole))
            return
        if change.where and not (isinstance(tree, exp.Sum | exp.Count) and own.table and scales):
            self.indivisible.append(own.label)
            return
        self.in_totals.setdefault(name, []).append(change)
        if (
            not own.table
            and not feeds
            and isinstance(own.tree, exp.Div)
            and isinstance(own.tree.left, exp.Column)
        ):
            self.through[own.tree.left.name] = name

    def moved_columns(self) -> dict[str, exp.Expr]:
        """What each column that moves would hold."""
        found = {name: self._column(name, ()) for name in (*self.in_rows, *self.formulas)}
        return {name: value for name, value in found.items() if value != column(name)}

    def _column(self, name: str, within: tuple[str, ...]) -> exp.Expr:
        value: exp.Expr = column(name)
        if name in within:
            return value

        def carried(tree: exp.Expr) -> exp.Expr:
            return substituted(tree, {n: self._column(n, (*within, name)) for n in names_in(tree)})

        formula = self.formulas.get(name)
        if formula and (new := carried(formula)) != formula:
            shape = "$x + COALESCE($new - $old, 0)" if name in self.inexact else "$new"
            value = sql(shape, x=value, new=new, old=formula)
        for change, whole in self.in_rows.get(name, []):
            value = change.applied(value, whole and carried(whole))
        return value

    def aggregate(self, name: str) -> exp.Expr:
        """A quantity of one table, under the changes."""
        own = self.quantities[name]
        columns = self.moved_columns() if own.table == self.table.name else {}
        changed = {
            _plain(self.quantities[other].tree): changes
            for other, changes in self.in_totals.items()
            if self.quantities[other].table == own.table
        }

        def carry(node: exp.Expr) -> exp.Expr:
            filtered = isinstance(node.parent, exp.Filter)
            if not filtered and (changes := changed.get(_plain(node))):
                value = substituted(node.copy(), columns)
                for change in changes:
                    value = _total_changed(value, change)
                return _operand(value, node)
            moved = isinstance(node, exp.Column) and spelled(node.name, self.table)
            return _operand(columns[moved], node) if moved and moved in columns else node

        return own.tree.transform(carry)

    def over_aggregates(self, name: str, changed: bool, held: str = "") -> exp.Expr:
        """A quantity as arithmetic on the names of aggregates."""
        own = self.quantities[name]
        if changed and name in self.through and name != held:
            ratio = self.quantities[self.through[name]].tree
            assert isinstance(ratio, exp.Div)
            parts = {n: self.over_aggregates(n, True, name) for n in names_in(ratio)}
            value = substituted(ratio, parts)
            for change in self.in_totals[self.through[name]]:
                value = change.applied(value)
            return sql("$ratio * $whole", ratio=value, whole=substituted(ratio.right.copy(), parts))
        if own.table:
            return column(name)
        value = substituted(
            own.tree, {n: self.over_aggregates(n, changed, held) for n in names_in(own.tree)}
        )
        for change in (
            self.in_totals.get(name, []) if changed and name not in self.through.values() else ()
        ):
            value = change.applied(value)
        return value

    def is_affected(self, name: str) -> bool:
        formula = self.over_aggregates(name, True)
        return formula != self.over_aggregates(name, False) or any(
            self.lost_in(self.quantities[part].table)
            or self.aggregate(part) != self.quantities[part].tree
            for part in names_in(formula)
        )

    def lost_in(self, table: str | None) -> list[exp.Expr]:
        return self.drops if table == self.table.name else []


def _total_changed(total: exp.Expr, change: Change) -> exp.Expr:
    if change.where is None:
        return change.applied(total)
    part = exp.Filter(this=total.copy(), expression=exp.Where(this=parse(change.where)))
    return sql(
        "$total + $share * COALESCE($part, 0)",
        total=total,
        share=-1 if change.by is None else change.by,
        part=part,
    )


def _plain(tree: exp.Expr) -> str:
    return tree.sql("duckdb", identify=True).lower()
