"""Starting and resuming an investigation."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from agentgraph_lab.agents.run import Review
from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation import describe, opening
from agentgraph_lab.investigation.handle import Investigation
from agentgraph_lab.investigation.models import sequel_model
from agentgraph_lab.investigation.plain_tables import open_data
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import data_of, require_fit
from agentgraph_lab.knowledge.workspace.connection import connect
from agentgraph_lab.knowledge.workspace.files import Contents
from agentgraph_lab.llm.client import choose_model
from agentgraph_lab.settings import Limits, load_settings
from agentgraph_lab.sources.neo4j.server import default_url
from agentgraph_lab.sources.read_options import NO_OPTIONS, split_params


def investigate(
    question: str,
    data: Any = None,
    *,
    workspace: str | PathLike[str] | Workspace | None = None,
    pattern: str | None = None,
    params: Mapping[str, Any] | None = None,
    review: Review | None = None,
    model: Any = None,
    deep: bool = False,
    fresh: bool = False,
    after: Investigation | str | None = None,
) -> Investigation:
    """Investigate a question about `data`: a frame, a path, a dict of those, or Neo4j.

    Returns when the run ends or waits for a person; see `Investigation.status`.
    `review` is "auto" unless given, or that of the investigation followed up with `after`.
    `model` is a name or a LangChain chat model; `None` takes LLM_MODEL, and `False` none.
    """
    return prepare(
        question,
        data,
        workspace=workspace,
        pattern=pattern,
        params=params,
        review=review,
        model=model,
        deep=deep,
        fresh=fresh,
        after=after,
    ).resume()


def resume(id: str, data: Any = None, *, model: Any = None) -> Investigation:
    """Go on with a stored run, in any process. DataFrames are not stored, so pass them again."""
    return reopen(id, data, model=model).resume()


def prepare(
    question: str,
    data: Any = None,
    *,
    workspace: str | PathLike[str] | Workspace | None = None,
    pattern: str | None = None,
    params: Mapping[str, Any] | None = None,
    review: Review | None = None,
    model: Any = None,
    deep: bool = False,
    fresh: bool = False,
    after: Investigation | str | None = None,
    limits: Limits | None = None,
) -> Investigation:
    """A new investigation that has not run yet, so that a view can watch it from the start."""
    params, told = split_params(params)
    options = NO_OPTIONS.updated(told)
    if isinstance(after, str):
        after = resume(after, data)
    if after is not None and not isinstance(after, Investigation):
        raise InputError(f"`after` must be an investigation or its id, not {type(after).__name__}.")
    space = None if workspace is None else Workspace(workspace)
    if after is not None:
        space = space or after._run.workspace
        describe.require_rest(after._run)
        review = review or after._run.review
        source = opening.source_like(after._run, data, told)
    elif data is None and space and told:
        source = connect(Contents(space.folder), options)
        require_fit(space.folder, source)
    elif data is None and space:
        source = open_data(data_of(space.folder))
    elif data is None and (url := default_url()):
        source = open_data(url)
    elif data is None:
        raise InputError("There is no data to investigate. Pass a DataFrame or a file's path.")
    else:
        source = open_data(data, options)
        if space:
            require_fit(space.folder, source)
    review = "auto" if review is None else review
    chosen = sequel_model(after._run) if after and model is None else choose_model(model)
    if deep and chosen is None:
        raise InputError(
            "A deep investigation needs a language model. Set LLM_MODEL, or pass `model`."
        )
    request = opening.Request(question, pattern, params or {}, review, space, chosen, deep)
    limits = limits or load_settings().limits
    earlier = after._run if after else None
    return Investigation(opening.new_run(request, source, limits, fresh, earlier))


def reopen(
    id: str, data: Any = None, limits: Limits | None = None, model: Any = None
) -> Investigation:
    """A stored investigation that has not been run again yet."""
    return Investigation(opening.stored_run(id, data, limits or load_settings().limits, model))
