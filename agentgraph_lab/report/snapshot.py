"""A run's state as plain JSON: all that a widget, a saved output or a report needs to draw it.

Snapshots are stored with runs and in saved notebooks, so their shape is a versioned format.
"""

from typing import Any, Literal, NotRequired, TypedDict

from agentgraph_lab.chain import Style
from agentgraph_lab.chain.language import Language
from agentgraph_lab.report.prose import Span

SNAPSHOT_FORMAT = 1


class ChartData(TypedDict):
    """See `chain.Chart`."""

    kind: Literal["waterfall", "series", "bars", "levels", "course", "lines", "cycle"]
    title: str
    labels: list[str]
    values: list[float | None]
    style: Style
    groups: list[str]
    marked: list[int]
    legend: dict[str, str]
    prominence: int
    ranges: NotRequired[list[list[float | None]]]
    fitted: NotRequired[list[list[float | None]]]
    left_out: NotRequired[list[int]]
    language: NotRequired[Language]
    lines: NotRequired[dict[str, list[float | None]]]


class Preview(TypedDict):
    """The first rows of a result. `row_level` is true when they may be single source rows."""

    columns: list[str]
    rows: list[list[Any]]
    total: int
    cut: bool
    row_level: bool
    # How many columns the result has, of which `columns` are the first.
    width: NotRequired[int]


class Judgement(TypedDict):
    non_empty: bool
    proximity: float
    sufficient: bool
    plausible: bool


class StepData(TypedDict):
    """`verdict` is the assessment's reason, or why the step failed or did not run."""

    id: str
    name: str
    type: str
    title: str
    why: str
    status: str
    after: list[str]
    query: str | None
    proposed_query: str | None
    params: dict[str, Any]
    edited: bool
    seconds: float | None
    decision: str | None
    verdict: list[Span]
    assessment: Judgement | None
    repair_log: list[dict[str, Any]]
    preview: Preview | None
    chart: ChartData | None
    # A PNG in base64 that the step's code drew, and whether its rows stand under the answer.
    picture: NotRequired[str | None]
    shown: NotRequired[bool]
    caption: NotRequired[str | None]


class PendingData(TypedDict):
    kind: Literal["plan", "step", "question"]
    step_id: str | None
    text: str
    choices: list[str]


class GoalData(TypedDict):
    pattern: str
    table: str
    params: dict[str, Any]
    labels: dict[str, str]


class SourceData(TypedDict):
    table: str
    origin: str
    rows: int | None
    fingerprint: str


class AuditEntry(TypedDict):
    """`before` and `after` are an edit's two versions."""

    at: str
    by: str
    action: str
    step: str | None
    detail: str
    before: str | None
    after: str | None


class Narrowing(TypedDict):
    """An edit that leaves rows out: of every step, of some, or in a way that is not known."""

    step: str
    reach: str
    filter: str


class EntityData(TypedDict):
    """See `chain.Entity`. One in the state "more" stands for `count` that are not drawn."""

    id: str
    type: str
    name: str
    state: Literal["start", "culprit", "path", "found", "background", "more"]
    properties: NotRequired[dict[str, str]]
    follow_up: NotRequired[str]
    count: NotRequired[int]


class LinkData(TypedDict):
    source: str
    target: str
    type: str
    label: str
    weight: float
    main: bool


class EventData(TypedDict):
    """`type` is that of its entity, which may not be drawn."""

    time: str | float
    entity: str
    type: str
    text: str
    lane: str


class EvidenceData(TypedDict):
    """`events` are in order of time. `colors` and `shapes` are the workspace's, by type."""

    entities: list[EntityData]
    links: list[LinkData]
    events: list[EventData]
    colors: dict[str, str]
    shapes: dict[str, str]
    links_left_out: int
    events_left_out: int
    row_level: bool


class Snapshot(TypedDict):
    """`reading` is the question as understood. `revision` grows with each recorded event."""

    version: int
    id: str
    revision: int
    started: str
    question: str
    status: str
    outcome: str | None
    goal: GoalData | None
    reading: str | None
    pending: PendingData | None
    answer: list[Span]
    caveats: list[list[Span]]
    # For a replay: how its findings differ from those of the run it repeats.
    differences: list[str]
    findings: list[dict[str, Any]]
    steps: list[StepData]
    sources: list[SourceData]
    audit: list[AuditEntry]
    versions: dict[str, str]
    model: str | None
    language: NotRequired[Language]
    narrowed: NotRequired[list[Narrowing]]
    evidence: NotRequired[EvidenceData | None]
    # True of a notebook's copy that was cut to size.
    abridged: NotRequired[bool]


def answering_rows(snapshot: Snapshot) -> Preview | None:
    """The rows that are themselves the answer, unless its prose has told the only one."""
    shown = [
        step["preview"]
        for step in snapshot["steps"]
        if step.get("shown") and not step.get("caption")
    ]
    preview = shown[-1] if shown else None
    told = preview is None or (preview["total"] == 1 and len(preview["columns"]) <= 2)
    return preview if preview and preview["rows"] and not told else None


def captioned_tables(snapshot: Snapshot) -> list[tuple[str, Preview]]:
    """The tables that stand under the answer, each with its caption."""
    return [
        (caption, step["preview"])
        for step in snapshot["steps"]
        if step.get("shown") and (caption := step.get("caption"))
        if step["preview"] and step["preview"]["rows"]
    ]


def shows_rows(snapshot: Snapshot) -> bool:
    """Whether its evidence graph is made of single source rows."""
    graph = snapshot.get("evidence")
    return bool(graph and graph["row_level"])


def main_charts(snapshot: Snapshot) -> list[ChartData]:
    """The charts that go with the answer."""
    charts = [
        step["chart"]
        for step in snapshot["steps"]
        if step["chart"] and step["chart"]["prominence"] > 0 and step["status"] != "superseded"
    ]
    return sorted(charts, key=lambda chart: -chart["prominence"])[:2]
