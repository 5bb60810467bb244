"""Correcting how the question was read."""

from collections.abc import Callable

from ipywidgets import Widget

from agentgraph_lab.notebook.arguments import typed_value
from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.notebook.widget.actor import Actor
from agentgraph_lab.patterns import find_pattern
from agentgraph_lab.report.snapshot import GoalData

# By parameter: its label, and what an empty box shows.
FIELDS = {
    "metric": ("Metric", "a column or an SQL aggregate"),
    "time": ("Time", "a column of dates"),
    "period": ("Period", "2024-03, or start..end"),
    "baseline": ("Baseline", "the period before"),
    "expected": ("Plan", "a column to compare with"),
    "dimensions": ("Split by", "all suitable columns"),
    "also": ("Also", "further aggregates"),
    "order": ("Order", "highest or lowest"),
    "limit": ("Limit", "how many places"),
    "within": ("Within", "a split to rank within"),
    "having": ("Having", "such as COUNT(*) >= 100"),
    "columns": ("Columns", "those of the rows to list"),
    "sort": ("Sort", "a column to sort the rows by"),
    "describe": ("Describe", "columns to describe"),
    "unusual": ("Unusual", "columns to search for oddities"),
    "where": ("Filter", "an SQL condition"),
}


def reading_form(actor: Actor, goal: GoalData, close: Callable[[], None]) -> list[Widget]:
    pattern = find_pattern(goal["pattern"], actor.investigation._run.domain)
    keys = [key for key in pattern.parameters if key != "now"]
    fields = {key: FIELDS.get(key, (key.replace("_", " ").capitalize(), "")) for key in keys}
    shown = {key: _as_text(goal, key) for key in keys}
    boxes = {key: parts.text_box(fields[key][1], shown[key], fields[key][0]) for key in keys}
    problem = parts.Problem()

    def apply() -> None:
        typed = {key: box.value.strip() for key, box in boxes.items()}
        # What is left alone stays free to follow: a new period brings its own baseline.
        changed = {key: text for key, text in typed.items() if text != shown[key]}
        if changed:
            values = {key: typed_value(key, text) or None for key, text in changed.items()}
            actor.investigation.edit_goal(**values)
        close()

    buttons = [actor.button("Apply", apply, problem, "primary"), parts.button("Cancel", close)]
    return [parts.row([*boxes.values(), parts.row(buttons)], "fields"), problem.widget]


def _as_text(goal: GoalData, key: str) -> str:
    value = goal["params"].get(key) or ""
    if key in ("period", "baseline") and value:
        return goal["labels"].get(key) or "..".join(value)
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
