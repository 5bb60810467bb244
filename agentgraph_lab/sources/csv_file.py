"""A CSV file as a table."""

from pathlib import Path

import pandas as pd

from agentgraph_lab.sources.frames import load_frame, to_arrow
from agentgraph_lab.sources.tables import MemoryTable


def load_csv(path: Path) -> MemoryTable:
    return load_frame(*to_arrow(pd.read_csv(path, dtype=str)))
