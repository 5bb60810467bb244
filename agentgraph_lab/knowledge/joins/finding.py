"""A source's keys and joins: those of its workspace, else those it declares, else inferred."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain, Join
from agentgraph_lab.knowledge.joins.checks import Checks
from agentgraph_lab.knowledge.joins.inference import inferred_joins, may_be_key
from agentgraph_lab.knowledge.schema import Schema, Table
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.names import names_a_code


def find_joins(source: Source, schema: Schema, domain: Domain) -> tuple[Join, ...]:
    """A workspace that lists joins has those and no others, so that a wrong one can be removed.

    `match_of` gives the match rate of each.
    """
    checks = Checks(source)
    if domain.joins:
        return tuple(dict.fromkeys(_spelled(join, checks) for join in domain.joins))
    if "joins" not in checks.known:
        found = list(_foreign_keys(checks))
        if len(schema) > 1:
            found += inferred_joins(checks, schema, settled={join.table for join in found})
        checks.known["joins"] = tuple(
            join if checks.match(join).shared else replace(join, cardinality="one-to-one")
            for join in dict.fromkeys(found)
        )
    return tuple(checks.known["joins"])


def find_keys(source: Source, schema: Schema, domain: Domain) -> dict[str, tuple[str, ...]]:
    """By table, the columns that tell its rows apart; none if that is not known."""
    checks = Checks(source)
    keys = {name: _lone_key(table) for name, table in schema.items()}
    for join in find_joins(source, schema, domain):
        if not keys[join.to] and not checks.match(join).repeated_keys:
            keys[join.to] = join.to_columns
    declared = {name: info.key for name, info in checks.tables.items() if info.key}
    described = {name: t.key for name, t in domain.tables.items() if t.key and name in schema}
    return keys | declared | described


def _lone_key(table: Table) -> tuple[str, ...]:
    unique = [c for c in table.own_columns.values() if may_be_key(c) and c.distinct == table.rows]
    first = next(iter(table.columns), None)
    named = [c for c in unique if names_a_code(c.name) or (c.name == first and c.type == "text")]
    return tuple(column.name for column in named or [c for c in unique if c.role == "id"])[:1]


def _foreign_keys(checks: Checks) -> Iterator[Join]:
    for name, info in checks.tables.items():
        for key in info.foreign_keys:
            try:
                yield _spelled(Join(name, key.columns, key.to, key.to_columns), checks)
            except InputError:
                # SQLite lets a reference outlive the table that it points to.
                continue


def _spelled(join: Join, checks: Checks) -> Join:
    """With its names as the source spells them."""
    about = f"The join from {join.table} to {join.to}"

    def one_of(name: str, known: Iterable[str], what: str) -> str:
        for candidate in known:
            if candidate.casefold() == name.casefold():
                return candidate
        listed = ", ".join(list(known)[:20])
        raise InputError(f"{about} names {name!r}, which is not {what}. Use one of: {listed}.")

    def side(name: str, columns: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
        info = checks.tables[one_of(name, checks.tables, "a table")]
        return info.name, tuple(one_of(c, info.columns, f"a column of {name}") for c in columns)

    if not join.columns or len(join.columns) != len(join.to_columns):
        raise InputError(f"{about} needs as many `to_columns` as `columns`, and at least one.")
    ours, theirs = side(join.table, join.columns), side(join.to, join.to_columns)
    return Join(*ours, *theirs, join.cardinality, join.origin)
