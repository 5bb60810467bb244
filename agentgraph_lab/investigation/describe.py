"""A run as a snapshot."""

from functools import cache
from importlib.metadata import version
from platform import python_version

from agentgraph_lab.agents.run import Run
from agentgraph_lab.agents.voice import in_its_language
from agentgraph_lab.chain import Step, say
from agentgraph_lab.investigation.audit import audit_trail
from agentgraph_lab.investigation.entities import evidence_data
from agentgraph_lab.investigation.findings import difference_lines, finding_records
from agentgraph_lab.investigation.json_values import json_value
from agentgraph_lab.investigation.models import model_line
from agentgraph_lab.investigation.reading_line import narrowings, reading
from agentgraph_lab.investigation.step_data import step_data
from agentgraph_lab.investigation.waiting import pending
from agentgraph_lab.knowledge.queries.query_edits import tables_read
from agentgraph_lab.report.prose import paragraph
from agentgraph_lab.report.snapshot import (
    SNAPSHOT_FORMAT,
    Snapshot,
)
from agentgraph_lab.report.voice import voice


@in_its_language
def snapshot(run: Run) -> Snapshot:
    now, goal = run.now, run.now.goal
    caveats = [f.summary for f in now.findings if f.role == "caveat" and not f.prose]
    narrowed = narrowings(now.chain)
    if run.journal.failure:
        home = str(run.journal.home)
        caveats.append(say("run.not_saved", home=home, cause=run.journal.failure))
    return {
        "version": SNAPSHOT_FORMAT,
        "id": run.id,
        "revision": len(run.journal.events),
        "started": run.journal.start["at"],
        "question": run.question,
        "language": voice().language,
        "status": now.status,
        "outcome": now.outcome,
        "goal": None
        if goal is None
        else {
            "pattern": goal.pattern,
            "table": goal.table,
            "params": json_value(goal.params),
            "labels": dict(goal.labels),
        },
        "reading": reading(run, goal, narrowed) if goal else None,
        "narrowed": narrowed,
        "pending": pending(run),
        "answer": paragraph(now.answer, run.steps),
        "caveats": [paragraph([caveat], run.steps) for caveat in caveats],
        "differences": difference_lines(run),
        "findings": finding_records(run),
        "steps": [step_data(run, step) for step in ordered_steps(run)],
        "evidence": evidence_data(run),
        "sources": [
            {
                "table": name,
                "origin": table.origin,
                "rows": run.schema[name].rows if name in run.schema else None,
                "fingerprint": run.fingerprint,
            }
            for name, table in run.source.tables.items()
            if goal is None or name == goal.table or _is_read(run, name)
        ],
        "audit": audit_trail(run.journal),
        "versions": _versions(),
        "model": model_line(run),
    }


def ordered_steps(run: Run) -> list[Step]:
    return sorted(run.steps.copy().values(), key=lambda step: int(step.id[1:]))


def _is_read(run: Run, table: str) -> bool:
    return any(table.lower() in tables_read(step.query or "") for step in run.now.chain)


@cache
def _versions() -> dict[str, str]:
    packages = ("agentgraph-lab", "duckdb", "pandas", "sqlglot", "langgraph")
    return {"python": python_version(), **{name: version(name) for name in packages}}
