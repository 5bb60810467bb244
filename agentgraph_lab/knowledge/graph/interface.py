"""The queries that every graph can write. None is run here, and each gives the same rows anywhere.

Nodes come as `label, id, name` and their properties. Edges come as `source_label, source, type,
target_label, target, time, amount` and their properties.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import Any, Literal, NotRequired, Self, TypedDict

import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph.model import EdgeType, GraphModel, NodeType
from agentgraph_lab.sources.base import Source

# A tree of SQL, or Cypher with its values in a `:params` line.
GraphQuery = exp.Query | str
Direction = Literal["out", "in", "both"]
Match = Literal["exact", "suffix", "contains"]
# ISO text, or a number where time counts in steps.
Moment = str | int | float


class Visit(TypedDict):
    """A node as a step's parameter. Around it, edges count from `since` to `until`, inclusive."""

    label: str
    id: str
    direction: NotRequired[Direction]
    since: NotRequired[Moment | None]
    until: NotRequired[Moment | None]


def query_text(query: exp.Expr | str, source: Source) -> str:
    return query if isinstance(query, str) else source.render(query)


class Graph(ABC):
    """Every query leaves out the `excluded` ids, and the rows of a table that fail its filters."""

    def __init__(self, model: GraphModel) -> None:
        self.model = model
        self.excluded: tuple[str, ...] = ()
        self.filters: Mapping[str, Sequence[str]] = {}

    def narrowed(self, excluded: Collection[str], filters: Mapping[str, Sequence[str]]) -> Self:
        """`filters` holds SQL conditions by table."""
        narrower = copy(self)
        narrower.excluded, narrower.filters = tuple(dict.fromkeys(excluded)), filters
        return narrower

    @abstractmethod
    def tables_of(self, types: Collection[str] | None = None) -> list[str]:
        """Where these edges are kept, by the names that `filters` takes."""

    @abstractmethod
    def nodes(
        self,
        ids: Sequence[str] | None = None,
        labels: Collection[str] | None = None,
        *,
        properties: bool = True,
    ) -> GraphQuery:
        """The nodes with exactly these ids, or all."""

    @abstractmethod
    def find(
        self,
        values: Sequence[str],
        labels: Collection[str] | None = None,
        properties: Collection[str] = ("id", "name"),
        match: Match = "exact",
        limit: int = 1_000,
    ) -> GraphQuery:
        """The nodes in which one of the properties has one of the values, in any case."""

    @abstractmethod
    def around(
        self,
        frontier: Sequence[Visit],
        types: Collection[str] | None = None,
        *,
        merge: bool = False,
        most: int | None = None,
        commonness: bool = False,
    ) -> GraphQuery:
        """The edges at each node of the frontier. One with no time is within any bounds.

        Beside an edge's columns: `entry` (the place in the frontier), `direction`, `near_label`,
        `near`, `far_label`, `far`, `far_name`, and `far_` before each property of the far node.

        - `merge` makes one row of parallel edges of a type: the first `time`, the summed `amount`
          and the least of each property, with `last_time` and the number of `edges`.
        - `most` keeps so many rows for each entry, direction and type: going out the earliest,
          coming in the latest. `matches` says how many there were.
        - `commonness` adds `far_neighbours`: how many nodes have such an edge with the far node.
        """

    @abstractmethod
    def among(
        self, nodes: Sequence[Visit], types: Collection[str] | None = None, *, merge: bool = False
    ) -> GraphQuery:
        """The edges with both ends among the nodes, in time order."""

    @abstractmethod
    def degrees(
        self, nodes: Sequence[Visit] | None = None, types: Collection[str] | None = None
    ) -> GraphQuery:
        """`label, id, type, direction`, then `edges, neighbours, amount, time, last_time`."""

    @abstractmethod
    def counts(self, label: str, of: str, values: Sequence[str] | None = None) -> GraphQuery:
        """`value, nodes`: how many nodes have each value of a property, as lower-case text."""

    @abstractmethod
    def edge_list(
        self,
        types: Collection[str] | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        properties: Collection[str] = (),
    ) -> GraphQuery:
        """Every edge, in no order, with only the properties asked for."""

    def tidy(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A column of nothing but nulls gets the type that it would have had with values."""
        time = "datetime64[us]" if self.model.time == "timestamp" else "float64"
        counts = dict.fromkeys(
            ("entry", "edges", "matches", "neighbours", "far_neighbours"), "Int64"
        )
        kinds = {"time": time, "last_time": time, "amount": "float64", **counts}
        empty = [name for name in frame.columns if name in kinds and frame[name].isna().all()]
        return frame.assign(**{n: pd.Series(None, frame.index, kinds[n]) for n in empty})

    def _reachable(
        self, frontier: Sequence[Visit], types: Collection[str] | None
    ) -> tuple[list[EdgeType], list[NodeType]]:
        """The edges that can touch the frontier, and the nodes at their far ends."""
        self.model.labelled([visit["label"] for visit in frontier])
        if odd := {direction_of(visit) for visit in frontier} - {"out", "in", "both"}:
            raise InputError(f'A direction is "out", "in" or "both", not {odd.pop()!r}.')
        leaving = {visit["label"] for visit in frontier if direction_of(visit) != "in"}
        entered = {visit["label"] for visit in frontier if direction_of(visit) != "out"}
        typed = self.model.typed(types)
        edges = [edge for edge in typed if edge.source in leaving or edge.target in entered]
        far = {edge.target for edge in edges if edge.source in leaving}
        far |= {edge.source for edge in edges if edge.target in entered}
        # With nothing to reach, any one type gives the empty result its columns.
        edges = edges or (typed or list(self.model.edges))[:1]
        return edges, self.model.labelled(far or [edge.target for edge in edges])

    def _moment(self, given: Any) -> Any:
        """A bound as a datetime or a number, as the graph's times are."""
        if given is None or self.model.time is None:
            return None
        try:
            if self.model.time == "number":
                return int(given) if float(given).is_integer() else float(given)
            return pd.Timestamp(str(given)).tz_localize(None).to_pydatetime()
        except (TypeError, ValueError):
            raise InputError(f"Time in this graph is a {self.model.time}, not {given!r}.") from None


def direction_of(visit: Visit) -> Direction:
    return visit.get("direction", "both")
