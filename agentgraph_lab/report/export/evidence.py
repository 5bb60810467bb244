"""A run's steps in a report: what each ran and gave, and the exact figures taken from it."""

from html import escape

from agentgraph_lab.report.chain_layout import chain_steps
from agentgraph_lab.report.markup import derivation, figure_id, table
from agentgraph_lab.report.prose import Span
from agentgraph_lab.report.snapshot import Snapshot, StepData
from agentgraph_lab.report.step_html import first_rows, step_facts, why_and_verdict, work

PAGED_ROWS = 5
PAGED_QUERY_LINES = 28
LISTED_CELLS = 3


def anchor_of(number: int) -> str:
    """The element id of a report's nth investigation, and the start of its steps' ids."""
    return f"investigation-{number}"


def evidence(run: Snapshot, anchor: str, *, row_level: bool, paged: bool) -> str:
    steps = chain_steps(run)
    texts = [run["answer"], *run["caveats"], *(step["verdict"] for step in steps)]
    figures = [span for text in texts for span in text if "cells" in span and "step" in span]
    printed = _worth_printing(run)
    blocks = []
    for step in steps:
        heading = f"<b>{escape(step['id'])}</b> {escape(step['title'])} {step_facts(step)}"
        target = escape(f"{anchor}-{step['id']}")
        own = [figure for figure in figures if figure["step"] == step["id"]]
        body = why_and_verdict(step, anchor, to_figures=True) + _exact_figures(own, anchor)
        if row_level and not paged:
            body += work(step) + first_rows(step, row_level, None)
        elif row_level and step["id"] in printed:
            body += work(_shortened(step)) + first_rows(step, row_level, PAGED_ROWS)
        if paged:
            blocks.append(f'<div class="step" id="{target}"><p>{heading}</p>{body}</div>')
        else:
            # A browser unfolds what holds a link's target, so the id is on the inside.
            blocks.append(
                f'<details class="step"><summary>{heading}</summary>'
                f'<div id="{target}">{body}</div></details>'
            )
    return "".join(blocks)


def _worth_printing(run: Snapshot) -> set[str]:
    """The steps that the answer cites, and those that a person wrote or changed."""
    cited = {span.get("step") for text in (run["answer"], *run["caveats"]) for span in text}
    added = {entry["step"] for entry in run["audit"] if entry["action"] == "added"}
    return {
        step["id"]
        for step in run["steps"]
        if step["id"] in cited or step["name"] in added or step["edited"]
    }


def _exact_figures(figures: list[Span], anchor: str) -> str:
    rows = []
    for target, figure in {figure_id(figure, anchor): figure for figure in figures}.items():
        exact, *origins = map(escape, derivation(figure).splitlines())
        name = f'<a id="{escape(target)}"></a><b>{escape(figure["text"])}</b>'
        parting = "<br>" if len(origins) <= LISTED_CELLS else "; "
        rows.append([name, exact, parting.join(origins)])
    return table(["Figure", "Exact value", "Taken from"], rows, "facts agl-exact") if rows else ""


def _shortened(step: StepData) -> StepData:
    """A query that a person wrote or changed is what an auditor wants in full."""
    lines = (step["query"] or "").splitlines()
    by_hand = step["edited"] or bool(step["preview"] and step["preview"]["row_level"])
    # Cutting a line or two would save no room.
    if by_hand or len(lines) <= PAGED_QUERY_LINES + 2:
        return step
    rest = f"… {len(lines) - PAGED_QUERY_LINES} more lines, given in the HTML report"
    return {**step, "query": "\n".join([*lines[:PAGED_QUERY_LINES], rest])}
