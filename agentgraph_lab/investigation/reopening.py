"""A stored run, and its data, opened again."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Lead, Step, say
from agentgraph_lab.errors import DataError, InputError, StoreError
from agentgraph_lab.investigation.library import Library
from agentgraph_lab.investigation.models import (
    model_again,
)
from agentgraph_lab.investigation.plain_tables import open_data
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.connection import server_url
from agentgraph_lab.settings import Limits
from agentgraph_lab.sources.base import LOCATION, Source
from agentgraph_lab.sources.opening import is_whole_source
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions, split_path
from agentgraph_lab.store.journal import Event, Journal
from agentgraph_lab.store.runs import current_store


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
        raise InputError("This run read its server through your driver. Pass it again as `data`.")
    frames = [name for name, place in locations.items() if place is None]
    if data is not None and not isinstance(data, Mapping):
        names = frames or list(locations)
        if len(names) != 1:
            raise InputError(f"Pass `data` as a dict with these names: {', '.join(names)}.")
        data = {names[0]: data}
    given = {name: place for name, place in locations.items() if place} | dict(data or {})
    if missing := [name for name in frames if name not in given]:
        raise InputError(
            f"This run read the DataFrame {', '.join(missing)}, or an engine of that name, "
            "which is not stored with it. Pass it again as `data`."
        )
    for name, item in given.items():
        # Another file in a file's place is read in the same way.
        ending = split_path(locations.get(name) or "")[1]
        if ending and isinstance(item, str | os.PathLike) and "?" not in os.fsdecode(item):
            given[name] = os.fsdecode(item) + ending
    return open_data(given, options)


def _stored_step(journal: Journal, proposed: Event) -> Step:
    """A step as the journal knows it. A pass replaces it if it is still proposed."""
    title = say("run.verbatim", text=proposed["title"])
    lead = Lead(proposed["step"], proposed["type"], title, title)
    step = Step(proposed["id"], proposed["key"], lead, tuple(proposed["after"]), {}, "superseded")
    results = [event for event in journal.select("result") if event["id"] == step.id]
    if results and (found := journal.find_result(results[-1]["key"])):
        step.frame, step.query, step.seconds = found[0], found[1]["query"], found[1]["seconds"]
    return step
