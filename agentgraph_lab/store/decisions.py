"""What people decided in a run, folded from its journal.

Decisions name steps by name, which is the same in a rerun, a replay and a colleague's notebook.
An approval also holds the hash of what was approved, so it never covers a different query.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from agentgraph_lab.store.journal import Event

APPROVALS = ("approve", "approve_rest")
STEERING = ("reply", "edit_goal", "edit", "add", "reject", "drop")


@dataclass
class Decisions:
    replies: dict[str, str] = field(default_factory=dict)
    goal_params: dict[str, Any] = field(default_factory=dict)
    approved: set[str] = field(default_factory=set)
    rest_approved: bool = False
    edits: dict[str, Event] = field(default_factory=dict)
    added: dict[str, Event] = field(default_factory=dict)
    refused: dict[str, Event] = field(default_factory=dict)


def holds_at(event: Event, place: str) -> bool:
    """An approval is for the server that it was given on. Other decisions hold anywhere."""
    return event["event"] not in APPROVALS or event.get("place", "") == place


def fold(events: Iterable[Event], place: str) -> Decisions:
    decisions = Decisions()
    for event in (event for event in events if holds_at(event, place)):
        match event["event"]:
            case "reply":
                decisions.replies[event["key"]] = event["text"]
            case "edit_goal":
                decisions.goal_params |= event["params"]
            case "approve":
                decisions.approved.add(event["approval"])
            case "approve_rest":
                decisions.rest_approved = True
                decisions.approved.add(event["approval"])
            case "edit":
                decisions.edits[event["step"]] = event
                # Editing a refused step is how a person takes the refusal back.
                decisions.refused.pop(event["step"], None)
            case "add":
                decisions.added[event["step"]] = event
            case "reject" | "drop":
                decisions.refused[event["step"]] = event
    return decisions
