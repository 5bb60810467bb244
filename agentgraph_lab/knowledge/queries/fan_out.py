"""Finds the sums, averages and counts of a query whose rows one of its joins multiplies."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from agentgraph_lab.chain import Sentence, say
from agentgraph_lab.knowledge.joins.spelling import amounts_in
from agentgraph_lab.knowledge.schema import Schema, Table

# A column of one of a SELECT's sources: the source's alias, and the column's name.
Field = tuple[str, str]


@dataclass(frozen=True)
class Multiplied:
    """`aggregate` takes each row of `table` once for each row of `by` that it meets."""

    aggregate: str
    table: str
    by: str

    @property
    def sentence(self) -> Sentence:
        return say("joins.multiplied", aggregate=self.aggregate, table=self.table, by=self.by)

    def __str__(self) -> str:
        return (
            f"{self.aggregate} counts each row of {self.table} once for each matching row of "
            f"{self.by}. Aggregate {self.by} before joining it, or test it with EXISTS."
        )


def multiplied(query: str, dialect: str, schema: Schema) -> list[Multiplied]:
    """Silent where it cannot tell: on a table that is not in the schema, or a broken query."""
    try:
        tree = sqlglot.parse_one(query, dialect)
        if not tree.find(exp.Join):
            return []
        for node in tree.find_all(exp.Sum, exp.Avg, exp.Count):
            node.meta["written"] = node.sql(dialect)
        named = {table.name.lower() for table in tree.find_all(exp.Table)}
        tables = {name.lower(): table for name, table in schema.items() if name.lower() in named}
        for identifier in tree.find_all(exp.Identifier):
            identifier.set("this", identifier.name.lower())
        columns: dict[str, object] = {
            name: {column.lower(): "UNKNOWN" for column in table.own_columns}
            for name, table in tables.items()
        }
        tree = qualify(tree, dialect=dialect, schema=columns, validate_qualify_columns=False)
        judge = _Judge(tables, schema)
        found = [item for scope in traverse_scope(tree) for item in judge.aggregates(scope)]
    except (SqlglotError, RecursionError):
        return []
    return list(dict.fromkeys(found))


class _Judge:
    def __init__(self, tables: dict[str, Table], schema: Schema) -> None:
        self.tables = tables
        # For each key that a join leads to, whether the data bears it out.
        self.checked = {
            (hop.join.to, frozenset(map(str.lower, hop.join.to_columns))): hop.match.repeated_keys
            for table in schema.values()
            for *_, hop in table.paths.values()
        }

    def aggregates(self, scope: Scope) -> Iterator[Multiplied]:
        if not isinstance(scope.expression, exp.Select):
            return
        for node in scope.find_all(exp.Sum, exp.Avg, exp.Count):
            if isinstance(node.this, exp.Distinct) or "written" not in node.meta:
                continue
            grouped = not isinstance(node.parent, exp.Window)
            fields = [_field(column) for column in amounts_in(node)]
            # With no column it counts rows, which is sound if they are those of any one source.
            fields = fields or [(alias, "") for alias in scope.selected_sources]
            repeats = [self._repeats(scope, field, grouped) for field in fields]
            if repeats and all(repeats) and (first := repeats[0]):
                yield Multiplied(node.meta["written"], *first)

    def _repeats(self, scope: Scope, field: Field, grouped: bool = False) -> tuple[str, str] | None:
        """The table whose rows recur in this column, and the one that makes them."""
        alias, name = field
        if alias not in scope.selected_sources:
            return None
        fixed = {_field(key) for key in _group_keys(scope) if grouped}
        if loose := self._unsettled(scope, {alias}, fixed):
            return self._name(scope, alias), self._name(scope, loose[0])
        inner = scope.sources[alias]
        if not isinstance(inner, Scope) or not isinstance(inner.expression, exp.Select):
            return None
        item = next((i for i in inner.expression.selects if i.alias_or_name == name), None)
        if item is None or _collapses(inner.expression):
            return None
        repeats = [self._repeats(inner, _field(column)) for column in amounts_in(item)]
        return repeats[0] if repeats and all(repeats) else None

    def _unsettled(self, scope: Scope, settled: set[str], fixed: set[Field]) -> list[str]:
        """The sources that can still give several rows, once `settled` ones give one each."""
        equalities = list(_equalities(scope))
        loose = [alias for alias in _joined(scope) if alias not in settled]
        settled, fixed = set(settled), set(fixed)
        while True:
            before = len(settled), len(fixed)
            for field, needs in equalities:
                if all(need[0] in settled or need in fixed for need in needs):
                    fixed.add(field)
            for alias in loose:
                names = {name for source, name in fixed if source == alias}
                if alias not in settled and self._is_unique(scope.sources[alias], names):
                    settled.add(alias)
            if before == (len(settled), len(fixed)):
                return [alias for alias in loose if alias not in settled]

    def _is_unique(self, source: object, names: set[str]) -> bool:
        """False only with reason to think that the columns leave several rows."""
        if isinstance(source, exp.Table):
            table = self.tables.get(source.name)
            return table is None or self._is_key(table, names)
        if not isinstance(source, Scope) or not isinstance(query := source.expression, exp.Select):
            return True
        if query.args.get("qualify") or query.args.get("limit") or query.find(exp.Window):
            return True
        given = [item.unalias() for item in query.selects if item.alias_or_name in names]
        if distinct := query.args.get("distinct"):
            keys = distinct.args["on"].expressions if distinct.args.get("on") else query.selects
            return all(key.unalias() in given or key.name in names for key in keys)
        if _collapses(query) and all(key in given for key in _group_keys(source)):
            return True
        return not self._unsettled(source, set(), {_field(value) for value in given})

    def _is_key(self, table: Table, names: set[str]) -> bool:
        if (repeated := self.checked.get((table.name, frozenset(names)))) is not None:
            return not repeated
        if table.key and {name.lower() for name in table.key} <= names:
            return True
        columns = [column for name, column in table.own_columns.items() if name.lower() in names]
        present = table.rows - sum(column.nulls for column in columns)
        return prod(column.distinct for column in columns) >= present

    def _name(self, scope: Scope, alias: str) -> str:
        source = scope.sources[alias]
        known = self.tables.get(source.name) if isinstance(source, exp.Table) else None
        return known.name if known else alias


def _field(node: exp.Expr) -> Field:
    return (node.table, node.name) if isinstance(node, exp.Column) else ("", "")


def _joined(scope: Scope) -> list[str]:
    """Without the joins that only test for a partner, or take the one nearest in time."""
    single = {
        join.this.alias_or_name
        for join in scope.expression.args.get("joins") or ()
        if join.kind in ("SEMI", "ANTI") or join.method in ("ASOF", "POSITIONAL")
    }
    absent = {
        test.this.table
        for test in _conditions(scope)
        if isinstance(test, exp.Is) and isinstance(test.this, exp.Column)
        if isinstance(test.expression, exp.Null) and not test.args.get("negate")
        for join in scope.expression.args.get("joins") or ()
        if join.side == "LEFT" and join.this.alias_or_name == test.this.table
    }
    return [alias for alias in scope.selected_sources if alias not in single | absent]


def _conditions(scope: Scope) -> Iterator[exp.Expr]:
    query = scope.expression
    where = query.args.get("where")
    waiting = [where and where.this, *(j.args.get("on") for j in query.args.get("joins") or ())]
    while waiting:
        if condition := waiting.pop():
            condition = condition.unnest()
            if isinstance(condition, exp.And):
                waiting += [condition.left, condition.right]
            else:
                yield condition


def _equalities(scope: Scope) -> Iterator[tuple[Field, list[Field]]]:
    """Each column that a condition fixes, with the columns that it takes to fix it."""
    for test in _conditions(scope):
        if isinstance(test, exp.EQ | exp.NullSafeEQ):
            pairs = [(test.left, test.right), (test.right, test.left)]
        elif isinstance(test, exp.Between):
            # Ranges that are looked up, such as price bands, are taken not to overlap.
            pairs = [(test.args[end], test.this) for end in ("low", "high")]
        else:
            continue
        for side, other in pairs:
            while isinstance(side, exp.Paren | exp.Lower | exp.Upper | exp.Trim) or (
                isinstance(side, exp.Cast) and not side.to.is_type("date")
            ):
                side = side.this
            if isinstance(side, exp.Column):
                yield _field(side), [_field(column) for column in other.find_all(exp.Column)]


def _group_keys(scope: Scope) -> list[exp.Expr]:
    query, group = scope.expression, scope.expression.args.get("group")
    if group and group.args.get("all"):
        return [item.unalias() for item in query.expressions if not item.find(exp.AggFunc)]
    return list(group.expressions) if group else []


def _collapses(query: exp.Select) -> bool:
    summed = any(
        not function.find_ancestor(exp.Window) and function.parent_select is query
        for item in query.selects
        for function in item.find_all(exp.AggFunc)
    )
    return summed or bool(query.args.get("group") or query.args.get("distinct"))
