"""Synthetic series for the test of what is abnormal, with no query or table in between."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from agentgraph_lab.analysis.causal.shifts import WHOLE, Panel, Search, survey
from agentgraph_lab.analysis.causal.usual import Calendar

# Buckets of history, buckets asked about, and the calendar.
SHAPES = {
    "182 days": (182, 30, Calendar(7, 9)),
    "30 days": (30, 30, Calendar(7, 9)),
    "26 weeks": (26, 4, Calendar(1, 3)),
    "12 months": (12, 1, Calendar(12, 1)),
    "6 months": (6, 1, Calendar(12, 1)),
}
# In each bucket of a share.
ROWS = 40


def correlated(random, shape, memory=0.7):
    long = random.normal(size=(shape[0], shape[1] + 30))
    return 100 + 10 * lfilter([np.sqrt(1 - memory**2)], [1, -memory], long)[:, 30:]


NOISES = {
    "gaussian": lambda random, shape: random.normal(100, 10, shape),
    "skewed": lambda random, shape: random.lognormal(3, 0.8, shape),
    "correlated": correlated,
    "sparse": lambda random, shape: random.poisson(0.2, shape).astype(float),
    "bursts": lambda random, shape: random.lognormal(3, 0.8, shape) * (random.random(shape) < 0.15),
    "rare share": lambda random, shape: random.binomial(ROWS, 0.002, shape) / ROWS,
}


def alarm(seed, noise, shape, segments=0, fault=0):
    """Whether it is called high, overall or in a segment. `fault` is in standard deviations."""
    past, asked, calendar = SHAPES[shape]
    random, size = np.random.default_rng(seed), past + asked
    parts = NOISES[noise](random, (max(segments, 1), size))
    total, ones = noise != "rare share", np.ones(size)
    rows = 1 if total else ROWS
    parts[0, past:] += np.ceil(fault * rows * NOISES[noise](random, (1, 2000)).std()) / rows
    whole = (parts.sum(axis=0), ones) if total else (parts.mean(axis=0), ones * rows * len(parts))
    series = {WHOLE: whole} | {("part", str(n)): (parts[n], ones * rows) for n in range(segments)}
    days = pd.date_range("2025-01-01", periods=size + 1)
    calendar = Calendar(calendar.cycle, calendar.episode, ones if total else None)
    panel = Panel(days[:-1], days[1:], series, total, calendar)
    found = survey(panel, Search(1, past, past, ((past, size - 1),)))
    return any(shift.abnormal for shift in found.values())
