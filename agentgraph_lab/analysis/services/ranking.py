"""The services in order of suspicion, each with its telling metric and likely kind of fault."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from agentgraph_lab.analysis.services.blame import spread_blame
from agentgraph_lab.analysis.services.calls import Calls, path_to
from agentgraph_lab.analysis.services.changes import SUSPICIOUS
from agentgraph_lab.analysis.services.health import Health, Series, clearest, health_of
from agentgraph_lab.analysis.services.kinds import SYMPTOMS, meaning

# The weight of each kind of evidence. A confirmed symptom of the alerting service has 1.
STRAINED = 0.9
ELSEWHERE = 0.25
RESTART = 0.3
FAINT = 1e-4
# Factors: for a service that the alerting one does not depend on, and for one just changed.
UNRELATED = 0.1
CHANGED = 1.5
# A cause has this much weight, and this many times that of the next.
ENOUGH = 0.6
LEAD = 1.5


@dataclass(frozen=True)
class Suspect:
    """`telling` may be a caller's series. `path` runs from the alerting service to this one."""

    service: str
    weight: float
    fault: str
    telling: Series
    path: tuple[str, ...] = ()
    is_cause: bool = False


def symptom_of(health: Health | None, metric: str | None) -> Series | None:
    """The series asked about. `metric` is its name or its kind; with none, the clearest."""
    if health is None:
        return None
    named = [series for series in health.series if series.metric == metric]
    kinds = [metric] if metric else SYMPTOMS
    found = clearest(named or health.of(*kinds))
    return found if metric or (found and found.unusual) else health.strain or found


def symptom_instead(health: Health | None, asked: Series | None) -> Series | None:
    """People say "timing out" of a slow service, and "slow" of one that fails."""
    if not (health and asked and asked.verdict == "normal" and asked.means.kind in SYMPTOMS):
        return None
    if any(series.unusual for series in health.of(asked.means.kind)):
        return None
    return clearest(series for series in health.of(*SYMPTOMS) if series.unusual)


def rank(
    changes: pd.DataFrame,
    calls: Calls,
    alerting: str | None,
    metric: str | None = None,
    changed: Collection[str] = (),
) -> list[Suspect]:
    """`changed` are the services that were deployed, or otherwise changed, just before."""
    health = health_of(changes)
    symptom = symptom_of(health.get(alerting or ""), metric)
    related = calls.routes(alerting) if alerting and calls.pairs else dict.fromkeys(health, "")
    clues: dict[str, list[Suspect]] = defaultdict(list)
    for clue in _clues(health, calls, symptom, metric, related):
        clues[clue.service].append(clue)
    suspects = []
    for name, found in clues.items():
        best = max(found, key=lambda clue: (clue.telling is health[name].strain, clue.weight))
        if any(clue.fault == "victim" and clue.telling is best.telling for clue in found):
            best = replace(best, fault="victim")
        weight = sum(clue.weight for clue in found) * (CHANGED if name in changed else 1)
        suspects.append(replace(best, weight=weight))
    suspects = sorted((s for s in suspects if s.weight > 0), key=lambda s: (-s.weight, s.service))
    if suspects and _is_cause(suspects, health, symptom, changed, calls):
        suspects[0] = replace(suspects[0], is_cause=suspects[0].service in related)
    if suspects and symptom and symptom.unusual and suspects[0].service in related:
        suspects = _behind_the_first(suspects, health, calls)
    if not alerting:
        return suspects
    ill = calls.routes(alerting, lambda name: name not in health or health[name].suspicious)
    anyhow = calls.routes(alerting)
    return [
        replace(s, path=tuple(path_to(s.service, ill) or path_to(s.service, anyhow)))
        for s in suspects
    ]


def _behind_the_first(
    suspects: list[Suspect], health: Mapping[str, Health], calls: Calls
) -> list[Suspect]:
    """A service that is down has no metrics to blame, so the blame stops at its caller."""
    first = suspects[0]
    if first.fault not in (*SYMPTOMS, "waiting", "network") or not first.telling.unusual:
        return suspects
    caller = first.telling.service
    down = [c for c in calls.callees.get(caller, ()) if c in health and health[c].silent]
    if not down:
        return suspects
    is_cause = len(down) == 1 and first.weight >= ENOUGH
    silent = [Suspect(name, first.weight, "silent", first.telling, (), is_cause) for name in down]
    rest = (replace(s, is_cause=False) for s in suspects if s.service not in down)
    victims = {name for service in down for name in calls.callers[service]}
    return silent + [
        replace(s, fault="victim") if s.service in victims and not health[s.service].strain else s
        for s in rest
    ]


def _clues(
    health: Mapping[str, Health],
    calls: Calls,
    symptom: Series | None,
    metric: str | None,
    related: Collection[str],
) -> Iterator[Suspect]:
    def bearing(name: str) -> float:
        return 1 if name in related else UNRELATED

    asked = (symptom.means.kind if symptom else meaning(metric).kind) if metric else None
    for kind in [asked] if asked in SYMPTOMS else SYMPTOMS:
        own = symptom if symptom and symptom.means.kind == kind else None
        like = own.metric if own and metric == own.metric else _plainest(health, kind, own)
        seeds = {}
        for name, state in health.items():
            if (series := state.symptom(kind, like)) and series.belief:
                size = series.growth if kind == "latency" else 1
                # With no calls to follow, the services can only be compared.
                weight = ELSEWHERE if calls.pairs else 1
                seeds[name] = weight * series.belief**2 * size * series.fresh * bearing(name)
        if own and calls.pairs:
            # What was asked about is followed even if it is slight.
            seeds[own.service] = max(own.belief**2, 2 * ELSEWHERE * bool(metric))
        blame = spread_blame(health, calls, seeds, kind, like)
        for name, weight in blame.kept.items():
            if telling := health[name].strain or blame.symptoms.get(name):
                fault = "victim" if name in blame.victims else _fault(health[name], telling)
                yield Suspect(name, weight, fault, telling)
        for name, (weight, seen) in blame.delayed.items():
            yield Suspect(name, weight, "network", seen)
    for name, state in health.items():
        if state.strain:
            yield Suspect(name, STRAINED * bearing(name), _fault(state, state.strain), state.strain)
        if state.restart:
            yield Suspect(name, RESTART * bearing(name), "restart", state.restart)
        if (telling := state.telling) and telling.score > 0:
            weight = FAINT * min(telling.score, 10) * bearing(name)
            yield Suspect(name, weight, _fault(state, telling), telling)


def _plainest(health: Mapping[str, Health], kind: str, own: Series | None) -> str | None:
    """One metric to compare all services by: a mean or a low percentile is the least erratic."""
    names = {s.metric for state in health.values() for s in state.of(kind)}
    if own and own.unusual:
        names = {s.metric for s in health[own.service].of(kind) if s.unusual}
    return min(names, key=lambda name: (meaning(name).tail, name), default=None)


def _fault(state: Health, telling: Series) -> str:
    if state.strain:
        return "load" if state.surge else telling.means.kind
    if telling.means.kind not in SYMPTOMS:
        return "other"
    waiting = state.waiting
    is_waiting = telling.means.kind == "latency" and waiting and waiting.unusual
    return "waiting" if is_waiting else telling.means.kind


def _is_cause(
    suspects: list[Suspect],
    health: Mapping[str, Health],
    symptom: Series | None,
    changed: Collection[str],
    calls: Calls,
) -> bool:
    first = suspects[0]
    if first.weight < max(ENOUGH, LEAD * suspects[1].weight if suspects[1:] else 0):
        return False
    if health[first.service].strain:
        return symptom is None or symptom.score >= SUSPICIOUS
    if not (first.telling.unusual and (symptom is None or symptom.unusual)):
        return False
    if first.fault in ("victim", "waiting"):
        return False
    # Leaving out a service does not make its caller guilty.
    if first.service in calls.incomplete and first.service not in changed:
        return False
    # That the alerting service is slow is the question, and no answer.
    is_alerting = symptom is not None and first.service == symptom.service
    return first.service in changed or (bool(calls.pairs) and not is_alerting)
