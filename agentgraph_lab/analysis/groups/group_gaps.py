"""The gaps between groups, as they stand and with a third column held fixed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.groups.group_errors import (
    SUMS,
    Errors,
    Floats,
    completed,
    critical,
    residual_squares,
)

# Below this share of a group in values that both have, little is left to compare like with like.
LEAST_OVERLAP = 0.3
LEAST_SHIFT = 0.3
ADJUSTED = [
    "factor", "verdict", "gap", "adjusted", "low", "high", "from_mix", "overlap",
    "level", "share", "other_share",
]  # fmt: skip


def gaps(errors: Errors, order: Sequence[str], additive: bool) -> pd.DataFrame:
    """Each group's value, and its difference from the others, with 95% intervals.

    With more than two groups the differences' intervals hold for all of them at once.
    """
    count = len(errors.values)
    tests = count if count > 2 else 1
    weights = np.ones(count) if additive else errors.sums["weight"].to_numpy()
    rows = []
    for own, side, value in zip(np.eye(count), errors.sums.index, errors.values, strict=True):
        others = weights * (1 - own) / (weights @ (1 - own))
        contrast, other = own - others, float(others @ errors.values)
        margin, gap_margin = errors.margin(own), errors.margin(contrast, tests)
        rows.append(
            {
                "side": side,
                "row_count": int(own @ errors.sums["row_count"]),
                "value": value,
                "low": value - margin,
                "high": value + margin,
                "others": other,
                "difference": value - other,
                "difference_low": value - other - gap_margin,
                "difference_high": value - other + gap_margin,
                "clear": abs(value - other) > gap_margin + 1e-12 * abs(value),
                "by_time": errors.is_clustered(contrast),
            }
        )
    return in_order(pd.DataFrame(rows), order)


def in_order(groups: pd.DataFrame, order: Sequence[str]) -> pd.DataFrame:
    """Two named groups as they were named, and otherwise the highest first."""
    if len(order) == 2:
        places = {side: place for place, side in enumerate(order)}
        return groups.sort_values("side", key=lambda s: s.map(places), ignore_index=True)
    return groups.sort_values(["value", "side"], ascending=[False, True], ignore_index=True)


def rank_margins(errors: Errors, fraction: float) -> Floats:
    """How far the share of rows below each group's quantile could be off (Woodruff's method)."""
    floor = 1.96 * np.sqrt(fraction * (1 - fraction) / errors.sums["row_count"].to_numpy())
    return np.fmax(floor, [errors.margin(own) for own in np.eye(len(floor))])


def of_quantiles(shares: Errors, bounds: pd.DataFrame, fraction: float) -> Errors:
    """Errors in the share of rows below a quantile, turned into the quantile's own unit."""
    bounds = bounds.set_index("side").reindex(shares.sums.index).astype(float)
    # The longer arm, since tied values make a quantile move in steps.
    reach = np.maximum(bounds["high"] - bounds["value"], bounds["value"] - bounds["low"])
    slope = np.asarray(reach) / rank_margins(shares, fraction)
    rows = shares.sums["row_count"].to_numpy()
    variances = np.where(rows > 2, slope**2 * fraction * (1 - fraction) / rows, np.nan)
    values, swings = bounds["value"].to_numpy(), shares.swings * slope[:, None]
    return replace(shares, values=values, variances=variances, swings=swings)


def adjusted_gaps(cells: pd.DataFrame, side: str, margin: float) -> pd.DataFrame:
    """The gap between `side` and the others within the values of each factor, largest shift first.

    `margin` is that of the plain gap. Where it is wider than rows alone make it, so are these.
    """
    cells = completed(cells.assign(own=cells["side"] == side))
    factors = cells.groupby("factor", sort=False)
    found = [
        {"factor": factor, **row}
        for factor, part in factors
        if (row := _adjusted(part, margin, factors.ngroups))
    ]
    frame = pd.DataFrame(found, columns=ADJUSTED)
    order = pd.DataFrame({"idle": frame["verdict"] == "holds", "size": -frame["from_mix"].abs()})
    return frame.loc[order.sort_values(["idle", "size"]).index].reset_index(drop=True)


def _adjusted(cells: pd.DataFrame, margin: float, tests: int) -> dict[str, object] | None:
    own, other = (
        cells[cells["own"] == flag].groupby("level", dropna=False)[SUMS].sum().query("weight > 0")
        for flag in (True, False)
    )
    shared = own.index.intersection(other.index)
    if len(shared) < 2 or cuts_range(cells):
        return None
    a, b = own.loc[shared], other.loc[shared]
    overlap = min(
        a["weight"].sum() / own["weight"].sum(), b["weight"].sum() / other["weight"].sum()
    )
    freedom = a["row_count"].sum() + b["row_count"].sum() - 2 * len(shared)
    if overlap < LEAST_OVERLAP:
        return None
    whole = pd.DataFrame([own.sum(), other.sum()])
    gap = float(np.subtract(*whole["total"] / whole["weight"]))
    # Mantel and Haenszel's weights: a value counts as far as both groups have rows in it.
    weights = a["weight"] * b["weight"] / (a["weight"] + b["weight"])
    weights /= weights.sum()
    adjusted = float(weights @ (a["total"] / a["weight"] - b["total"] / b["weight"]))

    plain = np.sqrt((residual_squares(whole) / whole["weight"] ** 2).sum())
    widening = max(1, margin / (1.96 * plain)) if plain else 1
    variance = sum(
        residual_squares(s).sum()
        / s["weight_squares"].sum()
        * (weights**2 @ (s["weight_squares"] / s["weight"] ** 2))
        for s in (a, b)
    )
    rows = freedom + 2 * len(shared)
    error = widening * np.sqrt(variance * rows / freedom) if freedom > 0 else np.nan
    reach = critical(freedom) * error

    both = own.add(other, fill_value=0)
    apart = both["total"] / both["weight"] - both["total"].sum() / both["weight"].sum()
    # What the shift would be if rows fell into the two groups by chance.
    between = (both["weight"] @ apart**2) / both["weight"].sum()
    chance = np.sqrt(
        between * (1 / whole["row_count"]).sum()
        + max(0, np.nan_to_num(error / widening) ** 2 - plain**2)
    )
    shifted = abs(gap - adjusted) > critical(rows, tests) * chance
    shares = [
        (s["weight"] / s["weight"].sum()).reindex(both.index, fill_value=0) for s in (own, other)
    ]
    leading = int(np.argmax((shares[0] - shares[1]) * apart * np.sign(gap - adjusted)))
    clear = abs(adjusted) > critical(freedom, tests) * error
    return {
        "verdict": _verdict(gap, adjusted, abs(gap) > margin, clear) if shifted else "holds",
        "gap": gap,
        "adjusted": adjusted,
        "low": adjusted - reach,
        "high": adjusted + reach,
        "from_mix": gap - adjusted,
        "overlap": overlap,
        "level": both.index[leading],
        "share": shares[0].iloc[leading],
        "other_share": shares[1].iloc[leading],
    }


def _verdict(gap: float, adjusted: float, was_clear: bool, is_clear: bool) -> str:
    if not was_clear:
        return "hides" if is_clear else "holds"
    if is_clear and gap * adjusted < 0:
        return "reverses"
    return "explains" if (gap - adjusted) / gap >= LEAST_SHIFT else "holds"


def cuts_range(cells: pd.DataFrame) -> bool:
    """Whether the values cut the metric's range into pieces, as a `late` flag does a delay's."""
    if "low" not in cells:
        return False
    ranges = cells.groupby("level", dropna=False).agg(low=("low", "min"), high=("high", "max"))
    ranges = ranges.astype(float).sort_values("low")
    gaps_between = ranges["low"].to_numpy()[1:] - ranges["high"].to_numpy()[:-1]
    extent = ranges["high"].max() - ranges["low"].min()
    return bool((gaps_between > 0).all() and gaps_between.sum() < 0.1 * extent)
