"""A source whose tables seem to have the columns that they reach."""

from collections.abc import Mapping
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.joins.rewriting import hops_to, own_nodes, sources_of, with_joins
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.sources.base import Result, Source, TableInfo
from agentgraph_lab.sources.render import to_sql


class JoinedSource(Source):
    """Only `render` adds joins. Text runs as it is written, so what a step shows is what ran."""

    def __init__(self, source: Source, schema: Schema) -> None:
        self._source, self._schema = source, schema
        self.dialect, self.is_server = source.dialect, source.is_server

    @property
    def plain(self) -> Source:
        return self._source

    @property
    def tables(self) -> Mapping[str, TableInfo]:
        return self._source.tables

    @property
    def identity(self) -> str:
        return self._source.identity

    @property
    def fingerprint(self) -> str:
        return self._source.fingerprint

    @property
    def locations(self) -> Mapping[str, str | None]:
        return self._source.locations

    def render(self, tree: exp.Expr) -> str:
        return self._source.render(with_joins(tree, self._schema))

    def run(self, sql: str, **options: Any) -> Result:
        try:
            return self._source.run(sql, **options)
        except QueryError as error:
            if remedy := self._missing_joins(sql, str(error)):
                raise type(error)(f"{error}\n{remedy}") from None
            raise

    def close(self) -> None:
        self._source.close()

    def _missing_joins(self, sql: str, error: str) -> str | None:
        """What to write, for a query that names a column of a table that it does not join."""
        try:
            tree = sqlglot.parse_one(sql, self.dialect)
        except (SqlglotError, RecursionError):
            return None
        for query in tree.find_all(exp.Select):
            sources = sources_of(query)
            table = self._schema.get(sources[0].name) if sources else None
            for node in own_nodes(query) if table else ():
                found = table and table.column_named(node.name, node.table)
                if not (table and found and found.reach and (node.table or node.name) in error):
                    continue
                missing = hops_to([found]).keys() - {source.alias_or_name for source in sources}
                if not missing and node.name == found.reach.column:
                    continue
                probe = exp.select(node.copy()).from_(sources[0].copy())
                written = with_joins(probe, self._schema)
                lines = [
                    to_sql(join).replace(join.this.name, table.paths[alias][-1].join.to, 1)
                    for join in written.args.get("joins", ())
                    if (alias := join.this.alias_or_name) in missing
                ]
                name = to_sql(exp.column(found.reach.column, found.reach.alias, quoted=True))
                add = f", after adding: {' '.join(lines)}" if lines else ""
                return f"That column is in {found.reach.table}. Write it as {name}{add}."
        return None
