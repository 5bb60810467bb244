"""The coordinator grounds the question in the data, and gives a goal or a question back."""

from dataclasses import replace

import msgspec

from agentgraph_lab.agents.model import reading as model
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.chain.goal import COMPOSED
from agentgraph_lab.errors import InputError, ModelError
from agentgraph_lab.knowledge.profiling.shortlist import shortlisted
from agentgraph_lab.knowledge.questions import READERS
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.llm.shapes import Reading
from agentgraph_lab.patterns import read_question
from agentgraph_lab.sources.notes import notes_for

# With a claim this sure, a pattern is worth a question to the user when the model has failed.
APPLIES = 0.5


def ground(run: Run) -> str:
    _look_at_data(run)
    reading = read(run, run.params)
    if isinstance(reading, Question):
        run.now.doubt = (reading, None)
        return "declined" if reading.key == model.DECLINED else "human_intervene"
    recorded = run.journal.select("goal")
    if not recorded or recorded[-1]["params"] != reading.params:
        run.journal.record("goal", table=reading.table, params=reading.params)
    run.now.goal = reading
    run.changed()
    return "goal"


def read(run: Run, params: dict[str, object]) -> Goal | Question:
    """How the question reads with these parameters. Records only what a model says."""
    start = run.journal.start
    previous = Goal(**start["previous"]) if start.get("previous") else None
    asked = Asked(
        run.question,
        run.schema,
        pattern=start["pattern"] or "",
        domain=run.domain,
        params=params,
        replies=run.now.decisions.replies,
        query=run.look_up,
        find_graph=run.graph,
        has_tables=run.source.has_tables,
        previous=None if previous and previous.pattern == COMPOSED else previous,
    )
    if replayed := start.get("reading"):
        reading = model.goal_of(run, asked, msgspec.convert(replayed, Reading))
    else:
        reading = _with_model(run, asked) if run.consults_model else read_question(asked)
    return reading if isinstance(reading, Question) else _with_notes(run, reading)


def _with_model(run: Run, asked: Asked) -> Goal | Question:
    try:
        draft: Goal | Question | None = read_question(asked)
    except InputError:
        # With no `params` to blame, the rules have met a question that is beyond them.
        if asked.params.keys() - {"now"}:
            raise
        draft = None
    try:
        return model.read(run, asked, draft if isinstance(draft, Goal) else None)
    except ModelError as error:
        if draft is None or not run.uses("chain"):
            raise
        if isinstance(draft, Goal):
            run.journal.record("model_set_aside", error=str(error))
            return draft
        if max(reader.claim(asked) for reader in READERS.values()) < APPLIES:
            raise
        # The model is not set aside yet, so that resuming tries it again.
        return replace(
            draft, text=say("model.set_aside.asks", error=str(error), question=draft.text)
        )


def _with_notes(run: Run, reading: Goal) -> Goal:
    sql = " ".join(str(value) for value in (*reading.params.values(), *reading.plan))
    assumed = [
        say("run.verbatim", text=note)
        for note in notes_for(run.source.tables, reading.table, sql, run.question)
    ]
    return replace(reading, notes=(*reading.notes, *assumed))


def _look_at_data(run: Run) -> None:
    """Profile it unless it is unchanged, and note when it has changed since the run began."""
    fingerprint = run.source.fingerprint
    if fingerprint != run.fingerprint:
        words = " ".join([*run.questions, *map(str, run.params.values())])
        only = shortlisted(run.source, run.domain, words)
        run.source, run.schema = understand(run.source, run.domain, only)
        run.fingerprint = fingerprint
    if len(run.schema) < len(run.source.tables):
        run.now.notes.append(say("run.shortlist", tables=tuple(run.schema)))
    if run.journal.select("start", "data_changed")[-1]["fingerprint"] != fingerprint:
        run.journal.record("data_changed", fingerprint=fingerprint)
    # A busy server moves on between a run's start and its first step.
    is_first_look = run.source.is_server and not run.journal.select("result")
    if fingerprint != run.journal.start["fingerprint"] and not is_first_look:
        run.now.notes.append(say("run.data_changed"))
