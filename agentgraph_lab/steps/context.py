"""What a query template, a statistic or a rule may look at."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import pandas as pd

from agentgraph_lab.chain import Goal, Step
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.lists import as_list
from agentgraph_lab.knowledge.schema import Schema, Table

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    goal: Goal
    schema: Schema
    step: Step
    ancestors: dict[str, Step]
    memo: dict[Hashable, Any]
    domain: Domain
    find_graph: Callable[[], Graph | None] = lambda: None

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Work that the steps of one pass can share. The key must name all that it depends on."""
        if key not in self.memo:
            self.memo[key] = make()
        return cast(T, self.memo[key])

    @property
    def table(self) -> Table:
        """The goal's, unless the step reads another."""
        return self.schema[self.step.lead.table or self.goal.table]

    @property
    def excluded(self) -> list[str]:
        """The ids that the goal, this step or an ancestor leaves out of the graph."""
        steps = (*self.ancestors.values(), self.step)
        given = [params.get("exclude") for params in (self.goal.params, *(s.params for s in steps))]
        return list(dict.fromkeys(str(node_id) for ids in given for node_id in as_list(ids)))

    @property
    def graph(self) -> Graph:
        """The data as a graph, without what the goal and the edits so far leave out."""
        if (graph := self.find_graph()) is None:
            raise InputError("This data is not a graph. Map it under `graph` in schema.yaml.")
        filters = {
            name: [rule.where for rule in table.rules if rule.where]
            for name, table in self.schema.items()
        }
        if where := self.goal.params.get("where"):
            filters[self.goal.table].append(where)
        filters[self.table.name] += self.step.filters
        return graph.narrowed(self.excluded, filters)

    @property
    def frame(self) -> pd.DataFrame:
        assert self.step.frame is not None
        return self.step.frame

    def earlier(self, name: str) -> Step | None:
        """This step or an ancestor, if it has a usable result."""
        step = self.step if name == self.step.name else self.ancestors.get(name)
        return step if step and step.usable else None

    def whole(self, name: str) -> pd.DataFrame | None:
        """A result in which a missing row means missing data, and not an edit."""
        step = self.earlier(name)
        return step.frame if step and not step.partial else None

    def result(self, name: str) -> pd.DataFrame | None:
        step = self.earlier(name)
        return step.frame if step else None
