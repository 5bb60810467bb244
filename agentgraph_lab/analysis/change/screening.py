"""Reading one level of the drill-down: which values are worth following, and which mislead."""

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.change.gains import screening_gain
from agentgraph_lab.analysis.change.mix import mix_parts
from agentgraph_lab.analysis.change.moments import (
    PERIODS,
    ROWS,
    SQUARES,
    TOTAL,
    WEIGHT,
    Design,
    Floats,
    divide,
    residual_squares,
)

# A dimension restates the metric when it accounts for this part of the variance between rows.
BAND_VARIANCE, FLAG_VARIANCE = 0.2, 0.9
MIN_ROWS = 20


def slice_moments(frame: pd.DataFrame, design: Design) -> Floats:
    """Moments of shape (6, 2, rows) from a result that has both periods side by side."""

    def sides(suffix: str) -> Floats:
        return frame[[period + suffix for period in PERIODS]].astype(float).fillna(0).to_numpy().T

    rows = sides("_rows")
    weight = rows if design.total else sides("_weight")
    total = sides("") if design.total else sides("") * weight
    # Only the spread of both periods together is known, and only of the amounts.
    squares = total
    if "squares" in frame:
        between = divide(total**2, np.minimum(rows, weight) if (weight <= rows).all() else rows)
        within = np.maximum(frame["squares"].astype(float).fillna(0).to_numpy() - between.sum(0), 0)
        squares = divide(total**2, weight) + within * divide(rows, rows.sum(0))
    return np.array([rows, total, weight, squares, total, weight])


def gains_against(inside: Floats, whole: Floats, design: Design) -> Floats:
    """Each slice against the rest of `whole`, which has shape (6, 2, 1 or slices)."""
    outside = whole - inside
    proper = outside[ROWS].sum(0) > 0.5
    return np.asarray(np.nan_to_num(screening_gain(inside, outside, design)) * proper)


def restates_period(values: Floats) -> bool:
    """Nearly every row has a value that the other period never has."""
    exclusive = (values[ROWS] == 0).any(axis=0)
    return bool(values[ROWS][:, exclusive].sum() >= 0.95 * values[ROWS].sum())


def restates_metric(values: Floats, ranges: Floats, band: bool, binary: bool) -> bool:
    """The dimension all but fixes each row's amount, so a change in it is the change itself.

    `ranges` has each value's lowest and highest amount, where they are known.
    """
    pooled = values.sum(axis=1)
    spread = residual_squares(pooled.sum(axis=1))
    if not spread or len(ranges) * MIN_ROWS > pooled[ROWS].sum():
        return False
    explained = 1 - residual_squares(pooled).sum() / spread
    if band or binary:
        return bool(explained >= (BAND_VARIANCE if band else FLAG_VARIANCE))
    if len(ranges) > 8:
        return False
    # Classes cut from the amount itself: their ranges meet but never overlap.
    known = ranges[~np.isnan(ranges).any(axis=1)]
    low, high = known[np.argsort(known[:, 0])].T
    gaps = low[1:] - high[:-1]
    width = np.sqrt(spread / pooled[WEIGHT].sum())
    return bool(len(gaps) and (gaps >= 0).all() and (gaps <= 0.1 * width).all())


def always_flagged(values: Floats) -> Floats:
    """For a yes-or-no amount: the values that are found only on rows where it is yes."""
    pooled = values.sum(axis=1)
    both = (values[ROWS] >= 5).all(axis=0) & (pooled[ROWS] >= MIN_ROWS)
    return np.asarray(both & (pooled[TOTAL] >= pooled[ROWS] - 1e-6) & (pooled[SQUARES] > 0))


def contributions(values: Floats, whole: Floats, design: Design) -> Floats:
    """What each slice adds to the change of `whole`, of shape (6, 2)."""
    if design.total:
        return np.asarray(values[TOTAL, 1] - values[TOTAL, 0])
    level = design.value(whole)[0]
    parts = divide(values[TOTAL] - level * values[WEIGHT], whole[WEIGHT][:, None])
    return np.asarray(parts[1] - parts[0])


def mix_weights(values: Floats, design: Design) -> Floats:
    """How much each value's shift in share matters, where the dimension's mix moves the metric."""
    if design.total:
        return np.zeros(values.shape[-1])
    parts = mix_parts(values, design.paired)
    change = np.diff(design.value(values.sum(axis=2)))[0]
    return np.asarray(np.abs(parts) * (divide(parts.sum(), change) >= 0.25))
