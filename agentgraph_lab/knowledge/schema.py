"""Tables as profiled: what each column holds and what it can be used for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from agentgraph_lab.sources.base import ColumnType

# `time_part` is a year, month or day that belongs to a time axis. `text` is free text.
Role = Literal["measure", "dimension", "time", "time_part", "id", "text", "other"]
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
class Table:
    """`times` has the likeliest axis first. `panel` marks a pre-aggregated table."""

    name: str
    rows: int
    columns: dict[str, Column]
    times: tuple[TimeAxis, ...] = ()
    panel: bool = False


Schema = dict[str, Table]
