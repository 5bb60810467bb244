"""A real Neo4j Community server on loopback, from the jars that .ci/run resolves.

`python tests/neo4j_server.py FOLDER` runs one until that folder is removed. Tests use it in place
of their own if AGENTGRAPH_TEST_NEO4J names the folder.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
JARS = CACHE / "agentgraph-lab" / "neo4j" / "lib"
FOLDER = "AGENTGRAPH_TEST_NEO4J"
PASSWORD = "t3st/p@ss:w#rd%41"
SETTINGS = """
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
dbms.security.auth_lock_time=0s
server.memory.pagecache.size=64m
db.tx_log.preallocate=false
"""
# The quick compiler alone, since a test's server never runs long enough to repay the other.
JAVA = ["java", "-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
JAVA += ["-Dfile.encoding=UTF-8"]
JAVA += [
    f"--add-opens=java.base/{part}=ALL-UNNAMED" for part in ("java.nio", "java.io", "sun.nio.ch")
]


def missing():
    """Why no server can be started, if none can."""
    if shutil.which("java") and any(JARS.glob("neo4j-*.jar")):
        return None
    return "Neo4j is not installed: .ci/neo4j/install fetches it"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Neo4j:
    def __init__(self, port):
        self.port, self.url = port, f"bolt://127.0.0.1:{port}"
        self.environment = {
            "NEO4J_URI": self.url,
            "NEO4J_USER": "neo4j",
            "NEO4J_PASSWORD": PASSWORD,
        }

    def driver(self, password=PASSWORD):
        from neo4j import GraphDatabase

        return GraphDatabase.driver(self.url, auth=("neo4j", password))

    def write(self, query, **params):
        with self.driver() as driver, driver.session() as session:
            return session.run(query, params).data()

    def clear(self):
        self.write("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS")


@contextmanager
def running():
    with tempfile.TemporaryDirectory(prefix="agentgraph-neo4j-") as folder:
        home, server = Path(folder), Neo4j(free_port())
        (home / "neo4j.conf").write_text(SETTINGS.format(port=server.port))
        entry = "org.neo4j.server.CommunityEntryPoint"
        command = [*JAVA, "-cp", f"{JARS}/*", entry, f"--home-dir={home}", f"--config-dir={home}"]
        with (home / "output.log").open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd=home)
        try:
            _set_password(server, process, home / "output.log")
            yield server
        finally:
            process.kill()
            process.wait()


def _set_password(server, process, log):
    from neo4j.exceptions import DriverError, TransientError

    deadline = time.monotonic() + 600
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with server.driver("neo4j") as driver, driver.session(database="system") as session:
                session.run(
                    "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new", new=PASSWORD
                ).consume()
            return
        except (DriverError, TransientError):
            time.sleep(0.5)
    raise RuntimeError(f"Neo4j did not start:\n{log.read_text()[-3000:]}")


@contextmanager
def emptied():
    """The shared server, for the caller alone, or else one of the caller's own."""
    if FOLDER not in os.environ:
        with running() as server:
            yield server
        return
    folder = Path(os.environ[FOLDER])
    with FileLock(folder / "lock"):
        server = _shared(folder)
        server.clear()
        yield server


def _shared(folder):
    """The folder's server, started if need be. Whoever calls this holds the folder's lock."""
    port = folder / "port"
    if not port.exists():
        # It outlives the worker that starts it, so it must not hold that worker's pipes.
        with (folder / "log").open("w") as log:
            command = [sys.executable, __file__, folder]
            keeper = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        while not port.exists():
            assert keeper.poll() is None, (folder / "log").read_text()
            time.sleep(0.2)
    return Neo4j(int(port.read_text()))


def serve(folder):
    folder.mkdir(exist_ok=True)
    with running() as server:
        (folder / "starting").write_text(str(server.port))
        (folder / "starting").rename(folder / "port")
        print(*(f"export {k}='{v}'" for k, v in server.environment.items()), sep="\n", flush=True)
        while (folder / "port").exists():
            time.sleep(0.5)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
