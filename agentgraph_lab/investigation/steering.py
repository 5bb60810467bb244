"""A person's actions. Each checks itself and records a decision; the next pass applies it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rapidfuzz import process

from agentgraph_lab.agents import coordinator, evaluator, executor
from agentgraph_lab.agents.gate import step_approval
from agentgraph_lab.agents.planner import added_lead
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Question, Step
from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.investigation.opening import storable
from agentgraph_lab.knowledge.query_edits import added_filters, output_columns, tables_read
from agentgraph_lab.report.prose import plain
from agentgraph_lab.rules import STEP_NAMES
from agentgraph_lab.steps import STEP_TYPES


def find_step(run: Run, reference: object) -> Step:
    """A step of the present chain, by id, by name, or as a member of `steps`."""
    key = str(getattr(reference, "id", reference))
    if step := run.now.chain.find(key):
        return step
    if key in run.steps:
        raise InputError(f"Step {key} is superseded: it is no longer part of the chain.")
    names = [step.name for step in run.now.chain]
    near = process.extractOne(key, names, score_cutoff=70)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise InputError(
        f"There is no step {key!r}.{hint} The steps are: {', '.join(names) or 'none'}."
    )


def approve(run: Run, rest: bool) -> None:
    wait = run.now.wait
    if wait is None:
        # A notebook's approve() must still run when Run All has taken the approval over.
        return
    if wait.approval is None:
        raise InputError(f"This run waits for a reply, not an approval: {plain(wait.text)}")
    step = wait.step.name if wait.step else "plan"
    run.journal.record("approve_rest" if rest else "approve", approval=wait.approval, step=step)


def reject(run: Run, reason: str) -> None:
    wait = run.now.wait
    if _repeats(run, "reject", "reason", reason):
        return
    if wait is None or wait.step is None:
        raise InputError(
            "No step waits for approval. Use drop_step() to leave a step out, or stop() to end."
        )
    run.journal.record("reject", step=wait.step.name, reason=str(reason))


def reply(run: Run, text: object, to: str | None) -> None:
    question = run.now.wait.question if run.now.wait else None
    text = str(text).strip()
    if not text:
        raise InputError("The reply is empty.")
    if question and to in (None, question.key):
        if to or text in question.choices or not _repeats(run, "reply", "text", text):
            asked = plain(question.text)
            details = {"key": question.key, "lasting": question.lasting, "asked": asked}
            run.journal.record("reply", text=text, **details)
    elif to:
        if run.now.decisions.replies.get(to) != text:
            run.journal.record("reply", key=to, text=text, lasting=False)
    elif text not in run.now.decisions.replies.values():
        raise InputError(
            "This run is not waiting for a reply. To be asked again, run it with --fresh "
            "(fresh=True); to correct the reading, use edit_goal()."
        )


def _repeats(run: Run, kind: str, field: str, value: str) -> bool:
    """Whether a cell is repeating, under Run All, a decision that the run has taken over."""
    taken = [e for e in run.journal.select(kind) if e.get("carried_from") and e[field] == value]
    repeated = [e for e in run.journal.select("repeated") if e["of"] == [kind, value]]
    if len(taken) <= len(repeated):
        return False
    run.journal.record("repeated", of=[kind, value])
    return True


def edit_goal(run: Run, params: Mapping[str, Any]) -> None:
    changes = storable(params)
    if not changes:
        raise InputError("Say what to change, such as edit_goal(period='2024-03').")
    reading = coordinator.read(run, run.params | changes)
    if isinstance(reading, Question) and reading.outcome == "unanswerable" and run.now.goal:
        choices = f" Try: {' · '.join(reading.choices)}." if reading.choices else ""
        raise InputError(plain(reading.text) + choices)
    run.journal.record("edit_goal", params=changes)


def drop_step(run: Run, reference: object, reason: str | None) -> None:
    # A step that is yet to be proposed can be dropped by name, before it has a chance to run.
    ahead = isinstance(reference, str) and reference in STEP_NAMES
    name = str(reference) if ahead else find_step(run, reference).name
    if name not in run.now.decisions.refused:
        run.journal.record("reject" if reason else "drop", step=name, reason=reason)


def edit(run: Run, reference: object, query: str | None, params: Mapping[str, Any] | None) -> None:
    """Try the edit first, so that one that fails leaves the run as it was."""
    step = find_step(run, reference)
    if query is None and params is None:
        raise InputError("Give the edit a `query`, `params`, or both.")
    if query is not None and step.query is None:
        raise InputError(f"{step.name} is a statistic and has no query. Edit its `params`.")
    earlier = run.now.decisions.edits.get(step.name, {})
    changes = {**earlier.get("params", {}), **storable(params or {})}
    allowed = STEP_TYPES[step.lead.type].parameters(step.lead.uses)
    changes = {key: value for key, value in changes.items() if value != step.lead.params.get(key)}
    if unknown := [key for key in changes if key not in allowed]:
        takes = f"It takes: {', '.join(allowed)}." if allowed else "It takes none."
        raise InputError(f"{step.name} has no parameter {unknown[0]!r}. {takes}")
    for key, value in changes.items():
        proposed = step.lead.params.get(key)
        if proposed is not None and _shape(value) not in (_shape(proposed), "empty"):
            raise InputError(f"`{key}` must be a {_shape(proposed)}, as it is now, not {value!r}.")
    event: dict[str, Any] = {"step": step.name, "params": changes, "query": None}
    trial = replace(step)
    try:
        executor.write_step(run, trial, event)
        if query is not None and _text(query) != trial.proposed_query:
            proposed, table = trial.proposed_query or "", run.context(step).table
            filters, only = added_filters(proposed, _text(query), table, run.source.dialect)
            event |= {"query": _text(query), "proposed": proposed}
            event |= {"filters": filters, "only_filters": only and step.lead.uses is not None}
        elif query is None and earlier.get("query") and earlier["only_filters"]:
            event |= {key: earlier[key] for key in ("query", "proposed", "filters", "only_filters")}
        executor.write_step(run, trial, event)
        _try_out(run, trial)
    except (QueryError, InputError) as error:
        run.journal.record("edit_failed", step=step.name, query=query, error=str(error))
        raise
    unchanged = (trial.query, trial.params) == (step.query, step.params)
    if not unchanged or step.name in run.now.decisions.refused:
        run.journal.record("edit", before=step.query, **event)
    if run.review == "steps":
        run.journal.record("approve", approval=step_approval(trial), step=step.name)


def add_step(run: Run, query: str, after: object, name: str | None) -> None:
    if run.now.goal is None:
        raise InputError("Steps can be added once the question is understood.")
    query, chain, added = _text(query), run.now.chain, run.now.decisions.added
    given = after if isinstance(after, Sequence) and not isinstance(after, str) else [after]
    parents = [find_step(run, parent) for parent in given if parent is not None]
    own_tables = {table.lower() for table in run.schema}
    parents += [
        s for read in tables_read(query) if read not in own_tables if (s := chain.find(read))
    ]
    names = list(dict.fromkeys(parent.name for parent in parents))
    for known, event in added.items():
        now = chain.find(known)
        if name in (None, known) and query in (event["query"], now and now.query):
            return
    name = name or next(f"added_{n}" for n in range(1, 1000) if f"added_{n}" not in added)
    if not re.fullmatch(r"(?!s\d+$)[a-z_][a-z0-9_]*", name):
        raise InputError(f"{name!r} cannot name a step. Use lower-case letters, digits and _.")
    if name in (*added, *STEP_NAMES, *own_tables):
        raise InputError(f"The name {name!r} is taken. Choose another, or edit that step.")
    if len(chain) >= run.limits.max_steps:
        raise InputError(f"The chain has its limit of {run.limits.max_steps} steps (max_steps).")
    lead = added_lead(name, query, names, "")
    ids = tuple(dict.fromkeys(parent.id for parent in parents))
    trial = Step("new", "", lead, ids, dict(lead.params), query=query)
    _try_out(run, trial)
    run.journal.record("add", step=name, query=query, after=names)
    if run.review == "steps":
        run.journal.record("approve", approval=step_approval(trial), step=name)


def _shape(value: object) -> str:
    if isinstance(value, list):
        return f"list of {_shape(value[0])}s" if value else "empty"
    names = {dict: "dict", str: "string", int: "number", float: "number"}
    return names.get(type(value), type(value).__name__)


def _text(query: object) -> str:
    if not isinstance(query, str) or not query.strip():
        raise InputError("The query must be SQL text, and not empty.")
    return query.strip()


def _try_out(run: Run, trial: Step) -> None:
    """Run the step and have it assessed, where what it reads is there. Its result is kept."""
    context = run.context(trial)
    read = [run.now.chain.find(name) for name in STEP_TYPES[trial.lead.type].reads(context)]
    if not all(step.settled for step in read if step):
        return
    if not executor.recall(run, trial):
        executor.keep(run, trial, *executor.compute(run, trial))
    assert trial.frame is not None
    if trial.lead.rule is None:
        return
    needed = output_columns(trial.proposed_query or "", run.source.dialect)
    if missing := [column for column in needed if column not in trial.frame.columns]:
        raise QueryError(
            f"Later steps need the column {', '.join(missing)} in the result of {trial.name}. "
            "Keep it, or use add_step() for a query of another shape."
        )
    if all(step.settled for step in context.ancestors.values()):
        evaluator.assess(run, trial)
