"""What every reader says when it makes the same assumption."""

import re
from collections.abc import Mapping, Sequence

from agentgraph_lab.sources.base import TableInfo


class OnTable(str):
    """A note that bears on every answer, whichever columns that uses."""

    __slots__ = ()


def notes_for(tables: Mapping[str, TableInfo], main: str, sql: str, question: str) -> list[str]:
    """What was assumed in reading the table asked about, and those whose columns `sql` joins.

    A note that is only about columns which neither `sql` nor the question names is left out.
    """
    found = []
    for name, table in tables.items():
        if not table.notes or (name != main and not re.search(rf'{re.escape(name)}"?\.', sql)):
            continue
        used = [c for c in table.columns if c in sql or c.lower() in question.lower()]
        idle = [c for c in table.columns if c not in used]
        found += [
            str(note) if name == main else f"{name}: {note}"
            for note in table.notes
            if isinstance(note, OnTable) or _names(note, used) or not _names(note, idle)
        ]
    return found


def _names(note: str, columns: list[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(c)}(?!\w)", note) for c in columns if c in note)


def listed(names: Sequence[str], most: int = 4) -> str:
    shown = list(
        names if len(names) <= most else (*names[: most - 1], f"{len(names) - most + 1} more")
    )
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def zone(column: str, name: str) -> str:
    return f"Times in {column} are in {name}."


def local_times(column: str) -> str:
    return f"Times in {column} are local times as written, without their offsets from UTC."


def infinities(column: str) -> str:
    return f"Infinite values in {column} are treated as missing."


def durations(column: str) -> str:
    return f"Durations in {column} are counted in seconds."
