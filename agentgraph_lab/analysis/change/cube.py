"""A table of cells (combination of values × time bucket), arranged for a search over segments."""

from collections.abc import Collection, Mapping
from copy import copy
from itertools import combinations
from math import comb, log, prod

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.change.moments import (
    ROWS,
    WEIGHT,
    Design,
    Floats,
    Ints,
    Mask,
    divide,
    moments_of,
    sum_by,
)
from agentgraph_lab.analysis.change.timeline import Timeline

# Stands for all the values of a dimension that were not short-listed.
OTHER = "(other)"
# The part of the error rate that is spent on segments with a band in them.
BAND_PART = 0.1
BATCH_SEGMENTS = 10_000

# Pairs of a dimension's position and a value's code, by position.
Path = tuple[tuple[int, int], ...]


class Cube:
    """A *leaf* is one combination of values of all the dimensions.

    `searched` gives the number of values of each dimension that the drill-down looked at,
    short-listed or not, since all of them had their chance to stand out by luck. `bands` are
    those of them that cut a number into ranges.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        names: list[str],
        design: Design,
        searched: Mapping[str, int],
        depth: int,
        bands: Collection[str] = (),
    ) -> None:
        self.names, self.design, self.timeline = names, design, Timeline.of(design)
        self.cells = moments_of(frame, design)
        self.bucket = self.timeline.place(frame)
        factors = [pd.factorize(frame[name], sort=True, use_na_sentinel=False) for name in names]
        self.values = [[None if pd.isna(v) else str(v) for v in found] for _, found in factors]
        codes = np.array([code for code, _ in factors], dtype=np.intp).reshape(-1, len(frame))
        self.leaf, first = _groups(codes)
        self.codes = codes[:, first]
        self.size = len(first)
        self.bands, self._rows = frozenset(bands), float(self.cells[ROWS].sum())
        self._searched = {name: len(self.values[i]) for i, name in enumerate(names)} | {**searched}
        self._depth = min(depth, len(self._searched))
        self.cuboids = {
            positions: _groups(self.codes[list(positions)])
            for count in range(1, depth + 1)
            for positions in combinations(range(len(names)), count)
        }
        # Small cuboids are scored together, since a call costs more than its arithmetic.
        self.batches: list[list[tuple[int, ...]]] = [[]] if self.cuboids else []
        held = 0
        for positions, (_, first) in self.cuboids.items():
            if held > BATCH_SEGMENTS:
                self.batches.append([])
                held = 0
            self.batches[-1].append(positions)
            held += len(first)

    def without(self, buckets: Ints) -> "Cube":
        """The same leaves, less the cells of some buckets."""
        cube, kept = copy(self), ~np.isin(self.bucket, buckets)
        cube.cells, cube.bucket, cube.leaf = self.cells[:, kept], self.bucket[kept], self.leaf[kept]
        return cube

    def at_even_mix(self, position: int) -> "Cube":
        """Reweighted so that a dimension's values hold the same shares in both periods."""
        weights = sum_by(self.leaves()[WEIGHT], self.codes[position], len(self.values[position]))
        shares = divide(weights, weights.sum(axis=1, keepdims=True))
        factors = divide(shares.mean(axis=0), shares)
        factor = factors[self.timeline.side[self.bucket], self.codes[position, self.leaf]]
        cube = copy(self)
        cube.cells = self.cells * factor ** np.array([0, 1, 1, 2, 2, 2])[:, None]
        return cube

    def leaves(self, weights: Floats | None = None) -> Floats:
        """Moments of shape (6, 2 periods, leaves), with a weight for each bucket if given."""
        cells = self.cells if weights is None else self.cells * weights[self.bucket]
        groups = self.timeline.side[self.bucket] * self.size + self.leaf
        return sum_by(cells, groups, 2 * self.size).reshape(-1, 2, self.size)

    def series(self, leaves: Mask) -> Floats:
        """Moments of shape (6, buckets) for a set of leaves."""
        chosen = leaves[self.leaf]
        return sum_by(self.cells[:, chosen], self.bucket[chosen], len(self.timeline))

    def observed(self) -> Mask:
        """The buckets that have rows."""
        return np.bincount(self.bucket, minlength=len(self.timeline)) > 0

    def mask(self, path: Path) -> Mask:
        inside = np.ones(self.size, dtype=bool)
        for position, code in path:
            inside &= self.codes[position] == code
        return inside

    def path(self, positions: tuple[int, ...], leaf: int) -> Path:
        return tuple((position, int(self.codes[position, leaf])) for position in positions)

    def nameable(self, positions: tuple[int, ...], leaves: Ints) -> Mask:
        """Which of these leaves have a real value in each of the dimensions."""
        named = np.ones(len(leaves), dtype=bool)
        for position in positions:
            if OTHER in self.values[position]:
                named &= self.codes[position, leaves] != self.values[position].index(OTHER)
        return named

    def segment(self, path: Path) -> dict[str, str | None]:
        return {self.names[position]: self.values[position][code] for position, code in path}

    def cost(self, positions: tuple[int, ...], share: float = 0) -> float:
        """The log of the number of tests that one segment of these dimensions stands for.

        Each depth has an equal part of the error rate, and each set of dimensions an equal part of
        its depth's, so a simple explanation needs less evidence than an intricate one. Within a
        set, half goes equally to its segments and half by their `share` of the rows.
        """
        names = [self.names[position] for position in positions]
        segments = min(prod(self._searched[name] for name in names), max(self._rows, 2))
        sets = comb(len(self._searched), len(names)) / BAND_PART
        if not self.bands.intersection(names):
            sets = comb(len(self._searched.keys() - self.bands), len(names))
            sets /= 1 - BAND_PART * bool(self.bands)
        return log(self._depth * sets * 2 / (1 / segments + (share or 1 / segments)))

    def cost_of(self, path: Path) -> float:
        rows = 0 if self.design.paired else self.cells[ROWS, self.mask(path)[self.leaf]].sum()
        return self.cost(tuple(position for position, _ in path), rows / self._rows)


def _groups(codes: Ints) -> tuple[Ints, Ints]:
    """A group number for each column of `codes`, and the first column of each group."""
    key = np.zeros(codes.shape[1], dtype=np.intp)
    for line in codes:
        key = key * (int(line.max()) + 1) + line
        if key.max() < 8 * len(key):
            key = (np.cumsum(np.bincount(key) > 0) - 1)[key]
        else:
            key = pd.factorize(key, sort=True)[0]
    first = np.zeros(int(key.max()) + 1, dtype=np.intp)
    first[key[::-1]] = np.arange(len(key))[::-1]
    return key, first
