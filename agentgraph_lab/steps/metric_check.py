"""A step that reads the metrics of services, from a table or from Prometheus."""

from collections.abc import Callable
from datetime import datetime, timedelta

import pandas as pd

from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge.graph import query_text
from agentgraph_lab.knowledge.lists import as_list
from agentgraph_lab.knowledge.telemetry import Selection, Telemetry, find_telemetry
from agentgraph_lab.registry import gathered
from agentgraph_lab.sources.base import Result, Source
from agentgraph_lab.steps.base import Resources, StepType
from agentgraph_lab.steps.context import Context

_LISTS = ("services", "skip", "metrics")


def checks() -> dict[str, Callable[[Context, pd.DataFrame], pd.DataFrame]]:
    """Each takes the context and the samples, as `time, service, metric, value`."""
    return gathered("agentgraph_lab.steps", "CHECKS")


def telemetry_of(context: Context) -> Telemetry:
    found = context.once("telemetry", lambda: find_telemetry(context.schema))
    if found is None or not {"period", "baseline", "step"} <= context.goal.params.keys():
        raise InputError("A MetricCheck needs metrics of services, read by the reader `services`.")
    return found


def span_of(context: Context, key: str) -> tuple[datetime, datetime]:
    start, end = map(datetime.fromisoformat, context.goal.params[key])
    return start, end


def filters_of(context: Context) -> list[str]:
    rules = [rule.where for rule in context.table.rules]
    conditions = (*rules, context.goal.params.get("where"), *context.step.filters)
    return [condition for condition in conditions if condition]


class MetricCheck(StepType):
    """Its query gives the samples of both periods. Only what `uses` makes of them is stored."""

    may_find_nothing = True
    computes = True

    def parameters(self, uses: str | None) -> list[str]:
        return [*_LISTS, "exclude", "where"]

    def write(self, context: Context, source: Source) -> str:
        telemetry = telemetry_of(context)
        telemetry.load(lambda query: source.run(query_text(query, source)).frame)
        services, skip, metrics = (_names(context, key) for key in _LISTS)
        period, baseline = span_of(context, "period"), span_of(context, "baseline")
        step = context.goal.params["step"]
        selection = Selection(
            min(baseline[0], period[0] - timedelta(seconds=step)),
            max(baseline[1], period[1]),
            step,
            services,
            list(dict.fromkeys([*(skip or ()), *context.excluded])),
            metrics,
            filters_of(context),
        )
        return query_text(telemetry.query(selection), source)

    def reads(self, context: Context) -> list[str]:
        return []

    def run(self, context: Context, resources: Resources) -> Result:
        step, limits = context.step, resources.limits
        read = resources.read(step.query or "", limits.max_input_rows)
        if read.cut:
            raise QueryError(
                f"There are more than {limits.max_input_rows:,} samples. Shorten the `baseline`, "
                "name the `metrics`, or raise AGENTGRAPH_MAX_INPUT_ROWS."
            )
        try:
            samples = telemetry_of(context).samples(read.frame)
            frame = checks()[step.lead.uses or "changes"](context, samples)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise QueryError(f"{step.name} cannot use its samples: {error!r}") from error
        frame.attrs |= read.frame.attrs
        return resources.kept(frame)


def _names(context: Context, key: str) -> list[str] | None:
    given = context.step.params.get(key)
    return None if given is None else [str(name) for name in as_list(given)]
