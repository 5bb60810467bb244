"""The gate stands between writing a query and running it. It never approves by itself."""

from langgraph.types import interrupt

from agentgraph_lab.agents.approvals import is_approved, must_wait, needs_approval, step_approval
from agentgraph_lab.agents.run import Run, Wait
from agentgraph_lab.chain import say
from agentgraph_lab.chain.step import digest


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
        if not is_approved(run, plan):
            _wait(run, Wait("plan", say("run.wait.plan"), approval=plan))
    ready = now.chain.ready()[: 1 if run.review == "steps" else None]
    now.batch = [step for step in ready if not must_wait(run, step)]
    # The evaluator may have another way to offer before anyone is asked.
    unjudged = any(step.settled and step.decision is None for step in now.chain)
    if ready and not now.batch and not unjudged:
        first = ready[0]
        first.status = "waiting"
        text = say(f"run.wait.{needs_approval(run, first)}", step=first.id, title=first.lead.title)
        _wait(run, Wait("step", text, first, step_approval(first)))
    return "open"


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
        elif run.review == "none" and must_wait(run, step):
            step.status, step.problem = "rejected", say("run.python_refused")
        elif parents and all(parent.settled and parent.frame is None for parent in parents):
            step.status, step.problem = "rejected", say("run.orphan", steps=step.after)
