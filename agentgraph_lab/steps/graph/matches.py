"""The graph interface as templates for `PatternMatch` steps."""

from agentgraph_lab.knowledge.graph import GraphQuery, Visit
from agentgraph_lab.knowledge.graph.interface import Match
from agentgraph_lab.steps.context import Context


def find_nodes(
    context: Context,
    values: list[str],
    labels: list[str] | None = None,
    properties: list[str] | None = None,
    match: Match = "exact",
) -> GraphQuery:
    return context.graph.find(values, labels, properties or ("id", "name"), match)


def nodes_by_id(context: Context, ids: list[str], labels: list[str] | None = None) -> GraphQuery:
    return context.graph.nodes(ids, labels)


def edges_around(
    context: Context,
    frontier: list[Visit],
    edge_types: list[str] | None = None,
    merge: bool = False,
    most: int | None = None,
    commonness: bool = False,
) -> GraphQuery:
    return context.graph.around(frontier, edge_types, merge=merge, most=most, commonness=commonness)


def edges_among(
    context: Context, nodes: list[Visit], edge_types: list[str] | None = None, merge: bool = False
) -> GraphQuery:
    return context.graph.among(nodes, edge_types, merge=merge)


def node_degrees(
    context: Context, nodes: list[Visit] | None = None, edge_types: list[str] | None = None
) -> GraphQuery:
    return context.graph.degrees(nodes, edge_types)


def value_counts(
    context: Context, label: str, of: str, values: list[str] | None = None
) -> GraphQuery:
    return context.graph.counts(label, of, values)


MATCHES = {
    template.__name__: template
    for template in (find_nodes, nodes_by_id, edges_around, edges_among, node_degrees, value_counts)
}
