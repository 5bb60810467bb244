"""Data as nodes and edges: one interface, which writes SQL for tables and Cypher for Neo4j."""

from agentgraph_lab.knowledge.graph.finding import find_graph
from agentgraph_lab.knowledge.graph.interface import Graph, GraphQuery, Visit, query_text
from agentgraph_lab.knowledge.graph.model import EdgeType, GraphModel, NodeType

__all__ = [
    "EdgeType",
    "Graph",
    "GraphModel",
    "GraphQuery",
    "NodeType",
    "Visit",
    "find_graph",
    "query_text",
]
