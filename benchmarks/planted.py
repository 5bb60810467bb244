"""Changes planted in the real rows of the flights table, on top of its real monthly changes."""

import calendar
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from common import arguments, causes, flights, share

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


# How it is planted, the metric in words, its column, and the share of trials to get right.
WORK: dict[str, tuple[Plant, str, str | None, float]] = {
    "+30 minutes": (delay_by(30), "average departure delay", "dep_delay", 0.95),
    "60% of rows gone": (remove_rows, "number of flights", None, 0.95),
    "+20 points of a rate": (raise_rate, "late rate", "late", 0.95),
    "+15 minutes": (delay_by(15), "average departure delay", "dep_delay", 0.8),
}


@dataclass
class Case:
    """`rows` is the real table's month, and `hit` marks the planted segment in it."""

    table: pd.DataFrame
    month: int
    question: str
    segment: dict[str, object]
    rows: pd.DataFrame
    hit: "pd.Series[bool]"

    def is_first(self, found: pd.DataFrame) -> bool:
        """Whether the first cause selects exactly the planted rows."""
        is_segment = len(found) and found["kind"].iloc[0] == "segment"
        return bool(is_segment) and rows_of(self.rows, found["subject"].iloc[0]).equals(self.hit)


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


def cases(work: str, trials: int, seed: int) -> Iterator[Case]:
    plant, metric, _, _ = WORK[work]
    real = flights()
    real["haul"] = np.where(real["distance"] < 1000, "short", "long")
    real["daypart"] = np.select([real["hour"] < 12, real["hour"] < 17], ["am", "pm"], "evening")
    for trial in range(trials):
        rng = np.random.default_rng([seed, trial])
        month = int(rng.integers(2, 13))
        current = real["month"] == month
        segment = pick_segment(real[current], 1 + trial % 3, rng)
        hit = rows_of(real, segment) & current
        question = f"Why did the {metric} change in {calendar.month_name[month]}?"
        yield Case(plant(real, hit, rng), month, question, segment, real[current], hit[current])


if __name__ == "__main__":
    options = arguments(__doc__)
    for name in (name for name in WORK if (options.only or "") in name):
        right = 0
        for case in cases(name, options.trials, options.seed):
            found = causes(case.question, {"flights": case.table})
            right += case.is_first(found)
            if options.verbose and not case.is_first(found):
                print(f"  {case.question} {case.segment}, but {list(found['label'])}", flush=True)
        share(f"{name}: the segment comes first", right, options.trials, least=WORK[name][3])
