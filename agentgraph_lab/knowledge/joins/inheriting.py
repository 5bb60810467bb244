"""The rules and terms of a joined table, as conditions on the rows that refer to it."""

from dataclasses import replace

import msgspec
from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import Column, Hop, Schema, Table
from agentgraph_lab.sources.render import to_sql

Path = tuple[Hop, ...]


def with_inherited(table: Table, schema: Schema) -> Table:
    """Each table of `schema` has only its own rules and terms."""
    rules, terms, unapplied = list(table.rules), dict(table.terms), []
    reached = [path[-1].join.to for path in table.paths.values()]
    for alias, path in table.paths.items():
        far = schema[path[-1].join.to]
        for rule in far.rules:
            test = _moved(rule.where or "", far, path, table)
            if test is None:
                unapplied.append(rule.text)
                continue
            # A rule on customers says nothing of an order that has none.
            alone = _unmatched(test, far, path, table)
            where = to_sql(test if alone is None else exp.or_(test, alone))
            rules.append(msgspec.structs.replace(rule, where=where))
        # A hub may be a flight's origin or its destination, so the question must say which.
        role = f"{alias.removesuffix(f'_{far.name}')} " if reached.count(far.name) > 1 else ""
        for name, term in far.terms.items():
            if (test := _moved(term.where, far, path, table)) is None:
                continue
            alone = _unmatched(test, far, path, table)
            if alone is not None and test.find(exp.Is, exp.NullSafeNEQ, exp.Coalesce, exp.Case):
                test = trees.all_of([test, trees.opposite(alone)])
            synonyms = tuple(role + word for word in term.synonyms)
            moved = msgspec.structs.replace(term, where=to_sql(test), synonyms=synonyms)
            terms.setdefault(role + name, moved)
    return replace(
        table, rules=tuple(rules), terms=terms, unapplied_rules=tuple(dict.fromkeys(unapplied))
    )


def _moved(text: str, far: Table, path: Path, table: Table) -> trees.Tree | None:
    """`None` if it names a column that `table` does not reach by way of `path`."""
    try:
        tree = trees.parse(text, far, "It")
    except InputError:
        return None
    for node in tree.find_all(exp.Column):
        reach = far.columns[node.name].reach
        way, name = ((*path, *reach.path), reach.column) if reach else (path, node.name)
        if (found := _column(table, way, name)) is None:
            return None
        node.set("this", exp.to_identifier(found.name, quoted=True))
    return tree


def _column(table: Table, path: Path, name: str) -> Column | None:
    if not path:
        return table.columns.get(name)
    join = path[-1].join
    if name in join.to_columns:
        return _column(table, path[:-1], join.columns[join.to_columns.index(name)])
    way = [hop.join for hop in path]
    for found in table.columns.values():
        if found.reach and found.reach.column == name and [h.join for h in found.reach.path] == way:
            return found
    return None


def _unmatched(test: trees.Tree, far: Table, path: Path, table: Table) -> trees.Tree | None:
    """A condition for the rows that find no partner, if there are any."""
    if all(hop.match.matched == hop.match.rows for hop in path):
        return None
    tested = trees.columns_in(test)
    # A column that the other table always fills is missing only for want of a partner.
    filled = [
        found.name
        for own in far.own_columns.values()
        if not own.nulls and own.name not in path[-1].join.to_columns
        if (found := _column(table, path, own.name))
    ]
    signs = sorted(filled, key=lambda name: name not in tested)[:1] or tested
    return trees.all_of([trees.is_missing(trees.column(name)) for name in signs]) if signs else None
