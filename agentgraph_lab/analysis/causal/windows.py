"""The run of buckets in which a series is furthest from its usual level, and how sure that is."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtr

from agentgraph_lab.analysis.causal.usual import Floats, Usual

# Single buckets have heavier tails than means: at most these degrees of freedom, by their number.
HEAVY_TAILS = (6, 12)
MOST_SKEW = 2.5
MOST_EVIDENCE = 30

Places = NDArray[np.intp]


def variance_of(usual: Usual, values: Floats, weights: Floats) -> float:
    """Never so small that a rounding error would count as a move."""
    floor = (1e-6 * float(np.abs(values).max())) ** 2 * float(weights.max()) + 1e-300
    return max(usual.variance, floor)


def clearest_window(
    values: Floats, weights: Floats, usual: Usual, direction: int, first: int, reaches: int
) -> tuple[float, int, int]:
    """Its evidence in standard deviations of a normal distribution, and its first and last bucket.

    It starts at `first` or later, and ends at `reaches` or later.
    """
    residuals = np.where(weights > 0, direction * (values - usual.expected), 0)
    terms = [weights, weights * residuals, weights * residuals**2, weights > 0, usual.drift]
    sums = np.column_stack([np.zeros(len(terms)), np.cumsum(terms, 1)])
    sizes, kinds, starts = _windows(len(values), first, reaches)
    inflations = [usual.inflation(size) for size in sizes]
    freedom = np.array(list(map(usual.freedom_over, sizes, inflations)))[kinds]
    length, inflation = np.array(sizes)[kinds], np.array(inflations)[kinds]
    weight, total, squares, count, drift = sums[:, starts + length] - sums[:, starts]
    weight = np.where(count > 0, weight, np.nan)
    variance = variance_of(usual, values, weights)
    # A window whose own buckets disagree is a burst, and is held to its own noise.
    own = (squares - total**2 / weight) / np.maximum(count - 1, 1)
    error = np.maximum(own, variance * inflation) / weight
    of_past = np.maximum(inflation, usual.inflation(len(usual.noise)))
    error += variance * of_past * (1 / usual.weight + (drift / length) ** 2)
    scores = np.nan_to_num(total / weight / np.sqrt(error), nan=-1e6)
    tails = np.select([count == 1, count == 2], HEAVY_TAILS, np.inf)
    chances = stdtr(np.minimum(freedom, tails), -scores)
    skew = min(usual.skew * direction, MOST_SKEW) / np.sqrt(np.maximum(count, 1))
    if skew.min() > 0:
        # Wilson and Hilferty's approximation for a tail that is long on this side.
        plain = 6 / skew * (np.cbrt(1 + skew * scores / 2) - 1) + skew / 6
        chances = np.maximum(chances, ndtr(-plain))
    evidence = np.clip(-ndtri(chances), -MOST_EVIDENCE, MOST_EVIDENCE)
    top = np.lexsort((starts, scores, evidence))[-1]
    return float(evidence[top]), int(starts[top]), int(starts[top] + length[top] - 1)


@lru_cache(maxsize=32)
def _windows(buckets: int, first: int, reaches: int) -> tuple[list[int], Places, Places]:
    """The lengths that are tried; then for each window, which of them it has and its start."""
    sizes = np.unique(np.geomspace(1, buckets - first, 12).round().astype(int)).tolist()
    starts = [np.arange(max(first, reaches - size + 1), buckets - size + 1) for size in sizes]
    return sizes, np.repeat(np.arange(len(sizes)), list(map(len, starts))), np.concatenate(starts)
