"""A graph's labels, types and properties, found with plain Cypher."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from agentgraph_lab.sources.base import ColumnType
from agentgraph_lab.sources.neo4j.cypher_text import name

# What loading keeps beside the data. No query of the data sees it.
ABOUT, CONCEPT, CONCEPT_LINK = "AgentGraphLoad", "AgentGraphConcept", "AGENTGRAPH_"
# Of each label and type, so many are looked at.
SAMPLE = 100_000
_VALUES, _LONGEST_VALUE = 2_000, 80
_TYPES: dict[str, ColumnType] = {
    "int": "integer",
    "float": "float",
    "bool": "boolean",
    "str": "text",
    "Date": "date",
    "DateTime": "timestamp",
}
# A list has no text, and is only counted: it may be a long vector.
_FACTS = f"""
UNWIND keys(x) AS key
WITH kind, key, CASE WHEN toStringOrNull(x[key]) IS NOT NULL THEN x[key] END AS value
RETURN kind, key, count(*), count(DISTINCT value), min(value), max(value),
  collect(DISTINCT CASE WHEN size(toString(value)) <= {_LONGEST_VALUE} THEN value END)[..{_VALUES}]
"""
Read = Callable[[str], list[Any]]


@dataclass(frozen=True)
class Property:
    type: ColumnType
    present: int
    distinct: int
    minimum: Any
    maximum: Any
    values: tuple[Any, ...]
    zoned: bool = False


@dataclass(frozen=True)
class Kind:
    """A label or a type. Its properties are those of the `seen` nodes or relationships."""

    count: int
    seen: int
    properties: dict[str, Property]


@dataclass(frozen=True)
class Catalogue:
    """`links` has each type with the labels at its ends. `about` is what loading left."""

    labels: dict[str, Kind]
    types: dict[str, Kind]
    label_sets: frozenset[frozenset[str]]
    links: frozenset[tuple[frozenset[str], str, frozenset[str]]]
    about: dict[str, Any]

    @property
    def complete(self) -> bool:
        return all(k.seen >= k.count for k in (*self.labels.values(), *self.types.values()))

    @property
    def triples(self) -> list[tuple[str, str, str]]:
        return sorted(
            {(a, kind, b) for starts, kind, ends in self.links for a in starts for b in ends}
        )

    def table_of(self, kind: str) -> str:
        """The name under which a type is listed beside the labels."""
        return f"{kind}_edges" if kind in self.labels else kind


def discover(read: Read) -> Catalogue:
    labels = [label for (label,) in read("CALL db.labels()") if label not in (ABOUT, CONCEPT)]
    types = [t for (t,) in read("CALL db.relationshipTypes()") if not t.startswith(CONCEPT_LINK)]
    nodes = {label: f"MATCH (x:{name(label)})" for label in sorted(labels)}
    edges = {kind: f"MATCH ()-[x:{name(kind)}]->()" for kind in sorted(types)}
    label_sets: set[frozenset[str]] = set()
    links: set[tuple[frozenset[str], str, frozenset[str]]] = set()
    seen_nodes: dict[str, int] = defaultdict(int)
    seen_edges: dict[str, int] = defaultdict(int)
    node_facts, edge_facts = [], []
    node_counts, node_scans = _scans(read, "MATCH (x)", nodes)
    for only, scan in node_scans:
        for own, count in read(f"{scan} RETURN labels(x), count(*)"):
            label_sets |= {frozenset(own)} if set(own) & set(labels) else set()
            for label in (label for label in own if only in (None, label)):
                seen_nodes[label] += count
        found = read(f"{scan} UNWIND labels(x) AS kind {_FACTS}")
        node_facts += [row for row in found if only in (None, row[0])]
    edge_counts, edge_scans = _scans(read, "MATCH ()-[x]->()", edges)
    for _, scan in edge_scans:
        ends = f"{scan} RETURN labels(startNode(x)), type(x), labels(endNode(x)), count(*)"
        for source, kind, target, count in read(ends):
            links |= {(frozenset(source), kind, frozenset(target))} if kind in types else set()
            seen_edges[kind] += count
        edge_facts += read(f"{scan} WITH x, type(x) AS kind {_FACTS}")
    about = read(f"MATCH (x:{ABOUT}) RETURN properties(x) LIMIT 1")
    return Catalogue(
        _kinds(nodes, node_counts, seen_nodes, node_facts),
        _kinds(edges, edge_counts, seen_edges, edge_facts),
        frozenset(label_sets),
        frozenset(links),
        about[0][0] if about else {},
    )


def _scans(
    read: Read, whole: str, each: dict[str, str]
) -> tuple[dict[str, int], list[tuple[str | None, str]]]:
    """A small graph is read in one go. A large one is counted and sampled kind by kind."""
    if read(f"{whole} RETURN count(x)")[0][0] <= SAMPLE:
        return {}, [(None, whole)]
    counts = {kind: read(f"{match} RETURN count(x)")[0][0] for kind, match in each.items()}
    return counts, [(kind, f"{match} WITH x LIMIT {SAMPLE}") for kind, match in each.items()]


def _kinds(
    names: Iterable[str], counts: dict[str, int], seen: dict[str, int], facts: list[Any]
) -> dict[str, Kind]:
    kinds = {n: Kind(counts.get(n, seen[n]), seen[n], {}) for n in names if seen[n]}
    for kind, key, *rest in sorted(facts, key=lambda row: row[1]):
        if kind in kinds:
            kinds[kind].properties[key] = _property(*rest)
    return kinds


def _property(present: int, distinct: int, low: Any, high: Any, values: list[Any]) -> Property:
    from agentgraph_lab.sources.neo4j.records import native

    kinds = {_TYPES.get(type(value).__name__, "other") for value in (low, high, *values)}
    kind: ColumnType = "float" if kinds == {"integer", "float"} else "other"
    kind = kinds.pop() if len(kinds) == 1 else kind
    if kind == "other":
        return Property(kind, present, distinct, None, None, ())
    zoned = getattr(low, "tzinfo", None) is not None
    listed = tuple(values) if kind == "text" else ()
    return Property(kind, present, distinct, native(low), native(high), listed, zoned)
