"""A Neo4j catalogue as a schema, and as a graph model with the properties that play each part."""

import re
from dataclasses import dataclass, replace

import msgspec

from agentgraph_lab.errors import DataError
from agentgraph_lab.knowledge.domain import GraphMapping, Role
from agentgraph_lab.knowledge.graph.model import EdgeType, GraphModel, NodeType, TimeKind
from agentgraph_lab.knowledge.graph.recognisers.edge_list import AMOUNTS, NAMES, STEPS
from agentgraph_lab.knowledge.schema import Column, Schema, Table
from agentgraph_lab.sources.names import names_a_code, words
from agentgraph_lab.sources.neo4j.discovery import Catalogue, Kind, Property

LOAD_FORMAT = 1
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?")
_ROLES: dict[str, Role] = {
    "integer": "measure",
    "float": "measure",
    "date": "time",
    "timestamp": "time",
    "other": "other",
}


@dataclass(frozen=True)
class Parts:
    """By label or type, the property that plays each part. Without an id, elementId serves.

    The model's labels are in order of precedence: of a node's several labels, the first counts.
    """

    ids: dict[str, str | None]
    names: dict[str, str | None]
    times: dict[str, str | None]
    amounts: dict[str, str | None]


def server_schema(catalogue: Catalogue) -> Schema:
    kinds = catalogue.labels | {catalogue.table_of(n): k for n, k in catalogue.types.items()}
    return {
        name: Table(name, kind.count, {k: _column(k, p, kind) for k, p in kind.properties.items()})
        for name, kind in kinds.items()
    }


def _column(name: str, found: Property, kind: Kind) -> Column:
    role: Role = "id" if names_a_code(name) else _ROLES.get(found.type, "dimension")
    complete = kind.seen >= kind.count and len(found.values) == found.distinct
    facts = (found.distinct, kind.seen - found.present, found.minimum, found.maximum, found.values)
    return Column(name, found.type, role, *facts, complete)


def server_model(catalogue: Catalogue, declared: GraphMapping) -> tuple[GraphModel, Parts] | None:
    """What was loaded keeps the model that it had as tables, even its types with no edges."""
    loaded = _loaded(catalogue)
    order = _precedence(catalogue, loaded)
    parts = Parts({}, {}, {}, {})
    nodes = dict(loaded.nodes) if loaded else {}
    edges = list(loaded.edges) if loaded else []
    for label in nodes:
        parts.ids[label], parts.names[label] = "id", "name"
    for edge in edges:
        parts.times[edge.type] = "time" if edge.time else parts.times.get(edge.type)
        parts.amounts[edge.type] = "amount" if edge.has_amount else parts.amounts.get(edge.type)
    leading = {min(labels, key=order.index) for labels in catalogue.label_sets}
    for label in (label for label in order if label in leading and label not in nodes):
        nodes[label] = _node(label, catalogue.labels[label], declared, parts)
    linked = {
        (min(source, key=order.index), kind, min(target, key=order.index))
        for source, kind, target in catalogue.links
        if source and target and source | target <= set(order)
    }
    for source, kind, target in sorted(linked - {(e.source, e.type, e.target) for e in edges}):
        if source in nodes and target in nodes:
            edges.append(_edge(source, kind, target, catalogue.types[kind], declared, parts))
    if not edges or not catalogue.types:
        return None
    for entry in (entry for entry in declared.nodes if entry.label in nodes):
        node = nodes[entry.label]
        look = {key: getattr(entry, key) or getattr(node, key) for key in ("colour", "shape")}
        nodes[entry.label] = replace(node, **look)
    main = max(catalogue.types, key=lambda kind: catalogue.types[kind].count)
    untraced = tuple(sorted({kind for a, kind, b in catalogue.links if not (a and b)}))
    return GraphModel(nodes, tuple(edges), catalogue.table_of(main), "neo4j", untraced), parts


def _loaded(catalogue: Catalogue) -> GraphModel | None:
    if catalogue.about.get("version", LOAD_FORMAT) > LOAD_FORMAT:
        raise DataError("A later version of agentgraph-lab loaded this graph. Upgrade to read it.")
    stored = catalogue.about.get("model")
    return msgspec.json.decode(stored, type=GraphModel) if stored else None


def _precedence(catalogue: Catalogue, loaded: GraphModel | None) -> list[str]:
    """Person comes before Actor, but a label that only ever joins others says nothing."""

    def rank(label: str) -> tuple[bool, bool, int]:
        is_on_all = all(label in labels for labels in catalogue.label_sets)
        stands_alone = frozenset([label]) in catalogue.label_sets
        own = loaded is not None and label in loaded.nodes
        is_shared = is_on_all and not stands_alone and len(catalogue.label_sets) > 1
        return not own, is_shared, -catalogue.labels[label].count

    return sorted(catalogue.labels, key=rank)


def _node(label: str, kind: Kind, declared: GraphMapping, parts: Parts) -> NodeType:
    entries, held = [node for node in declared.nodes if node.label == label], kind.properties
    texts = [key for key, found in held.items() if found.type == "text"]
    names = sorted((key for key in texts if NAMES & set(words(key)[-1:])), key=len)
    codes = sorted((key for key in held if names_a_code(key)), key=len)
    # Names that a sample shows to differ may well repeat in the rest.
    able = codes + (names + texts if kind.seen >= kind.count else [])
    unique = [
        k for k in able if held[k].distinct == kind.seen and held[k].type in ("text", "integer")
    ]
    node_id = next(iter([e.id for e in entries if e.id in held] + unique), None)
    name = next(iter([e.name for e in entries if e.name in held] + names), None)
    parts.ids[label], parts.names[label] = node_id, name
    rest = [key for key in held if key not in (node_id, name) and held[key].type != "other"]
    is_integer = node_id is not None and held[node_id].type == "integer"
    return NodeType(label, tuple(rest), integer_ids=is_integer)


def _edge(
    source: str, type_name: str, target: str, kind: Kind, declared: GraphMapping, parts: Parts
) -> EdgeType:
    entries, held = [edge for edge in declared.edges if edge.type == type_name], kind.properties
    numbers = [key for key, found in held.items() if found.type in ("integer", "float")]
    times = [key for key, found in held.items() if is_moment(found)]
    times += [key for key in numbers if STEPS & set(words(key)[-1:])]
    amounts = [key for wanted in AMOUNTS for key in numbers if wanted & set(words(key))]
    time = next(iter([e.time for e in entries if e.time in held] + times), None)
    amount = next(iter([e.amount for e in entries if e.amount in held] + amounts), None)
    time = parts.times.setdefault(type_name, time)
    amount = parts.amounts.setdefault(type_name, amount)
    counted: TimeKind = "number" if time in numbers else "timestamp"
    rest = [key for key in held if key not in (time, amount) and held[key].type != "other"]
    return EdgeType(type_name, source, target, counted if time else None, bool(amount), tuple(rest))


def is_moment(found: Property) -> bool:
    spelt = found.type == "text" and all(map(_ISO.fullmatch, (found.maximum, *found.values)))
    return spelt or found.type in ("date", "timestamp")
