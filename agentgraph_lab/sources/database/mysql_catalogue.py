"""The tables of MySQL or MariaDB, from a few queries on `information_schema`."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Any

from agentgraph_lab.sources.base import ColumnType
from agentgraph_lab.sources.database.address import Choice
from agentgraph_lab.sources.database.relations import Catalogue, Place, Relation, fits, is_chosen

Ask = Callable[..., list[Any]]

_KINDS: dict[ColumnType, str] = {
    "boolean": r"tinyint\(1\)|bit\(1\)",
    "integer": r"(tiny|small|medium|big)?int\b|year|bit|decimal\((\d|1[0-8]),0\)",
    "float": "float|double|decimal",
    "timestamp": "datetime|timestamp",
    "date": "date",
    "text": r"(var)?char|(tiny|medium|long)?text|enum|set|uuid|inet|time",
}
_SYSTEM = ("information_schema", "mysql", "performance_schema", "sys")
_SETTING = """
SELECT DATABASE(), IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone), CURRENT_USER()
"""
_TABLES = """
SELECT table_schema, table_name, table_type, engine, table_rows, data_length
FROM information_schema.tables WHERE table_schema IN %s AND table_type <> 'SEQUENCE'
"""
_COLUMNS = """
SELECT table_schema, table_name, column_name, column_type, privileges, collation_name
FROM information_schema.columns WHERE table_schema IN %s ORDER BY ordinal_position
"""
_KEYS = """
SELECT table_schema, table_name, constraint_name, referenced_table_schema, referenced_table_name,
       column_name, referenced_column_name
FROM information_schema.key_column_usage
WHERE table_schema IN %s AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
ORDER BY ordinal_position
"""
# Columns with no privilege at all are not listed, so only such a grant hints at them.
_BY_COLUMN = """
SELECT DISTINCT table_schema, table_name
FROM information_schema.column_privileges WHERE table_schema IN %s
"""
_VIEWS = """
SELECT table_schema, table_name, view_definition
FROM information_schema.views WHERE table_schema IN %s
"""
# The server stores a view with each name quoted and each table's schema spelt out.
_NAME = "`((?:[^`]|``)+)`"
_READ = re.compile(rf"(?:from|join) \(*{_NAME}\.{_NAME}")
_MOVES = re.compile(
    r"`\(|\b(now|cur(date|time|rent_\w+)|sysdate|utc_\w+|rand|uuid\w*)\(|unix_timestamp\(\)"
)
_FLAG_ROWS, _FEWEST_FLAG_ROWS = 50_000, 100


def quoted(*parts: str) -> str:
    return ".".join("`" + part.replace("`", "``") + "`" for part in parts)


def read_catalogue(ask: Ask, choice: Choice, product: str) -> Catalogue:
    database, zone, user = ask(_SETTING)[0]
    schemas = _schemas(ask, choice, database)
    relations: dict[Place, Relation] = {}
    for schema, name, kind, engine, rows, size in ask(_TABLES, schemas):
        is_view = kind == "VIEW"
        relations[schema, name] = Relation(
            (schema, name),
            near=schema == database,
            is_view=is_view,
            opaque=engine != "InnoDB",
            rows=None if is_view or rows is None else int(rows),
            size=int(size or 0),
        )
    for schema, name, column, native, privileges, collation in ask(_COLUMNS, schemas):
        if relation := relations.get((schema, name)):
            _add_column(relation, column, _text(native), privileges, collation)
    for place in relations.keys() & set(ask(_BY_COLUMN, schemas)):
        relations[place].hides_columns = True
    keys = sorted(ask(_KEYS, schemas), key=lambda row: row[:3])
    for (schema, name, _, *to), rows in groupby(keys, lambda row: row[:5]):
        ours, theirs = zip(*(row[5:] for row in rows), strict=True)
        if (relation := relations.get((schema, name))) and to[1]:
            relation.references.append((ours, (to[0], to[1]), theirs))
        elif relation:
            relation.key = ours
    for schema, name, definition in ask(_VIEWS, schemas):
        if view := relations.get((schema, name)):
            # The definition is empty for a user who lacks SHOW VIEW.
            view.version = text = _text(definition or "")
            view.opaque = not text or bool(_MOVES.search(text))
            view.reads = [
                (s.replace("``", "`"), t.replace("``", "`")) for s, t in _READ.findall(text)
            ]
    found = Catalogue(product, zone, (database, user), relations)
    for view in (relation for relation in relations.values() if relation.is_view):
        # It may read columns that this user cannot, and so cannot checksum.
        view.size = None if any(part.hides_columns for part in found.under([view])) else 0
    _check_flags(ask, [r for r in relations.values() if is_chosen(r.place, choice)])
    return found


def _schemas(ask: Ask, choice: Choice, database: str | None) -> tuple[str, ...]:
    """The URL's database, unless others are named. With none in the URL, all of them."""
    named = [*choice.schemas, *(name.split(".")[0] for name in choice.tables if "." in name)]
    if database and not named:
        return (database,)
    own = [name for (name,) in ask("SHOW DATABASES") if name not in _SYSTEM]
    fitting = [name for name in own if any(fits(name, pattern) for pattern in named or ["*"])]
    return (*fitting, database or "")


def _add_column(relation: Relation, name: str, native: str, rights: str, collation: str) -> None:
    if "select" not in rights:
        relation.unreadable.append(name)
        return
    native = native.lower()
    relation.columns[name] = _kind(native), f"{native} collate {collation}" if collation else native
    if native.startswith("timestamp"):
        relation.zoned.append(name)


def _check_flags(ask: Ask, relations: list[Relation]) -> None:
    """BOOLEAN is stored as tinyint(1), which also holds codes. The first rows tell which it is."""
    flags = [
        (relation, name)
        for relation in relations
        for name, (kind, native) in relation.columns.items()
        if kind == "boolean" and native.startswith("tinyint") and not relation.is_view
    ]
    if not flags:
        return
    rows = max(_FLAG_ROWS // len(flags), _FEWEST_FLAG_ROWS)
    probes = (
        f"SELECT {place} FROM (SELECT {quoted(name)} AS flag FROM {quoted(*relation.place)} "
        f"LIMIT {rows}) AS head HAVING MAX(flag NOT IN (0, 1))"
        for place, (relation, name) in enumerate(flags)
    )
    ask("SET SESSION lock_wait_timeout = 1")
    try:
        coded = [flags[int(place)] for (place,) in ask(" UNION ALL ".join(probes))]
    except Exception:
        # A table is locked. As numbers, flags are still read rightly.
        coded = flags
    for relation, name in coded:
        relation.columns[name] = "integer", relation.columns[name][1]


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


@cache
def _kind(native: str) -> ColumnType:
    return next((kind for kind, names in _KINDS.items() if re.match(names, native)), "other")
