"""What a graph holds, whatever keeps it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from agentgraph_lab.errors import InputError

TimeKind = Literal["timestamp", "number"]

NODE_COLUMNS = ("label", "id", "name")
EDGE_COLUMNS = ("source_label", "source", "type", "target_label", "target", "time", "amount")
_AROUND_COLUMNS = ("entry", "direction", "edges", "last_time", "matches", "place", "choice")
_RESERVED = frozenset((*NODE_COLUMNS, *EDGE_COLUMNS, *_AROUND_COLUMNS, "neighbours"))


def column_for(name: str) -> str:
    """A property's name in results, where it must not hide one of the fixed columns."""
    taken = name.lower() in _RESERVED or name.lower().partition("_")[0] in ("near", "far")
    return f"its_{name}" if taken else name


@dataclass(frozen=True)
class NodeType:
    """Ids are text in every query and result. `integer_ids` says that the data has numbers."""

    label: str
    properties: tuple[str, ...] = ()
    colour: str | None = None
    shape: str | None = None
    integer_ids: bool = False


@dataclass(frozen=True)
class EdgeType:
    """`source` and `target` are labels. One `type` may link several pairs of them."""

    type: str
    source: str
    target: str
    time: TimeKind | None = None
    has_amount: bool = False
    properties: tuple[str, ...] = ()


@dataclass(frozen=True)
class GraphModel:
    """`table` has the most edges, and serves as a goal's table.

    `origin` is "declared", "neo4j" or the name of the recogniser. `untraced` are the types with
    edges that are left out, since a node at their end has no label.
    """

    nodes: dict[str, NodeType]
    edges: tuple[EdgeType, ...]
    table: str
    origin: str
    untraced: tuple[str, ...] = ()

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(edge.type for edge in self.edges))

    @property
    def time(self) -> TimeKind | None:
        return next((edge.time for edge in self.edges if edge.time), None)

    def native_id(self, label: str, node_id: str) -> str | int:
        """An id as the data has it, for `members`."""
        is_number = self.nodes[label].integer_ids and node_id.removeprefix("-").isdecimal()
        return int(node_id) if is_number else node_id

    def labelled(self, labels: Collection[str] | None) -> list[NodeType]:
        _require("node label", labels, self.nodes)
        return [node for node in self.nodes.values() if labels is None or node.label in labels]

    def typed(self, types: Collection[str] | None) -> list[EdgeType]:
        _require("edge type", types, self.types)
        return [edge for edge in self.edges if types is None or edge.type in types]


def properties_of(kinds: Iterable[NodeType | EdgeType]) -> list[str]:
    return list(dict.fromkeys(name for kind in kinds for name in kind.properties))


def _require(what: str, given: Collection[str] | None, known: Collection[str]) -> None:
    if isinstance(given, str):
        raise InputError(f"Give each {what} in a list, as in [{given!r}].")
    for name in given or ():
        if name not in known:
            raise InputError(f"The graph has no {what} {name!r}. It has: {', '.join(known)}.")
