"""The trace as it stands after a step, worked out from the results up to that step."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Any

import pandas as pd

from agentgraph_lab.analysis.incidents.across_hosts import entered_from
from agentgraph_lab.analysis.incidents.log import (
    Log,
    Look,
    Process,
    Reading,
    read_edges,
    read_processes,
)
from agentgraph_lab.analysis.incidents.seeds import behind
from agentgraph_lab.analysis.incidents.signs import (
    Sign,
    Verdict,
    routine_commands,
    signs_of,
    verdict_on,
)
from agentgraph_lab.analysis.incidents.trace import Cluster, Trace
from agentgraph_lab.chain import Step
from agentgraph_lab.knowledge.graph import Visit
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.incident.queries import in_scope, opening_frontier

START, CONTACTS, SUSPECTS, PREVALENCE = "start", "contacts", "suspects", "prevalence"
MOST_SEEDS = 100
_CONTACTS = (
    *("CONNECTED", "RESOLVED", "REACHED", "SERVED_BY"),
    *("WROTE", "RAN_FROM", "NAMED", "LOADED"),
)
_VERDICTS = ("incident", "doubtful", "usual")


@dataclass(frozen=True)
class Judged:
    cluster: Cluster
    signs: list[Sign]
    verdict: Verdict


class Case:
    def __init__(self, context: Context, steps: list[Step]) -> None:
        self._context = context
        self.opening = next(s for s in steps if s.name in (START, CONTACTS, SUSPECTS))
        self.rounds = [step for step in steps if step.lead.uses == "incident_round"]
        self._prevalence = next((step for step in steps if step.name == PREVALENCE), None)
        readings = [self._reading(step) for step in (self.opening, *self.rounds)]
        self.log = Log(readings, [*context.excluded, *self._taken_off()])
        looks = readings[0].edges
        self.contacts = [edge for look in looks for edge in self.log.at(look, *_CONTACTS)]
        self.seeds = self._seeds(readings[0])
        self.trace = Trace(self.log, self.seeds[:MOST_SEEDS])

    @cached_property
    def judged(self) -> list[Judged]:
        """The gravest first."""
        listed = self._reading(self._prevalence).processes if self._prevalence else {}
        routine = routine_commands(listed.values())
        found = []
        for cluster in self.trace.clusters():
            signs = signs_of(self.log, cluster, routine)
            found.append(Judged(cluster, signs, verdict_on(signs)))
        return sorted(found, key=lambda j: (_VERDICTS.index(j.verdict), -len(j.cluster.members)))

    @property
    def reported(self) -> list[Judged]:
        """What is unusual or, failing that, all that was traced."""
        return [one for one in self.judged if one.verdict != "usual"] or self.judged

    def frontier(self) -> list[Look]:
        """What the pivots, the signs and the account of the origin have yet to read."""
        for one in self.judged:
            origin = one.cluster.origin
            if one.verdict != "usual" and not origin.since:
                entered_from(self.log, origin.process)
        return self.log.frontier()

    def _reading(self, step: Step) -> Reading:
        assert step.frame is not None
        opens = step.name == CONTACTS
        visits = opening_frontier(self._context.goal) if opens else step.params.get("frontier")
        if visits is None:
            frame = step.frame.head(MOST_SEEDS + 1) if step.name == SUSPECTS else step.frame
            return self._context.once(("incident", step.result_key), partial(read_processes, frame))
        read = partial(read_edges, step.frame, list(map(look_of, visits)))
        return self._context.once(("incident", step.result_key), read)

    def _taken_off(self) -> list[str]:
        """The nodes that an edit took off a round's frontier."""
        return [
            node
            for step in self.rounds
            for node in {visit["id"] for visit in step.lead.params["frontier"]}
            - {visit["id"] for visit in step.params["frontier"]}
        ]

    def _seeds(self, opening: Reading) -> list[Process]:
        if self.opening.name != CONTACTS:
            return list(opening.processes.values())
        found = {one.id: one for edge in self.contacts for one in behind(self.log, edge)}
        return [process for process in found.values() if in_scope(self._context.goal, process)]


def case_at(context: Context, step: Step | None = None) -> Case:
    """With `step`, an ancestor, as it stood then but for what has since been left out."""
    steps = [s for s in (*context.ancestors.values(), context.step) if s.frame is not None]
    steps = [s for s in steps if s.lead.type != "Statistic" and not s.cut]
    if step:
        steps = steps[: [s.id for s in steps].index(step.id) + 1]
    key = ("incident case", *(s.result_key for s in steps), *context.excluded)
    return context.once(key, lambda: Case(context, steps))


def look_of(visit: Mapping[str, Any]) -> Look:
    def moment(key: str) -> datetime | None:
        return pd.Timestamp(visit[key]).to_pydatetime() if visit.get(key) else None

    direction = visit.get("direction", "both")
    return Look(visit["label"], visit["id"], direction, moment("since"), moment("until"))


def visit_of(look: Look) -> Visit:
    visit: Visit = {"label": look.label, "id": look.id, "direction": look.direction}
    if look.since:
        visit["since"] = look.since.isoformat(" ")
    if look.until:
        visit["until"] = look.until.isoformat(" ")
    return visit
