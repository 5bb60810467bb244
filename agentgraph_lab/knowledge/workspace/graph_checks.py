"""Mistakes in the `graph` of schema.yaml."""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.domain import EdgeMapping, GraphMapping, NodeMapping
from agentgraph_lab.knowledge.graph.sql_rows import expression
from agentgraph_lab.knowledge.sql import select
from agentgraph_lab.knowledge.workspace.checks import Mistakes, unknown
from agentgraph_lab.knowledge.workspace.document import Place
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.source import Neo4jSource

_COLOUR = re.compile(r"#[0-9a-fA-F]{3}|#[0-9a-fA-F]{6}|[a-zA-Z]+")
_KINDS = {"time": ("date", "timestamp", "integer", "float"), "amount": ("integer", "float")}


def graph_mistakes(graph: GraphMapping, source: Source) -> Mistakes:
    for number, node in enumerate(graph.nodes):
        if node.colour and not _COLOUR.fullmatch(node.colour):
            yield ("graph", "nodes", number, "colour"), 'Give a colour such as "#4c78a8" or teal.'
    if isinstance(source, Neo4jSource):
        yield from _on_server(graph, source)
        return
    for place, entry in _entries(graph):
        if isinstance(entry, EdgeMapping):
            ends = (entry.source, entry.target)
            if not entry.table or not all(end.label and end.id for end in ends):
                yield place, "An edge needs a `table`, a `source` and a `target`. Add them."
                continue
        elif bool(entry.table) != bool(entry.id):
            yield place, "Nodes need both a `table` and an `id`. Add the one that is missing."
            continue
        elif not entry.table and (entry.name or entry.properties or entry.where):
            yield place, "Nodes with a name, properties or `where` need a `table`. Add it."
        if entry.table:
            yield from unknown((*place, "table"), "table", entry.table, list(source.tables))
        for at, text in _expressions(entry) if entry.table in source.tables else ():
            yield from _expression((*place, *at), text, entry.table or "", source)


def _entries(graph: GraphMapping) -> Iterator[tuple[Place, NodeMapping | EdgeMapping]]:
    yield from ((("graph", "nodes", n), node) for n, node in enumerate(graph.nodes))
    yield from ((("graph", "edges", n), edge) for n, edge in enumerate(graph.edges))


def _expressions(entry: NodeMapping | EdgeMapping) -> Iterator[tuple[Place, str]]:
    for key in ("id", "name", "time", "amount", "where"):
        if text := getattr(entry, key, None):
            yield (key,), text
    if isinstance(entry, EdgeMapping) and entry.table:
        yield ("source", "id"), entry.source.id
        yield ("target", "id"), entry.target.id
    yield from ((("properties", name), text) for name, text in entry.properties.items())


def _expression(place: Place, text: str, table: str, source: Source) -> Mistakes:
    columns = source.tables[table].columns
    if text in columns:
        wanted = _KINDS.get(str(place[-1])) if place[-2] != "properties" else None
        if wanted and columns[text] not in wanted:
            yield place, f"{text} is {columns[text]}. Cast it to one of: {', '.join(wanted)}."
        return
    try:
        tree = expression(text, source.tables[table])
    except (SqlglotError, RecursionError):
        tree = None
    if tree is None or tree.find(exp.Query, exp.AggFunc, exp.Window, exp.Alias, exp.Block):
        yield place, f"{text!r} is neither a column of {table} nor an SQL expression on one row."
        return
    known = {name.lower() for name in columns}
    strange = [c.name for c in tree.find_all(exp.Column) if c.name.lower() not in known]
    if strange and not tree.find(exp.Lambda):
        yield from unknown(place, "column", strange[0], list(columns), table)
        return
    try:
        source.run(source.render(select(table, {"value": tree}).limit(0)))
    except QueryError as error:
        yield place, f"{' '.join(str(error).split()).rstrip('.')}. Correct the SQL."


def _on_server(graph: GraphMapping, source: Neo4jSource) -> Mistakes:
    """An entry with a table describes the data as it was before loading."""
    for place, entry in _entries(graph):
        if entry.table:
            continue
        what, name, kinds = (
            ("label", entry.label, source.catalogue.labels)
            if isinstance(entry, NodeMapping)
            else ("relationship type", entry.type, source.catalogue.types)
        )
        yield from unknown(place, what, name, list(kinds))
        for at, text in _expressions(entry) if name in kinds else ():
            yield from unknown((*place, *at), "property", text, list(kinds[name].properties), name)
