"""What every type of step offers."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from threading import Event
from typing import Any

import pandas as pd

from agentgraph_lab.settings import Limits
from agentgraph_lab.sources.base import Result, Source
from agentgraph_lab.steps.context import Context


@dataclass(frozen=True)
class Resources:
    """`evidence` holds earlier results by the names under which a query can read them."""

    source: Source
    limits: Limits
    cancel: Event
    evidence: Mapping[str, pd.DataFrame]

    def read(self, query: str, max_rows: int) -> Result:
        """From the source, within the run's time limit and until it is stopped."""
        seconds = self.limits.query_seconds
        return self.source.run(query, max_rows=max_rows, seconds=seconds, cancel=self.cancel)

    def kept(self, frame: pd.DataFrame) -> Result:
        """A computed frame, cut like the result of a query."""
        return Result(frame.head(self.limits.max_rows), cut=len(frame) > self.limits.max_rows)


class StepType(ABC):
    # No guard can vouch for it, so it runs only once a person has approved that very step.
    unguarded = False
    # An edit that leaves it no rows is a result, and not a slip.
    may_find_nothing = False
    # Its result is worked out from its query's rows, so it depends on its parameters too.
    computes = False

    @abstractmethod
    def parameters(self, uses: str | None) -> list[str]:
        """The names that `params` may hold."""

    def write(self, context: Context, source: Source) -> str | None:
        """The proposed query, for types that have one."""
        return None

    def reads(self, context: Context) -> list[str]:
        """Names of the earlier results that the step's own result depends on."""
        return list(context.ancestors)

    @abstractmethod
    def run(self, context: Context, resources: Resources) -> Result: ...

    def code(self, context: Context, variable: str, relations: Mapping[str, str]) -> str:
        """Python that gives the same DataFrame, without this package where that can be done.

        `variable` is the investigation. `relations` holds, for each table that plain DuckDB can
        read, the code that does so on a connection named `db`.
        """
        step = context.step
        arguments = ", ".join(f"{name}={value!r}" for name, value in step.params.items())
        return f"{step.name} = {variable}.step({step.name!r}).run({arguments})"


def keywords(function: Callable[..., Any]) -> list[str]:
    """A registered function's parameters after the context."""
    return list(inspect.signature(function).parameters)[1:]


def taken_by(function: Callable[..., Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """The others, such as `where`, act through the context."""
    return {name: value for name, value in params.items() if name in keywords(function)}
