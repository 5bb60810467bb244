"""How strongly each factor goes with a metric, from sums by factor, value and stretch of time.

The one scale is the share of the metric's variation between rows that a factor accounts for,
less what as many arbitrary groups would.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.groups.group_errors import (
    ALPHA,
    FEW_ROWS,
    FEWEST_CLUSTERS,
    SUMS,
    Errors,
    completed,
    critical,
    errors_of,
    residual_squares,
)
from agentgraph_lab.analysis.groups.group_gaps import cuts_range

MISSING, RARE = "(missing)", "(rare values)"
RANKING = [
    "factor", "verdict", "strength", "p_value", "shape", "low_level", "low_value", "high_level",
    "high_value", "difference", "correlation", "slope", "slope_low", "slope_high", "overall",
    "row_count",
]  # fmt: skip
HELD = ["factor", "held", "strength", "strength_left", "vanishes", "twins", "reverses"]
# Of its own strength, what a factor may keep beside a stronger one and still be said to vanish.
VANISHED = 0.2
_COPY = 0.995
_AKIN = 0.25
# The correlation between a factor's effects alone and beside another, below which they are opposed.
_OPPOSED = -0.3


def with_levels(cells: pd.DataFrame) -> pd.DataFrame:
    """One factor's cells, with the values that have too few rows to judge taken together."""
    cells = completed(cells)
    level = cells["level"].astype(object).fillna(MISSING).astype(str)
    rows = cells["row_count"].groupby(level).transform("sum")
    least = np.clip(cells["row_count"].sum() / 25, 1, FEW_ROWS)
    cells = cells.assign(level=level.where(rows >= least, RARE))
    rare = cells["level"] == RARE
    return cells if cells.loc[rare, "row_count"].sum() >= least else cells[~rare]


def rank(cells: pd.DataFrame, named: Collection[str], akin: Collection[str]) -> pd.DataFrame:
    """A row for each factor, strongest first. `p_value` allows for the number tried.

    Those `named` in the question were not picked from the data, and count only each other.
    """
    found = []
    for factor, part in cells.groupby("factor", sort=False):
        row = _association(part, factor in named)
        if row and factor not in named and _restates(completed(part), row, factor in akin):
            row["verdict"] = "restates"
        found += [{"factor": factor, **row}] if row else []
    frame = pd.DataFrame(found, columns=RANKING)
    tried = frame["verdict"] != "restates"
    tests = np.where(frame["factor"].isin(named), len(named), max(tried.sum(), 1))
    frame["p_value"] = (frame["p_value"] * tests).clip(upper=1)
    linked = np.where(frame["p_value"] < ALPHA, "linked", "noise")
    frame["verdict"] = np.where(tried, linked, "restates")
    # The verdicts happen to sort in the order in which they matter.
    return frame.sort_values(["verdict", "strength"], ascending=[True, False], ignore_index=True)


def _association(cells: pd.DataFrame, named: bool) -> dict[str, Any] | None:
    pooled = with_levels(cells)
    if pooled["level"].nunique() < 2:
        return None
    errors = errors_of(pooled, "level")
    sums, whole = errors.sums, completed(cells)[SUMS].sum()
    if len(sums) < 2 or sums["row_count"].sum() <= len(sums) or not _variation(sums):
        return None
    strength, p_value = _between_levels(errors)
    line = _line(completed(cells)) if "x" in cells and cells["x"].notna().any() else {}
    if line:
        strength = max(strength, line.pop("strength"))
        straight = line.pop("p_value")
        # A few far-out rows can make a line of nothing, so only a named factor is tested so.
        p_value = 2 * min(p_value, straight) if named else p_value
    return {
        "strength": strength,
        "p_value": p_value,
        **_ends(errors, pooled),
        **line,
        "overall": whole["total"] / whole["weight"],
        "row_count": int(whole["row_count"]),
    }


def _variation(sums: pd.DataFrame) -> float:
    """The rows' weighted squares about the overall value."""
    whole = sums[SUMS].sum().to_frame().T
    spread = residual_squares(whole)[0]
    if spread <= 1e-12 * whole["squares"].iloc[0]:
        return 0
    return float(spread * whole["weight"].iloc[0] / whole["weight_squares"].iloc[0])


def _between_levels(errors: Errors) -> tuple[float, float]:
    """The strength, and the larger of the p-values by rows and by clusters."""
    from scipy.special import fdtrc

    sums = errors.sums
    weight, rows, count = sums["weight"].to_numpy(), sums["row_count"].sum(), len(sums)
    share = weight / weight.sum()
    between = weight @ (errors.values - share @ errors.values) ** 2
    by_chance = (weight * (1 - share)) @ errors.variances
    p_value = fdtrc(count - 1, rows - count, between / by_chance) if by_chance else 0.0
    clusters = share @ errors.clusters
    if errors.swings.shape[1] >= FEWEST_CLUSTERS and clusters >= 2:
        # Rao and Scott's correction, with Satterthwaite's degrees of freedom.
        swings = np.sqrt(weight)[:, None] * (errors.swings - share @ errors.swings)
        covariance = swings @ swings.T
        if (expected := np.trace(covariance)) > 0:
            freedom = expected**2 / (covariance**2).sum()
            p_value = max(p_value, fdtrc(freedom, freedom * (clusters - 1), between / expected))
    variation = _variation(sums)
    unexplained = max(variation - between, 0) / variation
    return max(0.0, 1 - unexplained * (rows - 1) / (rows - count)), float(p_value)


def level_values(cells: pd.DataFrame) -> pd.DataFrame:
    """The metric at each value of one factor: in order for a number, else highest first."""
    pooled = with_levels(cells)
    return _level_values(errors_of(pooled, "level"), pooled)


def _level_values(errors: Errors, cells: pd.DataFrame) -> pd.DataFrame:
    frame = errors.sums[["row_count"]].assign(value=errors.values)
    frame["margin"] = [errors.margin(own) for own in np.eye(len(frame))]
    if "x_low" not in cells or cells["x_low"].isna().all():
        return frame.sort_values("value", ascending=False)
    starts = cells["x_low"].astype(float).groupby(cells["level"]).min().drop(RARE, errors="ignore")
    return frame.assign(start=starts).sort_values("start")


def _ends(errors: Errors, cells: pd.DataFrame) -> dict[str, Any]:
    """The values at which the metric is most surely lowest and highest, and the shape between."""
    levels = _level_values(errors, cells)
    real = levels.drop(RARE, errors="ignore")
    real = real if len(real) > 1 else levels
    shape, margin = "levels", real["margin"].fillna(0)
    low, high = str((real["value"] + margin).idxmin()), str((real["value"] - margin).idxmax())
    if real["value"][low] >= real["value"][high]:
        low, high = str(real["value"].idxmin()), str(real["value"].idxmax())
    if "start" in real and len(ordered := real.dropna(subset="start")) > 1:
        values = ordered["value"].to_numpy()
        rise = values[-1] - values[0]
        # A wobble on the way does not undo a direction.
        steady = np.abs(np.diff(values)).sum() <= 1.3 * abs(rise)
        if steady and 2 * abs(rise) >= real["value"][high] - real["value"][low]:
            shape = "rises" if rise > 0 else "falls"
            low, high = ordered.index[[0, -1] if rise > 0 else [-1, 0]]
    lowest, highest = real["value"][low], real["value"][high]
    ends = {"low_level": low, "low_value": lowest, "high_level": high, "high_value": highest}
    return {"shape": shape, **ends, "difference": highest - lowest}


def _line(cells: pd.DataFrame) -> dict[str, float]:
    """Pearson's correlation and the least-squares slope, over rows that have both numbers."""
    from scipy.special import stdtr

    known = cells[cells["level"].notna()]
    names = ["row_count", "total", "squares", "x", "x_squares", "x_products"]
    buckets = known.get("bucket", pd.Series(0, known.index))
    parts = known[names].astype(float).groupby(buckets, dropna=False).sum()
    n, y, yy, x, xx, xy = parts.sum()
    if n < 4 or (sxx := xx - x * x / n) <= 0 or (syy := yy - y * y / n) <= 0:
        return {}
    sxy, mean_x, mean_y = xy - x * y / n, x / n, y / n
    slope, correlation = sxy / sxx, float(np.clip(sxy / np.sqrt(sxx * syy), -1, 1))
    errors = [(np.sqrt(syy * (1 - correlation**2) / (n - 2) / sxx), n - 2)]
    if len(parts) >= FEWEST_CLUSTERS:
        rows, ys, _, xs, xxs, xys = parts.to_numpy().T
        cross = xys - mean_x * ys - mean_y * xs + rows * mean_x * mean_y
        scores = cross - slope * (xxs - 2 * mean_x * xs + rows * mean_x**2)
        freedom = len(parts) - 1
        errors.append((np.sqrt(scores @ scores * len(parts) / freedom) / sxx, freedom))
    margin = max(critical(freedom) * error for error, freedom in errors)
    return {
        "strength": 1 - (1 - correlation**2) * (n - 1) / (n - 2),
        "p_value": max(2 * stdtr(f, -abs(slope) / error) if error else 0.0 for error, f in errors),
        "correlation": correlation,
        "slope": slope,
        "slope_low": slope - margin,
        "slope_high": slope + margin,
    }


def _restates(cells: pd.DataFrame, row: dict[str, Any], akin: bool) -> bool:
    """Whether the factor is the metric in another form, or only known once the metric is."""
    if abs(row.get("correlation", 0)) >= _COPY or (akin and row["strength"] >= _AKIN):
        return True
    if "low" not in cells or cells["row_count"].sum() < FEW_ROWS:
        return False
    if "x_low_true" not in cells:
        return cuts_range(cells)
    only_then = MISSING in (row["low_level"], row["high_level"]) and row["strength"] >= 0.5
    true, false = (
        cells[[f"x_low_{side}", f"x_high_{side}"]].astype(float) for side in ("true", "false")
    )
    threshold = true.min().min() > false.max().max() or false.min().min() > true.max().max()
    return bool(only_then or threshold or row["strength"] >= _COPY)


def held_fixed(cells: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    """What each factor keeps of its strength beside each stronger one that itself stands.

    Of `twins`, either would vanish beside the other. A link `reverses` when it runs the other way
    among rows that are alike in the stronger factor, as in Simpson's paradox.
    """
    found, gone = [], set()
    pairs = dict(iter(completed(cells).groupby(["factor", "held"])))
    for place, factor in enumerate(order):
        for held in order[:place]:
            if held not in gone and (factor, held) in pairs:
                cells = pairs[factor, held]
                alone, left, agreement = _partial(cells, "level", "held_level")
                held_alone, held_left, _ = _partial(cells, "held_level", "level")
                vanishes = alone > 0 and left < VANISHED * alone
                twins = vanishes and held_left < VANISHED * held_alone
                reverses = left > 0 and not vanishes and agreement < _OPPOSED
                found.append((factor, held, alone, left, vanishes, twins, reverses))
                gone |= {factor} if vanishes else set()
    return pd.DataFrame(found, columns=HELD)


def _partial(cells: pd.DataFrame, own: str, fixed: str) -> tuple[float, float, float]:
    """A factor's strength alone, and what it adds to the held one in a two-way additive model.

    Last is how far the effects of its values agree between the two, from -1 to 1.
    """
    keys = [pd.factorize(cells[name], use_na_sentinel=False)[0] for name in (fixed, own)]
    weight, total = (
        cells[name].groupby(keys).sum().unstack(fill_value=0).to_numpy()
        for name in ("weight", "total")
    )
    variation, rows = _variation(cells), cells["row_count"].sum()

    def added(weight: Any, total: Any) -> tuple[float, Any]:
        held = np.maximum(weight.sum(1), 1e-300)
        information = np.diag(weight.sum(0)) - weight.T @ (weight / held[:, None])
        scores = total.sum(0) - weight.T @ (total.sum(1) / held)
        sizes, directions = np.linalg.eigh(information)
        free = sizes > 1e-9 * weight.sum()
        effects = directions[:, free] @ ((directions.T @ scores)[free] / sizes[free])
        gain = effects @ scores
        held_gain = (total.sum(1) ** 2 / held).sum() - total.sum() ** 2 / held.sum()
        noise = max(variation - held_gain - gain, 0) / max(rows - len(held) - free.sum(), 1)
        return float(max(gain - free.sum() * noise, 0) / variation) if variation else 0.0, effects

    alone, plain = added(weight.sum(0, keepdims=True), total.sum(0, keepdims=True))
    left, adjusted = added(weight, total)
    if not (alone and left):
        return alone, left, 0.0
    spread = np.cov(plain, adjusted, aweights=np.abs(weight.sum(0)), ddof=0)
    return alone, left, float(spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1]))
