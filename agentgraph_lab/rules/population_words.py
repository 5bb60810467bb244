"""What the rules of `compare` and `drivers` word alike."""

from collections.abc import Iterable

from agentgraph_lab.chain import Assessment, Finding, Lead, Sentence, Step, Style, caveat, say
from agentgraph_lab.knowledge.measuring.population import Population
from agentgraph_lab.steps import Context


def styles(population: Population, values: Iterable[float]) -> tuple[Style, Style]:
    """For the metric's values, and for differences between them."""
    fractions = population.is_percentage and not any(abs(value) > 1 for value in values)
    return ("percent", "points") if fractions else ("number", "number")


def next_step(context: Context, name: str, step_type: str) -> Lead:
    """Its template or statistic, its rule and its messages go by the same name."""
    family, labels = _FAMILIES[name], context.goal.labels
    title, why = (say(f"{family}.{name}.{part}", **labels) for part in ("title", "why"))
    return Lead(name, step_type, title, why, f"{family}_{name}", f"{family}_{name}")


def nothing_to_go_on(context: Context, reason: Sentence) -> Assessment:
    steps = (context.step.id,)
    note = Finding(
        "caveat", "fact", {"fault": "no rows"}, "no rows", reason, steps, prose=(reason,)
    )
    return Assessment(
        reason, non_empty=False, proximity=0, outcome="unanswerable", findings=(note,)
    )


_FAMILIES = {
    **dict.fromkeys(("bounds", "difference", "mix", "like_for_like"), "compare"),
    **dict.fromkeys(("ranking", "pairs", "held_fixed"), "drivers"),
}
STEP_NAMES = frozenset(_FAMILIES)


def banded(factors: tuple[str, ...], step: Step) -> Finding:
    return caveat("held fixed in bands", say("compare.banded", factors=factors), step.id)
