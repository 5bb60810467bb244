"""An investigation as static HTML, from its snapshot alone.

It has no script and makes no request. An untrusted notebook strips the stylesheet, so the
markup must read well without it.
"""

import json
from functools import cache, partial
from html import escape
from pathlib import Path

from agentgraph_lab.report.abridge import abridged
from agentgraph_lab.report.answer import answer_markdown
from agentgraph_lab.report.chain_layout import chain_steps
from agentgraph_lab.report.chain_svg import chain_picture
from agentgraph_lab.report.entities.section import evidence_section
from agentgraph_lab.report.markup import audit_table, bullets, chart_picture, prose, result_table
from agentgraph_lab.report.snapshot import (
    Snapshot,
    answering_rows,
    captioned_tables,
    main_charts,
)
from agentgraph_lab.report.step_html import drawn_by_code, folded_step

# Under 300 KB, with room for the rest of the cell.
NOTEBOOK_BYTES = 285_000
OUTPUT_DEPTH = 6
CHAIN_COLUMNS = 10
BADGES = {
    "running": "► Running",
    "waiting": "◆ Waiting",
    "stopped": "■ Stopped",
    "failed": "✕ Failed",
    "answered": "✓ Answered",
    "nothing_unusual": "✓ Nothing unusual",
    "inconclusive": "○ Inconclusive",
    "unanswerable": "○ Cannot be answered",
}


@cache
def stylesheet() -> str:
    return Path(__file__).with_name("investigation.css").read_text("utf-8")


def render_investigation(snapshot: Snapshot, *, anchor: str | None = None) -> str:
    """`anchor` begins each element id; give one if a page shows the same run twice."""
    return _page(saved_form(snapshot), anchor or f"agl-{snapshot['id']}")


def saved_form(snapshot: Snapshot) -> Snapshot:
    """As much of a snapshot as a notebook has room for, together with its page."""
    return abridged(snapshot, lambda version: _saved_bytes(version) <= NOTEBOOK_BYTES)


def _saved_bytes(snapshot: Snapshot) -> int:
    """A notebook is indented JSON, which holds text as a list of lines."""
    page = _page(snapshot, f"agl-{snapshot['id']}-{'0' * 8}")
    saved: object = [snapshot, (page + answer_markdown(snapshot)).splitlines(keepends=True)]
    for _ in range(OUTPUT_DEPTH):
        saved = [saved]
    return len(json.dumps(saved, indent=1, ensure_ascii=False).encode(errors="replace"))


def _page(snapshot: Snapshot, anchor: str) -> str:
    steps = chain_steps(snapshot)
    parts = [headline(snapshot), answer(snapshot, anchor), _wait(snapshot), charts(snapshot)]
    parts += [evidence_section(snapshot), tables(snapshot)]
    if steps:
        parts.append(f"<div>{chain_picture(snapshot, CHAIN_COLUMNS)}</div>")
        parts += [folded_step(step, anchor) for step in steps]
    parts.append(audit_trail(snapshot))
    style = f"<style>{stylesheet()}</style>"
    # The last two classes keep MathJax from reading dollar amounts as formulas.
    classes = "agl agl-static tex2jax_ignore mathjax_ignore"
    return f'{style}<div class="{classes}">{"".join(parts)}</div>'


def headline(snapshot: Snapshot) -> str:
    """The run's state, and the question as understood."""
    tables = ", ".join(source["table"] for source in snapshot["sources"])
    reading = snapshot["reading"] or f"A question about {tables}"
    return (
        f'<div class="agl-headline">{badges(snapshot)} '
        f'<span class="agl-reading">{escape(reading)}</span></div>'
    )


def badges(snapshot: Snapshot) -> str:
    state = f'<b class="agl-badge agl-{escape(_state(snapshot))}">{state_words(snapshot)}</b>'
    reaches = {edit["reach"] for edit in snapshot.get("narrowed", [])}
    if not reaches:
        return state
    words = "Changed by an edit" if reaches == {"unknown"} else "Narrowed by an edit"
    return f'{state} <b class="agl-narrowed">▼ {words}</b>'


def state_words(snapshot: Snapshot) -> str:
    return BADGES[_state(snapshot)]


def _state(snapshot: Snapshot) -> str:
    status = snapshot["status"]
    return (snapshot["outcome"] or "answered") if status == "done" else status


def answer(snapshot: Snapshot, anchor: str, *, to_figures: bool = False) -> str:
    linked = partial(prose, anchor=anchor, to_figures=to_figures)
    parts = []
    if snapshot["answer"]:
        parts.append(f'<p class="agl-answer">{linked(snapshot["answer"])}</p>')
    parts.append(bullets(map(linked, snapshot["caveats"]), "caveats"))
    if snapshot["differences"]:
        parts.append("<p><b>Against the run that this replays</b></p>")
        parts.append(bullets(map(escape, snapshot["differences"]), "differences"))
    return "".join(parts)


def charts(snapshot: Snapshot) -> str:
    """And the rows that answer a plain question, and which model had a part in it."""
    parts = [*map(chart_picture, main_charts(snapshot)), *map(drawn_by_code, chain_steps(snapshot))]
    if rows := answering_rows(snapshot):
        parts.append(f'<div class="agl-answering">{result_table(rows)}</div>')
    shown = f'<div class="agl-charts">{"".join(parts)}</div>' if any(parts) else ""
    model = snapshot["model"]
    return shown + (f'<div class="agl-note">Model: {escape(model)}</div>' if model else "")


def tables(snapshot: Snapshot, *, folded: bool = False) -> str:
    """Those that go with the answer."""
    outer, head = ("details", "summary") if folded else ("div", "p")
    return "".join(
        f'<{outer} class="agl-captioned"><{head}><b>{escape(caption)}</b></{head}>'
        f"{result_table(rows, to_read=True)}</{outer}>"
        for caption, rows in captioned_tables(snapshot)
    )


def audit_trail(snapshot: Snapshot) -> str:
    return (
        f'<details class="agl-trail"><summary>Audit trail <small class="agl-note">run '
        f"{escape(snapshot['id'])}</small></summary>{audit_table(snapshot['audit'])}</details>"
    )


def _wait(snapshot: Snapshot) -> str:
    pending = snapshot["pending"]
    if pending is None:
        return ""
    choices = bullets(map(escape, pending["choices"]), "choices")
    return f'<div class="agl-notice"><p>{escape(pending["text"])}</p>{choices}</div>'
