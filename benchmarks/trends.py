"""Synthetic series with a known course: false alarms, and how often what was planted is found.

The statistics are called directly, on one value a bucket. Sizes are in standard deviations of the
noise, and `carry` is its lag-1 autocorrelation.
"""

from collections import Counter

import numpy as np
import pandas as pd
from common import arguments, figure

from agentgraph_lab.analysis.trend import season
from agentgraph_lab.analysis.trend.summary import series_of, summarise

SHAPES = {"24 months": ("month", "MS", 24), "52 weeks": ("week", "7D", 52)}
SHAPES |= {"48 months": ("month", "MS", 48), "120 days": ("day", "D", 120)}
CASES = [("nothing", 0, carry) for carry in (0, 0.5, 0.8)]
CASES += [(kind, 3, carry) for kind in ("slope", "step") for carry in (0, 0.5)]
CASES += [("bend", 6, 0), ("season", 2, 0), ("spike", 8, 0)]
SCORED = {"nothing": "anything", "step": "step within 2"}


def simulated(kind, size, carry, frequency, count, rng):
    noise = rng.normal(size=count)
    for place in range(1, count):
        noise[place] = carry * noise[place - 1] + np.sqrt(1 - carry**2) * noise[place]
    time, at = np.arange(count), int(rng.integers(count // 4, 3 * count // 4))
    planted = {
        "nothing": 0,
        "slope": time / (count - 1),
        "step": time >= at,
        "bend": np.maximum(time - at, 0) / (count - 1 - at),
        "season": np.sin(2 * np.pi * time / (7 if frequency == "D" else 12)),
        "spike": time == at,
    }[kind]
    buckets = pd.date_range("2022-01-01", periods=count, freq=frequency)
    values = {"adjusted": 100 + size * planted + noise, "weight": 1.0, "row_count": 100}
    return pd.DataFrame({"bucket": buckets, **values}), buckets[at - 2 : at + 3]


def verdicts(points, unit, near, slope):
    found = summarise(points, unit)
    series, times = series_of(points)
    cycle = season.find_season(series, season.positions_of(times, unit), unit)
    steps, parts = found[found["part"] == "step"], set(found["part"])
    stretches = found["part"].isin(["rise", "fall", "level"]).sum()
    said = {
        "slope": stretches == 1 and "level" not in parts,
        "step": len(steps) > 0,
        "bend": stretches > len(steps) + 1,
        "spike": "spike" in parts,
        "season": bool(cycle and cycle.p_value < season.ALPHA),
    }
    return said | {
        "anything": any(said.values()),
        "step within 2": steps["end"].isin(near).any(),
        "interval given": pd.notna(found["low"][0]),
        "interval holds": found["low"][0] <= slope <= found["high"][0],
    }


if __name__ == "__main__":
    options = arguments(__doc__, trials=200)
    for case, (kind, size, carry) in enumerate(CASES):
        name, shares = f"{kind} of {size}, carry {carry}", []
        if (options.only or "") not in name:
            continue
        for shape, (unit, frequency, count) in SHAPES.items():
            if (kind, unit) == ("season", "week"):
                continue
            tally = Counter()
            for trial in range(options.trials):
                rng = np.random.default_rng([options.seed, count, case, trial])
                points, near = simulated(kind, size, carry, frequency, count, rng)
                said = verdicts(points, unit, near, size / (count - 1) * (kind == "slope"))
                tally.update(key for key, value in said.items() if value)
            shares.append(f"{tally[SCORED.get(kind, kind)] / options.trials:.0%} of {shape}")
            if options.verbose:
                print(f"  {shape}: {dict(sorted(tally.items()))}")
        figure(f"{name}: {SCORED.get(kind, kind)} is reported", ", ".join(shares))
