"""A pattern's edits act as a person's would, and give way to any that a person makes."""

from dataclasses import replace

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import say
from agentgraph_lab.chain.pattern import PatternEdit
from agentgraph_lab.report.prose import plain
from agentgraph_lab.store.decisions import Decisions
from agentgraph_lab.store.journal import Event


def adopt(run: Run, pattern: str, edits: list[PatternEdit]) -> None:
    """For this pass only. They are not recorded, since a corrected reading may change pattern."""
    decisions = run.now.decisions
    decided = {*decisions.edits, *decisions.refused}
    by = plain(say("pattern.author", pattern=pattern))
    for edit in edits:
        if edit.step in decided:
            continue
        event = {"step": edit.step, "at": run.journal.start["at"], "by": by, "pattern": pattern}
        if edit.drop:
            decisions.refused[edit.step] = event | {"event": "drop"}
        else:
            query = {"query": edit.query, "proposed": edit.proposed, "only_filters": False}
            details = {"event": "edit", "params": edit.params, "filters": []}
            decisions.edits[edit.step] = event | query | details


def by_people(decisions: Decisions) -> Decisions:
    """Without what `adopt` put in."""

    def own(events: dict[str, Event]) -> dict[str, Event]:
        return {name: event for name, event in events.items() if "pattern" not in event}

    return replace(decisions, edits=own(decisions.edits), refused=own(decisions.refused))
