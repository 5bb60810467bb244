"""The handle that users hold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from secrets import token_hex
from threading import Event
from typing import Any, Self

import pandas as pd

from agentgraph_lab.agents import executor
from agentgraph_lab.agents.planner import added_lead
from agentgraph_lab.agents.run import Run, Status
from agentgraph_lab.chain import Outcome, Step
from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.investigation import (
    audit,
    describe,
    editing,
    findings,
    learning,
    opening,
    steering,
    waiting,
)
from agentgraph_lab.investigation.driver import Driver
from agentgraph_lab.investigation.models import sequel_model
from agentgraph_lab.investigation.views import GoalView, Pending, StepView
from agentgraph_lab.report.answer import answer_markdown, public_dict
from agentgraph_lab.report.export.files import export_investigation
from agentgraph_lab.report.export.saved import output_metadata
from agentgraph_lab.report.html import render_investigation
from agentgraph_lab.report.snapshot import Snapshot
from agentgraph_lab.settings import Review


class Investigation:
    """A question, the chain of steps that answers it, and the means to steer that chain.

    Each action returns the investigation once it next waits or ends.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._driver = Driver(run)

    @property
    def id(self) -> str:
        return self._run.id

    @property
    def question(self) -> str:
        return self._run.question

    @property
    def goal(self) -> GoalView | None:
        """The question as understood, or `None` while that is not settled."""
        goal = deepcopy(self._run.now.goal)
        return GoalView(goal.pattern, goal.table, goal.params, goal.labels) if goal else None

    @property
    def status(self) -> Status:
        return self._run.now.status

    @property
    def outcome(self) -> Outcome | None:
        return self._run.now.outcome

    @property
    def pending(self) -> Pending | None:
        found = waiting.pending(self._run)
        return Pending(**found) if found else None

    @property
    def answer(self) -> str:
        """Markdown: the question as understood, the answer citing its steps, and any caveats."""
        return answer_markdown(self._snapshot())

    @property
    def findings(self) -> pd.DataFrame:
        self._require_rest()
        return findings.findings_frame(self._run)

    @property
    def result(self) -> pd.DataFrame:
        """The rows that answer the question: the result of the step that came nearest to it."""
        self._require_rest()
        steps = [step for step in self._run.now.chain if step.lead.type != "Retrieval"]
        judged = [(s.assessment.proximity, s.frame) for s in steps if s.assessment]
        nearest = max(reversed(judged), key=lambda pair: pair[0], default=(0, None))[1]
        return pd.DataFrame() if nearest is None else nearest.copy()

    @property
    def steps(self) -> list[StepView]:
        return [StepView(self._run, step) for step in describe.ordered_steps(self._run)]

    @property
    def audit(self) -> pd.DataFrame:
        """Who did what and when, with both versions of each edit."""
        return pd.DataFrame(audit.audit_trail(self._run.journal))

    @property
    def differences(self) -> pd.DataFrame:
        """For a replay: its change and causes beside those of the run that it repeats."""
        self._require_rest()
        return findings.differences(self._run)

    @property
    def prompts(self) -> list[dict[str, Any]]:
        """All that was sent to a model."""
        sent = deepcopy(self._run.journal.select("prompt"))
        return [{key: e[key] for key in e if key not in ("event", "by")} for e in sent]

    def step(self, step: str) -> StepView:
        """A step by name or id."""
        return StepView(self._run, self._run.steps.get(step) or steering.find_step(self._run, step))

    def __getitem__(self, step: str) -> pd.DataFrame:
        if not self._run.now.chain.find(step) and step in (evidence := self._run.evidence()):
            return evidence[step].copy()
        try:
            found = self.step(step)
        except InputError:
            self._require_rest()
            raise
        if (frame := found.df) is None:
            self._require_rest()
            raise InputError(
                f"{found.name} has no result: it is {found.status}. {found.error or ''}"
            )
        return frame

    def _ipython_key_completions_(self) -> list[str]:
        return list(self._run.evidence())

    def rows(self, rank: int) -> pd.DataFrame:
        """The source rows behind a finding, in both periods."""
        self._require_rest()
        return findings.rows_behind(self._run, rank, self.sql)

    def sql(self, query: str) -> pd.DataFrame:
        """Run a read-only query on the data, or on steps' results by their names."""
        if self._run.now.goal is None:
            self._require_rest()
            raise InputError("Queries can be run once the question is understood.")
        step = Step("", "", added_lead("query", query, [], ""), (), {}, query=query)
        # A stop ends the run's own queries, not later ones.
        result, _ = executor.compute(replace(self._run, cancel=Event()), step)
        if result.cut:
            raise QueryError(
                f"The query gives more than {self._run.limits.max_rows:,} rows. "
                "Narrow it, or raise max_rows."
            )
        return result.frame

    def approve(self, rest: bool = False, *, step: str | StepView | None = None) -> Self:
        """Let the waiting plan or step run; with `rest`, all later steps too.

        With `step` (a step, or "plan"), nothing else can be approved by mistake.
        """
        return self._act(lambda: steering.approve(self._run, rest, step), on_wait=True)

    def reject(self, reason: str = "", *, step: str | StepView | None = None) -> Self:
        """Refuse the waiting step. It never runs, and the planner goes another way."""
        return self._act(lambda: steering.reject(self._run, reason, step), on_wait=True)

    def reply(self, text: str, *, to: str | None = None) -> Self:
        """Answer the waiting question with a choice or in your own words."""
        return self._act(lambda: steering.reply(self._run, text, to), on_wait=to is None)

    def edit(
        self,
        step: str | StepView,
        query: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> Self:
        """Change a step, and rerun it and what depends on it. A failed edit changes nothing."""
        return self._act(lambda: editing.edit(self._run, step, query, params))

    def edit_goal(self, **params: Any) -> Self:
        """Correct the reading of the question: `metric`, `period`, `where` and so on."""
        return self._act(lambda: steering.edit_goal(self._run, params))

    def add_step(
        self,
        query: str | Callable[..., Any],
        after: Any = None,
        *,
        name: str | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> Self:
        """Add a query of your own, on the data or on steps' results by their names.

        Or call a tool, given as the function or by name, with `params` as its arguments.
        """
        return self._act(lambda: editing.add_step(self._run, query, after, name, params))

    def drop_step(self, step: str | StepView, *, reason: str | None = None) -> Self:
        return self._act(lambda: steering.drop_step(self._run, step, reason))

    def resume(self) -> Self:
        """Go on from where the run stands."""
        return self._act(None)

    def stop(self) -> Self:
        """Cancel the running query and report what is known. Safe from any thread."""
        self._driver.stop()
        return self

    def ask(self, question: str, *, review: Review | None = None) -> Investigation:
        """A follow-up that keeps this goal, filters and review mode, and can query the results."""
        self._require_rest()
        review, run = review or self._run.review, self._run
        request = opening.Request(
            question, None, {}, review, run.workspace, sequel_model(run), run.deep
        )
        return Investigation(opening.new_run(request, run.source, run.limits, False, run)).resume()

    def replay(
        self,
        data: Any = None,
        params: Mapping[str, Any] | None = None,
        *,
        review: Review | None = None,
    ) -> Investigation:
        """The same plan and edits on new data or other periods; see `differences`."""
        self._require_rest()
        run = opening.replay_run(self._run, data, params, review or self._run.review)
        return Investigation(run).resume()

    def save_pattern(self, name: str) -> learning.Saved:
        """Keep this chain with its edits, for later questions of this kind on this metric."""
        with self._driver.lock:
            self._require_rest()
            return learning.save_pattern(self._run, name)

    def save_example(self, step: str | StepView, question: str | None = None) -> learning.Saved:
        """Keep a step's query as a good example of how to answer `question`."""
        with self._driver.lock:
            return learning.save_example(self._run, step, question)

    def decisions_code(self, variable: str = "_inv") -> str:
        """Your replies and edits as code, for a notebook that others will run."""
        return audit.decisions_code(self._run, variable)

    def export(self, path: str | PathLike[str], *, row_level: bool = True) -> Path:
        """Write a report: .html, .pdf, .md, .json, or .xlsx with a sheet for each step."""
        with self._driver.lock:
            snapshot, results = self._snapshot(), self._run.evidence()
        return export_investigation(snapshot, results, path, row_level)

    def to_dict(self) -> dict[str, Any]:
        return public_dict(self._snapshot())

    def _snapshot(self) -> Snapshot:
        return describe.snapshot(self._run)

    def __repr__(self) -> str:
        return f"<Investigation {self.id}: {self.outcome or self.status}>\n{self.answer}"

    def _repr_markdown_(self) -> str:
        return self.answer

    def _repr_html_(self) -> str:
        # A notebook may show the same run several times, and each link must stay in its own copy.
        return render_investigation(self._snapshot(), anchor=f"agl-{self.id}-{token_hex(4)}")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """The metadata is how a report knows this output for an investigation."""
        home = self._run.journal.home
        return {"text/html": self._repr_html_()}, output_metadata(self._snapshot(), home)

    def _require_rest(self) -> None:
        waiting.require_rest(self._run)

    def _act(self, decide: Callable[[], None] | None, on_wait: bool = False) -> Self:
        self._driver.act(decide, on_wait)
        return self
