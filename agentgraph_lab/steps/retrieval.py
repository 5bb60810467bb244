"""The step that shows what was retrieved for a question."""

from collections.abc import Mapping

from agentgraph_lab.errors import QueryError
from agentgraph_lab.sources.base import Result
from agentgraph_lab.steps.base import Resources, StepType
from agentgraph_lab.steps.context import Context


class Retrieval(StepType):
    """The planner searches before it plans, so this step has its result from the start."""

    def parameters(self, uses: str | None) -> list[str]:
        return []

    def run(self, context: Context, resources: Resources) -> Result:
        if context.step.frame is None:
            raise QueryError("Only the planner can make a step of the type Retrieval.")
        return Result(context.frame.copy())

    def code(self, context: Context, variable: str, relations: Mapping[str, str]) -> str:
        return f"{context.step.name} = {variable}[{context.step.name!r}]"
