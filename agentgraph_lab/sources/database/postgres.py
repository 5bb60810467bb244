"""A connection to PostgreSQL, through psycopg 3 or an engine's psycopg2."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

import pyarrow as pa
from sqlglot import exp

from agentgraph_lab.errors import AgentGraphError, ConnectionLost, QueryError, QueryRefused
from agentgraph_lab.sources.database import values
from agentgraph_lab.sources.database.address import Address, Choice
from agentgraph_lab.sources.database.postgres_catalogue import read_catalogue
from agentgraph_lab.sources.database.relations import Catalogue, Relation
from agentgraph_lab.sources.database.session import (
    BATCH_ROWS,
    CONNECT_SECONDS,
    LoginRefused,
    Session,
    driver,
)

_MONEY = 790
# By the type's oid, as pg_type has it.
_PARSERS: dict[int, values.Parser] = {
    16: values.booleans,
    1186: values.spans,
    1700: values.decimals,
    **dict.fromkeys((20, 21, 23, 26), values.integers),
    **dict.fromkeys((700, 701), values.floats),
    **dict.fromkeys((1082, 1114, 1184), values.times),
    # JSON, times of day, network addresses and UUIDs.
    **dict.fromkeys((114, 3802, 1083, 1266, 650, 869, 2950), values.text),
}
# The drivers read integers and floats well, also within arrays.
_AS_TEXT = tuple(
    oid for oid, how in _PARSERS.items() if how not in (values.integers, values.floats)
)
_DEFAULTS = {
    "application_name": "agentgraph",
    "connect_timeout": CONNECT_SECONDS,
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
# All are local, so that a pooler in transaction mode passes none on.
_BEGIN = """
BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY;
SET LOCAL statement_timeout = {milliseconds};
SET LOCAL idle_in_transaction_session_timeout = {milliseconds};
SET LOCAL standard_conforming_strings = on;
SET LOCAL DateStyle = ISO;
SET LOCAL IntervalStyle = postgres;
SET LOCAL extra_float_digits = 3
"""
# A cursor is opened, and never read, only for a single statement.
_SINGLE = """
DO $$ DECLARE c refcursor; BEGIN OPEN c FOR EXECUTE current_setting('agentgraph.query'); END $$
"""
# A standby's snapshot lists no running transactions, so its last commit is needed too.
_POSITION = """
SELECT txid_current_snapshot()::text, pg_postmaster_start_time()::text, pg_conf_load_time()::text,
       CASE WHEN pg_is_in_recovery() THEN pg_last_xact_replay_timestamp()::text END
"""
_LOST = ("08", "57P", "40001", "25P03")


class PostgresSession(Session):
    dialect = "postgres"
    drivers = ("psycopg", "psycopg2")

    def __init__(self, raw: Any, connect: Callable[[], Any]) -> None:
        super().__init__(raw, connect)
        # An engine's listeners may have set a role or a search path.
        raw.commit()
        raw.autocommit = True
        self._streams = hasattr(raw, "adapters")
        if self._streams:
            from psycopg.rows import tuple_row
            from psycopg.types.string import TextLoader

            raw.prepare_threshold, raw.row_factory = None, tuple_row
            self.ask("SET client_encoding = 'UTF8'")
            for oid in _AS_TEXT:
                raw.adapters.register_loader(oid, TextLoader)
        else:
            types = driver("psycopg2.extensions", self.dialect)
            raw.cursor_factory = types.cursor
            raw.set_client_encoding("UTF8")
            types.register_type(types.new_type(_AS_TEXT, "TEXT", lambda v, _: v), raw)

    @staticmethod
    def connector(address: Address) -> Callable[[], Any]:
        psycopg = driver("psycopg", "postgres")
        given = {
            "host": address.host,
            "port": address.port,
            "user": address.user,
            "password": address.password,
            "dbname": address.database,
        }
        options = _DEFAULTS | dict(address.options) | {k: v for k, v in given.items() if v}
        return lambda: psycopg.connect(psycopg.conninfo.make_conninfo(**options))

    @staticmethod
    def meaning(error: Exception, connecting: bool) -> AgentGraphError:
        details = getattr(error, "diag", None)
        state = getattr(details, "sqlstate", None) or ""
        first_line = str(error).strip().partition("\n")[0]
        said = getattr(details, "message_primary", None) or first_line or type(error).__name__
        is_network = not state and type(error).__name__ in ("OperationalError", "InterfaceError")
        if connecting:
            # Before a session starts, the driver has the server's words and no code.
            said = re.sub(r"^.*(failed|FATAL|ERROR): +", "", said)
            if re.search("password|authentication", said):
                return LoginRefused()
            is_network &= not re.search("does not exist|permi|pg_hba|invalid|SSL was req", said)
        if is_network or state.startswith(_LOST):
            return ConnectionLost(said)
        if state == "25006":
            return QueryRefused(f"The server did not allow it: {said}.")
        hint = getattr(details, "message_hint", None)
        return QueryError(f"{said}. {hint}" if hint else said)

    def begin(self, seconds: float) -> None:
        self.ask(_BEGIN.format(milliseconds=int(min(seconds * 1000, 2**31 - 1))))

    def read(self, sql: str, rows: int) -> pa.Table:
        """A cursor would cut the rows too, but the server would use no parallel workers."""
        limited = f"SELECT * FROM (\n{sql}\n) AS result LIMIT "
        with closing(self.raw.cursor()) as cursor:
            if self._streams:
                found = _streamed(cursor, limited, rows)
            else:
                if ";" in sql:
                    self.ask("SELECT set_config('agentgraph.query', %s, true)", f"{limited}0")
                    self.ask(_SINGLE)
                cursor.execute(f"{limited}{rows}")
                found = iter(cursor)
            names, oids = ([column[part] for column in cursor.description] for part in (0, 1))
            parsers = [values.text if oid == _MONEY else _PARSERS.get(oid) for oid in oids]
            batches = iter(lambda: list(islice(found, BATCH_ROWS)), [])
            table = values.to_table(names, parsers, batches)
        for place in (place for place, oid in enumerate(oids) if oid == _MONEY):
            parse = values.money(int(self.ask("SELECT scale(0::money::numeric)")[0][0]))
            table = table.set_column(place, names[place], parse(table.column(place)))
        return table

    def cancel(self) -> None:
        if self._streams:
            self.raw.cancel_safe(timeout=CONNECT_SECONDS)
        else:
            self.raw.cancel()

    def position(self) -> object:
        return self.ask(_POSITION)

    def catalogue(self, choice: Choice) -> Catalogue:
        return read_catalogue(self.ask)

    def row_stamps(self, tables: list[Relation], most_rows: int) -> list[tuple[int, str]]:
        """Each version of a row holds the transaction that wrote it."""
        self.ask("SET LOCAL lock_timeout = 1000")
        names = [exp.table_(t.place[1], t.place[0], quoted=True).sql("postgres") for t in tables]
        stamps = (
            f"SELECT count(*), concat({place}, ':', sum(hashtext(xmin::text))) "
            f"FROM (SELECT xmin FROM ONLY {name} LIMIT {most_rows}) AS versions"
            for place, name in enumerate(names)
        )
        return [(int(count), stamp) for count, stamp in self.ask(" UNION ALL ".join(stamps))]


def _streamed(cursor: Any, limited: str, rows: int) -> Iterator[Any]:
    """It uses the extended protocol, in which the server takes one statement only."""
    from psycopg import capabilities

    size = BATCH_ROWS if capabilities.has_stream_chunked() else 1
    found = cursor.stream(f"{limited}{rows}", size=size)
    first = list(islice(found, 1))
    if not first:
        # An empty stream does not describe its columns.
        cursor.execute(f"{limited}0")
    return chain(first, found)
