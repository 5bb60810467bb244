"""Least squares for a series whose errors carry over from one point to the next.

How much carries over is uncertain in a short series, and taking one estimate for the truth makes
intervals too narrow. So each test is averaged over that share, weighted by restricted likelihood.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[np.float64]

CARRY = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
# Errors that hardly fade are rare, and cannot be told from a trend.
_PRIOR = np.log([2, 1, 1, 1, 1, 1, 1, 0.8, 0.6, 0.3, 0.1])


@dataclass(frozen=True)
class Series:
    """`places` counts buckets, and skips those left out. A low weight marks a noisier point."""

    places: Array
    values: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.places)

    def only(self, kept: NDArray[np.bool_]) -> "Series":
        return Series(self.places[kept], self.values[kept], self.weights[kept])

    def with_values(self, values: Array) -> "Series":
        return Series(self.places, values, self.weights)


class Fit:
    """Its arrays have one entry for each of `CARRY`."""

    def __init__(self, series: Series, design: Array) -> None:
        count, terms = design.shape
        self.freedom = count - terms
        root = np.sqrt(series.weights)
        weighted, values = design * root[:, None], series.values * root
        # Working on what a plain fit leaves keeps the sums of squares precise.
        plain = np.linalg.lstsq(weighted, values)[0]
        left = np.column_stack([weighted, values - weighted @ plain])
        products, spreads = _whitened_products(left, np.diff(series.places))
        inverses = np.linalg.inv(products[:, :-1, :-1])
        shifts = (inverses @ products[:, :-1, -1:])[..., 0]
        squares = products[:, -1, -1] - (shifts * products[:, :-1, -1]).sum(axis=1)
        # An exact fit must leave some noise, or rounding errors would pass for findings.
        least = 1e-6 * values.std() + 1e-10 * np.abs(values).max() + 1e-100
        squares = np.maximum(squares, count * least**2)
        self._estimates = plain + shifts
        self._covariances = inverses * (squares / self.freedom)[:, None, None]
        volumes = -np.linalg.slogdet(inverses)[1]
        restricted = _PRIOR - (self.freedom * np.log(squares) + spreads + volumes) / 2
        self._belief = special.softmax(restricted)
        self.deviance = float((count * np.log(squares) + spreads).min())
        self.coefficients: Array = self._belief @ self._estimates

    def p_value(self, terms: slice) -> float:
        """Of the hypothesis that all these coefficients are 0."""
        estimates = self._estimates[:, terms]
        scaled = np.linalg.solve(self._covariances[:, terms, terms], estimates[..., None])[..., 0]
        count = estimates.shape[1]
        ratio = (estimates * scaled).sum(axis=1) / count
        return float(self._belief @ special.fdtrc(count, self.freedom, ratio))

    def interval(self, contrast: Array) -> tuple[float, float]:
        """The 95% interval of a weighted sum of the coefficients."""
        centres = self._estimates @ contrast
        errors = np.sqrt(contrast @ self._covariances @ contrast)
        wanted = np.array([0.025, 0.975])
        reach = special.stdtrit(self.freedom, 0.975) * errors
        low, high = np.full(2, (centres - reach).min()), np.full(2, (centres + reach).max())
        for _ in range(30):
            middle = (low + high) / 2
            below = special.stdtr(self.freedom, (middle[:, None] - centres) / errors) @ self._belief
            low, high = (
                np.where(below < wanted, middle, low),
                np.where(below < wanted, high, middle),
            )
        return float(low[0]), float(high[1])


def _whitened_products(data: Array, gaps: Array) -> tuple[Array, Array]:
    """The columns' cross products with the carried part removed, and the log-determinants."""
    products = np.tile(np.outer(data[0], data[0]), (len(CARRY), 1, 1))
    spreads = np.zeros(len(CARRY))
    for gap in np.unique(gaps):
        earlier, later = data[:-1][gaps == gap], data[1:][gaps == gap]
        carried, mixed = (CARRY**gap)[:, None, None], earlier.T @ later
        fresh = later.T @ later - carried * (mixed + mixed.T) + carried**2 * (earlier.T @ earlier)
        products += fresh / (1 - carried**2)
        spreads += len(later) * np.log(1 - CARRY ** (2 * gap))
    return products, spreads


def best_addition(
    series: Series, design: Array, candidates: Array, least: float = 1e-8
) -> int | None:
    """The column of `candidates` that takes most from the squared errors.

    Only those count whose own part, beyond the design, has a squared length over `least`.
    """
    root = np.sqrt(series.weights)[:, None]
    basis = np.linalg.qr(design * root)[0]
    new = candidates * root
    new = new - basis @ (basis.T @ new)
    sizes = (new**2).sum(axis=0)
    usable = sizes > least
    if not usable.any():
        return None
    gains = (((series.values - series.values.mean()) * root[:, 0]) @ new) ** 2
    return int(np.argmax(np.where(usable, gains / np.where(usable, sizes, 1), -1)))


def robust_spread(values: Array) -> float:
    """A standard deviation that a few wild values do not move."""
    distances = np.abs(values - np.median(values))
    # Small counts tie so often that their median distance says too little.
    return float(max(1.4826 * np.median(distances), np.quantile(distances, 0.85) / 1.44))
