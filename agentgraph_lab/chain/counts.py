"""Counts as figures, so that a reader can see what was counted."""

from collections.abc import Sequence

from agentgraph_lab.chain.sentence import Cell, Figure
from agentgraph_lab.chain.step import Step

# Sizes that differ by less than this are the same but for rounding.
ALMOST = 0.999999999


def count_of(figures: Sequence[Figure]) -> Figure:
    cells, terms = _on_shared_cells(figures)
    return Figure(len(figures), "number", cells, f"len([{', '.join(terms)}])")


def count_as_large(figures: Sequence[Figure], mark: Figure) -> Figure:
    """How many are at least as far from zero as `mark` is."""
    cells, (*terms, least) = _on_shared_cells([*figures, mark])
    count, strictly = (
        sum(abs(figure.value) >= abs(mark.value) * part for figure in figures)
        for part in (ALMOST, 1)
    )
    least = f"abs({least})" if count == strictly else f"{ALMOST} * abs({least})"
    calculation = f"sum(abs(size) >= {least} for size in [{', '.join(terms)}])"
    return Figure(count, "number", cells, calculation)


def row_count(step: Step, column: str) -> Figure:
    """The length of a result that has rows. It points at the last cell of a numeric `column`."""
    assert step.frame is not None
    rows = len(step.frame)
    last = Cell(step.id, rows - 1, column)
    return Figure(rows, "number", (last,), f"the number of rows in the result of step {step.id}")


def _on_shared_cells(figures: Sequence[Figure]) -> tuple[tuple[Cell, ...], list[str]]:
    cells = tuple(dict.fromkeys(cell for figure in figures for cell in figure.cells))
    return cells, [
        figure.calculation.format(*(f"{{{cells.index(cell)}}}" for cell in figure.cells))
        for figure in figures
    ]
