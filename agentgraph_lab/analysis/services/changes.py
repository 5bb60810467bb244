"""How far each series is from its normal period, in the direction that harms."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from agentgraph_lab.analysis.services.kinds import meaning

Floats = NDArray[np.float64]

# A score counts spreads of the normal period. From here a series is worth following.
SUSPICIOUS = 2.0
# From here it is unusual, if the normal period had so high a level for at most RARE of its time.
UNUSUAL = 4.0
RARE = 0.02
# However steady a series was, its spread is this much of its level, or of all requests.
LEAST_SPREAD = 0.05
LEAST_SPREAD_OF_ERRORS = 0.001
COLUMNS = (
    *("service", "metric", "verdict", "normal", "during", "score", "began"),
    *("just_before", "lowest", "normal_samples", "samples"),
)


@dataclass(frozen=True)
class Grid:
    """A row for each series, and a column for each time. `slots` counts steps from the origin."""

    series: pd.DataFrame
    slots: NDArray[np.int64]
    times: NDArray[np.datetime64]
    values: Floats

    @property
    def signs(self) -> Floats:
        return np.array([meaning(name).sign for name in self.series["metric"]], dtype=float)


def on_grid(samples: pd.DataFrame, origin: datetime, step: float) -> Grid:
    """Slot 0 ends at the origin. Several values in a slot, as of replicas, give their mean."""
    samples = samples[np.isfinite(samples["value"].to_numpy(float, na_value=np.nan))]
    samples = samples.dropna(subset=["time", "service", "metric"])
    services, service_names = pd.factorize(samples["service"], sort=True)
    metrics, metric_names = pd.factorize(samples["metric"], sort=True)
    width = max(len(metric_names), 1)
    rows, pairs = pd.factorize(services * width + metrics, sort=True)
    moments, times = pd.factorize(samples["time"].to_numpy("datetime64[ms]"), sort=True)
    offsets = (times - np.datetime64(origin, "ms")) / np.timedelta64(1, "s")
    slots, first, column_of = np.unique(
        np.ceil(offsets / step).astype(np.int64), return_index=True, return_inverse=True
    )
    cells, size = rows * len(slots) + column_of[moments], len(pairs) * len(slots)
    sums = np.bincount(cells, samples["value"].to_numpy(float), size)
    counts = np.bincount(cells, minlength=size)
    values = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    values = values.reshape(len(pairs), len(slots))
    names = {"service": service_names[pairs // width], "metric": metric_names[pairs % width]}
    series = pd.DataFrame(names).astype(str)
    for row in np.flatnonzero(series["metric"].str.contains(r"(?i)(?:total|count|sum)$")):
        values[row] = _as_rate(values[row], slots * step)
    return Grid(series, slots, times[first], values)


def _as_rate(values: Floats, seconds: NDArray[np.float64]) -> Floats:
    """A counter only grows, but for a restart. Any other series stays as it is."""
    known = np.flatnonzero(~np.isnan(values))
    gains = np.diff(values[known])
    falls = gains < 0
    is_restart = values[known][1:][falls] < values[known][:-1][falls] / 2
    if (gains > 0).sum() < max(5, 20 * falls.sum()) or not is_restart.all():
        return values
    rates = np.full_like(values, np.nan)
    rates[known[1:]] = np.where(falls, np.nan, gains) / np.diff(seconds[known])
    return rates


def ranked_value(ordered: Floats, places: NDArray[np.int64]) -> Floats:
    """One value of each sorted row."""
    if not ordered.shape[1]:
        return np.full(len(ordered), np.nan)
    return ordered[np.arange(len(ordered)), np.clip(places, 0, ordered.shape[1] - 1)]


def usual(values: Floats, metrics: pd.Series) -> tuple[Floats, Floats]:
    """The median and the spread of each row, whose values rise with harm."""
    ordered, count = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1)

    def quantile(share: float) -> Floats:
        place = (count - 1) * share
        below, above = (ranked_value(ordered, f(place).astype(int)) for f in (np.floor, np.ceil))
        return np.asarray(below + (above - below) * (place % 1))

    middle = quantile(0.5)
    # Neither half is moved by earlier incidents in the normal period, unless they fill a fifth.
    spread = np.maximum(quantile(0.8) - middle, (quantile(0.8) - quantile(0.2)) / 2) / 0.84
    meanings = [meaning(name) for name in metrics]
    of_requests = np.array([m.kind == "errors" and m.share for m in meanings], dtype=bool)
    is_percent = metrics.str.contains(r"(?i)%|percent|pct").to_numpy(bool) | (np.abs(middle) > 1)
    least = np.where(
        of_requests,
        LEAST_SPREAD_OF_ERRORS * np.where(is_percent, 100, 1),
        LEAST_SPREAD * np.abs(middle),
    )
    # A few samples understate it.
    return middle, np.maximum(spread, least) * (1 + 2 / np.maximum(count, 1))


def compare(grid: Grid, in_normal: NDArray[np.bool_], in_period: NDArray[np.bool_]) -> pd.DataFrame:
    """A row for each series. `during` is the level that it held for a third of the period.

    So one stray sample is no incident, and a fault need not fill the period.
    """
    signs = grid.signs
    harm = grid.values * signs[:, None]
    normal, period = harm[:, in_normal], harm[:, in_period]
    middle, spread = usual(normal, grid.series["metric"])
    known, count = (~np.isnan(normal)).sum(axis=1), (~np.isnan(period)).sum(axis=1)
    held = np.minimum(count, np.maximum(2, -(-count // 3)))
    ordered = np.sort(period, axis=1)
    during = ranked_value(ordered, count - held)
    change = during - middle
    with np.errstate(divide="ignore", invalid="ignore"):
        # A series that was always zero has no spread of its own.
        score = np.where(change == 0, 0, change / np.where(spread > 0, spread, np.abs(change) / 10))
    first = int(np.argmax(in_period)) if in_period.any() else harm.shape[1]
    began = _beginnings(harm, (middle + during) / 2, first)
    earlier = np.flatnonzero(in_normal)[None, :] < began[:, None]
    earlier |= np.flatnonzero(in_normal)[None, :] > first
    as_high = (normal >= (middle + 0.8 * change)[:, None]) & earlier
    # One earlier incident does not make the next one normal.
    episodes = (np.diff(as_high.astype(int), axis=1, prepend=0) == 1).sum(axis=1)
    is_rare = (as_high.sum(axis=1) <= RARE * known) | ((episodes == 1) & (score >= 2 * UNUSUAL))
    is_rare &= (count > 1) | (in_period.sum() == 1)
    verdict = np.select(
        [np.isnan(score), (score >= UNUSUAL) & is_rare, score >= SUSPICIOUS],
        ["unknown", "unusual", "raised"],
        "normal",
    )
    times = np.append(grid.times, np.datetime64("NaT", "ms"))
    just_before = harm[:, first - 1] if first else np.full(len(harm), np.nan)
    figures = {
        "verdict": verdict,
        "normal": middle * signs + 0.0,
        "during": during * signs + 0.0,
        "score": score,
        "began": times[np.where(score >= SUSPICIOUS, began, -1)],
        "just_before": just_before * signs + 0.0,
        "lowest": ranked_value(ordered, held - 1) * signs + 0.0,
        "normal_samples": known,
        "samples": count,
    }
    return grid.series.assign(**figures)[list(COLUMNS)]


def _beginnings(harm: Floats, halfway: Floats, first: int) -> NDArray[np.int64]:
    """The column in which each row passed `halfway`, which may be before the period's `first`."""
    if first >= harm.shape[1]:
        return np.full(len(harm), first)
    high, columns = harm >= halfway[:, None], np.arange(harm.shape[1])
    entered = first + np.argmax(high[:, first:], axis=1)
    low = (harm < halfway[:, None]) & (columns[None, :] < entered[:, None])
    last_low = np.where(low, columns, -1).max(axis=1)
    return np.asarray(np.argmax(high & (columns[None, :] > last_low[:, None]), axis=1))


def changes(
    samples: pd.DataFrame,
    period: tuple[datetime, datetime],
    baseline: tuple[datetime, datetime],
    step: float,
) -> pd.DataFrame:
    """The period takes in the last sample before its start, which may already cover it."""
    grid = on_grid(samples, period[0], step)
    end, normal_from, normal_until = (np.datetime64(t, "ms") for t in (period[1], *baseline))
    in_period = (grid.slots >= 0) & (grid.times < end)
    in_normal = (grid.times >= normal_from) & (grid.times < normal_until) & ~in_period
    return compare(grid, in_normal, in_period)
