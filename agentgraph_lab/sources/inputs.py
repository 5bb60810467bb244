"""What a DuckDB source is made of. Each input has tables, a stamp and perhaps a location."""

import time
from pathlib import Path
from typing import Any

import pandas as pd

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.arrow_data import frame_as_arrow
from agentgraph_lab.sources.duckdb_engine import Connection
from agentgraph_lab.sources.files.duckdb_file import load_connection, with_log
from agentgraph_lab.sources.files.folders import files_in, load_folder
from agentgraph_lab.sources.files.readers import load_file
from agentgraph_lab.sources.fingerprints import content_hash, digest, file_stamp
from agentgraph_lab.sources.frames import as_given, load_frame
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions, in_ending
from agentgraph_lab.sources.tables import Bundle, Entry, MemoryTable, shared

_MANY_FILES = 100
_LISTING_SECONDS = 2


class Input:
    """Fixed when the source is opened, unless a subclass looks again."""

    location: str | None = None

    def __init__(self, bundle: Bundle, stamp: str) -> None:
        self.held, self._stamp = bundle, stamp

    def stamp(self) -> str:
        return self._stamp

    def bundle(self) -> Bundle:
        return self.held


def frame_input(name: str, frame: Any, options: ReadOptions) -> Input:
    arrow, notes = frame_as_arrow(name, frame)
    kind = "DataFrame" if isinstance(frame, pd.DataFrame) else type(frame).__name__
    if not len(arrow) or (isinstance(frame, pd.DataFrame) and frame.empty):
        lacking = "columns" if isinstance(frame, pd.DataFrame) and len(frame) else "rows"
        raise DataError(f"The {kind} {name!r} has no {lacking}. Check the code that made it.")
    stamp = _with_options(digest(content_hash(arrow), notes), options)
    table = shared(stamp, lambda: load_frame(arrow, notes, options))
    return Input(Bundle({"": Entry(table, kind)}), stamp)


def connection_input(connection: Connection, options: ReadOptions) -> Input:
    bundle = load_connection(connection, options)
    tables = {name: entry.table for name, entry in bundle.entries.items()}
    hashes = {n: content_hash(t.arrow) for n, t in tables.items() if isinstance(t, MemoryTable)}
    return Input(bundle, digest(hashes))


class ResultInput(Input):
    """A step's result, whose columns stay as they are."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._table = as_given(frame)
        super().__init__(Bundle({"": Entry(self._table, "DataFrame")}), "")

    def stamp(self) -> str:
        return content_hash(self._table.arrow)


class PathInput(Input):
    """A file, folder or pattern as it is now. It is read again when a file comes, goes or changes.

    `ending` holds the options for this path alone.
    """

    def __init__(self, path: Path, ending: str = "", options: ReadOptions = NO_OPTIONS) -> None:
        self.location = f"{path}{ending}"
        self._path, self._is_file = path, path.is_file()
        self._options = options.updated(in_ending(ending))
        self._files: list[Path] = []
        self._trusted_until = 0.0
        self.bundle()

    def stamp(self) -> str:
        if self._is_file:
            file, log = with_log(self._path)
            stamp = digest(file_stamp(file), file_stamp(log)) if log.exists() else file_stamp(file)
        else:
            self._files = files_in(self._path)
            stamp = digest(str(self._path), *map(file_stamp, self._files))
            if len(self._files) > _MANY_FILES:
                self._trusted_until = time.monotonic() + _LISTING_SECONDS
        self._stamp = _with_options(stamp, self._options)
        return self._stamp

    def bundle(self) -> Bundle:
        if self._is_file and not self._path.is_file():
            raise DataError(f"The file {self._path} is gone. Put it back, or pass its new path.")
        # A long listing is not repeated for each query.
        stamp = self._stamp if time.monotonic() < self._trusted_until else self.stamp()
        self.held = shared(stamp, self._load)
        return self.held

    def _load(self) -> Bundle:
        if self._is_file:
            return load_file(self._path, self._options)
        return load_folder(self._path, self._files, self._options)


def _with_options(stamp: str, options: ReadOptions) -> str:
    return digest(stamp, options.given) if options.given else stamp
