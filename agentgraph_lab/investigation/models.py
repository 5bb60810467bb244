"""What a run keeps of its language model, and hands on to reruns, follow-ups and replays."""

from typing import Any

import msgspec

from agentgraph_lab.agents.model import plans
from agentgraph_lab.agents.model.calls import usage
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import say
from agentgraph_lab.llm.client import Model, choose_model
from agentgraph_lab.report.prose import plain
from agentgraph_lab.store.journal import Event

TURNS = 10


def model_record(model: Model) -> dict[str, Any]:
    """Never the URL or the key: a stored run must not choose where prompts go."""
    settings = model.settings
    sets = {"private": sorted(settings.private), "without": sorted(settings.without)}
    return {"label": model.label, "sharing": settings.sharing, **sets}


def model_again(run: Run, wanted: object) -> Model | None:
    """For a stored run: the model configured now, which is told no more than the run allowed."""
    model = choose_model(wanted) if run.journal.start.get("model") else None
    return model and model.no_looser_than(run.model_settings)


def sequel_model(run: Run) -> Model | None:
    return run.model and run.model.again()


def remembered(journals: list[list[Event]]) -> dict[str, str]:
    replies = (event for events in journals for event in events if event["event"] == "model_reply")
    return {event["request"]: event["text"] for event in replies}


def conversation(after: Run | None) -> list[dict[str, Any]]:
    """The questions that a follow-up comes after. Only the last keeps its queries and answer."""
    if after is None:
        return []
    older = [{"question": turn["question"]} for turn in after.earlier]
    own = [step for step in after.now.chain if step.lead.uses is None and step.frame is not None]
    queries = {step.name: step.query for step in own if step.query}
    answer = " ".join(map(plain, after.now.answer))
    return [*older[1 - TURNS :], {"question": after.question, "queries": queries, "answer": answer}]


def replayable_reading(run: Run) -> dict[str, Any] | None:
    """What a model read and planned, with its steps as they ended up. `None` if it did neither."""
    goal, read = run.now.goal, run.now.model.reading
    steps = [plans.as_json(step) for step in run.now.chain if step.lead.by_model]
    if goal is None or not (read or steps):
        return None
    # The goal's own parameters go to the replay as `params`.
    known = {"action": "pattern", "pattern": goal.pattern, "premise": goal.premise or ""}
    said = msgspec.to_builtins(read) if read else {}
    return {**known, **said, "table": goal.table, "params": {}, "steps": steps}


def model_line(run: Run) -> str | None:
    """Where prompts went, what they could hold, and what they cost."""
    if not (began := run.journal.start.get("model")):
        return None
    calls, tokens = usage(run)
    labels = [event["model"] for event in run.journal.select("prompt")] or [began["label"]]
    sharing = run.model_settings.sharing
    line = say(
        "model.used",
        model=tuple(dict.fromkeys(labels)),
        sharing=sharing,
        calls=calls,
        tokens=tokens,
    )
    reused = sum(event["reused"] for event in run.journal.select("model_reply"))
    return plain(say("model.used.reused", used=line, reused=reused) if reused else line)
