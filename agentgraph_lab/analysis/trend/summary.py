"""A series in a few rows: its straight stretches, its steps and its spikes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from agentgraph_lab.analysis.trend import season
from agentgraph_lab.analysis.trend.course import LEAST_POINTS, SHORTEST, Course, Term, find_course
from agentgraph_lab.analysis.trend.regression import Array, Series
from agentgraph_lab.analysis.trend.spikes import find_spikes

COLUMNS = ["part", "start", "end", "before", "after", "change", "low", "high", "p_value"]
COLUMNS += ["relative", "points", "seasonal", "rival"]
# How much better a series must fit in percentages before it is described in them.
_RELATIVE_PRICE = 4


@dataclass(frozen=True)
class Reading:
    """`course` is fitted to logarithms when `relative`."""

    course: Course
    rival: Course | None
    spikes: NDArray[np.intp]
    usual: Array
    relative: bool


def series_of(points: pd.DataFrame) -> tuple[Series, pd.DatetimeIndex]:
    """`points` has a row for every bucket, with no `adjusted` value where it is left out."""
    used = np.isfinite(points["adjusted"].to_numpy(float))
    columns = (points[name].to_numpy(float)[used] for name in ("adjusted", "weight"))
    series = Series(np.flatnonzero(used).astype(float), *columns)
    return series, pd.DatetimeIndex(points["bucket"])[used]


def summarise(points: pd.DataFrame, unit: str, alpha: float = 0.05) -> pd.DataFrame:
    """`change` is for each bucket in a stretch, and a fraction in rows that are `relative`."""
    series, times = series_of(points)
    if len(series) < LEAST_POINTS:
        return pd.DataFrame([{"part": "too_short", "points": len(series)}], columns=COLUMNS)
    positions = season.positions_of(times, unit)
    sizes = points["row_count"].to_numpy(float)[series.places.astype(int)]
    # One rare event among empty buckets is chance, however still the others are.
    rare = np.median(sizes) < 5 and (sizes == 0).any() and sizes.any()
    chance = np.abs(series.values).sum() / sizes.sum() if rare else 0
    reading = _read(series, positions, unit, alpha, chance, relative=False)
    low, high = np.quantile(series.values, [0.1, 0.9])
    if series.values.min() > 0 and high > 2 * low and reading.course.terms:
        other = _read(series, positions, unit, alpha, 0, relative=True)
        if other.course.terms and _fits_better(other.course, series):
            reading = other
    return pd.DataFrame(_rows(reading, series, times), columns=COLUMNS)


def _read(
    series: Series, positions: Array, unit: str, alpha: float, chance: float, relative: bool
) -> Reading:
    scaled = series.with_values(np.log(series.values)) if relative else series
    found = season.find_season(scaled, positions, unit)
    found = found if found and found.p_value < season.ALPHA else None
    effects = found.effects(positions) if found else np.zeros(len(series))
    kept = ~find_spikes(scaled.with_values(scaled.values - effects), alpha / 5, chance)
    columns = season.contrasts(positions[kept]) if found else np.empty((kept.sum(), 0))
    course, rival = find_course(scaled.only(kept), columns, alpha)
    if not (course.terms or found or kept.all()) and kept[SHORTEST:-SHORTEST].all():
        # Without its highest point, a brief first or last level is too short to count as one.
        whole, other = find_course(scaled, np.empty((len(scaled), 0)), alpha)
        if "step" in whole.kinds:
            course, rival, kept = whole, other, np.ones_like(kept)
    usual = np.interp(series.places, course.series.places, course.line) + effects
    return Reading(course, rival, np.flatnonzero(~kept), usual, relative)


def _fits_better(logged: Course, series: Series) -> bool:
    """Both lines are scored on the same points, and the logarithms pay for their scale."""
    values = series.values[np.isin(series.places, logged.series.places)]
    rival = find_course(logged.series.with_values(values), logged.season, 1)[0]
    return bool(logged.score + 2 * np.log(values).sum() + _RELATIVE_PRICE < rival.score)


def _rows(reading: Reading, series: Series, times: pd.DatetimeIndex) -> list[dict[str, Any]]:
    course, relative = reading.course, reading.relative
    fitted = times.delete(reading.spikes.tolist())
    line, usual = (np.exp(x) if relative else x for x in (course.line, reading.usual))

    def row(part: str, first: int, last: int, size: tuple[float, ...], p: float) -> dict[str, Any]:
        ends = {"start": fitted[first], "end": fitted[last], "before": line[first]}
        sizes = dict(
            zip(("change", "low", "high"), np.expm1(size) if relative else size, strict=True)
        )
        return {"part": part, **ends, "after": line[last], **sizes, "p_value": p}

    # With no slope found, the straight line still says how large a one the noise could hide.
    slope = Term(0, "slope")
    straight = course if course.terms else course.having(slope)
    overall = straight.slope(0) if straight.terms == (slope,) else (np.nan,) * 3
    p_value = min(map(straight.p_value, straight.terms))
    rival = reading.rival and ("step" if "step" in reading.rival.kinds else "slope")
    about = {"points": len(series), "seasonal": course.season.shape[1] > 0, "rival": rival}
    rows = [row("overall", 0, len(line) - 1, overall, p_value) | about]
    for first, last in course.stretches():
        if (step := Term(first, "step")) in course.terms:
            rows.append(row("step", first - 1, first, course.size(step), course.p_value(step)))
        size = course.slope(first)
        part = "rise" if size[1] > 0 else "fall" if size[2] < 0 else "level"
        rows.append(row(part, first, last, size, np.nan))
    rows = [found | {"relative": relative} for found in rows]
    for point in sorted(reading.spikes, key=lambda p: -abs(series.values[p] - usual[p])):
        before, after = usual[point], series.values[point]
        ends = {"start": times[point], "end": times[point], "before": before, "after": after}
        rows.append({"part": "spike", **ends, "change": after - before, "relative": False})
    return rows
