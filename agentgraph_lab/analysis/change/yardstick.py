"""What the search for segments needs to know about noise. Each kind of data has its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr, stdtr

from agentgraph_lab.analysis.change.cube import Cube
from agentgraph_lab.analysis.change.moments import TOTAL, WEIGHT, Floats, Mask, divide


@dataclass(frozen=True)
class Verdict:
    """`log_p` is two-sided and not yet corrected for the number of segments searched.

    `stark` marks a departure so far beyond the noise that it matters at any size. `own` is the
    part of the departure that is the segment's own, and not its usual response to unusual days.
    `sharp` marks a segment of many rows that moved a lot, though it is a small part of the whole.
    """

    log_p: float
    stark: bool = False
    own: float = 1.0
    sharp: bool = False


class Yardstick(ABC):
    # A parent is preferred when the rest of it moved by this part of what the segment did.
    climb = 0.5
    # And did so beyond doubt.
    climb_alpha = 0.02
    # Several segments become their common parent when they hold this part of it.
    merge = 0.9
    # A further cause must add at least this part of what the first one added.
    min_of_first = 0.25
    min_of_first_if_stark = 0.0
    # And have this part of its evidence, in log p.
    min_evidence_of_first = 0.0

    def __init__(self, cube: Cube) -> None:
        self.cube, self.design = cube, cube.design
        self.leaves = cube.leaves()
        counts = np.bincount(cube.timeline.side[cube.observed()], minlength=2)
        # What a total is multiplied by when nothing changes but the period's length.
        self.exposure = float(divide(counts[1], counts[0], 1)) if self.design.accrues else 1.0

    @abstractmethod
    def terms(self, remaining: Mask) -> Floats:
        """Quantities that add up over leaves (the last axis), for `gain`."""

    @abstractmethod
    def gain(self, inside: Floats, outside: Floats) -> Floats:
        """On the scale of a chi-squared statistic, from sums of `terms`."""

    @abstractmethod
    def test(self, inside: Mask, outside: Mask) -> Verdict:
        """Whether the leaves inside changed differently from those outside."""

    @abstractmethod
    def test_change(self, inside: Mask) -> Verdict:
        """Whether these leaves changed at all."""

    def volatile(self) -> set[int]:
        """The dimensions whose shares of the rows swing widely from day to day."""
        return set()

    def priority(self, inside: Floats, whole: Floats) -> Any:
        """A factor on the gain that only changes the order in which segments are tried."""
        return 1.0

    def sums(self, leaves: Mask) -> Any:
        return self.leaves[:, :, leaves].sum(axis=2)

    def movement(self, leaves: Mask) -> float:
        """The change, on a scale on which sets of different sizes can be compared."""
        before, after = self.design.value(self.sums(leaves))
        if not self.design.total:
            return float(np.nan_to_num(after - before))
        before *= self.exposure
        return float(divide(after - before, abs(after) + abs(before)))

    def excess(self, inside: Mask, outside: Mask) -> float:
        """What the segment added to the metric beyond moving as the rest did."""
        own, rest = self.sums(inside), self.sums(outside)
        if self.design.total:
            scale = divide(rest[TOTAL, 1], rest[TOTAL, 0], self.exposure)
            return float(own[TOTAL, 1] - own[TOTAL, 0] * max(scale, 0))
        weight = divide(own[WEIGHT, 1], self.leaves[WEIGHT, 1].sum())
        if own[WEIGHT, 0] == 0:
            return float(
                weight * np.nan_to_num(self.design.value(own) - self.design.value(rest))[1]
            )
        return float(weight * (self.movement(inside) - self.movement(outside)))

    def share(self, leaves: Mask, among: Mask) -> float:
        """The part of the baseline that these leaves hold."""
        sizes = np.abs(self.leaves[TOTAL if self.design.total else WEIGHT, 0])
        return float(divide(sizes[leaves].sum(), sizes[among].sum()))


def log_p_of(difference: float, variance: float, df: float = np.inf) -> float:
    """Two-sided, for Student's t. No noise at all makes any real difference certain."""
    if not np.isfinite(difference) or not np.isfinite(variance) or abs(difference) < 1e-12:
        return 0.0
    t = abs(difference) / np.sqrt(max(variance, 1e-24 * difference**2))
    normal = float(np.log(2) + log_ndtr(-t))
    if df > 1e6:
        return normal
    return max(normal, float(np.log(max(2 * stdtr(max(df, 1), -t), 1e-300))))
