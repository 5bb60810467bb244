"""The graph of a source: as its workspace declares it, or else as it is recognised."""

from functools import cache

import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.domain import Domain, GraphMapping
from agentgraph_lab.knowledge.graph.cypher_graph import CypherGraph
from agentgraph_lab.knowledge.graph.interface import Graph
from agentgraph_lab.knowledge.graph.model import EdgeType, GraphModel, NodeType, TimeKind
from agentgraph_lab.knowledge.graph.recognisers import LookUp, recognise
from agentgraph_lab.knowledge.graph.server_schema import server_model
from agentgraph_lab.knowledge.graph.sql_graph import SqlGraph
from agentgraph_lab.knowledge.graph.sql_rows import expression
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.knowledge.sql import select, sql
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.source import Neo4jSource


def find_graph(
    source: Source, schema: Schema, domain: Domain, look_up: LookUp | None = None
) -> Graph | None:
    """`look_up` runs the few small queries that this may take."""
    if isinstance(source, Neo4jSource):
        described = server_model(source.catalogue, domain.graph)
        return CypherGraph(*described, source.catalogue) if described else None
    query = look_up or (lambda tree: source.run(source.render(tree)).frame)
    # Data that stands in for a workspace's own may lack some of its tables.
    origin, mapping = (
        "declared",
        GraphMapping(
            tuple(node for node in domain.graph.nodes if node.table in (None, *source.tables)),
            tuple(edge for edge in domain.graph.edges if edge.table in source.tables),
        ),
    )
    if not mapping.edges:
        if not (found := recognise(schema, query)):
            return None
        origin, mapping = found[0], GraphMapping((*mapping.nodes, *found[1].nodes), found[1].edges)
    return SqlGraph(_model(mapping, origin, source, schema, query), mapping, source.tables)


def _model(
    mapping: GraphMapping, origin: str, source: Source, schema: Schema, query: LookUp
) -> GraphModel:
    tables = source.tables

    @cache
    def time_kind(table: str, text: str) -> TimeKind:
        if kind := tables[table].columns.get(text):
            return "number" if kind in ("integer", "float") else "timestamp"
        time = expression(text, tables[table])
        one = select(table, {"time": time}).where(sql("$time IS NOT NULL", time=time)).limit(1)
        return "number" if pd.api.types.is_numeric_dtype(query(one)["time"]) else "timestamp"

    def is_integer(table: str, text: str) -> bool:
        tree = expression(text, tables[table])
        if isinstance(tree, exp.Cast):
            return tree.to.is_type(*exp.DataType.INTEGER_TYPES)
        return isinstance(tree, exp.Column) and tables[table].columns.get(tree.name) == "integer"

    ends = [(end, edge.table) for edge in mapping.edges for end in (edge.source, edge.target)]
    labels = [node.label for node in mapping.nodes if node.table] + [end.label for end, _ in ends]
    nodes = {}
    for label in dict.fromkeys(labels):
        entries = [node for node in mapping.nodes if node.label == label]
        ids = [(table, end.id) for end, table in ends if end.label == label]
        ids += [(node.table, node.id) for node in entries if node.table and node.id]
        nodes[label] = NodeType(
            label,
            tuple(dict.fromkeys(name for node in entries for name in node.properties)),
            next((node.colour for node in entries if node.colour), None),
            next((node.shape for node in entries if node.shape), None),
            all(is_integer(table, text) for table, text in ids),
        )
    edges = [
        EdgeType(
            edge.type,
            edge.source.label,
            edge.target.label,
            time_kind(edge.table, edge.time) if edge.time else None,
            bool(edge.amount),
            tuple(edge.properties),
        )
        for edge in mapping.edges
    ]
    homes = [edge.table for edge in mapping.edges]
    main = max(homes, key=lambda name: schema[name].rows if name in schema else -1)
    return GraphModel(nodes, tuple(dict.fromkeys(edges)), main, origin)
