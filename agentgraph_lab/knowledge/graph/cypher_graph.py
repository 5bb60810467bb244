"""The graph interface over Neo4j."""

from collections.abc import Collection, Sequence
from datetime import datetime

from agentgraph_lab.knowledge.graph.cypher_terms import Terms, any_of, listed, union, where
from agentgraph_lab.knowledge.graph.interface import Graph, Match, Moment, Visit, direction_of
from agentgraph_lab.knowledge.graph.model import (
    EDGE_COLUMNS,
    EdgeType,
    GraphModel,
    NodeType,
    column_for,
    properties_of,
)
from agentgraph_lab.knowledge.graph.server_schema import Parts
from agentgraph_lab.sources.neo4j.cypher_text import name
from agentgraph_lab.sources.neo4j.discovery import Catalogue

_ARROWS = {"out": "({})-[{}:{}]->({})", "in": "({})<-[{}:{}]-({})"}
_MATCHES = {"exact": "=", "suffix": "ENDS WITH", "contains": "CONTAINS"}
_EDGE_ORDER = "time, type, source_label, source, target_label, target, amount"
# Cypher's sum of nothing is 0, where SQL's is null.
_SUM = "CASE WHEN count({0}) > 0 THEN sum({0}) END"


class CypherGraph(Graph):
    def __init__(self, model: GraphModel, parts: Parts, catalogue: Catalogue) -> None:
        super().__init__(model)
        self._parts, self._catalogue = parts, catalogue

    def tables_of(self, types: Collection[str] | None = None) -> list[str]:
        held = self._catalogue
        return [held.table_of(kind) for kind in types or self.model.types if kind in held.types]

    def nodes(
        self,
        ids: Sequence[str] | None = None,
        labels: Collection[str] | None = None,
        *,
        properties: bool = True,
    ) -> str:
        q, kinds = self._terms(), self.model.labelled(labels)
        wanted = [
            Visit(label=kind.label, id=one)
            for kind in kinds
            for one in dict.fromkeys(map(str, ids or ()))
        ]
        found = self._all(q, kinds) if ids is None else q.located(wanted)
        columns = self._node(q, "n", kinds, properties_of(kinds) if properties else ())
        return q.text(found, listed("RETURN", columns), "ORDER BY label, id")

    def find(
        self,
        values: Sequence[str],
        labels: Collection[str] | None = None,
        properties: Collection[str] = ("id", "name"),
        match: Match = "exact",
        limit: int = 1_000,
    ) -> str:
        q, kinds = self._terms(), self.model.labelled(labels)
        texts = ", ".join(f"toLower({self._value(q, kinds, key)})" for key in properties)
        wanted = q.bind([str(value).lower() for value in values], "values")
        fits = f"any(text IN [{texts}] WHERE any(v IN {wanted} WHERE text {_MATCHES[match]} v))"
        return q.text(
            self._all(q, kinds, fits),
            listed("RETURN", self._node(q, "n", kinds, properties_of(kinds))),
            f"ORDER BY label, id LIMIT {q.bind(limit, 'most')}",
        )

    def around(
        self,
        frontier: Sequence[Visit],
        types: Collection[str] | None = None,
        *,
        merge: bool = False,
        most: int | None = None,
        commonness: bool = False,
    ) -> str:
        q, (kinds, far) = self._terms(), self._reachable(frontier, types)
        near = self.model.labelled({visit["label"] for visit in frontier} or None)
        frontier = frontier if types is None or types else []
        extras = [self._bounds(entry, visit) for entry, visit in enumerate(frontier)]
        lines = [q.located(frontier, extras)]
        tests = [q.kept("m", far), q.filtered(kinds)]
        for key, sign in (("since", ">="), ("until", "<=")):
            if any(key in extra for extra in extras):
                bound = f"f.{key}" if self.model.time == "number" else f"localdatetime(f.{key})"
                tests.append(f"coalesce({q.time(kinds)} {sign} {bound}, true)")
        lines += [self._both_ways(kinds, far, "f, n", "f.direction IN ['{}', 'both']")]
        lines += ["WITH f, n, e, m, direction", where(*tests)]
        keys = {"f": "f", "n": "n", "m": "m", "direction": "direction", "type": "type(e)"}
        own = self._measures(q, kinds, merge)
        lines.append(listed("WITH", keys | own))
        carried = {key: name(key) for key in own}
        if most is not None:
            lines += self._first(q, far, list(own), int(most))
            carried = {key: f"row.{name(key)}" for key in own} | {"matches": "matches"}
        ends = {"near_label": "f.label", "near": q.id("n", near)}
        ends |= {"far_label": q.label("m"), "far": q.id("m", far)}
        columns = {"entry": "f.entry", "direction": "direction"}
        for end, first, second in (("source", "near", "far"), ("target", "far", "near")):
            for part in ("_label", ""):
                out, back = ends[first + part], ends[second + part]
                columns[end + part] = f"CASE direction WHEN 'out' THEN {out} ELSE {back} END"
            columns.setdefault("type", "type")
        columns |= carried | ends | {"far_name": q.name("m", far)}
        columns |= {f"far_{column_for(p)}": q.held("m", far, p) for p in properties_of(far)}
        if commonness:
            lines.append(self._neighbours(q, kinds))
            columns["far_neighbours"] = "neighbours"
        return q.text(
            *lines, listed("RETURN", columns), f"ORDER BY entry, direction, {_EDGE_ORDER}"
        )

    def among(
        self, nodes: Sequence[Visit], types: Collection[str] | None = None, *, merge: bool = False
    ) -> str:
        q, kinds = self._terms(), self.model.typed(types or None)
        return q.text(
            q.located(nodes),
            "WITH collect(DISTINCT n) AS inside",
            "UNWIND inside AS a",
            f"MATCH (a)-[e:{_types(kinds)}]->(b)",
            where("b IN inside", q.filtered(kinds)),
            listed("RETURN", self._ends(q) | self._measures(q, kinds, merge)),
            f"ORDER BY {_EDGE_ORDER}",
        )

    def degrees(
        self, nodes: Sequence[Visit] | None = None, types: Collection[str] | None = None
    ) -> str:
        q, kinds, every = self._terms(), self.model.typed(types or None), self.model.labelled(None)
        columns = {"label": q.label("n"), "id": q.id("n", every), "type": "type(e)"}
        columns |= {
            "direction": "direction",
            "edges": "count(*)",
            "neighbours": "count(DISTINCT m)",
        }
        columns |= {"amount": _SUM.format(q.amount(kinds)), "time": f"min({q.time(kinds)})"}
        return q.text(
            self._all(q, every) if nodes is None else f"{q.located(nodes)}\nWITH DISTINCT n",
            self._both_ways(kinds, every, "n", ""),
            "WITH n, e, m, direction",
            where(q.kept("m", every), q.filtered(kinds)),
            listed("RETURN", columns | {"last_time": f"max({q.time(kinds)})"}),
            "ORDER BY label, id, type, direction",
        )

    def counts(self, label: str, of: str, values: Sequence[str] | None = None) -> str:
        q, kinds = self._terms(), self.model.labelled([label])
        wanted = "IS NOT NULL"
        if values is not None:
            wanted = f"IN {q.bind([str(value).lower() for value in values], 'values')}"
        return q.text(
            self._all(q, kinds),
            f"WITH toLower({self._value(q, kinds, of)}) AS value WHERE value {wanted}",
            "RETURN value, count(*) AS nodes ORDER BY nodes DESC, value",
        )

    def edge_list(
        self,
        types: Collection[str] | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        properties: Collection[str] = (),
    ) -> str:
        q, kinds, every = self._terms(), self.model.typed(types or None), self.model.labelled(None)
        bounds = [
            f"coalesce({q.time(kinds)} {sign} {q.bind(bound, key)}, true)"
            for key, sign, given in (("since", ">=", since), ("until", "<=", until))
            if (bound := self._moment(given)) is not None
        ]
        columns = self._ends(q) | {"time": q.time(kinds), "amount": q.amount(kinds)}
        columns |= {column_for(key): q.held("e", kinds, key) for key in properties}
        sources, targets = any_of([k.source for k in kinds]), any_of([k.target for k in kinds])
        return q.text(
            f"MATCH (a:{sources})-[e:{_types(kinds)}]->(b:{targets})",
            where(q.kept("a", every), q.kept("b", every), q.filtered(kinds), *bounds),
            listed("RETURN", columns),
        )

    def _terms(self) -> Terms:
        return Terms(self, self._catalogue, self._parts)

    def _all(self, q: Terms, kinds: Sequence[NodeType], test: str = "") -> str:
        labels = any_of([kind.label for kind in kinds])
        return f"MATCH (n:{labels})\n{where(q.kept('n', kinds), test)}".strip()

    def _node(
        self, q: Terms, node: str, kinds: Sequence[NodeType], properties: Collection[str]
    ) -> dict[str, str]:
        columns = {"label": q.label(node), "id": q.id(node, kinds), "name": q.name(node, kinds)}
        return columns | {column_for(key): q.held(node, kinds, key) for key in properties}

    def _value(self, q: Terms, kinds: Sequence[NodeType], key: str) -> str:
        if key in ("id", "name"):
            return q.id("n", kinds) if key == "id" else q.name("n", kinds)
        return f"toStringOrNull({q.held('n', kinds, key)})"

    def _ends(self, q: Terms) -> dict[str, str]:
        every = self.model.labelled(None)
        values = (q.label("a"), q.id("a", every), "type(e)", q.label("b"), q.id("b", every))
        return dict(zip(EDGE_COLUMNS, values, strict=False))

    def _measures(self, q: Terms, kinds: Sequence[EdgeType], merge: bool) -> dict[str, str]:
        time, amount = q.time(kinds), q.amount(kinds)
        own = {column_for(key): q.held("e", kinds, key) for key in properties_of(kinds)}
        if not merge:
            return {"time": time, "amount": amount} | own
        merged = {"time": f"min({time})", "amount": _SUM.format(amount)}
        merged |= {"last_time": f"max({time})", "edges": "count(*)"}
        return merged | {key: f"min({value})" for key, value in own.items()}

    def _bounds(self, entry: int, visit: Visit) -> dict[str, object]:
        extra: dict[str, object] = {"entry": entry, "direction": direction_of(visit)}
        for key in ("since", "until"):
            if (bound := self._moment(visit.get(key))) is not None:
                extra[key] = bound.isoformat() if isinstance(bound, datetime) else bound
        return extra

    def _both_ways(
        self, kinds: Sequence[EdgeType], far: Sequence[NodeType], given: str, test: str
    ) -> str:
        other = f"m:{any_of([kind.label for kind in far])}"
        return union(
            [
                f"WITH {given}\nMATCH {arrow.format('n', 'e', _types(kinds), other)}"
                f" {where(test.format(side))}\nRETURN e, m, '{side}' AS direction"
                for side, arrow in _ARROWS.items()
            ]
        )

    def _first(self, q: Terms, far: Sequence[NodeType], own: list[str], most: int) -> list[str]:
        row = ", ".join(f"{name(key)}: {name(key)}" for key in own)
        order = f"CASE direction WHEN 'out' THEN time END, time IS NULL, time DESC, {q.label('m')}"
        return [
            f"ORDER BY {order}, {q.id('m', far)}, amount",
            f"WITH f, n, direction, type, collect({{far_node: m, {row}}}) AS rows",
            f"UNWIND rows[..{q.bind(most, 'most')}] AS row",
            "WITH f, n, direction, type, row, row.far_node AS m, size(rows) AS matches",
        ]

    def _neighbours(self, q: Terms, kinds: Sequence[EdgeType]) -> str:
        same_way = "CASE direction WHEN 'out' THEN endNode(other) ELSE startNode(other) END = m"
        tests = ("type(other) = type", same_way, q.kept("o", self.model.labelled(None)))
        match = (
            f"MATCH (m)-[other:{_types(kinds)}]-(o)\n{where(*tests, q.filtered(kinds, 'other'))}"
        )
        return union([f"WITH m, direction, type\n{match}\nRETURN count(DISTINCT o) AS neighbours"])


def _types(kinds: Sequence[EdgeType]) -> str:
    return any_of([kind.type for kind in kinds])
