"""A small table that was read from a server when the source was opened."""

from dataclasses import replace

import pandas as pd

from agentgraph_lab.sources.duckdb_source import FrameInput
from agentgraph_lab.sources.fingerprints import content_hash
from agentgraph_lab.sources.frames import as_given


class FetchedInput(FrameInput):
    def __init__(self, frame: pd.DataFrame, origin: str, location: str | None, note: str) -> None:
        table = as_given(frame)
        self.origin, self.location = origin, location
        self.stamp = content_hash(table.arrow)
        self.table = replace(table, notes=(note,))
