"""Sentences as data: a message key, plus figures that point at the cells they come from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

# `percent` and `points` take a fraction: 0.124 reads "12.4%" and "12.4 points".
Style = Literal["number", "percent", "points"]


@dataclass(frozen=True)
class Cell:
    """A place in a step's result. `row` counts from 0."""

    step: str
    row: int
    column: str


@dataclass(frozen=True)
class Figure:
    """A number in prose: one cell's value, or a calculation on cells.

    `calculation` is arithmetic in which `{0}`, `{1}`, ... stand for `cells`.
    """

    value: float
    style: Style
    cells: tuple[Cell, ...]
    calculation: str = "{0}"


@dataclass(frozen=True)
class Sentence:
    """`key` names a message in `report/messages/`. A `str` argument is always shown as text."""

    key: str
    args: dict[str, Argument] = field(default_factory=dict)

    def figures(self) -> list[Figure]:
        found: list[Figure] = []
        for argument in self.args.values():
            for part in argument if isinstance(argument, tuple) else (argument,):
                if isinstance(part, Figure):
                    found.append(part)
                elif isinstance(part, Sentence):
                    found.extend(part.figures())
        return found


# A tuple is worded as a list: "a, b and c".
Argument = str | int | Figure | Sentence | tuple[str | Sentence, ...]


def say(key: str, /, **args: Argument) -> Sentence:
    return Sentence(key, args)
