"""The graph algorithms that a model may plan, and the parameters that each takes."""

import inspect
from typing import Any

from agentgraph_lab.agents.run import Run
from agentgraph_lab.errors import InputError
from agentgraph_lab.llm.replies import Unreadable
from agentgraph_lab.steps.graph.general import ALGORITHMS


def algorithm_rules(run: Run) -> list[str]:
    """Nothing, for data that is no graph."""
    if (graph := run.graph()) is None:
        return []
    offered = "".join(
        f"\n  {key}({', '.join(_own_parameters(key))}): {function.__doc__}"
        for key, function in ALGORITHMS.items()
    )
    return [
        '- "algorithm", on the data as a graph, with "params". A node is given by its id or name, '
        'and "direction" is "out", "in" or "both". Each also takes "edge_types", a list of some of '
        f"{', '.join(graph.model.types)}. One of:{offered}"
    ]


def algorithm_params(run: Run, step: str, algorithm: str, given: dict[str, Any]) -> dict[str, Any]:
    if (graph := run.graph()) is None or algorithm not in ALGORITHMS:
        raise Unreadable(f"Step {step} has an algorithm that is not listed.")
    own = _own_parameters(algorithm)
    needed = [key for key, known in own.items() if known.default is known.empty]
    params = {key: value for key, value in given.items() if value not in (None, "", [])}
    if params.keys() - {*own, "edge_types"} or needed - params.keys():
        must = f", and needs {', '.join(needed)}" if needed else ""
        raise Unreadable(f"Step {step} takes only {', '.join([*own, 'edge_types'])}{must}.")
    try:
        graph.model.typed(params.get("edge_types"))
        graph.model.labelled(params.get("labels"))
    except (InputError, TypeError) as error:
        raise Unreadable(f"Step {step}: {error}") from None
    return params


def _own_parameters(algorithm: str) -> dict[str, inspect.Parameter]:
    """Those after the context, the edges and the nodes."""
    return dict(list(inspect.signature(ALGORITHMS[algorithm]).parameters.items())[3:])
