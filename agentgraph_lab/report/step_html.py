"""One step in HTML: why it is there, what it ran, what it gave and how that was judged."""

import json
from html import escape

from agentgraph_lab.report.chain_layout import LOOKS
from agentgraph_lab.report.markup import code_block, prose, result_table
from agentgraph_lab.report.snapshot import StepData

FOLDED_ROWS = 8
WITHOUT_QUERY = {"Tool": "A call of your own function", "Retrieval": "A search of the workspace"}
DECISIONS = {
    "continue": "continue",
    "branch": "branch",
    "backtrack": "backtrack",
    "human_intervene": "ask a person",
    "terminate": "finish",
}


def folded_step(step: StepData, anchor: str) -> str:
    table = first_rows(step, True, FOLDED_ROWS)
    target = escape(f"{anchor}-{step['id']}")
    return (
        f'<details class="agl-step" id="{target}"><summary><b>{escape(step["id"])}</b> '
        f"{escape(step['title'])} {step_facts(step)}</summary>"
        f"{reasoning(step, anchor)}{work(step)}{table}</details>"
    )


def first_rows(step: StepData, row_level: bool, limit: int | None) -> str:
    preview = step["preview"]
    if preview is None:
        return ""
    if preview["row_level"] and not row_level:
        return '<div class="agl-note">Its rows are left out.</div>'
    return result_table(preview, limit)


def step_facts(step: StepData) -> str:
    look = LOOKS[step["status"]]
    facts = [f"{look.mark} {look.word}", f"<code>{escape(step['name'])}</code>"]
    if step["edited"]:
        facts.append("edited")
    if step["seconds"] is not None:
        facts.append(f"{step['seconds']:.2f} s")
    return f'<small class="agl-note">{" · ".join(facts)}</small>'


def why_and_verdict(step: StepData, anchor: str, *, to_figures: bool = False) -> str:
    parts = [f'<p><b class="agl-label">Why</b> {escape(step["why"])}</p>']
    if step["verdict"]:
        verdict = prose(step["verdict"], anchor, to_figures=to_figures)
        parts.append(f'<p><b class="agl-label">Verdict</b> {verdict}</p>')
    return "".join(parts)


def reasoning(step: StepData, anchor: str) -> str:
    parts = [why_and_verdict(step, anchor)]
    if judged := step["assessment"]:
        marks = [
            "✓ has rows" if judged["non_empty"] else "✕ empty",
            "✓ plausible" if judged["plausible"] else "✕ implausible",
            f"{judged['proximity']:.0%} of the way to the goal",
            "✓ sufficient" if judged["sufficient"] else "○ not sufficient alone",
        ]
        if decision := step["decision"]:
            marks.append(f"→ <b>{escape(DECISIONS.get(decision, decision))}</b>")
        # The dots part the chips where there is no stylesheet.
        dot = '<span class="agl-dot"> · </span>'
        chips = dot.join(f'<span class="agl-chip">{mark}</span>' for mark in marks)
        parts.append(f'<p class="agl-judgement">{chips}</p>')
    return "".join(parts)


def drawn_by_code(step: StepData) -> str:
    """A saved notebook may hold anything here, so it is escaped like all else."""
    if not (encoded := step.get("picture")):
        return ""
    source = f"data:image/png;base64,{escape(encoded)}"
    return f'<img class="agl-drawing" alt="{escape(step["title"])}" src="{source}">'


def _repairs(step: StepData) -> str:
    attempts = "".join(
        f"{code_block(str(attempt.get('query', '')))}"
        f'<p class="agl-note">{escape(str(attempt.get("problem", "")))}</p>'
        for attempt in step["repair_log"]
    )
    summary = f"<summary>Repairs: {len(step['repair_log'])}</summary>"
    return f'<details class="agl-repairs">{summary}{attempts}</details>' if attempts else ""


def work(step: StepData) -> str:
    """The query, or for a statistic its parameters."""
    if step["query"] is not None:
        return code_block(step["query"]) + _repairs(step)
    lines = [
        f"{name} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in step["params"].items()
    ]
    how = WITHOUT_QUERY.get(step["type"], "Computed from the results of earlier steps")
    note = f'<div class="agl-note">{how}, with no query.</div>'
    return note + (code_block("\n".join(lines)) if lines else "")
