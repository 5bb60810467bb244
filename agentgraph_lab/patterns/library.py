"""The built-in patterns, and those of a workspace."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.reading.params import KEYS
from agentgraph_lab.patterns.filling import DERIVED, names_in
from agentgraph_lab.patterns.one_query import one_query


@cache
def built_in() -> dict[str, Pattern]:
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    patterns = [msgspec.yaml.decode(file.read_bytes(), type=Pattern) for file in files]
    return {pattern.name: pattern for pattern in patterns}


def library(domain: Domain) -> dict[str, Pattern]:
    """By name, each with what it extends filled in."""
    patterns = dict(built_in())
    for own in domain.patterns:
        base = _named(own.extends, patterns) if own.extends else None
        patterns[own.name] = own if base is None else _extended(base, own)
    return patterns


def find_pattern(name: str, domain: Domain) -> Pattern:
    return one_query(name) or _named(name, library(domain))


def own_parameters(pattern: Pattern) -> list[str]:
    """Those that its steps use and that its reader does not know."""
    base = [other for other in built_in().values() if other.reader == pattern.reader]
    known = {*KEYS, *DERIVED, *(name for other in base for name in other.parameters)}
    steps = [step for step in pattern.steps if not any(step in other.steps for other in base)]
    params = [step.params for step in steps] + [edit.params for edit in pattern.edits]
    used = [name for part in params for name in sorted(names_in(part))]
    return [name for name in dict.fromkeys((*pattern.parameters, *used)) if name not in known]


def _named(name: str, patterns: dict[str, Pattern]) -> Pattern:
    if name not in patterns:
        raise InputError(f"There is no pattern {name!r}. Choose from: {', '.join(patterns)}.")
    return patterns[name]


def _extended(base: Pattern, own: Pattern) -> Pattern:
    return replace(
        own,
        reader=own.reader or base.reader,
        parameters=own.parameters or base.parameters,
        defaults=base.defaults | own.defaults,
        steps=base.steps + own.steps,
        edits=base.edits + own.edits,
        table=own.table or base.table,
        replies=base.replies | own.replies,
        notes=base.notes + own.notes,
    )
