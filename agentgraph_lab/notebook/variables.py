"""Finding data and earlier investigations among the notebook's variables."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import pandas as pd

from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation import Investigation, Workspace, reopen
from agentgraph_lab.knowledge.reading import match_score
from agentgraph_lab.notebook.arguments import filled
from agentgraph_lab.notebook.related_frames import SAMPLE_ROWS, with_related
from agentgraph_lab.settings import Limits
from agentgraph_lab.sources.arrow_data import gives_arrow, is_frame, preview
from agentgraph_lab.sources.base import LOCATION
from agentgraph_lab.sources.duckdb_engine import Connection
from agentgraph_lab.sources.neo4j.server import default_url
from agentgraph_lab.sources.opening import completing, is_whole_source, name_of, split_name
from agentgraph_lab.store.runs import current_store

Namespace = Mapping[str, Any]


def named_data(words: list[str], namespace: Namespace) -> dict[str, Any]:
    """Each word is a variable or a path, or `name=` either."""
    data: dict[str, Any] = {}
    for word in words:
        for name, item in _tables(filled(word, namespace), namespace).items():
            if name in data:
                raise InputError(f"Two tables are called {name}. Rename one with name=DATA.")
            data[name] = item
    return data


def _tables(word: str, namespace: Namespace) -> Mapping[str, Any]:
    name, reference = split_name(word)
    if reference.isidentifier() and reference not in namespace and not os.path.exists(reference):  # noqa: PTH110
        frames = list(_frames(namespace))
        near = get_close_matches(reference, frames, 1)
        hint = f"Did you mean {near[0]}?" if near else "Run the cell that defines it first."
        raise InputError(f"There is no variable or file called {reference}. {hint}")
    item = namespace.get(reference, reference)
    if name:
        return {name: item}
    if isinstance(item, Mapping):
        return item
    return {name_of(item) if isinstance(item, str | os.PathLike) else reference: item}


def named_workspace(word: str | None, namespace: Namespace) -> Workspace | None:
    """A name, a folder, or a variable that holds a workspace."""
    if word is None:
        return None
    held = namespace.get(word.strip("{}"))
    return Workspace(held if isinstance(held, Workspace) else filled(word, namespace))


def _frames(namespace: Namespace) -> dict[str, Any]:
    return {name: v for name, v in namespace.items() if is_frame(v) and not name.startswith("_")}


def matching_frames(question: str, namespace: Namespace) -> dict[str, Any]:
    """The frames that match the question best, and those that they can be joined with."""
    whole = _frames(namespace)
    frames = {name: preview(frame, SAMPLE_ROWS) for name, frame in whole.items()}
    if (url := default_url()) and not any(
        match_score(question, name, list(map(str, frame.columns))) > 0
        for name, frame in frames.items()
    ):
        return {"graph": url}
    if not frames:
        raise InputError(
            "This notebook has no DataFrame. Name the data, as in %%investigate orders.csv"
        )
    if len(frames) == 1:
        return whole
    scores = {
        name: match_score(question, name, [str(column) for column in frame.columns])
        for name, frame in frames.items()
        if not (frame.empty and isinstance(whole[name], pd.DataFrame))
    }
    best = max(scores.values(), default=0)
    if best <= 0:
        raise InputError(
            f"The question matches none of the DataFrames {', '.join(frames)}. "
            f"Name one, as in %%investigate {next(iter(frames))}"
        )
    tied = [name for name, score in scores.items() if score == best]
    return {name: whole[name] for name in with_related(tied, frames, scores)}


def stored_investigation(run_id: str, namespace: Namespace, limits: Limits) -> Investigation:
    """A stored run, with the frames that it read taken from the variables of the same names."""
    locations = current_store().open(run_id).start["locations"]
    if LOCATION in locations:
        return reopen(run_id, completing(locations[LOCATION], namespace.values()), limits)
    names = [name for name, place in locations.items() if place is None]
    if missing := [name for name in names if not _holds_tables(namespace.get(name))]:
        raise InputError(
            f"Run {run_id} read the DataFrame {', '.join(missing)}, or an engine of that name, "
            "which is not stored with it. Define a variable of that name first."
        )
    return reopen(run_id, {name: namespace[name] for name in names}, limits)


def _holds_tables(item: object) -> bool:
    return gives_arrow(item) or isinstance(item, Connection) or is_whole_source(item)


def earlier_investigation(word: str, namespace: Namespace, limits: Limits) -> Investigation:
    """`word` is an id, or a variable that holds an investigation or its id."""
    word = filled(word, namespace)
    found = namespace.get(word, word)
    if isinstance(found, Investigation):
        return found
    if not isinstance(found, str) or found.isidentifier():
        raise InputError(f"--after takes an investigation or its id, and {word} is neither.")
    return stored_investigation(found, namespace, limits).resume()
