"""A run that has not ended, worded for a reader who cannot press its buttons."""

from agentgraph_lab.report.prose import Span, messages
from agentgraph_lab.report.snapshot import Snapshot
from agentgraph_lab.report.voice import as_worded

STATES = {
    "waiting": "This investigation is waiting for a person, and has no final answer.",
    "running": "This investigation was still running when it was saved.",
    "stopped": "This investigation was stopped before its end.",
    "failed": "This investigation failed before its end.",
}


def state_sentence(run: Snapshot) -> str:
    """Empty for a run that is done."""
    return f"{STATES.get(run['status'], '')} {waits_for(run)}".strip()


def waits_for(run: Snapshot) -> str:
    pending = run["pending"]
    if pending is None:
        return ""
    if pending["kind"] == "plan":
        return "Its plan has not been approved."
    if pending["kind"] == "step":
        title = next((s["title"] for s in run["steps"] if s["id"] == pending["step_id"]), "")
        return f"Step {pending['step_id']} ({title}) has not been approved."
    return f"It asked the analyst: {pending['text']}"


def told(run: Snapshot) -> list[Span]:
    """The answer, without the opening that `state_sentence` takes the place of."""
    if run["status"] != "stopped" or not run["answer"]:
        return run["answer"]
    first, *rest = run["answer"]
    text = first["text"]
    with as_worded(run.get("language")):
        for key in ("run.stopped", "run.stopped.early"):
            text = text.removeprefix(messages()[key])
    return [{**first, "text": text.lstrip()}, *rest] if text.strip() else rest
