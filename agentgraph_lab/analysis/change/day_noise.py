"""Noise measured between days. Rows of one day share its weather, outages and promotions."""

from typing import Any

import numpy as np
from scipy.special import fdtrc

from agentgraph_lab.analysis.change.moments import (
    ROWS,
    TOTAL,
    WEIGHT,
    Design,
    Floats,
    Ints,
    Mask,
    divide,
    sampling_variance,
)
from agentgraph_lab.analysis.change.timeline import MIN_BUCKETS, Timeline


class Days:
    """The buckets that have rows. They are days unless the periods are very short or coarse."""

    def __init__(self, timeline: Timeline, observed: Mask) -> None:
        self.observed = observed
        self.side = timeline.side[observed]
        self.counts = np.bincount(self.side, minlength=2)
        self.enough = bool(self.counts.min() >= MIN_BUCKETS)
        season: Ints = np.unique(timeline.season[observed], return_inverse=True)[1]
        seen = np.zeros((2, int(season.max(initial=0)) + 1))
        np.add.at(seen, (self.side, season), 1)
        # Five Saturdays against four is no change, so each weekday gets the same total weight.
        self.seasonal = bool(seen.min() >= 1 and seen.shape[1] > 1)
        self.season = season if self.seasonal else np.zeros_like(season)
        even = self.counts[self.side] / seen.shape[1] / np.maximum(seen[self.side, season], 1)
        self.weights: Floats = even if self.seasonal else np.ones(len(season))
        # A busy summer in both years is no more noise than a busy Saturday is.
        months: Ints = np.unique(timeline.time_of_year[observed], return_inverse=True)[1]
        yearly = set(months[self.side == 0]) == set(months[self.side == 1])
        self._alike = months if yearly and not self.seasonal else self.season

    def by_side(self, values: Floats) -> Floats:
        return np.bincount(self.side, weights=values, minlength=2).astype(float)

    def variance(self, influence: Floats) -> tuple[float, float]:
        """Of a sum of daily influences that is 0 on each side, with its degrees of freedom."""
        count = len(influence)
        plain = float(influence @ influence) * count / max(count - 2, 1)
        if not self._alike.any():
            return plain, count - 2
        scale = self.weights / self.counts[self.side]
        daily = influence / scale
        means = np.bincount(self._alike, daily) / np.bincount(self._alike)
        df = count - len(means) - 1
        adjusted = float(np.sum(((daily - means[self._alike]) * scale) ** 2)) * count / max(df, 1)
        return (adjusted, df) if adjusted < plain and df >= 3 else (plain, count - 2)

    def ratio(self, top: Floats, bottom: Floats, even: bool) -> tuple[Floats, Floats]:
        """A ratio of sums on each side, and each day's influence on it."""
        weights = self.weights if even else 1.0
        bottoms = self.by_side(weights * bottom)
        ratios = divide(self.by_side(weights * top), bottoms)
        influence = divide(weights * (top - ratios[self.side] * bottom), bottoms[self.side])
        # A day that holds much of the weight pulls the ratio to itself and hides its own error.
        extra = np.maximum(
            divide(weights * bottom, bottoms[self.side]) - 1 / self.counts[self.side], 0
        )
        return ratios, influence / np.maximum(1 - extra, 0.1)

    def effective(self, weights: Floats) -> float:
        """How many equal days these are worth, on the side where that is fewer."""
        return float(divide(self.by_side(weights) ** 2, self.by_side(weights**2)).min())

    def change(self, series: Floats, design: Design) -> tuple[float, float, float]:
        """The change in the metric (a day, for a total that accrues), its variance and df."""
        series = series[:, self.observed]
        sides = np.array([self.by_side(line) for line in series])
        sampling = sampling_variance(sides, design)
        if design.total:
            levels, influence = self.ratio(series[TOTAL], np.ones(len(self.side)), even=True)
            sampling = divide(sampling, self.counts**2)
        else:
            levels, influence = self.ratio(series[TOTAL], series[WEIGHT], even=False)
        variance, df = self.variance(influence) if self.enough else (0.0, np.inf)
        if design.total and not design.accrues:
            levels, sampling = sides[TOTAL], sampling * self.counts**2
            variance = 0.0 if not design.paired else variance * float(self.counts.mean()) ** 2
        if design.total and self.enough and self._steady(series[ROWS]):
            # So even a number of rows is no random arrival; only their sizes are sampled.
            sampling = np.zeros(2)
        if variance < sampling.sum():
            variance, df = float(sampling.sum()), max(sides[ROWS].sum() - 2, 1)
        return float(levels[1] - levels[0]), variance, df

    def pattern(self, values: Floats) -> Floats:
        """Each bucket's usual size relative to the average; all 1 without a clear weekly shape."""
        flat = np.ones(len(values))
        levels = divide(self.by_side(self.weights * values), self.counts)
        if not self.seasonal or (levels <= 0).any():
            return flat
        relative = values / levels[self.side]
        factors: Any = np.bincount(self.season, relative) / np.bincount(self.season)
        left = np.sum((relative - factors[self.season]) ** 2)
        gained = max(np.sum((relative - 1) ** 2) - left, 0)
        df = len(values) - len(factors) - 1
        f = divide(gained / (len(factors) - 1), left / max(df, 1), np.inf if gained else 0)
        if df < 1 or fdtrc(len(factors) - 1, df, f) > 0.01:
            return flat
        if len(values) >= 3 * len(factors):
            factors = np.array([np.median(relative[self.season == s]) for s in range(len(factors))])
        return np.asarray(np.maximum(factors[self.season], 1e-9), dtype=float)

    def follows_the_year(self, values: Floats) -> bool:
        """Whether the time of year gives most of the variation inside the two periods."""
        residuals = np.nan_to_num(values)
        residuals = residuals - divide(self.by_side(residuals), self.counts)[self.side]
        plain = float(residuals @ residuals) * len(values) / max(len(values) - 2, 1)
        return not self.seasonal and self.variance(residuals)[0] < plain / 2

    def _steady(self, rows: Floats) -> bool:
        means = divide(self.by_side(rows), self.counts)[self.side]
        return bool(np.sum((rows - means) ** 2 / np.maximum(means, 1)) < 0.1 * len(rows))


def robust_sd(values: Floats) -> float:
    return float(1.4826 * np.median(np.abs(values - np.median(values))))


def best_window(values: Floats, weights: Floats, spans: Ints) -> tuple[int, int, float]:
    """Of the half-open `spans` (shape (2, n)), the one whose mean differs most from the rest's.

    Also gives the share of the variance that it explains.
    """
    centred = values - np.average(values, weights=weights)
    sums = np.concatenate([[0], np.cumsum(centred * weights)])
    sizes = np.concatenate([[0], np.cumsum(weights)])
    inside = sizes[spans[1]] - sizes[spans[0]]
    explained = divide(
        (sums[spans[1]] - sums[spans[0]]) ** 2 * sizes[-1], inside * (sizes[-1] - inside)
    )
    best = int(np.argmax(explained))
    share = divide(explained[best], np.sum(weights * centred**2))
    return int(spans[0, best]), int(spans[1, best]), float(share)


def spans_within(first: int, last: int, shortest: int, longest: int) -> Ints:
    """All half-open spans inside `first` to `last` of a length in the given range."""
    starts, ends = np.triu_indices(last - first + 1, shortest)
    return np.array([starts, ends])[:, ends - starts <= longest] + first
