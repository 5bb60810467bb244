"""A server's tables and views, and the names that they go by here."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import notes as say
from agentgraph_lab.sources.base import ColumnType, ForeignKey, TableInfo
from agentgraph_lab.sources.database.address import Choice
from agentgraph_lab.sources.names import unique_names

# A schema, and a name in it.
Place = tuple[str, str]


@dataclass
class Relation:
    """`columns` holds the plain and the native type of those that the user may read.

    `listed` is false for one that matters only as a part of another, such as a partition.
    `near` says that its bare name finds it. `reads` are the relations whose rows it shows.
    `opaque` says that it can change with no commit on this server, as a view of the clock does.
    `version` changes with its definition. `size` is in bytes, if its rows can be checksummed.
    """

    place: Place
    near: bool = False
    listed: bool = True
    is_view: bool = False
    opaque: bool = False
    hides_columns: bool = False
    version: object = None
    rows: int | None = None
    size: int | None = None
    columns: dict[str, tuple[ColumnType, str]] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    references: list[tuple[tuple[str, ...], Place, tuple[str, ...]]] = field(default_factory=list)
    reads: list[Place] = field(default_factory=list)
    zoned: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Catalogue:
    """`setting` is whatever else decides what a query sees, such as the user.

    `outside_functions` are those of this server that may act outside a transaction.
    """

    product: str
    zone: str
    setting: object
    relations: dict[Place, Relation]
    outside_functions: frozenset[str] = frozenset()

    def under(self, relations: Iterable[Relation]) -> list[Relation]:
        """These, and all that they read at any depth. One that is not known counts as opaque."""
        found, waiting = {}, [relation.place for relation in relations]
        while waiting:
            if (place := waiting.pop()) not in found:
                found[place] = self.relations.get(place) or Relation(place, opaque=True)
                waiting += found[place].reads
        return [found[place] for place in sorted(found)]


def fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name.lower(), pattern.lower().replace("[", "[[]"))


def is_chosen(place: Place, choice: Choice) -> bool:
    in_schema = not choice.schemas or any(fits(place[0], schema) for schema in choice.schemas)
    return in_schema and (not choice.tables or any(_names(place, name) for name in choice.tables))


def _names(place: Place, pattern: str) -> bool:
    return fits(place[1], pattern) or ("." in pattern and fits(".".join(place), pattern))


def chosen(catalogue: Catalogue, choice: Choice, title: str) -> dict[str, Relation]:
    """By name. Of two with one name, the one that needs its schema is `schema_name`."""
    readable = [r for r in catalogue.relations.values() if r.listed and r.columns]
    kept = [relation for relation in readable if is_chosen(relation.place, choice)]
    for schema in choice.schemas:
        if not any(fits(relation.place[0], schema) for relation in readable):
            raise _absent(title, "schema", schema, [relation.place[0] for relation in readable])
    for table in choice.tables:
        if not any(_names(relation.place, table) for relation in kept):
            raise _absent(title, "table", table, [relation.place[1] for relation in readable])
    if not kept:
        raise DataError(
            f"{title} has no table that this user may read. "
            "Check the database's name, and the user's SELECT privilege."
        )
    kept.sort(key=lambda relation: (not relation.near, relation.place))
    uses = Counter(relation.place[1].lower() for relation in kept)
    wanted = [
        r.place[1] if r.near or uses[r.place[1].lower()] == 1 else "_".join(r.place) for r in kept
    ]
    return dict(zip(unique_names(wanted), kept, strict=True))


def _absent(title: str, what: str, name: str, known: list[str]) -> DataError:
    near = get_close_matches(name, known, 1)
    remedy = f"Did you mean {near[0]}?" if near else "Check the name, and the user's privileges."
    return DataError(f"{title} has no {what} {name} that this user may read. {remedy}")


def described(relations: dict[str, Relation], catalogue: Catalogue) -> dict[str, TableInfo]:
    names = {relation.place: name for name, relation in relations.items()}
    columns = {place: _distinct(relations[name].columns) for place, name in names.items()}
    tables = {}
    for name, relation in relations.items():
        own = columns[relation.place]
        notes = [say.zone(column, catalogue.zone) for column in relation.zoned if column in own]
        notes += [
            f"Column {column} differs from another only in case, so it is left out."
            for column in relation.columns
            if column not in own
        ]
        if relation.unreadable:
            notes.append(f"This user may not read {', '.join(relation.unreadable)} in {name}.")
        tables[name] = TableInfo(
            name,
            {column: kind for column, (kind, _) in own.items()},
            catalogue.product,
            tuple(notes),
            key=relation.key if own.keys() >= set(relation.key) else (),
            foreign_keys=tuple(
                ForeignKey(ours, names[to], theirs)
                for ours, to, theirs in relation.references
                if to in names and own.keys() >= set(ours) and columns[to].keys() >= set(theirs)
            ),
            path=relation.place[1:] if relation.near else relation.place,
            native={column: native for column, (_, native) in own.items()},
            is_view=relation.is_view,
            about_rows=relation.rows,
        )
    return tables


def _distinct(columns: dict[str, tuple[ColumnType, str]]) -> dict[str, tuple[ColumnType, str]]:
    first = {name.lower(): name for name in reversed(columns)}
    return {name: types for name, types in columns.items() if first[name.lower()] == name}
