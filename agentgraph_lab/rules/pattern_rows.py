"""Words the rows of a pattern's step that has no rule of its own."""

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Assessment, Chart, Finding, Sentence, Step, say
from agentgraph_lab.steps import Context

RULE = "pattern_rows"
ROWS_TOLD = 3
COLUMNS_TOLD = 5
ROWS_DRAWN = 15


def judge(context: Context) -> Assessment:
    step, frame = context.step, context.frame
    title, count = step.lead.title, len(frame)
    told = tuple(_row(step, row) for row in range(min(count, ROWS_TOLD)))
    if count == 0:
        text = say("pattern.rows.none", title=title, cites=step.id)
    elif count <= ROWS_TOLD:
        text = say("pattern.rows.all", title=title, rows=told, cites=step.id)
    else:
        text = say("pattern.rows.first", title=title, rows=told, count=count, cites=step.id)
    subject = {"step": step.name}
    finding = Finding("observation", "fact", subject, step.name, text, (step.id,), prose=(text,))
    return Assessment(
        say("run.rows" if count else "run.empty", rows=count),
        non_empty=count > 0,
        proximity=1,
        sufficient=True,
        findings=(finding,),
        outcome="answered",
        chart=_chart(step, frame),
    )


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


def _chart(step: Step, frame: pd.DataFrame) -> Chart | None:
    amounts = _amounts(frame) if len(frame) > 1 else []
    if not amounts or frame.columns[0] in amounts or not frame.iloc[:, 0].astype(str).is_unique:
        return None
    head = frame.head(ROWS_DRAWN)
    values = tuple(None if pd.isna(value) else float(value) for value in head[amounts[0]])
    key = "pattern.chart" if len(frame) <= ROWS_DRAWN else "pattern.chart.first"
    title = say(key, title=step.lead.title, column=amounts[0].replace("_", " "), count=ROWS_DRAWN)
    return Chart("levels", title, tuple(map(_text, head.iloc[:, 0])), values, prominence=1)


RULES = {RULE: judge}
