"""Steps, and the DAG that they form."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from agentgraph_lab.chain.assessment import Assessment, Decision
from agentgraph_lab.chain.sentence import Cell, Figure, Sentence, Style, say

StepStatus = Literal[
    "pending", "waiting", "running", "done", "failed", "rejected", "dead_end", "superseded"
]


def digest(*parts: Any) -> str:
    """A short stable hash of JSON-like values."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Lead:
    """A proposed step.

    `uses` names the registered query template or statistic, and `rule` what judges the result.
    `after` holds the names of its parents; a rule's lead also follows the step that was judged.
    """

    name: str
    type: str
    title: Sentence
    why: Sentence
    uses: str | None = None
    rule: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    after: tuple[str, ...] = ()
    # Whether its result may show single source rows, which a report can leave out.
    row_level: bool = False
    # Parents that it only consults, and whose filters it therefore does not keep.
    consults: tuple[str, ...] = ()
    # The table that its query and filters are about, when that is not the goal's.
    table: str | None = None
    # A model wrote it, so it is checked, may be repaired, and may have to be approved.
    by_model: bool = False


@dataclass(frozen=True)
class Attempt:
    """A query that was given up, why, and the query that took its place."""

    query: str
    problem: str
    repaired: str
    by_model: bool


@dataclass
class Step:
    """A lead that has a place in a chain.

    `key` identifies the proposal, so an edit changes `query` and `params` but never `key`.
    `filters` are conditions that edits added to this step or above it; its descendants keep them.
    `partial` says that an edit may have left more out of the result than those filters do.
    """

    id: str
    key: str
    lead: Lead
    after: tuple[str, ...]
    params: dict[str, Any]
    status: StepStatus = "pending"
    proposed_query: str | None = None
    query: str | None = None
    filters: tuple[str, ...] = ()
    edited: bool = False
    partial: bool = False
    frame: pd.DataFrame | None = None
    result_key: str | None = None
    cut: bool = False
    seconds: float | None = None
    # Why it failed, or why it did not run.
    problem: Sentence | None = None
    assessment: Assessment | None = None
    decision: Decision | None = None
    repair_log: tuple[Attempt, ...] = ()

    @property
    def name(self) -> str:
        return self.lead.name

    @property
    def settled(self) -> bool:
        """Whether its children need wait no longer."""
        return self.status in ("done", "dead_end", "failed", "rejected")

    @property
    def usable(self) -> bool:
        """Whether later steps may build on its result. A cut result never feeds a statistic."""
        return self.frame is not None and not self.frame.empty and not self.cut

    def fail(self, problem: str) -> None:
        self.status, self.problem = "failed", say("run.verbatim", text=problem)

    def cite(self, row: int, column: str, style: Style = "number") -> Figure:
        """The figure in one cell of the result."""
        assert self.frame is not None
        value = self.frame[column].iloc[row]
        number = math.nan if pd.isna(value) else float(value)
        return Figure(number, style, (Cell(self.id, int(row), column),))


class Chain:
    """The steps now proposed, each after its parents."""

    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}

    def __iter__(self) -> Iterator[Step]:
        return iter(list(self._steps.values()))

    def __len__(self) -> int:
        return len(self._steps)

    def add(self, step: Step) -> None:
        self._steps[step.id] = step

    def find(self, id_or_name: str) -> Step | None:
        return self._steps.get(id_or_name) or next((s for s in self if s.name == id_or_name), None)

    def parents(self, step: Step) -> list[Step]:
        return [self._steps[parent] for parent in step.after]

    def inherited_filters(self, step: Step) -> list[str]:
        parents = [p for p in self.parents(step) if p.name not in step.lead.consults]
        return [condition for parent in parents for condition in parent.filters]

    def own_filters(self, step: Step) -> list[str]:
        inherited = self.inherited_filters(step)
        return [condition for condition in step.filters if condition not in inherited]

    def ancestors(self, step: Step) -> dict[str, Step]:
        """By name."""
        found: dict[str, Step] = {}
        for parent in self.parents(step):
            found |= self.ancestors(parent)
            found[parent.name] = parent
        return found

    def ready(self) -> list[Step]:
        return [
            step
            for step in self
            if not step.settled and all(parent.settled for parent in self.parents(step))
        ]
