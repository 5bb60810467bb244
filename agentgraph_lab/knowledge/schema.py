"""Tables as profiled: what each column holds and what it can be used for."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from agentgraph_lab.knowledge.domain import BusinessRule, ColumnMeaning, Role, Term
from agentgraph_lab.sources.base import ColumnType

Grain = Literal["second", "minute", "hour", "day", "week", "month", "quarter", "year"]


@dataclass(frozen=True)
class Column:
    """`role` is the default use; a user may still sum a dimension or slice by a measure.

    `values` are the most common non-null values, and all of them when `complete`.
    `edges` are up to three round numbers that cut a measure into bands of similar size.
    `flag` marks a column of true and false, or of 0 and 1.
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


@dataclass(frozen=True)
class TimeAxis:
    """One way to place rows in time: a column, or year, month and day columns together.

    `sql` gives a date or a timestamp without a zone. `grain` is the coarsest unit to which all
    its values are aligned: "month" for a table with one date in each month.
    """

    label: str
    sql: str
    columns: tuple[str, ...]
    first: datetime
    last: datetime
    grain: Grain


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
    """`times` has the likeliest axis first. `panel` marks a pre-aggregated table."""

    name: str
    rows: int
    columns: dict[str, Column]
    times: tuple[TimeAxis, ...] = ()
    panel: bool = False
    synonyms: tuple[str, ...] = ()
    metrics: dict[str, NamedMetric] = field(default_factory=dict)
    terms: dict[str, Term] = field(default_factory=dict)
    rules: tuple[BusinessRule, ...] = ()


Schema = dict[str, Table]
