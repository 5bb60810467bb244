"""The yardstick for events, and for pre-aggregated rows with enough days on both sides.

A segment is tested against the rest with the larger of two errors: the one from sampling rows,
and the one from how much the comparison swings between days.
"""

from typing import Any

import numpy as np

from agentgraph_lab.analysis.change import gains
from agentgraph_lab.analysis.change.cube import Cube
from agentgraph_lab.analysis.change.day_noise import Days, best_window, robust_sd, spans_within
from agentgraph_lab.analysis.change.like_days import shift_on_like_days
from agentgraph_lab.analysis.change.moments import (
    ROWS,
    TOTAL,
    WEIGHT,
    Floats,
    Mask,
    divide,
    residual_squares,
    sum_by,
)
from agentgraph_lab.analysis.change.yardstick import Verdict, Yardstick, log_p_of

MIN_ROWS = 5
SHORTEST_EPISODE = 3
# Each day of an episode must be this many standard deviations out.
EPISODE_SD, LONG_EPISODE = 3.0, 4
# Stark: this part of the rows, and a total moved by this part or a rate by so many row deviations.
STARK_SIZE, STARK_CHANGE, STARK_SD = 0.02, 0.3, 0.2
# Sharp: a smaller part, but of this many rows, that moved as much.
SHARP_ROWS = 600
# The rest held still if it moved by no more than this part of what the segment did.
STILL = 0.2
# A dimension is volatile when its daily shares stray this far (Cramér's V) on a typical day.
VOLATILE_SWING = 0.08


class ByDays(Yardstick):
    min_of_first_if_stark = Yardstick.min_of_first

    def __init__(self, cube: Cube) -> None:
        super().__init__(cube)
        design = self.design
        self.days = Days(cube.timeline, cube.observed())
        weights = np.ones(len(cube.timeline))
        weights[self.days.observed] = self.days.weights
        self._even = cube.leaves(weights) if design.total else self.leaves
        by_total = design.counted or (design.paired and (cube.cells[TOTAL] >= 0).all())
        self._quantity = (TOTAL if by_total else ROWS) if design.total else None
        self._has_rate = not (design.total and by_total)
        self._noise = self._cell_noise() if design.paired else None

    def terms(self, remaining: Mask) -> Floats:
        return self._even

    def gain(self, inside: Floats, outside: Floats) -> Floats:
        if self._noise is None:
            return np.asarray(gains.event_gain(inside, outside, self.design))
        if self._has_rate:
            return np.asarray(gains.rate_gain(inside, outside, self._noise))
        return np.asarray(gains.share_gain(inside[TOTAL], outside[TOTAL]) / self._noise)

    def priority(self, inside: Floats, whole: Floats) -> Any:
        return 1.0 if self.design.paired else gains.stature(inside, whole)

    def test(self, inside: Mask, outside: Mask) -> Verdict:
        own, rest = (
            self.cube.series(leaves)[:, self.days.observed] for leaves in (inside, outside)
        )
        results, kept = [], 1.0
        if self._quantity is not None:
            results += self._test_share(own[self._quantity], rest[self._quantity])
        if self._has_rate and (rated := self._test_rate(own, rest)):
            if not self.design.total and rated[0] <= rated[1]:
                kept = rated[2]
            results += rated[:2]
        log_p = min(min(results, default=0) + np.log(max(len(results) / 2, 1)), 0)
        sizeable = self.share(inside, inside | outside) >= STARK_SIZE
        stark = sizeable and self._moved_far(inside, outside)
        sharp = not sizeable and self._is_sharp(inside, outside)
        if stark and self._moved_alone(inside, outside):
            log_p = min(log_p, self.test_change(inside).log_p + np.log(2))
        return Verdict(log_p, stark, kept, sharp)

    def _moved_alone(self, inside: Mask, outside: Mask) -> bool:
        """A rest that comes in lumps, such as paydays, would drown the segment's share in noise."""
        counts = self.design.total and not self.design.paired and self.days.enough
        return counts and abs(self.movement(outside)) <= STILL * abs(self.movement(inside))

    def volatile(self) -> set[int]:
        cube, days, found = self.cube, self.days, set()
        if self.design.paired or not days.enough:
            return set()
        usual_days = np.unique(days.side * 24 + days.season, return_inverse=True)[1]
        for position, values in enumerate(cube.values):
            places = cube.codes[position, cube.leaf] * len(cube.timeline) + cube.bucket
            rows = sum_by(cube.cells[ROWS], places, len(values) * len(cube.timeline))
            rows = rows.reshape(len(values), -1)[:, days.observed]
            usual = sum_by(rows, usual_days, usual_days.max() + 1)[:, usual_days]
            expected = usual / usual.sum(axis=0) * rows.sum(axis=0)
            beyond_sampling = divide((rows - expected) ** 2, expected).sum(axis=0) - len(values) + 1
            swings = beyond_sampling / rows.sum(axis=0)
            # In both periods: one real change part of the way through makes only its own swing.
            if min(np.median(swings[days.side == side]) for side in (0, 1)) > VOLATILE_SWING**2:
                found.add(position)
        return found

    def _is_sharp(self, inside: Mask, outside: Mask) -> bool:
        own = self.sums(inside)
        if self.design.paired or own[ROWS].max() < SHARP_ROWS:
            return False
        gap = abs(self.movement(inside) - self.movement(outside))
        # Half of an average can be little beside the spread of its rows.
        large = not self.design.total and gap >= STARK_CHANGE * abs(self.design.value(own)[0])
        return bool(large) or self._moved_far(inside, outside)

    def _moved_far(self, inside: Mask, outside: Mask) -> bool:
        """Whether its own figure moved a lot, whatever the rest did to the total."""
        own, rest = self.sums(inside), self.sums(outside)
        gap = abs(self.movement(inside) - self.movement(outside))
        if self.design.total:
            return gap >= STARK_CHANGE / (2 - STARK_CHANGE)
        both = (own + rest)[:, 0]
        per_row = np.sqrt(divide(residual_squares(both) * both[ROWS], both[WEIGHT] ** 2))
        return bool(gap >= STARK_SD * per_row)

    def test_share(self, inside: Mask, outside: Mask) -> Verdict:
        """Whether the segment's part of the weight changed."""
        which = WEIGHT if self.design.paired else ROWS
        own, rest = (self.cube.series(m)[which, self.days.observed] for m in (inside, outside))
        return Verdict(min(self._test_share(own, rest)))

    def test_change(self, inside: Mask) -> Verdict:
        return Verdict(log_p_of(*self.days.change(self.cube.series(inside), self.design)))

    def _test_share(self, own: Floats, rest: Floats) -> list[float]:
        days, whole = self.days, own + rest
        shares, influence = days.ratio(own, whole, even=True)
        difference = shares[1] - shares[0]
        sides = [days.by_side(days.weights * part) for part in (own, rest)]
        sampled = log_p_of(np.sqrt(gains.share_gain(*sides)), 1) if self._noise is None else -np.inf
        if not days.enough:
            return [sampled]
        daily = divide(own, whole, np.nan)
        pooled = divide(own.sum(), whole.sum())
        noise = np.zeros(len(own))
        if self._noise is None:
            noise = divide(pooled * (1 - pooled), whole)
        variance, df = days.variance(influence)
        between = log_p_of(difference, variance, min(df, 2 * days.effective(whole) - 2))
        return [max(sampled, between), self._episode(daily, whole, noise, pooled)]

    def _test_rate(self, own: Floats, rest: Floats) -> tuple[float, float, float] | None:
        """The log p of a lasting shift and of an episode, and the shift's own part."""
        days = self.days
        inside, outside = (np.array([days.by_side(line) for line in part]) for part in (own, rest))
        fewest = inside[ROWS].min()
        if fewest < (MIN_ROWS if self._noise is None else 1) or outside[WEIGHT].min() <= 0:
            return None
        excess = float(gains.rate_excess(inside, outside))
        sampled = -np.inf
        if self._noise is None:
            sampled = log_p_of(excess, float(gains.rate_variance(inside, outside)), 2 * fewest - 2)
        if not days.enough:
            return sampled, 0.0, 1.0
        _, own_influence = days.ratio(own[TOTAL], own[WEIGHT], even=False)
        _, rest_influence = days.ratio(rest[TOTAL], rest[WEIGHT], even=False)
        variance, df = days.variance(own_influence - rest_influence)
        # A day's shock cancels only as far as segment and rest lie on the same days.
        own_days, rest_days = (
            divide(p[WEIGHT], days.by_side(p[WEIGHT])[days.side]) for p in (own, rest)
        )
        shock = np.sum(rest_influence**2) / np.sum(rest_days**2)
        variance = max(variance, float(shock * np.sum((own_days - rest_days) ** 2)))
        gap = gains.rates(own) - gains.rates(rest)
        noise = np.zeros(len(gap))
        if self._noise is None:
            spread = np.maximum(
                divide(residual_squares(own), own[ROWS]), divide(residual_squares(rest), rest[ROWS])
            )
            noise = divide(spread * own[ROWS], own[WEIGHT] ** 2)
        level = abs(np.nan_to_num(gains.rates(inside)[0]))
        whole = max(sampled, log_p_of(excess, variance, df))
        alike = None if self.design.paired else shift_on_like_days(own, rest, days.side)
        episode = (
            self._episode(gap, own[WEIGHT], noise, level, alike is not None) if excess else 0.0
        )
        if alike is None:
            return whole, episode, 1.0
        return log_p_of(*alike), episode, float(np.clip(divide(alike[0], excess), 0, 1))

    def _episode(
        self, daily: Floats, weights: Floats, noise: Floats, level: float, stormy: bool = False
    ) -> float:
        """The log p of a run of days in which the segment stood apart day after day.

        A change that lasts for part of a period swells the noise between days, and so hides
        from the test of the whole period. Where days are `stormy`, bad ones come in runs of their
        own, so every day must stand apart.
        """
        known = np.isfinite(daily) & (weights > 0)
        daily, noise, side = daily[known], noise[known], self.days.side[known]
        if len(daily) < 4 * SHORTEST_EPISODE or side.min() == side.max():
            return 0.0
        edge = int(np.argmax(side))
        spans = np.hstack(
            [
                spans_within(first, last, SHORTEST_EPISODE, last - first - 2)
                for first, last in ((0, edge), (edge, len(daily)))
            ]
        )
        if not spans.size:
            return 0.0
        start, end, _ = best_window(daily, np.ones(len(daily)), spans)
        others = np.delete(daily, np.s_[start:end])
        gaps = daily[start:end] - np.mean(others)
        spread = max(robust_sd(others), float(np.std(others, ddof=1))) ** 2
        variances = np.maximum(spread, noise[start:end])
        # A longer run may have a few ordinary days, and needs less of each.
        needed = EPISODE_SD * np.sqrt(variances * min(1, LONG_EPISODE / len(gaps)))
        apart = np.mean(gaps * np.sign(gaps.mean()) >= needed)
        if stormy:
            apart = float(np.all(gaps * np.sign(gaps.mean()) >= EPISODE_SD * np.sqrt(variances)))
        if apart < 0.85 or abs(gaps.mean()) < 0.2 * level:
            return 0.0
        variance = variances.sum() / len(gaps) ** 2 + spread / len(others)
        return log_p_of(gaps.mean(), variance, len(others) - 1) + float(np.log(spans.shape[1]))

    def _cell_noise(self) -> float:
        """How much a pre-aggregated figure swings between days, in the unit that `gain` needs."""
        cube = self.cube
        cells, own = cube.cells, self.leaves[:, cube.timeline.side[cube.bucket], cube.leaf]
        usual = divide(own[TOTAL], own[WEIGHT]) * cells[WEIGHT]
        squares = (cells[TOTAL] - usual) ** 2
        spread = divide(squares, cells[ROWS] if self._has_rate else usual)
        return max(
            float(spread.sum()) / max(len(usual) - 2 * cube.size, 1),
            1e-12 * abs(usual.mean()),
            1e-300,
        )
