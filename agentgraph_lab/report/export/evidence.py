"""A run's steps in a report: what each ran and gave, and the exact figures taken from it."""

from html import escape

from agentgraph_lab.report.chain_layout import chain_steps
from agentgraph_lab.report.markup import derivation, table
from agentgraph_lab.report.prose import Span
from agentgraph_lab.report.snapshot import Snapshot, StepData
from agentgraph_lab.report.step_html import first_rows, step_facts, why_and_verdict, work

PAGED_ROWS = 5
PAGED_QUERY_LINES = 16


def anchor_of(number: int) -> str:
    """The element id of a report's nth investigation, and the start of its steps' ids."""
    return f"investigation-{number}"


def evidence(run: Snapshot, anchor: str, *, row_level: bool, paged: bool) -> str:
    steps = chain_steps(run)
    texts = [run["answer"], *run["caveats"], *(step["verdict"] for step in steps)]
    figures = [span for text in texts for span in text if "cells" in span and "step" in span]
    blocks = []
    for step in steps:
        heading = f"<b>{escape(step['id'])}</b> {escape(step['title'])} {step_facts(step)}"
        target = escape(f"{anchor}-{step['id']}")
        body = _body(step, figures, anchor, row_level, paged)
        if paged:
            blocks.append(f'<div class="step" id="{target}"><p>{heading}</p>{body}</div>')
        else:
            # A browser unfolds what holds a link's target, so the id is on the inside.
            blocks.append(
                f'<details class="step"><summary>{heading}</summary>'
                f'<div id="{target}">{body}</div></details>'
            )
    return "".join(blocks)


def _body(step: StepData, figures: list[Span], anchor: str, row_level: bool, paged: bool) -> str:
    own = [figure for figure in figures if figure["step"] == step["id"]]
    told = why_and_verdict(step, anchor) + _exact_figures(own)
    if not row_level:
        return told
    rows = first_rows(step, row_level, PAGED_ROWS if paged else None)
    return told + work(_shortened(step) if paged else step) + rows


def _exact_figures(figures: list[Span]) -> str:
    rows = []
    for text, lines in dict.fromkeys((figure["text"], derivation(figure)) for figure in figures):
        exact, *origins = map(escape, lines.splitlines())
        rows.append([f"<b>{escape(text)}</b>", exact, "<br>".join(origins)])
    return table(["Figure", "Exact value", "Taken from"], rows, "facts agl-exact") if rows else ""


def _shortened(step: StepData) -> StepData:
    """A query that a person wrote or changed is what an auditor wants in full."""
    lines = (step["query"] or "").splitlines()
    # Cutting a line or two would save no room.
    if step["edited"] or len(lines) <= PAGED_QUERY_LINES + 2:
        return step
    rest = f"… {len(lines) - PAGED_QUERY_LINES} more lines, given in the HTML report"
    return {**step, "query": "\n".join([*lines[:PAGED_QUERY_LINES], rest])}
