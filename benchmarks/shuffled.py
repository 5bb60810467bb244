"""False alarms: two real months of flights, shuffled so that no segment can have changed."""

import calendar

import numpy as np
import pandas as pd
from common import arguments, causes, flights, share

QUESTIONS = [
    "Why did the average departure delay change in {month}?",
    "Why did the number of flights change in {month}?",
    "Why did the late rate change in {month}?",
]
# How many days move together; 0 moves single rows.
WORK = {"rows": 0, "whole days": 1, "four-day blocks": 4}


def shuffled(table: pd.DataFrame, month: int, block: int, rng: np.random.Generator) -> pd.DataFrame:
    both = table[table["month"].isin([month - 1, month])].drop(columns="time_hour")
    dates = pd.to_datetime(both[["year", "month", "day"]])
    if block:
        days = np.sort(dates.unique())
        blocks = [days[start : start + block] for start in range(0, len(days), block)]
        order = np.concatenate([blocks[which] for which in rng.permutation(len(blocks))])
        dates = dates.map(pd.Series(days, order))
    else:
        dates = pd.Series(rng.permutation(dates.to_numpy()), both.index)
    return both.assign(month=dates.dt.month, day=dates.dt.day)


if __name__ == "__main__":
    options = arguments(__doc__)
    real = flights()
    for name, block in WORK.items():
        if (options.only or "") not in name:
            continue
        segments = 0
        for trial in range(options.trials):
            rng = np.random.default_rng([options.seed, block, trial])
            month = int(rng.integers(2, 13))
            question = QUESTIONS[trial % len(QUESTIONS)].format(month=calendar.month_name[month])
            found = causes(question, {"flights": shuffled(real, month, block, rng)})
            segments += bool((found["kind"] == "segment").any())
            if options.verbose and (found["kind"] == "segment").any():
                print(f"  {trial}: {question} {list(found['label'])}", flush=True)
        share(f"Shuffled {name}: a segment is named", segments, options.trials, most=0.05)
