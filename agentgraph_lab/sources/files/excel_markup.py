"""What an .xlsx file's reader does not tell: merged cells, missing results, a sheet's extent."""

import re
import zipfile
from functools import reduce
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from agentgraph_lab.sources.files.csv_layout import shape
from agentgraph_lab.sources.memory import Allowance, budget
from agentgraph_lab.sources.names import names_a_code, names_a_time
from agentgraph_lab.sources.notes import OnTable

_MERGE = re.compile(rb"mergeCell ref=[\"']([A-Z]+)(\d+):[A-Z]+(\d+)")
_FORMULA = re.compile(rb'<c r="(\w+)"([^>]*)><f[^<]*(?:</f>)?(?:<v>([^<]*))?')
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[vfi]')
_BYTES_A_CELL = 100


class Merge(NamedTuple):
    """Counted from 0."""

    column: int
    first: int
    last: int


class Markup(NamedTuple):
    """`corner` is the last column and row with a value, where that may matter."""

    merges: tuple[Merge, ...] = ()
    notes: tuple[str, ...] = ()
    corner: tuple[bytes, int] = b"A", 1


def markup_by_sheet(path: Path) -> dict[str, Markup]:
    """Nothing for the other formats."""
    try:
        with zipfile.ZipFile(path) as archive:
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            targets = {link.get("Id"): link.get("Target", "") for link in links}
            book = archive.read("xl/workbook.xml")
            sheets = ElementTree.fromstring(book).iterfind(".//{*}sheet")
            found = {}
            for sheet in sheets:
                target = next(targets[v] for k, v in sheet.attrib.items() if k.endswith("}id"))
                member = target[1:] if target.startswith("/") else f"xl/{target}"
                text = archive.read(member)
                notes = _uncalculated(text, b'fullCalcOnLoad="1"' in book)
                found[sheet.attrib["name"]] = Markup(tuple(_merges(text)), notes, _corner(text))
            return found
    except (KeyError, StopIteration, zipfile.BadZipFile, ElementTree.ParseError):
        return {}


def check_extent(markup: Markup, title: str) -> None:
    """The reader holds every cell up to the last, and ends the process if it cannot."""
    column, row = markup.corner
    remedy = "Clear any stray cells far from the table"
    allowance = Allowance(f"{title}, which reaches {column.decode()}{row},", 1, remedy)
    allowance.take(_number(column) * row * _BYTES_A_CELL)


def filled_down(cells: pa.ChunkedArray, merges: list[Merge], name: str) -> pa.ChunkedArray:
    """A label holds for all its rows. An amount is not repeated, as it would count again."""
    places = np.arange(len(cells))
    holds_labels = names_a_code(name) or names_a_time(name)
    for _, first, last in merges:
        cell = cells[first].as_py() if first < len(cells) else None
        if cell and (holds_labels or shape(cell) not in ("number", "year")):
            places[first : last + 1] = first
    return cells.take(places) if merges else cells


def _uncalculated(sheet: bytes, awaits_calculation: bool) -> tuple[str, ...]:
    """Programs that write formulas leave their results out, or put 0 for all of them."""
    formulas = _FORMULA.findall(sheet) if b"</f>" in sheet else []
    cells = [cell for cell, rest, result in formulas if not result and b'"str"' not in rest]
    reading = "missing"
    if awaits_calculation and formulas and all(result == b"0" for _, _, result in formulas):
        cells, reading = [cell for cell, _, _ in formulas], "0"
    if not cells:
        return ()
    told = (
        f"Formulas that were never calculated ({len(cells):,}, from {cells[0].decode()}) are read "
        f"as {reading}. Open the workbook in a spreadsheet program, and save it."
    )
    return (OnTable(told),)


def _corner(sheet: bytes) -> tuple[bytes, int]:
    stated = _DIMENSION.search(sheet[:2000])
    if stated and _number(stated[1]) * int(stated[2]) * _BYTES_A_CELL <= budget():
        return stated[1], int(stated[2])
    # The stated extent also counts cells that only have a format.
    columns, last = {b"A"}, b"1"
    for found in _FILLED.finditer(sheet):
        columns.add(found[1])
        last = found[2]
    return max(columns, key=_number), int(last)


def _number(column: bytes) -> int:
    return reduce(lambda n, letter: 26 * n + letter - 64, column, 0)


def _merges(sheet: bytes) -> list[Merge]:
    found = _MERGE.findall(sheet, max(sheet.rfind(b"sheetData"), 0))
    return [Merge(_number(column) - 1, int(a) - 1, int(b) - 1) for column, a, b in found if a != b]
