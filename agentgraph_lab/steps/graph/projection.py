"""An edge list with its nodes numbered, and the way from names to those numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.graphs import Network, Numbers
from agentgraph_lab.errors import QueryError

_KEY = ["label", "id"]


class Projection:
    """`nodes` is sorted, so that every source numbers them alike."""

    def __init__(self, edges: pd.DataFrame, node_list: pd.DataFrame) -> None:
        self.nodes = node_list.drop_duplicates(_KEY).sort_values(_KEY, ignore_index=True)
        index = pd.Index(_keys(self.nodes["label"], self.nodes["id"]))
        ends = [
            index.get_indexer(pd.Index(_keys(edges[f"{end}_label"], edges[end])))
            for end in ("source", "target")
        ]
        if any((end < 0).any() for end in ends):
            raise QueryError("An edge ends at a node that is not in the graph, or has no id.")
        self.network = Network(len(self.nodes), ends[0], ends[1])

    def numbers(self, given: Any) -> Numbers:
        """Each node is given by its id or its name, or as {"label": ..., "id": ...}."""
        many = isinstance(given, Sequence) and not isinstance(given, str)
        if many and not given:
            raise QueryError("No node is given. Name one by its id or its name.")
        return np.array([self.number(one) for one in (given if many else [given])])

    def number(self, given: Any) -> int:
        nodes, text = self.nodes, given
        if isinstance(given, Mapping):
            nodes, text = nodes[nodes["label"] == given["label"]], given["id"]
        found = nodes[nodes["id"] == str(text)]
        for column in ("id", "name"):
            if found.empty:
                found = nodes[nodes[column].str.lower() == str(text).lower()]
        if found.empty:
            raise QueryError(f"The graph has no node {text}, or it is left out.")
        if len(found) > 1:
            first = found[_KEY].iloc[0].to_dict()
            raise QueryError(f"{len(found):,} nodes are called {text}. Give one, such as {first}.")
        return int(found.index[0])


def _keys(labels: "pd.Series[Any]", ids: "pd.Series[Any]") -> "pd.Series[str]":
    return labels.astype("str") + "\0" + ids.astype("str")
