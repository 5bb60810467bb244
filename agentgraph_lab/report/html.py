"""An investigation as static HTML, from its snapshot alone.

It has no script and makes no request. An untrusted notebook strips the stylesheet, so the
markup must read well without it.
"""

from functools import cache
from html import escape
from pathlib import Path

from agentgraph_lab.report.chain_layout import chain_steps
from agentgraph_lab.report.chain_svg import chain_picture
from agentgraph_lab.report.markup import audit_table, bullets, chart_picture, prose
from agentgraph_lab.report.snapshot import Snapshot, main_charts
from agentgraph_lab.report.step_html import folded_step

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


def render_investigation(
    snapshot: Snapshot, *, anchor: str | None = None, styled: bool = True, row_level: bool = True
) -> str:
    """`anchor` begins each element id; give one if a page shows the same run twice.

    Without `styled`, the page must hold `stylesheet()`. Without `row_level`, the tables that may
    show single source rows are left out.
    """
    anchor = anchor or f"agl-{snapshot['id']}"
    steps = chain_steps(snapshot)
    parts = [headline(snapshot), answer(snapshot, anchor), _wait(snapshot), charts(snapshot)]
    if steps:
        parts.append(f"<div>{chain_picture(snapshot)}</div>")
        parts += [folded_step(step, anchor, row_level) for step in steps]
    parts.append(audit_trail(snapshot))
    style = f"<style>{stylesheet()}</style>" if styled else ""
    # The last two classes keep MathJax from reading dollar amounts as formulas.
    classes = "agl agl-static tex2jax_ignore mathjax_ignore"
    return f'{style}<div class="{classes}">{"".join(parts)}</div>'


def headline(snapshot: Snapshot) -> str:
    """The run's state, and the question as understood."""
    tables = ", ".join(source["table"] for source in snapshot["sources"])
    reading = snapshot["reading"] or f"A question about {tables}"
    return (
        f'<div class="agl-headline">{badge(snapshot)} '
        f'<span class="agl-reading">{escape(reading)}</span></div>'
    )


def badge(snapshot: Snapshot) -> str:
    return f'<b class="agl-badge agl-{escape(_state(snapshot))}">{state_words(snapshot)}</b>'


def state_words(snapshot: Snapshot) -> str:
    return BADGES[_state(snapshot)]


def _state(snapshot: Snapshot) -> str:
    status = snapshot["status"]
    return (snapshot["outcome"] or "answered") if status == "done" else status


def answer(snapshot: Snapshot, anchor: str) -> str:
    parts = []
    if snapshot["answer"]:
        parts.append(f'<p class="agl-answer">{prose(snapshot["answer"], anchor)}</p>')
    parts.append(bullets((prose(caveat, anchor) for caveat in snapshot["caveats"]), "caveats"))
    if snapshot["differences"]:
        parts.append("<p><b>Against the run that this replays</b></p>")
        parts.append(bullets(map(escape, snapshot["differences"]), "differences"))
    return "".join(parts)


def charts(snapshot: Snapshot) -> str:
    pictures = "".join(map(chart_picture, main_charts(snapshot)))
    return f'<div class="agl-charts">{pictures}</div>' if pictures else ""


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
