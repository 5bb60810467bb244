"""The next steps of a trace: a round of checks, or else its end."""

import re
from collections.abc import Iterable
from dataclasses import replace

from agentgraph_lab.chain import Assessment, Lead, say
from agentgraph_lab.rules.causal.wording import label, place
from agentgraph_lab.steps.causal.hops import Hop
from agentgraph_lab.steps.causal.tables import leading_roots
from agentgraph_lab.steps.causal.trail import Trail

PATHS = "paths"
# With the steps that end it, a trace stays within the default limit of 30.
MOST_STEPS = 25
# In a wider round, the metrics of one table share a query.
WIDE_ROUND = 4


def onward(judged: Assessment, trail: Trail) -> Assessment:
    """Call it from a step that has every check so far among its ancestors."""
    return replace(judged, leads=_next(trail))


def _next(trail: Trail) -> tuple[Lead, ...]:
    context = trail.context
    taken = {*context.ancestors, context.step.name}
    unchecked = [hop for hop in trail.hops if hop.verdict == "unchecked"]
    groups = _grouped(unchecked, "where" in context.goal.params)
    groups = groups[: max(MOST_STEPS - len(taken) - 1, 0)]
    if not groups:
        return _ending(trail, taken)
    checks = [_check(group, taken) for group in groups]
    # A lone check sees the whole trail, so it needs no step to join it with others.
    if len(checks) == 1:
        return (replace(checks[0], rule="causal_lone_check"),)
    return (*checks, round_lead(taken, *(check.name for check in checks)))


def round_lead(earlier: Iterable[str], *checks: str) -> Lead:
    """The step that joins the checks of the round which follows the `earlier` steps."""
    title, why = say("causal.round.title"), say("causal.round.why")
    name = f"round_{1 + sum(name.startswith('round_') for name in earlier)}"
    return Lead(name, "Aggregate", title, why, "causal_hops", "causal_round", after=checks)


def _grouped(hops: list[Hop], filtered: bool) -> list[list[Hop]]:
    """The hops that each query serves, those behind the clearest effects first."""
    hops = sorted(hops, key=lambda hop: -hop.effect.score if hop.effect and hop.effect.edge else 0)
    wide = len({(hop.metric, str(hop.within)) for hop in hops}) > WIDE_ROUND
    groups: dict[tuple[object, ...], list[Hop]] = {}
    for hop in hops:
        assert hop.gauge is not None
        rows = (hop.gauge.table.name, hop.gauge.time, str(hop.within))
        # The question's filter may not hold for a share of rows, which then needs its own query.
        alone = hop.gauge.measure.binary and filtered
        groups.setdefault((*rows, (wide and not alone) or hop.metric), []).append(hop)
    return list(groups.values())


def _check(hops: list[Hop], taken: set[str]) -> Lead:
    first, metrics = hops[0], list(dict.fromkeys(hop.metric for hop in hops))
    assert first.gauge is not None
    effects = [hop.effect for hop in hops if hop.effect and hop.effect.step]
    names = _labels(hops)
    title = say("causal.check.title", metrics=names)
    if len(metrics) > 2:
        title = say("causal.check.title.many", table=first.gauge.table.name)
    why = say(
        "causal.check.why",
        metrics=names,
        effects=_labels(effects),
        place=place(first, first.within),
    )
    return Lead(
        _unused(f"check_{metrics[0] if len(metrics) == 1 else first.gauge.table.name}", taken),
        "SqlQuery",
        title,
        why,
        "causal_check",
        "causal_check",
        {"metrics": metrics, "within": first.within},
        tuple(dict.fromkeys(effect.step.name for effect in effects if effect.step)),
        table=first.gauge.table.name,
    )


def _ending(trail: Trail, taken: set[str]) -> tuple[Lead, ...]:
    """A root that was seen only where its effect is gets a look at all of its table first."""
    looks = [
        Lead(
            _unused(f"narrow_{root.metric}", taken),
            "SqlQuery",
            say("causal.entity.title", metric=label(root)),
            say("causal.entity.why", metric=label(root)),
            "causal_check",
            "causal_entity",
            {"metrics": [root.metric], "within": {}},
            table=root.gauge.table.name,
        )
        for root in leading_roots(trail)
        if root.gauge and root.within and trail.check_of(root.metric, {}) is None
    ]
    return (*looks, _paths(looks))


def _paths(after: Iterable[Lead]) -> Lead:
    title, why = say("causal.paths.title"), say("causal.paths.why")
    names = tuple(lead.name for lead in after)
    return Lead(PATHS, "Aggregate", title, why, "causal_paths", "causal_paths", after=names)


def _labels(hops: Iterable[Hop]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(label, hops)))


def _unused(name: str, taken: set[str]) -> str:
    """A name that a query can use, which is then taken."""
    name = re.sub(r"\W+", "_", name.lower())
    options = (name if count == 1 else f"{name}_{count}" for count in range(1, len(taken) + 2))
    chosen = next(option for option in options if option not in taken)
    taken.add(chosen)
    return chosen
