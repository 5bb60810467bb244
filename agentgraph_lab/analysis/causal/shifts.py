"""Finds where, when and how far a metric left its usual range, overall and in each segment."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from agentgraph_lab.analysis.causal.usual import Calendar, Floats, Usual, learn, log_offset, pooled
from agentgraph_lab.analysis.causal.windows import clearest_window, variance_of

# A dimension and one of its values. `WHOLE` is all rows together.
Key = tuple[str, str | None]
WHOLE: Key = ("", None)
# Values and weights by bucket.
Series = dict[Key, tuple[Floats, Floats]]

# The chance that noise alone is called abnormal, in the whole and again in any one segment.
FALSE_ALARMS = 0.005
# With fewer buckets of history than this, so strict a test would miss even a collapse.
SHORT_HISTORY, LENIENCE = 10, 3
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
    series: Series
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
    # Overlapping windows amount to about half as many independent tests as there are buckets.
    looks = (len(panel.starts) - search.first + 1) / 2
    alarms = FALSE_ALARMS * (LENIENCE if search.first < SHORT_HISTORY else 1)
    found: dict[Key, Shift] = {}
    memories: list[float] = []
    # The whole comes last, since its segments tell more of how long noise lasts than it can alone.
    for dimension in sorted({key[0] for key in present}, reverse=True):
        series = {key: panel.series[key] for key in present if key[0] == dimension}
        bar = -ndtri(alarms / looks / (1 if WHOLE in series else len(present) - 1 or 1))
        usuals = _learnt(series, search, panel.calendar)
        memories += [usual.memory for usual in usuals.values()]
        if WHOLE in usuals:
            memory = max(usuals[WHOLE].memory, float(np.median(memories)))
            usuals[WHOLE] = replace(usuals[WHOLE], memory=memory)
        for key, (values, weights) in series.items():
            if key in usuals:
                found[key] = _strongest(values, weights, usuals[key], search)
            else:
                found[key] = _without_history(values, weights, search)
        high = [key for key in usuals if found[key].evidence > bar and search.direction > 0]
        doubtful = _long_tailed(high, series, usuals, search, panel.calendar)
        for key in usuals:
            abnormal = found[key].evidence > bar and doubtful.get(key, np.inf) > bar
            found[key] = replace(found[key], abnormal=bool(abnormal))
    return {key: _with_limit(found[key], panel, key, search) for key in present}


def _learnt(series: Series, search: Search, calendar: Calendar) -> dict[Key, Usual]:
    learnt = {key: u for key in series if (u := learn(*series[key], search.first, calendar))}
    return dict(zip(learnt, pooled(list(learnt.values())), strict=True))


def _long_tailed(
    keys: list[Key], series: Series, usuals: dict[Key, Usual], search: Search, calendar: Calendar
) -> dict[Key, float]:
    """The evidence for each rise, if the series has a long tail that its past has not shown."""
    if not keys:
        return {}
    offsets = {k: x for k in usuals if (x := log_offset(*series[k], search.first, usuals[k]))}
    if offsets:
        # A series with no event in its past is taken to have events like its siblings'.
        blank = [k for k, u in usuals.items() if not u.expected.any() and series[k][0].min() >= 0]
        offsets |= dict.fromkeys(blank, float(np.median(list(offsets.values()))))
    scaled = {key: (np.log1p(series[key][0] / x), series[key][1]) for key, x in offsets.items()}
    learnt = _learnt(scaled, search, calendar) if scaled.keys() & keys else {}
    return {
        key: clearest_window(*scaled[key], learnt[key], 1, search.first, search.reaches)[0]
        for key in keys
        if key in learnt
    }


def _mean(values: Floats, weights: Floats, first: int, last: int) -> float:
    within = slice(first, last + 1)
    weight = weights[within].sum()
    return float(values[within] @ weights[within] / weight) if weight else np.nan


def _strongest(values: Floats, weights: Floats, usual: Usual, search: Search) -> Shift:
    residuals = np.where(weights > 0, search.direction * (values - usual.expected), 0)
    evidence, first, last = clearest_window(
        values, weights, usual, search.direction, search.first, search.reaches
    )
    variance, room = variance_of(usual, values, weights), len(values) - search.first
    noise, opposite = variance * usual.inflation(3), usual.episodes & (residuals < 0)
    earliest, onset, latest, last = _extent(residuals, weights, first, last, noise)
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
