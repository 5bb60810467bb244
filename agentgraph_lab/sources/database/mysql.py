"""A connection to MySQL or MariaDB, through PyMySQL or an engine's mysqlclient."""

from collections.abc import Callable
from contextlib import closing, suppress
from itertools import islice
from typing import Any

import pyarrow as pa

from agentgraph_lab.errors import (
    AgentGraphError,
    ConnectionLost,
    DataError,
    QueryError,
    QueryRefused,
)
from agentgraph_lab.sources.database import values
from agentgraph_lab.sources.database.address import Address, Choice
from agentgraph_lab.sources.database.mysql_catalogue import quoted, read_catalogue
from agentgraph_lab.sources.database.relations import Catalogue, Relation
from agentgraph_lab.sources.database.session import (
    BATCH_ROWS,
    CONNECT_SECONDS,
    LoginRefused,
    Session,
    driver,
)

_BIT = 16
# By the protocol's number for the type.
_PARSERS: dict[int, values.Parser] = {
    **dict.fromkeys((0, 246), values.decimals),
    **dict.fromkeys((1, 2, 3, 8, 9, 13), values.integers),
    **dict.fromkeys((4, 5, 6), values.floats),
    **dict.fromkeys((7, 10, 12, 14), values.times),
    11: values.text,
}
_TEXT_OPTIONS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_key_password")
_FLAG_OPTIONS = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")
_SSL_MODES: dict[str, dict[str, object]] = {
    "DISABLED": {"ssl_disabled": True},
    "PREFERRED": {},
    "REQUIRED": {"ssl": {"verify_mode": False}},
    "VERIFY_CA": {"ssl_verify_cert": True},
    "VERIFY_IDENTITY": {"ssl_verify_cert": True, "ssl_verify_identity": True},
}
# With a fixed mode, quotes and backslashes mean to the server what they mean to the guard.
# The rest lift limits that round or cut a result without an error.
_SESSION = """
SET SESSION sql_mode = 'NO_UNSIGNED_SUBTRACTION', div_precision_increment = 16,
  group_concat_max_len = 16777216, {recursion} = 4294967295, lc_time_names = 'en_US'
"""
_UNEQUAL_COLUMNS = 1222
_ALL_ROWS = 2**64 - 1
# InnoDB's log moves with each commit. MySQL tells its position late, so that serves only to tell
# one start of the server from another. The Com_ counters are for what is defined outside InnoDB.
_LOGS = ("Innodb_lsn_current", "Innodb_log_write_requests")
_POSITION = f"""
SHOW GLOBAL STATUS WHERE Variable_name IN {(*_LOGS, "Innodb_redo_log_current_lsn")}
  OR Variable_name REGEXP '^Com_(create|alter|drop|rename|truncate|grant|revoke)'
"""
# Too many connections, shutting down, the network, killed, idle too long, and the client's own.
_LOST = {0, 1040, 1053, *range(1152, 1162), 1927, 4031, 2002, 2003, 2005, 2006, 2013, 2055}
_DENIED = (1045, 1698)
_READ_ONLY = (1290, 1792)


class MySQLSession(Session):
    dialect = "mysql"
    drivers = ("pymysql", "mysqldb")

    def __init__(self, raw: Any, connect: Callable[[], Any]) -> None:
        super().__init__(raw, connect)
        package = "pymysql" if hasattr(raw, "decoders") else "MySQLdb"
        cursors = driver(f"{package}.cursors", self.dialect)
        raw.cursorclass, self._streaming = cursors.Cursor, cursors.SSCursor
        if package == "pymysql":
            raw.decoders = {}
        raw.set_character_set("utf8mb4")
        version, self._id = self.ask("SELECT VERSION(), CONNECTION_ID()")[0]
        self._is_mariadb = "mariadb" in version.lower()
        recursion = "max_recursive_iterations" if self._is_mariadb else "cte_max_recursion_depth"
        self.ask(_SESSION.format(recursion=recursion))
        # Two literals are then equal only if they are the same.
        exact = "utf8mb4_nopad_bin" if self._is_mariadb else "utf8mb4_0900_bin"
        self.ask(f"SET NAMES utf8mb4 COLLATE {exact}")
        self.ask("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        if self._is_mariadb:
            # Otherwise a join without an index compares every pair of rows.
            self.ask("SET SESSION join_cache_level = GREATEST(@@join_cache_level, 4)")
        else:
            # Otherwise a table's size may be a day old.
            self.ask("SET SESSION information_schema_stats_expiry = 0")

    @staticmethod
    def connector(address: Address) -> Callable[[], Any]:
        pymysql = driver("pymysql", "mysql")
        options: dict[str, object] = {"connect_timeout": CONNECT_SECONDS}
        for name, value in address.options:
            key = name.replace("-", "_")
            if key in _TEXT_OPTIONS:
                options[key] = value
            elif key in _FLAG_OPTIONS:
                options[key] = value.lower() in ("1", "true", "yes", "on")
            elif key == "ssl_mode" and value.upper() in _SSL_MODES:
                options |= _SSL_MODES[value.upper()]
            elif key not in ("charset", "connect_timeout"):
                known = ", ".join((*_TEXT_OPTIONS, *_FLAG_OPTIONS, "connect_timeout"))
                raise DataError(
                    f"The URL has an option that is not known. The options are schemas, tables, "
                    f"{known} and ssl_mode, which is one of {', '.join(_SSL_MODES)}."
                )
        return lambda: pymysql.connect(
            host=address.host or None,
            port=address.port or 0,
            user=address.user or None,
            # As text, the driver would send it in Latin-1.
            password=address.password.encode(),
            database=address.database or None,
            program_name="agentgraph",
            **options,
        )

    @staticmethod
    def meaning(error: Exception, connecting: bool) -> AgentGraphError:
        code, said = (*error.args, "", "")[:2]
        if not isinstance(code, int):
            code, said = None, str(error) or type(error).__name__
        if connecting and code in _DENIED:
            return LoginRefused()
        if code in _LOST or isinstance(error, ConnectionError | TimeoutError):
            return ConnectionLost(said or "the connection is closed")
        if code in _READ_ONLY:
            return QueryRefused(f"The server did not allow it: {said}")
        return QueryError(said)

    def begin(self, seconds: float) -> None:
        seconds = min(seconds, 4_000_000)
        limit = f"max_execution_time = {int(seconds * 1000)}"
        if self._is_mariadb:
            limit = f"max_statement_time = {seconds:f}"
        waiting = f"lock_wait_timeout = {int(seconds) + 1}"
        self.ask(f"SET SESSION {limit}, {waiting}, sql_select_limit = {_ALL_ROWS}")
        self.ask("START TRANSACTION READ ONLY")

    def read(self, sql: str, rows: int) -> pa.Table:
        # A read-only transaction allows SET and INTO OUTFILE. A subquery allows neither.
        try:
            self.ask("PREPARE agentgraph FROM %s", f"SELECT EXISTS (\n{sql}\n)")
        except Exception as error:
            # Inside EXISTS, a union's `*` is one column. A derived table takes no repeated names.
            if error.args[:1] != (_UNEQUAL_COLUMNS,):
                raise
            self.ask("PREPARE agentgraph FROM %s", f"SELECT 1 FROM (\n{sql}\n) AS whole")
        self.ask("DEALLOCATE PREPARE agentgraph")
        self.ask(f"SET SESSION sql_select_limit = {rows}")
        cursor = self.raw.cursor(self._streaming)
        try:
            cursor.execute(sql)
            names, codes = ([column[part] for column in cursor.description] for part in (0, 1))
            found = islice(iter(cursor.fetchone, None), rows)
            batches = iter(lambda: list(islice(found, BATCH_ROWS)), [])
            table = values.to_table(names, [_PARSERS.get(code) for code in codes], batches)
            # The query's own LIMIT overrides ours, and the driver would read on to the end.
            if cursor.fetchone() is not None:
                self.cancel()
        finally:
            with suppress(Exception):
                cursor.close()
        for place in (place for place, code in enumerate(codes) if code == _BIT):
            table = table.set_column(place, names[place], _from_bits(table.column(place)))
        return table

    def cancel(self) -> None:
        with closing(self.connect()) as other, closing(other.cursor()) as cursor:
            cursor.execute(f"KILL QUERY {int(self._id)}")

    def position(self) -> object:
        status = dict(self.ask(_POSITION))
        return status if any(int(status.get(name, 0)) for name in _LOGS) else None

    def catalogue(self, choice: Choice) -> Catalogue:
        return read_catalogue(self.ask, choice, "MariaDB" if self._is_mariadb else "MySQL")

    def row_stamps(self, tables: list[Relation], most_rows: int) -> list[tuple[int, str]]:
        def stamp(place: int, table: Relation) -> str:
            row = ", ".join(f"QUOTE(CAST({quoted(name)} AS BINARY))" for name in table.columns)
            mark = f"CAST(CONV(LEFT(SHA2(CONCAT({row}), 256), 15), 16, 10) AS UNSIGNED)"
            marks = f"SELECT {mark} AS mark FROM {quoted(*table.place)} LIMIT {most_rows}"
            return f"SELECT COUNT(*), CONCAT_WS(':', {place}, SUM(mark)) FROM ({marks}) AS marks"

        self.ask("SET SESSION lock_wait_timeout = 1")
        stamps = self.ask(" UNION ALL ".join(stamp(*pair) for pair in enumerate(tables)))
        return [(int(count), mark) for count, mark in stamps]


def _from_bits(column: pa.ChunkedArray) -> pa.ChunkedArray:
    numbers = [
        str(int.from_bytes(bits)) if isinstance(bits, bytes) else bits
        for bits in column.to_pylist()
    ]
    return values.integers(pa.chunked_array([numbers], pa.string()))
