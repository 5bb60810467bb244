"""Events down a rail, in order of time. Even spacing keeps a burst of them readable."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from agentgraph_lab.chain import say
from agentgraph_lab.report.entities.graph_svg import svg, symbol, text
from agentgraph_lab.report.entities.looks import LINK, looks_of, main_ids
from agentgraph_lab.report.entities.routes import LINE
from agentgraph_lab.report.labels import wrapped
from agentgraph_lab.report.prose import plain
from agentgraph_lab.report.snapshot import EventData, EvidenceData

WIDTH, LETTERS = 290, 39
# One picture holds no more, so that a long timeline can flow over columns and pages.
STRIP = 300
HEADING, PADDING = 19, 7


@dataclass
class Strip:
    """`rows` has each event with its top and its height."""

    rows: list[tuple[EventData, int, int]] = field(default_factory=list)
    height: int = 0
    svg: str = ""


def when(event: EventData) -> tuple[str, str]:
    """The day, and the time within it; or no day, and a step's number."""
    time = event["time"]
    if not isinstance(time, str):
        return "", plain(say("evidence.step", value=f"{time:.10g}"))
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        return time, ""
    return f"{moment:%Y-%m-%d}", f"{moment:%H:%M:%S}"


def timeline_strips(graph: EvidenceData) -> list[Strip]:
    looks, main, events = looks_of(graph), main_ids(graph), graph["events"]
    stamps = _stamps(events)
    rail = 16 + 6 * max((len(stamp) + stamp.count("步") * 2 for _, stamp in stamps), default=0)
    strips: list[Strip] = []
    parts: list[list[str]] = []
    above = None
    for event, (day, stamp) in zip(events, stamps, strict=True):
        if not strips or strips[-1].height >= STRIP:
            strips.append(Strip())
            parts.append([])
        strip, heading = strips[-1], " · ".join(filter(None, [day, event["lane"]]))
        if heading and heading != above:
            parts[-1].append(text(wrapped(heading, 44, 1)[0], (0, strip.height + 13), "b"))
            strip.height += HEADING
        above, top = heading, strip.height
        lines = wrapped(event["text"], LETTERS - max(rail - 64, 0) // 6, 4)
        height = LINE * len(lines) + PADDING
        kind = "p" if event["entity"] in main else ""
        parts[-1] += [
            f'<path d="M{rail - 4} {top}v{height}" stroke="{LINK}"/>',
            symbol(looks, event["type"], (rail - 4, top + 9), kind, 0.55),
            text(stamp, (0, top + 13), "q"),
            *(text(line, (rail + 8, top + 13 + LINE * n)) for n, line in enumerate(lines)),
        ]
        strip.rows.append((event, top, height))
        strip.height += height
    for strip, own in zip(strips, parts, strict=True):
        strip.svg = svg(own, looks, (WIDTH, strip.height))
    return strips


def _stamps(events: Sequence[EventData]) -> list[tuple[str, str]]:
    """What heads each event and what stands beside it. Days are headings only if they fill up."""
    moments = [when(event) for event in events]
    days = {day for day, _ in moments}
    if all(time == "00:00:00" for _, time in moments):
        return [("", day) for day, _ in moments]
    if len(days) > 3 and all(day and time for day, time in moments):
        return [(day[:4], f"{day[5:]} {time[:5]}") for day, time in moments]
    return moments
