"""What each name in a query refers to, found as DuckDB finds it: whatever its case.

`mark` leaves these in `meta`:

- "type" on every node, and "types" on a set operation;
- "native" on a column that comes straight from a table: the server's type, or "";
- "table" on a table of the source: its `TableInfo`;
- "item" on a column that names an item of its own SELECT: that item's place;
- "hides" on an alias that is also the name of a column read.

It also spells each name as its definition does.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlglot import exp

from agentgraph_lab.sources.base import TableInfo
from agentgraph_lab.sources.dialects.types import Kind, inferred, kind, widest


@dataclass(frozen=True)
class Field:
    name: str
    type: Kind
    native: str | None = None


@dataclass(frozen=True)
class _Relation:
    """`fields` is `None` where the columns are not known, as for a step's result."""

    name: str
    fields: list[Field] | None


_Relations = Mapping[str, _Relation]


def mark(tree: exp.Expr, tables: Mapping[str, TableInfo]) -> list[Field] | None:
    """Returns the columns of the tree's result, where they are known."""
    marker = _Marker(tables)
    if isinstance(tree, exp.Query | exp.Values):
        return marker.query(tree, {}, ())
    marker.expression(tree, {}, ())
    return None


def branches(query: exp.Expr) -> list[exp.Expr]:
    """The SELECTs of a set operation, in order."""
    found, waiting = [], [query]
    while waiting:
        node = waiting.pop()
        if isinstance(node, exp.SetOperation) and (node is query or not node.ctes):
            waiting += [node.expression, node.this]
        else:
            found.append(node)
    return found


def sources_of(query: exp.Select) -> list[exp.Expr]:
    clauses = [query.args.get("from_"), *(query.args.get("joins") or ())]
    return [clause.this for clause in clauses if clause]


class _Scope:
    def __init__(self, relations: list[_Relation]) -> None:
        self.relations = relations
        self.is_known = all(relation.fields is not None for relation in relations)
        self.fields: dict[tuple[str, str], tuple[_Relation, Field]] = {}
        for relation in reversed(relations):
            for field in relation.fields or ():
                for qualifier in ("", relation.name.lower()):
                    self.fields[qualifier, field.name.lower()] = relation, field
        self.items: dict[str, tuple[int, Field]] = {}


class _Marker:
    def __init__(self, tables: Mapping[str, TableInfo]) -> None:
        self.tables = {name.lower(): table for name, table in tables.items()} | dict(tables)

    def query(
        self, query: exp.Expr, ctes: _Relations, outer: tuple[_Scope, ...]
    ) -> list[Field] | None:
        for cte in query.ctes if isinstance(query, exp.Query) else ():
            if query.args["with_"].recursive:
                ctes = {**ctes, cte.alias.lower(): _Relation(cte.alias, None)}
            ctes = {**ctes, cte.alias.lower(): _named(cte, self.query(cte.this, ctes, outer))}
        fields = None
        if isinstance(query, exp.Select):
            fields = self._select(query, ctes, outer)
        elif isinstance(query, exp.Subquery):
            fields = self.query(query.this, ctes, outer)
        elif isinstance(query, exp.SetOperation):
            fields = _stacked([self.query(part, ctes, outer) for part in branches(query)])
            query.meta["types"] = [field.type for field in fields or ()]
            if order := query.args.get("order"):
                computed = fields and [replace(field, native=None) for field in fields]
                self.expression(order, ctes, (_Scope([_Relation("", computed)]),))
        elif isinstance(query, exp.Values):
            for row in query.expressions:
                self.expression(row, ctes, outer)
            rows = [[Field("", kind(v)) for v in row.expressions] for row in query.expressions]
            fields = _stacked([*rows])
        query.meta["type"] = fields[0].type if fields else None
        return fields

    def expression(self, top: exp.Expr, ctes: _Relations, scopes: tuple[_Scope, ...]) -> None:
        for node in reversed(list(top.walk(prune=lambda n: isinstance(n, exp.Query)))):
            if isinstance(node, exp.Query):
                self.query(node, ctes, scopes)
            elif isinstance(node, exp.Column):
                _resolve(node, scopes)
            elif not isinstance(node, exp.Identifier):
                node.meta["type"] = inferred(node)

    def _select(
        self, query: exp.Select, ctes: _Relations, outer: tuple[_Scope, ...]
    ) -> list[Field] | None:
        scope = _Scope([self._relation(source, ctes, outer) for source in sources_of(query)])
        scopes, fields, is_known = (scope, *outer), list[Field](), True
        for place, item in enumerate(query.expressions):
            if item.is_star and not isinstance(item, exp.Query):
                starred = [
                    r for r in scope.relations if item.text("table").lower() in ("", r.name.lower())
                ]
                is_known &= all(relation.fields is not None for relation in starred)
                fields += [field for relation in starred for field in relation.fields or ()]
                continue
            self.expression(item, ctes, scopes)
            fields.append(Field(item.alias_or_name, kind(item)))
            if isinstance(item, exp.Alias):
                item.meta["hides"] = ("", item.alias.lower()) in scope.fields or not scope.is_known
                scope.items.setdefault(item.alias.lower(), (place, fields[-1]))
        keys = ("where", "group", "having", "qualify", "order", "distinct")
        joins = query.args.get("joins") or ()
        for clause in [*map(query.args.get, keys), *(join.args.get("on") for join in joins)]:
            if clause:
                self.expression(clause, ctes, scopes)
        return fields if is_known else None

    def _relation(self, source: exp.Expr, ctes: _Relations, outer: tuple[_Scope, ...]) -> _Relation:
        if not isinstance(source, exp.Table):
            return _named(source, self.query(source, ctes, outer))
        name = source.name
        if cte := ctes.get(name.lower()):
            source.this.set("this", cte.name)
            return _named(source, cte.fields)
        if info := self.tables.get(name) or self.tables.get(name.lower()):
            source.meta["table"] = info
            source.this.set("this", info.name)
            columns = info.columns.items()
            return _named(source, [Field(n, t, info.native.get(n, "")) for n, t in columns])
        return _named(source, None)


def _named(node: exp.Expr, fields: list[Field] | None) -> _Relation:
    if fields and (names := node.alias_column_names):
        renamed = [replace(field, name=name) for field, name in zip(fields, names, strict=False)]
        fields = renamed + fields[len(names) :]
    return _Relation(node.alias_or_name, fields)


def _stacked(parts: list[list[Field] | None]) -> list[Field] | None:
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    return [
        Field(first.name, widest(field.type for field in (first, *rest)), first.native)
        for first, *rest in zip(*known, strict=False)
    ]


def _resolve(node: exp.Column, scopes: tuple[_Scope, ...]) -> None:
    key = node.table.lower(), node.name.lower()
    for stale in ("type", "native", "item"):
        node.meta.pop(stale, None)
    clause = node.parent.parent if isinstance(node.parent, exp.Ordered) else None
    sorts_result = clause is not None and isinstance(clause.parent, exp.Select)
    for scope in scopes:
        item = None if node.table or scope is not scopes[0] else scope.items.get(key[1])
        if item and (sorts_result or (key not in scope.fields and scope.is_known)):
            node.meta["item"], field = item
        elif found := scope.fields.get(key):
            relation, field = found
            if node.table:
                node.args["table"].set("this", relation.name)
        elif scope.is_known:
            continue
        else:
            return
        node.this.set("this", field.name)
        node.meta["type"] = field.type
        if field.native is not None:
            node.meta["native"] = field.native
        return
