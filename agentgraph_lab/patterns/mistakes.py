"""What can be wrong with a workspace's patterns, beyond their shape."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from agentgraph_lab.chain.pattern import Pattern, PatternStep
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.questions import READERS
from agentgraph_lab.knowledge.workspace.checks import Mistakes, unknown
from agentgraph_lab.knowledge.workspace.document import Place
from agentgraph_lab.patterns.library import library
from agentgraph_lab.rules import RULES, STEP_NAMES
from agentgraph_lab.steps import STEP_TYPES
from agentgraph_lab.steps.graph.algorithm import algorithms
from agentgraph_lab.steps.graph.pattern_match import matches
from agentgraph_lab.steps.sql_query import templates
from agentgraph_lab.steps.statistic import statistics

# The types of step that must name a function in `uses`.
_FUNCTIONS: dict[str, tuple[str, Callable[[], Iterable[str]]]] = {
    "Statistic": ("statistic", statistics),
    "Aggregate": ("statistic", statistics),
    "PatternMatch": ("graph template", matches),
    "GraphAlgorithm": ("algorithm", algorithms),
}


def pattern_mistakes(domain: Domain) -> Mistakes:
    for number, pattern in enumerate(domain.patterns):
        place, before = ("analysis_patterns", number), domain.patterns[:number]
        known = library(replace(domain, patterns=before))
        if pattern.name in [other.name for other in before]:
            yield (*place, "name"), f"Two patterns are called {pattern.name}. Rename one."
        if pattern.extends and pattern.extends not in known:
            yield from unknown((*place, "extends"), "earlier pattern", pattern.extends, list(known))
            return
        yield from _pattern(place, pattern, known.get(pattern.extends or ""))


def _pattern(place: Place, pattern: Pattern, base: Pattern | None) -> Mistakes:
    if pattern.reader:
        yield from unknown((*place, "reader"), "reader", pattern.reader, list(READERS))
    if base is None and not pattern.steps:
        yield place, "A pattern needs `extends` or `steps`. Add one."
    # A step may also follow one that a rule of the extended pattern proposes.
    earlier = [*(step.name for step in base.steps), *sorted(STEP_NAMES)] if base else []
    for number, step in enumerate(pattern.steps):
        yield from _step((*place, "steps", number), step, earlier)
        earlier.append(step.name)


def _step(place: Place, step: PatternStep, earlier: list[str]) -> Mistakes:
    yield from unknown((*place, "type"), "step type", step.type, list(STEP_TYPES))
    if step.rule:
        yield from unknown((*place, "rule"), "rule", step.rule, list(RULES))
    for name in step.after:
        yield from unknown((*place, "after"), "earlier step", name, earlier)
    if step.type in _FUNCTIONS:
        kind, known = _FUNCTIONS[step.type]
        yield from unknown((*place, "uses"), kind, step.uses or "", list(known()))
    elif step.type == "SqlQuery" and step.uses:
        yield from unknown((*place, "uses"), "query template", step.uses, list(templates()))
    elif step.type in ("SqlQuery", "CypherQuery") and "query" not in step.params:
        yield place, "This step has no query. Add `uses`, or `query` under `params`."


WORKSPACE_CHECKS = {"patterns": pattern_mistakes}
