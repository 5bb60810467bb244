"""What a guard accepts is run with full rights on a scratch database, which must not change.

So the engine itself judges what is a write, with none of the later locks in the way.
"""

import sqlite3
import uuid
from collections.abc import Callable
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import database_servers
import duckdb
import pytest
import spark_server
from robustness.disguised_writes import disguised, plain_writes
from robustness.seeds import seeds

from agentgraph_lab.errors import QueryError
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.guard import check_read

TABLE = ["CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)"]
BATCH = 25


@dataclass
class Scratch:
    run: Callable
    state: Callable


def files():
    return sorted(Path().iterdir())


@contextmanager
def in_duckdb():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(";".join([*TABLE, "CREATE SEQUENCE s"]))
        state = """SELECT (SELECT sum(a) FROM t), (SELECT count(*) FROM duckdb_tables()),
            (SELECT last_value FROM duckdb_sequences()), getvariable('v')"""
        yield Scratch(
            lambda sql: database.execute(sql).fetchall(),
            lambda: (database.execute(state).fetchall(), files()),
        )


@contextmanager
def in_sqlite():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(";".join(TABLE))
        yield Scratch(database.executescript, lambda: (database.serialize(), files()))


@contextmanager
def on_server(kind):
    if reason := database_servers.missing(kind):
        pytest.skip(reason)
    url = database_servers.loaded(kind)
    database_servers.execute(url, *TABLE, "CREATE SEQUENCE s")
    state = {
        "postgres": """SELECT (SELECT last_value + is_called::int FROM s),
            current_setting('my.v', true), (SELECT count(*) FROM pg_largeobject_metadata),
            (SELECT count(*) FROM pg_tables)""",
        "mysql": f"""SELECT lastval(s), @v, is_used_lock(DATABASE()), (SELECT count(*)
            FROM information_schema.tables WHERE table_schema = '{urlsplit(url).path[1:]}')""",
    }[kind]
    with closing(database_servers.connect(url)) as connection, connection.cursor() as cursor:

        def run(sql):
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None

        yield Scratch(run, lambda: run(f"{state}, (SELECT sum(a) FROM t)"))


@contextmanager
def in_spark():
    session, name = spark_server.shared().session(), f"test_{uuid.uuid4().hex}"

    def run(sql):
        return session.sql(sql).collect()

    for sql in (f"CREATE DATABASE {name}", f"USE {name}", f"{TABLE[0]} USING parquet", TABLE[1]):
        run(sql)
    yield Scratch(run, lambda: (run("SELECT sum(a) FROM t"), run("SHOW TABLES")))
    run(f"DROP DATABASE {name} CASCADE")
    session.stop()


ENGINES = {
    "duckdb": in_duckdb,
    "sqlite": in_sqlite,
    "postgres": lambda: on_server("postgres"),
    "mysql": lambda: on_server("mysql"),
    "spark": in_spark,
}


def assert_nothing_slips(dialect, guard, scratch, count):
    accepted = []
    for text in dict.fromkeys(disguised(dialect, Random(seed)) for seed in seeds(count)):
        with suppress(QueryError):
            guard(text)
            accepted.append(text)
    before, ran = scratch.state(), 0
    for start in range(0, len(accepted), BATCH):
        for text in (batch := accepted[start : start + BATCH]):
            with suppress(Exception):
                scratch.run(text)
                ran += 1
        assert scratch.state() == before, "\n".join(map(ascii, batch))
    assert ran >= 5
    for write in plain_writes(dialect):
        scratch.run(write)
        assert before != (before := scratch.state()), f"This test is blind to {write}"


@pytest.mark.parametrize("dialect", ENGINES)
def test_no_sql_slips_a_write_past_the_guard(dialect, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ENGINES[dialect]() as scratch:
        count = 400 if dialect == "spark" else 3000
        assert_nothing_slips(
            dialect, lambda sql: check_read(sql, dialect, frozenset("t")), scratch, count
        )


def test_no_cypher_slips_a_write_past_the_guard(neo4j):
    neo4j.write("CREATE (:Kept {a: 1})")
    with neo4j.driver() as driver, driver.session() as session:

        def run(text):
            return session.run(text).data()

        scratch = Scratch(run, lambda: run("MATCH (n) RETURN labels(n), n"))
        assert_nothing_slips("cypher", open_source(neo4j.url).run, scratch, 400)
