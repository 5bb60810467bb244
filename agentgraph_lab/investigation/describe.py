"""A run as a snapshot."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from platform import python_version
from textwrap import shorten

from agentgraph_lab.agents.run import Run
from agentgraph_lab.agents.voice import in_its_language
from agentgraph_lab.chain import Chart, Goal, Step, say
from agentgraph_lab.errors import Waiting
from agentgraph_lab.investigation import repeats
from agentgraph_lab.investigation.audit import audit_trail
from agentgraph_lab.investigation.entities import evidence_data
from agentgraph_lab.investigation.findings import difference_lines, finding_records, json_value
from agentgraph_lab.investigation.models import model_line
from agentgraph_lab.investigation.narrowing import narrowings
from agentgraph_lab.knowledge.query_edits import tables_read
from agentgraph_lab.knowledge.reading.params import KEYS
from agentgraph_lab.report.answer import narrowing_words
from agentgraph_lab.report.prose import finite, localised, messages, paragraph, plain
from agentgraph_lab.report.snapshot import (
    SNAPSHOT_FORMAT,
    ChartData,
    Narrowing,
    PendingData,
    Preview,
    Snapshot,
    StepData,
)
from agentgraph_lab.report.voice import voice
from agentgraph_lab.steps.python_code import PICTURE

PREVIEW_ROWS = 12
CAPTIONED_ROWS = 25
PREVIEW_COLUMNS = 30
PREVIEW_TEXT = 120


@in_its_language
def snapshot(run: Run) -> Snapshot:
    now, goal = run.now, run.now.goal
    caveats = [f.summary for f in now.findings if f.role == "caveat" and not f.prose]
    narrowed = narrowings(now.chain)
    if run.journal.failure:
        home = str(run.journal.folder.parent.parent)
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


def reading(run: Run, goal: Goal, narrowed: Sequence[Narrowing]) -> str:
    """The question as understood, and as edits have narrowed it, on one line."""
    labels = goal.labels
    if "understood" in labels:
        return plain(say("run.reading.understood", **labels))
    changed = {step.id: changes for step in run.now.chain if (changes := _graph_edits(step))}
    # The edit is spelt out, so there is no need to warn that it may have left something out.
    narrowed = [
        edit for edit in narrowed if edit["reach"] != "unknown" or edit["step"] not in changed
    ]
    # On a graph database, the goal's table is only the commonest type of edge.
    keys = ["metric" if "metric" in labels else "table" if run.source.has_tables else "server"]
    # A pattern's own parameter is shown when it has a message.
    keys += [key for key in labels if key not in KEYS and f"run.reading.{key}" in messages()]
    if "baseline" in labels:
        keys.append("periods")
    else:
        keys += [key for key in ("period", "expected") if key in labels]
    keys += [key for key in ("time", "dimensions") if key in labels]
    is_whole = not (narrowed or changed or goal.params.get("exclude"))
    keys += ["where"] if "where" in labels else ["all_rows"] * is_whole
    parts = [say(f"run.reading.{key}", table=goal.table, **labels) for key in keys]
    parts += [say("run.reading.edited", step=step, changes=text) for step, text in changed.items()]
    return " · ".join([*map(plain, parts), *map(narrowing_words, narrowed)])


def _graph_edits(step: Step) -> str:
    """The parameters that were changed on a graph's step, which the goal's labels do not know."""
    on_graph = step.lead.type in ("GraphAlgorithm", "PatternMatch")
    if not (on_graph and step.edited and step.query == step.proposed_query):
        return ""
    changes = {
        k: v for k, v in step.params.items() if k != "where" and v != step.lead.params.get(k)
    }
    texts = {k: ", ".join(map(str, v)) if isinstance(v, list) else v for k, v in changes.items()}
    return "; ".join(
        f"{key} = {shorten(str(text), PREVIEW_TEXT, placeholder='…')}"
        for key, text in texts.items()
    )


def _is_read(run: Run, table: str) -> bool:
    return any(table.lower() in tables_read(step.query or "") for step in run.now.chain)


@in_its_language
def pending(run: Run) -> PendingData | None:
    wait = run.now.wait
    if wait is None or run.now.status != "waiting":
        return None
    text = wait.text
    if wait.approval and repeats.expected(run, "approve"):
        text = say("run.wait.repeating", wait=text, step=wait.step.id if wait.step else "plan")
    return {
        "kind": wait.kind,
        "step_id": wait.step.id if wait.step else None,
        "text": plain(text),
        "choices": [localised(c, "choice") for c in wait.question.choices] if wait.question else [],
    }


def require_rest(run: Run) -> None:
    if waiting := pending(run):
        how = "reply(text)" if waiting["kind"] == "question" else "approve()"
        choices = f" Choices: {' · '.join(waiting['choices'])}." if waiting["choices"] else ""
        raise Waiting(f"This run is waiting. {waiting['text']}{choices} Use its buttons or {how}.")


def step_data(run: Run, step: Step) -> StepData:
    judged = step.assessment
    verdict = step.problem or (judged.reason if judged else None)
    return {
        "id": step.id,
        "name": step.name,
        "type": step.lead.type,
        "title": plain(step.lead.title),
        "why": plain(step.lead.why),
        "status": step.status,
        "after": list(step.after),
        "query": step.query,
        "proposed_query": step.proposed_query if step.edited else None,
        "params": json_value(step.params),
        "edited": step.edited,
        "seconds": step.seconds,
        "decision": step.decision,
        "verdict": paragraph([verdict], run.steps) if verdict else [],
        "assessment": None
        if judged is None
        else {
            "non_empty": bool(judged.non_empty),
            "proximity": float(judged.proximity),
            "sufficient": bool(judged.sufficient),
            "plausible": bool(judged.plausible),
        },
        "repair_log": [asdict(attempt) for attempt in step.repair_log],
        "picture": None if step.frame is None else step.frame.attrs.get(PICTURE),
        "shown": bool(judged and judged.shown),
        "caption": plain(judged.caption) if judged and judged.caption else None,
        "preview": _preview(run, step),
        "chart": chart_data(judged.chart) if judged and judged.chart else None,
    }


def chart_data(chart: Chart) -> ChartData:
    return {
        "kind": chart.kind,
        "title": plain(chart.title),
        "labels": [plain(label) for label in chart.labels],
        "values": [finite(value) for value in chart.values],
        "style": chart.style,
        "groups": list(chart.groups),
        "marked": [int(point) for point in chart.marked],
        "legend": {key: plain(name) for key, name in chart.legend.items()},
        "prominence": chart.prominence,
        "language": voice().language,
        "ranges": [[finite(end) for end in ends] for ends in chart.ranges],
        "fitted": [[finite(value) for value in stretch] for stretch in chart.fitted],
        "left_out": [int(point) for point in chart.left_out],
        "lines": {
            localised(name): [finite(v) for v in values] for name, values in chart.lines.items()
        },
    }


def _preview(run: Run, step: Step) -> Preview | None:
    if step.frame is None:
        return None

    def shown(value: object) -> object:
        cell = json_value(value)
        text = str(cell)
        return f"{text[:PREVIEW_TEXT]}…" if len(text) > PREVIEW_TEXT else cell

    rows = CAPTIONED_ROWS if step.assessment and step.assessment.caption else PREVIEW_ROWS
    # A live view takes a snapshot whenever a step starts or ends.
    key, memo = ("preview", step.id, step.result_key, rows), run.now.memo
    if key not in memo:
        head = step.frame.iloc[:rows, :PREVIEW_COLUMNS]
        memo[key] = [[shown(value) for value in row] for row in head.itertuples(index=False)]
    return {
        "columns": [str(column) for column in step.frame.columns[:PREVIEW_COLUMNS]],
        "rows": [list(row) for row in memo[key]],
        "total": len(step.frame),
        "width": step.frame.shape[1],
        "cut": step.cut,
        # What a person wrote may return anything.
        "row_level": step.lead.row_level or step.lead.uses is None or step.edited,
    }


@cache
def _versions() -> dict[str, str]:
    packages = ("agentgraph-lab", "duckdb", "pandas", "sqlglot", "langgraph")
    return {"python": python_version(), **{name: version(name) for name in packages}}
