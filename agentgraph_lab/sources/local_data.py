"""Frames, files and folders as a source."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.arrow_data import gives_arrow
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.duckdb_engine import Connection
from agentgraph_lab.sources.duckdb_source import DuckDBSource
from agentgraph_lab.sources.files.paths import WHAT_WORKS, existing, table_name
from agentgraph_lab.sources.files.readers import kind_of
from agentgraph_lab.sources.inputs import Input, PathInput, connection_input, frame_input
from agentgraph_lab.sources.read_options import ReadOptions, split_path
from agentgraph_lab.sources.sqlite.source import SQLiteSource

_FILE_URLS = ("sqlite:///", "duckdb:///")


def open_local(data: object, options: ReadOptions) -> Source:
    if not isinstance(data, Mapping):
        data = {table_name(_place(data)[0]) if _is_path(data) else "data": data}
    if not data:
        raise DataError(f"No data was given. Pass {WHAT_WORKS}.")
    _check_names(data)
    name, item = next(iter(data.items()))
    if len(data) == 1 and _is_path(item) and _is_sqlite(path := _place(item)[0]):
        return SQLiteSource(name, path)
    return DuckDBSource(inputs_of(data, options), options)


def inputs_of(data: Mapping[str, object], options: ReadOptions) -> dict[str, Input]:
    _check_names(data)
    return {name: _input(name, item, options) for name, item in data.items()}


def _check_names(data: Mapping[str, object]) -> None:
    if not all(isinstance(name, str) and name for name in data):
        raise DataError("The keys of a dict of data name its tables, so each must be a string.")
    if len({name.lower() for name in data}) < len(data):
        raise DataError("Two tables' names differ only in case, which SQL ignores. Rename one.")


def _input(name: str, item: object, options: ReadOptions) -> Input:
    if isinstance(item, pd.Series):
        raise DataError("A Series is not a table. Pass series.to_frame().")
    if isinstance(item, Connection):
        return connection_input(item, options)
    if gives_arrow(item):
        return frame_input(name, item, options)
    if not _is_path(item):
        # Only the type is named: the text of an engine or a session may hold a password.
        raise DataError(f"Data of type {type(item).__name__} cannot be read. Pass {WHAT_WORKS}.")
    path, ending = _place(item)
    if _is_sqlite(path):
        raise DataError(
            f"The SQLite database {path.name} cannot be combined with other data. "
            "Pass it alone, or load its tables with pd.read_sql."
        )
    return PathInput(path, ending, options)


def _is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def _place(item: Any) -> tuple[Path, str]:
    text, ending = split_path(os.fsdecode(item))
    for prefix in _FILE_URLS:
        text = text.removeprefix(prefix)
    return existing(text), ending


def _is_sqlite(path: Path) -> bool:
    return path.is_file() and kind_of(path) == "sqlite"
