"""Stopping a job, losing the server, and keeping a token secret."""

import signal
import socket
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from agentgraph_lab.errors import Cancelled, ConnectionLost, DataError, QueryError
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.database.address import without_passwords
from agentgraph_lab.sources.spark import connection, probing
from agentgraph_lab.sources.spark.address import address_of

ENDLESS = "SELECT MAX(XXHASH64(id)) FROM RANGE(10000000000000)"
COUNT = "SELECT COUNT(*) AS counted FROM orders"
TOKEN = "s3cr3t/T0ken=="


@pytest.fixture(scope="module")
def database(server):
    return server.load({"orders": pd.DataFrame({"id": [1, 2, 3]})})


@pytest.fixture(scope="module")
def other(server, database):
    """Somebody else. The server runs one task at a time, so they wait for whatever runs."""
    source = open_source(f"{server.url}/{database}")
    count(source)
    return source


def wait_until_busy(other):
    with pytest.raises(QueryError, match="ran out of time"):
        for _ in range(300):
            other.run(COUNT, seconds=1)


def count(source):
    return source.run(COUNT, seconds=60).frame.iloc[0, 0]


def interrupt():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.mark.parametrize("how", ["stop", "interrupt", "time-out"])
def test_the_job_ends_on_the_server(spark, other, how):
    source, cancel = open_source(spark.range(1)), threading.Event()
    end, raised, seconds = {
        "stop": (cancel.set, Cancelled, 60),
        "interrupt": (interrupt, KeyboardInterrupt, 60),
        "time-out": (lambda: None, QueryError, 3),
    }[how]
    with ThreadPoolExecutor() as pool:
        seen_running = pool.submit(lambda: (wait_until_busy(other), end()))
        with pytest.raises(raised):
            source.run(ENDLESS, seconds=seconds, cancel=cancel)
        seen_running.result()
    assert count(other) == 3


def test_stop_spares_the_users_own_job(spark, other):
    source = open_source(spark.range(1))
    with ThreadPoolExecutor() as pool:
        theirs = pool.submit(lambda: (spark.addTag("theirs"), spark.sql(ENDLESS).collect()))
        try:
            wait_until_busy(other)
            with pytest.raises(QueryError, match="ran out of time"):
                source.run("SELECT SUM(id) FROM data", seconds=0.5)
            wait_until_busy(other)
            assert not theirs.done()
        finally:
            while not theirs.done():
                spark.interruptTag("theirs")


def test_a_dropped_connection_is_tried_again(relay, database):
    source = open_source(f"{relay.url}/{database}")
    relay.cut_at = b"counted"
    assert (count(source), relay.cut_at) == (3, None)


def test_a_job_does_not_outlive_its_connection(relay, database, other):
    source, cancel = open_source(f"{relay.url}/{database}"), threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(source.run, ENDLESS, cancel=cancel)
        wait_until_busy(other)
        relay.cut()
        wait_until_busy(other)
        cancel.set()
        assert isinstance(running.exception(), Cancelled)
    assert count(other) == 3


@pytest.mark.parametrize("is_url", [True, False])
def test_a_server_that_goes_away_is_reported_and_can_come_back(
    relay, database, is_url, monkeypatch
):
    session = relay.session()
    frames = {"orders": session.table(f"{database}.orders")}
    source = open_source(f"{relay.url}/{database}" if is_url else frames)
    relay.is_down = True
    relay.cut()
    with monkeypatch.context() as patch, pytest.raises(ConnectionLost, match="does not answer"):
        patch.setattr(probing, "_RECONNECT_SECONDS", 0.2)
        count(source)
    relay.is_down = False
    assert count(source) == 3
    session.stop()


def test_a_stopped_session_is_named(server):
    session = server.session()
    source = open_source({"orders": session.range(3)})
    session.stop()
    with pytest.raises(ConnectionLost, match="ended the session"):
        count(source)


def test_a_client_is_closed_once_and_on_another_thread(server, monkeypatch):
    from pyspark.sql.connect.client import SparkConnectClient

    closers, close = [], SparkConnectClient.close

    def watched(client):
        closers.append((client, threading.current_thread()))
        close(client)

    monkeypatch.setattr(SparkConnectClient, "close", watched)
    opened = connection.OwnConnection(address_of(server.url))
    session = opened.call(lambda job: job.session, 60)
    opened.close()
    session.__del__()
    (thread,) = [thread for client, thread in closers if client is session.client]
    assert thread is not threading.current_thread()


def failure_of(url, kind):
    with pytest.raises(kind) as raised:
        open_source(url)
    assert "s3cr3t" not in "".join(traceback.format_exception(raised.value))
    assert "s3cr3t" not in repr(raised.value.__context__)
    return str(raised.value)


def test_no_server(monkeypatch, capfd):
    pytest.importorskip("pyspark")
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 1)
    monkeypatch.setattr(probing, "_RECONNECT_SECONDS", 0.5)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"sc://127.0.0.1:{held.getsockname()[1]}/;token={TOKEN}"
        assert "connection refused" in failure_of(url, ConnectionLost)
        held.listen()
        assert "no reply" in failure_of(url, ConnectionLost)
    assert "s3cr3t" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("url", ["sc://localhost:x/;token={}", "sc://;token={}", "sc://:{}@"])
def test_a_malformed_url_is_not_repeated(url):
    assert "sc://HOST:PORT" in failure_of(url.format(TOKEN), DataError)


@pytest.mark.parametrize(
    ("status", "message"),
    [("UNAUTHENTICATED", "refused the token"), ("INTERNAL", "Bearer ***")],
)
def test_a_server_that_repeats_the_token(server, status, message):
    import grpc

    class Echo(grpc.GenericRpcHandler):
        def service(self, details):
            said = dict(details.invocation_metadata)["authorization"]
            code = grpc.StatusCode[status]
            return grpc.unary_unary_rpc_method_handler(lambda _, call: call.abort(code, said))

    echo = grpc.server(ThreadPoolExecutor(1), [Echo()])
    port = echo.add_insecure_port("127.0.0.1:0")
    echo.start()
    try:
        assert message in failure_of(f"sc://localhost:{port}/;token={TOKEN}", DataError)
    finally:
        echo.stop(0)


def test_without_the_extra_the_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark.sql.connect.client", None)
    url = f"sc://127.0.0.1:1/;token={TOKEN}"
    assert 'pip install ".[spark]"' in failure_of(url, DataError)


def test_an_old_pyspark_is_named(spark, monkeypatch):
    monkeypatch.setattr("pyspark.__version__", "3.5.6")
    monkeypatch.setitem(sys.modules, "pyspark.logger", None)
    assert "PySpark 3.5.6, and version 4" in failure_of(spark, DataError)


def test_tokens_are_masked_in_code():
    code = "url = 'sc://h/sales;use_ssl=true;token={0};x-key={0}'; size=3"
    assert without_passwords(code.format(TOKEN)) == code.format("***")
    for variable in ("${TOKEN}", "{token}"):
        assert without_passwords(code.format(variable)) == code.format(variable)


def test_spark_remote_lends_its_token_to_its_own_server_only(monkeypatch):
    monkeypatch.setenv("SPARK_REMOTE", f"sc://here/;use_ssl=true;token={TOKEN};x-key=k")
    here = address_of("sc://here:15002/sales")
    assert here.secrets == {"token": TOKEN, "x-key": "k"}
    assert here.location == "sc://here:15002/sales;use_ssl=true"
    assert "s3cr3t" not in repr(here)
    assert address_of("sc://there/sales").secrets == {}
