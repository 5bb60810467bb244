"""Queries without the liberties that DuckDB allows in their shape. All give DuckDB's SQL."""

from sqlglot import exp, transforms

from agentgraph_lab.sources.dialects.nodes import cast, fill, is_result_key, kind
from agentgraph_lab.sources.dialects.scopes import branches, sources_of
from agentgraph_lab.sources.dialects.types import SQL_TYPES


def spell_out_aliases(node: exp.Expr) -> exp.Expr | None:
    """Elsewhere, only a whole key of GROUP BY or ORDER BY may name an item of its SELECT."""
    if not isinstance(node, exp.Select):
        return None
    columns = [c for c in node.find_all(exp.Column, bfs=False) if "item" in c.meta]
    for column in columns:
        parent = column.parent
        is_key = isinstance(parent, exp.Group) or (
            isinstance(parent, exp.Ordered) and is_result_key(parent)
        )
        if column.parent_select is node and not is_key:
            value = node.expressions[column.meta["item"]].unalias()
            meant = exp.paren(value) if isinstance(value, exp.Binary) else value.copy()
            meant.meta["type"] = kind(value)
            column.replace(exp.alias_(meant, column.this.copy()) if parent is node else meant)
    return None


def group_by_all(node: exp.Expr) -> None:
    if isinstance(node, exp.Group) and node.args.get("all") and node.parent_select:
        items = enumerate(node.parent_select.expressions, 1)
        places = [place for place, item in items if not item.find(exp.AggFunc, exp.Window)]
        node.replace(exp.Group(expressions=list(map(exp.convert, places))) if places else None)


def without_qualify(node: exp.Expr) -> exp.Expr | None:
    if not (isinstance(node, exp.Select) and node.args.get("qualify")):
        return None
    inner = node.copy()
    after = {key: inner.args.pop(key, None) for key in ("order", "limit", "offset", "with_")}
    outer = transforms.eliminate_qualify(inner)
    for key, clause in after.items():
        outer.set(key, clause)
    return outer


def name_subqueries(node: exp.Expr) -> None:
    if isinstance(node, exp.Select):
        for place, source in enumerate(sources_of(node), 1):
            if isinstance(source, exp.Subquery) and not source.alias:
                source.set("alias", exp.TableAlias(this=exp.to_identifier(f"part_{place}")))


def sort_union_outside(node: exp.Expr) -> exp.Expr | None:
    """The ORDER BY of a union can hold no expression, such as a collation."""
    if not (isinstance(node, exp.SetOperation) and node.args.get("order")):
        return None
    inner = node.copy()
    clauses = {key: inner.args.pop(key, None) for key in ("order", "limit", "offset", "with_")}
    outer = exp.select("*").from_(inner.subquery("stacked", copy=False), copy=False)
    for key, clause in clauses.items():
        outer.set(key, clause)
    return outer


def name_sort_places(node: exp.Expr) -> None:
    """After `SELECT *`, a place gives no hint of its column's type, and a name does."""
    if isinstance(node, exp.Ordered) and node.this.is_int and is_result_key(node):
        query = node.parent_select
        sources = sources_of(query) if query and query.is_star else []
        if len(sources) == 1 and isinstance(sources[0], exp.Subquery) and not sources[0].is_star:
            names, place = sources[0].named_selects, int(node.name) - 1
            if place < len(names):
                node.set("this", exp.column(names[place], quoted=True))


def type_union_columns(node: exp.Expr) -> None:
    """Bare NULLs get their column's type, and so do numbers that are stacked with text."""
    if not isinstance(node, exp.SetOperation):
        return
    for branch in branches(node) if node.meta.get("types") else ():
        if not isinstance(branch, exp.Select) or branch.is_star:
            continue
        for item, wanted in zip(branch.expressions, node.meta["types"], strict=False):
            given = kind(item)
            differs = given in ("null", "boolean") or (given and wanted == "text")
            if differs and given != wanted and wanted in SQL_TYPES:
                typed = cast(item.unalias(), wanted)
                name = item.output_name if isinstance(item, exp.Alias | exp.Column) else ""
                item.replace(exp.alias_(typed, name, quoted=True) if name else typed)


def count_if_as_count(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.CountIf):
        return fill("SUM(CASE WHEN $x THEN 1 WHEN NOT $x THEN 0 END)", x=node.this)
    return None


def filter_as_case(node: exp.Expr) -> exp.Expr | None:
    """Aggregates pass over nulls."""
    if not isinstance(node, exp.Filter):
        return None
    function = node.this.copy()
    aggregate = function.find(exp.AggFunc) or function
    value = aggregate.this or aggregate.expressions[0]
    value = value.expressions[0] if isinstance(value, exp.Distinct) else value
    kept = 1 if isinstance(value, exp.Star) else value
    only = fill("CASE WHEN $test THEN $value END", test=node.expression.this, value=kept)
    only.meta["type"] = kind(value)
    value.replace(only)
    return exp.convert(function)


def qualify_late_star(node: exp.Expr) -> None:
    """In MySQL, a bare `*` must come first."""
    if isinstance(node, exp.Select):
        items = node.expressions[:1]
        for item in node.expressions[1:]:
            names = [source.alias_or_name for source in sources_of(node)]
            stars = [exp.Column(this=exp.Star(), table=exp.to_identifier(n, True)) for n in names]
            items += stars if isinstance(item, exp.Star) else [item]
        node.set("expressions", items)


def limit_in_own_table(node: exp.Expr) -> None:
    """MySQL takes no LIMIT directly inside IN."""
    query = node.args.get("query") if isinstance(node, exp.In) else None
    if query and query.unnest().args.get("limit"):
        listed = exp.select("*").from_(query.unnest().subquery("listed"), copy=False)
        node.set("query", listed.subquery(copy=False))
