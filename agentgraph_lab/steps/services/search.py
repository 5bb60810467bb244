"""What the steps so far have found."""

from functools import cached_property

import pandas as pd

from agentgraph_lab.analysis.services.calls import Calls
from agentgraph_lab.analysis.services.changes import COLUMNS
from agentgraph_lab.analysis.services.health import Health, Series, health_of
from agentgraph_lab.analysis.services.ranking import symptom_instead, symptom_of
from agentgraph_lab.analysis.services.spelling import respelt
from agentgraph_lab.chain import Step
from agentgraph_lab.knowledge.lists import as_list
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.metric_check import telemetry_of

NODES, GRAPH, CALLS, DEPLOYS = "graph_services", "graph_calls", "calls", "deploys"
SYMPTOM, OTHERS, SUSPECTS, SAMPLES = "symptom", "other_services", "suspects", "samples"


class Search:
    """Services that an edit or the goal leaves out are in none of it."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.alerting: str = context.goal.params["service"]
        steps = (*context.ancestors.values(), context.step)
        self.checks: list[Step] = [
            step for step in steps if (step.lead.type, step.lead.uses) == ("MetricCheck", "changes")
        ]

    @cached_property
    def calls(self) -> Calls:
        context, pairs = self.context, pd.DataFrame(columns=["caller", "callee"])
        if (listed := context.result(CALLS)) is not None:
            pairs = listed[["caller", "callee"]]
        elif (edges := context.result(GRAPH)) is not None:
            nodes = context.result(NODES)
            names = {} if nodes is None else dict(zip(nodes["id"], nodes["name"], strict=True))
            pairs = edges[["source", "target"]].map(lambda end: names.get(end, end))
        calls = Calls(map(tuple, pairs.dropna().astype(str).to_numpy()))
        return calls.spelt_as(telemetry_of(context).profiled_services).without(context.excluded)

    @cached_property
    def deploys(self) -> pd.DataFrame | None:
        if (log := self.context.result(DEPLOYS)) is None:
            return None
        own = respelt(set(log["service"].dropna()), telemetry_of(self.context).profiled_services)
        return log.assign(service=log["service"].replace(own))

    @cached_property
    def changes(self) -> pd.DataFrame:
        """The rows of all checks, each with the `step` that it is from."""
        frames = [
            step.frame.assign(step=step.id)
            for step in self.checks
            if step.usable and step.frame is not None
        ]
        found = pd.concat(frames) if frames else pd.DataFrame(columns=[*COLUMNS, "step"])
        found = found[~found["service"].isin(self.context.excluded)]
        return found.drop_duplicates(["service", "metric"]).reset_index(drop=True)

    @cached_property
    def health(self) -> dict[str, Health]:
        return health_of(self.changes)

    @cached_property
    def asked(self) -> Series | None:
        return symptom_of(self.health.get(self.alerting), self.context.goal.params.get("symptom"))

    @cached_property
    def metric(self) -> str | None:
        """That of the symptom which is traced: its name or its kind."""
        other = symptom_instead(self.health.get(self.alerting), self.asked)
        return other.metric if other else self.context.goal.params.get("symptom")

    @cached_property
    def symptom(self) -> Series | None:
        return symptom_of(self.health.get(self.alerting), self.metric)

    @property
    def checked(self) -> list[str]:
        """Also those that an edit took out of a check, which must not come back in a later one."""
        lists = [p.get("services") for s in self.checks for p in (s.lead.params, s.params)]
        return list(dict.fromkeys(name for names in lists for name in as_list(names)))
