"""Sentences as data: a message key, plus figures that point at the cells they come from."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

# All but `number` take a fraction: 0.124 reads "12.4%", "12.4 points" and, as a share, "12%".
Style = Literal["number", "percent", "points", "share"]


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

    # Arithmetic yields value and calculation together, so the two cannot disagree.
    def __add__(self, other: Figure | int) -> Figure:
        return self._combine("+", operator.add, other)

    def __sub__(self, other: Figure | int) -> Figure:
        return self._combine("-", operator.sub, other)

    def __mul__(self, other: Figure | int) -> Figure:
        return self._combine("*", operator.mul, other)

    def __truediv__(self, other: Figure | int) -> Figure:
        return self._combine("/", lambda a, b: a / b if b else math.nan, other)

    def __abs__(self) -> Figure:
        if self.value >= 0:
            return self
        return replace(self, value=-self.value, calculation=f"abs({self.calculation})")

    def shown_as(self, style: Style) -> Figure:
        return replace(self, style=style)

    def _combine(
        self, symbol: str, apply: Callable[[float, float], float], other: Figure | int
    ) -> Figure:
        if isinstance(other, int):
            other = Figure(other, self.style, (), str(other))
        cells = tuple(dict.fromkeys(self.cells + other.cells))
        right = other.calculation.format(*(f"{{{cells.index(cell)}}}" for cell in other.cells))
        operands = (f"({text})" if " " in text else text for text in (self.calculation, right))
        value = apply(self.value, other.value)
        return Figure(value, self.style, cells, f" {symbol} ".join(operands))


@dataclass(frozen=True)
class Sentence:
    """`key` names a message in `report/messages/`. A `str` argument is always shown as text.

    `wording` stands in for the message when a language model chose the words.
    """

    key: str
    args: dict[str, Argument] = field(default_factory=dict)
    wording: str | None = None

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
