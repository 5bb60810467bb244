"""The reporter turns the steps' findings into the answer, also for a stopped or partial run."""

from agentgraph_lab.agents.caveats import caveats
from agentgraph_lab.agents.model.rewording import reword
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import caveat, say
from agentgraph_lab.errors import ConnectionLost

ROLES = ("observation", "cause", "candidate", "caveat")


def report(run: Run) -> str:
    now = run.now
    _gather(run)
    outcomes = [s.assessment.outcome for s in now.chain if s.assessment and s.assessment.outcome]
    failed = any(step.status == "failed" for step in now.chain)
    now.status = "failed" if failed and not outcomes else "done"
    if now.doubt:
        question = now.doubt[0]
        now.outcome = question.outcome
        now.answer.append(question.text)
        if question.choices:
            now.answer.append(say("run.choices", choices=" · ".join(question.choices)))
    elif outcomes:
        now.outcome = outcomes[-1]
        reword(run)
    else:
        now.outcome = "inconclusive"
        now.answer.append(say("run.no_conclusion"))
    if now.model.error and run.consults_model:
        now.findings.append(
            caveat("model failed", say("model.stopped_helping", error=now.model.error))
        )
    return "reported"


def report_stopped(run: Run) -> None:
    now = run.now
    for step in now.chain:
        if step.status in ("running", "waiting"):
            step.status = "pending"
    now.status, now.wait, now.outcome = "stopped", None, None
    _gather(run)
    now.answer.insert(0, say("run.stopped" if now.answer else "run.stopped.early"))


def report_failure(run: Run, error: Exception) -> None:
    for step in run.now.chain:
        if step.status == "running":
            step.status = "pending"
    _gather(run)
    run.now.status, run.now.wait = "failed", None
    run.now.answer.append(say("run.failed", error=str(error)))
    if isinstance(error, ConnectionLost):
        run.now.answer.append(say("graph.resume"))


def _gather(run: Run) -> None:
    now = run.now
    findings = [f for step in now.chain if step.assessment for f in step.assessment.findings]
    findings += caveats(run)
    now.findings = sorted(findings, key=lambda finding: ROLES.index(finding.role))
    told = sorted(findings, key=lambda finding: finding.position)
    now.answer = [sentence for finding in told for sentence in finding.prose]
