"""A snapshot cut down until it is small enough to save in a notebook.

The answer, its figures, its main charts and the chain are never cut. The store keeps the rest.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from agentgraph_lab.report.entities.folding import folded
from agentgraph_lab.report.snapshot import EvidenceData, Snapshot, StepData, main_charts

# A picture may be this many times as long as a text.
PICTURE_LETTERS = 40
CAPTIONED_SHARE = 4
CUT = "… [cut to keep the notebook small]"


class Allowance(NamedTuple):
    """`text` is the letters of a query, a parameter or a note; `entries` the length of a list."""

    rows: int
    columns: int
    text: int
    entries: int
    nodes: int


ALLOWANCES = (
    Allowance(8, 30, 12_000, 200, 150),
    Allowance(5, 24, 6_000, 100, 150),
    Allowance(5, 12, 3_000, 60, 120),
    Allowance(3, 8, 1_500, 60, 90),
    Allowance(2, 6, 600, 40, 60),
    Allowance(1, 4, 240, 20, 40),
    Allowance(0, 0, 80, 10, 20),
)


def abridged(snapshot: Snapshot, fits: Callable[[Snapshot], bool]) -> Snapshot:
    for version in _ever_shorter(snapshot):
        if fits(version):
            break
    return version


def _ever_shorter(snapshot: Snapshot) -> Iterator[Snapshot]:
    yield snapshot
    if graph := snapshot.get("evidence"):
        snapshot = {**snapshot, "evidence": _as_drawn(graph), "abridged": True}
        yield snapshot
    for allowance in ALLOWANCES:
        yield _within(snapshot, allowance)


def _as_drawn(graph: EvidenceData) -> EvidenceData:
    """Without what only hovering and a report's tables show."""
    graph = deepcopy(graph)
    for entity in graph["entities"]:
        entity.pop("properties", None)
        entity.pop("follow_up", None)
    return graph


def _within(whole: Snapshot, allowance: Allowance) -> Snapshot:
    snapshot = deepcopy(whole)
    snapshot["abridged"] = True
    if (graph := snapshot.get("evidence")) and len(graph["entities"]) > allowance.nodes:
        snapshot["evidence"] = folded(graph, allowance.nodes)
    shown = main_charts(snapshot)
    for step in snapshot["steps"]:
        if step["chart"] not in shown:
            step["chart"] = None
        _cut_step(step, allowance)
    # Only the live widget shows steps that are no longer in the chain.
    snapshot["steps"] = [step for step in snapshot["steps"] if step["status"] != "superseded"]
    snapshot["findings"] = [
        finding | {"members": finding.get("members", [])[: allowance.entries]}
        for rank, finding in enumerate(snapshot["findings"])
        if rank < allowance.entries or finding.get("role") != "candidate"
    ]
    start, later = snapshot["audit"][:1], snapshot["audit"][1:]
    if (skipped := len(later) - allowance.entries) > 1:
        gap = later[0].copy()
        gap.update(
            {"by": "", "action": f"{skipped} entries", "step": None, "detail": CUT},
        )
        gap["before"] = gap["after"] = None
        snapshot["audit"] = [*start, gap, *later[skipped:]]
    for entry in snapshot["audit"]:
        entry["detail"] = _cut(entry["detail"], allowance)
        entry["before"], entry["after"] = (
            _cut(query, allowance) for query in (entry["before"], entry["after"])
        )
    return snapshot


def _cut_step(step: StepData, allowance: Allowance) -> None:
    step["query"], step["proposed_query"] = _cut(step["query"], allowance), None
    if len(step.get("picture") or "") > allowance.text * PICTURE_LETTERS:
        step["picture"] = None
    step["params"] = {key: _cut(value, allowance) for key, value in step["params"].items()}
    step["repair_log"] = [
        {key: _cut(value, allowance) for key, value in attempt.items()}
        for attempt in step["repair_log"]
    ]
    if preview := step["preview"]:
        preview.setdefault("width", len(preview["columns"]))
        preview["columns"] = preview["columns"][: allowance.columns]
        # A captioned table is part of the answer.
        rows = allowance.rows * (CAPTIONED_SHARE if step.get("caption") else 1)
        preview["rows"] = [row[: allowance.columns] for row in preview["rows"][:rows]]


def _cut(value: Any, allowance: Allowance) -> Any:
    text = str(value)
    return text[: allowance.text] + CUT if len(text) > allowance.text + len(CUT) else value
