"""Joins that nobody declared. Names and the profile propose them, and queries decide.

A wrong join is worse than none. Any small whole numbers are among any others, so numbers join
only when their names agree.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from math import prod

from agentgraph_lab.knowledge.domain import Join
from agentgraph_lab.knowledge.joins.checks import Checks, comparable
from agentgraph_lab.knowledge.reading import names as naming
from agentgraph_lab.knowledge.reading.words import singular
from agentgraph_lab.knowledge.schema import Column, Schema, Table
from agentgraph_lab.sources.names import names_a_code, names_a_quantity

Key = tuple[Table, Column]

# The least share of rows that must have a key of their own, and of keyed rows that must match:
# for a column that names the other table, and for one that only shares a name with its key.
_NAMED_UNIQUE, _NAMED_MATCH = 0.7, 0.3
_UNIQUE, _MATCH = 0.98, 0.6
_MATCH_BY_VALUES = 0.95
_GENERIC = frozenset(
    "id uuid guid key pk code no number name title label description index unnamed row value "  # noqa: SIM905
    "level type status rank createdat updatedat timestamp".split()
)
_KEY_WORDS = ("id", "key", "code", "no", "number", "name")
_TABLE_AFFIXES = ("dim", "tbl", "df", "d", "t", "raw", "stg", "lookup", "table", "data", "master")
_PARTS_OF_NAMES = ("firstname", "middlename", "lastname", "givenname", "familyname", "surname")
_HANDLES = frozenset(("email", "username", "login"))
_LONGEST_STEM = 4
_MOST_NAMESAKES = 3
_MOST_SHARERS = 12
_LONGEST_KEY = 5
_TRIES_PER_PAIR = 3
_LISTED_ROWS = 20_000
_WORDLIKE = re.compile(r"(?=.*[^\W\d_]).{3,}")


def may_be_key(column: Column) -> bool:
    if column.role == "measure":
        return False
    return column.role != "text" and column.type not in ("other", "boolean") and not column.flag


def tables_named_by(columns: Iterable[str], tables: Iterable[str]) -> list[str]:
    """Those that the columns may refer to, as `ship_address_id` may to `sales.addresses`."""
    endings = set()
    for parts in map(_words, columns):
        parts = parts[:-1] if parts and parts[-1] in _KEY_WORDS else parts
        endings |= {"".join(parts[start:]) for start in range(len(parts))}
    return [name for name in tables if _thing(name.rpartition(".")[2]) in endings]


def inferred_joins(checks: Checks, schema: Schema, settled: set[str]) -> list[Join]:
    """`settled` tables declare their own joins."""
    finder = _Finder(checks, schema)
    found: list[Join] = []
    for table in schema.values():
        if table.name not in settled and table.rows:
            named = list(finder.by_name(table))
            named += finder.by_several_columns(table, {join.to for join in named})
            found += [*named, *finder.by_values(table, named)]
    return found


class _Finder:
    def __init__(self, checks: Checks, schema: Schema) -> None:
        self.checks = checks
        self.columns = {
            name: {_plain(c.name): c for c in table.own_columns.values()}
            for name, table in schema.items()
        }
        # Keys by what a column that refers to them would be called.
        self.named: dict[str, list[Key]] = defaultdict(list)
        self.namesakes: dict[str, list[Key]] = defaultdict(list)
        self.short: dict[str, list[Key]] = defaultdict(list)
        self.holders: dict[str, list[Table]] = defaultdict(list)
        self.codes: list[Key] = []
        for table in schema.values():
            for place, column in enumerate(table.own_columns.values()):
                if table.rows > 1 and _is_short_key(table, column):
                    self.short[_plain(column.name)].append((table, column))
                if may_be_key(column) and table.rows > 1:
                    self._index(table, column, is_first=place == 0)

    def _index(self, table: Table, column: Column, is_first: bool) -> None:
        name, thing = _plain(column.name), _thing(table.name)
        self.holders[name].append(table)
        if column.distinct >= _NAMED_UNIQUE * table.rows:
            ending = name.removeprefix(thing)
            if ending in ("", *_KEY_WORDS):
                self.named[thing + ending].append((table, column))
                if ending:
                    self.named[thing].append((table, column))
        if column.distinct >= _UNIQUE * table.rows:
            if name not in _GENERIC and _identifies(table, column):
                self.namesakes[name].append((table, column))
            if column.type == "text" and is_first and table.rows <= _LISTED_ROWS:
                self.codes.append((table, column))

    def by_name(self, table: Table) -> Iterator[Join]:
        for name, column in self.columns[table.name].items():
            if owners := self.short.get(name):
                # A `cid` may be a conference's or a customer's, and then neither is taken.
                is_own = any(owner is table for owner, _ in owners)
                joins = [] if is_own else self._verified(table, column, owners, _UNIQUE, _MATCH)
                yield from joins if len(joins) == 1 else ()
                continue
            if not may_be_key(column):
                continue
            parts = _words(column.name)
            # `ship_address_id` refers to addresses, but `ship_address` may be any text.
            starts = range(len(parts) - 1 if names_a_code(column.name) else 1)
            endings = dict.fromkeys([name, *("".join(parts[start:]) for start in starts)])
            owners = next((self.named[e] for e in endings if self.named.get(e)), [])
            others = [key for key in owners if key[0] is not table]
            if len(others) == len(owners) and owners:
                joins = self._verified(table, column, others, _NAMED_UNIQUE, _NAMED_MATCH)
                # Two tables of the same things leave it open which is meant.
                if len({join.to for join in joins}) == 1:
                    yield max(joins, key=lambda join: self.checks.match(join).matched)
                if joins:
                    continue
            namesakes = [key for key in self.namesakes.get(name, ()) if key[0] is not table]
            if len(namesakes) <= _MOST_NAMESAKES:
                yield from self._verified(table, column, namesakes, _UNIQUE, _MATCH)

    def by_several_columns(self, table: Table, joined: set[str]) -> Iterator[Join]:
        ours = self.columns[table.name]
        usable = [name for name, c in ours.items() if may_be_key(c) and name not in _GENERIC]
        # A column that most tables have, such as a tenant's id, points to none of them.
        rare = [self.holders[name] for name in usable if len(self.holders[name]) <= _MOST_SHARERS]
        for other in {other.name: other for holders in rare for other in holders}.values():
            if other.name in joined or self._alike(table, other):
                continue
            theirs = self.columns[other.name]
            shared = [
                name
                for name in usable
                if name in theirs and may_be_key(theirs[name])
                if _overlap(ours[name], theirs[name]) and theirs[name].distinct < other.rows
            ]
            for names in _likely_keys(shared, theirs, other.rows):
                columns, to = (tuple(side[name].name for name in names) for side in (ours, theirs))
                join = Join(table.name, columns, other.name, to, origin="inferred")
                if self._holds(join, other, _UNIQUE, _MATCH):
                    yield join
                    break

    def by_values(self, table: Table, known: list[Join]) -> Iterator[Join]:
        """Codes under another name, as a flight's `dest` is an airport's `faa`."""
        taken = {join.columns for join in known}
        for column in table.own_columns.values():
            listed = column.type == "text" and column.role == "dimension" and column.distinct > 2
            if not listed or (column.name,) in taken or column.distinct == table.rows:
                continue
            values = set(column.values)
            if not values or not all(_WORDLIKE.match(str(value)) for value in values):
                continue
            keys = [
                (other, key)
                for other, key in self.codes
                if other is not table and _overlap(column, key)
                if len(values & self.checks.values(other.name, key.name)) >= 0.9 * len(values)
            ]
            if len(keys) == 1:
                yield from self._verified(table, column, keys, _UNIQUE, _MATCH_BY_VALUES)

    def _verified(
        self, table: Table, column: Column, keys: list[Key], unique: float, match: float
    ) -> list[Join]:
        proposed = [
            (Join(table.name, (column.name,), other.name, (key.name,), origin="inferred"), other)
            for other, key in keys
            if _overlap(column, key) and not self._alike(table, other)
        ]
        return [join for join, other in proposed if self._holds(join, other, unique, match)]

    def _holds(self, join: Join, other: Table, unique: float, match: float) -> bool:
        # The profile has counted the values of a single column.
        if len(join.columns) > 1:
            listed, _ = self.checks.keys(other.name, join.to_columns)
            if listed < unique * other.rows:
                return False
        found = self.checks.match(join)
        return found.matched > 0 and found.matched >= match * found.keyed

    def _alike(self, table: Table, other: Table) -> bool:
        """Whether it has nothing to add, being a copy, a sample or another year of the table."""
        ours, theirs = self.columns[table.name].keys(), self.columns[other.name].keys()
        described = theirs - _GENERIC
        if len(described) > 1 and theirs <= ours:
            return True
        return table is other or len(described & ours) >= max(4, 0.75 * len(theirs))


def _is_short_key(table: Table, column: Column) -> bool:
    """`aid` in authors, or `poid` in purchase_orders. The profile takes them for numbers."""
    name, parts = column.name.lower(), [p for p in _words(table.name) if p not in _TABLE_AFFIXES]
    stem = name.removesuffix("id")
    if stem == name or name == "paid" or not (stem.isalpha() and len(stem) <= _LONGEST_STEM):
        return False
    fits = parts[0].startswith(stem) if len(parts) == 1 else stem == "".join(p[0] for p in parts)
    is_short = fits and stem != "".join(parts)
    return is_short and column.type in ("integer", "text") and column.distinct == table.rows


def _identifies(table: Table, column: Column) -> bool:
    """In a short table any attribute may be unique, as ten doctors' last names are."""
    parts = _words(column.name)
    if names_a_quantity(column.name) or _plain(column.name) in _PARTS_OF_NAMES:
        return False
    if column.role == "id" or names_a_code(column.name) or _HANDLES.intersection(parts[-1:]):
        return True
    unique = (c for c in table.own_columns.values() if c.distinct >= _UNIQUE * table.rows)
    return next(filter(may_be_key, unique)) is column or parts in (["date"], ["day"])


def _likely_keys(shared: list[str], columns: dict[str, Column], rows: int) -> list[tuple[str, ...]]:
    """The shortest sets of the columns that have room for a key for each row."""
    found: list[tuple[str, ...]] = []
    for length in range(2, _LONGEST_KEY + 1):
        sets = combinations(shared[:_MOST_SHARERS], length)
        room = {names: prod(columns[name].distinct for name in names) for names in sets}
        roomy = [names for names in room if room[names] >= _UNIQUE * rows]
        found += sorted(roomy, key=room.__getitem__)[:_TRIES_PER_PAIR]
    # Part of a date is never enough: the same month comes again next year.
    dated = {name for name in shared if columns[name].role == "time_part"}
    whole = [(*(n for n in names if n not in dated), *sorted(dated)) for names in found]
    completed = [b if dated & set(a) else a for a, b in zip(found, whole, strict=True)]
    return sorted(dict.fromkeys(completed), key=len)[: 2 * _TRIES_PER_PAIR]


def _overlap(column: Column, key: Column) -> bool:
    """Whether the profile leaves it possible that they have a value in common."""
    if not comparable(column.type, key.type) or column.minimum is None or key.minimum is None:
        return False
    if column.complete and key.complete:
        return not set(column.values).isdisjoint(key.values)
    return bool(column.minimum <= key.maximum and key.minimum <= column.maximum)


def _words(name: str) -> list[str]:
    return [singular(part) for part in naming.parts(name)]


def _plain(name: str) -> str:
    """`CustomerId` and `customer_id` are the same name."""
    return "".join(_words(name))


def _thing(table: str) -> str:
    """What one row of `dim_customers` is."""
    parts = _words(table)
    return "".join([part for part in parts if part not in _TABLE_AFFIXES] or parts)
