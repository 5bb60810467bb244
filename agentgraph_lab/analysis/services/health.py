"""What the series of one service say about it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

import pandas as pd

from agentgraph_lab.analysis.services.changes import SUSPICIOUS, UNUSUAL
from agentgraph_lab.analysis.services.kinds import RESOURCES, SYMPTOMS, Meaning, meaning

# A resource is strained when its use grows by this much of its limit or, with none known, doubles.
STRAIN = 0.25
# Memory that falls to this much of what it just was tells of a restart.
RESTARTED = 0.7
SURGE = 1.5
# It takes this many samples to tell that a service always reports.
STEADY = 20


@dataclass(frozen=True)
class Series:
    """A row of `changes`, and its place there."""

    row: int
    service: str
    metric: str
    verdict: str
    normal: float
    during: float
    score: float
    just_before: float
    lowest: float

    @cached_property
    def means(self) -> Meaning:
        return meaning(self.metric)

    @property
    def unusual(self) -> bool:
        return self.verdict == "unusual"

    @property
    def harm(self) -> float:
        return (self.during - self.normal) * self.means.sign

    @property
    def belief(self) -> float:
        """From 0 to 1: how sure it is that the series has moved at all."""
        raised = min(max((self.score - SUSPICIOUS / 2) / (UNUSUAL - SUSPICIOUS / 2), 0), 1)
        return 1.0 if self.unusual else 0.7 * raised

    @property
    def fresh(self) -> float:
        """The part of its move that came within the period."""
        if math.isnan(self.just_before) or not self.harm:
            return 1
        return min(max((self.during - self.just_before) / (self.during - self.normal), 0), 1)

    @property
    def growth(self) -> float:
        """The harm against the normal level, from 0 to 1."""
        return max(self.harm, 0) / (max(abs(self.normal), abs(self.during)) or 1)


@dataclass
class Health:
    series: list[Series] = field(default_factory=list)
    strain: Series | None = None
    # It reported steadily until the period, and then stopped.
    silent: bool = False

    def of(self, *kinds: str, side: str = "own") -> list[Series]:
        return [s for s in self.series if s.means.kind in kinds and s.means.side == side]

    def symptom(self, kind: str, like: str | None = None) -> Series | None:
        """The metric called `like`, or else the clearest of the kind."""
        found = self.of(kind)
        return next((s for s in found if s.metric == like), None) or clearest(found)

    @cached_property
    def traffic(self) -> Series | None:
        return next(iter(self.of("traffic")), None)

    @property
    def requests(self) -> float | None:
        """During the period."""
        return None if self.traffic is None else (self.traffic.during + self.traffic.lowest) / 2

    @property
    def surge(self) -> Series | None:
        load = self.traffic
        return load if load and load.unusual and load.during >= SURGE * load.normal else None

    @property
    def waiting(self) -> Series | None:
        """The latency of its own calls, if that has risen."""
        slow = [s for s in self.of("latency", side="client") if s.score >= SUSPICIOUS]
        return clearest(slow)

    @property
    def restart(self) -> Series | None:
        fallen = (
            s for s in self.of("memory") if s.lowest < RESTARTED * min(s.just_before, s.normal)
        )
        return next(fallen, None)

    @property
    def telling(self) -> Series | None:
        return self.strain or clearest(self.of(*SYMPTOMS)) or clearest(self.series)

    @property
    def suspicious(self) -> bool:
        """Whether it is worth looking at what it calls. So is a service that has no metrics."""
        own = self.of(*SYMPTOMS)
        is_hidden = not own or self.silent
        return is_hidden or bool(self.strain) or any(s.score >= SUSPICIOUS for s in own)


def clearest(found: Iterable[Series]) -> Series | None:
    return max(found, key=lambda s: (s.unusual, s.score), default=None)


def health_of(changes: pd.DataFrame) -> dict[str, Health]:
    names = ["service", "metric", "verdict", "normal", "during", "score", "just_before", "lowest"]
    found: dict[str, Health] = {}
    levels: dict[str, list[float]] = {}
    for row, values in enumerate(zip(*(changes[name].tolist() for name in names), strict=True)):
        series = Series(row, *values)
        health = found.setdefault(series.service, Health())
        if series.verdict != "unknown":
            health.series.append(series)
            levels.setdefault(series.metric, []).append(series.normal)
    typical = {metric: median(values) for metric, values in levels.items()}
    for health in found.values():
        health.strain = clearest(s for kind in RESOURCES for s in _strained(health, kind, typical))
    for name in _silent(changes):
        found[name].silent = True
    return found


def _silent(changes: pd.DataFrame) -> list[str]:
    """A service that is seldom called has gaps at any time, so it must have had next to none."""
    before, during = changes["normal_samples"], changes["samples"]
    if not len(changes) or before.max() < STEADY or during.max() < 3:
        return []
    was_steady = (before >= 0.95 * before.max()) & changes["just_before"].notna()
    goes_on = during > during.max() / 2
    return sorted(set(changes["service"][was_steady]) - set(changes["service"][goes_on]))


def _strained(health: Health, kind: str, typical: dict[str, float]) -> list[Series]:
    """An idle service can multiply its use of a resource, and still use next to none."""
    used = health.of(kind)
    if shares := [s for s in used if s.means.share]:
        whole = 100 if any("%" in s.metric or s.during > 2 for s in shares) else 1
        return [s for s in shares if s.score >= UNUSUAL and s.harm >= STRAIN * whole]
    return [s for s in used if s.unusual and s.harm >= max(s.normal, typical[s.metric])]
