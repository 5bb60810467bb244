"""Editing and adding steps. Each is tried first, so one that fails leaves the run as it was."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agentgraph_lab.agents import evaluator, executor
from agentgraph_lab.agents.approvals import needs_approval, step_approval
from agentgraph_lab.agents.planner import lead_added
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Step
from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.investigation import repeats
from agentgraph_lab.investigation.json_values import storable
from agentgraph_lab.investigation.steering import find_step
from agentgraph_lab.knowledge.graph.entities import ids_of
from agentgraph_lab.knowledge.queries.carried_filters import require_same_rows
from agentgraph_lab.knowledge.queries.query_edits import (
    added_filters,
    goal_part_changed,
    output_columns,
    tables_read,
)
from agentgraph_lab.rules import STEP_NAMES, pattern_rows
from agentgraph_lab.steps import STEP_TYPES
from agentgraph_lab.steps.tool import find_tool, references

QUERY_FIELDS = ("query", "proposed", "filters", "only_filters")
# What an edit would change, and how to change that for all steps.
GOAL_PARTS = {
    "metric": ("what is measured", "edit_goal(metric=...)"),
    "period": ("the dates", "edit_goal(period=..., baseline=...)"),
    "where": ("a filter that it was given", "edit_goal(where=...), or edit the step that set it"),
}


def edit(run: Run, reference: object, query: str | None, params: Mapping[str, Any] | None) -> None:
    step = find_step(run, reference)
    if query is None and params is None:
        raise InputError("Give the edit a `query`, `params`, or both.")
    if query is not None and step.query is None:
        kind = "tool" if step.lead.type == "Tool" else "statistic"
        raise InputError(f"{step.name} is a {kind} and has no query. Edit its `params`.")
    earlier = run.now.decisions.edits.get(step.name, {})
    changes = {**earlier.get("params", {}), **storable(params or {})}
    allowed = STEP_TYPES[step.lead.type].parameters(step.lead.uses)
    changes = {key: value for key, value in changes.items() if value != step.lead.params.get(key)}
    if unknown := [key for key in changes if key not in allowed]:
        takes = f"It takes: {', '.join(allowed)}." if allowed else "It takes none."
        raise InputError(f"{step.name} has no parameter {unknown[0]!r}. {takes}")
    for key, value in changes.items():
        usual = step.lead.params.get(key)
        # A node may be given by its name in place of its label and id.
        is_node = isinstance(usual, dict) and usual.keys() == {"label", "id"}
        is_free = usual is None or is_node or (usual == [] and isinstance(value, list))
        if not is_free and _shape(value) not in (_shape(usual), "empty"):
            raise InputError(f"`{key}` must be a {_shape(usual)}, as it is now, not {value!r}.")
    if "exclude" in changes and (graph := run.graph()):
        changes["exclude"] = ids_of(changes["exclude"], graph, run.look_up)
    event: dict[str, Any] = {"step": step.name, "params": changes, "query": None}
    trial = replace(step)
    try:
        executor.write_step(run, trial, event)
        proposed = trial.proposed_query or ""
        if query is None:
            if earlier.get("query") and earlier["only_filters"]:
                event |= {key: earlier[key] for key in QUERY_FIELDS}
        elif repeated := repeats.edit(run, step, proposed, _text(query)):
            event |= {key: repeated[key] for key in QUERY_FIELDS}
        elif _text(query) != proposed:
            table = run.context(step).table
            filters, only = added_filters(proposed, _text(query), table, run.source.dialect)
            event |= {"query": _text(query), "proposed": proposed}
            event |= {"filters": filters, "only_filters": only and step.lead.uses is not None}
        executor.write_step(run, trial, event)
        # A model's own query may be one that only runs once it is repaired.
        if trial.edited or not trial.lead.by_model:
            _try_out(run, trial)
        if query is not None and event.get("filters") and run.source.is_server:
            _check_filters(run, trial)
    except (QueryError, InputError) as error:
        run.journal.record("edit_failed", step=step.name, query=query, error=str(error))
        raise
    unchanged = (trial.query, trial.params) == (step.query, step.params)
    if not unchanged or step.name in run.now.decisions.refused:
        run.journal.record("edit", before=step.query, **event)
    _approve(run, trial)


def add_step(
    run: Run,
    query: object,
    after: object,
    name: str | None,
    params: Mapping[str, Any] | None,
) -> None:
    if run.now.goal is None:
        raise InputError("Steps can be added once the question is understood.")
    chain, added = run.now.chain, run.now.decisions.added
    own_tables = {table.lower() for table in run.schema}
    if params is None and not callable(query):
        work: dict[str, Any] = {"query": _text(query)}
        reads = [read for read in tables_read(work["query"]) if read not in own_tables]
    elif callable(query) or str(query).isidentifier():
        work = {"query": None, "tool": find_tool(query).name, "params": storable(params or {})}
        for wanted in references(work["params"]).values():
            wanted["step"] = find_step(run, wanted["step"]).name
        reads = [wanted["step"] for wanted in references(work["params"]).values()]
    else:
        raise InputError("Only a tool takes `params`. Give either a query, or a tool.")
    given = after if isinstance(after, Sequence) and not isinstance(after, str) else [after]
    parents = [find_step(run, parent) for parent in given if parent is not None]
    parents += [step for read in reads if (step := chain.find(read))]
    names = list(dict.fromkeys(parent.name for parent in parents))
    if _is_there(run, work, name):
        return
    taken = {*added, *STEP_NAMES, *own_tables, *(step.name for step in chain)}
    stem = re.sub("[^a-z0-9_]", "_", work.get("tool", "added").lower())
    free = (n for n in (stem, *(f"{stem}_{n}" for n in range(1, 1000))) if n not in taken)
    name = name or next(n for n in free if n != "added")
    if not re.fullmatch(r"(?!s\d+$)[a-z_][a-z0-9_]*", name):
        raise InputError(f"{name!r} cannot name a step. Use lower-case letters, digits and _.")
    if name in taken:
        raise InputError(f"The name {name!r} is taken. Choose another, or edit that step.")
    if len(chain) >= run.limits.max_steps:
        raise InputError(f"The chain has its limit of {run.limits.max_steps} steps (max_steps).")
    event = {"step": name, "after": names, **work}
    lead = lead_added(event | {"by": ""})
    ids = tuple(dict.fromkeys(parent.id for parent in parents))
    trial = Step("new", "", lead, ids, dict(lead.params), query=work["query"])
    _try_out(run, trial)
    run.journal.record("add", **event)
    _approve(run, trial)


def _is_there(run: Run, work: dict[str, Any], name: str | None) -> bool:
    """Whether an earlier call, or a pattern saved after one, has added the same."""
    for known, event in run.now.decisions.added.items():
        if name in (None, known) and all(event.get(key) == work[key] for key in work):
            return True
    return any(
        (step.query, step.lead.uses) == (work["query"], work.get("tool"))
        and step.params == work.get("params", step.params)
        for step in run.now.chain
        if name in (None, step.name)
    )


def _approve(run: Run, trial: Step) -> None:
    """Whoever wrote a step has seen it."""
    approval = step_approval(trial)
    if needs_approval(run, trial) and approval not in run.now.decisions.approved:
        run.record_approval("approve", approval=approval, step=trial.name)


def _shape(value: object) -> str:
    if isinstance(value, list):
        return f"list of {_shape(value[0])}s" if value else "empty"
    names = {dict: "dict", str: "string", int: "number", float: "number"}
    return names.get(type(value), type(value).__name__)


def _text(query: object) -> str:
    if not isinstance(query, str) or not query.strip():
        raise InputError("The query must be SQL or Cypher text, and not empty.")
    return query.strip()


def _check_filters(run: Run, trial: Step) -> None:
    proposed, table = trial.proposed_query or "", run.context(trial).table
    require_same_rows(proposed, trial.query or "", table, run.source, run.look_up)


def _try_out(run: Run, trial: Step) -> None:
    """Run the step and have it assessed, where what it reads is there. Its result is kept."""
    context = run.context(trial)
    read = [run.now.chain.find(name) for name in STEP_TYPES[trial.lead.type].reads(context)]
    if not all(step.settled for step in read if step):
        _require_goal(run, trial)
        return
    if not executor.recall(run, trial):
        executor.keep(run, trial, *executor.compute(run, trial))
    assert trial.frame is not None
    if trial.lead.rule in (None, pattern_rows.RULE):
        return
    step_type = STEP_TYPES[trial.lead.type]
    proposed = "" if step_type.computes else trial.proposed_query or ""
    needed = output_columns(proposed, run.source.dialect)
    if missing := [column for column in needed if column not in trial.frame.columns]:
        raise QueryError(
            f"Later steps need the column {', '.join(missing)} in the result of {trial.name}. "
            "Keep it, or use add_step() for a query of another shape."
        )
    _require_goal(run, trial)
    if trial.edited and (trial.cut or not (trial.usable or step_type.may_find_nothing)):
        size = f"more than {run.limits.max_rows:,} rows" if trial.cut else "no rows"
        raise QueryError(
            f"As edited, {trial.name} gives {size}, so nothing can build on it. "
            "Change the edit, or use drop_step() to go on without the step."
        )
    if all(step.settled for step in context.ancestors.values()):
        evaluator.assess(run, trial)


def _require_goal(run: Run, trial: Step) -> None:
    """A rule reads its step's result as the goal's metric, in the goal's periods and rows."""
    if trial.lead.rule is None or not trial.query or not trial.proposed_query:
        return
    goal = run.context(trial).goal
    if part := goal_part_changed(trial.proposed_query, trial.query, goal, run.source.dialect):
        what, remedy = GOAL_PARTS[part]
        raise InputError(
            f"This edit changes {what} in {trial.name} alone, so its figures would disagree with "
            f"the other steps. Correct the reading with {remedy}. For a query of your own, "
            "use add_step()."
        )
