"""The everyday graph algorithms as steps. A model is told each one's docstring."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.analysis import graphs
from agentgraph_lab.analysis.graphs import Direction
from agentgraph_lab.errors import QueryError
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
    weighted: bool = False,
) -> Frame:
    """The most central nodes, or those closest to the nodes in near. weighted goes by amount."""
    graph = _with_edges(edges, node_list)
    starts = graph.numbers(near) if near else None
    weights = edges["amount"].fillna(0).to_numpy(float) if weighted else None
    if weights is not None and ((weights < 0).any() or not weights.any()):
        raise QueryError("Weighting takes amounts of 0 or more, and some above 0.")
    scores = graphs.pagerank(graph.network, _checked(direction), starts, weights)
    coming, going = graph.network.degrees()
    # Rounding keeps equal scores equal, in whatever order they were summed.
    ranked = graph.nodes.assign(score=scores.round(12), edges_in=coming, edges_out=going)
    if starts is not None:
        ranked = ranked.drop(index=list(starts)).query("score > 0")
    ranked = _labelled(context, ranked, labels)
    return ranked.sort_values("score", ascending=False, kind="stable", ignore_index=True).head(top)


def louvain(context: Context, edges: Frame, node_list: Frame, resolution: float = 1) -> Frame:
    """Each node's community, the largest first. A higher resolution gives smaller ones."""
    graph = _with_edges(edges, node_list)
    groups, modularity = graphs.communities(graph.network, float(resolution))
    return _members(graph, "community", groups).assign(modularity=modularity)


def components(context: Context, edges: Frame, node_list: Frame, strong: bool = False) -> Frame:
    """Each node's connected component, the largest first. strong keeps to the arrows."""
    graph = _with_edges(edges, node_list)
    return _members(graph, "component", graphs.components(graph.network, strong))


def k_hop(
    context: Context,
    edges: Frame,
    node_list: Frame,
    start: Any,
    hops: int = 2,
    direction: Direction = "both",
    labels: list[str] | None = None,
) -> Frame:
    """The nodes within so many hops of start, the nearest first."""
    graph = Projection(edges, node_list)
    away, before = graphs.distances(graph.network, graph.numbers(start), _checked(direction), hops)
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
) -> Frame:
    """A path with the fewest hops from start to end, a node a row, with the edge that led to it."""
    graph = Projection(edges, node_list)
    network, ends = graph.network, (graph.number(start), graph.number(end))
    path = graphs.shortest_path(network, *ends, _checked(direction))
    kinds: list[Any] = [None]
    ways: list[Any] = [None]
    for before, node in pairwise(path):
        ahead = (network.sources == before) & (network.targets == node) & (direction != "in")
        behind = (network.sources == node) & (network.targets == before)
        kinds.append(edges["type"][ahead if ahead.any() else behind].min())
        ways.append("out" if ahead.any() else "in")
    steps = graph.nodes.iloc[path].reset_index(drop=True)
    return steps.assign(hop=range(len(path)), type=kinds[: len(path)], direction=ways[: len(path)])


def census(context: Context, edges: Frame, node_list: Frame) -> Frame:
    """How many edges there are of each type, between which labels."""
    counted = edges.groupby(["source_label", "type", "target_label"]).size().rename("edges")
    ordered = counted.reset_index().sort_values("edges", ascending=False, kind="stable")
    return ordered.reset_index(drop=True).assign(all_edges=len(edges), all_nodes=len(node_list))


def _with_edges(edges: Frame, node_list: Frame) -> Projection:
    if edges.empty:
        raise QueryError("The graph has no edges, or all of them are left out.")
    return Projection(edges, node_list)


def _checked(direction: Direction) -> Direction:
    if direction not in ("out", "in", "both"):
        raise QueryError(f'`direction` is "out", "in" or "both", not {direction!r}.')
    return direction


def _labelled(context: Context, nodes: Frame, labels: list[str] | None) -> Frame:
    wanted = [kind.label for kind in context.graph.model.labelled(labels or None)]
    return nodes[nodes["label"].isin(wanted)]


def _members(graph: Projection, group: str, numbers: graphs.Numbers) -> Frame:
    sizes, edges = np.bincount(numbers), np.add(*graph.network.degrees())
    members = graph.nodes.assign(**{group: numbers}, size=sizes[numbers], edges=edges)
    members = members.iloc[np.lexsort((-edges, numbers))].reset_index(drop=True)
    return members.assign(groups=numbers.max(), alone=(sizes == 1).sum(), nodes=len(members))


ALGORITHMS: dict[str, Callable[..., Frame]] = {
    function.__name__: function
    for function in (pagerank, louvain, components, k_hop, shortest_path, census)
}
