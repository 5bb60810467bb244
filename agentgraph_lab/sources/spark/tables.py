"""A Spark table as queries see it: with the plain types that every source gives."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from agentgraph_lab.sources import notes as say
from agentgraph_lab.sources.base import ColumnType, TableInfo
from agentgraph_lab.sources.names import renaming_notes, unique_names

_DURATION = r"interval (day|hour|minute|second).*"
_SECONDS = "CAST(CAST(CAST({} AS INTERVAL DAY TO SECOND) AS DECIMAL(24, 6)) AS DOUBLE)"
# By Spark's name for a type. Filters still reach the files through these casts.
_PLAIN: dict[str, tuple[ColumnType, str]] = {
    r"bigint|long": ("integer", "{}"),
    r"tinyint|byte|smallint|short|int|integer": ("integer", "CAST({} AS BIGINT)"),
    r"decimal\((\d|1[0-8]),0\)": ("integer", "CAST({} AS BIGINT)"),
    r"decimal\(\d+,0\)": ("integer", "{}"),
    r"decimal.*": ("float", "CAST({} AS DOUBLE)"),
    # To Spark, NaN is larger than infinity.
    r"float|double": ("float", "IF(ABS({0}) < DOUBLE('inf'), CAST({0} AS DOUBLE), NULL)"),
    r"boolean": ("boolean", "{}"),
    r"string collate .*": ("text", "{} COLLATE UTF8_BINARY"),
    r"string|(var)?char\(\d+\)": ("text", "{}"),
    r"date": ("date", "{}"),
    r"timestamp_ntz": ("timestamp", "{}"),
    r"timestamp(_[ln]tz\(\d\))?": ("timestamp", "CAST({} AS TIMESTAMP_NTZ)"),
    _DURATION: ("float", _SECONDS),
    r"interval.*|variant|time\(\d\)": ("other", "CAST({} AS STRING)"),
    r".*": ("other", "{}"),
}


@dataclass(frozen=True, eq=False)
class SparkTable:
    """It is either `frame`, the user's DataFrame, or what `path` names in the catalogue."""

    info: TableInfo
    path: tuple[str, ...] = ()
    frame: Any = field(default=None, repr=False)
    is_renamed: bool = False

    def definition(self, relation: str) -> str:
        """The query that gives the plain columns of `relation`."""
        names = [quoted(name) for name in self.info.columns]
        columns = ", ".join(
            f"{_plain(native)[1].format(name)} AS {name}"
            for name, native in zip(names, self.info.native.values(), strict=True)
        )
        renaming = f" AS given({', '.join(names)})" if self.is_renamed else ""
        return f"SELECT {columns} FROM {relation}{renaming}"


def spark_table(
    name: str,
    fields: list[tuple[str, str]],
    zone: str,
    path: tuple[str, ...] = (),
    frame: Any = None,
    **known: Any,
) -> SparkTable:
    """`fields` are the columns' names and Spark's names for their types."""
    given = [column for column, _ in fields]
    names = unique_names(given)
    native = {column: kind.lower() for column, (_, kind) in zip(names, fields, strict=True)}
    notes = renaming_notes(given, names)
    notes += [say.zone(column, zone) for column, kind in native.items() if kind == "timestamp"]
    notes += [say.durations(c) for c, kind in native.items() if re.fullmatch(_DURATION, kind)]
    columns = {column: _plain(kind)[0] for column, kind in native.items()}
    origin = f"Spark table {'.'.join(path[-2:])}" if path else "Spark DataFrame"
    info = TableInfo(name, columns, origin, tuple(notes), native=native, **known)
    return SparkTable(info, path, frame, names != given)


def fields_of(frame: Any) -> list[tuple[str, str]]:
    return [(column.name, column.dataType.simpleString()) for column in frame.schema.fields]


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def dotted(path: Iterable[str]) -> str:
    return ".".join(map(quoted, path))


def _plain(native: str) -> tuple[ColumnType, str]:
    return next(plain for kind, plain in _PLAIN.items() if re.fullmatch(kind, native, re.DOTALL))
