"""What every store of metrics offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.schema import Column, Table

LookUp = Callable[[exp.Expr | str], pd.DataFrame]


@dataclass(frozen=True)
class Selection:
    """From `start` until before `end`, `step` seconds apart. `None` stands for all.

    `filters` are SQL conditions on the table's rows.
    """

    start: datetime
    end: datetime
    step: float
    services: Sequence[str] | None = None
    skip: Sequence[str] = ()
    metrics: Sequence[str] | None = None
    filters: Sequence[str] = ()

    def takes(self, service: str, metric: str) -> bool:
        is_wanted = self.services is None or service in self.services
        return is_wanted and service not in self.skip and metric in (self.metrics or [metric])


def complete_values(column: Column) -> tuple[str, ...]:
    return column.values if column.complete else ()


class Telemetry(ABC):
    """`metrics` are names. `first` and `last` bound the samples."""

    table: Table
    metrics: tuple[str, ...]
    first: datetime
    last: datetime
    # It can be nothing but monitoring data, whereas a table of requests may be asked anything.
    is_certain: bool = True
    # The columns that place a sample, and so are no filter.
    columns: tuple[str, ...] = ()
    # The samples are rows of the table, which other patterns can read too.
    has_rows: bool = True
    # All the services, or none if it takes a query to list them.
    profiled_services: tuple[str, ...] = ()

    def load(self, look_up: LookUp) -> None:  # noqa: B027
        """Find out what the profile does not tell. Until then `metrics` may be empty."""

    @abstractmethod
    def services(self, look_up: LookUp) -> list[str]: ...

    @abstractmethod
    def step(self, look_up: LookUp, seconds: float) -> float:
        """Seconds between samples, for a range of so many."""

    @abstractmethod
    def query(self, selection: Selection) -> exp.Query | str: ...

    def samples(self, result: pd.DataFrame) -> pd.DataFrame:
        """The query's result as `time, service, metric, value`."""
        return result

    def rows(self, selection: Selection) -> str | None:
        """The SQL condition for the selection's rows, if they are rows of the table."""
        return None
