"""Whether a series repeats itself over the day, the week or the year."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.trend.regression import (
    Array,
    Fit,
    Series,
    best_addition,
    robust_spread,
)

Cycle = Literal["day", "week", "year"]
# How often a cycle must have come round before it is tested.
LEAST_CYCLES: dict[Cycle, int] = {"day": 3, "week": 3, "year": 2}
# The cycle that buckets of each size show.
CYCLE_OF: dict[str, Cycle] = {
    "hour": "day",
    "day": "week",
    "week": "year",
    "month": "year",
    "quarter": "year",
}
ALPHA = 0.01
_MOST_KNOTS = 12


@dataclass(frozen=True)
class Season:
    """`levels` is the usual value at each of `positions`, with the trend taken out."""

    positions: Array
    levels: Array
    cycles: int
    p_value: float

    def effects(self, positions: Array) -> Array:
        found: Array = np.interp(positions, self.positions, self.levels - self.levels.mean())
        return found


def positions_of(times: pd.DatetimeIndex, unit: str) -> Array:
    """The hour, the weekday from 0, or the month of each bucket."""
    if unit not in CYCLE_OF:
        return np.zeros(len(times))
    middles = times + pd.Timedelta(days=3 * (unit == "week"))
    found = {"day": times.hour, "week": times.day_of_week, "year": middles.month}[CYCLE_OF[unit]]
    return np.asarray(found, dtype=float)


def contrasts(positions: Array) -> Array:
    """Columns for all positions but the last, coded so that their effects add up to 0."""
    members = (positions[:, None] == np.unique(positions)).astype(float)
    coded: Array = members[:, :-1] - members[:, -1:]
    return coded


def find_season(series: Series, positions: Array, unit: str) -> Season | None:
    """`None` when the series spans too few cycles to tell."""
    known, counts = np.unique(positions, return_counts=True)
    if len(known) < 2:
        return None
    cycles = int(np.median(counts) / (4.3 if unit == "week" else 1))
    if cycles < LEAST_CYCLES[CYCLE_OF[unit]]:
        return None
    time = (series.places - series.places[0]) / np.ptp(series.places)
    knots = np.quantile(time, np.linspace(0, 1, min(cycles // 3, _MOST_KNOTS) + 2)[:-1])
    trend = np.maximum(time[:, None] - knots, 0)
    design = np.column_stack([np.ones(len(time)), contrasts(positions), trend - trend.mean(axis=0)])
    if len(series) - design.shape[1] < 4 or np.linalg.matrix_rank(design) < design.shape[1]:
        return None
    effects = slice(1, len(known))
    rival = _with_step(series, np.delete(design, effects, axis=1))
    design = _with_step(series, design)
    fit = Fit(series, design)
    # Taming protects the test. The levels are those of the values as they are.
    p_value = (Fit(_tamed(series, design), design) if cycles > 3 else fit).p_value(effects)
    # In few cycles, a step is also a slope plus a sawtooth.
    if cycles <= 3 and Fit(series, rival).deviance < fit.deviance + 2 * len(known):
        p_value = 1
    found = fit.coefficients[effects]
    return Season(known, fit.coefficients[0] + np.append(found, -found.sum()), cycles, p_value)


def _with_step(series: Series, design: Array) -> Array:
    """A plain step in level would hide a season, so it joins the trend."""
    starts = series.places[2 : -1 : 1 + len(series) // 100]
    steps = (series.places[:, None] >= starts).astype(float)
    # Beside a season, some steps rest on one point alone, and would only soak up a spike.
    best = best_addition(series, design, steps, least=1)
    if best is None:
        return design
    wider = np.column_stack([design, steps[:, best] - steps[:, best].mean()])
    return wider if Fit(series, wider).p_value(slice(-1, None)) < 0.01 / len(starts) else design


def _tamed(series: Series, design: Array) -> Series:
    """With wild points pulled in. Among mostly equal values, the others are all there is."""
    values = series.values
    if (values == np.median(values)).mean() > 0.5:
        return series
    for _ in range(4):
        fitted = design @ np.linalg.lstsq(design, values)[0]
        limit = 4 * robust_spread(series.values - fitted)
        values = fitted + np.clip(series.values - fitted, -limit, limit) if limit else values
    return series.with_values(values)
