"""The select list that gives plain types to the columns of a table whose rows stay on disk."""

import re
from collections.abc import Mapping

import duckdb
import pyarrow as pa

from agentgraph_lab.sources import notes as say
from agentgraph_lab.sources.base import ColumnType
from agentgraph_lab.sources.duckdb_engine import identifier
from agentgraph_lab.sources.names import renaming_notes, unique_names
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.spellings import quoted
from agentgraph_lab.sources.tables import column_type
from agentgraph_lab.sources.text_columns import (
    SAMPLE_ROWS,
    examine,
    holds_codes,
    likely_spellings,
    settle,
    value_sql,
)

_TICKS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_HEAD_ROWS = 20_000


def plain_view(
    rows: duckdb.DuckDBPyRelation,
    fields: Mapping[str, pa.Field],
    options: ReadOptions,
    may_lack_time: bool = False,
) -> tuple[str, dict[str, ColumnType], list[str]]:
    """The select list, its columns, and notes. `fields` are by the SQL that addresses them."""
    given = [str(field.name) for field in fields.values()]
    names = unique_names(given)
    notes = renaming_notes(given, names)
    plain = {
        name: _plain(name, column, field.type, rows, notes)
        for name, (column, field) in zip(names, fields.items(), strict=True)
    }
    types = dict(zip(names, (field.type for field in fields.values()), strict=True))
    texts = {name: sql for name, (kind, sql) in plain.items() if kind == "text"}
    evidence = {}
    for name, sample in _samples(rows, texts).items():
        is_label = pa.types.is_dictionary(types[name]) or holds_codes(name, sample)
        if likely := likely_spellings(sample, is_label):
            values = rows.project(f"{texts[name]} AS v").distinct()
            evidence[name] = examine(name, values, likely, options.conventions)
    has_time = any(kind in ("date", "timestamp") for kind, _ in plain.values())
    chosen, text_notes = settle(evidence, has_time or may_lack_time)
    for name, spelling in chosen.items():
        plain[name] = spelling.type, value_sql(spelling, plain[name][1])
    projection = ", ".join(f"{sql} AS {identifier(name)}" for name, (_, sql) in plain.items())
    return projection, {name: kind for name, (kind, _) in plain.items()}, notes + text_notes


def _samples(rows: duckdb.DuckDBPyRelation, texts: dict[str, str]) -> dict[str, list[str]]:
    if not texts:
        return {}
    head = rows.project(", ".join(texts.values())).limit(_HEAD_ROWS).to_arrow_table()
    columns = zip(texts, head.columns, strict=True)
    return {name: column.drop_null()[:SAMPLE_ROWS].to_pylist() for name, column in columns}


def _plain(
    name: str, column: str, kind: pa.DataType, rows: duckdb.DuckDBPyRelation, notes: list[str]
) -> tuple[ColumnType, str]:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if pa.types.is_duration(kind):
        notes.append(say.durations(name))
        return "float", f"{column} / {_TICKS_IN_A_SECOND[kind.unit]}"
    if pa.types.is_interval(kind):
        notes.append(say.durations(name))
        return "float", f"epoch({column})"
    if pa.types.is_floating(kind):
        return "float", f"CASE WHEN isfinite({column}) THEN CAST({column} AS DOUBLE) END"
    if pa.types.is_decimal(kind) and (kind.scale or not _fits_integer(column, rows)):
        return "float", f"CAST({column} AS DOUBLE)"
    if pa.types.is_uint64(kind) and not _fits_integer(column, rows):
        return "text", f"CAST({column} AS TEXT)"
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return "integer", f"CAST({column} AS BIGINT)"
    if pa.types.is_timestamp(kind):
        if kind.tz:
            notes.append(say.zone(name, kind.tz))
        return "timestamp", _wall_clock(column, kind.tz)
    is_text = column_type(kind) == "text" or kind in (pa.uuid(), pa.string_view())
    if is_text or pa.types.is_null(kind) or pa.types.is_time(kind):
        return "text", f"CAST({column} AS TEXT)"
    return column_type(kind), column


def _fits_integer(column: str, rows: duckdb.DuckDBPyRelation) -> bool:
    too_large = rows.project(f"{column} AS v").filter("v IS NOT NULL AND TRY(v::BIGINT) IS NULL")
    return not too_large.limit(1).fetchall()


def _wall_clock(column: str, zone: str | None) -> str:
    if zone is None:
        return f"CAST({column} AS TIMESTAMP)"
    # Going through the epoch avoids the calendar library, which is slow.
    if zone in ("UTC", "Etc/UTC"):
        return f"make_timestamp(epoch_us({column}))"
    if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)", zone):
        minutes = int(offset[2]) * 60 + int(offset[3])
        return f"make_timestamp(epoch_us({column})) {offset[1]} to_minutes({minutes})"
    return f"timezone({quoted(zone)}, CAST({column} AS TIMESTAMPTZ))"
