"""The search for the smallest set of segments that explains a change.

Take the segment that describes the data best for its complexity and passes its test; widen it
while the rest of a parent moved too; set its rows aside; repeat on what remains.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Literal

import numpy as np

from agentgraph_lab.analysis.change.by_days import ByDays
from agentgraph_lab.analysis.change.by_leaves import LeafRates, LeafTotals
from agentgraph_lab.analysis.change.cube import Cube, Path
from agentgraph_lab.analysis.change.day_noise import Days
from agentgraph_lab.analysis.change.moments import ROWS, Mask, divide, sum_by
from agentgraph_lab.analysis.change.yardstick import Yardstick

TESTED_PER_ROUND = 40
KEPT_PER_CUBOID = 4
# A cause adds at least this part of the overall change.
MIN_OF_CHANGE = 0.1
# A soft dimension is often an effect and not a place: it must explain far more, and far better.
MIN_OF_CHANGE_IF_SOFT, SOFT_DISCOUNT = 0.5, 0.6
DRIFT_ERRORS = 2.5
MOVED_ALPHA = 0.01
# A segment that is no cause is taken first only when it describes the data this much better.
ASIDE_MARGIN = 1.5

Standing = Literal["cause", "exception", "minor"]


@dataclass(frozen=True)
class Found:
    """An `exception` stayed put while the rest moved. A `minor` one is real but too small."""

    path: Path
    leaves: Mask
    standing: Standing
    log_p: float
    excess: float
    own: float = 1.0


def yardstick_for(cube: Cube) -> Yardstick:
    if not cube.design.paired or Days(cube.timeline, cube.observed()).enough:
        return ByDays(cube)
    return LeafTotals(cube) if cube.design.total else LeafRates(cube)


class Search:
    """`barred` conditions restate the metric.

    A dimension is *soft* when rows can drift between its values: it is a band of a
    number, or its shares swing from day to day, as those of an outcome do.
    """

    def __init__(
        self,
        yardstick: Yardstick,
        alpha: float,
        barred: Collection[tuple[str, str | None]] = (),
        change: float | None = None,
    ) -> None:
        self.yardstick, self.cube = yardstick, yardstick.cube
        self.log_alpha, self.barred = float(np.log(alpha)), barred
        self._volatile = yardstick.volatile()
        self._soft = self._volatile | {
            i for i, name in enumerate(self.cube.names) if name in self.cube.bands
        }
        self.remaining = np.ones(self.cube.size, dtype=bool)
        self.found: list[Found] = []
        before, after = self.cube.design.value(yardstick.sums(self.remaining))
        own = float(np.nan_to_num(after - before * yardstick.exposure))
        self.change = own if change is None else change
        self.level = float(np.nan_to_num(abs(before)))

    @property
    def causes(self) -> list[Found]:
        return [found for found in self.found if found.standing == "cause"]

    def run(self, max_segments: int) -> list[Found]:
        for _ in range(2 * max_segments):
            found = self._next() if len(self.causes) < max_segments else None
            if found is None:
                break
            self.found.append(found)
            self.remaining &= ~found.leaves
            self._merge(found)
        if self.found and len(self.causes) < max_segments:
            self._name_remainder()
        return self.found

    def _next(self) -> Found | None:
        best: tuple[float, Found] | None = None
        for score, path in islice(self._ranked(), TESTED_PER_ROUND):
            # A test only ever lowers a score, so no later segment can do better.
            if best and score <= best[0]:
                break
            if found := self._judge(path):
                worth = score * found.own**2 / (1 if found.standing == "cause" else ASIDE_MARGIN)
                best = max(best or (worth, found), (worth, found), key=lambda pair: pair[0])
        if best is None:
            return None
        return self._widened(best[1]) if best[1].standing == "cause" else best[1]

    def _ranked(self) -> Iterator[tuple[float, Path]]:
        cube = self.cube
        terms = self.yardstick.terms(self.remaining) * self.remaining
        whole = terms.sum(axis=-1, keepdims=True)
        scored, left = [], self.remaining.sum()
        for batch in cube.batches:
            parts = [(positions, *cube.cuboids[positions]) for positions in batch]
            inside = np.concatenate(
                [sum_by(terms, g, len(first)) for _, g, first in parts], axis=-1
            )
            gains = self.yardstick.gain(inside, whole - inside)
            priorities = np.broadcast_to(self.yardstick.priority(inside, whole), gains.shape)
            end = 0
            for positions, groups, first in parts:
                start, end = end, end + len(first)
                discount = SOFT_DISCOUNT if self._soft.intersection(positions) else 1
                scores = discount * gains[start:end] / 2 - cube.cost(positions)
                if not (scores > 0).any():
                    continue
                counts = np.bincount(groups, self.remaining, len(first))
                proper = (counts > 0) & (counts < left) & cube.nameable(positions, first)
                scores = np.where(proper, scores * priorities[start:end], 0)
                for group in np.argsort(-scores, kind="stable")[:KEPT_PER_CUBOID]:
                    if scores[group] > 0:
                        scored.append((float(scores[group]), cube.path(positions, first[group])))
        scored.sort(key=lambda pair: (-pair[0], self._wording(pair[1])))
        # Refinements of a segment that failed its test must not crowd out other segments.
        offered: list[Mask] = []
        for score, path in scored:
            if not self.allows(path):
                continue
            leaves = cube.mask(path) & self.remaining
            alike = sum(self.yardstick.share(leaves & m, leaves | m) > 0.5 for m in offered)
            if alike < 3 and not any((leaves == other).all() for other in offered):
                offered.append(leaves)
                yield score, path

    def _wording(self, path: Path) -> list[str]:
        """Breaks ties by name, so that the order of columns changes nothing."""
        return sorted(f"{name}={value}" for name, value in self.cube.segment(path).items())

    def _judge(self, path: Path, inner_log_p: float = 0) -> Found | None:
        """`inner_log_p` is the evidence of a part of it, which holds for the whole as well."""
        yardstick = self.yardstick
        inside = self.cube.mask(path) & self.remaining
        outside = self.remaining & ~inside
        verdict = yardstick.test(inside, outside)
        log_p = min(verdict.log_p + self.cube.cost_of(path), inner_log_p)
        if log_p > self.log_alpha:
            return None
        excess = yardstick.excess(inside, outside) * verdict.own
        if self._soft_in(path) and (
            self._drifts(path) or not self._carries(inside, outside, excess)
        ):
            return None
        own, rest = yardstick.movement(inside), yardstick.movement(outside)
        # A small segment that went against the tide is a mover, though the tide be stronger.
        against = (
            own * rest < 0
            and abs(own) >= abs(rest) / 4
            and yardstick.share(inside, self.remaining) < 0.3
        )
        standing: Standing = "cause"
        if abs(own) < abs(rest) and not against:
            standing = "exception"
        elif (
            not self._material(excess, verdict.stark, verdict.sharp)
            or log_p > self._evidence_needed()
        ):
            standing = "minor"
        return Found(path, inside, standing, log_p, excess, verdict.own)

    def allows(self, path: Path, soft: int = 1) -> bool:
        barred = any(pair in self.barred for pair in self.cube.segment(path).items())
        return (
            not barred
            and self._soft_in(path) <= soft
            and (len(path) == 1 or not self._volatile_in(path))
        )

    def _soft_in(self, path: Path) -> int:
        return sum(position in self._soft for position, _ in path)

    def _volatile_in(self, path: Path) -> bool:
        return any(position in self._volatile for position, _ in path)

    def _material(self, excess: float, stark: bool = False, sharp: bool = False) -> bool:
        least = max(MIN_OF_CHANGE * abs(self.change), 0.002 * self.level)
        if sharp:
            # It need not give a tenth of an overall change that is itself only noise.
            everything = np.ones_like(self.remaining)
            moved = self.yardstick.test_change(everything).log_p < np.log(MOVED_ALPHA)
            least = MIN_OF_CHANGE * abs(self.change) * moved
        first = abs(self.causes[0].excess) if self.causes else 0
        if stark:
            return abs(excess) >= self.yardstick.min_of_first_if_stark * first
        return abs(excess) >= max(least, self.yardstick.min_of_first * first)

    def _evidence_needed(self) -> float:
        first = self.causes[0].log_p if self.causes else 0
        return self.yardstick.min_evidence_of_first * first

    def _drifts(self, path: Path) -> bool:
        """Whether some values of its soft dimension gained rows while others lost them."""
        cube = self.cube
        (position,) = (position for position, _ in path if position in self._soft)
        parent = cube.mask(tuple(step for step in path if step[0] != position)) & self.remaining
        rows = sum_by(
            self.yardstick.leaves[ROWS] * parent, cube.codes[position], len(cube.values[position])
        )
        days = np.bincount(cube.timeline.side[cube.observed()], minlength=2)
        scale = divide(days[1], days[0], 1)
        gained = divide(rows[1] - rows[0] * scale, np.sqrt(rows[1] + rows[0] * scale**2))
        return bool(gained.max() > DRIFT_ERRORS and gained.min() < -DRIFT_ERRORS)

    def _carries(self, inside: Mask, outside: Mask, excess: float) -> bool:
        """Whether it gives most of the change. Rows that drift between values change no total."""
        yardstick, design = self.yardstick, self.cube.design
        if not divide(excess, self.change) >= MIN_OF_CHANGE_IF_SOFT:
            return False
        if not design.total:
            return True
        sides = (design.value(yardstick.sums(leaves)) for leaves in (inside, outside))
        own, rest = (after - before * yardstick.exposure for before, after in sides)
        return bool(own * rest >= 0 or abs(own) >= 3 * abs(rest))

    def _widened(self, found: Found) -> Found:
        yardstick = self.yardstick
        options = []
        for parent in combinations(found.path, len(found.path) - 1):
            if not parent:
                break
            inside = self.cube.mask(parent) & self.remaining
            siblings, outside = inside & ~found.leaves, self.remaining & ~inside
            if not siblings.any() or not outside.any():
                continue
            usual = yardstick.movement(outside)
            own, theirs = (yardstick.movement(m) - usual for m in (found.leaves, siblings))
            follows = divide(theirs, own) >= yardstick.climb
            follows |= (
                self._density(siblings, outside) / self._density(found.leaves, outside) >= 0.5
            )
            follows &= yardstick.test(siblings, outside).log_p < np.log(yardstick.climb_alpha)
            if follows:
                wider = self._judge(parent, found.log_p)
                if wider and wider.standing == "cause":
                    options.append((divide(theirs, own), wider))
        return self._widened(max(options, key=lambda pair: pair[0])[1]) if options else found

    def _merge(self, newest: Found) -> None:
        """Pieces of one parent that keep turning up are one cause."""
        for cause in self.causes:
            parent = tuple(condition for condition in cause.path if condition in newest.path)
            if parent in ((), newest.path) or cause.excess * newest.excess <= 0:
                continue
            pieces = [found for found in self.found if set(parent) <= set(found.path)]
            held = np.any([piece.leaves for piece in pieces], axis=0)
            whole = held | (self.cube.mask(parent) & self.remaining)
            outside = self.remaining & ~whole
            if outside.any() and self.yardstick.share(held, whole) >= self.yardstick.merge:
                excess = self.yardstick.excess(whole, outside)
                merged = Found(parent, whole, "cause", cause.log_p, excess)
                others = [f for f in self.found if f is cause or not set(parent) <= set(f.path)]
                self.found = [merged if found is cause else found for found in others]
                self.remaining = outside
                return

    def _density(self, inside: Mask, outside: Mask) -> float:
        """Excess for each unit of size."""
        share = self.yardstick.share(inside, self.remaining)
        return float(divide(self.yardstick.excess(inside, outside), share, np.nan)) or np.nan

    def _name_remainder(self) -> None:
        """What is left has no rest to be compared with, but may be a segment that moved."""
        cube, yardstick = self.cube, self.yardstick
        if not self.remaining.any():
            return
        leaf = np.array([int(np.argmax(self.remaining))])
        for position in range(len(cube.names)):
            path = cube.path((position,), leaf[0])
            if (cube.mask(path) == self.remaining).all() and cube.nameable((position,), leaf)[0]:
                before, after = cube.design.value(yardstick.sums(self.remaining))
                share = (
                    1.0
                    if cube.design.total
                    else yardstick.share(self.remaining, np.ones_like(self.remaining))
                )
                excess = float(np.nan_to_num(after - before * yardstick.exposure)) * share
                log_p = yardstick.test_change(self.remaining).log_p + cube.cost((position,))
                if log_p <= self.log_alpha and self._material(excess):
                    self.found.append(Found(path, self.remaining.copy(), "cause", log_p, excess))
                    self.remaining[:] = False
                return
