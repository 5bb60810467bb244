"""`compare` and `drivers` on synthetic tables whose truth is known, through the public interface.

Measures how often a 95% interval holds the true difference, how often noise raises an alarm, and
how often a planted driver comes first. Every table has day-to-day swings that its rows share.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from common import arguments, ask, share

DAYS = 60
Trial = Callable[[np.random.Generator], bool]


def visits(rng: np.random.Generator, per_day: int = 40) -> pd.DataFrame:
    """No column is linked to `wait` or `converted`. Each day also treats each site differently."""
    day = np.arange(DAYS).repeat(rng.poisson(per_day * rng.gamma(20, 1 / 20, DAYS)))
    count = len(day)
    site = rng.integers(0, 2, count)
    swing = rng.normal(0, 0.2, DAYS)[day] + rng.normal(0, 0.2, (DAYS, 2))[day, site]
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "site": np.array(["Alpha", "Beta"])[site],
            "region": rng.choice(list("NESWC"), count, p=[0.4, 0.3, 0.15, 0.1, 0.05]),
            "agent": rng.choice([f"agent {n}" for n in range(25)], count),
            "distance": rng.lognormal(3, 1, count).round(1),
            "temperature": rng.normal(15, 5, DAYS).round(1)[day],
            "wait": 10 * rng.lognormal(swing, 0.8),
            "converted": (rng.random(count) < 0.1 * np.exp(swing)).astype(int),
        }
    )


def covers(metric: str, rng: np.random.Generator) -> bool:
    """Alpha waits 2 longer, which leaves the other metrics' true difference at 0."""
    table = visits(rng)[["date", "site", "wait", "converted"]]
    truth = 2 * (metric in ("average wait", "median wait"))
    table["wait"] += truth * (table["site"] == "Alpha")
    row = ask(f"Compare {metric} for Alpha vs Beta", {"visits": table})["difference"].iloc[0]
    return bool(row["difference_low"] <= truth <= row["difference_high"])


def alarms(question: str, unused: str, rng: np.random.Generator) -> bool:
    return ask(question, {"visits": visits(rng).drop(columns=unused)}).outcome != "nothing_unusual"


def comes_first(factor: str, size: float, rng: np.random.Generator) -> bool:
    """`size` is in standard deviations of `wait`. A noisy copy of `distance` is a decoy."""
    table = visits(rng).drop(columns="converted")
    score = np.log(table["distance"]) - 3
    table["fare"] = (50 + 5 * (score + rng.normal(0, 1, len(table)))).round(2)
    effect = score if factor == "distance" else table["region"] == "E"
    table["wait"] += size * table["wait"].std() * effect
    best = ask("What drives wait?", {"visits": table})["ranking"].iloc[0]
    return bool(best["factor"] == factor and best["verdict"] == "linked")


_METRICS = ("average wait", "median wait", "conversion rate", "total wait", "number of visits")
CASES: dict[str, Trial] = {
    **{
        f"The 95% interval holds the truth: {metric}": partial(covers, metric)
        for metric in _METRICS
    },
    "false alarm: weekends": partial(alarms, "Average wait on weekends vs weekdays", "converted"),
    "false alarm: 25 agents": partial(alarms, "Do the agents differ in average wait?", "converted"),
    "false alarm: drivers of wait": partial(alarms, "What drives wait?", "converted"),
    "false alarm: drivers of conversion": partial(alarms, "What drives conversion?", "wait"),
    "first: distance, 0.15 sd": partial(comes_first, "distance", 0.15),
    "first: region, 0.3 sd": partial(comes_first, "region", 0.3),
}


def main() -> None:
    options = arguments(__doc__)
    for number, (name, trial) in enumerate(CASES.items()):
        if (options.only or "") in name:
            seeds = ([options.seed, number, run] for run in range(options.trials))
            hits = sum(trial(np.random.default_rng(seed)) for seed in seeds)
            share(name, hits, options.trials)


if __name__ == "__main__":
    main()
