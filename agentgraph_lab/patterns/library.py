"""The pattern format, and the library of built-in patterns."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from rapidfuzz import fuzz, utils

from agentgraph_lab.chain import Goal, Lead, say
from agentgraph_lab.errors import InputError


@dataclass(frozen=True)
class Pattern:
    """A step's `title` and `why` are message keys that may use the goal's labels.

    A value `$name` in its `params` is the goal's parameter of that name. A step is left out when
    the goal lacks a parameter that it `needs`.
    """

    name: str
    domain: str
    trigger: str
    parameters: list[str]
    steps: list[dict[str, Any]]

    def opening(self, goal: Goal) -> list[Lead]:
        steps = [s for s in self.steps if all(name in goal.params for name in s.get("needs", ()))]
        names = {step["name"] for step in steps}
        return [
            Lead(
                name=step["name"],
                type=step["type"],
                title=say(step["title"], **goal.labels),
                why=say(step["why"], **goal.labels),
                uses=step.get("uses"),
                rule=step.get("rule"),
                params={key: _fill(value, goal) for key, value in step.get("params", {}).items()},
                after=tuple(name for name in step.get("after", ()) if name in names),
            )
            for step in steps
        ]


def _fill(value: Any, goal: Goal) -> Any:
    is_reference = isinstance(value, str) and value.startswith("$")
    return goal.params.get(value[1:]) if is_reference else value


@cache
def _library() -> dict[str, Pattern]:
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    patterns = [Pattern(**yaml.safe_load(file.read_text("utf-8"))) for file in files]
    return {pattern.name: pattern for pattern in patterns}


def find_pattern(name: str) -> Pattern:
    if name not in _library():
        raise InputError(f"There is no pattern {name!r}. Choose from: {', '.join(_library())}.")
    return _library()[name]


def retrieve(question: str, count: int = 3) -> list[Pattern]:
    """The patterns whose triggers best match the question, best first."""

    def likeness(pattern: Pattern) -> float:
        return fuzz.token_set_ratio(question, pattern.trigger, processor=utils.default_process)

    return sorted(_library().values(), key=likeness, reverse=True)[:count]
