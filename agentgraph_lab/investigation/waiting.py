"""What a run waits for."""

from agentgraph_lab.agents.run import Run
from agentgraph_lab.agents.voice import in_its_language
from agentgraph_lab.chain import say
from agentgraph_lab.errors import Waiting
from agentgraph_lab.investigation import repeats
from agentgraph_lab.report.prose import localised, plain
from agentgraph_lab.report.snapshot import (
    PendingData,
)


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
