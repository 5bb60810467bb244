"""How a run comes to be: new, as a follow-up, as a replay, or from the store."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, get_args

import msgspec
import numpy as np
import pandas as pd

from agentgraph_lab.agents.pattern_edits import by_people
from agentgraph_lab.agents.run import Review, Run
from agentgraph_lab.chain import Lead, Step, say
from agentgraph_lab.chain.goal import COMPOSED
from agentgraph_lab.errors import DataError, InputError, StoreError
from agentgraph_lab.investigation.findings import finding_records
from agentgraph_lab.investigation.library import Library
from agentgraph_lab.investigation.models import (
    conversation,
    model_again,
    model_record,
    remembered,
    replayable_reading,
)
from agentgraph_lab.investigation.plain_tables import open_data
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.query_edits import all_of
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.connection import server_url
from agentgraph_lab.llm.client import Model
from agentgraph_lab.patterns import find_pattern
from agentgraph_lab.settings import Limits, load_settings
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.source import LOCATION
from agentgraph_lab.sources.opening import is_whole_source
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions, split_params, split_path
from agentgraph_lab.store.decisions import APPROVALS, STEERING
from agentgraph_lab.store.journal import Event, Journal
from agentgraph_lab.store.runs import Store

SAME_CELL = ("question", "pattern", "params", "review", "previous", "workspace")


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


def current_store() -> Store:
    return Store(load_settings().home)


def storable(params: object) -> dict[str, Any]:
    """Parameters as the journal will give them back, so a first pass and a resumed one agree."""
    if not isinstance(params, Mapping):
        raise InputError(f"`params` must be a dict, not {type(params).__name__}.")

    def plain(value: object) -> object:
        if isinstance(value, pd.Index | pd.Series | np.ndarray | set):
            return list(value)
        return value.item() if isinstance(value, np.number) else str(value)

    return {str(key): json.loads(json.dumps(value, default=plain)) for key, value in params.items()}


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
    journal = _create(request, source, limits, **links, not_kept=after and _not_kept(after))
    if after:
        _keep_filters(journal, after)
    # The run followed up comes last: it counts even when it could not be stored.
    definitions = {
        event["key"]: (events[0]["id"], event)
        for events in (*earlier, after.journal.events if after else [])
        for event in events
        if event["event"] == "reply" and event["lasting"]
    }
    for origin, event in definitions.values():
        _carry(journal, origin, event)
    for events in reversed(earlier):
        start = events[0]
        if not start.get("replay_of") and all(start.get(k) == journal.start[k] for k in SAME_CELL):
            for event in events:
                settled_above = event.get("lasting") or event.get("followed_up")
                if event["event"] in STEERING + APPROVALS and not settled_above:
                    _carry(journal, start["id"], event)
            break
    chain = after.now.chain if after else ()
    inherited = {step.name: step.frame for step in chain if step.frame is not None}
    run = Run(journal, source, limits, inherited, request.workspace, request.domain)
    run.model, run.remembered = request.model, remembered(earlier)
    return run


def _keep_filters(journal: Journal, after: Run) -> None:
    """Each on the step that had it, as a parameter, which fits whatever query is proposed."""
    for step in after.now.chain:
        edit = after.now.decisions.edits.get(step.name)
        if edit and (own := after.now.chain.own_filters(step)):
            kept = {key: edit[key] for key in ("event", "at", "by", "step")}
            kept |= {"params": {"where": all_of(own)}, "query": None, "followed_up": True}
            _carry(journal, after.id, kept)


def _not_kept(after: Run) -> list[str]:
    """The steps that were changed by more than a filter."""
    decisions = by_people(after.now.decisions)
    changed = [
        name
        for name, edit in decisions.edits.items()
        if set(edit["params"]) - {"where"} or (edit["query"] and not edit["only_filters"])
    ]
    names = dict.fromkeys([*changed, *decisions.refused])
    return [name for name in names if name not in decisions.added]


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
    links |= {"reading": replayable_reading(original), "earlier": start.get("earlier")}
    journal = _create(request, source, original.limits, **links)
    # An approval holds for its own query only, so "approve the rest" stays behind.
    for event in original.journal.select(*STEERING, "approve"):
        if event["event"] != "edit_goal":
            # No cell will repeat these calls on the replay.
            _carry(journal, original.id, event | {"unnamed": False})
    limits, inherited = original.limits, original.inherited
    return Run(journal, source, limits, inherited, request.workspace, request.domain)


def stored_run(run_id: str, data: Any, limits: Limits, model: object = None) -> Run:
    store = current_store()
    journal = store.open(run_id)
    locations, folder = journal.start["locations"], journal.start.get("workspace")
    if data is None and folder and LOCATION in locations:
        # The run has no password, and the workspace may know where to find it.
        data = server_url(Workspace(folder).folder, locations[LOCATION])
    source = _open_like(locations, data, _read_options(journal))
    if source.identity != journal.start["source"]:
        raise DataError(
            f"This data has other tables or columns than run {run_id} read. Pass the data that "
            "it read, or start a new investigation."
        )
    run = Run(journal, source, limits)
    run.model = model_again(run, model)
    if folder:
        run.workspace = Workspace(folder)
    run.domain = Library(run.workspace, source.identity).domain(journal.start.get("patterns", []))
    for event in journal.select("proposed"):
        run.steps[event["id"]] = _stored_step(journal, event)
    if parent := journal.start["after"]:
        # The run that was followed up may have been deleted since.
        with suppress(StoreError):
            earlier = store.open(parent)
            steps = [_stored_step(earlier, event) for event in earlier.select("proposed")]
            run.inherited = {step.name: step.frame for step in steps if step.frame is not None}
    return run


def source_like(run: Run, data: Any, told: Mapping[str, Any]) -> Source:
    """The run's own source, or `data` under the run's table names, read as it was or is `told`."""
    before = _read_options(run.journal)
    options = before.updated(told)
    if data is None and options == before:
        return run.source
    return _open_like(run.journal.start["locations"], data, options)


def _read_options(journal: Journal) -> ReadOptions:
    return NO_OPTIONS.updated(journal.start.get("read_options", {}))


def _open_like(locations: Mapping[str, str | None], data: Any, options: ReadOptions) -> Source:
    items = data.values() if isinstance(data, Mapping) else [data]
    if any(map(is_whole_source, items)) or (LOCATION in locations and data is not None):
        return open_data(data, options)
    if locations.get(LOCATION, "") is None:
        raise InputError("This run read Neo4j through your driver. Pass it again as `data`.")
    frames = [name for name, place in locations.items() if place is None]
    if data is not None and not isinstance(data, Mapping):
        names = frames or list(locations)
        if len(names) != 1:
            raise InputError(f"Pass `data` as a dict with these names: {', '.join(names)}.")
        data = {names[0]: data}
    given = {name: place for name, place in locations.items() if place} | dict(data or {})
    if missing := [name for name in frames if name not in given]:
        raise InputError(
            f"This run read the DataFrame or engine {', '.join(missing)}, which is not stored "
            "with it. Pass it again as `data`."
        )
    for name, item in given.items():
        # Another file in a file's place is read in the same way.
        ending = split_path(locations.get(name) or "")[1]
        if ending and isinstance(item, str | os.PathLike) and "?" not in os.fsdecode(item):
            given[name] = os.fsdecode(item) + ending
    return open_data(given, options)


def _create(request: Request, source: Source, limits: Limits, **links: Any) -> Journal:
    question = request.question
    if not isinstance(question, str) or not question.strip():
        raise InputError('Ask a question, such as "Why did revenue fall in March?"')
    if len(question) > limits.max_question_length:
        raise InputError(
            f"The question has {len(question):,} characters; the limit is "
            f"{limits.max_question_length:,}. Shorten it, or raise max_question_length."
        )
    if request.review not in get_args(Review):
        modes = ", ".join(get_args(Review))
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


def _carry(journal: Journal, origin: str, event: Event) -> None:
    """The copy keeps who decided and when."""
    details = {key: value for key, value in event.items() if key != "event"}
    journal.record(event["event"], **{"carried_from": origin, **details})


def _stored_step(journal: Journal, proposed: Event) -> Step:
    """A step as the journal knows it. A pass replaces it if it is still proposed."""
    title = say("run.verbatim", text=proposed["title"])
    lead = Lead(proposed["step"], proposed["type"], title, title)
    step = Step(proposed["id"], proposed["key"], lead, tuple(proposed["after"]), {}, "superseded")
    results = [event for event in journal.select("result") if event["id"] == step.id]
    if results and (found := journal.find_result(results[-1]["key"])):
        step.frame, step.query, step.seconds = found[0], found[1]["query"], found[1]["seconds"]
    return step
