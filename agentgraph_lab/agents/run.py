"""The working state of one run, which the agents share.

It is the context of the LangGraph graph, whose own state holds only the route.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Literal

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Chain, Finding, Goal, Lead, Outcome, Question, Sentence, Step
from agentgraph_lab.errors import Cancelled
from agentgraph_lab.knowledge.briefing.query_languages import QueryLanguage, query_language_of
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph import Graph, find_graph, query_text
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.llm.client import Model
from agentgraph_lab.llm.settings import ModelSettings
from agentgraph_lab.llm.shapes import Reading
from agentgraph_lab.settings import Limits, Review
from agentgraph_lab.sources.base import Source
from agentgraph_lab.steps import Context, Resources
from agentgraph_lab.store.decisions import Decisions, fold
from agentgraph_lab.store.journal import Journal

Status = Literal["running", "waiting", "done", "stopped", "failed"]


@dataclass(frozen=True)
class Wait:
    """What the gate waits for: an approval by its hash, or the reply to a question."""

    kind: Literal["plan", "step", "question"]
    text: Sentence
    step: Step | None = None
    approval: str | None = None
    question: Question | None = None

    @property
    def key(self) -> str | None:
        return self.question.key if self.question else self.approval


@dataclass
class ModelProgress:
    """A model's part in one pass. `thinking` is its reasoning while a call is under way."""

    reading: Reading | None = None
    # How the question reads without it.
    draft: Goal | None = None
    thinking: str | None = None
    # Why it cannot be consulted for the rest of the pass.
    error: str | None = None
    rounds: int = 0
    reviewed: set[str] = field(default_factory=set)
    # By step id: the defects of a query that it stood by.
    doubted: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Progress:
    """All that one pass from the start has worked out. The next pass begins with a new one."""

    decisions: Decisions = field(default_factory=Decisions)
    goal: Goal | None = None
    chain: Chain = field(default_factory=Chain)
    leads: list[Lead] = field(default_factory=list)
    # The pattern's own leads, some of which may wait for a step that a rule proposes.
    opening: list[Lead] = field(default_factory=list)
    # The step whose assessment proposed a lead, by the lead's name.
    proposers: dict[str, Step] = field(default_factory=dict)
    batch: list[Step] = field(default_factory=list)
    doubt: tuple[Question, Step | None] | None = None
    wait: Wait | None = None
    notes: list[Sentence] = field(default_factory=list)
    memo: dict[Hashable, Any] = field(default_factory=dict)
    model: ModelProgress = field(default_factory=ModelProgress)
    status: Status = "running"
    outcome: Outcome | None = None
    findings: list[Finding] = field(default_factory=list)
    answer: list[Sentence] = field(default_factory=list)


@dataclass
class Run:
    journal: Journal
    source: Source
    limits: Limits
    # The results of the investigation that this one follows up.
    inherited: dict[str, pd.DataFrame] = field(default_factory=dict)
    workspace: Workspace | None = None
    # What the workspace said when the run was opened.
    domain: Domain = field(default_factory=Domain)
    schema: Schema = field(default_factory=dict)
    fingerprint: str = ""
    graphs: dict[str, Graph | None] = field(default_factory=dict)
    now: Progress = field(default_factory=Progress)
    # Every step that the run has had, by id.
    steps: dict[str, Step] = field(default_factory=dict)
    cancel: Event = field(default_factory=Event)
    listeners: list[Callable[[], None]] = field(default_factory=list)
    # Whether somebody watches it live, so that a model's reasoning is worth streaming.
    watched: bool = False
    model: Model | None = None
    # What the model replied in other runs on this data, by request.
    remembered: dict[str, str] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return str(self.journal.start["id"])

    @property
    def question(self) -> str:
        return str(self.journal.start["question"])

    @property
    def review(self) -> Review:
        review: Review = self.journal.start["review"]
        return review

    @property
    def params(self) -> dict[str, Any]:
        return {**self.journal.start["params"], **self.now.decisions.goal_params}

    @property
    def earlier(self) -> list[dict[str, Any]]:
        """The turns that a follow-up comes after, oldest first."""
        return self.journal.start.get("earlier") or []

    @property
    def questions(self) -> list[str]:
        """A follow-up may name nothing but what has changed, so the earlier ones count too."""
        return [*(turn["question"] for turn in self.earlier), self.question]

    @property
    def deep(self) -> bool:
        return bool(self.journal.start.get("deep"))

    @property
    def consults_model(self) -> bool:
        """Recorded replies count, so this holds even where the model is no longer configured."""
        return bool(self.journal.start.get("model")) and not self.journal.select("model_set_aside")

    @property
    def model_settings(self) -> ModelSettings:
        """With no model at hand, those that the run began with, which decide its course."""
        if self.model:
            return self.model.settings
        began = self.journal.start.get("model") or {}
        private, without = (frozenset(began.get(key, ())) for key in ("private", "without"))
        return ModelSettings(
            sharing=began.get("sharing", "samples"), private=private, without=without
        )

    @property
    def query_language(self) -> QueryLanguage:
        return query_language_of(self.source)

    def uses(self, part: str) -> bool:
        """False for a part of the method that a benchmark has switched off."""
        return part not in self.model_settings.without

    def look_up(self, query: exp.Expr | str) -> pd.DataFrame:
        """A small query of our own that is no step."""
        sql = query_text(query, self.source)
        return self.source.run(sql, seconds=self.limits.query_seconds, cancel=self.cancel).frame

    def graph(self) -> Graph | None:
        """Found when first needed, and again when the data has changed."""
        if self.fingerprint not in self.graphs:
            found = find_graph(self.source, self.schema, self.domain, self.look_up)
            self.graphs = {self.fingerprint: found}
        return self.graphs[self.fingerprint]

    def recorded_decisions(self) -> Decisions:
        return fold(self.journal.events, self.source.plain.place)

    def record_approval(self, kind: str, **details: Any) -> None:
        self.journal.record(kind, place=self.source.plain.place, **details)

    def begin(self) -> None:
        self.model = self.model and self.model.again()
        self.now = Progress(decisions=self.recorded_decisions())
        self.changed()

    def changed(self) -> None:
        for listener in list(self.listeners):
            listener()

    def check_cancel(self) -> None:
        if self.cancel.is_set():
            raise Cancelled("The run was stopped.")

    def context(self, step: Step) -> Context:
        assert self.now.goal is not None
        ancestors = self.now.chain.ancestors(step)
        return Context(
            self.now.goal, self.schema, step, ancestors, self.now.memo, self.domain, self.graph
        )

    def inherited_evidence(self) -> dict[str, pd.DataFrame]:
        return {f"previous_{name}": df for name, df in self.inherited.items()} | self.inherited

    def evidence(self) -> dict[str, pd.DataFrame]:
        """Results by the names that a query can use. This run's own hide inherited ones."""
        frames = self.inherited_evidence()
        for step in self.now.chain:
            if step.frame is not None:
                frames[step.name] = frames[step.id] = step.frame
        return frames

    def resources(self) -> Resources:
        return Resources(self.source, self.limits, self.cancel, self.evidence())
