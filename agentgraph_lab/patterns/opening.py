"""A pattern's steps for one goal."""

import re
from typing import Any

from agentgraph_lab.chain import Goal, Lead, Sentence, say
from agentgraph_lab.chain.pattern import Pattern

_MESSAGE_KEY = re.compile(r"[a-z_]+(\.[a-z_0-9]+)+")


def opening_leads(pattern: Pattern, goal: Goal) -> list[Lead]:
    steps = [s for s in pattern.steps if all(name in goal.params for name in s.needs)]
    names = {step.name for step in steps}
    return [
        Lead(
            name=step.name,
            type=step.type,
            title=_worded(step.title, goal),
            why=_worded(step.why, goal),
            uses=step.uses,
            rule=step.rule,
            params={key: _fill(value, goal) for key, value in step.params.items()},
            after=tuple(name for name in step.after if name in names),
            row_level=step.row_level,
        )
        for step in steps
    ]


def _worded(text: str, goal: Goal) -> Sentence:
    is_key = _MESSAGE_KEY.fullmatch(text)
    return say(text, **goal.labels) if is_key else say("run.verbatim", text=text)


def _fill(value: Any, goal: Goal) -> Any:
    is_reference = isinstance(value, str) and value.startswith("$")
    return goal.params.get(value[1:]) if is_reference else value
