"""A bucket of time in words."""

import pandas as pd

from agentgraph_lab.chain import Sentence, say


def moment_in_words(key: str, start: pd.Timestamp) -> Sentence:
    return say(
        key,
        day=str(start.day),
        month=say(f"month.{start.month}"),
        year=str(start.year),
        clock=f"{start:%H:%M}",
        quarter=str(start.quarter),
    )
