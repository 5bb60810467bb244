"""The whole widget: it follows a run, and hands each part what to draw."""

import logging
from functools import cache
from html import escape
from pathlib import Path
from threading import RLock, current_thread, main_thread
from typing import Any

from IPython.core.getipython import get_ipython

from agentgraph_lab.chain.goal import COMPOSED
from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation import Investigation
from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.notebook.widget.actor import Actor
from agentgraph_lab.notebook.widget.cells import insert_cell
from agentgraph_lab.notebook.widget.chain_graph import ChainGraph
from agentgraph_lab.notebook.widget.evidence_view import EvidenceView
from agentgraph_lab.notebook.widget.notice import Notice
from agentgraph_lab.notebook.widget.reading_form import reading_form
from agentgraph_lab.notebook.widget.step_forms import Form
from agentgraph_lab.notebook.widget.step_panel import StepPanel
from agentgraph_lab.report import html as static
from agentgraph_lab.report.chain_layout import chain_steps
from agentgraph_lab.report.snapshot import Snapshot, StepData

logger = logging.getLogger(__name__)

SHOWN_REASONING = 400
# A kernel that is running a cell hears no widget, so there Stop has JupyterLab interrupt it.
INTERRUPT = (
    '<button class="jupyter-button agl-button" title="Interrupt the kernel" '
    'data-commandlinker-command="notebook:interrupt-kernel">Stop</button>'
)


@cache
def _stylesheet() -> str:
    return static.stylesheet() + Path(__file__).with_name("widget.css").read_text("utf-8")


class LiveView:
    """`variable` is the investigation's name in copied code; `token` marks the twin to hide."""

    def __init__(self, investigation: Investigation, variable: str, token: str) -> None:
        self._investigation, self._variable = investigation, variable
        # The acting thread and the kernel's own both draw.
        self._drawing = RLock()
        self._snapshot = self._rested = investigation._snapshot()
        self._steps: list[StepData] = []
        self._selected: str | None = None
        self._form: Form | None = None
        self._in_cell = True
        self._closed = False

        self._actor = Actor(investigation, self._draw)
        self._problem, self._footer_problem = parts.Problem(), parts.Problem()
        self._headline, self._interrupt = parts.html("grow"), parts.html(value=INTERRUPT)
        self._stop = parts.button("Stop", lambda: self._actor.stop(self._problem))
        self._correct = parts.button(
            "Correct the reading",
            self._open_reading,
            tooltip="Change the metric, periods or filter",
        )
        self._reading, self._answer = parts.column([], "correction"), parts.html("findings")
        self._notice, self._progress = Notice(self._actor), parts.html()
        # Most investigations have no evidence graph, so its widgets are made on first need.
        self._token, self._evidence_place = token, parts.column()
        self._evidence: EvidenceView | None = None
        self._tables = parts.html("findings")
        self._graph = ChainGraph(token, self._choose)
        self._panel = StepPanel(self._actor, variable, self._choose)
        self._trail, self._decisions = parts.html("grow"), parts.html()
        write = self._actor.button(
            "Write decisions into cell",
            self._write_decisions,
            self._footer_problem,
            tooltip="Insert your replies and edits as code, so that Run All repeats them anywhere",
        )
        # For other front ends. In JupyterLab the stylesheet hides only the output next to this one.
        hide_twin = f".agl-twin-{token}:not(.jp-OutputArea *){{display:none}}"
        self._root = parts.column(
            [
                parts.html("style", value=f"<style>{_stylesheet()}{hide_twin}</style>"),
                parts.row([self._headline, self._interrupt, self._stop, self._correct], "header"),
                self._problem.widget,
                self._reading,
                self._answer,
                self._evidence_place,
                self._tables,
                self._notice.widget,
                self._graph.widget,
                self._progress,
                self._panel.widget,
                parts.row([self._trail, write], "footer"),
                self._footer_problem.widget,
                self._decisions,
            ],
            "live",
        )
        self._root.add_class("agl")
        self._draw()
        investigation._run.listeners.append(self._follow)
        investigation._run.watched = True

    def mime_bundle(self) -> dict[str, Any]:
        return dict(self._root._repr_mimebundle_())

    def close(self) -> None:
        with self._drawing:
            self._closed = True
            self._investigation._run.listeners.remove(self._follow)
            parts.dispose(self._root)

    def _follow(self) -> None:
        """Recorded results flash by on each pass, so draw only when there is a wait to watch."""
        now, shown = self._investigation._run.now, self._snapshot
        computing = any(step.status == "running" for step in now.chain) or now.model.thinking == ""
        if now.model.thinking:
            self._progress.value = _thinking(now.model.thinking)
            return
        if now.status == shown["status"] == "running" and not computing:
            return
        try:
            snapshot = self._investigation._snapshot()
            with self._drawing:
                self._take(snapshot)
                self._draw()
        except Exception:
            logger.exception("The investigation could not be drawn.")

    def _take(self, snapshot: Snapshot) -> None:
        self._in_cell = current_thread() is main_thread()
        name = next((s["name"] for s in self._steps if s["id"] == self._selected), None)
        self._snapshot, self._steps = snapshot, self._current_steps(snapshot)
        if snapshot["status"] == "running":
            return
        pending, before = snapshot["pending"], self._rested["pending"]
        self._rested = snapshot
        if pending and pending != before and self._steps:
            self._selected, self._form = pending["step_id"] or self._steps[0]["id"], None
        elif all(step["id"] != self._selected for step in self._steps):
            self._selected = next((s["id"] for s in self._steps if s["name"] == name), None)
            self._form = None

    def _current_steps(self, snapshot: Snapshot) -> list[StepData]:
        """In mid-pass, steps that have been replaced are not yet marked as superseded."""
        run = self._investigation._run
        kept: dict[str, StepData] = {}
        for step in chain_steps(snapshot):
            successor = run.now.chain.find(step["name"])
            replaced = successor is not None and successor.id != step["id"]
            if not replaced and all(parent in kept for parent in step["after"]):
                kept[step["id"]] = step
        return list(kept.values())

    def _choose(self, step_id: str | None, form: Form | None = None) -> None:
        with self._drawing:
            self._selected, self._form = step_id, form
            self._draw()

    def _draw(self) -> None:
        with self._drawing:
            if self._closed:
                return
            snapshot, rested = self._snapshot, self._rested
            running = snapshot["status"] == "running" or self._actor.working
            interruptible = snapshot["status"] == "running" and self._in_cell
            heading = snapshot.copy()
            if running:
                heading["status"] = "running"
                heading["reading"] = snapshot["reading"] or rested["reading"]
            self._headline.value = static.headline(heading)
            parts.set_visible(self._interrupt, interruptible)
            # A waiting step has Stop among its own buttons.
            pending = snapshot["pending"]
            stoppable = running or (pending is not None and pending["kind"] != "step")
            parts.set_visible(self._stop, stoppable and not interruptible)
            goal = rested["goal"]
            parts.set_visible(self._correct, goal is not None and goal["pattern"] != COMPOSED)
            (self._root.add_class if running else self._root.remove_class)("agl-busy")
            # A pass starts from nothing, so the last answer stays up until there is a new one.
            self._answer.value = parts.linked(static.answer(rested, "agl") + static.charts(rested))
            self._tables.value = static.tables(rested, folded=bool(rested.get("evidence")))
            if snapshot.get("evidence") or snapshot["status"] != "running":
                self._draw_evidence(snapshot)
            self._notice.show(snapshot)
            drawn = self._steps[: self._investigation._run.limits.max_nodes]
            self._graph.show(drawn, self._selected)
            self._progress.value = _progress(self._steps, len(drawn), running)
            if running and self._investigation._run.now.model.thinking is not None:
                self._progress.value = _thinking("")
            self._panel.show(self._steps, self._selected, self._form)
            self._trail.value = static.audit_trail(rested)
            self._actor.update_buttons()

    def _draw_evidence(self, snapshot: Snapshot) -> None:
        if self._evidence is None and snapshot.get("evidence"):
            language = snapshot.get("language")
            self._evidence = EvidenceView(self._token, self._actor, language, self._called)
            self._evidence_place.children = (self._evidence.widget,)
        if self._evidence:
            self._evidence.show(snapshot.get("evidence"))

    def _called(self) -> str:
        """By its variable, unless a later investigation has taken that."""
        shell = get_ipython()
        held = shell and shell.user_ns.get(self._variable)
        return self._variable if held is self._investigation else self._investigation.id

    def _open_reading(self) -> None:
        with self._drawing:
            if (goal := self._rested["goal"]) and not self._reading.children:
                form = reading_form(self._actor, goal, lambda: parts.refill(self._reading))
                parts.refill(self._reading, form)

    def _write_decisions(self) -> None:
        code = self._investigation.decisions_code(self._variable)
        if not code:
            raise InputError("There is nothing to write yet: no reply, edit or dropped step.")
        self._decisions.value = insert_cell(code)


def _thinking(reasoning: str) -> str:
    text = escape(" ".join(reasoning[-SHOWN_REASONING:].split()))
    return (
        '<div class="agl-progress agl-note" role="status"><progress></progress> '
        f"The model is thinking. <i>{text}</i></div>"
    )


def _progress(steps: list[StepData], drawn: int, running: bool) -> str:
    if not running:
        note = f"The first {drawn} of {len(steps)} steps are drawn (max_nodes)."
        return f'<div class="agl-note">{note}</div>' if drawn < len(steps) else ""
    unfinished = sum(step["status"] in ("pending", "waiting", "running") for step in steps)
    active = ", ".join(step["title"] for step in steps if step["status"] == "running")
    done = f"{len(steps) - unfinished} of {len(steps)} steps done" if steps else "Reading the data"
    text = escape(" · ".join(filter(None, [done, active])))
    return f'<div class="agl-progress agl-note" role="status"><progress></progress> {text}</div>'
