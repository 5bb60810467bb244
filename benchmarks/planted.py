"""Changes planted in the real rows of the flights table, on top of its real monthly changes."""

import calendar
from collections.abc import Callable

import numpy as np
import pandas as pd
from common import arguments, causes, flights

# With the table's own columns alone, no segment of depth 3 reaches 3% of the rows.
DIMENSIONS = ["carrier", "origin", "dest", "hour", "haul", "daypart"]
Plant = Callable[[pd.DataFrame, "pd.Series[bool]", np.random.Generator], pd.DataFrame]


def delay_by(minutes: int) -> Plant:
    return lambda table, hit, rng: table.assign(dep_delay=table["dep_delay"] + minutes * hit)


def remove_rows(
    table: pd.DataFrame, hit: "pd.Series[bool]", rng: np.random.Generator
) -> pd.DataFrame:
    return table[~(hit & (rng.random(len(table)) < 0.6))]


def raise_rate(
    table: pd.DataFrame, hit: "pd.Series[bool]", rng: np.random.Generator
) -> pd.DataFrame:
    chance = 0.2 / (1 - table.loc[hit, "late"].mean())
    return table.assign(late=table["late"] | (hit & (rng.random(len(table)) < chance)))


WORK: dict[str, tuple[Plant, str]] = {
    "+30 minutes": (delay_by(30), "Why did the average departure delay change in {month}?"),
    "60% of rows gone": (remove_rows, "Why did the number of flights change in {month}?"),
    "+20 points of a rate": (raise_rate, "Why did the late rate change in {month}?"),
    "+15 minutes": (delay_by(15), "Why did the average departure delay change in {month}?"),
}


def rows_of(table: pd.DataFrame, segment: dict[str, object]) -> "pd.Series[bool]":
    if not set(segment) <= set(table):
        return pd.Series(False, table.index)
    return (table[list(segment)] == pd.Series(segment)).all(axis=1)


def pick_segment(month: pd.DataFrame, depth: int, rng: np.random.Generator) -> dict[str, object]:
    """One that holds 3 to 20% of the rows."""
    for _ in range(30):
        names = list(rng.choice(DIMENSIONS, depth, replace=False))
        shares = month.groupby(names).size() / len(month)
        fitting = shares[shares.between(0.03, 0.2)].index.to_frame().to_dict("records")
        if fitting:
            return {str(k): v for k, v in fitting[rng.integers(len(fitting))].items()}
    return pick_segment(month, depth - 1, rng)


def score(
    table: pd.DataFrame, plant: Plant, question: str, trials: int, seed: int, verbose: bool
) -> str:
    """Right means that the first cause selects exactly the planted rows."""
    right = 0
    for trial in range(trials):
        rng = np.random.default_rng([seed, trial])
        month = int(rng.integers(2, 13))
        current = table["month"] == month
        segment = pick_segment(table[current], 1 + trial % 3, rng)
        hit = rows_of(table, segment) & current
        changed = plant(table, hit, rng)
        found = causes(question.format(month=calendar.month_name[month]), {"flights": changed})
        first = found.iloc[0] if len(found) else None
        is_segment = first is not None and first["kind"] == "segment"
        if is_segment and (rows_of(table, first["subject"]) & current).equals(hit):
            right += 1
        elif verbose:
            print(f"  {trial}: month {month}, {segment}, but {list(found['label'])}", flush=True)
    return f"first in {right} of {trials}"


if __name__ == "__main__":
    options = arguments(__doc__)
    real = flights()
    real["haul"] = np.where(real["distance"] < 1000, "short", "long")
    real["daypart"] = np.select([real["hour"] < 12, real["hour"] < 17], ["am", "pm"], "evening")
    for name, (plant, question) in WORK.items():
        if (options.only or "") in name:
            result = score(real, plant, question, options.trials, options.seed, options.verbose)
            print(f"{name}: {result}", flush=True)
