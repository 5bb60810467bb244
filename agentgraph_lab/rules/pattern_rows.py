"""Words the rows of a pattern's step that has no rule of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Assessment, Sentence, Step, say
from agentgraph_lab.rules.concluding import answered_by_rows, fact
from agentgraph_lab.rules.result_chart import result_chart
from agentgraph_lab.steps import Context

RULE = "pattern_rows"
ROWS_TOLD = 3
COLUMNS_TOLD = 5


def judge(context: Context) -> Assessment:
    step = context.step
    finding = fact(step.name, step.id, rows_told(step), subject={"step": step.name})
    return replace(answered_by_rows(context, finding), chart=result_chart(step), shown=True)


def rows_told(step: Step) -> Sentence:
    assert step.frame is not None
    title, count = step.lead.title, len(step.frame)
    told = tuple(_row(step, row) for row in range(min(count, ROWS_TOLD)))
    key = "none" if count == 0 else "all" if count <= ROWS_TOLD else "first"
    return say(f"pattern.rows.{key}", title=title, rows=told, count=count, cites=step.id)


def _amounts(frame: pd.DataFrame) -> list[str]:
    """Numeric columns. Whole numbers that come first and tell the rows apart are their names."""
    numeric = list(frame.select_dtypes("number").columns)
    first = frame.iloc[:, 0]
    named = len(numeric) > 1 and len(frame) > 1 and pd.api.types.is_integer_dtype(first)
    return numeric[1:] if named else numeric


def _text(value: object) -> str | Sentence:
    if value is None or value is pd.NaT or value is pd.NA or value != value:
        return say("pattern.missing")
    return str(value).removesuffix(" 00:00:00")[:80]


def _row(step: Step, row: int) -> Sentence:
    assert step.frame is not None
    frame = step.frame.iloc[:, :COLUMNS_TOLD]
    amounts = _amounts(frame)
    first = frame.columns[0]
    cells = []
    for column in frame.columns if first in amounts else frame.columns[1:]:
        value = frame[column].iloc[row]
        cited = column in amounts and pd.notna(value) and np.isfinite(float(value))
        shown = step.cite(row, column) if cited else _text(value)
        cells.append(say("pattern.cell", column=column.replace("_", " "), value=shown))
    if first in amounts:
        return say("pattern.row.cells", cells=tuple(cells))
    key = "pattern.row.named" if cells else "pattern.row.name"
    return say(key, name=_text(frame[first].iloc[row]), cells=tuple(cells))


RULES = {RULE: judge}
