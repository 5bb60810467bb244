"""Where each step of the chain goes and how it looks, for the picture and the live graph alike."""

from dataclasses import dataclass
from itertools import count

from agentgraph_lab.report.labels import wrapped
from agentgraph_lab.report.snapshot import Snapshot, StepData

NODE_WIDTH, NODE_HEIGHT = 104, 50
COLUMN_GAP, ROW_GAP, MARGIN = 22, 9, 7
EDGE_COLOUR = "#8b95a3"


@dataclass(frozen=True)
class Look:
    """`mark` and `word` tell the status to those who cannot tell the colours."""

    mark: str
    word: str
    fill: str
    border: str
    text: str = "#1c2430"
    dashed: bool = False


LOOKS = {
    "pending": Look("○", "planned", "#ffffff", "#9aa5b4", "#4b5563", dashed=True),
    "waiting": Look("◆", "waiting", "#fff1c9", "#c98a04"),
    "running": Look("►", "running", "#dcebfd", "#2f74d0"),
    "done": Look("✓", "done", "#e9f6ee", "#4c9f70"),
    "failed": Look("✕", "failed", "#fde6e4", "#cf4439"),
    "rejected": Look("⊘", "left out", "#f1f2f4", "#a3abb6", "#636b77", dashed=True),
    "dead_end": Look("–", "dead end", "#eceef1", "#b9c0c9", "#636b77"),
}


@dataclass(frozen=True)
class Box:
    """`x` and `y` are its centre, in pixels."""

    step: StepData
    x: int
    y: int

    @property
    def lines(self) -> list[str]:
        step, look = self.step, LOOKS[self.step["status"]]
        note = look.word if step["status"] != "done" else "edited" if step["edited"] else ""
        return [f"{look.mark} {step['id']} {note}".strip(), *wrapped(step["title"], 16, 2)]


@dataclass(frozen=True)
class ChainLayout:
    boxes: dict[str, Box]
    edges: list[tuple[str, str]]
    width: int
    height: int


def chain_steps(snapshot: Snapshot) -> list[StepData]:
    """The steps of the chain as it stands, each after its parents."""
    return [step for step in snapshot["steps"] if step["status"] != "superseded"]


def lay_out(steps: list[StepData]) -> ChainLayout:
    """Left to right, with the longest line of inquiry straight and side branches beside it."""
    parents = _nearest_parents(steps)
    columns: dict[str, int] = {}
    for step, above in parents.items():
        columns[step] = max((columns[parent] + 1 for parent in above), default=0)
    rows = _rows(parents, columns)
    top = min(rows.values(), default=0)
    boxes = {
        step["id"]: Box(
            step,
            MARGIN + NODE_WIDTH // 2 + columns[step["id"]] * (NODE_WIDTH + COLUMN_GAP),
            MARGIN + NODE_HEIGHT // 2 + (rows[step["id"]] - top) * (NODE_HEIGHT + ROW_GAP),
        )
        for step in steps
    }
    return ChainLayout(
        boxes,
        [(parent, step) for step, above in parents.items() for parent in above],
        max((box.x for box in boxes.values()), default=0) + NODE_WIDTH // 2 + MARGIN,
        max((box.y for box in boxes.values()), default=0) + NODE_HEIGHT // 2 + MARGIN,
    )


def _rows(parents: dict[str, list[str]], columns: dict[str, int]) -> dict[str, int]:
    """Each step as near as it can be to the row of the parent just before it."""
    ahead, last_child = dict.fromkeys(parents, 0), dict(columns)
    for step, above in reversed(parents.items()):
        for parent in above:
            ahead[parent] = max(ahead[parent], ahead[step] + 1)
            last_child[parent] = max(last_child[parent], columns[step])
    rows: dict[str, int] = {}
    taken: set[tuple[int, int]] = set()
    for step in sorted(parents, key=lambda step: (columns[step], -ahead[step])):
        column = columns[step]
        beside = [rows[parent] for parent in parents[step] if columns[parent] == column - 1]
        wanted = min(beside, key=abs, default=0)
        nearby = (wanted + side * away for away in count() for side in (1, -1))
        rows[step] = next(row for row in nearby if (column, row) not in taken)
        # A link to a far child runs along this row, so no step may stand in its way.
        taken |= {(lane, rows[step]) for lane in (column, *range(column, last_child[step]))}
    return rows


def _nearest_parents(steps: list[StepData]) -> dict[str, list[str]]:
    """Without the links that a longer path implies, which would run behind other steps."""
    ancestors: dict[str, set[str]] = {}
    nearest = {}
    for step in steps:
        parents = [parent for parent in step["after"] if parent in ancestors]
        implied = {ancestor for parent in parents for ancestor in ancestors[parent]}
        nearest[step["id"]] = [parent for parent in parents if parent not in implied]
        ancestors[step["id"]] = implied | set(parents)
    return nearest
