"""Real PostgreSQL and MariaDB servers, each on a free loopback port in a temporary folder.

A server starts when it is first asked for, is shared by all the workers of a test run, and ends
with the run. `kind` is "postgres" or "mysql".

`python tests/database_servers.py FOLDER KIND` runs one until that folder is removed. Tests use it
in place of their own if AGENTGRAPH_TEST_DATABASES names the folder.
"""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, urlsplit

import psutil
from filelock import FileLock
from neo4j_server import free_port

KINDS = ("postgres", "mysql")
FOLDER = "AGENTGRAPH_TEST_DATABASES"
USER, PASSWORD = "tester", "t3st/p@ss:w#rd%41"
POSTGRES_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "full_page_writes": "off",
    "synchronous_commit": "off",
    "autovacuum": "off",
    "jit": "off",
    "shared_buffers": "64MB",
    "timezone": "UTC",
}
MARIADB_SETTINGS = [
    "--innodb-log-file-size=16M",
    "--innodb-buffer-pool-size=64M",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=0",
    "--character-set-server=utf8mb4",
    "--skip-name-resolve",
]
# By the kind of value that pandas infers: PostgreSQL's type, and MariaDB's.
TYPES = {
    "integer": ("bigint", "bigint"),
    "floating": ("double precision", "double"),
    "mixed-integer-float": ("double precision", "double"),
    "decimal": ("numeric", "decimal(38, 10)"),
    "boolean": ("boolean", "boolean"),
    "date": ("date", "date"),
    "datetime": ("timestamp", "datetime(6)"),
    "datetime64": ("timestamp", "datetime(6)"),
}


def program(name):
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return shutil.which(
        name, path=os.pathsep.join([*map(str, versions), *os.get_exec_path(), "/usr/sbin"])
    )


def missing(kind):
    """Why no server of this kind can be started, if none can."""
    server, driver = ("initdb", "psycopg") if kind == "postgres" else ("mariadbd", "pymysql")
    if not program(server):
        return f"{server} is not installed: .ci/run installs postgresql and mariadb-server"
    return None if find_spec(driver) else f"{driver} is not installed"


def url_of(kind, port, database, user=USER, password=PASSWORD):
    scheme = "postgresql" if kind == "postgres" else "mysql"
    return f"{scheme}://{user}:{quote(password, safe='')}@127.0.0.1:{port}/{database}"


def connect(url):
    """The driver's own connection, which may do anything and commits each statement."""
    parts = urlsplit(url)
    login = {"host": "127.0.0.1", "port": parts.port, "user": USER, "password": PASSWORD}
    if url.startswith("postgres"):
        import psycopg

        return psycopg.connect(**login, dbname=parts.path[1:], autocommit=True)
    import pymysql

    return pymysql.connect(**login, database=parts.path[1:], autocommit=True)


def execute(url, *statements):
    """Run statements as the server's administrator. Returns the rows of the last."""
    with closing(connect(url)) as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description else []


def loaded(kind, frames=None):
    """The URL of a new database that holds these frames. Their indexes are left out."""
    port, name = port_of(kind), f"test_{uuid.uuid4().hex[:12]}"
    execute(_first_url(kind, port), f"CREATE DATABASE {name}")
    url = url_of(kind, port, name)
    with closing(connect(url)) as connection, connection.cursor() as cursor:
        for table, frame in (frames or {}).items():
            _load(cursor, kind, table, frame)
    return url


def _load(cursor, kind, table, frame):
    from pandas.api.types import infer_dtype

    mark = '"' if kind == "postgres" else "`"

    def quoted(name):
        return mark + str(name).replace(mark, mark * 2) + mark

    columns, values = [], []
    for name, column in frame.items():
        if getattr(column.dtype, "tz", None):
            column = column.dt.tz_localize(None)
        column = column.astype(object).where(column.notna(), None)
        types = TYPES.get(infer_dtype(column), ("text", "text"))
        columns.append(f"{quoted(name)} {types[KINDS.index(kind)]}")
        values.append(column.tolist())
    table, rows = quoted(table), zip(*values, strict=True)
    cursor.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
    if kind == "postgres":
        with cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        cursor.execute(f"ANALYZE {table}")
    else:
        slots = ", ".join(["%s"] * len(columns))
        cursor.executemany(f"INSERT INTO {table.replace('%', '%%')} VALUES ({slots})", list(rows))
        cursor.execute(f"ANALYZE TABLE {table}")


def _first_url(kind, port):
    return url_of(kind, port, "postgres" if kind == "postgres" else "mysql")


def share():
    """Name a folder for this process and its children. Their servers end when it goes."""
    if FOLDER not in os.environ:
        folder = os.environ[FOLDER] = tempfile.mkdtemp(prefix="agentgraph-tests-")
        Path(folder, "owner").write_text(str(os.getpid()))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(os.environ[FOLDER])


def port_of(kind):
    """The shared server's port. It is started if need be."""
    folder = share()
    port, log = folder / f"{kind}.port", folder / f"{kind}.log"
    with FileLock(folder / f"{kind}.lock"):
        if not port.exists():
            # It outlives the worker that starts it, so it must not hold that worker's pipes.
            with log.open("w") as output:
                command = [sys.executable, __file__, folder, kind]
                keeper = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=output, stderr=output
                )
            while not port.exists():
                assert keeper.poll() is None, log.read_text()
                time.sleep(0.1)
    return int(port.read_text())


def _postgres(home, port, run):
    (home / "password").write_text(PASSWORD)
    (home / "password").chmod(0o644)
    login = ["--auth=scram-sha-256", f"--username={USER}", f"--pwfile={home}/password"]
    # Text is sorted as a language sorts it, as on most servers.
    locale = ["--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
    run([program("initdb"), "--no-sync", *login, *locale, home / "data"]).wait()
    settings = [f"--{name}={value}" for name, value in POSTGRES_SETTINGS.items()]
    return run([program("postgres"), "-D", home / "data", "-p", str(port), *settings])


def _mariadb(home, port, run):
    own = ["--no-defaults", f"--datadir={home}/data", f"--tmpdir={home}", *MARIADB_SETTINGS]
    run([program("mariadb-install-db"), *own, "--skip-test-db"]).wait()
    (home / "init.sql").write_text(
        f"GRANT ALL ON *.* TO {USER}@'%' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
    )
    (home / "init.sql").chmod(0o644)
    address = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={home}/socket"]
    files = [f"--pid-file={home}/pid", f"--init-file={home}/init.sql"]
    return run([program("mariadbd"), *own, *address, *files])


@contextmanager
def running(kind):
    with tempfile.TemporaryDirectory(prefix=f"agentgraph-{kind}-") as folder:
        home, port = Path(folder), free_port()
        # Neither server runs as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(home, user)

        def run(command):
            return subprocess.Popen(command, cwd=home, user=user)

        process = (_postgres if kind == "postgres" else _mariadb)(home, port, run)
        try:
            _wait_for(_first_url(kind, port), process)
            yield port
        finally:
            # On SIGQUIT, PostgreSQL ends its children and frees its shared memory.
            process.send_signal(signal.SIGQUIT if kind == "postgres" else signal.SIGKILL)
            process.wait()


def _wait_for(url, process):
    deadline = time.monotonic() + 300
    while True:
        try:
            return connect(url).close()
        except Exception:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def serve(folder, kind):
    folder.mkdir(exist_ok=True)
    owner = int((folder / "owner").read_text()) if (folder / "owner").exists() else os.getpid()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with running(kind) as port:
        announced = folder / f"{kind}.port"
        (folder / f"{kind}.starting").write_text(str(port))
        (folder / f"{kind}.starting").rename(announced)
        print(_first_url(kind, port), flush=True)
        while announced.exists() and psutil.pid_exists(owner):
            time.sleep(0.5)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2])
