"""Frames and files as a source."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.csv_file import load_csv
from agentgraph_lab.sources.duckdb_source import DuckDBSource, FileInput, FrameInput
from agentgraph_lab.sources.json_file import load_json
from agentgraph_lab.sources.names import plain_identifier
from agentgraph_lab.sources.parquet_file import load_parquet
from agentgraph_lab.sources.sqlite_source import SQLiteSource

_WHAT_WORKS = "a pandas DataFrame, or the path of a CSV, JSON, Parquet or SQLite file"
_SQLITE_URL = "sqlite:///"
_SQLITE_HEADER = b"SQLite format 3\0"
_PARQUET_HEADER = b"PAR1"
_COMPRESSED = (".gz", ".zip")
_PANDAS_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), "read_excel"),
    **dict.fromkeys((".feather", ".arrow"), "read_feather"),
    **dict.fromkeys((".html", ".htm"), "read_html"),
    **dict.fromkeys((".pkl", ".pickle"), "read_pickle"),
    ".xml": "read_xml",
    ".duckdb": "read_sql",
}


def open_local(data: object) -> Source:
    given = _by_name(data)
    inputs: dict[str, FrameInput | FileInput] = {}
    for name, item in given.items():
        if isinstance(item, pd.DataFrame):
            inputs[name] = _frame_input(name, item)
        elif _header(item) != _SQLITE_HEADER:
            inputs[name] = _file_input(item)
        elif len(given) == 1:
            return SQLiteSource(name, item)
        else:
            raise DataError(
                f"The SQLite database {item.name} cannot be combined with other data. "
                "Pass it alone, or load its tables with pd.read_sql."
            )
    return DuckDBSource(inputs)


def inputs_of(data: Mapping[str, object]) -> dict[str, FrameInput | FileInput]:
    return {
        name: _frame_input(name, item) if isinstance(item, pd.DataFrame) else _file_input(item)
        for name, item in (_by_name(data) if data else {}).items()
    }


def _by_name(data: object) -> dict[str, pd.DataFrame | Path]:
    if not isinstance(data, Mapping):
        item = _frame_or_path(data)
        return {table_name(item) if isinstance(item, Path) else "data": item}
    if not data:
        raise DataError(f"No data was given. Pass {_WHAT_WORKS}.")
    if not all(isinstance(name, str) and name for name in data):
        raise DataError("The keys of a dict of data name its tables, so each must be a string.")
    if len({name.lower() for name in data}) < len(data):
        raise DataError("Two tables' names differ only in case, which SQL ignores. Rename one.")
    return {name: _frame_or_path(item) for name, item in data.items()}


def _frame_or_path(item: object) -> pd.DataFrame | Path:
    if isinstance(item, pd.DataFrame):
        return item
    if isinstance(item, pd.Series):
        raise DataError("A Series is not a table. Pass series.to_frame().")
    if not isinstance(item, str | os.PathLike):
        # Only the type is named: the text of an engine or a session may hold a password.
        raise DataError(f"Data of type {type(item).__name__} cannot be read. Pass {_WHAT_WORKS}.")
    return _existing_file(os.fsdecode(item).removeprefix(_SQLITE_URL))


def _existing_file(text: str) -> Path:
    try:
        path = Path(text).expanduser().resolve()
        is_file, is_folder = path.is_file(), path.is_dir()
    except (OSError, ValueError, RuntimeError):
        raise DataError(
            f"The text given as data is not a usable path. Pass {_WHAT_WORKS}."
        ) from None
    if is_file:
        return path
    if re.search(r"\w\w:/|:.*@|(password|pwd)\s*=", text, re.IGNORECASE):
        raise DataError(
            "URLs and database servers are not supported, except Neo4j at bolt://HOST:PORT and "
            "Prometheus at http://HOST:PORT. Load the table with pandas, and pass the DataFrame."
        )
    if is_folder:
        raise DataError(f"{path} is a folder. Pass {_WHAT_WORKS}.")
    near = get_close_matches(path.name, [file.name for file in path.parent.glob("*")], 1, 0.8)
    remedy = f"Did you mean {near[0]}?" if near else "Check the path."
    raise DataError(f"There is no file {path}. {remedy}")


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def table_name(path: Path) -> str:
    return plain_identifier(_uncompressed(path).stem)


def _header(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE_HEADER))
    except OSError as error:
        raise DataError(f"{path} cannot be opened: {error.strerror}. Check its access.") from None


def _frame_input(name: str, frame: pd.DataFrame) -> FrameInput:
    if frame.empty:
        lacking = "columns" if len(frame) else "rows"
        raise DataError(f"The DataFrame {name!r} has no {lacking}. Check the code that made it.")
    return FrameInput(frame)


def _file_input(path: Path) -> FileInput:
    header, suffix = _header(path), _uncompressed(path).suffix.lower()
    if not header:
        raise DataError(f"{path.name} is empty. Pass a file that holds data.")
    if header.startswith(_PARQUET_HEADER) or suffix in (".parquet", ".pq"):
        return FileInput(path, load_parquet)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return FileInput(path, load_json)
    if reader := _PANDAS_READERS.get(suffix):
        raise DataError(
            f"{suffix} files are not supported. "
            f"Load {path.name} with pd.{reader}, and pass the DataFrame."
        )
    if suffix in (".db", ".sqlite", ".sqlite3"):
        raise DataError(f"{path.name} is not a SQLite database. Pass {_WHAT_WORKS}.")
    return FileInput(path, load_csv)
