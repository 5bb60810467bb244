"""Calls on a Spark session that can be stopped, and that end soon when the server is gone."""

import time
import uuid
import warnings
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Event, Lock, RLock, Thread
from typing import Any, TypeVar

from agentgraph_lab.errors import AgentGraphError, Cancelled, ConnectionLost, DataError
from agentgraph_lab.sources.database.address import without_secrets
from agentgraph_lab.sources.spark import failures
from agentgraph_lab.sources.spark.address import Address
from agentgraph_lab.sources.spark.objects import is_classic
from agentgraph_lab.sources.spark.probing import probe
from agentgraph_lab.sources.watchdog import run_remotely

T = TypeVar("T")
# A classic session or a Connect one. They have the same methods and no common class.
Session = Any

_PROBE_EVERY_SECONDS = 1
_CONNECT_SECONDS = 8
# In a query: a driver that is collecting garbage is silent for a while, too.
_SILENT_SECONDS = 30
_STOP_SECONDS = 600
_RELEASE_SECONDS = 2
_FRESH_SECONDS = 10
# Without these, a new connection waits out the back-off of the one that failed.
_CHANNEL = [("grpc.use_local_subchannel_pool", 1), ("grpc.max_reconnect_backoff_ms", 1000)]


class Connection:
    """The user's own session, which is never changed or stopped."""

    title = "Spark"

    def __init__(self, session: Session, secrets: Sequence[str] = ()) -> None:
        _check_client()
        failures.keep_logs_quiet()
        self._session, self._secrets = session, list(secrets)

    def check(self) -> None:
        """Fail now if the server is not there."""
        probe(self._session, self.title, _CONNECT_SECONDS)

    def call(self, work: Callable[["Job"], T], seconds: float, cancel: Event | None = None) -> T:
        """Tried once more if the connection drops. No error holds a secret, or chains one."""
        for is_last in (False, True):
            job = Job(self._session, self.title)
            try:
                return job.run(work, seconds, cancel)
            except Exception as error:
                problem = failures.failure(error, self.title)
            if is_last or not isinstance(problem, ConnectionLost):
                break
            self._renew(job.session)
        raise type(problem)(without_secrets(str(problem), self._secrets))

    def refresh(self) -> None:
        """A session keeps each table's list of files. In this one, that is the user's affair."""

    def close(self) -> None:
        """The session is not ours to close."""

    def _renew(self, lost: Session) -> None:
        """Its client connects again by itself."""


class OwnConnection(Connection):
    """A session made for a URL. One that the URL names by its id is joined, and left running."""

    def __init__(self, address: Address) -> None:
        self.title = f"Spark at {address.server}"
        self._address, self._lock, self._calls = address, RLock(), 0
        super().__init__(self._connect(), address.hidden)

    def call(self, work: Callable[["Job"], T], seconds: float, cancel: Event | None = None) -> T:
        with self._lock:
            self._calls += 1
        try:
            return super().call(work, seconds, cancel)
        finally:
            with self._lock:
                self._calls -= 1

    def refresh(self) -> None:
        """By a new session, since REFRESH TABLE would also empty what other people have cached."""
        with self._lock:
            if not self._calls and time.monotonic() > self._made + _FRESH_SECONDS:
                self._renew(self._session)

    def close(self) -> None:
        self._release()

    def _renew(self, lost: Session) -> None:
        with self._lock:
            if self._session is lost and self._release.alive:
                release, self._session = self._release, self._connect()
                _in_background(release)

    def _connect(self) -> Session:
        session = _new_session(self._address)
        self._made = time.monotonic()
        is_ours = "session_id" not in self._address.options
        self._release = weakref.finalize(self, _release, session, is_ours)
        return session


class Job:
    """One attempt. Its tag marks all that it starts on the server, and nothing of the user's."""

    def __init__(self, session: Session, title: str) -> None:
        self.session, self._title = session, title
        self._tag = f"agentgraph-{uuid.uuid4().hex}"
        self._stopping = Lock()
        self._future: Future[Any] = Future()

    def run(self, work: Callable[["Job"], T], seconds: float, cancel: Event | None) -> T:
        def tagged() -> T:
            # Tags belong to a thread, and this one ends with the work.
            if is_classic(self.session):
                probe(self.session, self._title, _CONNECT_SECONDS)
                self.session.sparkContext.addJobTag(self._tag)
                self.session.sparkContext.setInterruptOnCancel(True)
            else:
                self.session.addTag(self._tag)
            return work(self)

        def watched() -> T:
            self._future = running = _in_background(tagged)
            try:
                while not wait([running], _PROBE_EVERY_SECONDS).done:
                    probe(self.session, self._title, _SILENT_SECONDS)
                return running.result()
            except Exception as error:
                if isinstance(failures.failure(error, self._title), ConnectionLost):
                    # The server goes on with a query whose client has gone.
                    _in_background(self._stop)
                raise

        return run_remotely(watched, self._stop, seconds, cancel)

    def go_on(self) -> None:
        """Called between two requests, so that none starts after a stop."""
        if self._stopping.locked():
            raise Cancelled("The query was stopped.")

    def _stop(self) -> None:
        """Repeated, since a job that is still being planned cannot be cancelled yet."""
        if not self._stopping.acquire(blocking=False):
            return
        deadline = time.monotonic() + _STOP_SECONDS
        while time.monotonic() < deadline:
            with suppress(Exception):
                if is_classic(self.session):
                    self.session.sparkContext.cancelJobsWithTag(self._tag)
                else:
                    self.session.interruptTag(self._tag)
            if wait([self._future], 0.5).done:
                return


def _check_client() -> None:
    """Before all else, since an older PySpark lacks modules that are imported here."""
    from pyspark import __version__ as version

    if int(version.partition(".")[0]) < 4:
        raise DataError(f"This is PySpark {version}, and version 4 or later is needed.")


def _in_background(work: Callable[[], T]) -> Future[T]:
    future = Future[T]()

    def attempt() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=attempt, name=failures.THREAD, daemon=True).start()
    return future


def _new_session(address: Address) -> Session:
    """Not by the builder, which would make it the process's active session."""
    try:
        with warnings.catch_warnings():
            # About pandas 3, which is not involved: results come back as Arrow.
            warnings.simplefilter("ignore", FutureWarning)
            from pyspark.sql.connect.client import DefaultChannelBuilder
            from pyspark.sql.connect.session import SparkSession
    except ImportError:
        raise DataError(
            'Spark needs an extra. In the project\'s folder, run: pip install ".[spark]". If '
            'pyspark is installed already, run instead: pip install "pyspark[connect]>=4"'
        ) from None
    builder = DefaultChannelBuilder(f"sc://{address.server}", _CHANNEL)
    for key, value in {**address.options, **address.secrets}.items():
        builder.set(key, value)
    try:
        session = SparkSession(builder)
    except ValueError as error:
        problem: AgentGraphError = failures.failure(error, "Spark")
    else:
        session.client.set_retry_policies([])
        return session
    raise DataError(without_secrets(f"The Spark URL is wrong: {problem}", address.hidden))


def _release(session: Session, is_ours: bool) -> None:
    """Not by `stop()`, which would also end a local server that the user has started.

    PySpark 4.0 deadlocks if a client is closed in the midst of another's request, where the garbage
    collector may call this, and later the session's own `__del__`. Hence the thread, and only once.
    """
    client = session.client
    close, client.close = client.close, lambda: None
    try:
        if is_ours:
            wait([_in_background(client.release_session)], _RELEASE_SECONDS)
        # Left until the interpreter is torn down, closing the channel can hang.
        wait([_in_background(close)], _RELEASE_SECONDS)
    except RuntimeError:
        # No thread can start once Python is exiting. The server drops idle sessions itself.
        close()
