"""The rows of mapped tables as nodes and as edges, in SQL."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from agentgraph_lab.knowledge.domain import EdgeMapping, GraphMapping, NodeMapping
from agentgraph_lab.knowledge.graph.model import EdgeType, NodeType, column_for, properties_of
from agentgraph_lab.knowledge.sql import column, literal, parse, select, sql, union_all
from agentgraph_lab.sources.base import TableInfo

Condition = Callable[[exp.Expr], exp.Expr]
# Node ids, by the direction of their edges and their label.
Ends = Mapping[tuple[str, str], Collection[str]]
_MOST_SPELT_OUT = 30


def one_of(value: exp.Expr, options: Collection[object]) -> exp.Expr:
    if not options:
        return exp.false()
    return exp.In(this=value.copy(), expressions=[literal(option) for option in options])


def expression(text: str, table: TableInfo) -> exp.Expr:
    """A column's name needs no quotes, whatever is in it."""
    return column(text) if text in table.columns else parse(text)


@dataclass(frozen=True)
class MappedRows:
    mapping: GraphMapping
    tables: Mapping[str, TableInfo]
    excluded: Sequence[str]
    filters: Mapping[str, Sequence[str]]

    def edges(
        self, kinds: Sequence[EdgeType], properties: Collection[str], at: Ends | None = None
    ) -> exp.Query:
        """With `at`, edges elsewhere may be left out, so that a database need not form them all."""
        return union_all([self._edge(edge, properties, at) for edge in self._mapped(kinds)])

    def nodes(
        self, kinds: Sequence[NodeType], having: Condition | None, implied: Condition | None
    ) -> exp.Select:
        """One row for each node. Of several entries for a label, the first with a value wins.

        `having` picks nodes by their id. `implied` picks those that only an edge's end names.
        """
        labels, properties = [kind.label for kind in kinds], properties_of(kinds)
        branches: list[exp.Select] = []
        choices: dict[str, set[int]] = {name: set() for name in ("name", *properties)}
        for label in labels:
            entries = [node for node in self.mapping.nodes if node.label == label and node.table]
            for choice, node in enumerate(entries, 1):
                branches.append(self._node(node, choice, properties, having))
                for name in (*node.properties, *(["name"] if node.name else [])):
                    choices[name].add(choice)
        for edge in self.mapping.edges if implied else ():
            for end in (end for end in (edge.source, edge.target) if end.label in labels):
                node = NodeMapping(end.label, edge.table, end.id, where=edge.where)
                branch = self._node(node, 0, properties, implied)
                if branch not in branches:
                    branches.append(branch)
        columns: dict[str, exp.Expr] = {"label": column("label"), "id": column("id")}
        columns["name"] = sql("COALESCE($name, id)", name=_first("name", choices["name"]))
        for name in properties:
            columns[column_for(name)] = _first(column_for(name), choices[name])
        rows = union_all(branches).subquery("mentions", copy=False)
        return select("", columns).from_(rows, copy=False).group_by("label", "id", copy=False)

    def describes(self, kinds: Sequence[NodeType]) -> bool:
        labels = {kind.label for kind in kinds}
        return any(node.table and node.label in labels for node in self.mapping.nodes)

    def _mapped(self, kinds: Sequence[EdgeType]) -> list[EdgeMapping]:
        wanted = {(kind.type, kind.source, kind.target) for kind in kinds}
        return [e for e in self.mapping.edges if (e.type, e.source.label, e.target.label) in wanted]

    def _edge(self, edge: EdgeMapping, properties: Collection[str], at: Ends | None) -> exp.Select:
        ends = [self._text(end.id, edge.table) for end in (edge.source, edge.target)]
        columns = {
            "source_label": literal(edge.source.label),
            "source": ends[0],
            "type": literal(edge.type),
            "target_label": literal(edge.target.label),
            "target": ends[1],
            "time": self._value(edge.time, edge.table),
            "amount": self._value(edge.amount, edge.table),
        }
        for name in properties:
            columns[column_for(name)] = self._value(edge.properties.get(name), edge.table)
        rows = self._rows(edge.table, columns, edge.where, ends, self.filters.get(edge.table, ()))
        if at is None:
            return rows
        wanted = [
            at.get(key, ()) for key in (("out", edge.source.label), ("in", edge.target.label))
        ]
        tests = [one_of(end, ids) for end, ids in zip(ends, wanted, strict=True) if ids]
        few = sum(map(len, wanted)) <= _MOST_SPELT_OUT
        return rows.where(exp.or_(*tests, copy=False), copy=False) if tests and few else rows

    def _node(
        self, node: NodeMapping, choice: int, properties: Sequence[str], having: Condition | None
    ) -> exp.Select:
        table = node.table or ""
        node_id = self._text(node.id, table)
        columns = {"label": literal(node.label), "id": node_id, "choice": literal(choice)}
        columns["name"] = self._text(node.name, table)
        for name in properties:
            columns[column_for(name)] = self._value(node.properties.get(name), table)
        # A filter picks edges. What is known of a node does not depend on it.
        rows = self._rows(table, columns, node.where, [node_id], ())
        return rows.where(having(node_id), copy=False) if having else rows

    def _rows(
        self,
        table: str,
        columns: dict[str, exp.Expr],
        where: str | None,
        ids: Sequence[exp.Expr],
        filters: Sequence[str],
    ) -> exp.Select:
        conditions = [parse(text) for text in (where, *filters) if text]
        for node_id in ids:
            # Neither holds for a missing id.
            known = one_of(node_id, [*self.excluded, ""])
            conditions.append(exp.Not(this=known) if self.excluded else sql("$x <> ''", x=node_id))
        return select(table, columns).where(*conditions, copy=False)

    def _value(self, text: str | None, table: str) -> exp.Expr:
        return expression(text, self.tables[table]) if text else exp.null()

    def _text(self, text: str | None, table: str) -> exp.Expr:
        value = self._value(text, table)
        if not text or self.tables[table].columns.get(text) == "text":
            return value
        return sql("CAST($value AS TEXT)", value=value)


def _first(name: str, choices: Collection[int]) -> exp.Expr:
    if len(choices) < 2:
        return sql("MIN($value)", value=column(name))
    shape = "MIN($value) FILTER (WHERE choice = $choice)"
    first, *rest = (sql(shape, value=column(name), choice=n) for n in sorted(choices))
    return exp.Coalesce(this=first, expressions=rest)
