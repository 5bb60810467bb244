"""Moving a run on, one action at a time, whichever thread or kernel it comes from."""

from collections.abc import Callable
from threading import Event, RLock

from agentgraph_lab.agents import reporter
from agentgraph_lab.agents.pattern_edits import by_people
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import say
from agentgraph_lab.errors import AgentGraphError, Cancelled, InputError
from agentgraph_lab.investigation.describe import snapshot
from agentgraph_lab.investigation.waiting import pending
from agentgraph_lab.loading import long_lived


class Driver:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.lock = RLock()

    def stop(self) -> None:
        # The action under way holds the lock until it has been cancelled.
        if self._is_open():
            self._run.cancel.set()
        with self.lock:
            if self._is_open():
                with self._run.journal.exclusively():
                    self._catch_up()
                    if self._is_open():
                        reporter.report_stopped(self._run)
                        self._rest()

    def _is_open(self) -> bool:
        return self._run.now.status in ("running", "waiting")

    def act(self, decide: Callable[[], None] | None, on_wait: bool = False) -> None:
        """Record a decision, then run from the start, reusing what is recorded.

        `on_wait` marks a decision about whatever its handle shows as waiting.
        """
        run = self._run
        with self.lock, run.journal.exclusively():
            shown = run.now.wait.key if run.now.wait else None
            if decide and self._catch_up() and on_wait:
                self._require_wait(shown)
            # A new event, since queries abandoned by an earlier stop still watch the old one.
            run.cancel = Event()
            before, run.now.status = run.now.status, "running"
            try:
                if decide:
                    decide()
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt):
                    run.cancel.set()
                run.now.status = before
                self._save()
                if isinstance(error, Cancelled):
                    return
                raise
            self._advance()

    def _catch_up(self) -> bool:
        """Apply what other handles have decided. False if there is nothing."""
        if self._run.recorded_decisions() == by_people(self._run.now.decisions):
            return False
        self._run.cancel = Event()
        self._advance()
        return True

    def _require_wait(self, shown: str | None) -> None:
        wait = self._run.now.wait
        if (wait and wait.key) != shown:
            waiting = pending(self._run)
            state = waiting["text"] if waiting else f"It is {self._run.now.status}."
            raise InputError(
                f"Run {self._run.id} has moved on in another kernel or handle, "
                f"so nothing was done. {state}"
            )

    def _advance(self) -> None:
        # LangGraph takes seconds to import, which listing or exporting runs need not pay.
        with long_lived():
            from agentgraph_lab.agents.graph import advance

        try:
            advance(self._run)
        except Exception as error:
            reporter.report_failure(self._run, error)
            if isinstance(error, InputError) or not isinstance(error, AgentGraphError):
                raise
        finally:
            self._rest()

    def _rest(self) -> None:
        run = self._run
        for step in run.steps.values():
            if run.now.chain.find(step.id) is not step:
                step.status, step.problem = "superseded", say("run.superseded")
                step.assessment = None
        if run.now.status == "stopped":
            run.journal.record("stop")
        elif [event["event"] for event in run.journal.select("stop", "go_on")][-1:] == ["stop"]:
            # A saved output that says "stopped" is out of date only if the revision has grown.
            run.journal.record("go_on")
        self._save()

    def _save(self) -> None:
        self._run.journal.keep_state(snapshot(self._run))
        self._run.changed()
