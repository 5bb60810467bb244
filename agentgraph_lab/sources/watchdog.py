"""Stopping a query on request, on time-out and on a keyboard interrupt."""

import atexit
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event, Thread
from threading import enumerate as threads
from typing import TypeVar

from agentgraph_lab.errors import Cancelled, QueryError

T = TypeVar("T")

_POLL_SECONDS = 0.05
_STOP_TRIES = 5
_STOPPER = "agentgraph-stop"
_EXIT_SECONDS = 3


def run_watched(
    work: Callable[[], T], interrupt: Callable[[], None], seconds: float, cancel: Event | None
) -> T:
    """Do `work` on another thread, so that this one stays free to receive signals."""
    check = _checker(seconds, cancel)
    check()
    with ThreadPoolExecutor(1, thread_name_prefix="agentgraph-query") as pool:
        future = pool.submit(work)
        try:
            while not wait([future], _POLL_SECONDS).done:
                check()
        finally:
            # An interrupt that arrives between two statements is lost, so it is repeated.
            while not future.done():
                interrupt()
                wait([future], _POLL_SECONDS)
        return future.result()


def run_remotely(
    work: Callable[[], T], interrupt: Callable[[], None], seconds: float, cancel: Event | None
) -> T:
    """For a server, which may never answer: it is asked to stop, and is not waited for."""
    check, future = _checker(seconds, cancel), Future[T]()

    def attempt() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    def stop() -> None:
        for _ in range(_STOP_TRIES):
            interrupt()
            if wait([future], 1).done:
                return

    check()
    Thread(target=attempt, name="agentgraph-query", daemon=True).start()
    try:
        while not wait([future], _POLL_SECONDS).done:
            check()
    finally:
        if not future.done():
            Thread(target=stop, name=_STOPPER, daemon=True).start()
    return future.result()


@atexit.register
def _let_stops_arrive() -> None:
    """A command that is interrupted ends at once, which would leave its query running."""
    deadline = time.monotonic() + _EXIT_SECONDS
    for thread in threads():
        if thread.name == _STOPPER:
            thread.join(max(deadline - time.monotonic(), 0))


def _checker(seconds: float, cancel: Event | None) -> Callable[[], None]:
    deadline = time.monotonic() + seconds

    def check() -> None:
        if cancel is not None and cancel.is_set():
            raise Cancelled("The query was stopped.")
        if time.monotonic() > deadline:
            raise QueryError(
                f"The query ran out of time after {seconds:g} seconds. "
                "Narrow it, or raise AGENTGRAPH_QUERY_SECONDS."
            )

    return check
