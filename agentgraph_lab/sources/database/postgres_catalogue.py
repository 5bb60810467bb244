"""PostgreSQL's tables, from a few queries on its catalogue that read no table and wait for none."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from agentgraph_lab.sources.base import ColumnType
from agentgraph_lab.sources.database.relations import Catalogue, Relation

_KINDS: dict[ColumnType, str] = {
    "integer": r"smallint|integer|bigint|oid|numeric\((\d|1[0-8]),0\)",
    "float": r"real|double precision|numeric(\(.*\))?|money|interval[ a-z(\d)]*",
    "boolean": "boolean",
    "date": "date",
    "timestamp": r"timestamp.* zone",
    "text": r'text|character[ a-z(\d)]*|bpchar|"char"|name|(\w+\.)?citext|enum|uuid|inet|cidr'
    r"|macaddr8?|time.* zone|bit[ a-z(\d)]*",
}
# For the size of a table that has never been analysed.
_ROW_HEADER_BYTES, _COLUMN_BYTES = 28, 10
_OWN = "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'"
# Asking for a size takes a lock, so it is not asked of a table that is being altered.
_RELATIONS = f"""
SELECT c.oid, n.nspname, c.relname, c.relkind, pg_table_is_visible(c.oid),
       has_schema_privilege(n.oid, 'USAGE') AND c.relispopulated,
       has_table_privilege(c.oid, 'SELECT'),
       c.relispartition OR c.oid IN (
         SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e'),
       c.relrowsecurity, c.reltuples, c.relpages * current_setting('block_size')::bigint,
       CASE WHEN c.oid NOT IN (
         SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL)
       THEN pg_relation_size(c.oid) END,
       (SELECT json_agg(json_build_array(
                 a.attnum, a.attname, a.atttypid::bigint, format_type(a.atttypid, a.atttypmod),
                 has_column_privilege(c.oid, a.attnum, 'SELECT')) ORDER BY a.attnum)
        FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
          AND NOT c.relispartition)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND {_OWN}
"""
_TYPES = """
SELECT oid, typtype, typbasetype, format_type(typbasetype, typtypmod)
FROM pg_type WHERE typtype IN ('d', 'e')
"""
_KEYS = """
SELECT conrelid, contype, to_json(conkey), confrelid, to_json(confkey)
FROM pg_constraint WHERE contype IN ('p', 'f') ORDER BY conname
"""
# A view's stored tree names the relations and functions that it uses.
_VIEWS = rf"""
SELECT c.oid, r.xmin::text,
       to_json(ARRAY(SELECT DISTINCT m[1]::bigint
                     FROM regexp_matches(r.ev_action::text, ':relid (\d+)', 'g') m)),
       r.ev_action::text ~ 'SQLVALUEFUNCTION|TABLESAMPLECLAUSE' OR EXISTS (
         SELECT FROM regexp_matches(r.ev_action::text, ':(?:op)?funcid (\d+)', 'g') m
         JOIN pg_proc p ON p.oid = m[1]::oid
         WHERE p.provolatile = 'v' OR p.provolatile = 's' AND (
           p.oid >= 16384 OR p.proname ~ '^(now|age|current_|pg_)|^(statement|transaction)_'))
FROM pg_rewrite r JOIN pg_class c ON c.oid = r.ev_class
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'v' AND r.ev_type = '1' AND {_OWN}
"""
_CHILDREN = "SELECT inhparent, inhrelid FROM pg_inherits"
# Compiled or untrusted code that is marked as having effects. A transaction does not bind it.
_SETTING = """
SELECT current_setting('TimeZone'), current_user, current_database(),
       current_setting('search_path'),
       (SELECT sum(hashtext(xmin::text)) FROM pg_enum),
       to_json(ARRAY(SELECT DISTINCT lower(proname) FROM pg_proc p
                     JOIN pg_language l ON l.oid = p.prolang
                     WHERE provolatile = 'v' AND NOT lanpltrusted))
"""
_HARMLESS = re.compile(r"random\w*|clock_timestamp|timeofday|gen_random_uuid|uuid\w*|pg_\w+_size")


def read_catalogue(ask: Callable[[str], list[Any]]) -> Catalogue:
    # Compiling these queries would take far longer than running them.
    ask("SELECT set_config(name, 'off', true) FROM pg_settings WHERE name = 'jit'")
    types = {int(oid): (kind, int(base), spelt) for oid, kind, base, spelt in ask(_TYPES)}
    relations, numbered = {}, {}
    for oid, *facts, attributes in ask(_RELATIONS):
        columns = json.loads(attributes or "[]")
        relations[int(oid)] = _relation(facts, columns, types)
        numbered[int(oid)] = {number: name for number, name, *_ in columns}
    for oid, kind, ours, to, theirs in ask(_KEYS):
        if numbered.get(int(oid)):
            own = tuple(numbered[int(oid)][number] for number in json.loads(ours))
            if kind == "p":
                relations[int(oid)].key = own
            elif target := numbered.get(int(to)):
                others = tuple(target[number] for number in json.loads(theirs))
                relations[int(oid)].references.append((own, relations[int(to)].place, others))
    for oid, version, read, opaque in ask(_VIEWS):
        if view := relations.get(int(oid)):
            ids = sorted(set(json.loads(read)) - {0, int(oid)})
            view.reads = [relations[other].place for other in ids if other in relations]
            view.opaque = opaque == "t" or len(view.reads) < len(ids)
            view.version = view.version, version
    for parent, child in ask(_CHILDREN):
        if int(parent) in relations and int(child) in relations:
            relations[int(parent)].reads.append(relations[int(child)].place)
    zone, *setting, functions = ask(_SETTING)[0]
    outside = frozenset(name for name in json.loads(functions) if not _HARMLESS.fullmatch(name))
    by_place = {relation.place: relation for relation in relations.values()}
    found = Catalogue("PostgreSQL", zone, setting, by_place, outside)
    sizes = [
        (whole, [part.rows for part in found.under([whole])])
        for whole in relations.values()
        if whole.reads and not whole.is_view
    ]
    for whole, rows in sizes:
        whole.rows = None if None in rows else sum(filter(None, rows))
    return found


def _relation(
    facts: list[Any], columns: list[Any], types: dict[int, tuple[str, int, str]]
) -> Relation:
    schema, name, kind, near, usable, whole, is_part, has_policy, tuples, counted, size = facts
    relation = Relation(
        (schema, name),
        near=near == "t",
        listed=usable == "t" and is_part == "f",
        is_view=kind in "vf",
        opaque=kind == "f",
        version=[column[0] for column in columns],
    )
    if kind == "p":
        relation.rows = 0
    elif kind in "rm":
        relation.rows = _rows(float(tuples), int(counted), size and int(size), len(columns))
    if kind in "vp":
        relation.size = 0
    elif size is not None and (usable, whole, has_policy) == ("t", "t", "f"):
        relation.size = int(size)
    for _, column, oid, native, readable in columns:
        while oid in types:
            category, oid, base = types[oid]
            native = "enum" if category == "e" else base
        if not readable:
            relation.unreadable.append(column)
            relation.hides_columns = True
            continue
        relation.columns[column] = _kind(native), native.lower()
        if native.startswith("timestamp") and native.endswith("with time zone"):
            relation.zoned.append(column)
    return relation


def _rows(tuples: float, counted_bytes: int, size: int | None, columns: int) -> int | None:
    """As the planner does it: the last count, scaled to the size that the table has now."""
    if size is None:
        return int(tuples) if tuples > 0 else None
    if tuples > 0 and counted_bytes:
        return round(tuples * size / counted_bytes)
    return size // (_ROW_HEADER_BYTES + _COLUMN_BYTES * columns)


@cache
def _kind(native: str) -> ColumnType:
    return next((kind for kind, names in _KINDS.items() if re.fullmatch(names, native)), "other")
