"""Groups' values, and how far they could be off, from sums by group and stretch of time.

Rows of one day move together, so an interval is the wider of two: one that takes rows as
independent, and one that takes only the stretches of time as independent.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ALPHA = 0.05
FEWEST_CLUSTERS = 5
# A group with fewer rows cannot be trusted to show its own spread.
FEW_ROWS = 30
SUMS = ["row_count", "total", "weight", "squares", "products", "weight_squares"]
Floats = NDArray[np.float64]
# `share` is a mean of 0 and 1, `counts` a ratio of counted things, `panel` a total of totals.
Kind = Literal["mean", "share", "counts", "total", "distinct", "panel"]


def completed(cells: pd.DataFrame) -> pd.DataFrame:
    """Every one of `SUMS`, for cells that hold rows. A count and a mean are ratios too."""
    cells = cells[cells["row_count"] > 0]
    rows = cells["row_count"]
    total = cells.get("total", rows)
    usual = {
        "total": rows,
        "weight": rows,
        "squares": rows,
        "products": total,
        "weight_squares": rows,
    }
    filled = cells.assign(**{name: value for name, value in usual.items() if name not in cells})
    return filled.assign(**{name: filled[name].astype(float).fillna(0) for name in SUMS})


def residual_squares(sums: pd.DataFrame) -> Floats:
    """Of each group's rows about its own value."""
    value = sums["total"] / sums["weight"]
    spread = sums["squares"] - 2 * value * sums["products"] + value**2 * sums["weight_squares"]
    return np.asarray(spread.clip(lower=0), float)


def critical(freedom: float, tests: int = 1) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(max(freedom, 1), 1 - ALPHA / 2 / tests))


@dataclass(frozen=True)
class Errors:
    """`swings` has what each cluster adds to each group's error, a row for each group."""

    sums: pd.DataFrame
    values: Floats
    variances: Floats
    freedom: Floats
    swings: Floats
    clusters: Floats

    def is_clustered(self, contrast: Floats) -> bool:
        return self._clusters(contrast) >= FEWEST_CLUSTERS

    def row_error(self, contrast: Floats) -> float:
        used = contrast != 0
        return float(np.sqrt(contrast[used] ** 2 @ self.variances[used]))

    def margin(self, contrast: Floats, tests: int = 1) -> float:
        """Half the interval of a weighted sum of the values, when so many are looked at."""
        used = contrast != 0
        parts = contrast[used] ** 2 * self.variances[used]
        # Welch's degrees of freedom.
        freedom = parts.sum() ** 2 / (parts**2 / self.freedom[used]).sum() if parts.sum() else 1
        margin = critical(freedom, tests) * self.row_error(contrast)
        if not self.is_clustered(contrast):
            return margin
        error = float(np.linalg.norm(contrast @ self.swings))
        return float(np.fmax(margin, critical(self._clusters(contrast) - 1, tests) * error))

    def _clusters(self, contrast: Floats) -> float:
        """Those of the groups that weigh most in the contrast."""
        return float(self.clusters[np.abs(contrast) >= np.abs(contrast).max() / 2].min())


def errors_of(cells: pd.DataFrame, key: str, kind: Kind = "mean") -> Errors:
    cells = completed(cells)
    sums = cells.groupby(key, sort=False)[SUMS].sum()
    additive = kind in ("total", "distinct", "panel")
    sums = sums if additive else sums[sums["weight"] > 0]
    buckets = pd.factorize(cells["bucket"], use_na_sentinel=False)[0] if "bucket" in cells else 0
    by_time = cells.assign(bucket=buckets).groupby([key, "bucket"])[["total", "weight"]].sum()
    totals, weights = (
        by_time[name].unstack(fill_value=0).reindex(sums.index).to_numpy(float)
        for name in ("total", "weight")
    )
    if additive:
        return _of_totals(sums, totals, kind)
    weight = sums["weight"].to_numpy()
    values = sums["total"].to_numpy() / weight
    leverage = weights / weight[:, None]
    # A cluster pulls its group's value towards itself, which makes its residual too small.
    swings = (totals - values[:, None] * weights) / np.sqrt(np.clip(1 - leverage, 1e-9, None))
    variances, freedom = _row_variances(sums, values, kind)
    return Errors(
        sums, values, variances, freedom, swings / weight[:, None], 1 / (leverage**2).sum(1)
    )


def _row_variances(sums: pd.DataFrame, values: Floats, kind: Kind) -> tuple[Floats, Floats]:
    rows, weight = sums["row_count"].to_numpy(), sums["weight"].to_numpy()
    squares, spread = sums["weight_squares"].to_numpy(), residual_squares(sums)
    variances = spread / weight**2 * rows / np.where(rows > 1, rows - 1, np.nan)
    freedom = np.maximum(rows - 1, 1)
    if kind in ("share", "counts") and ((values >= 0) & (values <= 1)).all():
        # Agresti and Caffo's two added rows keep a rate of 0 from looking certain.
        rate = (values * weight + 1) / (weight + 2)
        binomial = rate * (1 - rate) / (weight + 2)
        rules = (kind == "share") | ~(variances > binomial)
        return np.where(rules, binomial, variances), np.where(rules, weight + 1, freedom)
    if (spare := rows.sum() - len(rows)) > 0:
        pooled = spread.sum() / squares.sum() * rows.sum() / spare * squares / weight**2
        variances = np.where(
            (rows < FEW_ROWS) | (len(rows) > 2), np.fmax(variances, pooled), variances
        )
    return variances, freedom


def _of_totals(sums: pd.DataFrame, totals: Floats, kind: Kind) -> Errors:
    count = totals.shape[1]
    swings = (totals - totals.mean(1, keepdims=True)) * np.sqrt(count / max(count - 1, 1))
    values, rows = sums["total"].to_numpy(), sums["row_count"].to_numpy()
    values = values.round() if kind == "distinct" else values
    # Events arrive by chance, so their number varies too. A panel's rows are there by design.
    variances = values if kind == "distinct" else sums["squares"].to_numpy()
    if kind == "panel":
        variances = np.full(len(values), np.nan)
    return Errors(sums, values, variances, rows, swings, np.full(len(values), float(count)))
