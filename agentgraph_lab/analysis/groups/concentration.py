"""Where rows pile up, where an average stands apart, and which values lie far out."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc, ndtri, stdtr

# The chance of a false alarm that each kind of search may take, over all that it tries.
ALPHA = 0.005
SEPARATORS = ".,:;!?()[]\"'/\n\t"
# Two values that share this much of their rows are two names for one thing.
SAME_ROWS = 0.8
_LEAST_ROWS = 10
_TERMS_OF_A_KIND = 8
_STOP_WORDS = frozenset(
    "the and for with from not was are has have this that but into out off when after can cannot "  # noqa: SIM905
    "due via does did its per all any been will our your".split()
)


@dataclass(frozen=True)
class Terms:
    """Frequent words and ids of some texts, and the signs that part words there."""

    words: list[str]
    ids: list[str]
    separators: str


def frequent_terms(texts: Iterable[tuple[str, int]], known: set[str]) -> Terms:
    """From texts and their counts. `known` words, which columns hold already, are left out."""
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    signs: set[str] = set()
    for text, rows in texts:
        signs.update(text)
        tokens = re.split(f"[ {re.escape(SEPARATORS)}]+", text)
        found = {token.lower(): token for token in tokens if re.fullmatch(r"\w[\w-]{2,}", token)}
        counts.update(dict.fromkeys(found.keys() - known - _STOP_WORDS, rows))
        spelling = spelling if found.keys() <= spelling.keys() else found | spelling
    ranked = sorted(counts, key=lambda key: (-counts[key], key))
    ids = [spelling[key] for key in ranked if re.search(r"\d", key)]
    words = [key for key in ranked if not re.search(r"\d", key) and counts[key] >= _LEAST_ROWS]
    ids = ids if ids and counts[ids[0].lower()] >= _LEAST_ROWS else []
    used = "".join(sign for sign in SEPARATORS if sign in signs)
    return Terms(words[:_TERMS_OF_A_KIND], ids[:_TERMS_OF_A_KIND], used)


def piles_up(counts: Sequence[float], total: float, values: int, tests: int) -> bool:
    """Whether the first of `counts`, the largest, holds far more rows than its like.

    `total` rows are spread over `values` values. A long tail, in which each value is a little
    rarer than the one before, is no pile.
    """
    if values < 3 or len(counts) < 2 or counts[0] < _LEAST_ROWS:
        return False
    top, second = counts[0], counts[1]
    doubles_rest = top >= 2 * (total - top) / (values - 1)
    leads = top >= 1.5 * second and betainc(top, second + 1, 0.5) < 0.05
    return bool(
        doubles_rest
        and leads
        and betainc(top, total - top + 1, 1 / values) * values * tests < ALPHA
    )


def goes_with(inside: float, size: float, everywhere: float, total: float, tests: int) -> bool:
    """Whether a value is much commoner among a segment's `size` rows than among the others."""
    if inside < _LEAST_ROWS or size >= total:
        return False
    share, elsewhere = inside / size, (everywhere - inside) / (total - size)
    # What nearly all of the segment has is another name for it, and narrows nothing.
    same = share >= 0.95 or min(share, inside / everywhere) >= SAME_ROWS
    if same or share < 0.4 or share < 2 * elsewhere:
        return False
    # Slow to load, and seldom reached.
    from scipy.stats import hypergeom

    return bool(hypergeom.sf(inside - 1, total, everywhere, size) * tests < ALPHA)


def apart_by(groups: pd.DataFrame, whole: "pd.Series[float]", tests: int) -> "pd.Series[float]":
    """How far each group's mean is from that of the other rows, in standard deviations.

    Both hold `n`, `mean` and `square`, the mean of squares. It is 0 where chance may explain it.
    """
    n, rest = groups["n"], whole["n"] - groups["n"]
    other = (whole["mean"] * whole["n"] - groups["mean"] * n) / rest
    other_square = (whole["square"] * whole["n"] - groups["square"] * n) / rest
    own = (groups["square"] - groups["mean"] ** 2).clip(lower=0)
    others = (other_square - other**2).clip(lower=0)
    gap = groups["mean"] - other
    # The larger variance, since a small group of a skewed measure often looks tight by chance.
    error = np.sqrt(np.maximum(own, others) * (1 / n + 1 / rest))
    chance = 2 * stdtr(np.minimum(n, rest) - 1, -(gap / error).abs()) * tests
    size = (gap / np.sqrt((own * n + others * rest) / whole["n"])).abs()
    enough = (n >= _LEAST_ROWS) & (rest >= n)
    apart: pd.Series[float] = size.where((chance < ALPHA) & (size >= 1) & enough, 0.0)
    return apart


def far_fence(near: float, median: float, far: float, rows: int) -> float | None:
    """The value beyond which none of so many rows is expected, on the side of `far`.

    `near` and `far` are the 5th and 95th percentiles, in either order. The tail is taken to be
    log-normal with their skew, and then half as long again.
    """
    short, long = abs(median - near), abs(far - median)
    if rows < 30 or not short or not long:
        return None
    edge, reach = -ndtri(0.05), -ndtri(ALPHA / rows)
    # Percentiles of few rows are rough, so the skew is taken on the high side.
    skew = max(math.log(long / short), 0) / edge + 2 / math.sqrt(rows)
    return float(median + 1.5 * (far - median) * math.expm1(skew * reach) / math.expm1(skew * edge))
