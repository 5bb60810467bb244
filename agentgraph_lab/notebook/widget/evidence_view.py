"""The live evidence graph, with its timeline and the selected entity.

Pointing is handled by HTML laid over the canvas, so it works while the kernel is busy.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from html import escape

from ipywidgets import Dropdown

from agentgraph_lab.chain.language import Language
from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.notebook.widget.actor import Actor
from agentgraph_lab.notebook.widget.canvas import Canvas
from agentgraph_lab.notebook.widget.cells import run_in_new_cell
from agentgraph_lab.notebook.widget.evidence_elements import STYLES, edges_of, nodes_of
from agentgraph_lab.report.entities import section
from agentgraph_lab.report.entities.layout import Area, Drawing, lay_out
from agentgraph_lab.report.entities.looks import lines_of, link_words, name_of, type_name
from agentgraph_lab.report.entities.timeline_svg import WIDTH, timeline_strips
from agentgraph_lab.report.labels import wrapped
from agentgraph_lab.report.markup import picture
from agentgraph_lab.report.prose import messages
from agentgraph_lab.report.snapshot import EntityData, EvidenceData
from agentgraph_lab.report.voice import as_worded

LISTED_LINKS = 5
# A popover is drawn above everything, so no scrolling pane clips it.
SHOW_CARD = """
const card = event.target.querySelector(':scope > [popover]');
if (!card) return;
card.showPopover();
const spot = event.target.getBoundingClientRect(), size = card.getBoundingClientRect();
const right = spot.right + 14 + size.width < innerWidth;
card.style.left = Math.max(0, right ? spot.right + 14 : spot.left - 14 - size.width) + 'px';
card.style.top = Math.max(0, Math.min(spot.top, innerHeight - size.height - 8)) + 'px';
"""
HIDE_CARD = "event.target.querySelector(':scope > :popover-open')?.hidePopover()"
SELECT = """
const picker = this.closest('.agl-evidence').querySelector('.agl-entity-picker select');
if (!event.target.dataset.entity) return;
picker.selectedIndex = Number(event.target.dataset.entity);
picker.dispatchEvent(new Event('change', {bubbles: true}));
"""


class EvidenceView:
    """`earlier` gives what `--after` should call this investigation just now."""

    def __init__(
        self, token: str, actor: Actor, language: Language | None, earlier: Callable[[], str]
    ) -> None:
        self._language, self._earlier = language, earlier
        self._graph: EvidenceData | None = None
        self._drawing = Drawing()
        self._chosen: EntityData | None = None
        self._listing = self._enlarged = False
        with as_worded(language):
            self._words = words = messages()
        self._canvas = Canvas(f"evidence-{token}", STYLES)
        self._spots = parts.html("canvas", "spots", self._canvas.name)
        self._canvas.widget.children += (self._spots,)
        self._heading, self._timeline = parts.html(), parts.html("timeline")
        self._about, self._started = parts.html("grow", "about"), parts.html()
        self._picker = parts.styled(Dropdown(), "picker", "entity-picker")
        self._picker.observe(self._picked, "value")
        problem = parts.Problem()
        self._ask = actor.button(words["evidence.investigate"], self._follow_up, problem, "primary")
        self._enlarge = parts.button(words["evidence.enlarge"], self._resize)
        entities = parts.column([self._heading, self._canvas.widget], "entities")
        self.widget = parts.column(
            [
                parts.row([entities, self._timeline], "views"),
                parts.row([self._picker, self._ask, self._about, self._enlarge], "header"),
                problem.widget,
                self._started,
            ],
            "evidence",
        )

    def show(self, graph: EvidenceData | None) -> None:
        parts.set_visible(self.widget, graph is not None)
        if graph is None or graph == self._graph:
            return
        with as_worded(self._language):
            self._graph, self._drawing = graph, lay_out(graph)
            places = {entity["id"]: n for n, entity in enumerate(graph["entities"], start=1)}
            self._heading.value = section.heading(graph)
            self._timeline.value = _timeline(graph, places)
            self._spots.value = _pointable(
                _spot(self._drawing.area(e["id"], lines_of(e)), places[e["id"]], _card(e, graph))
                for e in graph["entities"]
            )
            chosen = self._chosen["id"] if self._chosen and self._chosen["id"] in places else ""
            self._listing = True
            self._picker.options = [(self._words["evidence.choose"], ""), *_options(graph)]
            self._picker.value, self._listing = chosen, False
        self._select(chosen)

    def _picked(self, _: object) -> None:
        if not self._listing:
            self._select(self._picker.value)

    def _select(self, id: str) -> None:
        graph, drawing = self._graph, self._drawing
        assert graph is not None
        self._chosen = chosen = next((e for e in graph["entities"] if e["id"] == id), None)
        with as_worded(self._language):
            nodes, edges = nodes_of(graph, drawing, id), edges_of(drawing)
            self._about.value = _about(chosen)
        self._canvas.draw(nodes, edges, drawing.width, drawing.height)
        self._ask.tooltip = question = chosen.get("follow_up", "") if chosen else ""
        parts.set_visible(self._ask, bool(question))
        self._started.value = ""

    def _resize(self) -> None:
        self._enlarged = not self._enlarged
        (self.widget.add_class if self._enlarged else self.widget.remove_class)("agl-enlarged")
        self._enlarge.description = self._words[
            "evidence.shrink" if self._enlarged else "evidence.enlarge"
        ]

    def _follow_up(self) -> None:
        """As a cell, so that it is saved, reported and run again like any other."""
        if self._chosen and (question := self._chosen.get("follow_up")):
            code = follow_up_cell(self._earlier(), question)
            self._started.value = run_in_new_cell(code, self._words["evidence.started"])


def follow_up_cell(earlier: str, question: str) -> str:
    """A name from the data must not call up a notebook variable."""
    text = " ".join(question.split())
    while "{{" in text:
        text = text.replace("{{", "{ {")
    return f"%%investigate --after {earlier}\n{text}"


def _options(graph: EvidenceData) -> Iterable[tuple[str, str]]:
    """A list of choices confuses equal labels."""
    seen: Counter[str] = Counter()
    for entity in graph["entities"]:
        label = f"{type_name(entity['type'])}: {wrapped(name_of(entity), 48, 1)[0]}"
        seen[label] += 1
        yield label + (f" ({seen[label]})" if seen[label] > 1 else ""), entity["id"]


def _about(entity: EntityData | None) -> str:
    if entity is None:
        return f'<span class="agl-note">{messages()["evidence.hint"]}</span>'
    facts = entity.get("properties", {}).items()
    told = " · ".join(f'<span class="agl-note">{escape(k)}</span> {escape(v)}' for k, v in facts)
    return " · ".join(filter(None, [_title(entity), told]))


def _title(entity: EntityData) -> str:
    kind = " · ".join(filter(None, [type_name(entity["type"]), section.state_name(entity)]))
    if entity["state"] == "more":
        kind += f" · {messages()['evidence.more.about']}"
    return f'<b>{escape(name_of(entity))}</b> <span class="agl-note">{escape(kind)}</span>'


def _card(entity: EntityData, graph: EvidenceData) -> str:
    names = {other["id"]: wrapped(name_of(other), 40, 1)[0] for other in _near(entity, graph)}
    facts = list(entity.get("properties", {}).items())
    own = [link for link in graph["links"] if entity["id"] in (link["source"], link["target"])]
    for link in sorted(own, key=lambda link: (not link["main"], -link["weight"]))[:LISTED_LINKS]:
        arrow, end = (
            ("→", link["target"]) if link["source"] == entity["id"] else ("←", link["source"])
        )
        facts.append((f"{arrow} {link_words(link)}", names[end]))
    facts += [("…", f"+{len(own) - LISTED_LINKS}")] * (len(own) > LISTED_LINKS)
    listed = "".join(f"<dt>{escape(key)}</dt><dd>{escape(value)}</dd>" for key, value in facts)
    return f"{_title(entity)}<dl>{listed}</dl>"


def _near(entity: EntityData, graph: EvidenceData) -> list[EntityData]:
    ends = [(link["source"], link["target"]) for link in graph["links"]]
    near = {id for pair in ends if entity["id"] in pair for id in pair}
    return [other for other in graph["entities"] if other["id"] in near]


def _timeline(graph: EvidenceData, places: dict[str, int]) -> str:
    strips = []
    for strip in timeline_strips(graph):
        spots = [
            _spot(
                (0, top, WIDTH, top + height),
                places.get(event["entity"]),
                f"<b>{escape(section.moment(event))}</b> {escape(event['lane'])}"
                f"<br>{escape(event['text'])}",
            )
            for event, top, height in strip.rows
        ]
        strips.append(
            _pointable([picture(strip.svg, messages()["evidence.timeline"], "strip"), *spots])
        )
    if not strips:
        return ""
    return f'{section.timeline_heading(graph)}<div class="agl-events">{"".join(strips)}</div>'


def _spot(area: Area, place: int | None, card: str) -> str:
    """`place` is the entity's in the list of choices."""
    left, top, right, bottom = map(round, area)
    box = f"left:{left}px;top:{top}px;width:{right - left}px;height:{bottom - top}px"
    return (
        f'<div class="agl-spot" data-entity="{place or ""}" style="{box}">'
        f'<div class="agl-card" popover="manual">{card}</div></div>'
    )


def _pointable(content: Iterable[str]) -> str:
    handlers = {"onmouseover": SHOW_CARD, "onmouseout": HIDE_CARD, "onclick": SELECT}
    attributes = " ".join(f'{name}="{escape(code)}"' for name, code in handlers.items())
    return f'<div class="agl-pointable" {attributes}>{"".join(content)}</div>'
