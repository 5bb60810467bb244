"""Copying a graph and its knowledge graph into Neo4j, and reading the latter back."""

from typing import Any

import msgspec
import pandas as pd

from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge.graph.interface import Graph, GraphQuery, query_text
from agentgraph_lab.knowledge.graph.model import GraphModel, column_for, properties_of
from agentgraph_lab.knowledge.graph.server_schema import LOAD_FORMAT
from agentgraph_lab.knowledge.knowledge_graph import Edge, KnowledgeGraph, Node
from agentgraph_lab.settings import Limits
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.discovery import CONCEPT, CONCEPT_LINK
from agentgraph_lab.sources.neo4j.server import Server
from agentgraph_lab.sources.neo4j.writing import Writer

_Links = dict[tuple[str, str, str], pd.DataFrame]


def load(
    server: Server,
    source: Source,
    graph: Graph | None,
    knowledge: KnowledgeGraph,
    limits: Limits,
    replace: bool,
) -> pd.DataFrame:
    """What was written, by label and type. All is read before anything is changed."""
    nodes, edges = _contents(source, graph, limits) if graph else ({}, {})
    nodes[CONCEPT] = pd.DataFrame(
        msgspec.json.decode(msgspec.json.encode([*knowledge.nodes.values()]))
    )
    links = pd.DataFrame(
        knowledge.edges, columns=["source", "target", "kind", "label", "confirmed"]
    )
    for kind, rows in links.groupby("kind"):
        edges[CONCEPT, f"{CONCEPT_LINK}{kind}".upper(), CONCEPT] = rows
    writer = Writer(server)
    writer.begin(list(nodes), replace)
    for label, frame in nodes.items():
        writer.nodes(label, frame)
    for ends, frame in edges.items():
        writer.edges(*ends, frame)
    model = msgspec.json.encode(graph.model).decode() if graph else None
    writer.finish({"version": LOAD_FORMAT, "model": model})
    counts = [("nodes", label, len(frame)) for label, frame in nodes.items()]
    counts += [("edges", kind, len(frame)) for (_, kind, _), frame in edges.items()]
    written = pd.DataFrame(counts, columns=["kind", "name", "count"])
    return written.groupby(["kind", "name"], sort=False).sum().reset_index()


def _contents(
    source: Source, graph: Graph, limits: Limits
) -> tuple[dict[str, pd.DataFrame], _Links]:
    def read(query: GraphQuery) -> pd.DataFrame:
        text = query_text(query, source)
        result = source.run(text, max_rows=limits.max_input_rows, seconds=limits.query_seconds)
        if result.cut:
            raise QueryError(
                f"The graph is over max_input_rows, {limits.max_input_rows:,}. Raise that."
            )
        return result.frame

    model = graph.model
    if reserved := [label for label in model.nodes if label.startswith("AgentGraph")]:
        raise InputError(f"The label {reserved[0]} is kept for the load itself. Rename it.")
    nodes, edges = {}, {}
    for label in model.nodes:
        frame = read(graph.nodes(labels=[label])).drop(columns="label")
        nodes[label] = frame.assign(id=_native(model, label, frame["id"]))
    for kind in model.types:
        own = properties_of(model.typed([kind]))
        frame = read(graph.edge_list([kind], properties=own))
        for (start, end), rows in frame.groupby(["source_label", "target_label"]):
            edges[str(start), kind, str(end)] = rows[
                ["time", "amount", *map(column_for, own)]
            ].assign(
                source=_native(model, str(start), rows["source"]),
                target=_native(model, str(end), rows["target"]),
            )
    return nodes, edges


def _native(model: GraphModel, label: str, ids: "pd.Series[Any]") -> "pd.Series[Any]":
    return ids.astype("int64") if model.nodes[label].integer_ids else ids


def stored_knowledge(source: Source) -> KnowledgeGraph | None:
    """The knowledge graph that was loaded into this server, if one was."""

    def records(query: str) -> Any:
        text = source.run(query).frame.to_json(orient="records")
        return [{k: v for k, v in r.items() if v is not None} for r in msgspec.json.decode(text)]

    fields = "x.id AS id, x.kind AS kind, x.name AS name, x.table AS table, "
    fields += "x.description AS description, x.synonyms AS synonyms"
    nodes = msgspec.convert(records(f"MATCH (x:{CONCEPT}) RETURN {fields} ORDER BY id"), list[Node])
    links = records(
        f"MATCH (a:{CONCEPT})-[x]->(b:{CONCEPT}) RETURN a.id AS source, b.id AS target, "
        "x.kind AS kind, x.label AS label, x.confirmed AS confirmed ORDER BY source, target, kind"
    )
    edges = msgspec.convert(links, tuple[Edge, ...])
    return KnowledgeGraph({node.id: node for node in nodes}, edges) if nodes else None
