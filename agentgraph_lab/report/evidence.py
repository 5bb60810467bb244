"""What a model's prose may rest on: the cells of results, and what the user said."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Cell, Figure, Step
from agentgraph_lab.knowledge.cell_labels import is_label, label_text
from agentgraph_lab.knowledge.reading.names import parts
from agentgraph_lab.knowledge.reading.words import singular
from agentgraph_lab.report.mentions import dates_in

SEARCHED_ROWS = 1_000


@dataclass(frozen=True)
class Evidence:
    """`said` is the question and the queries' filters.

    `values` are any that the data is known to hold. `made_up` lists, by step, the columns that
    are constants of a query.
    """

    steps: Sequence[Step]
    said: str = ""
    names: Collection[str] = ()
    values: Collection[str] = ()
    made_up: Mapping[str, Collection[str]] = field(default_factory=dict)

    def step(self, name: str) -> Step | None:
        return next((step for step in self.steps if name in (step.name, step.id)), None)

    def columns(self, step: Step) -> Iterator[tuple[str, "pd.Series[Any]"]]:
        assert step.frame is not None
        for name, values in step.frame.head(SEARCHED_ROWS).items():
            if str(name).lower() not in self.made_up.get(step.name, ()):
                yield str(name), values

    @cached_property
    def labels(self) -> dict[str, set[tuple[str, int]]]:
        """The steps and rows in which each text or code stands, by that text in lower case."""
        found: dict[str, set[tuple[str, int]]] = {}
        for step in self.steps:
            for name, values in self.columns(step):
                for row, value in enumerate(values):
                    if is_label(name, value):
                        found.setdefault(label_text(value).casefold(), set()).add((step.id, row))
        return found

    @cached_property
    def dates(self) -> list[tuple[dict[str, int], set[tuple[str, int]]]]:
        """The labels that are dates, by their parts."""
        found = ((dates_in(label), rows) for label, rows in self.labels.items())
        return [(dates[0][1], rows) for dates, rows in found if dates]

    @cached_property
    def words(self) -> set[str]:
        """In lower case and in the singular."""
        names = [*self.names, *(name for step in self.steps for name, _ in self.columns(step))]
        texts = [self.said, *self.labels, *names, *(p for name in names for p in parts(name))]
        return {singular(word) for word in re.findall(r"[^\W_]+", " ".join(texts).casefold())}

    def cells_near(self, size: float, tolerance: float) -> list[Cell]:
        """The cells that hold this amount, with either sign."""
        found = []
        for step in self.steps:
            for name, values in self.columns(step):
                if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
                    amounts = np.abs(values.to_numpy("float64", na_value=np.nan))
                    rows = np.flatnonzero(np.abs(amounts - size) <= tolerance * (1 + 1e-9))
                    found += [Cell(step.id, int(row), name) for row in rows]
        return found


def cell_argument(step: Step, row: int, column: str) -> Figure | str:
    """A cell as part of a sentence."""
    assert step.frame is not None
    value = step.frame[column].iloc[row]
    if is_label(column, value):
        days = step.frame[column].head(SEARCHED_ROWS).map(label_text)
        monthly = days.nunique() > 1 and days.str.fullmatch(r"\d{4}-\d\d-01").all()
        return label_text(value)[:7] if monthly else label_text(value)
    return "null" if pd.isna(value) else step.cite(row, column)
