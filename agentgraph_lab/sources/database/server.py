"""A database server: its pool of connections, and read-only transactions on them."""

import time
import uuid
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event, Lock, Thread, Timer
from typing import Any, TypeVar

from agentgraph_lab.errors import AgentGraphError, Cancelled, ConnectionLost, DataError
from agentgraph_lab.sources.database.address import without_secrets
from agentgraph_lab.sources.database.session import CONNECT_SECONDS, LoginRefused, Session
from agentgraph_lab.sources.watchdog import run_remotely

T = TypeVar("T")

IDLE_SECONDS = 30
_MOST_IDLE = 4
_RETRY_SECONDS = 0.3
# Our limit comes first, with its own message. The server's is for when we are gone.
_SERVER_GRACE_SECONDS = 2


class _Silent(ConnectionLost):
    """It has been waited for once, and is not tried again."""


@dataclass(frozen=True)
class Login:
    """`remedy` is what to say when signing in fails."""

    kind: type[Session]
    title: str
    remedy: str
    connect: Callable[[], Any] = field(repr=False)
    secrets: list[str] = field(repr=False)
    seconds: float = CONNECT_SECONDS


class _Idle:
    """Connections between queries. Nobody closes an investigation, so they close by themselves."""

    def __init__(self) -> None:
        self._sessions: list[Session] = []
        self._lock = Lock()
        self._timer: Timer | None = None

    def take(self) -> Session | None:
        with self._lock:
            return self._sessions.pop() if self._sessions else None

    def keep(self, session: Session) -> None:
        with self._lock:
            self._sessions.append(session)
            if len(self._sessions) > _MOST_IDLE:
                self._sessions.pop(0).close()
            if self._timer:
                self._timer.cancel()
            self._timer = Timer(IDLE_SECONDS, self.close)
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        while session := self.take():
            session.close()
        if self._timer:
            self._timer.cancel()


class _Turn:
    """One piece of work. Once it is stopped, its connection is never lent to another."""

    def __init__(self) -> None:
        self._session: Session | None = None
        self._lock = Lock()
        self.stopped = Event()

    def hold(self, session: Session) -> None:
        with self._lock:
            self._session = session

    def release(self) -> None:
        """Waits for a cancel that is under way, which must not meet a closed connection."""
        with self._lock:
            self._session = None

    def stop(self) -> None:
        self.stopped.set()
        with self._lock, suppress(Exception):
            if self._session:
                self._session.cancel()


class Server:
    """Shared by all the sources that sign in alike."""

    def __init__(self, login: Login) -> None:
        self.login, self._idle = login, _Idle()
        # Stands for data whose changes cannot be seen. It is new each time that is read.
        self.unseen = uuid.uuid4()
        weakref.finalize(self, self._idle.close)

    def close(self) -> None:
        self._idle.close()

    def reading(
        self, work: Callable[[Session], T], seconds: float, cancel: Event | None = None
    ) -> T:
        """Do `work` in a read-only transaction, and once more if the connection drops."""
        turn = _Turn()

        def twice() -> T:
            try:
                return self._attempt(work, seconds, turn)
            except ConnectionLost as error:
                # The other connections have most likely gone the same way.
                self.close()
                if isinstance(error, _Silent) or turn.stopped.wait(_RETRY_SECONDS):
                    raise
            return self._attempt(work, seconds, turn)

        return run_remotely(twice, turn.stop, seconds, cancel)

    def _attempt(self, work: Callable[[Session], T], seconds: float, turn: _Turn) -> T:
        session = self._idle.take() or self._connected()
        turn.hold(session)
        try:
            session.begin(seconds + _SERVER_GRACE_SECONDS)
            if turn.stopped.is_set():
                raise Cancelled("The query was stopped.")
            return work(session)
        except AgentGraphError:
            raise
        except Exception as error:
            problem = self._explained(error, connecting=False)
        finally:
            self._finish(session, turn)
        # Raised out here, it has no link to the driver's error, which holds the password.
        raise problem

    def _finish(self, session: Session, turn: _Turn) -> None:
        turn.release()
        with suppress(Exception):
            session.ask("ROLLBACK")
            if not turn.stopped.is_set():
                return self._idle.keep(session)
        return session.close()

    def _connected(self) -> Session:
        """A driver's own time limit may not cover the greeting, and an engine may have none."""
        login, made = self.login, Future[Session]()

        def connect() -> None:
            raw = None
            try:
                raw = login.connect()
                made.set_result(login.kind(raw, login.connect))
            except Exception as error:
                with suppress(Exception):
                    if raw is not None:
                        raw.close()
                made.set_exception(self._explained(error, connecting=True))

        began = time.monotonic()
        Thread(target=connect, name="agentgraph-connect", daemon=True).start()
        wait([made], login.seconds)
        if made.done() and (not made.exception() or time.monotonic() - began < login.seconds):
            return made.result()
        made.add_done_callback(lambda late: None if late.exception() else late.result().close())
        raise _Silent(
            f"{login.title} did not answer within {login.seconds:g} seconds. "
            "Check its address, and that it can be reached from here."
        )

    def _explained(self, error: Exception, connecting: bool) -> AgentGraphError:
        login = self.login
        meant = login.kind.meaning(error, connecting)
        if not (connecting or isinstance(meant, ConnectionLost)):
            return meant
        cause = without_secrets(str(meant), login.secrets).rstrip(".")
        if isinstance(meant, LoginRefused):
            return DataError(f"{login.title} refused the user name or password. {login.remedy}")
        if isinstance(meant, ConnectionLost):
            return ConnectionLost(
                f"{login.title} does not answer ({cause}). Check that it is running."
            )
        return DataError(f"{login.title} cannot be opened: {cause}.")
