"""What a new run takes over of the decisions made in others. Each copy keeps who decided when."""

from agentgraph_lab.agents.pattern_edits import by_people
from agentgraph_lab.agents.run import Run
from agentgraph_lab.knowledge.queries.query_edits import all_of
from agentgraph_lab.store.decisions import APPROVALS, STEERING, holds_at
from agentgraph_lab.store.journal import Event

SAME_CELL = ("question", "pattern", "params", "review", "previous", "workspace")


def definitions(run: Run, journals: list[list[Event]]) -> None:
    """The replies that define a word, of which the latest counts."""
    latest = {
        event["key"]: (events[0]["id"], event)
        for events in journals
        for event in events
        if event["event"] == "reply" and event["lasting"]
    }
    for origin, event in latest.values():
        _carry(run, origin, event)


def same_cell(run: Run, journals: list[list[Event]]) -> None:
    """All that was decided the last time that the same thing was asked."""
    own = run.journal.start
    for events in reversed(journals):
        start = events[0]
        if not start.get("replay_of") and all(start.get(key) == own[key] for key in SAME_CELL):
            for event in events:
                taken_already = event.get("lasting") or event.get("followed_up")
                if event["event"] in STEERING + APPROVALS and not taken_already:
                    _carry(run, start["id"], event)
            return


def for_replay(run: Run, original: Run) -> None:
    # An approval holds for its own query only, so "approve the rest" stays behind.
    for event in original.journal.select(*STEERING, "approve"):
        if event["event"] != "edit_goal":
            # No cell will repeat these calls on the replay.
            _carry(run, original.id, event | {"unnamed": False})


def filters(run: Run, after: Run) -> None:
    """Each on the step that had it, as a parameter, which fits whatever query is proposed."""
    for step in after.now.chain:
        edit = after.now.decisions.edits.get(step.name)
        if edit and (own := after.now.chain.own_filters(step)):
            kept = {key: edit[key] for key in ("event", "at", "by", "step")}
            kept |= {"params": {"where": all_of(own)}, "query": None, "followed_up": True}
            _carry(run, after.id, kept)


def not_kept(after: Run) -> list[str]:
    """The steps that were changed by more than a filter."""
    decisions = by_people(after.now.decisions)
    changed = [
        name
        for name, edit in decisions.edits.items()
        if set(edit["params"]) - {"where"} or (edit["query"] and not edit["only_filters"])
    ]
    names = dict.fromkeys([*changed, *decisions.refused])
    return [name for name in names if name not in decisions.added]


def _carry(run: Run, origin: str, event: Event) -> None:
    if holds_at(event, run.source.plain.place):
        details = {key: value for key, value in event.items() if key != "event"}
        run.journal.record(event["event"], **{"carried_from": origin, **details})
