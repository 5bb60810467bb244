"""The reporter turns the steps' findings into the answer, also for a stopped or partial run."""

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Finding, Sentence, say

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
    else:
        now.outcome = "inconclusive"
        now.answer.append(say("run.no_conclusion"))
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
    _gather(run)
    run.now.status, run.now.wait = "failed", None
    run.now.answer.append(say("run.failed", error=str(error)))


def _gather(run: Run) -> None:
    now = run.now
    findings = [f for step in now.chain if step.assessment for f in step.assessment.findings]
    findings += [_caveat(note) for note in (*(now.goal.notes if now.goal else ()), *now.notes)]
    findings += _steering_caveats(run)
    now.findings = sorted(findings, key=lambda finding: ROLES.index(finding.role))
    told = sorted(findings, key=lambda finding: finding.position)
    now.answer = [sentence for finding in told for sentence in finding.prose]


def _steering_caveats(run: Run) -> list[Finding]:
    """A reader must know where the chain is not the one that the rules would have run."""
    chain, decisions = run.now.chain, run.now.decisions
    caveats = []
    for step in chain:
        named = say("run.step", step=step.id, title=step.lead.title)
        inherited = {condition for parent in chain.parents(step) for condition in parent.filters}
        own = " AND ".join(condition for condition in step.filters if condition not in inherited)
        if step.edited and step.frame is not None:
            key = "run.caveat.filtered" if own else "run.caveat.edited"
            caveats.append(_caveat(say(key, step=named, filter=own), step.id))
        if step.problem and (step.status == "failed" or step.name in decisions.refused):
            key = f"run.caveat.{step.status}"
            caveats.append(_caveat(say(key, step=named, problem=step.problem), step.id))
        if step.cut:
            sentence = say("run.caveat.cut", step=named, rows=run.limits.max_rows)
            caveats.append(_caveat(sentence, step.id))
    if all(step.settled for step in chain) and run.now.goal:
        lost = [name for name in (*decisions.edits, *decisions.added) if not chain.find(name)]
        caveats += [_caveat(say("run.caveat.lost", name=name)) for name in dict.fromkeys(lost)]
    return caveats


def _caveat(sentence: Sentence, *steps: str) -> Finding:
    return Finding("caveat", "fact", {"note": sentence.key}, "note", sentence, steps)
