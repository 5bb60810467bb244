"""The analyst's tables, set as in print: words to the left, numbers to the right."""

import re

from bs4 import Tag

NUMBER_OR_GAP = re.compile(r"([-+−(]?[$€£¥]?\d[\d,. ]*(e[-+]?\d+)?[%kKMB)]?|NaN|None|<NA>|\.\.\.)?")
# A date or a code is not broken at its hyphens.
ONE_WORD = re.compile(r"\S*-\S*( \d\S*)?")
LONGEST_WORD = 32
GAPS = ("NaN", "NaT", "<NA>")
PANDAS_FLOAT = re.compile(r"-?\d+\.\d{5,6}(e[-+]\d+)?")


def typeset(table: Tag, from_pandas: bool = False) -> None:
    """Alignment is by classes, so one that the analyst chose still wins."""
    columns: dict[int, list[Tag]] = {}
    for row in table.find_all("tr"):
        # From the right, since merged index cells shorten a row on the left.
        for place, cell in enumerate(reversed(row.find_all(["th", "td"], recursive=False))):
            columns.setdefault(place, []).append(cell)
    for cells in columns.values():
        texts = [cell.get_text().strip() for cell in cells if not cell.find_parent("thead")]
        kind = "numbers" if all(map(NUMBER_OR_GAP.fullmatch, texts)) else "words"
        for cell in cells:
            text = cell.get_text().strip()
            whole = len(text) <= LONGEST_WORD and ONE_WORD.fullmatch(text)
            cell["class"] = f"{kind} unbroken" if whole else kind
        if from_pandas:
            _tidy([cell for cell in cells if cell.name == "td"], kind == "numbers")


def _tidy(cells: list[Tag], numbers: bool) -> None:
    """pandas' own way with gaps and floats. A column that the analyst has rounded is left alone."""
    texts = [cell.get_text().strip() for cell in cells]
    floats = [text for text in texts if text not in (*GAPS, "...")]
    unrounded = numbers and all(map(PANDAS_FLOAT.fullmatch, floats))
    for cell, text in zip(cells, texts, strict=True):
        if text in GAPS:
            cell.string = "–"
        elif unrounded and text in floats:
            value = float(text)
            cell["title"] = text
            cell.string = f"{value:,.2f}" if abs(value) >= 1 or not value else f"{value:#.3g}"
