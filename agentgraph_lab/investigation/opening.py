"""How a run comes to be: new, as a follow-up, or as a replay."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import msgspec

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain.goal import COMPOSED
from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation import taking_over
from agentgraph_lab.investigation.findings import finding_records
from agentgraph_lab.investigation.json_values import storable
from agentgraph_lab.investigation.library import Library
from agentgraph_lab.investigation.models import (
    conversation,
    model_record,
    remembered,
    replayable_reading,
)
from agentgraph_lab.investigation.reopening import source_like
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.llm.client import Model
from agentgraph_lab.patterns import find_pattern
from agentgraph_lab.settings import REVIEW_MODES, Limits, Review
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.read_options import split_params
from agentgraph_lab.store.journal import Journal
from agentgraph_lab.store.runs import current_store


@dataclass(frozen=True)
class Request:
    question: str
    pattern: str | None
    params: Mapping[str, Any]
    review: Review
    workspace: Workspace | None = None
    model: Model | None = None
    deep: bool = False
    # The data's identity, and for a replay the patterns that the original had.
    source: str = ""
    patterns: list[Any] | None = None

    @cached_property
    def domain(self) -> Domain:
        return Library(self.workspace, self.source).domain(self.patterns)


def new_run(
    request: Request, source: Source, limits: Limits, fresh: bool, after: Run | None = None
) -> Run:
    """Unless `fresh`, it takes over what was decided the last time the same thing was asked."""
    request, previous = replace(request, source=source.identity), None
    if after:
        if after.now.goal is None:
            raise InputError(
                f"Run {after.id} has not understood its question, so it has no sequel."
            )
        previous = storable(asdict(replace(after.now.goal, notes=())))
        del previous["notes"], previous["plan"]
    earlier = [] if fresh else current_store().journals(source.identity)
    links = {"previous": previous, "after": after and after.id, "earlier": conversation(after)}
    not_kept = after and taking_over.not_kept(after)
    journal = _create(request, source, limits, **links, not_kept=not_kept)
    chain = after.now.chain if after else ()
    inherited = {step.name: step.frame for step in chain if step.frame is not None}
    run = Run(journal, source, limits, inherited, request.workspace, request.domain)
    run.model, run.remembered = request.model, remembered(earlier)
    if after:
        taking_over.filters(run, after)
    # The run followed up comes last: it counts even when it could not be stored.
    taking_over.definitions(run, [*earlier, after.journal.events if after else []])
    taking_over.same_cell(run, earlier)
    return run


def replay_run(original: Run, data: Any, params: Mapping[str, Any] | None, review: Review) -> Run:
    """The recorded goal and steering, with `params` on top."""
    goal = original.now.goal
    if goal is None:
        raise InputError(f"Run {original.id} has not understood its question, so it cannot replay.")
    moved, told = split_params(storable(params or {}))
    if moved and goal.pattern == COMPOSED:
        raise InputError(
            "A model wrote this run's queries, so `params` cannot change them. "
            "Replay it as it is and edit a step, or ask a follow-up."
        )
    kept = dict(goal.params)
    if "period" in moved and kept.pop("baseline", None):
        # Otherwise a baseline named in the question would stay behind.
        moved.setdefault("baseline", None)
    pattern = None if goal.pattern == COMPOSED else goal.pattern
    request = Request(original.question, pattern, kept | moved, review, original.workspace)
    source = source_like(original, data, told)
    start = original.journal.start
    request = replace(request, source=source.identity, patterns=start.get("patterns"))
    replay_of = {"id": original.id, "findings": finding_records(original)}
    links = {"previous": start["previous"], "after": start["after"], "replay_of": replay_of}
    links |= {"reading": replayable_reading(original), "earlier": original.earlier}
    journal = _create(request, source, original.limits, **links)
    limits, inherited = original.limits, original.inherited
    run = Run(journal, source, limits, inherited, request.workspace, request.domain)
    taking_over.for_replay(run, original)
    return run


def _create(request: Request, source: Source, limits: Limits, **links: Any) -> Journal:
    question = request.question
    if not isinstance(question, str) or not question.strip():
        raise InputError('Ask a question, such as "Why did revenue fall in March?"')
    if len(question) > limits.max_question_length:
        raise InputError(
            f"The question has {len(question):,} characters; the limit is "
            f"{limits.max_question_length:,}. Shorten it, or raise max_question_length."
        )
    if request.review not in REVIEW_MODES:
        modes = ", ".join(REVIEW_MODES)
        raise InputError(f"`review` must be one of {modes}, not {request.review!r}.")
    return current_store().create(
        source.identity,
        question=question.strip(),
        pattern=request.pattern and find_pattern(request.pattern, request.domain).name,
        workspace=request.workspace and str(request.workspace.folder),
        patterns=msgspec.json.decode(msgspec.json.encode(request.domain.patterns)),
        params=storable(request.params),
        review=request.review,
        model=request.model and model_record(request.model),
        deep=request.deep,
        fingerprint=source.fingerprint,
        locations=dict(source.locations),
        read_options=dict(source.plain.read_options),
        **links,
    )
