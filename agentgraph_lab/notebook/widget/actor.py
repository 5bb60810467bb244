"""Buttons act on a short-lived thread, one at a time, so that the kernel can still hear Stop."""

import logging
from collections.abc import Callable
from threading import Lock, Thread
from time import monotonic, sleep

from ipywidgets import Button

from agentgraph_lab.errors import AgentGraphError
from agentgraph_lab.investigation import Investigation
from agentgraph_lab.notebook.widget import parts

logger = logging.getLogger(__name__)

# An action can end between the two clicks of a double click, with the next step's Approve now
# under the pointer. So buttons stay off for at least this long.
DOUBLE_CLICK_SECONDS = 0.6


class Actor:
    """`changed` is called when `working`, or whether buttons can act, may have changed."""

    def __init__(self, investigation: Investigation, changed: Callable[[], None]) -> None:
        self.investigation = investigation
        self.working = False
        self._changed = changed
        self._turn = Lock()
        self._buttons: list[Button] = []

    @property
    def free(self) -> bool:
        return not self._turn.locked() and self.investigation.status != "running"

    def button(
        self,
        label: str,
        action: Callable[[], object],
        problem: parts.Problem,
        *classes: str,
        tooltip: str = "",
    ) -> Button:
        made = parts.button(label, lambda: self._start(action, problem), *classes, tooltip=tooltip)
        made.disabled = not self.free
        self._buttons.append(made)
        return made

    def update_buttons(self) -> None:
        self._buttons = [button for button in self._buttons if button.comm]
        for button in self._buttons:
            button.disabled = not self.free

    def stop(self, problem: parts.Problem) -> None:
        """Out of turn, since it is meant to cut another action short."""
        _spawn(lambda: _attempt(self.investigation.stop, problem))

    def _start(self, action: Callable[[], object], problem: parts.Problem) -> None:
        if self.investigation.status != "running" and self._turn.acquire(blocking=False):
            _spawn(lambda: self._work(action, problem))

    def _work(self, action: Callable[[], object], problem: parts.Problem) -> None:
        earliest_end = monotonic() + DOUBLE_CLICK_SECONDS
        try:
            self.working = True
            self._changed()
            _attempt(action, problem)
            self.working = False
            self._changed()
            sleep(max(0, earliest_end - monotonic()))
        finally:
            self._turn.release()
            self._changed()


def _spawn(work: Callable[[], None]) -> None:
    Thread(target=work, name="agentgraph-action", daemon=True).start()


def _attempt(action: Callable[[], object], problem: parts.Problem) -> None:
    problem.clear()
    try:
        action()
    except AgentGraphError as error:
        problem.show(str(error))
    except Exception as error:
        # A thread has no cell to show a traceback in.
        logger.exception("An action failed.")
        problem.show(f"{type(error).__name__}: {error}")
