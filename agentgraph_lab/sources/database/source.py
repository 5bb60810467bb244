"""The tables of a database server. Queries run there, and only their results come back."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from threading import Event

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlglot
from sqlglot import TokenType, exp

from agentgraph_lab.errors import ConnectionLost, DataError, QueryError
from agentgraph_lab.sources.base import Result, Source, TableInfo
from agentgraph_lab.sources.database.address import Choice
from agentgraph_lab.sources.database.server import Server
from agentgraph_lab.sources.database.state import State, read_state
from agentgraph_lab.sources.dialects import result_columns, translate, with_frames
from agentgraph_lab.sources.fingerprints import digest, identity_of
from agentgraph_lab.sources.guard import check_read, refuse_calls, tables_named
from agentgraph_lab.sources.results import to_result

_CATALOGUE_SECONDS = 60


class DatabaseSource(Source):
    is_server = True

    def __init__(self, server: Server, choice: Choice, locations: Mapping[str, str | None]) -> None:
        self.dialect = server.login.kind.dialect
        self._server, self._choice, self._locations = server, choice, locations
        try:
            self._state = self._looked_at(None)
        except (ConnectionLost, QueryError, DataError) as error:
            server.close()
            raise DataError(str(error)) from None

    def __repr__(self) -> str:
        return f"<{self._server.login.title}>"

    @property
    def tables(self) -> Mapping[str, TableInfo]:
        return self._state.tables

    @property
    def identity(self) -> str:
        return identity_of(self.tables)

    @property
    def fingerprint(self) -> str:
        """While the server is away the last one stands, and with it the results so far."""
        try:
            with suppress(ConnectionLost):
                self._state = self._looked_at(self._state)
        except QueryError:
            return uuid.uuid4().hex
        return digest(self._state.stamp, bool(self._state.opaque) and self._server.unseen)

    @property
    def locations(self) -> Mapping[str, str | None]:
        return self._locations

    def render(self, tree: exp.Expr) -> str:
        if self._state.partly_read and any(query.is_star for query in tree.find_all(exp.Select)):
            tree = _with_known_columns(tree, self.tables, self._state.partly_read)
        is_mariadb = self._state.product == "MariaDB"
        return translate(tree, "mariadb" if is_mariadb else self.dialect, self.tables)

    def run(
        self,
        sql: str,
        *,
        max_rows: int = 1_000_000,
        seconds: float = 120,
        cancel: Event | None = None,
        frames: Mapping[str, pd.DataFrame] | None = None,
    ) -> Result:
        state, given = self._state, set(map(str.lower, frames or {}))
        known = {name.lower() for t in state.tables.values() for name in (t.name, t.path[-1])}
        tree = check_read(sql, self.dialect, frozenset(known | given))
        refuse_calls(tree, state.outside_functions)
        paths = _paths(tree, state.tables, given)
        text = with_frames(_as_on_the_server(sql, self.dialect, paths), self.dialect, frames)
        if state.opaque & {*tables_named(tree), *(path[-1].lower() for _, path in paths)}:
            self._server.unseen = uuid.uuid4()
        table = self._server.reading(
            lambda session: session.read(text, max_rows + 1), seconds, cancel
        )
        return to_result(_as_asked(table, tree, state.tables), max_rows)

    def close(self) -> None:
        self._server.close()

    def _looked_at(self, last: State | None) -> State:
        title = self._server.login.title
        return self._server.reading(
            lambda session: read_state(session, self._choice, title, last), _CATALOGUE_SECONDS
        )


def _with_known_columns(
    tree: exp.Expr, tables: Mapping[str, TableInfo], names: frozenset[str]
) -> exp.Expr:
    """`*` would ask for columns that the user may not read."""
    tree = tree.copy()
    own = {cte.alias for cte in tree.find_all(exp.CTE)}
    for table in [table for table in tree.find_all(exp.Table) if table.name in names - own]:
        columns = [exp.column(name, quoted=True) for name in tables[table.name].columns]
        alias, inner = exp.to_identifier(table.alias_or_name, quoted=True), table.copy()
        inner.set("alias", None)
        table.replace(exp.select(*columns).from_(inner).subquery(alias))
    return tree


def _paths(
    tree: exp.Expr, tables: Mapping[str, TableInfo], frames: set[str]
) -> list[tuple[exp.Table, tuple[str, ...]]]:
    """The tables that the query calls by their names here, where the server's names differ."""
    own = frames | {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    return [
        (table, info.path)
        for table in tree.find_all(exp.Table)
        if not table.db and table.name.lower() not in own and isinstance(table.this, exp.Identifier)
        if (info := tables.get(table.name)) and info.path != (table.name,)
    ]


def _as_on_the_server(
    sql: str, dialect: str, paths: list[tuple[exp.Table, tuple[str, ...]]]
) -> str:
    """Only those names are changed, and a final semicolon dropped. The rest stays as written."""
    if ";" in sql:
        for token in sqlglot.tokenize(sql, dialect):
            if token.token_type == TokenType.SEMICOLON:
                sql = f"{sql[: token.start]} {sql[token.end + 1 :]}"
    for table, path in sorted(paths, key=lambda pair: -pair[0].this.meta["start"]):
        start, end = table.this.meta["start"], table.this.meta["end"] + 1
        name = ".".join(exp.to_identifier(part, quoted=True).sql(dialect) for part in path)
        alias = "" if table.alias or path[-1] == table.name else f" AS {sql[start:end]}"
        sql = f"{sql[:start]}{name}{alias}{sql[end:]}"
    return sql


def _as_asked(table: pa.Table, tree: exp.Expr, tables: Mapping[str, TableInfo]) -> pa.Table:
    """Servers cut long names, and MySQL gives true as 1, so the query must tell."""
    for place, (name, kind) in enumerate(result_columns(tree, tables, table.column_names)):
        column = table.column(place)
        is_flag = kind == "boolean" and pa.types.is_integer(column.type)
        if is_flag and set(pc.min_max(column).as_py().values()) <= {0, 1, None}:
            column = column.cast(pa.bool_())
        table = table.set_column(place, name, column)
    return table
