"""Finds where, when and how far a metric left its usual range, overall and in each segment."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtr

from agentgraph_lab.analysis.usual import Calendar, Floats, Usual, learn, pooled

# A dimension and one of its values. `WHOLE` is all rows together.
Key = tuple[str, str | None]
WHOLE: Key = ("", None)

# The chance that noise alone is called abnormal, in the whole and again in any one segment.
FALSE_ALARMS = 0.005
# With fewer buckets of history than this, so strict a test would miss even a collapse.
SHORT_HISTORY, LENIENCE = 10, 5
# Single buckets have heavier tails than means: at most these degrees of freedom, by their number.
HEAVY_TAILS = (6, 12)
MOST_SKEW = 2.5
# A crossed threshold counts in a segment, where rows are fewer, with this much evidence.
SUPPORTING = 2.5
# A start is plausible within this many units of log-likelihood of the best.
PLAUSIBLE = 3


@dataclass(frozen=True)
class Panel:
    """Values and weights by bucket, for each key. A weight of 0 means no value.

    A `total` adds up over buckets and segments.
    """

    starts: pd.DatetimeIndex
    ends: pd.DatetimeIndex
    series: dict[Key, tuple[Floats, Floats]]
    total: bool
    calendar: Calendar

    def place(self, moment: pd.Timestamp) -> int:
        """The bucket that holds the moment, or else the nearest."""
        return min(int(self.ends.searchsorted(moment, "right")), len(self.ends) - 1)


@dataclass(frozen=True)
class Search:
    """A move in `direction` (1 or -1) is sought from bucket `first` on, and must reach `reaches`.

    `limit` is a threshold on that side, which is tested on each range of buckets in `cores`.
    """

    direction: int
    first: int
    reaches: int
    cores: tuple[tuple[int, int], ...]
    limit: float | None = None
    # Whether being past the threshold is enough, even for a metric that always is.
    limit_suffices: bool = False


@dataclass(frozen=True)
class Shift:
    """A series' strongest move, from `onset` to `last`; it may have begun `earliest` to `latest`.

    `evidence` is in standard deviations of a normal distribution; `judged` is false when there
    is neither history nor a threshold to judge by. `residuals` point in the direction sought.
    `after_episode` says that the series had just been out of its range on the other side.
    """

    usual: float
    during: float
    evidence: float
    onset: int
    last: int
    earliest: int
    latest: int
    expected: Floats
    residuals: Floats
    judged: bool = True
    abnormal: bool = False
    crossed: bool = False
    after_episode: bool = False


def survey(panel: Panel, search: Search) -> dict[Key, Shift]:
    """Each series that has values in the range searched."""
    present = [key for key, (_, w) in panel.series.items() if w[search.first :].any()]
    usuals: dict[Key, Usual] = {}
    for dimension in dict.fromkeys(key[0] for key in present):
        learnt = {
            key: usual
            for key in present
            if key[0] == dimension
            if (usual := learn(*panel.series[key], search.first, panel.calendar))
        }
        usuals |= zip(learnt, pooled(list(learnt.values())), strict=True)
    # Overlapping windows amount to about half as many independent tests as there are buckets.
    looks = (len(panel.starts) - search.first + 1) / 2
    alarms = FALSE_ALARMS * (LENIENCE if search.first < SHORT_HISTORY else 1)
    found = {}
    for key in present:
        chance = alarms / looks / (1 if key == WHOLE else len(present) - 1 or 1)
        values, weights = panel.series[key]
        if key in usuals:
            shift = _strongest(values, weights, usuals[key], search)
            shift = replace(shift, abnormal=bool(shift.evidence > -ndtri(chance)))
        else:
            shift = _without_history(values, weights, search)
        found[key] = _with_limit(shift, panel, key, search)
    return found


def _mean(values: Floats, weights: Floats, first: int, last: int) -> float:
    within = slice(first, last + 1)
    weight = weights[within].sum()
    return float(values[within] @ weights[within] / weight) if weight else np.nan


def _strongest(values: Floats, weights: Floats, usual: Usual, search: Search) -> Shift:
    residuals = np.where(weights > 0, search.direction * (values - usual.expected), 0)
    floor = (1e-6 * float(np.abs(values).max())) ** 2 * float(weights.max()) + 1e-300
    variance, room = max(usual.variance, floor), len(values) - search.first
    sums = np.pad(
        np.cumsum(
            [weights, weights * residuals, weights * residuals**2, weights > 0, usual.drift], 1
        ),
        ((0, 0), (1, 0)),
    )
    best = (-np.inf, 0.0, search.first, len(values) - 1)
    for length in np.unique(np.geomspace(1, room, 12).round().astype(int)).tolist():
        firsts = np.arange(max(search.first, search.reaches - length + 1), len(values) - length + 1)
        weight, total, squares, count, drift = sums[:, firsts + length] - sums[:, firsts]
        weight = np.where(count > 0, weight, np.nan)
        # A window whose own buckets disagree is a burst, and is held to its own noise.
        own = (squares - total**2 / weight) / np.maximum(count - 1, 1)
        inflation = usual.inflation(length)
        error = np.maximum(own, variance * inflation) / weight
        error += variance * inflation * (1 / usual.weight + (drift / length) ** 2)
        scores = np.nan_to_num(total / weight / np.sqrt(error), nan=-1e6)
        tails = np.select([count == 1, count == 2], HEAVY_TAILS, np.inf)
        chances = stdtr(np.minimum(usual.freedom_over(length, inflation), tails), -scores)
        skew = min(usual.skew * search.direction, MOST_SKEW) / np.sqrt(np.maximum(count, 1))
        if skew.min() > 0:
            # Wilson and Hilferty's approximation for a tail that is long on this side.
            plain = 6 / skew * (np.cbrt(1 + skew * scores / 2) - 1) + skew / 6
            chances = np.maximum(chances, ndtr(-plain))
        top = int(chances.argmin())
        evidence = float(np.clip(-ndtri(chances[top]), -30, 30))
        best = max(best, (evidence, scores[top], firsts[top], firsts[top] + length - 1))
    evidence, _, first, last = best
    noise, opposite = variance * usual.inflation(3), usual.episodes & (residuals < 0)
    earliest, onset, latest, last = _extent(residuals, weights, int(first), int(last), noise)
    return Shift(
        _mean(usual.expected, weights, onset, last),
        _mean(values, weights, onset, last),
        evidence,
        onset,
        last,
        earliest,
        latest,
        usual.expected,
        residuals,
        after_episode=bool(opposite[max(search.first - room, 0) :].sum() > room / 3),
    )


def _extent(
    residuals: Floats, weights: Floats, first: int, last: int, variance: float
) -> tuple[int, int, int, int]:
    """The earliest, likeliest and latest start of the move in a window, and its end.

    These are cumulative sums against a low bar, so that a ramp is dated by its foot.
    """
    size = _mean(residuals, weights, first, last)
    if not size > 0:
        return first, first, first, last
    typical = float(weights[weights > 0].mean())
    variance = max(variance, (size / 12) ** 2 * typical)
    bar = min(size / 2, 1.5 * float(np.sqrt(variance / typical)))
    gains = weights * (np.clip(residuals, -bar, 3 * bar) - bar) * 2 * bar / variance
    peak = first + int(np.argmax(np.convolve(gains, np.ones(3), "same")[first : last + 1]))

    def walk(steps: Floats) -> NDArray[np.intp]:
        """The plausible numbers of steps, best first. It gives up over a long quiet stretch."""
        gained = np.concatenate([[0], np.cumsum(steps)])
        lost = np.maximum.accumulate(gained) - gained > 6 * PLAUSIBLE
        gained = gained[: int(lost.argmax()) if lost.any() else None]
        order = np.argsort(-gained, kind="stable")
        return order[: np.count_nonzero(gained >= gained.max() - PLAUSIBLE)]

    middle = first + int(np.argmax(gains[first : peak + 1] > 0))
    back = walk(gains[:middle][::-1])
    ahead = np.cumsum(gains[middle - back[0] : last])
    onset = middle - int(back[0])
    latest = onset + int(np.argmax(np.append(ahead, np.inf) > PLAUSIBLE))
    return middle - int(back.max()), onset, latest, last + int(walk(gains[last + 1 :])[0])


def _without_history(values: Floats, weights: Floats, search: Search) -> Shift:
    first, last = search.cores[0]
    usual = _mean(values, weights, 0, search.cores[-1][0] - 1)
    residuals = np.where(weights > 0, search.direction * (values - np.nan_to_num(usual)), 0)
    return Shift(
        usual,
        _mean(values, weights, first, last),
        0,
        first,
        last,
        search.first,
        last,
        np.full(len(values), usual),
        residuals,
        judged=False,
    )


def _with_limit(shift: Shift, panel: Panel, key: Key, search: Search) -> Shift:
    """A threshold on a total says nothing of one segment's part in it."""
    limit, whole = search.limit, key == WHOLE
    if limit is None or (panel.total and not whole):
        return shift
    supported = shift.evidence > SUPPORTING
    for first, last in search.cores:
        level = _mean(*panel.series[key], first, last)
        # It may be meant for each bucket's total, or for the period's.
        for scale in (1, last - first + 1) if panel.total else (1,):
            beyond, was = ((x * scale - limit) * search.direction > 0 for x in (level, shift.usual))
            crossed = not was and (whole or supported or not shift.judged)
            if beyond and (crossed or (whole and search.limit_suffices and not panel.total)):
                found: dict[str, Any] = {"judged": True, "abnormal": True, "crossed": True}
                if not supported and not (shift.during * scale - limit) * search.direction > 0:
                    found |= {"during": level, "onset": first, "last": last}
                return replace(shift, **found)
    return replace(shift, judged=True)
