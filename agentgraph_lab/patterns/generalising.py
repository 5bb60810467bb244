"""Turns one run's dates back into parameters: the reverse of filling."""

import re
from typing import Any

from agentgraph_lab.chain import Goal
from agentgraph_lab.patterns.filling import PIECES, SIDES, bounds

_DATE = re.compile(r"\d{4}-\d\d")
# Such as `month(day) = 3` or `year = 2024`.
_CALENDAR_TEST = re.compile(
    r"\b(?:year|quarter|month|week)\b(?:\s*\([^()]*\)|[^()=<>,]*\))?\s*(?:=|IN\s*\()\s*\d+\)?", re.I
)


class Generaliser:
    """`fixed` gathers the dates that could not be tied to the goal's periods."""

    def __init__(self, goal: Goal) -> None:
        self._goal, self._bounds = goal, bounds(goal)
        self.fixed: dict[str, None] = {}

    def sql(self, text: str) -> str:
        def parameter(piece: re.Match[str]) -> str:
            # One date may end the baseline and start the period.
            ends = text[: piece.start()].upper().removesuffix("DATE ").removesuffix("CAST(")
            name = self._bound(piece["string"] or "", ends.rstrip().endswith("<"))
            return f"${name}" if name else piece[0]

        if self._bounds:
            self.fixed |= dict.fromkeys(_CALENDAR_TEST.findall(text))
        return PIECES.sub(parameter, text)

    def params(self, params: dict[str, Any]) -> dict[str, Any]:
        return {
            key: self.sql(value) if key in ("query", "where") and value else self._value(value, key)
            for key, value in params.items()
        }

    def _value(self, value: Any, key: str) -> Any:
        for side in SIDES:
            if value and value == self._goal.params.get(side):
                return f"${side}"
        if isinstance(value, dict):
            return {name: self._value(part, name) for name, part in value.items()}
        if isinstance(value, list):
            return [self._value(part, key) for part in value]
        if not isinstance(value, str):
            return value
        if name := self._bound(value, key.endswith(("end", "until", "to", "before"))):
            return f"${name}"
        return f"${value}" if value.startswith("$") else value

    def _bound(self, text: str, is_end: bool) -> str | None:
        names = [name for name, at in self._bounds.items() if at == text]
        if not names and self._bounds and _DATE.match(text):
            self.fixed[text] = None
        ending = "_end" if is_end else "_start"
        return max(names, key=lambda name: name.endswith(ending), default=None)
