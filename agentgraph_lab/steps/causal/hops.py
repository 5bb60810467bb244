"""One test of a causal edge, and the move that it found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from statistics import geometric_mean
from typing import Literal

import pandas as pd

from agentgraph_lab.analysis.causal.focus import Part, at_fault, concentration, parts_in
from agentgraph_lab.analysis.causal.shifts import Key, Panel, Shift
from agentgraph_lab.chain import Step
from agentgraph_lab.knowledge.domain import CausalEdge
from agentgraph_lab.knowledge.measuring.gauge import Gauge, Within
from agentgraph_lab.knowledge.schema import Table

Verdict = Literal[
    "abnormal", "normal", "later", "elsewhere", "opposite", "no_history", "no_rows", "skipped",
    "unchecked", "unmeasurable",
]  # fmt: skip
# Some values of a column of a table, to which the trace has narrowed.
Narrowing = tuple[Table, str, list[str | None]]


@dataclass(frozen=True)
class Move:
    """An abnormal move. `key` is the series that shows it best, and `focus` where it sits."""

    panel: Panel
    shifts: dict[Key, Shift]
    flagged: set[Key]

    @cached_property
    def parts(self) -> dict[Key, Part]:
        clearest = max((s for k, s in self.shifts.items() if k in self.flagged), key=_evidence)
        return parts_in(self.panel, self.shifts, clearest.onset, clearest.last)

    @cached_property
    def key(self) -> Key:
        return at_fault(self.parts, self.flagged)

    @cached_property
    def focus(self) -> dict[str, list[str | None]]:
        return concentration(self.parts, self.shifts, self.flagged)

    @property
    def shift(self) -> Shift:
        return self.shifts[self.key]

    @property
    def began(self) -> pd.Timestamp:
        return self.panel.starts[self.shift.onset]


def _evidence(shift: Shift) -> float:
    return shift.evidence


@dataclass(eq=False)
class Hop:
    """A metric, checked `within` the segments of its `effect`. The symptom has no effect.

    With the verdict "opposite", `direction` is the way it went, and not the one that was sought.
    """

    metric: str
    direction: int
    gauge: Gauge | None
    effect: Hop | None = None
    edge: CausalEdge | None = None
    within: Within = field(default_factory=dict)
    step: Step | None = None
    verdict: Verdict = "unchecked"
    panel: Panel | None = None
    shifts: dict[Key, Shift] = field(default_factory=dict)
    move: Move | None = None
    cover: float = 1
    # What the segments that are ids are called.
    names: dict[Key, str] = field(default_factory=dict)
    causes: list[Hop] = field(default_factory=list)
    # Whether a metric further down its own path is among its causes, and moved so as to feed it.
    fed_back: bool = False

    @property
    def path(self) -> list[Hop]:
        """From here down to the symptom."""
        return [self, *(self.effect.path if self.effect else ())]

    @property
    def narrowings(self) -> Iterator[Narrowing]:
        """Nearest first."""
        for hop in self.path:
            if hop.gauge and hop.move:
                yield from ((hop.gauge.table, *item) for item in hop.move.focus.items())

    @property
    def strength(self) -> float:
        """From 0 to 1: how clear the move is, how much of the effect it covers, how promptly."""
        assert self.move and self.edge and self.effect and self.effect.move
        shift, panel = self.move.shift, self.move.panel
        evidence = max(shift.evidence, 4 if shift.crossed else 1)
        early = (self.effect.move.began - panel.ends[shift.latest]).days - self.edge.lag_days
        return evidence / (evidence + 4) * self.cover / (1 + max(early, 0) / 30)

    @property
    def score(self) -> float:
        """Of the path from here."""
        return geometric_mean(hop.strength for hop in self.path[:-1]) / (1 + self.fed_back)
