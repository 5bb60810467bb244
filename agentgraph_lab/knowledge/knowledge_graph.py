"""What is known of the data, as one graph of plain nodes and edges."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from agentgraph_lab.knowledge.domain import Domain, TableMeaning
from agentgraph_lab.knowledge.schema import Schema, Table
from agentgraph_lab.knowledge.sql import parse

NodeKind = Literal["table", "column", "dimension", "metric", "term"]
EdgeKind = Literal["has", "joins", "measures", "selects", "uses", "causes"]


@dataclass(frozen=True)
class Node:
    """A `dimension` is a column to slice by. `table` is `None` for a formula."""

    id: str
    kind: NodeKind
    name: str
    table: str | None = None
    description: str = ""
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edge:
    """A table `has` columns and `joins` tables. A metric `measures` a table, a term `selects` rows
    of one, and both `use` columns. A metric `uses` the metrics in its formula, and `causes` others.
    """

    source: str
    target: str
    kind: EdgeKind
    label: str = ""
    confirmed: bool = True


@dataclass(frozen=True)
class KnowledgeGraph:
    nodes: dict[str, Node]
    edges: tuple[Edge, ...]

    def neighbourhood(self, node_ids: Iterable[str], hops: int = 1) -> "KnowledgeGraph":
        """The nodes within `hops` edges of these, in either direction, nearest first."""
        reached = dict.fromkeys(id for id in node_ids if id in self.nodes)
        for _ in range(hops):
            reached |= dict.fromkeys(
                far
                for edge in self.edges
                for near, far in ((edge.source, edge.target), (edge.target, edge.source))
                if near in reached
            )
        return self.only(reached)

    def only(self, node_ids: Iterable[str]) -> "KnowledgeGraph":
        """These nodes, and the edges among them."""
        nodes = {id: self.nodes[id] for id in node_ids}
        edges = (edge for edge in self.edges if edge.source in nodes and edge.target in nodes)
        return KnowledgeGraph(nodes, tuple(edges))


def node_id(kind: NodeKind, name: str, table: str | None = None) -> str:
    """Such as `table:orders`, `metric:revenue` or `column:orders.region`."""
    return f"column:{table}.{name}" if kind in ("column", "dimension") else f"{kind}:{name}"


def knowledge_graph(schema: Schema, domain: Domain) -> KnowledgeGraph:
    parts = [part for table in schema.values() for part in _table(table, domain)]
    parts += [*_metrics(domain), *_terms(domain), *_links(domain)]
    nodes = {part.id: part for part in parts if isinstance(part, Node)}
    edges = dict.fromkeys(part for part in parts if isinstance(part, Edge))
    return KnowledgeGraph(nodes, tuple(edges)).only(nodes)


def _table(table: Table, domain: Domain) -> Iterator[Node | Edge]:
    meaning = domain.tables.get(table.name, TableMeaning())
    home = node_id("table", table.name)
    yield Node(home, "table", table.name, table.name, meaning.description, meaning.synonyms)
    for name, column in table.own_columns.items():
        said = meaning.columns.get(name, column.meaning)
        kind: NodeKind = "dimension" if (said.role or column.role) == "dimension" else "column"
        id = node_id(kind, name, table.name)
        yield Node(id, kind, name, table.name, said.description, said.synonyms)
        yield Edge(home, id, "has")


def _metrics(domain: Domain) -> Iterator[Node | Edge]:
    for name, metric in domain.metrics.items():
        id = node_id("metric", name)
        yield Node(id, "metric", name, metric.table, metric.description, metric.synonyms)
        if metric.table and metric.sql:
            yield Edge(id, node_id("table", metric.table), "measures", metric.sql)
            yield from _columns_used(id, metric.sql, metric.table)
        elif metric.formula:
            for part in parse(metric.formula).find_all(exp.Column):
                yield Edge(id, node_id("metric", part.name), "uses")


def _terms(domain: Domain) -> Iterator[Node | Edge]:
    for name, term in domain.terms.items():
        id = node_id("term", name)
        yield Node(id, "term", name, term.table, term.description, term.synonyms)
        yield Edge(id, node_id("table", term.table), "selects", term.where)
        yield from _columns_used(id, term.where, term.table)


def _columns_used(id: str, sql: str, table: str) -> Iterator[Edge]:
    for column in parse(sql).find_all(exp.Column):
        yield Edge(id, node_id("column", column.name, column.table or table), "uses")


def _links(domain: Domain) -> Iterator[Edge]:
    for join in domain.joins:
        pairs = zip(join.columns, join.to_columns, strict=True)
        label = ", ".join(own if own == other else f"{own} = {other}" for own, other in pairs)
        yield Edge(node_id("table", join.table), node_id("table", join.to), "joins", label)
    for edge in domain.edges:
        label = f"{edge.sign} {edge.lag_days}d" if edge.lag_days else edge.sign
        cause, effect = node_id("metric", edge.cause), node_id("metric", edge.effect)
        yield Edge(cause, effect, "causes", label, edge.confirmed)
