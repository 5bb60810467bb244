"""Which steps need a person's approval, and whether they have it."""

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Step
from agentgraph_lab.chain.step import digest
from agentgraph_lab.steps import STEP_TYPES


def needs_approval(run: Run, step: Step) -> str | None:
    """The reason, as the end of a message's key."""
    if STEP_TYPES[step.lead.type].unguarded:
        return "python"
    for_server = step.lead.by_model and step.query and run.source.is_server
    if for_server and not run.query_language.stays_here(step.lead.type) and run.review != "none":
        return "server"
    return "step" if run.review == "steps" else None


def must_wait(run: Run, step: Step) -> bool:
    reason, approval = needs_approval(run, step), step_approval(step)
    if reason == "python":
        # Nobody has seen the code that "approve the rest" would cover.
        return approval not in run.now.decisions.approved
    return reason is not None and not is_approved(run, approval)


def step_approval(step: Step) -> str:
    return digest(step.name, step.query, step.params)


def is_approved(run: Run, approval: str) -> bool:
    return run.now.decisions.rest_approved or approval in run.now.decisions.approved
