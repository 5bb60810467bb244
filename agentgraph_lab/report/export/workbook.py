"""One investigation as an Excel workbook, with each step's whole result on a sheet."""

import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from agentgraph_lab.report.chain_layout import LOOKS, chain_steps
from agentgraph_lab.report.entities.section import evidence_frames
from agentgraph_lab.report.export.appendix import run_facts
from agentgraph_lab.report.export.spans import text_of
from agentgraph_lab.report.html import state_words
from agentgraph_lab.report.labels import width
from agentgraph_lab.report.snapshot import Snapshot, StepData

# Excel's limits. One row is the header's.
MAX_ROWS, MAX_COLUMNS, MAX_TEXT, MAX_NAME = 1_048_575, 16_384, 32_767, 31
MAX_EXACT_INTEGER = 10**15 - 1
# Excel has no earlier dates, and takes 1900 for a leap year.
FIRST_YEAR = 1901
CUT_TEXT = "… [cut at Excel's limit]"
FINDING_COLUMNS = ["rank", "role", "label", "baseline", "current", "contribution", "summary"]
AUDIT_COLUMNS = ["at", "by", "action", "step", "detail", "before", "after"]


def workbook(run: Snapshot, results: Mapping[str, pd.DataFrame], row_level: bool) -> bytes:
    """`results` are by step id."""
    steps = chain_steps(run)
    frames = {step["id"]: results[step["id"]] for step in steps if row_level and step["preview"]}
    content = io.BytesIO()
    with Workbook(content, {"constant_memory": True, "use_zip64": True}) as book:
        sheets = _Sheets(book)
        sheets.add("Answer", _answer(run, row_level), wrap=True)
        sheets.add("Findings", pd.DataFrame(run["findings"], columns=FINDING_COLUMNS), wrap=True)
        for name, frame in evidence_frames(run).items():
            sheets.add(name.capitalize(), frame)
        sheets.add("Steps", _index(steps, frames), wrap=True)
        for step in steps:
            if step["id"] in frames:
                sheets.add(sheet_name(step), frames[step["id"]].iloc[:MAX_ROWS, :MAX_COLUMNS])
        sheets.add("Audit trail", pd.DataFrame(run["audit"], columns=AUDIT_COLUMNS), wrap=True)
    return content.getvalue()


def sheet_name(step: StepData) -> str:
    """The id comes first, so that names stay distinct however they are cut."""
    name = re.sub(r"[\[\]:*?/\\\x00-\x1f]", "_", f"{step['id']} {step['name']}")
    # Excel counts in UTF-16 units.
    return name.encode("utf-16-le")[: 2 * MAX_NAME].decode("utf-16-le", "ignore").rstrip("' ")


def _answer(run: Snapshot, row_level: bool) -> pd.DataFrame:
    facts = [
        ("Question", run["question"]),
        ("Read as", run["reading"]),
        ("State", state_words(run)),
        ("Waits for", run["pending"] and run["pending"]["text"]),
        ("Answer", text_of(run["answer"])),
        *(("Caveat", text_of(caveat)) for caveat in run["caveats"]),
        *(("Against the replayed run", line) for line in run["differences"]),
        ("Note", None if row_level else "Row-level data is left out."),
        *run_facts(run),
    ]
    return pd.DataFrame([fact for fact in facts if fact[1]], columns=["item", "text"])


def _index(steps: list[StepData], frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    rows = [
        [
            step["id"],
            step["title"],
            LOOKS[step["status"]].word,
            sheet_name(step) if step["id"] in frames else None,
            step["preview"] and step["preview"]["total"],
            " ".join(_notes(step, frames.get(step["id"]))),
            step["query"],
        ]
        for step in steps
    ]
    return pd.DataFrame(rows, columns=["step", "title", "status", "sheet", "rows", "note", "query"])


def _notes(step: StepData, frame: pd.DataFrame | None) -> Iterable[str]:
    if step["preview"] and step["preview"]["cut"]:
        yield "The result was cut at the row limit."
    if frame is None:
        yield "Its rows are left out." if step["preview"] else "It has no result."
        return
    for count, limit, unit in zip(
        frame.shape, (MAX_ROWS, MAX_COLUMNS), ("rows", "columns"), strict=True
    ):
        if count > limit:
            yield f"Cut at Excel's limit: the sheet has the first {limit:,} of {count:,} {unit}."


class _Sheets:
    """Each cell is written by its type, since Excel would take text for a formula or a link."""

    def __init__(self, book: Workbook) -> None:
        self._book = book
        self._head = book.add_format({"bold": True, "bg_color": "#eef1f5", "bottom": 1})
        self._wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def add(self, name: str, frame: pd.DataFrame, wrap: bool = False) -> None:
        sheet = self._book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        for column, label in enumerate(frame.columns):
            sample = [label, *frame.iloc[:100, column]]
            sheet.set_column(column, column, _column_width(sample), self._wrapped if wrap else None)
            _write_text(sheet, 0, column, str(label), self._head)
        for row, values in enumerate(frame.itertuples(index=False, name=None), start=1):
            for column, value in enumerate(values):
                self._write(sheet, row, column, value)

    def _write(self, sheet: Any, row: int, column: int, value: Any) -> None:
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif _fits_a_number(value):
            sheet.write_number(row, column, float(value))
        elif _fits_a_date(value):
            timed = isinstance(value, datetime) and value.time() != datetime.min.time()
            sheet.write_datetime(row, column, value, self._moment if timed else self._day)
        else:
            _write_text(sheet, row, column, str(value))


def _fits_a_number(value: Any) -> bool:
    """Excel would round a long id."""
    if isinstance(value, int):
        return abs(value) <= MAX_EXACT_INTEGER
    return isinstance(value, float | Decimal) and math.isfinite(value)


def _fits_a_date(value: Any) -> bool:
    """Excel has no time zones."""
    return (
        isinstance(value, date) and value.year >= FIRST_YEAR and not getattr(value, "tzinfo", None)
    )


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    text = text.encode(errors="replace").decode()
    if len(text) > MAX_TEXT:
        text = text[: MAX_TEXT - len(CUT_TEXT)] + CUT_TEXT
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup, and would not escape it.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


def _column_width(sample: Sequence[Any]) -> int:
    lines = (line for value in sample for line in str(value)[:1000].splitlines())
    return min(max(map(width, lines), default=0) + 2, 90)
