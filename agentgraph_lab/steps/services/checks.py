"""What is read: the calls, the change log, and each service's metrics."""

from datetime import timedelta

import numpy as np
import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.services.changes import changes, on_grid
from agentgraph_lab.knowledge.graph import GraphQuery
from agentgraph_lab.knowledge.telemetry.companions import calls_query, changes_query
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.metric_check import span_of

# A change counts as evidence when it came no more than this before the period.
RECENT = timedelta(minutes=30)


def service_calls(context: Context) -> exp.Query:
    return calls_query(context.schema[context.goal.params["calls"]])


def service_nodes(context: Context) -> GraphQuery:
    return context.graph.nodes()


def service_edges(context: Context, edge_types: list[str] | None = None) -> GraphQuery:
    """Where some types of edge are named like calls, the others are taken for something else."""
    types = context.graph.model.types
    calls = [t for t in types if any(w in t.lower() for w in ("call", "depend", "invok", "use"))]
    return context.graph.edge_list(edge_types or calls or None)


def service_changes(context: Context) -> exp.Query:
    start, end = span_of(context, "period")
    return changes_query(context.schema[context.goal.params["deploys"]], start - RECENT, end)


def against_normal(context: Context, samples: pd.DataFrame) -> pd.DataFrame:
    """The most abnormal first."""
    periods = span_of(context, "period"), span_of(context, "baseline")
    found = changes(samples, *periods, context.goal.params["step"])
    return found.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def samples_on_grid(context: Context, samples: pd.DataFrame) -> pd.DataFrame:
    """As they were compared: one value a step, and counters as rates."""
    grid = on_grid(samples, span_of(context, "period")[0], context.goal.params["step"])
    rows, columns = np.nonzero(~np.isnan(grid.values))
    found = grid.series.iloc[rows].reset_index(drop=True)
    return found.assign(time=grid.times[columns], value=grid.values[rows, columns])
