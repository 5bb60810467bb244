"""A real Spark Connect server on loopback, from the jars that pyspark brings.

`python tests/spark_server.py FOLDER` runs one until that folder is removed. Tests use it in place
of their own if AGENTGRAPH_TEST_SPARK names the folder.
"""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import neo4j_server
from filelock import FileLock

FOLDER = "AGENTGRAPH_TEST_SPARK"
# For tiny tables: one task a stage, and no code generated for a query that runs once.
SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "10",
    "spark.shuffle.compress": "false",
    "spark.broadcast.compress": "false",
    # Not UTC, so that whatever depends on the zone shows.
    "spark.sql.session.timeZone": "America/New_York",
}
_OPENED = "lang lang.invoke lang.reflect io net nio util util.concurrent util.concurrent.atomic"
JAVA_OPTIONS = ["-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms512m", "-Xss4m"]
JAVA_OPTIONS += ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"]
JAVA_OPTIONS += ["-XX:ReservedCodeCacheSize=256m"]
_ACCESS = [f"--add-opens=java.base/java.{part}=ALL-UNNAMED" for part in _OPENED.split()]
_ACCESS += [
    f"--add-opens=java.base/{part}=ALL-UNNAMED"
    for part in ("sun.nio.ch", "sun.nio.cs", "sun.util.calendar", "jdk.internal.ref")
]
_ACCESS += ["-Dio.netty.tryReflectionSetAccessible=true", "-Dfile.encoding=UTF-8"]
_LOGGING = """
rootLogger.level = error
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
"""


def missing():
    """Why no server can be started, if none can."""
    if not find_spec("pyspark") or not find_spec("grpc") or not _jars().is_dir():
        return 'Spark is not installed: pip install ".[dev]"'
    return None if shutil.which("java") else "Java is not installed"


def _jars():
    return Path(find_spec("pyspark").origin).parent / "jars"


class Spark:
    def __init__(self, port, home):
        self.port, self.home, self.url = port, home, f"sc://127.0.0.1:{port}"

    def session(self):
        """A new session, with views and settings of its own."""
        from pyspark.sql.connect.session import SparkSession

        return SparkSession(self.url)

    def load(self, frames):
        """The name of a new database that holds these frames as Parquet tables."""
        import pyarrow as pa
        import pyarrow.parquet as pq
        from pyspark.sql.pandas.types import from_arrow_schema

        session, database = self.session(), f"test_{uuid.uuid4().hex[:12]}"
        session.sql(f"CREATE DATABASE {database}")
        for name, frame in frames.items():
            table = frame if isinstance(frame, pa.Table) else pa.table(frame.reset_index(drop=True))
            folder = self.home / "tables" / database / name
            folder.mkdir(parents=True)
            pq.write_table(table, folder / "0.parquet", coerce_timestamps="us")
            fields = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
            columns = ", ".join(
                f"`{field.name.replace('`', '``')}` {field.dataType.simpleString()}"
                for field in fields
            )
            session.sql(
                f"CREATE TABLE {database}.`{name}` ({columns}) USING parquet LOCATION '{folder}'"
            )
        session.stop()
        return database


@contextmanager
def running(home, **settings):
    server = Spark(neo4j_server.free_port(), home)
    (home / "log4j2.properties").write_text(_LOGGING)
    settings = {
        **SETTINGS,
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": server.port,
        "spark.sql.warehouse.dir": home / "warehouse",
        "spark.local.dir": home,
        "java.io.tmpdir": home,
        "log4j2.configurationFile": home / "log4j2.properties",
        **settings,
    }
    command = ["java", *JAVA_OPTIONS, *_ACCESS, *(f"-D{k}={v}" for k, v in settings.items())]
    command += ["-cp", f"{_jars()}/*", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}
    environment["SPARK_HOME"] = str(_jars().parent)
    with (home / "output.log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=home, env=environment)
    try:
        _wait_for(server, process)
        yield server
    finally:
        process.kill()
        process.wait()


def _wait_for(server, process):
    deadline = time.monotonic() + 600
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", server.port)) == 0:
                return
        time.sleep(0.3)
    raise RuntimeError(f"Spark did not start:\n{(server.home / 'output.log').read_text()[-3000:]}")


@cache
def shared():
    """The test run's one server, started if need be. Without Spark, the test is skipped."""
    if reason := missing():
        import pytest

        pytest.skip(reason)
    folder = _folder()
    folder.mkdir(exist_ok=True)
    port = folder / "port"
    with FileLock(folder / "lock"):
        if not port.exists():
            # It outlives the worker that starts it, so it must not hold that worker's pipes.
            with (folder / "log").open("w") as log:
                command = [sys.executable, __file__, folder]
                keeper = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            while not port.exists():
                assert keeper.poll() is None, (folder / "log").read_text()
                time.sleep(0.2)
    return Spark(int(port.read_text()), folder)


def _folder():
    if FOLDER in os.environ:
        return Path(os.environ[FOLDER])
    if neo4j_server.FOLDER in os.environ:
        return Path(os.environ[neo4j_server.FOLDER]) / "spark"
    folder = tempfile.mkdtemp(prefix="agentgraph-spark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def loaded(kind, frames):
    """The URL of a fresh database that holds these frames."""
    assert kind == "spark"
    return f"{shared().url}/{shared().load(frames)}"


def serve(folder):
    folder.mkdir(exist_ok=True)
    with running(folder) as server:
        (folder / "starting").write_text(str(server.port))
        (folder / "starting").rename(folder / "port")
        print(server.url, flush=True)
        while (folder / "port").exists():
            time.sleep(0.5)


if __name__ == "__main__":
    serve(Path(sys.argv[1]).resolve())
