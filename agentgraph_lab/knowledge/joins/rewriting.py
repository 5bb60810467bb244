"""From a query on a table and all that it reaches, to one with the joins that this takes."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from agentgraph_lab.knowledge.joins.checks import same_key
from agentgraph_lab.knowledge.schema import Column, Hop, Schema, Table
from agentgraph_lab.knowledge.sql import column, select, sql
from agentgraph_lab.knowledge.sql import table as table_node

_AFTER_SELECTING = (exp.Group, exp.Having, exp.Qualify, exp.Order)


def with_joins(tree: exp.Expr, schema: Schema) -> exp.Expr:
    """Each SELECT gets a LEFT JOIN for each table whose columns it names, so no row is lost."""
    if not any(schema[t.name].joins for t in tree.find_all(exp.Table) if t.name in schema):
        return tree
    rewriter = _Rewriter(tree.copy(), schema)
    for query in list(rewriter.tree.find_all(exp.Select)):
        rewriter.rewrite(query)
    return rewriter.finished()


def hops_to(columns: Iterable[Column]) -> dict[str, tuple[Hop, ...]]:
    """The joins that the columns need, by alias, each with the path that ends in it."""
    paths = [found.reach.path for found in columns if found.reach]
    hops = {hop.alias: path[: place + 1] for path in paths for place, hop in enumerate(path)}
    return dict(sorted(hops.items(), key=lambda item: len(item[1])))


def own_nodes(query: exp.Select) -> Iterator[exp.Column]:
    """The columns that a SELECT names itself, apart from those in its subqueries."""
    for node in query.walk(prune=lambda n: n is not query and isinstance(n, exp.Select), bfs=False):
        if isinstance(node, exp.Column) and not node.is_star:
            yield node


def sources_of(query: exp.Select) -> list[exp.Expr]:
    clauses = [query.args.get("from_"), *(query.args.get("joins") or ())]
    return [clause.this for clause in clauses if clause]


class _Rewriter:
    def __init__(self, tree: exp.Expr, schema: Schema) -> None:
        self.tree, self.schema = tree, schema
        self.ctes = {cte.alias.casefold(): cte for cte in tree.find_all(exp.CTE)}
        self.named = list(dict.fromkeys(node.name for node in tree.find_all(exp.Column)))
        # For each table that repeats some of its keys: those keys, and the columns wanted of it.
        self.once: dict[str, tuple[Hop, dict[str, None]]] = {}

    def rewrite(self, query: exp.Select) -> None:
        sources = sources_of(query)
        for source in sources:
            table = self._table(source)
            if table is None or not table.joins:
                continue
            if len(sources) == 1:
                self._join_in_place(query, source.alias_or_name, table)
            else:
                self._join_apart(query, source, table)

    def finished(self) -> exp.Expr:
        once = [
            exp.CTE(this=_listed_once(hop, wanted), alias=exp.TableAlias(this=column(name).this))
            for name, (hop, wanted) in self.once.items()
        ]
        if once:
            clause = self.tree.args.get("with_") or exp.With()
            clause.set("expressions", [*once, *clause.expressions])
            self.tree.set("with_", clause)
        return self.tree

    def _table(self, source: exp.Expr) -> Table | None:
        is_table = isinstance(source, exp.Table) and source.name.casefold() not in self.ctes
        return self.schema.get(source.name) if is_table else None

    def _join_in_place(self, query: exp.Select, home: str, table: Table) -> None:
        self._spell_out_star(query, table)
        defined = {i.alias.casefold(): i for i in query.expressions if isinstance(i, exp.Alias)}
        read, aliased = [], []
        for node in list(own_nodes(query)):
            found = table.column_named(node.name, "" if node.table == home else node.table)
            if node.name.casefold() in defined and _means_alias(node, found):
                aliased.append(node)
            elif found:
                read.append((node, found))
        hops = hops_to(found for _, found in read)
        if not hops:
            return
        theirs = {
            name.casefold()
            for path in hops.values()
            for name in self.schema[path[-1].join.to].own_columns
        }
        for node, found in read:
            if found.reach or found.name.casefold() in theirs:
                node.replace(self._qualified(node, found, home, is_item=node.parent is query))
        for node in aliased:
            # A joined table's column would be taken for it.
            if node.name.casefold() in theirs and not isinstance(node.parent, exp.Ordered):
                node.replace(defined[node.name.casefold()].this.copy())
        for star in [item for item in query.expressions if isinstance(item, exp.Star)]:
            star.replace(exp.Column(this=exp.Star(), table=column(home).this))
        for path in hops.values():
            query.append("joins", self._left_join(path, home))

    def _spell_out_star(self, query: exp.Select, table: Table) -> None:
        """`*` gives the table's own columns, and the joined ones that the query names anywhere."""
        if query.is_star:
            listed = {name.casefold() for name in query.named_selects}
            for name in self.named:
                found = table.columns.get(name)
                if found and found.reach and name.casefold() not in listed:
                    query.append("expressions", column(name))

    def _join_apart(self, query: exp.Select, source: exp.Expr, table: Table) -> None:
        """Beside the query's own joins, the table and its columns become one subquery."""
        others = [other for other in sources_of(query) if other is not source]
        offered = {name.casefold() for other in others for name in self._offered(other)}
        home, wanted = source.alias_or_name, {}
        for node in own_nodes(query):
            ours = node.table == home or not (node.table or node.name.casefold() in offered)
            if ours and (found := table.columns.get(node.name)) and found.reach:
                wanted[node.name] = column(node.name)
        if wanted:
            every = exp.Column(this=exp.Star(), table=column(table.name).this)
            inner = exp.select(every, *wanted.values()).from_(table_node(table.name))
            self._join_in_place(inner, table.name, table)
            source.replace(inner.subquery(column(home).this, copy=False))

    def _offered(self, source: exp.Expr) -> Iterable[str]:
        if table := self._table(source):
            return table.own_columns
        inner = self.ctes.get(source.name.casefold(), source).this
        return inner.named_selects if isinstance(inner, exp.Query) else source.alias_column_names

    def _qualified(self, node: exp.Column, found: Column, home: str, is_item: bool) -> exp.Expr:
        if found.reach is None:
            return exp.column(found.name, home, quoted=True)
        far = self._far(found.reach.path[-1], found.reach.column)
        renamed = is_item and found.reach.column != node.name
        return exp.alias_(far, node.name, quoted=True) if renamed else far

    def _far(self, hop: Hop, name: str) -> exp.Column:
        if hop.match.repeated_keys:
            self.once.setdefault(_once_name(hop), (hop, {}))[1][name] = None
        return exp.column(name, hop.alias, quoted=True)

    def _left_join(self, path: tuple[Hop, ...], home: str) -> exp.Join:
        hop, join = path[-1], path[-1].join
        tests = [
            same_key(
                self._far(path[-2], ours) if path[1:] else exp.column(ours, home, quoted=True),
                self._far(hop, theirs),
                self.schema[join.table].columns[ours].type,
                self.schema[join.to].columns[theirs].type,
            )
            for ours, theirs in zip(join.columns, join.to_columns, strict=True)
        ]
        target = table_node(_once_name(hop) if hop.match.repeated_keys else join.to)
        if target.name != hop.alias:
            target.set("alias", exp.TableAlias(this=column(hop.alias).this))
        return exp.Join(this=target, side="LEFT", on=exp.and_(*tests))


def _means_alias(node: exp.Column, found: Column | None) -> bool:
    """Whether a name that the SELECT defines stands for that, and not for a table's column."""
    clause = node.find_ancestor(*_AFTER_SELECTING, exp.AggFunc, exp.Select)
    if node.table or clause is None or not isinstance(clause, _AFTER_SELECTING):
        return False
    sorts_by_it = isinstance(node.parent, exp.Ordered)
    is_outermost = isinstance(clause.parent, exp.Select)
    return is_outermost and (sorts_by_it or found is None or found.reach is not None)


def _once_name(hop: Hop) -> str:
    return "_".join([hop.join.to, "by", *hop.join.to_columns])


def _listed_once(hop: Hop, wanted: Iterable[str]) -> exp.Select:
    """One row for each key. Where its rows disagree, the value is missing: none is picked."""
    keys = {name: column(name) for name in hop.join.to_columns}
    agreed = {
        name: sql("CASE WHEN MIN($x) = MAX($x) THEN MIN($x) END", x=column(name))
        for name in wanted
        if name not in keys
    }
    return select(hop.join.to, keys | agreed).group_by(*keys.values())
