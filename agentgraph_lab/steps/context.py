"""What a query template, a statistic or a rule may look at."""

from dataclasses import dataclass

import pandas as pd

from agentgraph_lab.chain import Goal, Step
from agentgraph_lab.knowledge.schema import Schema, Table


@dataclass(frozen=True)
class Context:
    goal: Goal
    schema: Schema
    step: Step
    ancestors: dict[str, Step]

    @property
    def table(self) -> Table:
        return self.schema[self.goal.table]

    @property
    def frame(self) -> pd.DataFrame:
        assert self.step.frame is not None
        return self.step.frame

    def earlier(self, name: str) -> Step | None:
        """This step or an ancestor, if it has a usable result."""
        step = self.step if name == self.step.name else self.ancestors.get(name)
        return step if step and step.usable else None

    def result(self, name: str) -> pd.DataFrame | None:
        step = self.earlier(name)
        return step.frame if step else None
