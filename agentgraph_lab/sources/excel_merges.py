"""Cells of an .xlsx file that are merged over several rows, which its reader leaves blank."""

import re
import zipfile
from functools import reduce
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from agentgraph_lab.sources.csv_layout import shape
from agentgraph_lab.sources.names import names_a_code, names_a_time

_MERGE = re.compile(rb"mergeCell ref=[\"']([A-Z]+)(\d+):[A-Z]+(\d+)")


class Merge(NamedTuple):
    """Counted from 0."""

    column: int
    first: int
    last: int


def merges_by_sheet(path: Path) -> dict[str, list[Merge]]:
    """Nothing for the other formats."""
    try:
        with zipfile.ZipFile(path) as archive:
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            targets = {link.get("Id"): link.get("Target", "") for link in links}
            sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            found = {}
            for sheet in sheets:
                target = next(targets[v] for k, v in sheet.attrib.items() if k.endswith("}id"))
                member = target[1:] if target.startswith("/") else f"xl/{target}"
                found[sheet.attrib["name"]] = _merges(archive.read(member))
            return found
    except (KeyError, StopIteration, zipfile.BadZipFile, ElementTree.ParseError):
        return {}


def filled_down(cells: pa.ChunkedArray, merges: list[Merge], name: str) -> pa.ChunkedArray:
    """A label holds for all its rows. An amount is not repeated, as it would count again."""
    places = np.arange(len(cells))
    holds_labels = names_a_code(name) or names_a_time(name)
    for _, first, last in merges:
        cell = cells[first].as_py() if first < len(cells) else None
        if cell and (holds_labels or shape(cell) not in ("number", "year")):
            places[first : last + 1] = first
    return cells.take(places) if merges else cells


def _merges(sheet: bytes) -> list[Merge]:
    found = _MERGE.findall(sheet, max(sheet.rfind(b"sheetData"), 0))
    return [
        Merge(reduce(lambda n, letter: 26 * n + letter - 64, column, 0) - 1, int(a) - 1, int(b) - 1)
        for column, a, b in found
        if a != b
    ]
