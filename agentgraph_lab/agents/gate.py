"""The gate stands between writing a query and running it. It never approves by itself."""

from langgraph.types import interrupt

from agentgraph_lab.agents.run import Run, Wait
from agentgraph_lab.chain import Step, say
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
        if not _approved(run, plan):
            _wait(run, Wait("plan", say("run.wait.plan"), approval=plan))
    ready = now.chain.ready()
    if run.review == "steps" and ready:
        first, approval = ready[0], step_approval(ready[0])
        unjudged = any(step.settled and step.decision is None for step in now.chain)
        if _approved(run, approval):
            ready = [first]
        elif unjudged:
            # The evaluator may have another way to offer before anyone is asked.
            ready = []
        else:
            first.status = "waiting"
            text = say("run.wait.step", step=first.id, title=first.lead.title)
            _wait(run, Wait("step", text, first, approval))
    now.batch = ready
    return "open"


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
        elif parents and all(parent.settled and parent.frame is None for parent in parents):
            step.status, step.problem = "rejected", say("run.orphan", steps=step.after)
