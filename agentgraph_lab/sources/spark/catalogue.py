"""The tables of a database or of some DataFrames, and how to tell that they have changed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agentgraph_lab.errors import DataError, QueryError
from agentgraph_lab.sources.database.state import MOST_ROWS
from agentgraph_lab.sources.fingerprints import digest
from agentgraph_lab.sources.spark.connection import Job
from agentgraph_lab.sources.spark.failures import failure
from agentgraph_lab.sources.spark.tables import SparkTable, dotted, fields_of, spark_table

_COLUMN = re.compile(r"^ \|-- (.*): (\S.*) \(nullable = \w+\)$", re.MULTILINE)
_ROWS = re.compile(r"^Statistics: .*?(\d+) rows", re.MULTILINE)
# Trying a view makes Spark list the files of all its tables.
_VIEWS_TRIED = 25
_DATABASES_NAMED = 12


def session_zone(job: Job) -> str:
    return str(job.session.conf.get("spark.sql.session.timeZone"))


def frame_tables(job: Job, frames: Mapping[str, Any], zone: str) -> dict[str, SparkTable]:
    tables = {}
    for name, frame in frames.items():
        if frame.isStreaming:
            raise DataError(f"The Spark DataFrame {name!r} is a stream. Read it with spark.read.")
        if not (fields := fields_of(frame)):
            raise DataError(f"The Spark DataFrame {name!r} has no columns. Check what made it.")
        tables[name] = spark_table(name, fields, zone, frame=frame)
    return tables


def current_database(job: Job) -> tuple[str, ...]:
    catalog = job.session.catalog
    # A namespace of several levels comes as SQL, with any odd part in backticks.
    parts = re.findall(r"`((?:[^`]|``)*)`|([^.]+)", catalog.currentDatabase())
    return (catalog.currentCatalog(), *(odd.replace("``", "`") or part for odd, part in parts))


def database_tables(job: Job, database: tuple[str, ...], zone: str) -> dict[str, SparkTable]:
    """One request describes them all, from the metastore alone. Temporary views are included."""
    tables: dict[str, SparkTable] = {}
    left_out, views = [], 0
    # A temporary view hides a table of its name, as it does in Spark.
    for name, is_temporary, text in sorted(_listing(job, database), key=lambda row: row[:2]):
        path = (name,) if is_temporary else (*database, name)
        is_view = is_temporary or "\nType: VIEW\n" in text
        views += is_view
        fields = _COLUMN.findall(text.rpartition("Schema: root\n")[2])
        # The description escapes odd characters in names, and not reversibly.
        is_unsure = not fields or any("\\" in column for column, _ in fields)
        if is_unsure or (is_view and views <= _VIEWS_TRIED):
            fields = _resolved(job, path)
        if not fields:
            left_out.append(name)
            continue
        rows = _ROWS.search(text)
        about_rows = int(rows[1]) if rows else None
        tables[name] = spark_table(name, fields, zone, path, is_view=is_view, about_rows=about_rows)
    if not tables:
        raise _nothing_in(job, database, "has no table that can be read")
    if left_out:
        note = f"Left out, as streams or because Spark cannot read them: {', '.join(left_out)}."
        for name, table in tables.items():
            tables[name] = replace(table, info=replace(table.info, notes=(*table.info.notes, note)))
    return tables


def stamp(job: Job, table: SparkTable) -> str:
    """Spark writes new files under new names. With no files, the rows themselves must tell."""
    job.go_on()
    try:
        frame = job.session.table(dotted(table.path)) if table.frame is None else table.frame
        plan = frame.semanticHash() if table.frame is not None or table.info.is_view else None
        return digest(plan, sorted(frame.inputFiles()) or _rows_stamp(frame))
    except Exception as error:
        # A table that has gone fails in the query that needs it, with Spark's own reason.
        _unless_spark_refused(error)
        return "unreadable"


def _rows_stamp(frame: Any) -> object:
    """A checksum of a small table, and the size of a large one."""
    checksum = "SUM(CAST(XXHASH64(CAST(STRUCT(*) AS STRING)) AS DECIMAL(20, 0)))"
    rows, total = frame.limit(MOST_ROWS + 1).selectExpr("COUNT(*)", checksum).first()
    return (rows, str(total)) if rows <= MOST_ROWS else frame.count()


def _listing(job: Job, database: tuple[str, ...]) -> list[tuple[str, bool, str]]:
    """Some catalogues cannot describe their tables, and only name them."""
    for command in ("SHOW TABLE EXTENDED IN {} LIKE '*'", "SHOW TABLES IN {}"):
        try:
            rows = job.session.sql(command.format(dotted(database))).collect()
        except Exception as error:
            problem = _unless_spark_refused(error)
        else:
            return [(row[1], row[2], row.asDict().get("information", "")) for row in rows]
    if "NOT_FOUND" in str(problem):
        raise _nothing_in(job, database, "does not exist")
    raise problem


def _resolved(job: Job, path: tuple[str, ...]) -> list[tuple[str, str]]:
    job.go_on()
    try:
        frame = job.session.table(dotted(path))
        return [] if frame.isStreaming else fields_of(frame)
    except Exception as error:
        _unless_spark_refused(error)
        return []


def _unless_spark_refused(error: Exception) -> QueryError:
    """Raises the error again if it is the connection's fault and not the request's."""
    problem = failure(error, "Spark")
    if not isinstance(problem, QueryError):
        raise error
    return problem


def _nothing_in(job: Job, database: tuple[str, ...], fault: str) -> DataError:
    others: list[str] = []
    with suppress(Exception):
        others = [row[0] for row in job.session.sql("SHOW DATABASES").collect()]
    others = [name for name in others if name != database[-1]]
    more = ", ..." if len(others) > _DATABASES_NAMED else ""
    listed = f" The others are: {', '.join(others[:_DATABASES_NAMED])}{more}." if others else ""
    return DataError(
        f"Spark's database {database[-1]} {fault}.{listed} Choose one with sc://HOST:PORT/DATABASE "
        'or spark.catalog.setCurrentDatabase, or pass spark.table("DATABASE.TABLE").'
    )
