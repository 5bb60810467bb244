"""What a report holds, whatever format it is written in."""

from dataclasses import dataclass, field
from datetime import date

from agentgraph_lab.report.snapshot import Snapshot


@dataclass(frozen=True)
class Passage:
    """The analyst's own text, code or output, as HTML that is safe to show."""

    html: str


@dataclass(frozen=True)
class Showing:
    """A place where a run is shown. The first tells it in full; later ones point back."""

    run_id: str


@dataclass(frozen=True)
class Failure:
    """A cell that failed. `question` is what it asked and has no run for, or else empty."""

    question: str
    cause: str


@dataclass(frozen=True)
class Report:
    """`runs` are in the order in which `parts` first show them.

    `notebook` is the name of the notebook, or `None` for one investigation on its own.
    """

    title: str
    parts: list[Passage | Showing]
    runs: list[Snapshot]
    notebook: str | None = None
    row_level: bool = True
    failures: list[Failure] = field(default_factory=list)
    day: date = field(default_factory=date.today)
