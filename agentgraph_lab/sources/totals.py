"""Finding the rows that add up other rows."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.sources.csv_layout import shape
from agentgraph_lab.sources.notes import OnTable
from agentgraph_lab.sources.plain_text import byte_range

_WORD = (
    r"(?:(?:grand|sub)[ -]?)?totals?|(?:zwischen|gesamt)?summe|gesamt(?:ergebnis)?"
    r"|合计|总计|小计|汇总"
)
_BARE = rf"(?i)^(?:{_WORD}|sum) ?:?$"
_WITH_NAME = rf"(?i)^(?:{_WORD})[ :(]|[ -](?:{_WORD}) ?:?$|(?:合计|总计|小计|汇总)$"
_MOST_ROWS = 50_000
Places = npt.NDArray[np.int64]


def without_totals(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop rows that hold only "Total" and numbers, or a label like it and the sums above."""
    keep = np.ones(len(table), bool)
    labelled = list(_labelled(table))
    marked = np.unique(np.concatenate([[], *(places for _, places, _ in labelled)])).astype(int)
    for name, places, is_bare in labelled:
        label = table[name][int(places[0])].as_py()
        is_few = table.num_columns > 1 and len(places) <= _MOST_ROWS and len(places) < len(table)
        if is_few and (
            (is_bare and _only_numbers(table, name, places)) or _add_up(table, places, marked)
        ):
            keep[places] = False
            like = "with" if is_bare else "such as"
            told = f"Rows {like} {label!r} in {name} are left out, as they add up the others."
            notes.append(OnTable(told))
        elif is_bare or label.lower().endswith("total"):
            told = f"Rows with {label!r} in {name} are kept; if they add up others, sums double."
            notes.append(OnTable(told))
    if len(table) > 2 and keep[-1] and _ends_with_bare_sums(table, np.flatnonzero(~keep)):
        keep[-1] = False
        notes.append(OnTable("The last row is left out, as it adds up the others."))
    return table if keep.all() else table.filter(keep)


def _labelled(table: pa.Table) -> Iterator[tuple[str, Places, bool]]:
    for name in table.column_names:
        if byte_range(table[name])[1] < ord("a") and not _has_capitals(table[name]):
            continue
        values = pc.unique(table[name])
        values = values.filter(pc.match_substring_regex(values, f"(?i){_WORD}|sum"))
        bare = pc.match_substring_regex(values, _BARE)
        named = pc.and_not(pc.match_substring_regex(values, _WITH_NAME), bare)
        for labels, is_bare in ((values.filter(bare), True), (values.filter(named), False)):
            if len(labels):
                places = pc.indices_nonzero(pc.is_in(table[name], labels))
                yield name, places.to_numpy().astype(np.int64), is_bare


def _has_capitals(cells: pa.ChunkedArray) -> bool:
    """The T and Z of times do not count: every label has a later letter, or an O or S."""
    return byte_range(cells)[1] >= ord("A") and bool(
        pc.any(pc.match_substring_regex(cells, "TOT|SUM|GES")).as_py()
    )


def _only_numbers(table: pa.Table, name: str, places: Places) -> bool:
    rows = table.drop_columns(name).take(places).to_pylist()
    cells = (cell for row in rows for cell in row.values() if cell)
    return all(shape(cell) == "number" or cell == "-" for cell in cells)


def _ends_with_bare_sums(table: pa.Table, totals: Places) -> bool:
    last, before = table[-1:].to_pylist()[0], table[-2:-1].to_pylist()[0]
    has_lost_label = any(
        cell and shape(cell) != "number" and not last[name] for name, cell in before.items()
    )
    filled = [cell for cell in last.values() if cell]
    if not has_lost_label or any(shape(cell) not in ("number", "year") for cell in filled):
        return False
    # A row that has the next number of a count is data, though 3 is also 1 + 2.
    pairs = ((before[name] or "", cell or "") for name, cell in last.items())
    if any(a.isdecimal() and b == str(int(a[:18]) + 1) for a, b in pairs):
        return False
    places = np.array([len(table) - 1])
    return _add_up(table, places, np.append(totals, places))


def _add_up(table: pa.Table, places: Places, marked: Places) -> bool:
    """Whether, in some column, each of these rows is the sum of a run of rows that it ends.

    A run starts at the top or after a `marked` row, and such rows are never counted.
    """
    for column in table.columns:
        cell = column[int(places[0])].as_py()
        if not cell or shape(cell) not in ("number", "year"):
            continue
        for point in ".,":
            amounts = _amounts(column, point)
            totals = amounts[places]
            amounts[marked] = 0
            running = np.cumsum(amounts)
            starts = np.sort(np.append(running[marked], 0))
            wanted = running[places] - totals
            slack = 0.011 + 1e-9 * np.abs(running[places])
            found = np.searchsorted(starts, wanted + slack) > np.searchsorted(
                starts, wanted - slack
            )
            # A row that only repeats the one above proves nothing.
            if found.all() and (totals != amounts[places - 1]).any() and totals.any():
                return True
    return False


def _amounts(cells: pa.ChunkedArray, point: str) -> npt.NDArray[np.float64]:
    """Roughly: this only tests sums."""
    digits = pc.replace_substring_regex(
        pc.replace_substring(cells, "(", "-"), f"[^-0-9{point}]", ""
    )
    numbers = pd.to_numeric(pc.replace_substring(digits, ",", ".").to_pandas(), errors="coerce")
    return np.array(numbers.fillna(0), dtype=float)
