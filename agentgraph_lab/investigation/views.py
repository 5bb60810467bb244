"""What users see of a step and of a wait. Nothing done to these changes the run."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from threading import Event
from typing import TYPE_CHECKING, Any

import pandas as pd

from agentgraph_lab.agents import executor
from agentgraph_lab.agents.run import Run
from agentgraph_lab.agents.voice import voice_of
from agentgraph_lab.chain import Decision, Sentence, Step, StepStatus
from agentgraph_lab.investigation.plain_tables import relations
from agentgraph_lab.investigation.step_data import chart_data
from agentgraph_lab.report.prose import plain
from agentgraph_lab.report.voice import speaking
from agentgraph_lab.steps import STEP_TYPES
from agentgraph_lab.steps.python_code import PICTURE

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class GoalView:
    """The question as understood. `params` can be passed back; `labels` words them for a reader."""

    pattern: str
    table: str
    params: dict[str, Any]
    labels: dict[str, str]


@dataclass(frozen=True)
class Pending:
    """What a run waits for. `kind` is "plan", "step" or "question"."""

    kind: str
    step_id: str | None
    text: str
    choices: list[str]


@dataclass(frozen=True)
class AssessmentView:
    """The evaluator's judgement of a result. `leads` are the names of the steps it proposed."""

    non_empty: bool
    proximity: float
    sufficient: bool
    plausible: bool
    reason: str
    leads: list[str]


class StepView:
    """One step, as it stood when it was taken from the investigation."""

    def __init__(self, run: Run, step: Step) -> None:
        self._run, self._step = run, replace(step)
        self.id = step.id
        self.name = step.name
        self.type = step.lead.type
        self._voice = voice_of(run)
        self.title = self._worded(step.lead.title)
        self.status: StepStatus = step.status
        self.after = list(step.after)
        self.query = step.query
        self.params = deepcopy(step.params)
        self.decision: Decision | None = step.decision
        self.seconds = step.seconds
        self.cut = step.cut
        self.error = self._worded(step.problem) if step.problem else None
        self.repair_log = [asdict(attempt) for attempt in step.repair_log]

    def _worded(self, sentence: Sentence) -> str:
        with speaking(self._voice):
            return plain(sentence)

    @property
    def df(self) -> pd.DataFrame | None:
        """A copy of the result, or `None` if the step has not run."""
        return None if self._step.frame is None else self._step.frame.copy()

    @property
    def assessment(self) -> AssessmentView | None:
        judged = self._step.assessment
        if judged is None:
            return None
        return AssessmentView(
            bool(judged.non_empty),
            float(judged.proximity),
            bool(judged.sufficient),
            bool(judged.plausible),
            self._worded(judged.reason),
            [lead.name for lead in judged.leads],
        )

    @property
    def figure(self) -> Figure | None:
        """The step's chart as a matplotlib figure, if it has one."""
        from agentgraph_lab.report.charts import chart_figure
        from agentgraph_lab.report.pictures import picture_figure

        if self._step.frame is not None and PICTURE in self._step.frame.attrs:
            return picture_figure(self._step.frame.attrs[PICTURE])
        chart = self._step.assessment.chart if self._step.assessment else None
        with speaking(self._voice):
            return chart_figure(chart_data(chart)) if chart else None

    def run(self, **params: Any) -> pd.DataFrame:
        """Compute the step again, with other parameters if given. The investigation stays as is."""
        trial = replace(self._step)
        if params:
            executor.write_step(self._run, trial, {"params": trial.params | params, "query": None})
        return executor.compute(replace(self._run, cancel=Event()), trial)[0].frame

    def code(self, variable: str = "_inv") -> str:
        """Python that gives this step's DataFrame."""
        context = self._run.context(self._step)
        return STEP_TYPES[self.type].code(context, variable, relations(self._run.source))

    def __repr__(self) -> str:
        return f"<Step {self.id} {self.name}: {self.title} ({self.status})>"
