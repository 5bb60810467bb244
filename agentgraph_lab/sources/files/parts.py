"""The rows of one file or sheet before their types are settled, and several as one table."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from agentgraph_lab.sources.fingerprints import content_hash
from agentgraph_lab.sources.names import unique_names
from agentgraph_lab.sources.notes import OnTable, listed
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.spellings import Convention
from agentgraph_lab.sources.tables import MemoryTable, column_type

Typing = Callable[[pa.Table, ReadOptions, Convention | None], MemoryTable]
_MOST_NOTES = 8


@dataclass(frozen=True, eq=False)
class Part:
    """`typing` gives the columns their types. `habit` is the decimal mark that a file suggests."""

    rows: pa.Table
    typing: Typing
    notes: list[str] = field(default_factory=list)
    habit: Convention | None = None

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(name.lower() for name in self.rows.column_names)

    def table(self, options: ReadOptions) -> MemoryTable:
        typed = self.typing(self.rows, options, self.habit)
        return MemoryTable(typed.arrow, (*self.notes, *typed.notes))


def stacked(
    parts: dict[str, Part], labels: dict[str, pa.Array], options: ReadOptions
) -> MemoryTable:
    """One table, with a column for each of `labels`, which hold a value for each part.

    Parts that are written alike are typed together, so that one's 13/02 settles another's 01/02.
    """
    notes = [*_own_notes(parts), *_repeats(parts)]
    notes += lacking({name: part.rows.column_names for name, part in parts.items()})
    alike: dict[object, list[int]] = defaultdict(list)
    ordered = list(parts.values())
    for place, part in enumerate(ordered):
        alike[part.typing, part.habit].append(place)
    tables = []
    for places in alike.values():
        first = ordered[places[0]]
        rows = _joined([ordered[place].rows for place in places], notes)
        typed = first.typing(rows, options, first.habit)
        tables.append(typed.arrow)
        notes += typed.notes
    table = _joined(tables, notes)
    order = [place for places in alike.values() for place in places]
    owners = np.repeat(order, [len(ordered[place].rows) for place in order])
    for name, key in label_names(table.column_names, labels).items():
        table = table.append_column(name, labels[key].take(owners))
    return MemoryTable(table, tuple(dict.fromkeys(notes)))


def label_names(columns: Sequence[str], labels: dict[str, pa.Array]) -> dict[str, str]:
    """By the column's name, the label's. A partition's key that the rows hold too is not added."""
    taken = {name.lower() for name in columns}
    keys = [key for key in labels if key.lower() not in taken or key in ("file", "sheet")]
    return dict(zip(unique_names([*columns, *keys])[len(columns) :], keys, strict=True))


def lacking(columns: dict[str, list[str]]) -> list[str]:
    """Notes on the columns that only some of the parts have."""
    every = {name.lower(): name for names in columns.values() for name in names}
    held = {part: set(map(str.lower, names)) for part, names in columns.items()}
    notes: list[str] = [
        OnTable(f"{name} is not in {listed(without)}, and is missing in those rows.")
        for key, name in every.items()
        if (without := [part for part in columns if key not in held[part]])
    ]
    return notes[:_MOST_NOTES]


def _own_notes(parts: dict[str, Part]) -> list[str]:
    """A remark that many parts make, with other figures or names, is made once."""
    kinds: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, part in parts.items():
        for note in part.notes:
            kinds[re.sub(r"'.*'|\d+", "", note)].append((name, note))
    return [
        type(found[0][1])(f"In {listed(list(dict(found)))}: {found[0][1]}")
        for found in kinds.values()
    ]


def _repeats(parts: dict[str, Part]) -> list[str]:
    sized, same = defaultdict(list), defaultdict(list)
    for name, part in parts.items():
        sized[len(part.rows), content_hash(part.rows[:20])].append(name)
    for name in (name for names in sized.values() if len(names) > 1 for name in names):
        same[content_hash(parts[name].rows)].append(name)
    return [
        OnTable(f"{listed(names)} hold the same rows; if one is a copy, sums count them twice.")
        for names in same.values()
        if len(names) > 1
    ]


def _joined(tables: list[pa.Table], notes: list[str]) -> pa.Table:
    if len(tables) == 1:
        return tables[0]
    names: dict[str, str] = {}
    kinds: dict[str, set[pa.DataType]] = defaultdict(set)
    renamed = []
    for table in tables:
        own = [names.setdefault(name.lower(), name) for name in table.column_names]
        renamed.append(table.rename_columns(own))
        for name, column in zip(own, table.columns, strict=True):
            if column.null_count < len(column):
                kinds[name].add(column.type)
    schema = pa.schema({name: _common(name, kinds[name], notes) for name in names.values()})
    return pa.concat_tables(
        pa.table([_as(table, column) for column in schema], schema=schema) for table in renamed
    )


def _common(name: str, kinds: set[pa.DataType], notes: list[str]) -> pa.DataType:
    if len(kinds) < 2:
        return next(iter(kinds), pa.string())
    plain = {column_type(kind) for kind in kinds}
    if plain <= {"integer", "float"}:
        return pa.int64() if plain == {"integer"} else pa.float64()
    if plain <= {"date", "timestamp"} and not any(getattr(kind, "tz", None) for kind in kinds):
        return pa.timestamp("us")
    if len(plain) > 1:
        notes.append(f"{name} is {' or '.join(sorted(plain))}, depending on the file.")
    return pa.string()


def _as(table: pa.Table, wanted: pa.Field) -> pa.Array | pa.ChunkedArray:
    if wanted.name not in table.column_names or table[wanted.name].null_count == len(table):
        return pa.nulls(len(table), wanted.type)
    column = table[wanted.name]
    try:
        return column.cast(wanted.type, safe=False)
    except pa.ArrowException:
        return pa.array([None if v is None else str(v) for v in column.to_pylist()], wanted.type)
