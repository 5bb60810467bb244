"""How much better the data is described when a segment may change differently from the rest.

Gains are on the scale of a chi-squared statistic. Arguments are moments of shape (6, 2, ...).
"""

from typing import Any

import numpy as np
from scipy.special import xlogy

from agentgraph_lab.analysis.change.moments import (
    ROWS,
    SQUARES,
    TOTAL,
    WEIGHT,
    Design,
    Floats,
    divide,
    residual_squares,
)

# The share of the rows from which a segment is ranked by its gain alone.
FULL_STATURE = 0.03
# In a large table so many rows will do as well, down to this share.
FULL_STATURE_ROWS, LEAST_FULL_STATURE = 1_000, 0.001


def share_gain(inside: Floats, outside: Floats) -> Any:
    """The G statistic of a 2 × 2 table: segment and rest, in each period."""
    table = np.maximum(np.array([inside, outside]), 0)
    expected = divide(table.sum(0) * table.sum(1, keepdims=True), table.sum((0, 1)))
    return np.maximum(2 * xlogy(table, divide(table, expected, 1)).sum((0, 1)), 0)


def rates(moments: Floats) -> Any:
    return divide(moments[TOTAL], moments[WEIGHT], np.nan)


def rate_excess(inside: Floats, outside: Floats) -> Any:
    """How far the segment's rate ended from where the rest's change would have taken it.

    A broad change may add to every rate or multiply it, so anything between the two is expected.
    """
    (own_before, own_after), (before, after) = rates(inside), rates(outside)
    added = own_before + after - before
    scales = (before > 0) & (after >= 0) & (own_before >= 0)
    multiplied = np.where(scales, own_before * divide(after, before), added)
    nearest = np.clip(own_after, np.minimum(added, multiplied), np.maximum(added, multiplied))
    return np.nan_to_num(own_after - nearest)


def rate_variance(inside: Floats, outside: Floats, per_row: float | None = None) -> Any:
    """Of the difference in change. A small segment is never taken to be calmer than the rest."""

    def spread(moments: Floats) -> Any:
        return divide(residual_squares(moments).sum(0), np.maximum(moments[ROWS].sum(0) - 2, 1))

    def inverse(moments: Floats) -> Any:
        return divide(moments[ROWS], moments[WEIGHT] ** 2, np.inf).sum(0)

    rest = spread(outside) if per_row is None else per_row
    own = np.maximum(spread(inside), rest) if per_row is None else per_row
    with np.errstate(invalid="ignore"):
        return own * inverse(inside) + rest * inverse(outside)


def rate_gain(inside: Floats, outside: Floats, per_row: float | None = None) -> Any:
    difference = rate_excess(inside, outside)
    floor = (1e-9 * np.nan_to_num(rates(outside)[0])) ** 2 + 1e-300
    with np.errstate(invalid="ignore", over="ignore"):
        gain = difference**2 / np.maximum(rate_variance(inside, outside, per_row), floor)
    return np.nan_to_num(gain, nan=0, posinf=1e300)


def event_gain(inside: Floats, outside: Floats, design: Design) -> Any:
    """For rows that are events. A sum can move through its number of rows or their size."""
    if not design.total:
        return rate_gain(inside, outside)
    if design.counted:
        return share_gain(inside[TOTAL], outside[TOTAL])
    return share_gain(inside[ROWS], outside[ROWS]) + rate_gain(inside, outside)


def stature(inside: Floats, whole: Floats, by_rows: bool = True) -> Any:
    """From 0 to 1, to rank by. Tiny segments come and go all the time, and do so very surely."""
    full = FULL_STATURE
    if by_rows:
        full = min(max(FULL_STATURE_ROWS / max(whole[ROWS].max(), 1), LEAST_FULL_STATURE), full)
    return np.minimum(divide(inside[ROWS], whole[ROWS]).max(axis=0) / full, 1)


def screening_gain(inside: Floats, outside: Floats, design: Design) -> Any:
    """Good enough to rank leads. For pre-aggregated rows its scale means nothing."""
    if not design.paired:
        return event_gain(inside, outside, design)
    if design.total and (inside[TOTAL] >= 0).all():
        whole = (inside + outside).sum(1)
        return share_gain(inside[TOTAL], outside[TOTAL]) * divide(whole[TOTAL], whole[SQUARES])
    return rate_gain(inside, outside, 1.0)
