"""The way that a link takes from layer to layer. Places are along the flow, then across it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from agentgraph_lab.report.labels import width

Point = tuple[float, float]

LETTER, LINE = 5.6, 12
ASIDE = 14


@dataclass(frozen=True)
class Flow:
    """`pitch` is from layer to layer, and `ends` the room beyond the outer ones.

    A link turns near its hub, at `turns`, which leaves a straight stretch for its label.
    """

    down: bool
    pitch: int
    ends: int
    turns: tuple[float, float, float]
    label_at: float

    def point(self, along: float, across: float) -> Point:
        return (across, along) if self.down else (along, across)

    def room(self, lines: Sequence[str]) -> Point:
        """A node's, before and after it in its layer."""
        return (24, 26 + name_length(lines)) if self.down else (18, 16 + LINE * len(lines))


DOWN = Flow(True, 64, 20, (21, 27, 38), 38)
LONGEST_PITCH = 180


def name_length(lines: Sequence[str]) -> int:
    return round(max(width(line) * 6 + 2 * sum(map(str.isupper, line)) for line in lines))


def steering(places: Sequence[Point], flow: Flow, outwards: bool) -> Iterator[Point]:
    """A link that runs backwards leaves and arrives to one side, clear of those that do not."""
    (start, level), (end, _) = places[0], places[-1]
    yield places[0]
    if start == end:
        yield from ((start - 14, level - 26), (start + 14, level - 26))
    ahead = 1 if start < end else -1
    turns = flow.turns if outwards else [flow.pitch - turn for turn in reversed(flow.turns)]
    before = 1 if outwards else 2
    for (along, across), (onward, next_across) in pairwise(places if start != end else ()):
        if ahead < 0:
            side = 1 if len(places) > 2 and (next_across > across) == (along == start) else -1
            across += side * ASIDE * (along == start)
            next_across += side * ASIDE * (onward == end)
        if across != next_across or len(places) == 2 or onward == end:
            if along != start:
                yield along, across
            for n, turn in enumerate(turns):
                yield round(along + ahead * turn), across if n < before else next_across
            if onward != end:
                yield onward, next_across
    yield places[-1]


def label_spots(places: Sequence[Point], flow: Flow, outwards: bool) -> Iterator[Point]:
    """On the part of a link that is its own: the end away from the hub."""
    (along, across), (far, far_across) = places[-2:] if outwards else places[1::-1]
    if along == far:
        return
    backwards = places[0][0] > places[-1][0]
    if backwards and len(places) > 2:
        along, across = places[len(places) // 2]
        yield along + (flow.pitch // 3 if flow.down else 0), across
        return
    own = flow.label_at / flow.pitch
    shares = (
        (0.48 if across == far_across else own, 1),
        (own, 1),
        (flow.turns[1] / flow.pitch, 0.5),
    )
    for forward, sideways in shares:
        level = across + (far_across - across) * sideways - ASIDE * backwards
        yield round(along + (far - along) * forward), round(level)
