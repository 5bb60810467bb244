"""The everyday graph algorithms as steps. A model is told each one's docstring."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.analysis import graphs
from agentgraph_lab.analysis.graphs import Direction
from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.graph.model import column_for
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.graph.projection import Projection

Frame = pd.DataFrame


def pagerank(
    context: Context,
    edges: Frame,
    node_list: Frame,
    top: int = 20,
    near: Any = None,
    labels: list[str] | None = None,
    direction: Direction = "out",
    weighted: bool | str = False,
) -> Frame:
    """The most central nodes, or those closest to the nodes in near. weighted names a property."""
    graph = _with_edges(edges, node_list)
    starts = graph.numbers(near) if near else None
    weights = np.nan_to_num(_weights(edges, weighted)) if weighted else None
    scores = graphs.pagerank(graph.network, _checked(direction), starts, weights)
    coming, going = graph.network.degrees()
    # Rounding keeps equal scores equal, in whatever order they were summed.
    ranked = graph.nodes.assign(score=scores.round(12), edges_in=coming, edges_out=going)
    if starts is not None:
        ranked = ranked.drop(index=list(starts)).query("score > 0")
    ranked = _labelled(context, ranked, labels)
    return ranked.sort_values("score", ascending=False, kind="stable", ignore_index=True).head(top)


def degree(
    context: Context,
    edges: Frame,
    node_list: Frame,
    top: int = 20,
    labels: list[str] | None = None,
    direction: Direction = "both",
) -> Frame:
    """The nodes that have edges with the most other nodes."""
    graph = _with_edges(edges, node_list)
    coming, going = graph.network.degrees()
    counts = graph.network.neighbours(_checked(direction))
    ranked = graph.nodes.assign(neighbours=counts, edges_in=coming, edges_out=going)
    ranked = _labelled(context, ranked, labels)
    return ranked.sort_values("neighbours", ascending=False, kind="stable", ignore_index=True)[:top]


def louvain(
    context: Context, edges: Frame, node_list: Frame, resolution: float = 1, near: Any = None
) -> Frame:
    """Each node's community, or only near's. A higher resolution gives smaller ones."""
    graph = _with_edges(edges, node_list)
    groups, modularity = graphs.communities(graph.network, float(resolution))
    return _members(graph, "community", groups, near).assign(modularity=modularity)


def components(
    context: Context, edges: Frame, node_list: Frame, strong: bool = False, near: Any = None
) -> Frame:
    """Each node's connected component, or only near's. strong keeps to the arrows."""
    graph = _with_edges(edges, node_list)
    return _members(graph, "component", graphs.components(graph.network, strong), near)


def k_hop(
    context: Context,
    edges: Frame,
    node_list: Frame,
    start: Any,
    hops: int | str = 2,
    direction: Direction = "both",
    labels: list[str] | None = None,
) -> Frame:
    """The nodes within so many hops of start, or "any" number, the nearest first."""
    graph = Projection(edges, node_list)
    most = np.inf if hops == "any" else float(hops)
    away, before = graphs.distances(graph.network, graph.numbers(start), _checked(direction), most)
    reached = np.flatnonzero(np.isfinite(away) & (away > 0))
    via = graph.nodes.iloc[before[reached]].add_prefix("via_").set_axis(reached)
    found = graph.nodes.iloc[reached].assign(hops=away[reached].astype(int)).join(via)
    found = _labelled(context, found, labels).sort_values("hops", kind="stable", ignore_index=True)
    return found.assign(at_this_hop=found.groupby("hops")["id"].transform("size"), nodes=len(found))


def shortest_path(
    context: Context,
    edges: Frame,
    node_list: Frame,
    start: Any,
    end: Any,
    direction: Direction = "both",
    weighted: bool | str = False,
) -> Frame:
    """A path from start to end, a node a row: the fewest hops, or the least of a property."""
    weights = _weights(edges, weighted) if weighted else np.ones(len(edges))
    if missing := np.isnan(weights).sum():
        raise QueryError(
            f"The weight is missing on {missing:,} of the edges. Leave those out with `where` or "
            "`edge_types`."
        )
    graph = Projection(edges, node_list)
    network, ends = graph.network, (graph.number(start), graph.number(end))
    if weighted:
        path = graphs.lightest_path(network, *ends, _checked(direction), weights)
    else:
        path = graphs.shortest_path(network, *ends, _checked(direction))
    taken: list[tuple[Any, Any, float]] = [(None, None, 0)] if path else []
    for before, node in pairwise(path):
        ahead = (network.sources == before) & (network.targets == node) & (direction != "in")
        behind = (network.sources == node) & (network.targets == before) & (direction != "out")
        least = weights[ahead | behind].min()
        ahead, behind = ahead & (weights == least), behind & (weights == least)
        kind = edges["type"][ahead if ahead.any() else behind].min()
        taken.append((kind, "out" if ahead.any() else "in", least))
    hops = pd.DataFrame(taken, columns=["type", "direction", "total"])
    steps = graph.nodes.iloc[path].reset_index(drop=True).assign(hop=range(len(path))).join(hops)
    return steps.assign(total=steps["total"].cumsum()) if weighted else steps.drop(columns="total")


def census(context: Context, edges: Frame, node_list: Frame) -> Frame:
    """How many edges there are of each type, between which labels."""
    counted = edges.groupby(["source_label", "type", "target_label"]).size().rename("edges")
    ordered = counted.reset_index().sort_values("edges", ascending=False, kind="stable")
    return ordered.reset_index(drop=True).assign(all_edges=len(edges), all_nodes=len(node_list))


def _with_edges(edges: Frame, node_list: Frame) -> Projection:
    if edges.empty:
        raise QueryError("The graph has no edges, or all of them are left out.")
    return Projection(edges, node_list)


def _weights(edges: Frame, weighted: bool | str) -> graphs.Weights:
    name = weighted if isinstance(weighted, str) else "amount"
    values = edges[name if name == "amount" else column_for(name)]
    weights = pd.to_numeric(values, errors="coerce").astype("Float64").to_numpy(float, True, np.nan)
    if (weights < 0).any() or not (weights > 0).any():
        raise QueryError(f"To weight by {name}, it must be a number of 0 or more, and not all 0.")
    return weights.astype(np.float64)


def _checked(direction: Direction) -> Direction:
    if direction not in ("out", "in", "both"):
        raise QueryError(f'`direction` is "out", "in" or "both", not {direction!r}.')
    return direction


def _labelled(context: Context, nodes: Frame, labels: list[str] | None) -> Frame:
    wanted = [kind.label for kind in context.graph.model.labelled(labels or None)]
    return nodes[nodes["label"].isin(wanted)]


def _members(graph: Projection, group: str, numbers: graphs.Numbers, near: Any) -> Frame:
    sizes, edges = np.bincount(numbers), np.add(*graph.network.degrees())
    members = graph.nodes.assign(**{group: numbers}, size=sizes[numbers], edges=edges)
    members = members.iloc[np.lexsort((-edges, numbers))].reset_index(drop=True)
    members = members.assign(groups=numbers.max(), alone=(sizes == 1).sum(), nodes=len(members))
    if near:
        return members[members[group].isin(numbers[graph.numbers(near)])].reset_index(drop=True)
    return members


ALGORITHMS: dict[str, Callable[..., Frame]] = {
    function.__name__: function
    for function in (pagerank, degree, louvain, components, k_hop, shortest_path, census)
}
