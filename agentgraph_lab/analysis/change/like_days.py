"""Comparing a segment between the periods on days that were equally good or bad for the rest.

Where days differ a lot (weather, load), some segments amplify a bad day. That is most of the noise
in their comparison with the rest, and it makes them look guilty in any month with more bad days.
"""

import numpy as np

from agentgraph_lab.analysis.change.gains import rates
from agentgraph_lab.analysis.change.moments import (
    ROWS,
    WEIGHT,
    Floats,
    Ints,
    divide,
    residual_squares,
)

MIN_DAYS = 10
# The rest's swings between days must be real, not sampling, for their effect to be learnt.
MAX_SAMPLING_PART = 0.2
# The periods' days must overlap: the rest's change is at most this many daily deviations.
MAX_GAP = 2.0


def shift_on_like_days(own: Floats, rest: Floats, side: Ints) -> tuple[float, float, float] | None:
    """The shift, its variance and df, from a weighted regression of the segment's daily rate on
    the rest's and on the period. `None` where that is not sound. Moments have shape (6, days).
    """
    known = (own[WEIGHT] > 0) & (rest[ROWS] > 1) & (rest[WEIGHT] > 0)
    own, rest, side = own[:, known], rest[:, known], side[known]
    counts = np.bincount(side, minlength=2)
    if counts.min() < MIN_DAYS:
        return None
    level, per_row = rates(rest), residual_squares(rest) / (rest[ROWS] - 1)
    means = np.bincount(side, level) / counts
    swing = float(np.var(level - means[side], ddof=2))
    sampling = float(np.mean(per_row * rest[ROWS] / rest[WEIGHT] ** 2))
    if not swing or sampling > MAX_SAMPLING_PART * swing or np.ptp(means) ** 2 > MAX_GAP**2 * swing:
        return None
    # Weights come from the rest's rows alone, so that the segment's luck cannot choose them.
    noise = np.maximum(per_row, np.median(per_row) / 10) * own[ROWS] / own[WEIGHT] ** 2
    if not noise.all():
        return None
    scale = 1 / np.sqrt(noise)
    x = np.column_stack([np.ones(len(side)), level - level.mean(), side]) * scale[:, None]
    y = rates(own) * scale
    solver = np.linalg.pinv(x)
    residuals = y - x @ solver @ y
    leverage = np.einsum("ij,ji->i", x, solver)
    # The largest of: sampling alone, the days' scatter, and its estimate robust to uneven days.
    df = len(side) - 3
    plain = float(solver[2] @ solver[2]) * max(1, float(residuals @ residuals) / df)
    robust = float(np.sum(divide(solver[2] * residuals, 1 - leverage) ** 2))
    return float(solver[2] @ y), max(plain, robust), df
