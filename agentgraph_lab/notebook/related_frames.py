"""Which of a notebook's frames may be joined, judged cheaply. The run checks each join itself."""

from collections.abc import Mapping

import pandas as pd

from agentgraph_lab.knowledge.reading.words import singular, squash
from agentgraph_lab.sources.names import names_a_code

SAMPLE_ROWS = 2_000
_MOSTLY_UNIQUE = 0.7


def with_related(
    best: list[str], frames: Mapping[str, pd.DataFrame], scores: Mapping[str, float]
) -> list[str]:
    """The best frames, those that lead to them, and all that these look up."""
    columns = {name: {squash(str(c)) for c in frames[name].columns} for name in scores}
    keys = {name: _key_names(name, frames[name]) for name in scores}

    def looks_up(name: str, other: str) -> bool:
        ours, theirs = columns[name], columns[other]
        if len(ours & theirs) >= 0.75 * len(theirs) and theirs - {"id", "name"}:
            return False
        # A key of several columns is too dear to look for, unless the question asks for it.
        return bool(keys[other] & ours) or (scores[other] > 0 and len(ours & theirs) > 1)

    def reached(start: str) -> list[str]:
        found = [start]
        for name in found:
            found += [other for other in scores if other not in found and looks_up(name, other)]
        return found

    groups = [reached(name) for name in scores]
    chosen = {name for group in groups if not set(best).isdisjoint(group) for name in group}
    return [name for name in scores if name in chosen]


def _key_names(name: str, frame: pd.DataFrame) -> set[str]:
    """What another frame would call a column that refers to this one's rows."""
    head, thing = frame.head(SAMPLE_ROWS), singular(squash(name))
    # A frame of labels and figures alone is more likely an earlier result than a list of things.
    describes = not all(map(pd.api.types.is_numeric_dtype, head.dtypes.iloc[1:]))
    found: set[str] = set()
    for place, (column, values) in enumerate(head.items()):
        key = squash(str(column))
        may_be_key = names_a_code(str(column)) or (place == 0 and describes)
        if may_be_key and values.astype(str).nunique() >= _MOSTLY_UNIQUE * len(head):
            found |= {thing + key, thing} if key in ("id", "code", "key", "name") else {key}
    return found
