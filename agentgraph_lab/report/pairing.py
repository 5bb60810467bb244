"""Whether each figure of a sentence comes from the row that it is said of."""

import re
from collections.abc import Collection, Sequence

from agentgraph_lab.chain import Cell
from agentgraph_lab.report import mentions
from agentgraph_lab.report.evidence import Evidence

# A step's id and a row's number.
Row = tuple[str, int]
_BETWEEN_CLAUSES = re.compile(
    r",\s|[;，；、]|\b(?:and|while|whereas|but|ahead of|followed by|than|against|versus)\b", re.I
)
_ANOTHER_ROW = re.compile(
    r"\b(next|runner|second|third|others?|last|lowest|highest|previous|before|from)\b|其次|第二|其他",
    re.I,
)


class Pairing:
    def __init__(self, text: str, evidence: Evidence, labels: Collection[str]) -> None:
        self._text, self._evidence = text, evidence
        self._cuts = [0, *(found.start() for found in _BETWEEN_CLAUSES.finditer(text)), len(text)]
        self._named: list[tuple[int, set[Row]]] = []
        for label in labels:
            for at in mentions.places_of(label, text):
                self.names(at, evidence.labels[label])
        for at, parts in mentions.dates_in(text):
            alike = [rows for known, rows in evidence.dates if parts.items() <= known.items()]
            self.names(at, {row for rows in alike for row in rows})

    def names(self, at: int, rows: set[Row]) -> None:
        """Note that the sentence speaks of these rows at that place."""
        self._named += [(at, rows)] if rows else []

    def clause_at(self, at: int) -> str:
        return self._text[slice(*self._clause(at))]

    def rows_at(self, at: int) -> list[set[Row]]:
        """The rows of each name in that clause."""
        start, end = self._clause(at)
        return [rows for place, rows in self._named if start <= place < end]

    def fits(self, at: int, cell: Cell) -> bool:
        start, end = self._clause(at)
        everywhere = [rows for _, rows in self._named]
        own = [] if self._is_a_list(at) else self.rows_at(at)
        if _ANOTHER_ROW.search(self._text[start:at] if own else self._text[start:end]):
            return True
        return self._is_among(cell, own) and self._is_among(cell, everywhere)

    def holds(self, cells: Sequence[tuple[int, Cell]]) -> bool:
        """Names that are listed first and figures after them must go in the same order."""
        if not all(self.fits(at, cell) for at, cell in cells):
            return False
        if not cells or not self._is_a_list(cells[0][0]) or len(cells) != len(self._named):
            return True
        listed = sorted(self._named, key=lambda named: named[0])
        pairs = zip(cells, listed, strict=True)
        return all(self._is_among(cell, [rows]) for (_, cell), (_, rows) in pairs)

    def _is_a_list(self, at: int) -> bool:
        clauses = {self._clause(place) for place, _ in self._named}
        figures = re.search(r"(,|\band)\s+\W?[\d¤]", self._text[min(clauses, default=(0,))[0] :])
        return len(clauses) > 1 and bool(figures) and all(place < at for place, _ in self._named)

    def _clause(self, at: int) -> tuple[int, int]:
        start = max(cut for cut in self._cuts[:-1] if cut <= at)
        return start, min((cut for cut in self._cuts if cut > at), default=len(self._text))

    def _is_among(self, cell: Cell, named: list[set[Row]]) -> bool:
        rows = {row for group in named for step, row in group if step == cell.step}
        step = self._evidence.step(cell.step)
        assert step is not None and step.frame is not None
        return not rows or cell.row in rows or step.frame[cell.column].nunique() == 1
