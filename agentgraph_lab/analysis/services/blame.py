"""Passes the blame for a symptom down the call graph, to where nothing further explains it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from agentgraph_lab.analysis.services.calls import Calls, callers_first
from agentgraph_lab.analysis.services.health import Health, Series

# Callees that account for this much of a caller's change take all of its blame.
EXPLAINS = 0.6
# A caller is witness to a delay when this much of its slowness is unexplained.
WITNESS = 0.25
# With less of its move within the period, a caller's onset is not seen, and tells nothing.
FRESH = 1 / 3


@dataclass(frozen=True)
class Blame:
    """`kept` is what stays with a service. `delayed` is for the way to it, with who saw that.

    `victims` owe most of their symptom to what they call.
    """

    symptoms: dict[str, Series]
    kept: dict[str, float]
    delayed: dict[str, tuple[float, Series]]
    victims: set[str]


def spread_blame(
    health: Mapping[str, Health],
    calls: Calls,
    seeds: Mapping[str, float],
    kind: str,
    like: str | None,
) -> Blame:
    """`seeds` is the blame that each service starts with, for a symptom of this kind."""
    symptoms = {n: s for n, h in health.items() if (s := h.symptom(kind, like))}
    # What cannot be seen may be why its caller is slow.
    incomplete = calls.incomplete | {pair[0] for pair in calls.pairs if pair[1] not in health}
    calls = calls.through(lambda name: name in symptoms or bool(_strain(health, name)))
    shares = {name: _shares(name, health, symptoms, calls) for name in symptoms}
    order = callers_first(sorted(seeds, key=lambda name: -seeds[name]), shares)
    place = {name: index for index, name in enumerate(order)}
    kept: dict[str, float] = defaultdict(float, seeds)
    unexplained, victims = {}, set()
    for name in order:
        onward = {c: share for c, share in shares.get(name, {}).items() if place[c] > place[name]}
        passed = min(sum(onward.values()) / EXPLAINS, 1)
        # Squared, so that the main contributor is not outvoted by many small ones.
        total = sum(share**2 for share in onward.values())
        for callee, share in onward.items():
            kept[callee] += kept[name] * passed * share**2 / total
        kept[name] *= 1 - passed
        victims |= {name} if passed > 0.5 else set()
        if name in symptoms and not health[name].strain and name not in incomplete:
            unexplained[name] = _slowness(symptoms[name]) * (1 - passed)
    before = dict(kept)
    delayed = _delays(health, symptoms, calls, unexplained, kept) if kind == "latency" else {}
    victims |= {name for name, blame in before.items() if kept[name] < blame / 2}
    return Blame(symptoms, dict(kept), delayed, victims)


def _strain(health: Mapping[str, Health], name: str) -> Series | None:
    return health[name].strain if name in health else None


def _shares(
    name: str, health: Mapping[str, Health], symptoms: Mapping[str, Series], calls: Calls
) -> dict[str, float]:
    """How much of a caller's change each callee can account for."""
    own, shares = symptoms[name], {}
    if own.harm <= 0 or health[name].strain:
        return {}
    for callee in calls.callees.get(name, ()):
        theirs = symptoms.get(callee)
        share = 0.0
        if theirs and theirs.harm > 0:
            share = theirs.harm * theirs.means.seconds / (own.harm * own.means.seconds)
            if name in calls.callees.get(callee, ()) and share < 1:
                continue
            if own.means.kind == "latency" or own.means.share:
                share *= _calls_a_request(health[name], health[callee])
            # What was so before the caller moved did not move it.
            in_time = min(theirs.fresh / own.fresh, 1) if own.fresh >= FRESH else 1
            share = min(share, 2) * theirs.belief * in_time
        if health[callee].strain:
            share = max(share, EXPLAINS / 2)
        if share > 0:
            shares[callee] = share
    return shares


def _calls_a_request(caller: Health, callee: Health) -> float:
    theirs, own = callee.requests, caller.requests
    return theirs / own if own and theirs is not None else 1


def _delays(
    health: Mapping[str, Health],
    symptoms: Mapping[str, Series],
    calls: Calls,
    unexplained: Mapping[str, float],
    kept: dict[str, float],
) -> dict[str, tuple[float, Series]]:
    """A delay in the network slows all who call a service, while the service itself sees nothing.

    One slow caller could as well be slow itself, unless it is seen to wait for its calls.
    The blame that moves is taken out of `kept`.
    """
    slow = {name: part for name, part in unexplained.items() if part >= WITNESS}
    fits: dict[str, float] = {}
    for callee in {c for name in slow for c in calls.callees.get(name, ())} - slow.keys():
        fit, callers = -1.0, [name for name in calls.callers[callee] if name in symptoms]
        witness = max(callers, key=lambda name: slow.get(name, 0))
        own = symptoms.get(callee)
        if own and own.unusual and own.harm > symptoms[witness].harm / 2:
            continue
        for name in callers:
            slowness, waiting = _slowness(symptoms[name]), health[name].waiting
            if name in slow:
                fit += slow[name] * (1 + (waiting.belief if waiting else 0))
            else:
                # One that has not slowed speaks against it, as far as it is busy too.
                part = min(_calls_a_request(health[witness], health[name]), 1)
                fit += part * (1.5 * slowness - 1)
        if fit > 0 and health[callee].requests != 0:
            fits[callee] = fit
    delayed: dict[str, tuple[float, Series]] = {}
    for name in sorted(slow, key=lambda name: -slow[name]):
        if suspects := [callee for callee in calls.callees.get(name, ()) if callee in fits]:
            # Of those that fit alike, the busiest has the most calls to delay.
            busy = {c: min(_calls_a_request(health[name], health[c]), 5) for c in suspects}
            weights = {c: fits[c] ** 2 * (busy[c] + 0.01) for c in suspects}
            moved = kept[name] * min(1.5 * max(fits[c] for c in suspects), 0.9)
            kept[name] -= moved
            for callee, weight in weights.items():
                so_far, seen = delayed.get(callee, (0, health[name].waiting or symptoms[name]))
                delayed[callee] = (so_far + moved * weight / sum(weights.values()), seen)
    return delayed


def _slowness(latency: Series) -> float:
    """1 for a latency that has surely doubled."""
    return latency.belief * min(2 * latency.growth, 1)
