"""Spark as a source. Queries run on the cluster, and only their results come back."""

import re
from collections.abc import Callable, Mapping, Sequence
from threading import Event
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
from sqlglot import exp

from agentgraph_lab.errors import DataError, QueryError
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources.base import LOCATION, Result, Source, TableInfo
from agentgraph_lab.sources.dialects import translate, with_frames
from agentgraph_lab.sources.fingerprints import digest, identity_of
from agentgraph_lab.sources.guard import check_read
from agentgraph_lab.sources.results import to_result
from agentgraph_lab.sources.spark import catalogue
from agentgraph_lab.sources.spark.address import address_of
from agentgraph_lab.sources.spark.connection import Connection, Job, OwnConnection
from agentgraph_lab.sources.spark.objects import is_spark_frame, is_spark_url
from agentgraph_lab.sources.spark.statement import as_query, tables_read
from agentgraph_lab.sources.spark.tables import SparkTable

T = TypeVar("T")

_MOST_TABLES = 30
_LARGEST_LIMIT = 2**31 - 1
_OFFSET = re.compile(r"(?:GMT|UTC|UT)?([+-])(\d\d?):?(\d\d)?")


def open_spark(named: Mapping[str, Any]) -> Source:
    """A URL, a session, or DataFrames of one session."""
    (name, first), *others = named.items()
    if all(map(is_spark_frame, named.values())):
        if len({name.lower() for name in named}) < len(named):
            raise DataError("Two tables' names differ only in case, which SQL ignores. Rename one.")
        if not all(_same_session(first, frame) for _, frame in others):
            raise DataError("These Spark DataFrames are of different sessions. Make them in one.")
        return SparkSource(Connection(first.sparkSession), dict.fromkeys(named), frames=named)
    if others:
        raise DataError(
            "A Spark session or URL stands for a whole database, so pass it alone. To choose "
            'tables, pass DataFrames, such as spark.table("sales.orders").'
        )
    if not is_spark_url(first):
        return SparkSource(Connection(first), {name: None})
    address = address_of(first)
    # Not under `name`, which a caller may have made from the URL, token and all.
    return SparkSource(OwnConnection(address), {LOCATION: address.location}, address.database)


class SparkSource(Source):
    dialect = "spark"
    is_server = True
    assumed_rows = 2_000_000

    def __init__(
        self,
        connection: Connection,
        locations: Mapping[str, str | None],
        database: tuple[str, ...] = (),
        frames: Mapping[str, Any] | None = None,
    ) -> None:
        self._connection, self._locations = connection, locations

        def describe(job: Job) -> dict[str, SparkTable]:
            _check_session(job)
            zone = catalogue.session_zone(job)
            if frames:
                return catalogue.frame_tables(job, frames, zone)
            return catalogue.database_tables(job, database or catalogue.current_database(job), zone)

        try:
            connection.check()
            self._tables = self._call(describe)
        except BaseException as error:
            connection.close()
            if isinstance(error, QueryError):
                raise DataError(f"Spark cannot open this data: {error}") from None
            raise
        self._infos = {name: table.info for name, table in self._tables.items()}

    @property
    def tables(self) -> Mapping[str, TableInfo]:
        return self._infos

    @property
    def identity(self) -> str:
        return identity_of(self.tables)

    @property
    def fingerprint(self) -> str:
        """Of a large catalogue, only the tables that a question needs are looked at."""
        self._connection.refresh()
        return self.fingerprint_of(list(self._tables) if len(self._tables) <= _MOST_TABLES else ())

    def fingerprint_of(self, names: Sequence[str]) -> str:
        tables = [self._tables[name] for name in names]
        layout = [(t.info.name, t.path[-2:], t.info.native) for t in self._tables.values()]

        def stamps(job: Job) -> list[str]:
            return [catalogue.session_zone(job), *(catalogue.stamp(job, t) for t in tables)]

        return digest(layout, [table.info.name for table in tables], self._call(stamps))

    @property
    def locations(self) -> Mapping[str, str | None]:
        return self._locations

    def render(self, tree: exp.Expr) -> str:
        return translate(tree, self.dialect, self.tables)

    def run(
        self,
        sql: str,
        *,
        max_rows: int = 1_000_000,
        seconds: float = 120,
        cancel: Event | None = None,
        frames: Mapping[str, pd.DataFrame] | None = None,
    ) -> Result:
        known = frozenset(map(str.lower, [*self._tables, *(frames or {})]))
        # The guard refuses a variable, but `as_query` sees to it that Spark finds none.
        tree = check_read(sql.replace("${", "$_{"), self.dialect, known)
        tables = tables_read(tree, self._tables, frames or {})
        text = with_frames(sql, self.dialect, frames)

        def read(job: Job) -> pa.Table:
            query = as_query(job.session, text, tables).limit(min(max_rows + 1, _LARGEST_LIMIT))
            job.go_on()
            return _in_session_zone(query.toArrow(), job)

        return to_result(self._connection.call(read, seconds, cancel), max_rows)

    def close(self) -> None:
        self._connection.close()

    def _call(self, work: Callable[[Job], T]) -> T:
        return self._connection.call(work, load_settings().limits.query_seconds)


def _same_session(one: Any, other: Any) -> bool:
    ours, theirs = one.sparkSession, other.sparkSession
    inner = vars(ours).get("_jsparkSession")
    return ours is theirs or (inner is not None and inner == vars(theirs).get("_jsparkSession"))


def _check_session(job: Job) -> None:
    version = job.session.version
    if int(version.partition(".")[0]) < 4:
        raise DataError(f"This is Spark {version}, and version 4 or later is needed.")
    setting = "spark.sql.parser.escapedStringLiterals"
    if (job.session.conf.get(setting, None) or "").lower() == "true":
        raise DataError(f"With {setting} on, Spark misreads quotes in text. Set it to false.")


def _in_session_zone(table: pa.Table, job: Job) -> pa.Table:
    """Arrow gives instants in UTC, where Spark would show them by the session's clock."""
    for place, column in enumerate(table.schema):
        if pa.types.is_timestamp(column.type) and column.type.tz:
            zone = catalogue.session_zone(job)
            if offset := _OFFSET.fullmatch(zone):
                zone = f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
            local = table[place].cast(pa.timestamp("us", "UTC" if zone == "Z" else zone))
            table = table.set_column(place, column.name, local)
    return table
