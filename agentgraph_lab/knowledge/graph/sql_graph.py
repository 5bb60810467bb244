"""The graph interface over tables."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import product

from sqlglot import exp

from agentgraph_lab.knowledge.domain import GraphMapping
from agentgraph_lab.knowledge.graph.interface import Graph, Match, Moment, Visit, direction_of
from agentgraph_lab.knowledge.graph.model import (
    EDGE_COLUMNS,
    NODE_COLUMNS,
    GraphModel,
    NodeType,
    column_for,
    properties_of,
)
from agentgraph_lab.knowledge.graph.sql_rows import Ends, MappedRows, one_of
from agentgraph_lab.knowledge.sql import column, literal, select, sql, table, union_all
from agentgraph_lab.sources.base import TableInfo

_SIDES = {"out": ("source", "target"), "in": ("target", "source")}
_ENDS = ("entry", "direction", "near_label", "near", "far_label", "far")
_EDGE_ORDER = ("time", "type", "source_label", "source", "target_label", "target", "amount")
_MATCHES = {
    "suffix": "SUBSTRING($text, -LENGTH($value)) = $value",
    "contains": "STRPOS($text, $value) > 0",
}


class SqlGraph(Graph):
    def __init__(
        self, model: GraphModel, mapping: GraphMapping, tables: Mapping[str, TableInfo]
    ) -> None:
        super().__init__(model)
        self.mapping, self.tables = mapping, tables

    def tables_of(self, types: Collection[str] | None = None) -> list[str]:
        edges = [edge for edge in self.mapping.edges if not types or edge.type in types]
        return list(dict.fromkeys(edge.table for edge in edges))

    def nodes(
        self,
        ids: Sequence[str] | None = None,
        labels: Collection[str] | None = None,
        *,
        properties: bool = True,
    ) -> exp.Query:
        def wanted(node_id: exp.Expr) -> exp.Expr:
            return exp.true() if ids is None else one_of(node_id, [str(given) for given in ids])

        nodes = self._rows.nodes(self.model.labelled(labels), wanted, wanted)
        if not properties:
            nodes.set("expressions", nodes.expressions[: len(NODE_COLUMNS)])
        return nodes.order_by("label", "id", copy=False)

    def find(
        self,
        values: Sequence[str],
        labels: Collection[str] | None = None,
        properties: Collection[str] = ("id", "name"),
        match: Match = "exact",
        limit: int = 1_000,
    ) -> exp.Query:
        lowered = [str(value).lower() for value in values]

        def fits(value: exp.Expr) -> exp.Expr:
            text = sql("LOWER($value)", value=value)
            if match == "exact" or not lowered:
                return one_of(text, lowered)
            return exp.or_(*(sql(_MATCHES[match], text=text, value=one) for one in lowered))

        kinds = self.model.labelled(labels)
        known: dict[str, exp.Expr] = {name: column(name) for name in NODE_COLUMNS}
        for name in properties_of(kinds):
            known[name] = sql("CAST($value AS TEXT)", value=column(column_for(name)))
        tests = [fits(known[name]) for name in properties if name in known] or [exp.false()]
        found = self._star("graph_nodes").where(exp.or_(*tests), copy=False)
        found = found.order_by("label", "id", copy=False).limit(limit, copy=False)
        return self._with(found, graph_nodes=self._rows.nodes(kinds, None, fits))

    def around(
        self,
        frontier: Sequence[Visit],
        types: Collection[str] | None = None,
        *,
        merge: bool = False,
        most: int | None = None,
        commonness: bool = False,
    ) -> exp.Query:
        kinds, far = self._reachable(frontier, types)
        own = [column_for(name) for name in properties_of(kinds)]
        directions = {direction_of(visit) for visit in frontier}
        sides = [side for side in _SIDES if directions & {side, "both"}] or ["out"]
        # How common a far node is depends on all of its edges.
        at = None if commonness else _ends(frontier)
        parts = {"graph_edges": self._rows.edges(kinds, properties_of(kinds), at)}
        reached = [self._side(side, own, frontier, len(directions) > 1) for side in sides]
        if types is not None and not types:
            reached = [side.where(exp.false()) for side in reached]
        parts["reached"], last = union_all(reached), "reached"
        if merge:
            parts["merged"], last = self._merged(last, _ENDS, own), "merged"
        if most is not None:
            parts["ranked"], last = self._ranked(last), "ranked"
        names = [*_ENDS[:2], *EDGE_COLUMNS, *(("last_time", "edges") if merge else ()), *own]
        names += [*(("matches",) if most is not None else ()), *_ENDS[2:]]
        columns: dict[str, exp.Expr] = {name: _of("r", name) for name in names}
        described = self._rows.describes(far)
        columns["far_name"] = sql("COALESCE(n.name, r.far)" if described else "r.far")
        columns |= {f"far_{column_for(p)}": _of("n", column_for(p)) for p in properties_of(far)}
        if commonness:
            columns["far_neighbours"] = sql("c.neighbours")
        query = select("", columns).from_(self._as(last, "r"), copy=False)
        if described:
            parts["graph_nodes"] = self._far_nodes(far, last)
            on = sql("n.label = r.far_label AND n.id = r.far")
            query.join(self._as("graph_nodes", "n"), on=on, join_type="left", copy=False)
        if commonness:
            parts["common"] = union_all([self._neighbours(side, last) for side in sides])
            on = sql(
                "c.direction = r.direction AND c.type = r.type "
                "AND c.label = r.far_label AND c.id = r.far"
            )
            query.join(self._as("common", "c"), on=on, join_type="left", copy=False)
        if most is not None:
            query.where(sql("r.place <= $most", most=int(most)), copy=False)
        query.order_by(
            *(_up(_of("r", n)) for n in ("entry", "direction", *_EDGE_ORDER)), copy=False
        )
        return self._with(self._listing(query, frontier, bounds=True), **parts)

    def among(
        self, nodes: Sequence[Visit], types: Collection[str] | None = None, *, merge: bool = False
    ) -> exp.Query:
        kinds = self.model.typed(types or None)
        own = [column_for(name) for name in properties_of(kinds)]
        inside = self._star("graph_edges").where(
            *(self._is_listed(end) for end in ("source", "target")), copy=False
        )
        parts = {"graph_edges": self._rows.edges(kinds, properties_of(kinds))}
        if merge:
            parts["inside"], inside = inside, self._merged("inside", (), own)
        query = inside.order_by(*(_up(column(name)) for name in _EDGE_ORDER), copy=False)
        return self._with(self._listing(query, nodes, bounds=False), **parts)

    def degrees(
        self, nodes: Sequence[Visit] | None = None, types: Collection[str] | None = None
    ) -> exp.Query:
        sides = []
        for direction, (near, far) in _SIDES.items():
            keys = {"label": column(f"{near}_label"), "id": column(near), "type": column("type")}
            columns = keys | {
                "direction": literal(direction),
                "edges": sql("COUNT(*)"),
                "neighbours": _distinct(far),
                "amount": sql("SUM(amount)"),
                "time": sql('MIN("time")'),
                "last_time": sql('MAX("time")'),
            }
            side = select(self._name("graph_edges"), columns).group_by(*keys.values())
            sides.append(side if nodes is None else side.where(self._is_listed(near)))
        query = self._star("sides").order_by("label", "id", "type", "direction", copy=False)
        listed = query if nodes is None else self._listing(query, nodes, bounds=False)
        edges = self._rows.edges(self.model.typed(types or None), ())
        return self._with(listed, graph_edges=edges, sides=union_all(sides))

    def counts(self, label: str, of: str, values: Sequence[str] | None = None) -> exp.Query:
        name = of if of in NODE_COLUMNS else column_for(of)
        value = sql("LOWER(CAST($value AS TEXT))", value=column(name))
        wanted = sql("$value IS NOT NULL", value=value)
        if values is not None:
            wanted = one_of(value, [str(given).lower() for given in values])
        query = select(self._name("graph_nodes"), {"value": value, "nodes": sql("COUNT(*)")})
        query = query.where(wanted).group_by(value).order_by("2 DESC", "1")
        nodes = self._rows.nodes(self.model.labelled([label]), None, lambda _: exp.true())
        return self._with(query, graph_nodes=nodes)

    def edge_list(
        self,
        types: Collection[str] | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        properties: Collection[str] = (),
    ) -> exp.Query:
        edges = self._rows.edges(self.model.typed(types or None), properties)
        bounds = [
            sql(f'"time" IS NULL OR "time" {sign} $bound', bound=bound)
            for sign, given in ((">=", since), ("<=", until))
            if (bound := self._moment(given)) is not None
        ]
        if not bounds:
            return edges
        return self._with(self._star("graph_edges").where(*bounds), graph_edges=edges)

    @property
    def _rows(self) -> MappedRows:
        return MappedRows(self.mapping, self.tables, self.excluded, self.filters)

    def _name(self, part: str) -> str:
        """A part of a query must not hide one of the user's tables."""
        return self._name(f"{part}_") if part in map(str.lower, self.tables) else part

    def _as(self, part: str, alias: str) -> exp.Expr:
        return exp.alias_(table(self._name(part)), alias, table=True)

    def _star(self, part: str) -> exp.Select:
        return exp.select("*").from_(table(self._name(part)), copy=False)

    def _with(self, query: exp.Select, **parts: exp.Query) -> exp.Select:
        for name, part in parts.items():
            query.with_(self._name(name), part, copy=False)
        return query

    def _listing(self, query: exp.Select, nodes: Sequence[Visit], bounds: bool) -> exp.Select:
        """With the nodes as the table `frontier`."""
        names = ["label", "id"]
        rows: list[list[object]] = [[visit["label"], str(visit["id"])] for visit in nodes]
        if bounds:
            names += ["entry", "direction", "since", "until"]
            for entry, (row, visit) in enumerate(zip(rows, nodes, strict=True)):
                since, until = (self._moment(visit.get(key)) for key in ("since", "until"))
                row += [entry, direction_of(visit), since, until]
        rows = rows or [["", "", 0, "", None, None][: len(names)]]
        values = [exp.Tuple(expressions=[literal(cell) for cell in row]) for row in rows]
        alias = exp.TableAlias(
            this=exp.to_identifier(self._name("frontier")),
            columns=[exp.to_identifier(name) for name in names],
        )
        listed = exp.CTE(this=exp.Values(expressions=values), alias=alias)
        query.set("with_", exp.With(expressions=[listed]))
        return query

    def _is_listed(self, end: str) -> exp.Expr:
        listed = select(self._name("frontier"), {"label": column("label"), "id": column("id")})
        pair = exp.Tuple(expressions=[column(f"{end}_label"), column(end)])
        return exp.In(this=pair, query=listed.subquery())

    def _side(
        self, direction: str, own: Sequence[str], frontier: Sequence[Visit], mixed: bool
    ) -> exp.Select:
        near, far = _SIDES[direction]
        columns = {"entry": sql("f.entry"), "direction": literal(direction)}
        columns |= {"near_label": sql("f.label"), "near": sql("f.id")}
        columns |= {"far_label": _of("e", f"{far}_label"), "far": _of("e", far)}
        columns |= {name: _of("e", name) for name in (*EDGE_COLUMNS, *own)}
        ends = {"label": _of("e", f"{near}_label"), "id": _of("e", near)}
        on = sql("$label = f.label AND $id = f.id", **ends)
        side = select("", columns).from_(self._as("frontier", "f"), copy=False)
        side.join(self._as("graph_edges", "e"), on=on, copy=False)
        if mixed:
            side.where(one_of(sql("f.direction"), [direction, "both"]), copy=False)
        for key, sign in (("since", ">="), ("until", "<=")):
            if any(self._moment(visit.get(key)) is not None for visit in frontier):
                side.where(sql(f'COALESCE(e."time" {sign} f."{key}", TRUE)'), copy=False)
        return side

    def _merged(self, part: str, keys: Sequence[str], own: Sequence[str]) -> exp.Select:
        same = {name: column(name) for name in (*keys, *EDGE_COLUMNS[:5])}
        columns = same | {"time": sql('MIN("time")'), "amount": sql("SUM(amount)")}
        columns |= {"last_time": sql('MAX("time")'), "edges": sql("COUNT(*)")}
        columns |= {name: sql("MIN($value)", value=column(name)) for name in own}
        return select(self._name(part), columns).group_by(*same.values())

    def _ranked(self, part: str) -> exp.Select:
        group = "PARTITION BY entry, direction, type"
        order = 'CASE WHEN direction = \'out\' THEN "time" END, "time" DESC, far_label, far, amount'
        return self._star(part).select(
            sql(f"COUNT(*) OVER ({group}) AS matches"),
            sql(f"ROW_NUMBER() OVER ({group} ORDER BY {order}) AS place"),
        )

    def _is_far(self, node_id: exp.Expr, part: str) -> exp.Expr:
        far = select(self._name(part), {"far": column("far")})
        return exp.In(this=node_id.copy(), query=far.subquery())

    def _far_nodes(self, kinds: Sequence[NodeType], part: str) -> exp.Select:
        return self._rows.nodes(kinds, lambda node_id: self._is_far(node_id, part), None)

    def _neighbours(self, direction: str, part: str) -> exp.Select:
        near, far = _SIDES[direction]
        keys = {"type": column("type"), "label": column(f"{far}_label"), "id": column(far)}
        columns = {"direction": literal(direction), **keys, "neighbours": _distinct(near)}
        counted = select(self._name("graph_edges"), columns)
        return counted.where(self._is_far(column(far), part)).group_by(*keys.values())


def _ends(frontier: Sequence[Visit]) -> Ends:
    ids: dict[tuple[str, str], set[str]] = defaultdict(set)
    for visit, side in product(frontier, _SIDES):
        if direction_of(visit) in (side, "both"):
            ids[side, visit["label"]].add(str(visit["id"]))
    return {key: sorted(found) for key, found in ids.items()}


def _of(alias: str, name: str) -> exp.Column:
    return exp.column(name, alias, quoted=True)


def _distinct(end: str) -> exp.Expr:
    return sql(f"COUNT(DISTINCT {end}_label || ':' || {end})")


def _up(key: exp.Expr) -> exp.Ordered:
    """With nulls last, on every engine."""
    return exp.Ordered(this=key, nulls_first=False)
