"""Graph algorithms on numbered nodes. No result depends on the order in which edges come."""

# SciPy loads `sparse`, which is slow to load, when it is first used.
from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

Direction = Literal["out", "in", "both"]
Numbers = NDArray[np.int64]
Weights = NDArray[np.float64]

DAMPING = 0.85
_TOLERANCE = 1e-10
_MOST_ROUNDS = 200


@dataclass(frozen=True)
class Network:
    """Nodes are 0 to `size` - 1. Parallel edges add up."""

    size: int
    sources: Numbers
    targets: Numbers

    def matrix(
        self, direction: Direction, weights: Weights | None = None
    ) -> scipy.sparse.csr_matrix:
        values = np.ones(len(self.sources)) if weights is None else weights
        ahead = scipy.sparse.csr_matrix(
            (values, (self.sources, self.targets)), (self.size, self.size)
        )
        if direction == "out":
            return ahead
        return scipy.sparse.csr_matrix(ahead.T if direction == "in" else ahead + ahead.T)

    def degrees(self) -> tuple[Numbers, Numbers]:
        """How many edges come in, and how many go out."""
        coming, going = (np.bincount(e, minlength=self.size) for e in (self.targets, self.sources))
        return coming, going

    def neighbours(self, direction: Direction) -> Numbers:
        """How many other nodes each has an edge with."""
        matrix = self.matrix(direction)
        return np.diff(matrix.indptr).astype(np.int64) - (matrix.diagonal() > 0).astype(np.int64)


def pagerank(
    network: Network,
    direction: Direction = "out",
    near: Numbers | None = None,
    weights: Weights | None = None,
) -> Weights:
    """Scores that add up to 1. The walk restarts at the `near` nodes, or anywhere."""
    matrix, restart = network.matrix(direction, weights), np.zeros(network.size)
    restart[slice(None) if near is None else near] = 1
    restart /= restart.sum()
    leaving = np.asarray(matrix.sum(axis=1)).ravel()
    shares = np.divide(DAMPING, leaving, out=np.zeros(network.size), where=leaving > 0)
    arriving, scores = matrix.T.tocsr(), restart
    for _ in range(_MOST_ROUNDS):
        walked = arriving @ (scores * shares)
        scores, before = walked + (1 - walked.sum()) * restart, scores
        if np.abs(scores - before).sum() < _TOLERANCE:
            break
    return scores


def communities(network: Network, resolution: float = 1) -> tuple[Numbers, float]:
    """Louvain's groups, numbered from 1 by size, and their modularity. Direction is ignored."""
    from sknetwork.clustering import Louvain

    matrix = network.matrix("both")
    found = Louvain(resolution=resolution, modularity="newman", random_state=0).fit_predict(matrix)
    groups, total = _by_size(found), matrix.sum()
    inside = 2 * np.count_nonzero(groups[network.sources] == groups[network.targets])
    volumes = np.bincount(groups, np.asarray(matrix.sum(axis=1)).ravel())
    return groups, float(inside / total - ((volumes / total) ** 2).sum())


def components(network: Network, strong: bool = False) -> Numbers:
    """Numbered from 1 by size."""
    matrix = network.matrix("out")
    return _by_size(
        scipy.sparse.csgraph.connected_components(matrix, True, "strong" if strong else "weak")[1]
    )


def distances(
    network: Network, starts: Numbers, direction: Direction, most: float = np.inf
) -> tuple[Weights, Numbers]:
    """Hops from the nearest start (infinite if none is in reach), and the node before."""
    hops, before, _ = scipy.sparse.csgraph.dijkstra(
        network.matrix(direction),
        indices=starts,
        unweighted=True,
        limit=most,
        min_only=True,
        return_predecessors=True,
    )
    return hops, before.astype(np.int64)


def shortest_path(network: Network, start: int, end: int, direction: Direction) -> list[int]:
    """One of the paths with the fewest hops. Empty if there is none."""
    hops, before = distances(network, np.array([start]), direction)
    return _walk_back(before, start, end) if np.isfinite(hops[end]) else []


def lightest_path(
    network: Network, start: int, end: int, direction: Direction, weights: Weights
) -> list[int]:
    """One of the paths with the least total weight. Of parallel edges, the lightest counts."""
    ahead, behind = (network.sources, network.targets), (network.targets, network.sources)
    ways = {"out": [ahead], "in": [behind], "both": [ahead, behind]}[direction]
    sources, targets = (np.concatenate(ends) for ends in zip(*ways, strict=True))
    weights = np.tile(weights, len(ways))
    order = np.argsort(weights, kind="stable")
    kept = order[np.unique((sources * network.size + targets)[order], return_index=True)[1]]
    matrix = Network(network.size, sources[kept], targets[kept]).matrix("out", weights[kept])
    totals, before, _ = scipy.sparse.csgraph.dijkstra(
        matrix, indices=[start], min_only=True, return_predecessors=True
    )
    return _walk_back(before, start, end) if np.isfinite(totals[end]) else []


def _walk_back(before: NDArray[np.integer], start: int, end: int) -> list[int]:
    path = [end]
    while path[-1] != start:
        path.append(int(before[path[-1]]))
    return path[::-1]


def _by_size(groups: NDArray[np.integer]) -> Numbers:
    _, first, codes, sizes = np.unique(groups, True, True, True)
    places = np.argsort(np.lexsort((first, -sizes)))
    return places[codes] + 1
