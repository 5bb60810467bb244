"""From a source to its schema."""

from collections import OrderedDict
from dataclasses import replace
from threading import Lock

from agentgraph_lab.knowledge.domain import Role
from agentgraph_lab.knowledge.measuring.layout import is_panel
from agentgraph_lab.knowledge.profiling.column_facts import Facts, band_edges
from agentgraph_lab.knowledge.profiling.counting import gather_facts
from agentgraph_lab.knowledge.profiling.roles import is_flag, role_of
from agentgraph_lab.knowledge.profiling.table_reader import TableReader
from agentgraph_lab.knowledge.profiling.time_axes import find_time_axes
from agentgraph_lab.knowledge.schema import Column, Schema, Table
from agentgraph_lab.sources.base import Source, TableInfo

_COMMON_VALUES = 1_000
_FEW_NUMBERS = 50
_CACHED_SCHEMAS = 16

_cache: OrderedDict[str, Schema] = OrderedDict()
_lock = Lock()


def profile(source: Source) -> Schema:
    """Describe every table. Unchanged data is not read again."""
    key = source.fingerprint
    with _lock:
        schema = _cache.get(key)
    if schema is None:
        schema = {name: _table(source, info) for name, info in source.tables.items()}
    with _lock:
        _cache[key] = schema
        _cache.move_to_end(key)
        if len(_cache) > _CACHED_SCHEMAS:
            _cache.popitem(last=False)
    return dict(schema)


def _table(source: Source, info: TableInfo) -> Table:
    reader = TableReader(source, info)
    facts = gather_facts(reader)
    times, time_roles = find_time_axes(reader, facts)
    columns = {
        name: _column(found, time_roles.get(name) or role_of(found), reader.rows)
        for name, found in facts.items()
    }
    for axis in times:
        # A sample of a table that is kept in the order of time misses most of its days.
        if len(axis.columns) == 1 and (known := columns[axis.columns[0]]).distinct < axis.moments:
            columns[known.name] = replace(known, distinct=axis.moments)
    table = Table(info.name, reader.rows, columns, times)
    return replace(table, panel=is_panel(source, table))


def _column(facts: Facts, role: Role, rows: int) -> Column:
    is_listed = role == "dimension" or (facts.distinct <= _FEW_NUMBERS and facts.is_number)
    is_listed = is_listed or (role == "time_part" and facts.type == "text")
    values = tuple(facts.counts) if is_listed else ()
    return Column(
        name=facts.name,
        type=facts.type,
        role=role,
        distinct=facts.distinct,
        nulls=rows - facts.present,
        minimum=facts.minimum,
        maximum=facts.maximum,
        values=values if facts.complete or facts.sampled else values[:_COMMON_VALUES],
        complete=is_listed and facts.complete,
        sampled=is_listed and facts.sampled,
        edges=band_edges(facts) if role == "measure" else (),
        flag=role == "dimension" and is_flag(facts),
    )
