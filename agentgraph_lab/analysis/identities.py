"""Columns that are exact arithmetic on other columns, such as revenue = price × quantity."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Each form in SQL and in numpy, simplest first.
FORMS: dict[str, Callable[[Array, Array, Array], Array]] = {
    "$a * $b": lambda a, b, _: a * b,
    "$a + $b": lambda a, b, _: a + b,
    "$a * $b / 100": lambda a, b, _: a * b / 100,
    "$a * (1 - $b)": lambda a, b, _: a * (1 - b),
    "$a * (1 + $b)": lambda a, b, _: a * (1 + b),
    "$a * (1 - $b / 100)": lambda a, b, _: a * (1 - b / 100),
    "$a * $b * $c": lambda a, b, c: a * b * c,
    "$a * $b * (1 - $c)": lambda a, b, c: a * b * (1 - c),
    "$a * $b * (1 + $c)": lambda a, b, c: a * b * (1 + c),
    "$a * $b * (1 - $c / 100)": lambda a, b, c: a * b * (1 - c / 100),
    "($a - $b) * $c": lambda a, b, c: (a - b) * c,
    "$a * $b - $c": lambda a, b, c: a * b - c,
    "$a * $b + $c": lambda a, b, c: a * b + c,
    "$a - $b * $c": lambda a, b, c: a - b * c,
    "$a + $b + $c": lambda a, b, c: a + b + c,
    "$a + $b - $c": lambda a, b, c: a + b - c,
}
_LEAST_ROWS = 4
_PROBES = 12
_MOST = 60
# One that holds this often in a sample is worth checking, if only to say where it fails.
_MOSTLY = 0.9


@dataclass(frozen=True)
class Identity:
    """`slack` is how far rounding may have moved the column."""

    column: str
    form: str
    inputs: tuple[str, ...]
    slack: float


def find_identities(sample: pd.DataFrame) -> list[Identity]:
    """Candidates only: a sample cannot show that one holds in every row."""
    names, data = list(map(str, sample.columns)), sample.to_numpy(float).T
    if len(sample) < _LEAST_ROWS or len(names) < 3:
        return []
    # Each column, for a few rows, along each of three axes: all triples at once.
    fullest = np.argsort(np.isnan(data).sum(axis=0), kind="stable")[
        : max(len(sample) // 2, _PROBES)
    ]
    probes = data[:, fullest[:: max(len(fullest) // _PROBES, 1)]]
    grid = (probes[:, None, None], probes[None, :, None], probes[None, None, :])
    slacks = [_slack(values) for values in data]
    found: dict[tuple[int, str, frozenset[int]], Identity] = {}
    with np.errstate(all="ignore"):
        for form, compute in FORMS.items():
            computed = compute(*grid)
            for target in range(len(names)):
                hits = _agree(probes[target], computed, slacks[target]).mean(axis=-1) > 0.6
                for places in np.argwhere(hits):
                    inputs = [int(place) for place in places[: form.count("$")]]
                    if len({target, *inputs}) > len(inputs) and _holds(
                        data[target], compute(*data[places]), slacks[target]
                    ):
                        said = Identity(
                            names[target], form, tuple(names[i] for i in inputs), slacks[target]
                        )
                        found.setdefault((target, form, frozenset(inputs)), said)
    return list(found.values())[:_MOST]


def _slack(values: Array) -> float:
    """Money is rounded to cents at most, and only large amounts to whole units."""
    known = values[np.isfinite(values)]
    digits = next((d for d in range(7) if np.allclose(known, known.round(d), 0, 1e-9)), 7)
    size = float(np.median(np.abs(known))) if len(known) else 0
    digits = 0 if digits == 0 and size >= 1000 else max(digits, 2)
    return float(f"{min(0.51 * 10.0**-digits, max(size / 200, 1e-7)):.2g}")


def _agree(listed: Array, computed: Array, slack: float) -> NDArray[np.bool_]:
    return np.abs(listed - computed) <= slack + 1e-12 * np.abs(listed)


def _holds(listed: Array, computed: Array, slack: float) -> bool:
    known = np.isfinite(listed) & np.isfinite(computed)
    # Zeros agree with too many formulas to speak for one.
    telling = known & (listed != 0)
    varied = telling.sum() >= _LEAST_ROWS and len(np.unique(listed[known])) > 2
    return bool(varied and _agree(listed, computed, slack)[telling].mean() >= _MOSTLY)
