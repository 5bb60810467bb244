"""The evidence graph and its timeline as static HTML, and as tables."""

import json
from functools import lru_cache
from html import escape

import pandas as pd

from agentgraph_lab.chain import say
from agentgraph_lab.chain.language import Language
from agentgraph_lab.report.entities.graph_svg import graph_strips, legend_svg
from agentgraph_lab.report.entities.layout import BESIDE_TIMELINE, lay_out
from agentgraph_lab.report.entities.looks import MARKS, link_words, name_of, type_name
from agentgraph_lab.report.entities.timeline_svg import timeline_strips, when
from agentgraph_lab.report.markup import picture, table
from agentgraph_lab.report.prose import messages, plain
from agentgraph_lab.report.snapshot import EntityData, EventData, EvidenceData, Snapshot
from agentgraph_lab.report.voice import as_worded


def evidence_section(snapshot: Snapshot) -> str:
    graph = snapshot.get("evidence")
    return _section(json.dumps(graph), snapshot.get("language")) if graph else ""


@lru_cache(maxsize=8)
def _section(content: str, language: Language | None) -> str:
    graph: EvidenceData = json.loads(content)
    with as_worded(language):
        drawing, words = lay_out(graph), messages()
        named = [name_of(e) for e in graph["entities"] if e["state"] in MARKS][:5]
        about = ", ".join([words["evidence.title"], *named])
        strips = _stacked(graph_strips(graph, drawing), about)
        panes = f'<div class="agl-entities">{heading(graph)}{strips}</div>'
        if events := timeline_strips(graph):
            strips = _stacked([strip.svg for strip in events], words["evidence.timeline"])
            panes += f'<div class="agl-timeline">{timeline_heading(graph)}<div>{strips}</div></div>'
        wide = " agl-wide" * (drawing.width > BESIDE_TIMELINE + 60)
        return f'<div class="agl-evidence{wide}">{panes}</div>'


def _stacked(strips: list[str], about: str) -> str:
    """Each in a block of its own, for pages that drop the stylesheet."""
    return "".join(f"<div>{picture(strip, about, 'strip')}</div>" for strip in strips)


def heading(graph: EvidenceData) -> str:
    """With how much is drawn, and the legend."""
    entities = graph["entities"]
    total = sum(entity.get("count", 1) for entity in entities)
    drawn = sum(entity["state"] != "more" for entity in entities)
    key = "some" if drawn < total else "all" if total > 1 else "one"
    notes = [say(f"evidence.{key}", drawn=drawn, total=total)]
    if graph["links_left_out"]:
        notes.append(say("evidence.links_left_out", count=graph["links_left_out"]))
    legend = picture(legend_svg(graph), messages()["evidence.legend"], "legend")
    return _titled("evidence.title", " · ".join(map(plain, notes))) + legend


def timeline_heading(graph: EvidenceData) -> str:
    drawn, more = len(graph["events"]), graph["events_left_out"]
    note = plain(say("evidence.some_events", drawn=drawn, total=drawn + more)) if more else ""
    return _titled("evidence.timeline", note)


def _titled(key: str, note: str) -> str:
    return f'<p><b>{messages()[key]}</b> <span class="agl-note">{escape(note)}</span></p>'


def state_name(entity: EntityData) -> str:
    return messages().get(f"evidence.state.{entity['state']}", "")


def moment(event: EventData) -> str:
    return " ".join(when(event)).removesuffix(" 00:00:00").strip()


def evidence_frames(snapshot: Snapshot) -> dict[str, pd.DataFrame]:
    """What the pictures show, with names in full, by table."""
    if not (graph := snapshot.get("evidence")):
        return {}
    with as_worded(snapshot.get("language")):
        names = {entity["id"]: name_of(entity) for entity in graph["entities"]}
        entities = [
            (
                names[e["id"]],
                type_name(e["type"]),
                state_name(e),
                e["id"] * ("count" not in e),
                "; ".join(f"{key}: {value}" for key, value in e.get("properties", {}).items()),
            )
            for e in graph["entities"]
        ]
        links = [
            (
                names[link["source"]],
                link_words(link),
                names[link["target"]],
                link["main"],
                link["source"],
                link["target"],
            )
            for link in graph["links"]
        ]
        events = [(moment(e), e["lane"], e["text"], e["entity"]) for e in graph["events"]]
    frames = {
        "entities": pd.DataFrame(entities, columns=["name", "type", "state", "id", "properties"]),
        "links": pd.DataFrame(links, columns=["from", "link", "to", "main", "from_id", "to_id"]),
        "timeline": pd.DataFrame(events, columns=["time", "lane", "event", "id"]),
    }
    return {name: frame for name, frame in frames.items() if len(frame)}


def evidence_tables(snapshot: Snapshot) -> str:
    """Folded. A picture cuts long names, and its text cannot be searched or copied."""
    shown = {
        "entities": ["name", "type", "state", "properties"],
        "links": ["from", "link", "to"],
        "timeline": ["time", "lane", "event"],
    }
    blocks = []
    for name, frame in evidence_frames(snapshot).items():
        rows = (
            [escape(cell or "") for cell in row] for row in frame[shown[name]].fillna("").values
        )
        with as_worded(snapshot.get("language")):
            title = messages()[f"evidence.table.{name}"]
            heads = [messages()[f"evidence.column.{column}"] for column in shown[name]]
        listed = table(heads, rows, "facts agl-listed")
        blocks.append(f'<details class="listed"><summary>{title}</summary>{listed}</details>')
    return "".join(blocks)
