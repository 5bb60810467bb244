"""From what a person calls some nodes to their ids."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph.interface import Graph, GraphQuery
from agentgraph_lab.knowledge.lists import as_list

_MOST_OF_A_NAME = 1_000


def ids_of(given: Any, graph: Graph, look_up: Callable[[GraphQuery], pd.DataFrame]) -> list[str]:
    """Each is an id, or a name, which stands for all the nodes that have it."""
    texts = list(dict.fromkeys(map(str, as_list(given))))
    known = set(look_up(graph.nodes(texts, properties=False))["id"]) if texts else set()
    ids = []
    for text in texts:
        found = (
            [text] if text in known else look_up(graph.find([text], limit=_MOST_OF_A_NAME))["id"]
        )
        if not len(found):
            raise InputError(f"The graph has no node {text}. Give its id or its name.")
        if len(found) == _MOST_OF_A_NAME:
            raise InputError(f"Too many nodes are called {text}. Leave them out with `where`.")
        ids += list(found)
    return list(dict.fromkeys(ids))
