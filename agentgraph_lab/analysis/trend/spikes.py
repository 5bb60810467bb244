"""Points that stand apart from their neighbours on both sides."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from agentgraph_lab.analysis.trend.regression import Series, robust_spread

_NEIGHBOURS = 3
_LEAST_POINTS = 8


def find_spikes(series: Series, alpha: float, least_spread: float = 0) -> NDArray[np.bool_]:
    """The first point after a step differs from one side only, and so is no spike."""
    count = len(series)
    if count < _LEAST_POINTS:
        return np.zeros(count, dtype=bool)
    half = count // 2
    rises = series.values[half:] - series.values[:-half]
    slope = np.median(rises / (series.places[half:] - series.places[:-half]))
    level = pd.Series(series.values - slope * series.places)

    def above(values: "pd.Series[float]") -> "pd.Series[float]":
        return values - values.rolling(_NEIGHBOURS, min_periods=2).median().shift()

    sides = np.array([above(level), above(level[::-1])[::-1]]) * np.sqrt(series.weights)
    spread = max(robust_spread(sides[np.isfinite(sides)]), least_spread)
    spread = max(spread, 1e-6 * float(np.abs(series.values).max()))
    limit = spread * -special.stdtrit(0.6 * count, alpha / count / 2)
    found: NDArray[np.bool_] = (np.nanmin(sides, 0) > limit) | (np.nanmax(sides, 0) < -limit)
    return found
