"""When a change happened: on a few particular days, from some day on, or gradually."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from agentgraph_lab.analysis.change.cube import Cube, Path
from agentgraph_lab.analysis.change.day_noise import Days, best_window, robust_sd, spans_within
from agentgraph_lab.analysis.change.moments import (
    TOTAL,
    WEIGHT,
    Design,
    Floats,
    Ints,
    divide,
    sampling_variance,
    sum_by,
)
from agentgraph_lab.analysis.change.yardstick import log_p_of

ALPHA = 0.01
# Particular days must give half of the change. A run of days is preferred when it gives more.
MIN_SHARE, RUN_SHARE = 0.5, 0.6
MAX_BUCKETS = 1_500
SEAT_HOLDS = 0.8
RECURS = 0.75


@dataclass(frozen=True)
class ParticularDays:
    """`at` counts among the observed buckets. `usual` is what they would have held."""

    at: Ints
    side: int
    actual: float
    usual: float
    contribution: float


@dataclass(frozen=True)
class Onset:
    shape: Literal["step", "episode", "gradual"]
    first: int
    last: int


def particular_days(
    series: Floats, days: Days, design: Design, weights: Floats
) -> ParticularDays | None:
    """A few days that stand far out from the others and carry the change.

    `weights` are the two periods' whole weights, of which `series` may hold only a part.
    """
    if not days.enough or len(days.side) > MAX_BUCKETS:
        return None
    series = series[:, days.observed]
    values = np.nan_to_num(design.value(series))
    pattern = days.pattern(values) if design.total else np.ones(len(values))
    sizes = pattern if design.total else series[WEIGHT]
    levels = divide(days.by_side(series[TOTAL]), days.by_side(sizes))
    usual = levels[1 - days.side] * sizes
    # What each day adds to the change, against the other period's level.
    parts = (series[TOTAL] - usual) * (2 * days.side - 1)
    parts = parts if design.total else parts / weights[days.side]
    changes = days.by_side(parts)
    values = np.where(sizes > 0, divide(series[TOTAL], sizes), levels[days.side])
    noise = sampling_variance(series, design) / (pattern**2 if design.total else 1)
    if design.total:
        # A day with few rows looks calm only by luck.
        noise = np.maximum(noise, np.median(noise))
    options = []
    for side in (1, 0):
        direction = np.sign(changes[side]) * (2 * side - 1)
        run = _run(values * direction, noise, days, side)
        if run is None:
            continue
        for at, least in (
            (run, RUN_SHARE),
            (_outliers(values * direction, noise, days, side), MIN_SHARE),
            (run, MIN_SHARE),
        ):
            share = divide(parts[at].sum(), changes[side])
            if design.total and _recur(values * direction, noise, days, at, side):
                continue
            if len(at) and share >= least and _beyond_noise(values, noise, days, at):
                options.append((share, at, side))
                break
    if not options:
        return None
    _, at, side = max(options, key=lambda option: round(option[0], 1))
    actual = series[TOTAL, at].sum()
    if design.total:
        return ParticularDays(at, side, actual, usual[at].sum(), parts[at].sum())
    return ParticularDays(at, side, actual / sizes[at].sum(), levels[1 - side], parts[at].sum())


def _run(values: Floats, noise: Floats, days: Days, side: int) -> Ints | None:
    """The run of days furthest above all the others, less its ordinary days.

    `None` when that run is too long to be a few days: it is a shift of level.
    """
    own = np.flatnonzero(days.side == side)
    spans = spans_within(own[0], own[-1] + 1, 1, len(own))
    sums = np.r_[0, np.cumsum(values - values.mean())]
    spans = spans[:, sums[spans[1]] > sums[spans[0]]]
    if not spans.size:
        return own[:0]
    start, end, _ = best_window(values, np.ones(len(values)), spans)
    if end - start > max(len(own) // 3, 1):
        return None
    others = np.delete(values, np.s_[start:end])
    gaps = values[start:end] - others.mean()
    spread = float(np.var(others, ddof=1))
    variance = np.maximum(spread, noise[start:end]).sum() / len(gaps) ** 2 + spread / len(others)
    tests = len(values) * max(len(own) // 3, 1)
    if log_p_of(gaps.mean(), variance, len(others) - 1) + np.log(tests) > np.log(ALPHA):
        return own[:0]
    return start + np.flatnonzero(gaps >= gaps.mean() / 2)


def _outliers(values: Floats, noise: Floats, days: Days, side: int) -> Ints:
    own = np.flatnonzero(days.side == side)
    centres = np.array([np.median(values[days.side == which]) for which in (0, 1)])
    gaps = values - centres[days.side]
    variances = np.maximum(robust_sd(gaps) ** 2, noise)
    # The median's spread is a rough measure, worth about a third as many days.
    chances = [log_p_of(max(gaps[at], 0), variances[at], len(values) / 3) for at in own]
    far = own[np.array(chances) + np.log(len(values)) < np.log(ALPHA)]
    return far if len(far) <= max(len(own) // 4, 1) else own[:0]


def _recur(values: Floats, noise: Floats, days: Days, at: Ints, side: int) -> bool:
    """Whether the other period has days that stand out as far, as paydays do."""
    twins = _outliers(values, noise, days, 1 - side)
    own, other = (np.median(values[days.side == which]) for which in (side, 1 - side))
    return bool(len(twins) and np.sum(values[twins] - other) >= RECURS * np.sum(values[at] - own))


def _beyond_noise(values: Floats, noise: Floats, days: Days, at: Ints) -> bool:
    """Whether there is a change to explain, judged by the noise of the ordinary days."""
    ordinary = np.ones(len(values), dtype=bool)
    ordinary[at] = False
    centres = divide(days.by_side(values * ordinary), days.by_side(ordinary * 1.0))
    spread = max(np.var((values - centres[days.side])[ordinary], ddof=2), noise[ordinary].mean())
    change = np.diff(days.by_side(values) / days.counts)[0]
    return bool(abs(change) >= 2 * np.sqrt(spread * np.sum(1 / days.counts)))


def seat_of(cube: Cube, ordinary: Cube, allowed: Callable[[Path], bool]) -> Path | None:
    """A modest segment that holds nearly all that set the unusual days apart, if there is one."""
    usual = ordinary.leaves().sum(axis=1)
    unusual = cube.leaves().sum(axis=1) - usual
    if cube.design.total:
        expected = usual[TOTAL] * (cube.observed().sum() / ordinary.observed().sum() - 1)
    else:
        overall = divide(usual[TOTAL].sum(), usual[WEIGHT].sum())
        expected = unusual[WEIGHT] * divide(usual[TOTAL], usual[WEIGHT], overall)
    sizes = usual[TOTAL] if cube.design.total and not cube.design.counted else usual[WEIGHT]
    terms = np.array([unusual[TOTAL] - expected, np.abs(sizes)])
    terms = divide(terms, terms.sum(axis=1, keepdims=True))
    options = []
    for positions, (groups, first) in cube.cuboids.items():
        held, size = sum_by(terms, groups, len(first))
        fitting = (
            (held >= SEAT_HOLDS)
            & (size <= np.minimum(held, 1) / 2)
            & cube.nameable(positions, first)
        )
        for group in np.flatnonzero(fitting):
            path = cube.path(positions, first[group])
            # Some weekday holds any single day, which says nothing.
            spread_out = np.ptp(cube.timeline.season[cube.bucket[groups[cube.leaf] == group]]) > 0
            if allowed(path) and (spread_out or np.ptp(cube.timeline.season) == 0):
                options.append((min(held[group], 1) - size[group] - 0.02 * len(path), path))
    return max(options)[1] if options else None


def onset(values: Floats, days: Days) -> Onset | None:
    """The simplest shape that describes a daily series well, if any does."""
    count, known = len(values), np.isfinite(values)
    if not days.enough or count > MAX_BUCKETS or known.sum() < count / 2:
        return None
    values, weights = np.nan_to_num(values), known * 1.0
    steps = np.array([np.arange(1, count - 1), np.full(count - 2, count)])
    start, _, stepped = best_window(values, weights, steps)
    edge = int(days.counts[0])
    at_edge = best_window(values, weights, np.array([[edge], [count]]))[2]
    # A few days either way of the period's start are within what noise can do.
    if (count - 3) * (stepped - at_edge) <= 8 * (1 - stepped) + 1e-9:
        start = edge
    inside = np.hstack([spans_within(a, b, 2, b - a - 1) for a, b in ((0, edge), (edge, count))])
    first, end, windowed = best_window(values, weights, inside[:, inside[0] > 0])
    sloped = np.corrcoef(np.flatnonzero(known), values[known])[0, 1] ** 2 if stepped else 0
    if max(stepped, windowed, sloped) < 0.4:
        return None
    if windowed > max(stepped, sloped) + 0.1:
        return Onset("episode", first, end - 1)
    return Onset("gradual" if sloped > stepped + 0.05 else "step", start, count - 1)
