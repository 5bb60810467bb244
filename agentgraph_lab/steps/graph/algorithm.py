"""A step that computes on the whole edge list, which is held in memory and never stored."""

from collections.abc import Callable, Mapping

import pandas as pd

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.graph import query_text
from agentgraph_lab.registry import gathered
from agentgraph_lab.sources.base import Result, Source
from agentgraph_lab.steps.base import Resources, StepType, keywords
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.statistic import Statistic

_PROJECTION = ("edge_types", "since", "until", "properties")


def algorithms() -> dict[str, Callable[..., pd.DataFrame]]:
    """Each takes the context, the edge list and its own parameters."""
    return gathered("agentgraph_lab.steps", "ALGORITHMS")


class GraphAlgorithm(StepType):
    """Its query is the projection."""

    may_find_nothing = True
    computes = True

    def parameters(self, uses: str | None) -> list[str]:
        own = keywords(algorithms()[uses or ""])[1:]
        return list(dict.fromkeys(["exclude", "where", *_PROJECTION, *own]))

    def write(self, context: Context, source: Source) -> str:
        types, since, until, properties = map(context.step.params.get, _PROJECTION)
        return query_text(context.graph.edge_list(types, since, until, properties or ()), source)

    def run(self, context: Context, resources: Resources) -> Result:
        step, limits = context.step, resources.limits
        edges = resources.source.run(
            step.query or "",
            max_rows=limits.max_edges,
            seconds=limits.query_seconds,
            cancel=resources.cancel,
        )
        if edges.cut:
            raise QueryError(
                f"The graph has more than {limits.max_edges:,} edges. Narrow it by `edge_types`, "
                "`since`, `until` or `where`, or raise AGENTGRAPH_MAX_EDGES."
            )
        algorithm = algorithms()[step.lead.uses or ""]
        params = {name: value for name, value in step.params.items() if name in keywords(algorithm)}
        try:
            frame = algorithm(context, context.graph.tidy(edges.frame), **params)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise QueryError(f"{step.name} cannot use its inputs: {error!r}") from error
        return Result(frame.head(limits.max_rows), cut=len(frame) > limits.max_rows)

    def code(self, context: Context, variable: str, relations: Mapping[str, str]) -> str:
        return Statistic().code(context, variable, relations)
