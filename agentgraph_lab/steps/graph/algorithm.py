"""A step that computes on the whole edge list, which is held in memory and never stored."""

from collections.abc import Callable

import pandas as pd

from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge.graph import GraphQuery, query_text
from agentgraph_lab.knowledge.graph.model import properties_of
from agentgraph_lab.registry import gathered
from agentgraph_lab.sources.base import Result, Source
from agentgraph_lab.steps.base import Resources, StepType, keywords, taken_by
from agentgraph_lab.steps.context import Context

_PROJECTION = ("edge_types", "since", "until", "properties")
_NODES = "node_list"


def algorithms() -> dict[str, Callable[..., pd.DataFrame]]:
    """Each takes the context, the edge list, `node_list` if it wants one, and its parameters."""
    return gathered("agentgraph_lab.steps", "ALGORITHMS")


class GraphAlgorithm(StepType):
    """Its query is the projection."""

    may_find_nothing = True
    computes = True

    def parameters(self, uses: str | None) -> list[str]:
        own = [name for name in keywords(algorithms()[uses or ""])[1:] if name != _NODES]
        return list(dict.fromkeys(["exclude", "where", *_PROJECTION, *own]))

    def write(self, context: Context, source: Source) -> str:
        types, since, until, properties = map(context.step.params.get, _PROJECTION)
        graph, properties = context.graph, list(properties or ())
        if isinstance(weight := context.step.params.get("weighted"), str) and weight != "amount":
            if weight not in (known := properties_of(graph.model.typed(types or None))):
                has = ", ".join(["amount"] * any(e.has_amount for e in graph.model.edges) + known)
                raise InputError(f"The edges have no {weight!r}. They have: {has or 'nothing'}.")
            properties.append(weight)
        return query_text(graph.edge_list(types, since, until, properties), source)

    def run(self, context: Context, resources: Resources) -> Result:
        step, limits, graph = context.step, resources.limits, context.graph

        def read(query: GraphQuery) -> pd.DataFrame:
            result = resources.read(query_text(query, resources.source), limits.max_input_rows)
            if result.cut:
                raise QueryError(
                    f"The graph is over {limits.max_input_rows:,} rows. Narrow it by `edge_types`, "
                    "`since`, `until` or `where`, or raise AGENTGRAPH_MAX_INPUT_ROWS."
                )
            return graph.tidy(result.frame)

        algorithm = algorithms()[step.lead.uses or ""]
        params = taken_by(algorithm, step.params)
        if _NODES in keywords(algorithm):
            kinds = graph.model.typed(step.params.get("edge_types") or None)
            linked = {label for kind in kinds for label in (kind.source, kind.target)}
            labels = linked if step.params.get("edge_types") else None
            params[_NODES] = read(graph.nodes(labels=labels, properties=False))
        edges = read(step.query or "")
        try:
            frame = algorithm(context, edges, **params)
        except (ArithmeticError, InputError, LookupError, TypeError, ValueError) as error:
            raise QueryError(f"{step.name} cannot use its inputs: {error!r}") from error
        return resources.kept(frame)
