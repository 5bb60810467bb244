"""The first stage: from data to the `sources` of a workspace."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from agentgraph_lab.errors import DataError, InputError
from agentgraph_lab.knowledge.setup.ledger import offering
from agentgraph_lab.knowledge.workspace import Workspace, places
from agentgraph_lab.knowledge.workspace.connection import VARIABLE, opened
from agentgraph_lab.knowledge.workspace.files import WORKSPACE, Contents
from agentgraph_lab.knowledge.workspace.writing import write_text, writing
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.arrow_data import frame_as_arrow, gives_arrow
from agentgraph_lab.sources.duckdb_engine import Connection
from agentgraph_lab.sources.fingerprints import content_hash, digest
from agentgraph_lab.sources.frames import load_frame
from agentgraph_lab.sources.names import plain_identifier
from agentgraph_lab.sources.opening import back_end_of, is_whole_source, name_of
from agentgraph_lab.sources.read_options import split_path
from agentgraph_lab.store.journal import write_atomically

# A path, a URL, or the rows of a frame with the notes on them.
Rows = tuple[pa.Table, list[str]]
Given = dict[str, Rows | str]


def connected(name: Any, data: Any) -> tuple[Workspace, list[str]]:
    """The workspace, made if need be, and notes. Nothing is written unless the data opens."""
    if data is None:
        return Workspace(name), []
    path = name.folder if isinstance(name, Workspace) else places.as_path(name)
    found = places.find(path)
    if found is None or (found.parent == places.BUNDLED and not path.is_absolute()):
        folder, listed = path.resolve(), {}
    else:
        places.require_writable(found)
        folder, listed = found, Contents(found).workspace.sources
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the workspace's name first, then the data.")
    given = {name: _source(name, item, folder) for name, item in _by_name(data).items()}
    # A file that is listed already keeps the name that it has there.
    names = {text: name for name, text in listed.items()}
    given = {names.get(v, k) if isinstance(v, str) else k: v for k, v in given.items()}
    tried = {name: v if isinstance(v, str) else v[0] for name, v in given.items()}
    opened(tried, folder).close()
    if any(name not in listed for name in given) and listed:
        opened({**listed, **tried}, folder).close()
    if folder != found:
        places.copy_files(places.BUNDLED / "template", folder)
    workspace = Workspace(folder)
    return workspace, _record(workspace, given)


def _by_name(data: Any) -> Mapping[str, Any]:
    if isinstance(data, Mapping):
        return data
    named = {}
    for item in data if isinstance(data, list | tuple) else [data]:
        name = name_of(item)
        if name in named:
            raise InputError(f"Two tables would be called {name}. Pass a dict that names each.")
        named[name] = item
    return named


def _source(name: str, item: Any, folder: Path) -> Rows | str:
    """A path is written from the workspace if both are in the project, so they move together."""
    if gives_arrow(item) and not isinstance(item, pd.Series) and not is_whole_source(item):
        return frame_as_arrow(name, item)
    if isinstance(item, Connection):
        raise InputError("A workspace keeps no connection. Give the path of its DuckDB file.")
    if back_end := back_end_of(item):
        item = back_end.storable(item)
        # An engine on a SQLite file is kept as that file.
        if back_end.claims(item):
            return str(item)
    is_path = isinstance(item, str | os.PathLike)
    text = os.fsdecode(item).removeprefix("sqlite:///") if is_path else ""
    if VARIABLE.match(text) or ("://" in text and VARIABLE.search(text)):
        return text
    if not VARIABLE.search(text):
        open_source(item).close()
    text, ending = split_path(text.removeprefix("duckdb:///"))
    path = Path(text).expanduser().resolve()
    homes = (folder, folder.parent, Path.cwd().resolve())
    shared = [h for h in homes if path.is_relative_to(h) and folder.is_relative_to(h)]
    is_near = any(home != home.parent for home in shared)
    return Path(os.path.relpath(path, folder) if is_near else path).as_posix() + ending


def _record(workspace: Workspace, given: Given) -> list[str]:
    notes = []
    with offering(workspace, WORKSPACE) as offers:
        for name, item in given.items():
            text = item if isinstance(item, str) else f"data/{_file_name(name)}.parquet"
            if not offers.entry(("sources", name), text):
                notes.append(f"{WORKSPACE} was edited to say otherwise of {name}, and that stands.")
            elif not isinstance(item, str):
                _store(*item, workspace.folder / text)
                notes.append(f"{name} is stored in {text}.")
    return notes


def _file_name(table: str) -> str:
    plain = plain_identifier(table)
    return plain if plain == table.lower() else f"{plain}_{digest(table)[:6]}"


def _store(arrow: pa.Table, notes: list[str], path: Path) -> None:
    """With the types that an investigation gives it. The same rows leave the file untouched."""
    stamp = digest(content_hash(arrow), arrow.column_names).encode()
    table = load_frame(arrow, notes).arrow.replace_schema_metadata({b"agentgraph": stamp})
    with writing(path):
        if not path.parent.exists():
            path.parent.mkdir()
            write_text(path.parent / ".gitignore", "# Rows stay out of git.\n*\n")
        if path.exists() and _stamp(path) is None:
            raise DataError(f"{path} was not written by set-up. Move it, or rename the table.")
        if not path.exists() or _stamp(path) != stamp:
            write_atomically(path, partial(pq.write_table, table))


def _stamp(path: Path) -> bytes | None:
    try:
        return (pq.read_schema(path).metadata or {}).get(b"agentgraph")
    except pa.ArrowException:
        return None
