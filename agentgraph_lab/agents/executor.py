"""The executor writes each step's query and, once the gate is open, runs it."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from agentgraph_lab.agents.model import repair
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Step, say
from agentgraph_lab.chain.step import digest
from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge.queries.query_edits import checked_filter, keeps_rows
from agentgraph_lab.sources.base import Result
from agentgraph_lab.steps import STEP_TYPES
from agentgraph_lab.store.journal import Event

CONCURRENT_STEPS = 4


def write(run: Run) -> str:
    decisions = run.now.decisions
    for step in run.now.chain:
        if step.status == "pending" and step.query is None:
            # A step that is left out must not hand its filters down.
            edit = None if step.name in decisions.refused else decisions.edits.get(step.name)
            try:
                write_step(run, step, edit)
            except InputError as error:
                # A replayed edit can name a column that the new data lacks.
                run.now.notes.append(say("run.edit_unusable", step=step.id, error=str(error)))
                write_step(run, step, None)
            if repair.is_unedited(step) and step.name not in decisions.refused:
                repair.validate(run, step)
    run.changed()
    return "written"


def write_step(run: Run, step: Step, edit: Event | None) -> None:
    """Set the step's parameters, filters and query, with a person's edit on top."""
    context = run.context(step)
    step_type = STEP_TYPES[step.lead.type]
    step.params = {**step.lead.params, **(edit["params"] if edit else {})}
    filters = run.now.chain.inherited_filters(step)
    if step.params.get("where"):
        filters.append(checked_filter(step.params["where"], context.table))
    step.filters = tuple(dict.fromkeys(filters))
    step.query = step.proposed_query = step_type.write(context, run.source)
    step.edited = bool(edit and edit["params"])
    step.partial = any(
        not _extends(value, step.lead.params.get(key))
        for key, value in step.params.items()
        if key not in ("where", "exclude")
    )
    if not edit or edit["query"] is None:
        return
    matches = edit["proposed"] == step.proposed_query
    if not matches and not edit["only_filters"]:
        run.now.notes.append(say("run.edit_unmatched", step=step.id))
        return
    # An edit that only added filters can move with its step to new periods or new leads.
    added = [checked_filter(condition, context.table) for condition in edit["filters"]]
    step.filters = tuple(dict.fromkeys([*step.filters, *added]))
    step.query = edit["query"] if matches else step_type.write(context, run.source)
    step.edited = True
    if not edit["only_filters"]:
        step.partial |= not keeps_rows(
            edit["proposed"], edit["query"], context.table, run.source.dialect
        )


def _extends(value: object, proposed: object) -> bool:
    if isinstance(value, list) and isinstance(proposed, list):
        return all(item in value for item in proposed)
    return value == proposed


def execute(run: Run) -> str:
    """Run the batch's steps side by side. A recorded result is taken instead of run."""
    pool = ThreadPoolExecutor(CONCURRENT_STEPS, thread_name_prefix="agentgraph-step")
    running: dict[Future[tuple[Result, float]], Step] = {}
    try:
        for step in run.now.batch:
            if not (step.settled or recall(run, step) or _failed_before(run, step)):
                step.status = "running"
                running[pool.submit(compute, run, step)] = step
        while running:
            run.changed()
            finished: set[Future[tuple[Result, float]]] = set()
            while not finished:
                run.check_cancel()
                finished, _ = wait(running, timeout=0.1, return_when=FIRST_COMPLETED)
            for future in finished:
                step = running.pop(future)
                try:
                    keep(run, step, *future.result())
                except QueryError as error:
                    step.fail(str(error))
                    if repair.is_unedited(step):
                        run.journal.record("failure", key=result_key(run, step), error=str(error))
    finally:
        # After a stop, a statistic that cannot be interrupted must not hold up the report.
        pool.shutdown(wait=not running, cancel_futures=True)
    unedited = [step for step in run.now.batch if repair.is_unedited(step)]
    rewritten = [step for step in unedited if repair.after_running(run, step)]
    return "repaired" if any(not step.settled for step in rewritten) else "executed"


def _failed_before(run: Run, step: Step) -> bool:
    """A query that was repaired is not run again on each pass, only to fail again."""
    failures = run.journal.select("failure") if repair.is_unedited(step) else []
    for event in failures:
        if event["key"] == result_key(run, step):
            step.fail(event["error"])
    return step.status == "failed"


def compute(run: Run, step: Step) -> tuple[Result, float]:
    began = time.perf_counter()
    result = STEP_TYPES[step.lead.type].run(run.context(step), run.resources())
    return result, time.perf_counter() - began


def keep(run: Run, step: Step, result: Result, seconds: float) -> None:
    run.journal.keep_result(
        result_key(run, step),
        result.frame,
        step=step.name,
        id=step.id,
        query=step.query,
        cut=result.cut,
        seconds=seconds,
    )
    recall(run, step)


def recall(run: Run, step: Step) -> bool:
    key = result_key(run, step)
    found = run.journal.find_result(key)
    if found:
        step.frame, event = found
        step.result_key, step.cut, step.seconds = key, event["cut"], event["seconds"]
        step.status = "done"
    return found is not None


def result_key(run: Run, step: Step) -> str:
    """What a result depends on: its effective query, the results it reads, and the data."""
    context = run.context(step)
    read = [run.now.chain.find(name) for name in STEP_TYPES[step.lead.type].reads(context)]
    work: object = step.query or [step.lead.uses, step.params, context.goal.params]
    if STEP_TYPES[step.lead.type].computes:
        work = [step.query, step.lead.uses, step.params, context.goal.params]
    inputs = [earlier.result_key for earlier in read if earlier]
    return digest(work, inputs, run.fingerprint, run.limits.max_rows)
