"""A step that applies a registered function to earlier results."""

from collections.abc import Callable

import pandas as pd

from agentgraph_lab.errors import QueryError
from agentgraph_lab.registry import gathered
from agentgraph_lab.sources.base import Result
from agentgraph_lab.steps.base import Resources, StepType, keywords
from agentgraph_lab.steps.context import Context


def statistics() -> dict[str, Callable[..., pd.DataFrame]]:
    return gathered("agentgraph_lab.steps", "STATISTICS")


class Statistic(StepType):
    def parameters(self, uses: str | None) -> list[str]:
        return keywords(statistics()[uses or ""])

    def run(self, context: Context, resources: Resources) -> Result:
        step = context.step
        try:
            return Result(statistics()[step.lead.uses or ""](context, **step.params))
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            # An edit can hand a statistic anything; that must fail the step, not the kernel.
            raise QueryError(f"{step.name} cannot use its inputs: {error!r}") from error
