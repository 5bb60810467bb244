"""By URL, and through an engine on each driver."""

import gc
import signal
import socket
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pandas as pd
import pytest
import sqlalchemy
from database_servers import PASSWORD, url_of
from faulty_line import FaultyLine

from agentgraph_lab.errors import Cancelled, ConnectionLost, DataError, QueryError, QueryRefused
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.database import server

MANY = "FROM " + ", ".join(f"items t{n}" for n in range(24))
ENDLESS = f"SELECT SUM({' + '.join(f't{n}.id' for n in range(24))}) AS endless {MANY}"


@pytest.fixture(params=["url", "engine"])
def source(request, db):
    driver = db.pick("+psycopg2://", "+pymysql://")
    engine = sqlalchemy.create_engine(db.url.replace("://", driver))
    source = open_source(db.url if request.param == "url" else engine)
    yield source
    source.close()


def is_busy(db):
    return any("endless" in (query or "") for query in db.sessions())


def test_text_stays_text(source):
    for label in ("50% off", ":name", "O'Brien; \\"):
        quoted = label.replace("'", "''")
        quoted = quoted.replace("\\", "\\\\") if source.dialect == "mysql" else quoted
        query = f"SELECT label, '%s %(a)s ? $1' AS t FROM items WHERE label = '{quoted}'; -- %"
        assert source.run(query).frame.values.tolist() == [[label, "%s %(a)s ? $1"]]
    frames = {"earlier": pd.DataFrame({"id": [2]})}
    joined = source.run("SELECT label FROM items JOIN earlier USING (id)", frames=frames)
    assert joined.frame.label.tolist() == [":name"]


def test_the_server_holds_without_the_guard(db, source):
    body = "INSERT INTO items VALUES (9, 'x'); RETURN 1; END"
    db.execute(
        "CREATE FUNCTION writes() RETURNS int "
        + db.pick(f"LANGUAGE plpgsql AS $$ BEGIN {body} $$", f"BEGIN {body}"),
    )
    attempts = [
        "DELETE FROM items",
        "DROP TABLE items",
        "SELECT writes()",
        "WITH d AS (DELETE FROM items RETURNING *) SELECT * FROM d",
        "SELECT 1; COMMIT; DELETE FROM items",
        "SELECT 1) a; COMMIT; DELETE FROM items; SELECT * FROM (SELECT 1",
        "SET SESSION TRANSACTION READ WRITE",
        "SET STATEMENT tx_read_only = 0 FOR DROP TABLE items",
        "SELECT * FROM items INTO OUTFILE 'written.txt'",
        db.pick("COMMIT", "SELECT 1 /*! INTO OUTFILE 'written.txt' */"),
    ]
    for sql in attempts:
        with pytest.raises(QueryError):
            source._server.reading(lambda session, sql=sql: session.read(sql, 9), 9)
            pytest.fail(sql)
    assert db.execute("SELECT COUNT(*) FROM items") == [(3,)]
    with pytest.raises(QueryRefused, match="server did not allow"):
        source.run("SELECT writes()")


def test_the_servers_own_way_with_quotes_cannot_hide_a_call(db):
    if db.kind == "postgres":
        db.execute(f"ALTER DATABASE {db.name} SET standard_conforming_strings = off")
    engine = sqlalchemy.create_engine(
        db.url.replace("://", db.pick("+psycopg://", "+pymysql://")),
        connect_args=db.pick({}, {"sql_mode": "NO_BACKSLASH_ESCAPES,ANSI_QUOTES"}),
    )
    query = db.pick(r"SELECT 'a\' AS a, ', 2 --' AS b", r"""SELECT 'a\', 2 #' AS a, "id" AS b""")
    expected = db.pick(["a\\", ", 2 --"], ["a', 2 #", "id"])
    assert open_source(engine).run(query).frame.values.tolist() == [expected]


def test_a_huge_result_is_cut(db, source):
    for ending in ("", " LIMIT 100000000"):
        result = source.run(f"SELECT t0.id AS endless {MANY}{ending}", max_rows=12_000)
        assert (len(result.frame), result.cut) == (12_000, True)
        assert not is_busy(db)
    whole = source.run("SELECT id FROM items ORDER BY id DESC", max_rows=3)
    assert (whole.frame.id.tolist(), whole.cut) == ([3, 2, 1], False)


def test_stop_and_time_out_end_the_query_on_the_server(db, source, monkeypatch):
    monkeypatch.setattr(server, "_SERVER_GRACE_SECONDS", 60)
    cancel = Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(source.run, ENDLESS, cancel=cancel)
        db.soon(lambda: is_busy(db))
        cancel.set()
        assert isinstance(running.exception(), Cancelled)
    db.soon(lambda: not is_busy(db))
    with pytest.raises(QueryError, match="ran out of time"):
        source.run(ENDLESS, seconds=0.3)
    db.soon(lambda: not is_busy(db))
    assert len(source.run("SELECT * FROM items").frame) == 3


def test_the_server_has_a_time_limit_of_its_own(db, monkeypatch):
    source = open_source(db.url)
    monkeypatch.setattr(server, "_SERVER_GRACE_SECONDS", -59.7)
    with pytest.raises(QueryError, match=r"statement timeout|max\w* ?(statement|execution)"):
        source.run(ENDLESS, seconds=60)


def test_a_keyboard_interrupt_reaches_the_server_before_the_process_ends(db):
    code = (
        "import signal, sys; from agentgraph_lab.sources import open_source; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "
        "open_source(sys.argv[1]).run(sys.argv[2])"
    )
    command = [sys.executable, "-c", code, db.url, ENDLESS]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        db.soon(lambda: is_busy(db), 90)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.stderr.read()
    db.soon(lambda: not is_busy(db))


def test_connections_are_reused_and_none_is_left(db, monkeypatch):
    source, ids = open_source(db.url), set()
    for _ in range(5):
        ids.add(
            source.run(db.pick("SELECT inet_client_port()", "SELECT CONNECTION_ID()")).frame.iat[
                0, -1
            ]
        )
        with pytest.raises(QueryError, match="nothing"):
            source.run("SELECT nothing_here FROM items")
    assert len(ids) == 1
    db.soon(lambda: db.sessions() == [None])
    del source
    gc.collect()
    db.soon(lambda: not db.sessions())
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.1)
    source = open_source(db.url)
    db.soon(lambda: not db.sessions())
    assert len(source.run("SELECT * FROM items").frame) == 3


def test_a_dropped_connection_is_tried_once_more(db):
    with FaultyLine(db.url) as line:
        source = open_source(line.url)
        before = source.fingerprint
        line.cut()
        assert len(source.run("SELECT * FROM items").frame) == 3
        tries = []
        line.drops = lambda sent: b"marked" in sent and not tries.append(sent)
        with pytest.raises(ConnectionLost, match="does not answer"):
            source.run("SELECT id AS marked FROM items")
        assert len(tries) == 2
    assert source.fingerprint == before


def test_no_failure_to_connect_shows_the_password(db):
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failures = {
            "refused the user name or password": db.url.replace("t3st", "t3st-"),
            "does not exist|Unknown database": f"{db.url}_absent",
            "option": f"{db.url}?colour=red",
            "does not answer": url_of(db.kind, closed.getsockname()[1], "a"),
            "within 1 seconds": url_of(db.kind, silent.getsockname()[1], "a?connect_timeout=1"),
        }
        engine = sqlalchemy.create_engine(
            db.url.replace("t3st", "t3st-").replace("://", db.pick("+psycopg://", "+pymysql://"))
        )
        for cause, data in [*failures.items(), ("refused the user name", engine)]:
            with pytest.raises(DataError, match=cause) as caught:
                open_source(data)
            error = caught.value
            assert "t3st" not in "".join(traceback.format_exception(error))
            while error := error.__context__:
                assert type(error).__module__.startswith(("agentgraph", "builtins"))
                assert "t3st" not in repr(error)


def test_a_password_may_hold_any_sign(db):
    password = f"密{PASSWORD[:-3]}"
    escaped = db.reader("ON items", password=password)
    user = escaped.split(":")[1]
    plain = f"{db.kind}:{user}:{password}@127.0.0.1:{db.port}/{db.name}"
    assert list(open_source(escaped).tables) == list(open_source(plain).tables) == ["items"]
