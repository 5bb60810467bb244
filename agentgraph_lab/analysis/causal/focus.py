"""Where a move sits: the segments that hold it, and the one entity that accounts for it best."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from agentgraph_lab.analysis.causal.shifts import SUPPORTING, WHOLE, Key, Panel, Shift

# A move is concentrated when the other segments moved by less than this share of it.
CONTRAST = 0.35


@dataclass(frozen=True)
class Part:
    """What a segment has above its usual level in a window, and how large the segment is."""

    excess: float
    size: float

    @property
    def shift(self) -> float:
        return self.excess / self.size if self.size else 0

    @property
    def gain(self) -> float:
        """The sum of squares that a move of this segment alone explains."""
        return max(self.excess, 0) * self.shift


def parts_in(panel: Panel, shifts: dict[Key, Shift], first: int, last: int) -> dict[Key, Part]:
    window = slice(first, last + 1)
    parts = {}
    for key, shift in shifts.items():
        weights = panel.series[key][1][window]
        known = np.isfinite(shift.expected[window])
        excess = float((weights * shift.residuals[window])[known].sum())
        size = np.abs(shift.expected[window]) * weights if panel.total else weights
        parts[key] = Part(excess, float(size[known].sum()))
    if not panel.total:
        return parts
    # Totals that are usually zero are taken to be of equal size.
    spare = 0.1 * max((part.size for part in parts.values()), default=0) or 1
    counts = Counter(name for name, _ in parts)
    return {key: Part(p.excess, p.size + spare / counts[key[0]]) for key, p in parts.items()}


def _together(parts: list[Part]) -> Part:
    return Part(sum(part.excess for part in parts), sum(part.size for part in parts))


def concentration(
    parts: dict[Key, Part], shifts: dict[Key, Shift], flagged: set[Key]
) -> dict[str, list[str | None]]:
    """For each dimension in a few of whose values the move sits, those values, largest first."""
    found = {}
    for dimension in dict.fromkeys(key[0] for key in parts if key != WHOLE):
        own = {key: part for key, part in parts.items() if key[0] == dimension}
        top = max((own[key].shift for key in own if key in flagged), default=0)
        moved = [
            key
            for key in sorted(own, key=lambda key: -own[key].excess)
            if key in flagged or shifts[key].evidence > SUPPORTING
            if own[key].shift > CONTRAST * top > 0
        ]
        rest = _together([part for key, part in own.items() if key not in moved])
        inside = _together([own[key] for key in moved])
        most = WHOLE not in flagged or inside.excess > rest.excess
        if moved and rest.size and most and rest.shift < CONTRAST * inside.shift:
            found[dimension] = [key[1] for key in moved]
    return found


def at_fault(parts: dict[Key, Part], suspects: set[Key]) -> Key:
    """The suspect that explains most. Among equals the whole wins, then the first dimension."""
    most = max(parts[key].gain for key in suspects)
    return next(key for key in parts if key in suspects and parts[key].gain >= 0.98 * most - 1e-300)


def share_in(parts: dict[Key, Part], dimension: str, values: list[str | None]) -> float | None:
    """The share of the move that lies in these values, if the dimension is known."""
    own = {key[1]: max(part.excess, 0) for key, part in parts.items() if key[0] == dimension}
    total = sum(own.values())
    return sum(own.get(value, 0) for value in values) / total if total else None
