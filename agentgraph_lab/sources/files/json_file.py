"""JSON Lines, or a JSON list of objects, as a table with a column for each key."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.files.parts import Part
from agentgraph_lab.sources.files.text_files import read_utf8
from agentgraph_lab.sources.frames import typed_frame
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.names import unique_names
from agentgraph_lab.sources.notes import OnTable
from agentgraph_lab.sources.plain_text import stripped
from agentgraph_lab.sources.read_options import ReadOptions

# Files that were joined end to end keep their byte order marks.
_BETWEEN = re.compile(r"[\s,\ufeff\x1e]*")
_Cells = tuple[list[int], list[Any]]


def read_json(path: Path, options: ReadOptions, allowance: Allowance) -> Part:
    data, notes = read_utf8(path, options.encoding, allowance)
    # Python's objects take several times what a CSV file's cells do.
    allowance.take(2 * len(data))
    text = data.decode()
    del data
    cells: dict[str, _Cells] = defaultdict(lambda: ([], []))
    count = 0
    try:
        for record in _records(text, path.name, notes):
            _add(cells, record, count, "")
            count += 1
    except RecursionError:
        raise DataError(f"{path.name} is nested too deeply to be read as a table.") from None
    merged = _without_case_twins(cells, notes)
    columns = [_column(rows, values, count) for rows, values in merged.values()]
    return Part(pa.table(columns, names=unique_names(map(_valid, merged))), typed_frame, notes)


def _records(text: str, file: str, notes: list[str]) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    place = first = _skip(text, 0)
    while place < len(text):
        try:
            value, end = decoder.raw_decode(text, place)
        except ValueError as error:
            line = getattr(error, "lineno", text.count("\n", 0, place) + 1)
            raise DataError(
                f"Line {line} of {file} is not valid JSON ({getattr(error, 'msg', error)}). "
                "Mend or remove that line."
            ) from None
        end = _skip(text, end)
        if place == first and end == len(text):
            value = _unwrapped(value, file, notes)
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                line = text.count("\n", 0, place) + 1
                raise DataError(
                    f"Line {line} of {file} holds {json.dumps(record)[:40]} where a record such "
                    'as {"name": "value"} should be. Load it with pandas, and pass the DataFrame.'
                )
            yield record
        place = end


def _skip(text: str, place: int) -> int:
    gap = _BETWEEN.match(text, place)
    return gap.end() if gap else place


def _unwrapped(whole: Any, file: str, notes: list[str]) -> Any:
    """The records of a file that is one object, such as {"events": [...]}, or one of columns."""
    if not isinstance(whole, dict) or not whole:
        return whole
    lists = dict(_lists_of_records(whole))
    if len(lists) == 1:
        [(key, records)] = lists.items()
        if len(whole) > 1:
            notes.append(OnTable(f"The rows are the records under {key}; the rest is not read."))
        return records
    if not lists and (rows := _from_columns(whole)):
        return rows
    if lists or all(isinstance(value, dict | list) for value in whole.values()):
        raise DataError(
            f"{file} is one object with {', '.join(list(whole)[:5])}, and not a list of records. "
            "Load it with pd.read_json or pd.json_normalize, and pass the DataFrame."
        )
    return whole


def _lists_of_records(whole: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Those that are nested deeper count only where there is none above them."""
    lists = [k for k, v in whole.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    yield from ((prefix + key, whole[key]) for key in lists)
    for key, value in () if lists else whole.items():
        if isinstance(value, dict):
            yield from _lists_of_records(value, f"{prefix}{key}.")


def _from_columns(whole: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Lists of one length, or what `DataFrame.to_json` writes for rows numbered from 0."""
    first = next(iter(whole.values()))
    if isinstance(first, dict):
        numbers = [str(n) for n in range(len(first))]
        if not all(isinstance(v, dict) and list(v) == numbers for v in whole.values()):
            return None
        whole = {key: list(column.values()) for key, column in whole.items()}
    is_flat = all(isinstance(v, list) and list not in map(type, v) for v in whole.values())
    if not is_flat or len(set(map(len, whole.values()))) > 1:
        return None
    return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]


def _add(cells: dict[str, _Cells], record: dict[str, Any], row: int, prefix: str) -> None:
    for key, value in record.items():
        if type(value) is dict:
            _add(cells, value, row, f"{prefix}{key}.")
        elif value is not None and value != "":
            rows, values = cells[prefix + key]
            rows.append(row)
            values.append(value)


def _without_case_twins(cells: dict[str, _Cells], notes: list[str]) -> dict[str, _Cells]:
    """SQL ignores case, so ProcessGUID joins ProcessGuid, unless some record has both."""
    merged: dict[str, _Cells] = {}
    known: dict[str, str] = {}
    for key, (rows, values) in cells.items():
        # A dot would read as a table's name before a column's.
        name = key.replace(".", "_")
        twin = known.setdefault(name.lower(), name)
        if twin not in merged:
            merged[name] = rows, values
        elif set(rows).isdisjoint(merged[twin][0]):
            merged[twin] = merged[twin][0] + rows, merged[twin][1] + values
        else:
            other = unique_names([*merged, name])[-1]
            merged[other] = rows, values
            notes.append(f"Some records have both {twin} and {key}, so that is called {other}.")
    return merged


def _column(rows: list[int], values: list[Any], count: int) -> pa.ChunkedArray:
    places = np.full(count, -1)
    places[rows] = np.arange(len(rows))
    column = pa.chunked_array([_array(values)])
    column = stripped(column) if pa.types.is_string(column.type) else column
    return column.take(pa.array(places, mask=places < 0))


def _array(values: list[Any]) -> pa.Array:
    """Values of mixed types become text, which is then read as any text column is."""
    kinds = set(map(type, values))
    if kinds in ({str}, {bool}) or kinds <= {int, float}:
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    texts = (v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values)
    return pa.array(map(_valid, texts), pa.string())


def _valid(text: str) -> str:
    """JSON can spell half of a surrogate pair, which Arrow cannot hold."""
    return text.encode(errors="replace").decode()
