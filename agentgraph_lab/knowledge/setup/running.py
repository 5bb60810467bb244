"""Going through the stages, and telling how it goes."""

from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from typing import Any

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.setup import stages as work
from agentgraph_lab.knowledge.setup.connecting import connected
from agentgraph_lab.knowledge.setup.model_proposer import ModelProposer
from agentgraph_lab.knowledge.setup.progress import Progress
from agentgraph_lab.knowledge.setup.proposer import Proposer
from agentgraph_lab.knowledge.workspace import Workspace, places
from agentgraph_lab.knowledge.workspace.connection import connect
from agentgraph_lab.knowledge.workspace.files import Contents
from agentgraph_lab.llm.client import choose_model

STAGES = {
    "connect": "Connect",
    "introspect": "Introspect",
    "enrich": "Enrich",
    "graph": "Knowledge graph",
    "examples": "Index examples",
}
_WORK = {
    "introspect": work.introspect,
    "enrich": work.enrich,
    "graph": work.graph,
    "examples": work.examples,
}


def setup(
    name: str | PathLike[str] | Workspace,
    data: Any = None,
    *,
    stages: str | Sequence[str] | None = None,
    download: bool = True,
    model: Any = None,
) -> Workspace:
    """Make the workspace `name` from `data`, or bring it up to date. Your edits are kept.

    `data` is a DataFrame, a path, or a dict of those by name; leave it out to use the workspace's.
    It goes on where it stopped, unless `stages` names those to run again: "connect", "introspect",
    "enrich", "graph" or "examples". With `download` false, no embedding model is fetched.
    A language `model`, chosen as for `investigate`, adds its proposals.
    """
    chosen = [stages] if isinstance(stages, str) else list(stages or [])
    if wrong := [stage for stage in chosen if stage not in STAGES]:
        raise InputError(f"There is no stage {wrong[0]!r}. Choose from: {', '.join(STAGES)}.")
    proposer = ModelProposer(found) if (found := choose_model(model)) else Proposer()

    workspace, notes = connected(name, data)
    places.require_writable(workspace.folder)
    with closing(connect(Contents(workspace.folder))) as source:
        progress = Progress(workspace, f"{source.fingerprint} {proposer.name} {download}")
        _begin("connect")
        _end(f"{work.counted(len(source.tables), 'table')}, for {workspace.folder}", notes)
    if not source.has_tables:
        _end("Neo4j describes itself, so the other stages have nothing to do.")
        return workspace
    if chosen:
        progress.forget(chosen)
    for stage, run in _WORK.items():
        if chosen and stage not in chosen:
            continue
        _begin(stage)
        if stage in progress.done:
            _end("up to date")
            continue
        # Whatever this stage adds, the later ones have not seen.
        progress.forget(list(_WORK)[list(_WORK).index(stage) + 1 :])
        job = work.Job(workspace, proposer, progress, download)
        try:
            summary = run(job)
        except BaseException:
            _end("stopped; set-up will go on from here")
            raise
        progress.record(*[stage] if job.complete else [])
        _end(summary, job.notes)
    for remark in proposer.remarks():
        _end(remark)
    return workspace


def _begin(stage: str) -> None:
    """A line is begun before its stage, so that a person sees what is being waited for."""
    print(f"{list(STAGES).index(stage) + 1}/{len(STAGES)} {STAGES[stage]:<17}", end="", flush=True)


def _end(summary: str, notes: Sequence[str] = ()) -> None:
    print(summary, *(f"{'':21}{note}" for note in notes), sep="\n", flush=True)
