"""A ratio that moves because weight shifts between segments with different rates."""

from dataclasses import dataclass

import numpy as np

from agentgraph_lab.analysis.change.by_days import ByDays
from agentgraph_lab.analysis.change.cube import Path
from agentgraph_lab.analysis.change.moments import ROWS, TOTAL, WEIGHT, Floats, Mask, divide, sum_by
from agentgraph_lab.analysis.change.yardstick import Yardstick

MIN_ROWS, MIN_SHARE = 20, 0.01


@dataclass(frozen=True)
class Mix:
    """`effect` is that of the whole dimension, and `path` the value that shifted it most.

    `within` is what the values' own rates added. `against` says that every one went the other way.
    """

    path: Path
    effect: float
    within: float
    against: bool
    log_p: float


def mix_parts(values: Floats, paired: bool) -> Floats:
    """What each value's change in share adds, at baseline rates. Moments are (6, 2, values)."""
    rates = divide(values[TOTAL], values[WEIGHT], np.nan)
    level = divide(values[TOTAL, 0].sum(), values[WEIGHT, 0].sum())
    shares = divide(values[WEIGHT], values[WEIGHT].sum(axis=1, keepdims=True))
    # The rate of a handful of rows is luck, and would pass for a difference between values.
    known = (paired | (values[ROWS, 0] >= MIN_ROWS)) & (shares.max(axis=0) >= MIN_SHARE)
    return np.asarray(np.nan_to_num((shares[1] - shares[0]) * (rates[0] - level)) * known)


def strongest_mix(yardstick: Yardstick, leaves: Mask, alpha: float) -> Mix | None:
    cube, design = yardstick.cube, yardstick.design
    if design.total:
        return None
    sums = yardstick.leaves * leaves
    part = divide(sums[WEIGHT, 1].sum(), yardstick.leaves[WEIGHT, 1].sum())
    change = float(np.diff(design.value(sums.sum(axis=2)))[0])
    options = []
    for position, name in enumerate(cube.names):
        groups, first = cube.cuboids[(position,)]
        values = sum_by(sums, groups, len(first))
        parts = mix_parts(values, design.paired)
        effect = float(parts.sum())
        if name in cube.bands or not effect * change > 0:
            continue
        growth = np.diff(divide(values[WEIGHT], values[WEIGHT].sum(axis=1, keepdims=True)), axis=0)[
            0
        ]
        # Of two values that trade places, the one that grew tells the story.
        telling = parts * np.sign(effect) * np.where(growth > 0, 10, 1)
        best = int(np.argmax(np.where(cube.nameable((position,), first), telling, -np.inf)))
        path = cube.path((position,), first[best])
        log_p = -np.inf
        if isinstance(yardstick, ByDays):
            inside = cube.mask(path) & leaves
            log_p = yardstick.test_share(inside, leaves & ~inside).log_p + cube.cost((position,))
            noise = np.sqrt(yardstick.days.change(cube.series(leaves), design)[1])
            if log_p > np.log(alpha) or abs(effect) < 2 * noise:
                continue
        moves = np.diff(divide(values[TOTAL], values[WEIGHT], np.nan), axis=0)[0]
        against = bool((moves[np.isfinite(moves)] * change < 0).all())
        options.append(Mix(path, effect * part, (change - effect) * part, against, log_p))
    return max(options, key=lambda mix: abs(mix.effect), default=None)
