"""What a rule makes of a step's result."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from agentgraph_lab.chain.evidence import EvidenceGraph
from agentgraph_lab.chain.goal import Question
from agentgraph_lab.chain.sentence import Sentence, Style

if TYPE_CHECKING:
    from agentgraph_lab.chain.step import Lead

Decision = Literal["continue", "branch", "backtrack", "human_intervene", "terminate"]
Outcome = Literal["answered", "nothing_unusual", "inconclusive", "unanswerable"]
Role = Literal["observation", "cause", "candidate", "caveat"]
Kind = Literal["metric", "segment", "service", "flow", "incident", "fact"]


@dataclass(frozen=True)
class ResultRows:
    """Rows of a step's result, by the step's id and their positions; `None` stands for all."""

    step: str
    positions: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Finding:
    """One row of `findings`.

    `prose` is what it adds to the answer, where findings come in order of `position`.
    `rows` is an SQL condition that selects the source rows behind it, from `table` when that is
    not the goal's. Or it names rows that a step has already fetched.
    """

    role: Role
    kind: Kind
    subject: dict[str, Any]
    label: str
    summary: Sentence
    steps: tuple[str, ...]
    baseline: float | None = None
    current: float | None = None
    contribution: float | None = None
    members: tuple[Any, ...] = ()
    prose: tuple[Sentence, ...] = ()
    position: float = 0
    rows: str | ResultRows | None = None
    table: str | None = None


def caveat(label: str, sentence: Sentence, *steps: str) -> Finding:
    return Finding("caveat", "fact", {"note": sentence.key}, label, sentence, steps)


@dataclass(frozen=True)
class Chart:
    """A chart with its own few data points, so that it can be drawn without the step's result.

    - `waterfall`: the first and last of `values` are levels, those between are changes.
    - `series`: `labels` are ISO times. `groups` puts each point in "baseline", "current" or ""
      (other history), and `marked` lists the points to call out.
    - `bars`: one signed change for each label.
    - `levels`: one amount for each label, with the low and high end of its interval in `ranges`.
    - `course`: evenly spaced ISO times. Each of `fitted` is one stretch of a line through them,
      and the points in `left_out` are crossed out. `legend` names "fitted", "marked", "left_out".
    - `lines`: like `course`, but each of `lines` is drawn by name, and `values` is not.
    - `cycle`: an upright bar for each hour, weekday or month, with those `marked` called out.
    """

    kind: Literal["waterfall", "series", "bars", "levels", "course", "lines", "cycle"]
    title: Sentence
    labels: tuple[str | Sentence, ...]
    values: tuple[float | None, ...]
    style: Style = "number"
    groups: tuple[str, ...] = ()
    marked: tuple[int, ...] = ()
    legend: Mapping[str, str | Sentence] = field(default_factory=dict)
    # The answer shows the two charts with the highest prominence above 0.
    prominence: int = 0
    ranges: tuple[tuple[float, float], ...] = ()
    fitted: tuple[tuple[float, ...], ...] = ()
    left_out: tuple[int, ...] = ()
    lines: dict[str, tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Assessment:
    """The four judgements of a result, and what follows from them.

    `proximity` runs from 0 (says nothing about the goal: a dead end) to 1 (answers it).
    `sufficient` means that this line of inquiry needs no further step.
    """

    reason: Sentence
    non_empty: bool = True
    proximity: float = 0.5
    sufficient: bool = False
    plausible: bool = True
    findings: tuple[Finding, ...] = ()
    leads: tuple[Lead, ...] = ()
    # Taken instead when the first lead is refused, fails or is a dead end.
    fallback: tuple[Lead, ...] = ()
    doubt: Question | None = None
    outcome: Outcome | None = None
    chart: Chart | None = None
    # Redrawn charts of earlier steps, by step name, now that more is known.
    redrawn: dict[str, Chart] = field(default_factory=dict)
    # Its rows are the answer, so they stand under the prose. Of those with no caption, only the
    # last does.
    shown: bool = False
    caption: Sentence | None = None
    evidence: EvidenceGraph | None = None
