"""From what the user passes as data to a source, and to a name for it."""

import os
from collections.abc import Iterable, Mapping

import pandas as pd

from agentgraph_lab.sources.back_end import BackEnd
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.database.back_end import DATABASE
from agentgraph_lab.sources.duckdb_source import DuckDBSource
from agentgraph_lab.sources.files.paths import names_files, table_name
from agentgraph_lab.sources.fingerprints import digest
from agentgraph_lab.sources.inputs import ResultInput
from agentgraph_lab.sources.local_data import open_local
from agentgraph_lab.sources.neo4j.back_end import NEO4J
from agentgraph_lab.sources.prometheus.back_end import PROMETHEUS
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions
from agentgraph_lab.sources.spark.back_end import SPARK

# The first that claims any item opens them all. What none claims is a frame or a path.
BACK_ENDS = (SPARK, PROMETHEUS, NEO4J, DATABASE)


def open_source(data: object, options: ReadOptions = NO_OPTIONS) -> Source:
    """Open a frame, a path, a server's URL or client, or a dict of such by name."""
    items = list(data.values()) if isinstance(data, Mapping) else [data]
    back_end = back_end_of(*items)
    if back_end is None:
        return open_local(data, options)
    name = back_end.name if isinstance(data, str) else "data"
    source = back_end.opens(data if isinstance(data, Mapping) else {name: data}, options)
    if source.is_server:
        source.place = digest(sorted(set(map(back_end.place, filter(back_end.claims, items)))))
    return source


def frames_source(frames: Mapping[str, pd.DataFrame]) -> Source:
    """A source over steps' results, by name. They may be empty, and no type is inferred."""
    return DuckDBSource({name: ResultInput(frame) for name, frame in frames.items()})


def back_end_of(*items: object) -> BackEnd | None:
    return next((kind for kind in BACK_ENDS if any(map(kind.claims, items))), None)


def is_whole_source(item: object) -> bool:
    return any(kind.stands_alone and kind.claims(item) for kind in BACK_ENDS)


def completing(location: str | None, items: Iterable[object]) -> object:
    """Of a notebook's values, the URL with its secret or the client that a stored run lacks."""
    found = (item for item in items if any(kind.completes(item, location) for kind in BACK_ENDS))
    return max(found, key=lambda item: len(str(item)), default=None)


def name_of(item: object) -> str:
    """For data that the user did not name. Never a part of a URL, which may be a secret."""
    if back_end := back_end_of(item):
        return back_end.name
    return table_name(item) if isinstance(item, str | os.PathLike) else "data"


def split_name(word: str) -> tuple[str, str]:
    """`NAME=DATA`, or no name and the word. A path such as year=2024/orders.csv names nothing."""
    name, equals, rest = word.partition("=")
    return (name, rest) if equals and name.isidentifier() and not names_files(word) else ("", word)
