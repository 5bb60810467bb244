"""What is usual for a series: its level, cycle, trend and noise, learnt from its own past."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

LEAST_HISTORY = 3
MOST_SET_ASIDE = 0.4
# Up to this many degrees of freedom are borrowed from a series' siblings.
BORROWED = 6
# The least variance of a count that hardly ever moves, so that one event is no anomaly.
RARE_EVENT = 0.2
# Logarithms are taken of a value plus an offset: this share of the level for a wide series, and
# more as its variance over its squared level falls towards `NARROW` and below.
LEAST_OFFSET, NARROW = 0.25, 0.1
MOST_DISPERSION = 1.5


@dataclass(frozen=True)
class Calendar:
    """A pattern may repeat after `cycle` buckets. A move that lasts an `episode` is no burst.

    A total may grow with the `lengths` of its buckets, as February's falls short of March's.
    """

    cycle: int
    episode: int
    lengths: Floats | None = None


@dataclass(frozen=True)
class Usual:
    """`expected` covers every bucket, and `variance` is that of a bucket of weight 1.

    `drift` is, for each bucket, the standard error that a fitted trend adds, in standard
    deviations. `episodes` marks past incidents, which count neither to the level nor to the noise.
    """

    expected: Floats
    variance: float
    weight: float
    freedom: float
    drift: Floats
    episodes: Flags
    noise: Floats
    memory: float
    kurtosis: float
    skew: float
    sparse: bool

    def inflation(self, length: int) -> float:
        """How much more a mean of so many neighbours varies than one of independent buckets."""
        modelled, count = _inflation(self.memory, length), len(self.noise)
        if count < 4 * length or not self.noise.any():
            return modelled
        sums = np.convolve(self.noise, np.ones(length), "valid")
        seen = (
            sums
            @ sums
            / len(sums)
            / length
            / (self.noise @ self.noise)
            * count**2
            / (count - length)
        )
        return max(modelled, float(seen))

    def freedom_over(self, length: int, inflation: float) -> float:
        """Few degrees of freedom give heavy tails, which a series of rare bursts calls for."""
        tails = 4 + 6 * length / inflation / self.kurtosis if self.kurtosis > 1 else np.inf
        return max(min(self.freedom / inflation, tails), min(self.freedom, 4))


def learn(values: Floats, weights: Floats, past: int, calendar: Calendar) -> Usual | None:
    """From the first `past` buckets."""
    known = (weights > 0) & (np.arange(len(values)) < past)
    if known.sum() < LEAST_HISTORY:
        return None
    designs, cycle = [np.ones((len(values), 1))], calendar.cycle
    if calendar.lengths is not None and np.ptp(calendar.lengths):
        designs.append(calendar.lengths[:, None])
    if cycle > 1 and known.sum() >= 2 * cycle - 2:
        designs.append(np.eye(cycle)[np.arange(len(values)) % cycle])
    expected, _ = _best_fit(designs, values, weights, known)
    episodes = np.zeros(len(values), bool)
    episodes[known] = _episodes((values - expected)[known], calendar.episode)
    known &= ~episodes
    expected, design = _best_fit(designs, values, weights, known)
    drift = np.zeros(len(values))
    time = np.arange(len(values)) - np.flatnonzero(known).mean()
    if _has_trend(time[known], (values - expected)[known]):
        sloped = [np.column_stack([design, time]) for design in designs]
        expected, design = _best_fit(sloped, values, weights, known)
        drift = time / np.sqrt(np.sum((weights * time**2)[known]))
    noise = ((values - expected) * np.sqrt(weights))[known]
    if len(noise) > 20:
        # One slip of the pen must not hide all that comes after it.
        noise = np.clip(noise, *(np.sort(np.abs(noise))[-2] * np.array([-2, 2])))
    terms = design.shape[1]
    freedom = max(len(noise) - terms, 1)
    square = float(np.mean(noise**2))
    sparse = bool(np.mean(values[known] == np.median(values[known])) > 0.7)
    # A total of whole numbers, or a share of whole rows, moves by one event at a time.
    counts = _are_counts(values, weights)
    least = RARE_EVENT / float(weights[known].mean()) if sparse and counts else 0
    memory = _memory(noise)
    # Neighbours that move together show less of their range in a short past.
    shown = 1 - (_inflation(memory, len(noise)) - 1) / len(noise)
    variance = max(float(noise @ noise) / freedom / max(shown, 0.5), least)
    if sparse and not counts and (seen := int(np.count_nonzero(values[known]))):
        # All that is known of the size of rare amounts comes from the few that were seen.
        freedom = min(freedom, 2 * seen)
    return Usual(
        expected,
        variance,
        float(weights[known].sum()) / (terms if len(noise) < 5 * terms else 1),
        freedom,
        drift,
        episodes,
        noise,
        memory,
        float(np.mean(noise**4)) / square**2 - 3 if square**2 else 0,
        float(np.mean(noise**3)) / square**1.5 if square**2 else 0,
        sparse,
    )


def log_offset(values: Floats, weights: Floats, past: int, usual: Usual) -> float | None:
    """What to add before taking logarithms: the less, the wider the series ranges.

    What cannot go below zero, and yet varies by much of its level, is skewed upwards.
    """
    known = (weights > 0) & (np.arange(len(values)) < past) & ~usual.episodes
    if values.min() < 0 or not values[known].any() or not usual.variance:
        return None
    # Events that come one by one vary about as much as their number, and hide no long tail.
    is_steady = usual.variance < MOST_DISPERSION * values[known].mean()
    if is_steady and _are_counts(values, weights):
        return None
    spread = usual.variance / weights[known].mean() / values[known].mean() ** 2
    typical = values[known & (values > 0)].mean()
    return float(typical * max(LEAST_OFFSET, NARROW / spread)) if spread > NARROW / 5 else None


def pooled(siblings: list[Usual]) -> list[Usual]:
    """A series with a short or an eventless past is taken to be as noisy as its siblings."""
    if len(siblings) < 2:
        return siblings
    levels = [float(np.mean(usual.expected)) ** 2 for usual in siblings]
    relative = [u.variance / level for u, level in zip(siblings, levels, strict=True) if level]
    sparse = [usual for usual in siblings if usual.sparse]
    memory = float(np.mean([usual.memory for usual in siblings]))
    skew = float(np.mean([usual.skew for usual in siblings]))
    found = []
    for usual, level in zip(siblings, levels, strict=True):
        usual = replace(usual, memory=max(usual.memory, memory), skew=(usual.skew + skew) / 2)
        if usual.sparse:
            shared = float(np.mean([other.variance for other in sparse]))
            bursts = max(other.kurtosis for other in sparse)
            usual = replace(usual, variance=max(usual.variance, shared), kurtosis=bursts)
        elif usual.freedom < 20 and len(relative) > 2:
            lent = min(BORROWED, usual.freedom * (len(relative) - 1))
            prior = min(float(np.mean(relative)), 2 * float(np.median(relative))) * level
            variance = (usual.freedom * usual.variance + lent * prior) / (usual.freedom + lent)
            usual = replace(usual, variance=variance, freedom=usual.freedom + lent)
        found.append(usual)
    return found


def _best_fit(
    designs: list[Floats], values: Floats, weights: Floats, known: Flags
) -> tuple[Floats, Floats]:
    """The fitted values and the design, by the Bayesian information criterion."""
    root, count = np.sqrt(weights[known]), int(known.sum())
    fits: list[tuple[float, Floats, Floats]] = []
    for design in designs:
        if not (seen := design[known].any(axis=0)).all():
            # A weekday or a month that the past lacks gets the common level.
            design = np.column_stack([np.ones(len(values)), design[:, seen]])
        fitted = design @ np.linalg.lstsq(design[known] * root[:, None], values[known] * root)[0]
        squares = float(np.sum((values - fitted)[known] ** 2 * root**2))
        cost = count * np.log(squares + 1e-300) + design.shape[1] * np.log(count)
        fits.append((cost, fitted, design))
    return min(fits, key=lambda fit: fit[0])[1:]


def _episodes(residuals: Floats, episode: int) -> Flags:
    """Stretches that stay far from the median."""
    none = np.zeros(len(residuals), bool)
    centred = residuals - np.median(residuals)
    scale = 1.48 * float(np.median(np.abs(centred)))
    # Where most buckets are alike, lone events are the only noise there is to learn from.
    episode = episode if scale else max(episode, 5)
    if len(residuals) < max(8, 3 * episode):
        return none
    if episode > 1:
        steps = np.sort(np.abs(np.diff(centred)))[: -max(2, len(centred) // 50)]
        scale = max(scale, float(np.sqrt(np.mean(steps**2) / 2)))
    running = np.median(sliding_window_view(np.pad(centred, episode // 2, "reflect"), episode), 1)
    far = np.abs(running) > (1.6 + 3.4 / np.sqrt(episode)) * scale
    widened: Flags = np.convolve(far, np.ones(episode), "same") > 0
    return next((marks for marks in (widened, far) if marks.mean() <= MOST_SET_ASIDE), none)


def _has_trend(time: Floats, residuals: Floats) -> bool:
    """A slope that both halves of the past agree on, so that a single step is none."""
    if len(time) < 6 or not np.ptp(residuals):
        return False
    slope, intercept = np.polyfit(time, residuals, 1)
    rest = residuals - slope * time - intercept
    memory = _memory(rest)
    error = np.sqrt(np.var(rest, ddof=2) / np.sum(time**2) * (1 + memory) / (1 - memory))
    halves = zip(np.array_split(time, 2), np.array_split(residuals, 2), strict=True)
    agreed = all(np.polyfit(t, r, 1)[0] * slope > 0.1 * slope**2 for t, r in halves)
    return bool(abs(slope) > (3 if agreed else 8) * error)


def _are_counts(values: Floats, weights: Floats) -> bool:
    events = values * weights
    return np.allclose(events, events.round(), rtol=0, atol=1e-6)


def _inflation(memory: float, length: int) -> float:
    lost = memory * (1 - memory**length) / length / (1 - memory) ** 2
    return (1 + memory) / (1 - memory) - 2 * lost


def _memory(noise: Floats) -> float:
    """The correlation of neighbours, which a short series understates."""
    squares = float(noise @ noise)
    seen = max(float(noise[1:] @ noise[:-1]) / squares, 0) if squares else 0
    return min(seen * (1 + 6 / len(noise)), 0.9)
