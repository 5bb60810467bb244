"""Finding the rows that add up other rows."""

import re
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.sources.files.csv_layout import shape
from agentgraph_lab.sources.notes import OnTable, listed
from agentgraph_lab.sources.plain_text import byte_range
from agentgraph_lab.sources.spellings import STORED

_WORD = (
    r"(?:(?:grand|sub)[ -]?)?totals?|(?:zwischen|gesamt)?summe|gesamt(?:ergebnis)?"
    r"|合计|总计|小计|汇总"
)
_BARE = rf"(?i)^(?:{_WORD}|sum) ?:?$"
_WITH_NAME = rf"(?i)^(?:{_WORD})[ :(]|[ -](?:{_WORD}) ?:?$|(?:合计|总计|小计|汇总)$"
_ALL = r"(?i)^(?:all(?: [a-z]+)?|\(all\)|overall|全部|全国)$"
_STATISTIC = re.compile(
    r"(?i)(?:average|avg|mean|median|count|min(?:imum)?|max(?:imum)?|mittelwert|平均值?) ?:?"
)
_MOST_STATISTICS = 6
_MOST_ROWS = 50_000
Places = npt.NDArray[np.int64]


def without_totals(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop rows that hold only "Total" and numbers, or a label like it and the sums of others."""
    table = _without_statistics(table, notes)
    keep = np.ones(len(table), bool)
    labelled = list(_labelled(table))
    totals = (places for _, places, kind in labelled if kind != _ALL)
    marked = np.unique(np.concatenate([[], *totals])).astype(int)
    for name, places, kind in labelled:
        label = table[name][int(places[0])].as_py()
        is_few = table.num_columns > 1 and len(places) <= _MOST_ROWS and len(places) < len(table)
        if is_few and _are_totals(table, name, places, kind, marked):
            keep[places] = False
            like = "such as" if kind == _WITH_NAME else "with"
            notes.append(OnTable(f"Rows {like} {label!r} in {name} are left out as totals."))
        elif kind == _BARE or label.lower().endswith("total"):
            told = f"Rows with {label!r} in {name} are kept; if they add up others, sums double."
            notes.append(OnTable(told))
    if len(table) > 2 and keep[-1] and _ends_with_bare_sums(table, np.flatnonzero(~keep)):
        keep[-1] = False
        notes.append(OnTable("The last row is left out, as it adds up the others."))
    return table if keep.all() else table.filter(keep)


def _are_totals(table: pa.Table, name: str, places: Places, kind: str, marked: Places) -> bool:
    if kind == _ALL:
        return _equal_the_rest(table, places, marked)
    # One full row in the midst of the others may be a company called Total.
    is_amid = len(places) == 1 and 0 < places[0] < len(table) - 1
    is_amid = is_amid and all(table.take(places).to_pylist()[0].values())
    if kind == _BARE and not is_amid and _only_numbers(table, name, places):
        return True
    return _add_up(table, places, marked) or _equal_the_rest(table, places, marked)


def _without_statistics(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop last rows such as "Average" that hold only numbers, where other rows hold more."""
    rows = table[-_MOST_STATISTICS - 1 :].to_pylist()
    labels: list[str] = []
    while len(rows) > 1:
        words = [(n, cell) for n, cell in rows[-1].items() if cell and shape(cell) != "number"]
        if len(words) != 1 or not _STATISTIC.fullmatch(label := words[0][1]):
            break
        name, first = words[0][0], table[:1].to_pylist()[0]
        has_gap = any(first[n] and not cell for n, cell in rows[-1].items())
        follows_total = any(re.match(_BARE, row[name] or "") for row in rows)
        is_misplaced = shape(first[name] or "text") != "text"
        is_alone = pc.sum(pc.equal(table[name], label)).as_py() == 1
        if not (is_alone and (has_gap or follows_total or is_misplaced)):
            break
        labels.insert(0, label)
        rows.pop()
    if labels:
        notes.append(OnTable(f"Rows below the table are left out: {listed(labels)}."))
    return table[: len(table) - len(labels)]


def _labelled(table: pa.Table) -> Iterator[tuple[str, Places, str]]:
    """Each column's rows that have a kind of label, and that kind's pattern."""
    for name in table.column_names:
        if byte_range(table[name])[1] < ord("a") and not _has_capitals(table[name]):
            continue
        values = pc.unique(table[name])
        values = values.filter(pc.match_substring_regex(values, f"(?i){_WORD}|sum|all|全"))
        for kind in (_BARE, _WITH_NAME, _ALL):
            fits = pc.match_substring_regex(values, kind)
            labels, values = values.filter(fits), values.filter(pc.invert(fits))
            if len(labels):
                places = pc.indices_nonzero(pc.is_in(table[name], labels))
                yield name, places.to_numpy().astype(np.int64), kind


def _has_capitals(cells: pa.ChunkedArray) -> bool:
    """The T and Z of times do not count."""
    return byte_range(cells)[1] >= ord("A") and bool(
        pc.any(pc.match_substring_regex(cells, "TOT|SUM|GES|ALL")).as_py()
    )


def _equal_the_rest(table: pa.Table, places: Places, marked: Places) -> bool:
    """Whether, in some column, these rows come to as much as all others, wherever they stand."""
    if 3 * len(places) > len(table):
        return False
    for amounts in _figures(table, int(places[0])):
        total = amounts[places].sum()
        amounts[places] = amounts[marked] = 0
        # A count of rows, or a flag that few have, can be equal by chance.
        is_varied = len(np.unique(amounts[amounts != 0])) > 1
        if is_varied and abs(total - amounts.sum()) <= 0.011 + 1e-9 * abs(total) < abs(total):
            return True
    return False


def _figures(table: pa.Table, row: int) -> Iterator[npt.NDArray[np.float64]]:
    """Each column in which this row has a number, read with either decimal mark."""
    for column in table.columns:
        cell = column[row].as_py()
        if cell and shape(cell) in ("number", "year") and not _counts_rows(column):
            yield from (_amounts(column, point) for point in ".,")


def _counts_rows(column: pa.ChunkedArray) -> bool:
    """Row numbers prove nothing, though 3 is 1 + 2."""
    head = [(cell or "").rstrip(STORED) for cell in column[:9].to_pylist()]
    return any(head == [str(n) for n in range(start, start + len(head))] for start in (0, 1))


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
    places = np.array([len(table) - 1])
    return _add_up(table, places, np.append(totals, places))


def _add_up(table: pa.Table, places: Places, marked: Places) -> bool:
    """Whether, in some column, each of these rows is the sum of a run of rows that it ends.

    A run starts at the top or after a `marked` row, and such rows are never counted.
    """
    for amounts in _figures(table, int(places[0])):
        totals = amounts[places]
        amounts[marked] = 0
        running = np.cumsum(amounts)
        starts = np.sort(np.append(running[marked], 0))
        wanted = running[places] - totals
        slack = 0.011 + 1e-9 * np.abs(running[places])
        found = np.searchsorted(starts, wanted + slack) > np.searchsorted(starts, wanted - slack)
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
