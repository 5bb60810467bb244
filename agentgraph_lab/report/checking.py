"""A model's prose, checked: each figure and name is traced to a result, or its sentence goes."""

import re
from dataclasses import dataclass

from agentgraph_lab.chain import Cell, Figure, Sentence
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.knowledge.cell_labels import is_label
from agentgraph_lab.report import mentions
from agentgraph_lab.report.evidence import Evidence, cell_argument
from agentgraph_lab.report.mentions import Amount
from agentgraph_lab.report.slots import assembled

_REFERENCE = re.compile(r"\{\s*(\w+)\.(?:rows|([^{}]+?)(?:\.(\d+)|\[(\d+)\])?)\s*(:\s*%)?\s*\}(%?)")
# A figure this close to a single cell is a slip in copying it, and not an invention.
SLIP = 0.02
MOST_SENTENCES = 8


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
        self._words = _REFERENCE.sub(" ¤ ", text)
        self._named = mentions.phrases_in(self._words, evidence.labels)
        # The rows that the sentence speaks of, each as a step's id and a row's number.
        self._rows = {row for label in self._named for row in evidence.labels[label]}
        self.corrected = 0

    def traced(self) -> Sentence:
        references = list(_REFERENCE.finditer(self._text))
        filled = [self._referred(found) for found in references]
        self._require_known_names()
        pieces: list[Argument | list[str]] = []
        ends = [0, *(found.end() for found in references)]
        for start, found, values in zip(ends, references, filled, strict=False):
            pieces += [*self._literal(self._text[start : found.start()]), *values]
        pieces += self._literal(self._text[ends[-1] :])
        figures = [piece for piece in pieces if isinstance(piece, Figure)]
        if not all(self._fits(cell) for figure in figures for cell in figure.cells):
            raise _Untraceable
        named = [step.id for found in references if (step := self._evidence.step(found[1]))]
        return assembled(pieces, None if figures else next(iter(named), self._evidence.steps[0].id))

    def _referred(self, found: re.Match[str]) -> list[Argument | list[str]]:
        step = self._evidence.step(found[1])
        if step is None or step.frame is None:
            raise _Untraceable
        if found[2] is None:
            if step.cut:
                raise _Untraceable
            return [len(step.frame)]
        columns = {name.casefold(): name for name, _ in self._evidence.columns(step)}
        column, row = columns.get(found[2].casefold()), int(found[3] or found[4] or 0)
        if column is None or row >= len(step.frame):
            raise _Untraceable
        value = cell_argument(step, row, column)
        if not isinstance(value, Figure):
            if not is_label(column, step.frame[column].iloc[row]):
                raise _Untraceable
            self._rows |= {(step.id, row), *self._evidence.labels.get(value.casefold(), ())}
            return [value]
        return [value.shown_as("percent")] if found[5] else [value, [found[6]]]

    def _require_known_names(self) -> None:
        evidence = self._evidence
        if "{" in self._words or mentions.strange_names(self._words, evidence.words):
            raise _Untraceable
        rest = mentions.without_phrases(self._words, self._named)
        held = {value.casefold() for value in evidence.values}
        for value in mentions.phrases_in(rest, held):
            if (
                not mentions.is_ordinary(value, evidence.words)
                and value not in evidence.said.casefold()
            ):
                raise _Untraceable

    def _literal(self, text: str) -> list[Argument | list[str]]:
        """A list stands for words as they are. Numbers become the cells that they came from."""
        known = " ".join([self._evidence.said, *self._evidence.labels])
        if not mentions.dates_are_known(text, known):
            raise _Untraceable
        pieces: list[Argument | list[str]] = []
        position = 0
        for amount in mentions.amounts(mentions.without_phrases(text, self._named)):
            if (figure := self._figure(amount)) is not None:
                pieces += [[text[position : amount.start]], figure]
                position = amount.end - (amount.percent and figure.style == "number")
        return [*pieces, [text[position:]]]

    def _figure(self, amount: Amount) -> Figure | None:
        """`None` for a number that may stand as it is."""
        evidence = self._evidence
        counts = {len(step.frame) for step in evidence.steps if step.frame is not None}
        if amount.is_among(mentions.numbers_in(evidence.said)):
            return None
        scales = (100, 1) if amount.percent else (1,)
        for tolerance in (amount.tolerance, 0 if amount.is_small else SLIP * amount.size):
            for scale in scales:
                near = evidence.cells_near(amount.size / scale, tolerance / scale)
                cells = [cell for cell in near if self._fits(cell)]
                if cells and (tolerance == amount.tolerance or len(cells) == 1):
                    self.corrected += tolerance != amount.tolerance
                    return None if amount.spelt else self._cited(cells[0], amount, scale)
            if amount.size in counts and not amount.percent and not self._rows:
                return None
        raise _Untraceable

    def _cited(self, cell: Cell, amount: Amount, scale: int) -> Figure:
        step = self._evidence.step(cell.step)
        assert step is not None
        figure = step.cite(cell.row, cell.column, "percent" if scale == 100 else "number")
        if amount.negative and figure.value > 0:
            raise _Untraceable
        return figure if amount.negative else abs(figure)

    def _fits(self, cell: Cell) -> bool:
        """A sentence that names rows of a result may take its figures from those rows only."""
        named = {row for step, row in self._rows if step == cell.step}
        step = self._evidence.step(cell.step)
        assert step is not None and step.frame is not None
        return not named or cell.row in named or step.frame[cell.column].nunique() == 1
