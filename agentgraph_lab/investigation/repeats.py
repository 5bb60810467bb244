"""Telling a new decision from a cell that repeats, under Run All, one the run has taken over.

The run is already past that decision, so taking the call at its word would apply it twice, or to
another step. Each decision taken over absorbs one call.
"""

import re
from collections import Counter

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Step
from agentgraph_lab.store.journal import Event


def expected(run: Run, kind: str, text: str | None = None) -> bool:
    """Whether a call that names no step, with this reason or reply, is still to be repeated."""
    taken = [
        event
        for event in _taken_over(run, kind)
        if event.get("unnamed", kind == "reply") and event.get("reason", event.get("text")) == text
    ]
    return len(taken) > _repeated(run).count([kind, text])


def call(run: Run, kind: str, text: str | None = None) -> bool:
    if repeating := expected(run, kind, text):
        run.journal.record("repeated", of=[kind, text])
    return repeating


def edit(run: Run, step: Step, proposed: str, query: str) -> Event | None:
    """The edit taken over that made the same change to the text as `query` makes to the step's."""
    for place, event in enumerate(_taken_over(run, "edit")):
        if event["step"] != step.name or not event["query"] or ["edit", place] in _repeated(run):
            continue
        usable = event["only_filters"] or event["proposed"] == proposed
        if usable and _same_change(
            (event["before"] or "", event["query"]), (step.query or "", query)
        ):
            run.journal.record("repeated", of=["edit", place])
            return event
    return None


def _same_change(then: tuple[str, str], now: tuple[str, str]) -> bool:
    """Each pair is a text before and after."""
    words = r"\w+|\S"
    (added, removed), change = _change(words, *then), _change(words, *now)
    if change == (added, removed):
        return any(change)
    # Replacing "5" with "50" a second time gives "500": the same letters, in the word put in then.
    return bool(change[1]) and change[1] <= added and _change(".", *then) == _change(".", *now)


def _change(unit: str, before: str, after: str) -> tuple[set[str], set[str]]:
    """The units of text that were put in, and those that were taken out."""
    old, new = (Counter(re.findall(unit, text)) for text in (before, after))
    return set(new - old), set(old - new)


def _taken_over(run: Run, kind: str) -> list[Event]:
    return [event for event in run.journal.select(kind) if event.get("carried_from")]


def _repeated(run: Run) -> list[list[object]]:
    return [event["of"] for event in run.journal.select("repeated")]
