"""The gate stands between writing a query and running it. It never approves by itself."""

from langgraph.types import interrupt

from agentgraph_lab.agents.run import Run, Wait
from agentgraph_lab.chain import Step, say
from agentgraph_lab.chain.step import digest
from agentgraph_lab.steps import STEP_TYPES


def guard(run: Run) -> str:
    now = run.now
    if now.doubt:
        question, step = now.doubt
        if run.review == "none":
            return "closed"
        _wait(run, Wait("question", question.text, step, question=question))
    _refuse(run)
    if run.review == "plan":
        plan = digest("plan", now.goal and now.goal.params)
        if not _approved(run, plan):
            _wait(run, Wait("plan", say("run.wait.plan"), approval=plan))
    ready = now.chain.ready()[: 1 if run.review == "steps" else None]
    now.batch = [step for step in ready if not _must_wait(run, step)]
    # The evaluator may have another way to offer before anyone is asked.
    unjudged = any(step.settled and step.decision is None for step in now.chain)
    if ready and not now.batch and not unjudged:
        first = ready[0]
        first.status = "waiting"
        text = say(f"run.wait.{needs_approval(run, first)}", step=first.id, title=first.lead.title)
        _wait(run, Wait("step", text, first, step_approval(first)))
    return "open"


def needs_approval(run: Run, step: Step) -> str | None:
    """The reason, as the end of a message's key."""
    if STEP_TYPES[step.lead.type].unguarded:
        return "python"
    for_server = step.lead.by_model and step.query and run.source.is_server
    if for_server and not run.query_language.stays_here(step.lead.type) and run.review != "none":
        return "server"
    return "step" if run.review == "steps" else None


def _must_wait(run: Run, step: Step) -> bool:
    reason, approval = needs_approval(run, step), step_approval(step)
    if reason == "python":
        # Nobody has seen the code that "approve the rest" would cover.
        return approval not in run.now.decisions.approved
    return reason is not None and not _approved(run, approval)


def step_approval(step: Step) -> str:
    return digest(step.name, step.query, step.params)


def _approved(run: Run, approval: str) -> bool:
    return run.now.decisions.rest_approved or approval in run.now.decisions.approved


def _wait(run: Run, wait: Wait) -> None:
    run.now.wait = wait
    interrupt({"kind": wait.kind, "step_id": wait.step.id if wait.step else None})


def _refuse(run: Run) -> None:
    """Settle the steps that a person refused, and those left with nothing to build on."""
    chain = run.now.chain
    for step in chain:
        if step.settled:
            continue
        parents = chain.parents(step)
        if refusal := run.now.decisions.refused.get(step.name):
            reason = refusal.get("reason")
            key = f"run.{refusal['event']}" + (".reason" if reason else "")
            step.status, step.problem = "rejected", say(key, by=refusal["by"], reason=reason or "")
        elif run.review == "none" and _must_wait(run, step):
            step.status, step.problem = "rejected", say("run.python_refused")
        elif parents and all(parent.settled and parent.frame is None for parent in parents):
            step.status, step.problem = "rejected", say("run.orphan", steps=step.after)
