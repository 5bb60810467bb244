"""Starting and resuming an investigation."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation import opening
from agentgraph_lab.investigation.handle import Investigation
from agentgraph_lab.investigation.models import sequel_model
from agentgraph_lab.investigation.plain_tables import open_data
from agentgraph_lab.investigation.reopening import source_like, stored_run
from agentgraph_lab.investigation.waiting import require_rest
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import own_source, require_fit
from agentgraph_lab.llm.client import choose_model
from agentgraph_lab.settings import Limits, Review, load_settings
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.server import default_url
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions, split_params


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
    earlier = after._run if after else None
    if earlier:
        require_rest(earlier)
        space, review = space or earlier.workspace, review or earlier.review
        source = source_like(earlier, data, told)
    else:
        source = _source(data, space, options)
    review = "auto" if review is None else review
    chosen = sequel_model(earlier) if earlier and model is None else choose_model(model)
    if deep and chosen is None:
        raise InputError(
            "A deep investigation needs a language model. Set LLM_MODEL, or pass `model`."
        )
    request = opening.Request(question, pattern, params or {}, review, space, chosen, deep)
    limits = limits or load_settings().limits
    return Investigation(opening.new_run(request, source, limits, fresh, earlier))


def reopen(
    id: str, data: Any = None, limits: Limits | None = None, model: Any = None
) -> Investigation:
    """A stored investigation that has not been run again yet."""
    return Investigation(stored_run(id, data, limits or load_settings().limits, model))


def _source(data: Any, workspace: Workspace | None, options: ReadOptions) -> Source:
    if data is None and workspace:
        return own_source(workspace.folder, options)
    if data is None and (data := default_url()) is None:
        raise InputError("There is no data to investigate. Pass a DataFrame or a file's path.")
    source = open_data(data, options)
    if workspace:
        require_fit(workspace.folder, source)
    return source
