"""What a kind of server tells the rest of the package about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.read_options import ReadOptions


@dataclass(frozen=True)
class BackEnd:
    """An item is one value in a dict of data: a URL, or a client that the user made."""

    # What an item is called when the user gave it no name.
    name: str
    # Whether an item is its own. This is cheap, and imports no driver.
    claims: Callable[[object], bool]
    # Given the whole dict, in which it claims at least one item.
    opens: Callable[[Mapping[str, Any], ReadOptions], Source]
    # Which server an item leads to, with no secret. An approval holds for that one alone.
    place: Callable[[Any], str]
    # The URL or path that a workspace may keep. Raises for an item that would give a secret away.
    storable: Callable[[Any], str]
    # Whether a notebook's variable has what a stored run lacks to open this location again.
    completes: Callable[[object, str | None], bool] = lambda item, location: False
    # False if files and frames can be read beside it.
    stands_alone: bool = True


def not_alone(title: str) -> DataError:
    return DataError(
        f"{title} cannot be combined with other data, as its queries run where it is. "
        "Pass it alone, or put the other tables there."
    )
