"""Sums from which the metric of any set of rows, and its sampling noise, can be worked out."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Places along the first axis of an array of moments.
ROWS, TOTAL, WEIGHT, SQUARES, PRODUCTS, WEIGHT_SQUARES = range(6)
PERIODS = ("baseline", "current")


@dataclass(frozen=True)
class Design:
    """What kind of comparison this is.

    - `total`: the metric is a sum over rows; otherwise it is a total over a weight.
    - `counted`: that sum counts things (rows, flagged rows, distinct values).
    - `paired`: rows are pre-aggregated figures on both sides, not sampled events.
    - `accrues`: the total grows with the length of the period.
    - `averaged`: the metric is that total divided by the period's number of times.
    - `buckets`: the starts of each side's time buckets; empty without a time axis.
    """

    total: bool
    counted: bool = False
    paired: bool = False
    accrues: bool = False
    averaged: bool = False
    unit: str | None = None
    buckets: tuple[pd.DatetimeIndex, ...] = ()

    def value(self, moments: Floats) -> Any:
        return moments[TOTAL] if self.total else divide(moments[TOTAL], moments[WEIGHT], np.nan)


def divide(a: Any, b: Any, otherwise: float = 0.0) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(b != 0, np.divide(a, b), otherwise)[()]


def moments_of(frame: pd.DataFrame, design: Design) -> Floats:
    """Shape (6, rows). Queries leave out the sums that equal another one for their metric."""

    def read(*names: str) -> Floats:
        name = next(name for name in names if name in frame)
        return np.asarray(frame[name].astype("float64").fillna(0), dtype=np.float64)

    rows = read("row_count")
    total = read("total", "value", "row_count") if design.total else read("total")
    weight = rows if design.total else read("weight")
    squares = read("squares") if "squares" in frame else total
    products = read("products") if "products" in frame else total
    weight_squares = read("weight_squares") if "weight_squares" in frame else weight
    return np.array([rows, total, weight, squares, products, weight_squares])


def residual_squares(moments: Floats) -> Any:
    """The rows' summed squared distance from their own rate."""
    rate = divide(moments[TOTAL], moments[WEIGHT])
    spread = moments[SQUARES] - 2 * rate * moments[PRODUCTS] + rate**2 * moments[WEIGHT_SQUARES]
    return np.maximum(spread, 0)


def sampling_variance(moments: Floats, design: Design) -> Any:
    """Of the metric, were rows independent events. Pre-aggregated rows tell nothing of it."""
    if design.paired:
        return np.zeros_like(moments[TOTAL])
    if design.total:
        return moments[SQUARES]
    rows = moments[ROWS]
    return divide(residual_squares(moments) * rows, moments[WEIGHT] ** 2 * np.maximum(rows - 1, 1))


def sum_by(moments: Floats, groups: Ints, count: int) -> Floats:
    """Sums over the last axis, by group."""
    flat = moments.reshape(prod(moments.shape[:-1]), moments.shape[-1])
    sums = [np.bincount(groups, weights=line, minlength=count) for line in flat]
    return np.array(sums, dtype=float).reshape(*moments.shape[:-1], count)
