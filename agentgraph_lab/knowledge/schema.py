"""Tables as profiled: what each column holds and what it can be used for."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any, Literal

from agentgraph_lab.knowledge.domain import BusinessRule, ColumnMeaning, Join, Role, Term
from agentgraph_lab.sources.base import ColumnType

Grain = Literal["second", "minute", "hour", "day", "week", "month", "quarter", "year"]
_HELD_TO_ROWS = 1_000_000


@dataclass(frozen=True)
class Match:
    """How a join fares on the data.

    Of the table's `rows`, `keyed` have a whole key and `matched` find a partner. `repeated_keys`
    counts the keys that the other table lists more than once. `shared` says that several rows
    have the same key.
    """

    rows: int
    keyed: int
    matched: int
    repeated_keys: int
    shared: bool

    @property
    def rate(self) -> float:
        return self.matched / self.rows if self.rows else 1.0


@dataclass(frozen=True)
class Hop:
    """A join on the way from a table. `alias` is what that table's queries call `join.to`."""

    alias: str
    join: Join
    match: Match


@dataclass(frozen=True)
class Reach:
    """Where a joined column comes from: `column`, of the table at the end of `path`."""

    path: tuple[Hop, ...]
    column: str

    @property
    def table(self) -> str:
        return self.path[-1].join.to

    @property
    def alias(self) -> str:
        return self.path[-1].alias

    @property
    def table_names(self) -> tuple[str, ...]:
        """What a question may call its table. The airports that `dest` leads to are also that."""
        role = self.alias.removesuffix(f"_{self.table}")
        return tuple(dict.fromkeys((self.alias, self.table, role)))

    @property
    def repeats(self) -> bool:
        """Whether one of its values can stand beside several rows, so that it cannot be summed."""
        return any(hop.match.shared for hop in self.path)


@dataclass(frozen=True)
class Column:
    """`role` is the default use; a user may still sum a dimension or slice by a measure.

    `values` are the most common non-null values, and all of them when `complete`. When `sampled`,
    they are all that a sample of a large table held, which was few.
    `edges` are up to three round numbers that cut a measure into bands of similar size.
    `flag` marks a column of true and false, or of 0 and 1.
    `reach` is set on a column of another table, whose counts here are estimates. Such a column
    `names_rows` if that table's rows are known by it, as genres are by their name.
    """

    name: str
    type: ColumnType
    role: Role
    distinct: int
    nulls: int
    minimum: Any = None
    maximum: Any = None
    values: tuple[Any, ...] = ()
    complete: bool = False
    edges: tuple[float, ...] = ()
    flag: bool = False
    meaning: ColumnMeaning = field(default_factory=ColumnMeaning)
    reach: Reach | None = None
    names_rows: bool = False
    sampled: bool = False

    @property
    def is_listed(self) -> bool:
        """Whether `values` has all but perhaps some rare ones, which must then be looked up."""
        return self.complete or self.sampled


@dataclass(frozen=True)
class TimeAxis:
    """One way to place rows in time: a column, or year, month and day columns together.

    `sql` gives a date or a timestamp without a zone. `grain` is the coarsest unit to which all
    its values are aligned: "month" for a table with one date in each month. It has at least
    `moments` different values.
    """

    label: str
    sql: str
    columns: tuple[str, ...]
    first: datetime
    last: datetime
    grain: Grain
    moments: int = 1


@dataclass(frozen=True)
class NamedMetric:
    """A metric of a workspace as an aggregate over one table, with any formula filled in."""

    name: str
    sql: str
    synonyms: tuple[str, ...] = ()
    time: str | None = None

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


@dataclass(frozen=True)
class Table:
    """`times` has the likeliest axis first. `panel` marks a pre-aggregated table.

    `columns` has the table's own columns, then those that it reaches through `joins`, which
    start at this table, and through theirs. `key` is empty if none is known. `terms` and `rules`
    include those of the tables that it reaches, but for the texts in `unapplied_rules`.
    """

    name: str
    rows: int
    columns: dict[str, Column]
    times: tuple[TimeAxis, ...] = ()
    panel: bool = False
    synonyms: tuple[str, ...] = ()
    metrics: dict[str, NamedMetric] = field(default_factory=dict)
    terms: dict[str, Term] = field(default_factory=dict)
    rules: tuple[BusinessRule, ...] = ()
    key: tuple[str, ...] = ()
    joins: tuple[Join, ...] = ()
    unapplied_rules: tuple[str, ...] = ()

    @property
    def own_columns(self) -> dict[str, Column]:
        return {name: column for name, column in self.columns.items() if column.reach is None}

    @property
    def materialized(self) -> bool | None:
        """For a CTE of its rows. A large table is better read again than held in memory."""
        return False if self.rows > _HELD_TO_ROWS else None

    @cached_property
    def text_values(self) -> frozenset[str]:
        texts = (column.values for column in self.columns.values() if column.type == "text")
        return frozenset(map(str, chain.from_iterable(texts)))

    @cached_property
    def joined_columns(self) -> dict[tuple[str, ...], dict[str, Column]]:
        """By the names of the table that they come from, and then by their names there."""
        found: dict[tuple[str, ...], dict[str, Column]] = {}
        for column in self.columns.values():
            if column.reach:
                found.setdefault(column.reach.table_names, {})[column.reach.column] = column
        return found

    @property
    def paths(self) -> dict[str, tuple[Hop, ...]]:
        """The way to each table that it reaches, by alias, nearest first."""
        reaches = [column.reach for column in self.columns.values() if column.reach]
        return {hop.alias: r.path[: n + 1] for r in reaches for n, hop in enumerate(r.path)}

    def column_named(self, name: str, qualifier: str = "") -> Column | None:
        """In any case. `qualifier` is the name or the alias of the table that the column is in."""
        whole = f"{qualifier}.{name}" if qualifier else name
        if whole in self.columns:
            return self.columns[whole]
        for found in self._by_spelling:
            if columns := found.get(whole.casefold()):
                return columns[0] if len(columns) == 1 else None
        return None

    @cached_property
    def _by_spelling(self) -> list[dict[str, list[Column]]]:
        """The surest way of writing a column comes first."""
        ranks: list[dict[str, list[Column]]] = [{}, {}, {}, {}]
        for column in self.columns.values():
            reach = column.reach
            name = reach.column if reach else column.name
            homes = (reach.alias, reach.table) if reach else (self.name, self.name)
            spellings = (column.name, *(f"{home}.{name}" for home in homes), name)
            for found, spelling in zip(ranks, spellings, strict=True):
                found.setdefault(spelling.casefold(), []).append(column)
        return ranks


Schema = dict[str, Table]
