"""Which daily series move ahead of which."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import ndtri

MOST_LAG = 14
FEWEST_DAYS = 60
_MEMORY = 7
_DENSE = 0.6
_FALSE_ALARMS = 0.01
_WEAKEST = 0.2


@dataclass(frozen=True)
class Precedence:
    first: str
    then: str
    days: int
    correlation: float


def precedences(daily: pd.DataFrame) -> list[Precedence]:
    """The strongest first. `daily` has one row for every day, and NaN where a value is unknown.

    Only surprises are compared, since a shared trend or week makes any two series correlate.
    """
    known = {name: series for name, series in daily.items() if _is_daily(series)}
    ranks = pd.DataFrame({name: _surprises(series) for name, series in known.items()}).rank()
    scores = ((ranks - ranks.mean()) / ranks.std()).to_numpy()
    present, filled, count = np.isfinite(scores) * 1.0, np.nan_to_num(scores), ranks.shape[1]
    if count < 2:
        return []
    ends = [(slice(len(filled) - lag), slice(lag, None)) for lag in range(MOST_LAG + 1)]
    days = np.array([present[a].T @ present[b] for a, b in ends])
    linked = np.array([filled[a].T @ filled[b] for a, b in ends]) / np.maximum(days, 1)
    bar = -ndtri(_FALSE_ALARMS / (2 * MOST_LAG * count * (count - 1)))
    found = []
    for first, then in permutations(range(count), 2):
        lag = int(np.abs(linked[:, first, then]).argmax())
        value, pairs = float(linked[lag, first, then]), days[lag, first, then]
        is_sure = pairs >= FEWEST_DAYS / 2 and abs(value) * np.sqrt(pairs) > bar
        if lag and is_sure and abs(value) >= max(_WEAKEST, np.abs(linked[:, then, first]).max()):
            found.append(
                Precedence(str(ranks.columns[first]), str(ranks.columns[then]), lag, value)
            )
    return sorted(found, key=lambda precedence: -abs(precedence.correlation))


def _is_daily(series: "pd.Series[float]") -> bool:
    """With long gaps, the rhythm in which values come would pass for a lag."""
    days = np.flatnonzero(series.notna())
    is_dense = len(days) >= FEWEST_DAYS and len(days) >= _DENSE * (np.ptp(days) + 1)
    return bool(is_dense and series.nunique() > 2)


def _surprises(series: "pd.Series[float]") -> "pd.Series[float]":
    """What neither the weekday nor the week before would have predicted."""
    values = series.rank()
    values -= values.groupby(np.arange(len(values)) % 7).transform("mean")
    past = np.column_stack([values.shift(lag).fillna(0) for lag in range(1, _MEMORY + 1)])
    usable = values.notna().to_numpy()
    weights = np.linalg.lstsq(past[usable], values.to_numpy()[usable])[0]
    surprises: pd.Series[float] = (values - past @ weights).round(9)
    return surprises
