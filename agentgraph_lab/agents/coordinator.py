"""The coordinator grounds the question in the data, and gives a goal or a question back."""

from dataclasses import replace

import pandas as pd
from sqlglot import exp

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.patterns import read_question


def ground(run: Run) -> str:
    _notice_changed_data(run)
    reading = read(run, run.params)
    if isinstance(reading, Question):
        run.now.doubt = (reading, None)
        return "human_intervene"
    recorded = run.journal.select("goal")
    if not recorded or recorded[-1]["params"] != reading.params:
        run.journal.record("goal", table=reading.table, params=reading.params)
    run.now.goal = reading
    run.changed()
    return "goal"


def read(run: Run, params: dict[str, object]) -> Goal | Question:
    """How the question reads with these parameters. Records nothing."""

    def query(tree: exp.Expression) -> pd.DataFrame:
        sql = run.source.render(tree)
        return run.source.run(sql, seconds=run.limits.query_seconds, cancel=run.cancel).frame

    start = run.journal.start
    asked = Asked(
        run.question,
        run.schema,
        pattern=start["pattern"] or "",
        domain=run.domain,
        params=params,
        replies=run.now.decisions.replies,
        query=query,
        previous=Goal(**start["previous"]) if start.get("previous") else None,
    )
    reading = read_question(asked)
    if isinstance(reading, Question):
        return reading
    sql = " ".join(str(value) for value in reading.params.values())
    table = run.source.tables[reading.table]
    # Of what was assumed in reading the data, only notes on columns in use concern the answer.
    idle = [name for name in table.columns if name not in sql]
    used = [name for name in table.columns if name in sql]
    assumed = [
        say("run.verbatim", text=note)
        for note in table.notes
        if any(name in note for name in used) or not any(name in note for name in idle)
    ]
    return replace(reading, notes=(*reading.notes, *assumed))


def _notice_changed_data(run: Run) -> None:
    fingerprint = run.source.fingerprint
    if fingerprint != run.fingerprint:
        run.source, run.schema = understand(run.source, run.domain)
        run.fingerprint = fingerprint
    if run.journal.select("start", "data_changed")[-1]["fingerprint"] != fingerprint:
        run.journal.record("data_changed", fingerprint=fingerprint)
    if fingerprint != run.journal.start["fingerprint"]:
        run.now.notes.append(say("run.data_changed"))
