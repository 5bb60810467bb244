"""A small table that was read from a server when the source was opened."""

from dataclasses import replace

import pandas as pd

from agentgraph_lab.sources.fingerprints import content_hash
from agentgraph_lab.sources.frames import as_given
from agentgraph_lab.sources.inputs import Input
from agentgraph_lab.sources.tables import Bundle, Entry


class FetchedInput(Input):
    def __init__(self, frame: pd.DataFrame, origin: str, location: str | None, note: str) -> None:
        table = replace(as_given(frame), notes=(note,))
        super().__init__(Bundle({"": Entry(table, origin)}), content_hash(table.arrow))
        self.location = location
