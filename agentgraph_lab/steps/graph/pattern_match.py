"""A step whose query is written by a template, through the graph interface."""

from collections.abc import Callable, Mapping

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph import GraphQuery, query_text
from agentgraph_lab.registry import gathered
from agentgraph_lab.sources.base import Result, Source
from agentgraph_lab.steps.base import Resources, StepType, keywords, taken_by
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.sql_query import query_code


def matches() -> dict[str, Callable[..., GraphQuery]]:
    return gathered("agentgraph_lab.steps", "MATCHES")


class PatternMatch(StepType):
    may_find_nothing = True

    def parameters(self, uses: str | None) -> list[str]:
        return ["exclude", "where", *keywords(matches()[uses or ""])]

    def write(self, context: Context, source: Source) -> str:
        step = context.step
        template = matches()[step.lead.uses or ""]
        try:
            return query_text(template(context, **taken_by(template, step.params)), source)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            # An edit can hand a template anything.
            raise InputError(f"{step.name} cannot use its parameters: {error!r}") from error

    def reads(self, context: Context) -> list[str]:
        return []

    def run(self, context: Context, resources: Resources) -> Result:
        result = resources.read(context.step.query or "", resources.limits.max_rows)
        return Result(context.graph.tidy(result.frame), result.cut)

    def code(self, context: Context, variable: str, relations: Mapping[str, str]) -> str:
        return query_code(context.step, variable, relations)
