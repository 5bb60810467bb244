"""What people did to a run: as a trail to read, and as code that does it again."""

import json

from agentgraph_lab.agents.run import Run
from agentgraph_lab.report.snapshot import AuditEntry
from agentgraph_lab.steps.sql_query import quoted
from agentgraph_lab.store.journal import Event, Journal

ACTIONS = {
    "start": "started",
    "approve": "approved",
    "approve_rest": "approved the rest",
    "reply": "replied",
    "edit_goal": "corrected the reading",
    "edit": "edited",
    "edit_failed": "tried an edit that failed",
    "add": "added",
    "reject": "rejected",
    "drop": "dropped",
    "stop": "stopped",
    "go_on": "resumed",
    "data_changed": "found the data changed",
}


def audit_trail(journal: Journal) -> list[AuditEntry]:
    return [
        {
            "at": event["at"],
            "by": event["by"],
            "action": ACTIONS[event["event"]],
            "step": event.get("step"),
            "detail": _detail(event),
            "before": event.get("before"),
            "after": event.get("query"),
        }
        for event in journal.select(*ACTIONS)
    ]


def _detail(event: Event) -> str:
    parts = [event.get(key) for key in ("asked", "text", "reason", "error")]
    if event.get("params"):
        parts.append(json.dumps(event["params"], ensure_ascii=False))
    if origin := event.get("carried_from"):
        parts.append(f"(taken over from run {origin})")
    return " ".join(part for part in parts if part)


def decisions_code(run: Run, variable: str) -> str:
    """Calls that bring a new run of the same cell to this one's state."""
    decisions, lines = run.now.decisions, []
    # Replies go by key, since a colleague may be asked fewer questions, or in another order.
    for key, text in decisions.replies.items():
        if not key.startswith("step:"):
            lines.append(f"{variable}.reply({text!r}, to={key!r})")
    if decisions.goal_params:
        arguments = ", ".join(f"{key}={value!r}" for key, value in decisions.goal_params.items())
        lines.append(f"{variable}.edit_goal({arguments})")
    # Refusals come before any approval, so that a refused query never runs.
    for name, refusal in decisions.refused.items():
        if name not in decisions.added and run.now.chain.find(name):
            reason = f", reason={refusal['reason']!r}" if refusal.get("reason") else ""
            lines.append(f"{variable}.drop_step({name!r}{reason})")
    if run.review in ("plan", "steps") and run.now.status == "done":
        lines.append(f"{variable}.approve(rest=True)")
    for step in run.now.chain:
        if step.name in decisions.refused:
            continue
        if added := decisions.added.get(step.name):
            placing = f"after={added['after']!r}, name={step.name!r}"
            call = f"{step.lead.uses!r}, params={step.params!r}"
            work = call if added.get("tool") else quoted(step.query or "")
            lines.append(f"{variable}.add_step({work}, {placing})")
        elif step.edited:
            edit = decisions.edits[step.name]
            changes = [f"params={edit['params']!r}"] if edit["params"] else []
            changes += [f"query={quoted(step.query or '')}"] if edit["query"] else []
            lines.append(f"{variable}.edit({step.name!r}, {', '.join(changes)})")
    return "\n".join(lines)
