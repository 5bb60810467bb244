"""A model's prose, checked: each figure and name is traced to a result, or its sentence goes."""

import re
from dataclasses import dataclass

from agentgraph_lab.chain import Cell, Figure, Sentence, Step
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.report import mentions
from agentgraph_lab.report.evidence import Evidence, cell_argument
from agentgraph_lab.report.mentions import Amount
from agentgraph_lab.report.pairing import Pairing
from agentgraph_lab.report.slots import assembled, claims

_REFERENCE = re.compile(r"\{\s*(\w+)\.(?:rows|([^{}]+?)(?:\.(\d+)|\[(\d+)\])?)\s*(:\s*%)?\s*\}(%?)")
_IN_PERCENT = re.compile(r"pct|percent|%|百分", re.I)
# After these words a number is a finding, even if the question or a filter has it too.
_STATES = re.compile(
    r"(\b(is|are|was|were|totall?\w*|reached|came to|had|took|with)|[:为是])\W*$", re.I
)
_RANKS = re.compile(r"(\b(top|bottom|first|last)|前)\s*$", re.I)
# A figure this close to a single cell is a slip in copying it, and not an invention.
SLIP = 0.02
MOST_SENTENCES = 8

# From and to where in the sentence, and what takes that place.
Filling = tuple[int, int, Argument]


@dataclass(frozen=True)
class Checked:
    """`removed` counts sentences, and `corrected` figures."""

    sentences: tuple[Sentence, ...]
    removed: int
    corrected: int


class _Untraceable(Exception):
    pass


def check_prose(text: str, evidence: Evidence) -> Checked:
    kept, removed, corrected = [], 0, 0
    for sentence in mentions.sentences(text)[:MOST_SENTENCES]:
        tracer = _Tracer(sentence, evidence)
        try:
            kept.append(tracer.traced())
            corrected += tracer.corrected
        except _Untraceable:
            removed += 1
    return Checked(tuple(kept), removed, corrected)


def without_strange_figures(text: str, known: str) -> str:
    """For words written before there is any result: only sentences whose numbers are in `known`."""
    given = mentions.numbers_in(known)
    return " ".join(
        sentence
        for sentence in mentions.sentences(text)
        if all(a.is_among(given) for a in mentions.amounts(sentence, spelt=False))
    )


class _Tracer:
    def __init__(self, text: str, evidence: Evidence) -> None:
        self._text, self._evidence = text, evidence
        self._words = _REFERENCE.sub(lambda found: "¤" * len(found[0]), text)
        self._named = mentions.phrases_in(self._words, evidence.labels)
        self._pairing = Pairing(self._words, evidence, self._named)
        self.corrected = 0

    def traced(self) -> Sentence:
        references = list(_REFERENCE.finditer(self._text))
        fillings = [self._referred(found) for found in references]
        self._require_known_names()
        amounts = mentions.amounts(mentions.without_phrases(self._words, self._named))
        fillings += filter(None, map(self._traced_number, amounts))
        fillings.sort(key=lambda filling: filling[0])
        cells = [(at, v.cells[0]) for at, _, v in fillings if isinstance(v, Figure)]
        if not self._pairing.holds(cells):
            raise _Untraceable
        pieces: list[Argument | list[str]] = []
        position = 0
        for start, end, value in fillings:
            shown = self._signed(value, start) if isinstance(value, Figure) else value
            pieces += [[self._text[position:start]], shown]
            position = end
        cited = self._step(references[0][1]) if references else self._evidence.steps[0]
        return assembled([*pieces, [self._text[position:]]], None if cells else cited.id)

    def _step(self, name: str) -> Step:
        if (step := self._evidence.step(name)) is None:
            raise _Untraceable
        return step

    def _referred(self, found: re.Match[str]) -> Filling:
        step, (start, end) = self._step(found[1]), found.span()
        assert step.frame is not None
        if found[2] is None and not step.cut:
            return start, end, len(step.frame)
        columns = {name.casefold(): name for name, _ in self._evidence.columns(step)}
        column, row = columns.get((found[2] or "").casefold()), int(found[3] or found[4] or 0)
        if column is None or row >= len(step.frame) or step.frame[column].isna().iloc[row]:
            raise _Untraceable
        value = cell_argument(step, row, column)
        if not isinstance(value, Figure):
            self._pairing.names(
                start, {(step.id, row), *self._evidence.labels.get(value.casefold(), ())}
            )
        elif found[5]:
            scaled = _IN_PERCENT.search(column) and step.frame[column].abs().max() > 1
            return start, end, (value / 100 if scaled else value).shown_as("percent")
        return start, end - len(found[6]), value

    def _require_known_names(self) -> None:
        evidence, words = self._evidence, self._words
        if "{" in words or mentions.strange_names(words, evidence.words):
            raise _Untraceable
        if not mentions.dates_are_known(words, " ".join([evidence.said, *evidence.labels])):
            raise _Untraceable
        held = {value.casefold() for value in evidence.values}
        for value in mentions.phrases_in(mentions.without_phrases(words, self._named), held):
            if not (
                mentions.is_ordinary(value, evidence.words) or value in evidence.said.casefold()
            ):
                raise _Untraceable

    def _traced_number(self, amount: Amount) -> Filling | None:
        """`None` for a number that may stand as it is."""
        evidence, before = self._evidence, self._words[: amount.start]
        counts = {len(step.frame) for step in evidence.steps if step.frame is not None}
        if amount.is_among(mentions.numbers_in(evidence.said)) and not _STATES.search(before):
            return None
        if _RANKS.search(before) and amount.size <= max(counts):
            return None
        if cell := self._cell(amount, amount.tolerance):
            return None if amount.spelt else self._cited(cell, amount)
        if amount.size in counts and not amount.percent and not self._pairing.rows_at(amount.start):
            return None
        if amount.size >= 100 and (cell := self._cell(amount, SLIP * amount.size, alone=True)):
            self.corrected += 1
            return self._cited(cell, amount)
        raise _Untraceable

    def _cell(self, amount: Amount, tolerance: float, alone: bool = False) -> Cell | None:
        near = self._evidence.cells_near(amount.size, tolerance)
        if amount.percent:
            # A whole number is a count, unless its column says otherwise.
            near = [c for c in near if _IN_PERCENT.search(c.column) or self._value(c).value % 1]
            near[:0] = self._evidence.cells_near(amount.size / 100, tolerance / 100)
        fitting = [cell for cell in near if self._pairing.fits(amount.start, cell)]
        return fitting[0] if fitting and (len(fitting) == 1 or not alone) else None

    def _value(self, cell: Cell) -> Figure:
        return self._step(cell.step).cite(cell.row, cell.column)

    def _cited(self, cell: Cell, amount: Amount) -> Filling:
        figure = self._value(cell)
        if amount.negative and figure.value > 0:
            raise _Untraceable
        if amount.percent:
            is_fraction = abs(figure.value) < amount.size / 10
            figure = (figure if is_fraction else figure / 100).shown_as("percent")
        return amount.start, amount.end, figure

    def _signed(self, figure: Figure, start: int) -> Figure:
        """A fall is told by its size. What fell did not rise."""
        said = claims(self._pairing.clause_at(start))
        if figure.value >= 0 or re.search(r"\b(to|from)\W*$", self._words[:start]):
            return figure
        if "up" in said and "down" not in said:
            raise _Untraceable
        return abs(figure) if "down" in said else figure
