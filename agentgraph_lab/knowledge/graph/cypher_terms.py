"""The pieces of one Cypher query. Every value becomes a parameter."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from sqlglot import exp

from agentgraph_lab.knowledge.graph.cypher_conditions import condition_text
from agentgraph_lab.knowledge.graph.interface import Graph, Visit
from agentgraph_lab.knowledge.graph.model import EdgeType, NodeType, column_for
from agentgraph_lab.knowledge.graph.server_schema import Parts, is_moment
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.sources.neo4j.cypher_text import name, with_params
from agentgraph_lab.sources.neo4j.discovery import Catalogue


def any_of(names: Collection[str]) -> str:
    return "|".join(map(name, dict.fromkeys(names)))


def where(*conditions: str) -> str:
    kept = [condition for condition in conditions if condition]
    return "WHERE " + "\n  AND ".join(kept) if kept else ""


def listed(word: str, columns: Mapping[str, str]) -> str:
    """A WITH or RETURN clause."""
    items = [v if v == name(key) else f"{v} AS {name(key)}" for key, v in columns.items()]
    line = f"{word} {', '.join(items)}"
    return line if len(line) <= 100 else f"{word}\n  " + ",\n  ".join(items)


class Terms:
    def __init__(self, graph: Graph, catalogue: Catalogue, parts: Parts) -> None:
        self._graph, self._catalogue, self._parts = graph, catalogue, parts
        self._params: dict[str, Any] = {}

    def text(self, *lines: str) -> str:
        return with_params("\n".join(filter(None, lines)), self._params)

    def bind(self, value: Any, key: str = "value") -> str:
        if isinstance(value, datetime):
            return f"localdatetime({self.bind(value.isoformat(), key)})"
        options = (key, *(f"{key}_{number}" for number in range(2, len(self._params) + 3)))
        key = next(k for k in options if repr(self._params.get(k, value)) == repr(value))
        self._params[key] = value
        return f"${key}"

    def label(self, node: str) -> str:
        if all(len(labels) == 1 for labels in self._catalogue.label_sets):
            return f"labels({node})[0]"
        order = self.bind(list(self._graph.model.nodes), "labels")
        return f"[own IN {order} WHERE own IN labels({node})][0]"

    def id(self, node: str, kinds: Sequence[NodeType]) -> str:
        return self._by_label(node, {kind.label: self._id(node, kind) for kind in kinds})

    def name(self, node: str, kinds: Sequence[NodeType]) -> str:
        def named(kind: NodeType) -> str:
            key, own = self._parts.names[kind.label], self.id(node, kinds)
            return f"coalesce(toString({node}.{name(key)}), {own})" if key else own

        return self._by_label(node, {kind.label: named(kind) for kind in kinds})

    def held(self, variable: str, kinds: Sequence[NodeType | EdgeType], key: str) -> str:
        """A property. Loading stores it under its name in results."""
        stored = (*self._catalogue.labels.values(), *self._catalogue.types.values())
        moved = any(column_for(key) in kind.properties for kind in stored)
        is_held = any(key in kind.properties for kind in kinds)
        return f"{variable}.{name(column_for(key) if moved else key)}" if is_held else "null"

    def time(self, kinds: Sequence[EdgeType]) -> str:
        return self._by_type({kind.type: self._time(kind.type) for kind in kinds})

    def amount(self, kinds: Sequence[EdgeType]) -> str:
        keys = {kind.type: self._parts.amounts.get(kind.type) for kind in kinds}
        return self._by_type({t: f"e.{name(key)}" if key else "null" for t, key in keys.items()})

    def kept(self, node: str, kinds: Sequence[NodeType]) -> str:
        excluded = list(self._graph.excluded)
        return f"NOT {self.id(node, kinds)} IN {self.bind(excluded, 'exclude')}" if excluded else ""

    def filtered(self, kinds: Sequence[EdgeType], edge: str = "e") -> str:
        tests = []
        for kind in dict.fromkeys(k.type for k in kinds if k.type in self._catalogue.types):
            if conditions := self._graph.filters.get(self._catalogue.table_of(kind)):
                held = self._catalogue.types[kind].properties
                times = [key for key, found in held.items() if is_moment(found)]
                tree, spelt = exp.and_(*map(parse, conditions)), partial(self._plain, edge, kind)
                test = condition_text(tree, list(held), spelt, self.bind, times)
                tests.append(f"(NOT {edge}:{name(kind)} OR {test})")
        return " AND ".join(tests)

    def located(self, nodes: Sequence[Visit], extras: Sequence[Mapping[str, Any]] = ()) -> str:
        """Gives each entry as `f`, and its node as `n`."""
        model = self._graph.model
        kinds = model.labelled({visit["label"] for visit in nodes} or list(model.nodes)[:1])
        entries = [
            {
                "label": visit["label"],
                "id": model.native_id(visit["label"], str(visit["id"])),
                **more,
            }
            for visit, more in zip(nodes, extras or [{}] * len(nodes), strict=True)
        ]
        lookups = []
        for kind in kinds:
            key = self._parts.ids[kind.label]
            tests = [
                f"n.{name(key)} = f.id" if key else "elementId(n) = f.id",
                self.kept("n", [kind]),
            ]
            if len(kinds) > 1:
                tests.append(f"f.label = {self.bind(kind.label, 'label')}")
            lookups.append(
                f"MATCH (n:{name(kind.label)}) WHERE {' AND '.join(filter(None, tests))}"
            )
        found = lookups[0]
        if len(lookups) > 1:
            found = union([f"WITH f {lookup} RETURN n" for lookup in lookups])
        return f"UNWIND {self.bind(entries, 'frontier')} AS f\n{found}"

    def _id(self, node: str, kind: NodeType) -> str:
        key = self._parts.ids[kind.label]
        return f"toString({node}.{name(key)})" if key else f"elementId({node})"

    def _time(self, kind: str) -> str:
        key = self._parts.times.get(kind)
        return self._plain("e", kind, key) if key else "null"

    def _plain(self, edge: str, kind: str, key: str) -> str:
        """Times of different kinds never compare, so each becomes a local date and time."""
        value, stored = f"{edge}.{name(key)}", self._catalogue.types.get(kind)
        found = stored.properties.get(key) if stored else None
        if found and found.type == "text" and is_moment(found):
            return f"localdatetime(datetime(replace({value}, ' ', 'T')))"
        if found and found.type == "date":
            return f"localdatetime(toString({value}))"
        return f"localdatetime({value})" if found and found.zoned else value

    def _by_label(self, node: str, options: Mapping[str, str]) -> str:
        return _case({f"{node}:{name(label)}": text for label, text in options.items()})

    def _by_type(self, options: Mapping[str, str]) -> str:
        return _case({f"e:{name(kind)}": text for kind, text in options.items()})


def union(branches: Sequence[str]) -> str:
    inner = "\nUNION ALL\n".join(branches)
    return "CALL {\n  " + inner.replace("\n", "\n  ") + "\n}"


def _case(options: Mapping[str, str]) -> str:
    if len(set(options.values())) == 1:
        return next(iter(options.values()))
    whens = [f"WHEN {test} THEN {text}" for test, text in options.items() if text != "null"]
    return f"CASE {' '.join(whens)} END"
