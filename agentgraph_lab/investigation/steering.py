"""A person's actions. Each checks itself and records a decision; the next pass applies it."""

from collections.abc import Mapping, Sequence
from typing import Any

from rapidfuzz import process

from agentgraph_lab.agents import coordinator
from agentgraph_lab.agents.run import Run
from agentgraph_lab.agents.voice import in_its_language
from agentgraph_lab.chain import Question, Step
from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation import repeats
from agentgraph_lab.investigation.json_values import storable
from agentgraph_lab.report.prose import localised, plain
from agentgraph_lab.rules import STEP_NAMES


def find_step(run: Run, reference: object) -> Step:
    """A step of the present chain, by id, by name, or as a member of `steps`."""
    key = str(getattr(reference, "id", reference))
    if step := run.now.chain.find(key):
        return step
    if key in run.steps:
        raise InputError(f"Step {key} is superseded: it is no longer part of the chain.")
    names = [step.name for step in run.now.chain]
    near = process.extractOne(key, names, score_cutoff=70)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise InputError(
        f"There is no step {key!r}.{hint} The steps are: {', '.join(names) or 'none'}."
    )


def approve(run: Run, rest: bool, named: object) -> None:
    wait, unnamed = run.now.wait, named is None
    if (unnamed and not rest and repeats.call(run, "approve")) or wait is None:
        return
    if not unnamed and not _waits(run, named):
        if named == "plan" or find_step(run, named).settled:
            return
        raise InputError(f"That step does not wait for approval. {plain(wait.text)}")
    if wait.approval is None:
        raise InputError(f"This run waits for a reply, not an approval: {plain(wait.text)}")
    step = wait.step.name if wait.step else "plan"
    kind = "approve_rest" if rest else "approve"
    run.record_approval(kind, approval=wait.approval, step=step, unnamed=unnamed)


def reject(run: Run, reason: str, named: object) -> None:
    wait, unnamed = run.now.wait, named is None
    if unnamed and repeats.call(run, "reject", str(reason)):
        return
    if not unnamed and find_step(run, named).name in run.now.decisions.refused:
        return
    if wait is None or wait.step is None or not (unnamed or _waits(run, named)):
        which = "No step waits" if unnamed else "That step does not wait"
        raise InputError(
            f"{which} for approval. Use drop_step() to leave a step out, or stop() to end."
        )
    run.journal.record("reject", step=wait.step.name, reason=str(reason), unnamed=unnamed)


def _waits(run: Run, named: object) -> bool:
    wait = run.now.wait
    if wait is None or named == "plan":
        return wait is not None and wait.kind == "plan"
    return find_step(run, named) is wait.step


@in_its_language
def reply(run: Run, text: object, to: str | None) -> None:
    question = run.now.wait.question if run.now.wait else None
    text = str(text).strip()
    if not text:
        raise InputError("The reply is empty.")
    if question and to in (None, question.key):
        text = _as_offered(text, question.choices)
        if to or text in question.choices or not repeats.call(run, "reply", text):
            asked = plain(question.text)
            details = {"key": question.key, "lasting": question.lasting, "asked": asked}
            run.journal.record("reply", text=text, **details)
    elif to:
        if run.now.decisions.replies.get(to) != text:
            run.journal.record("reply", key=to, text=text, lasting=False)
    elif _as_offered(text, given := list(run.now.decisions.replies.values())) not in given:
        raise InputError(
            "This run is not waiting for a reply. To be asked again, run it with --fresh "
            "(fresh=True); to correct the reading, use edit_goal()."
        )


def _as_offered(text: str, choices: Sequence[str]) -> str:
    """A choice that was shown in another language is recorded as the reader knows it."""
    return next((choice for choice in choices if localised(choice, "choice") == text), text)


@in_its_language
def edit_goal(run: Run, params: Mapping[str, Any]) -> None:
    changes = storable(params)
    if not changes:
        raise InputError("Say what to change, such as edit_goal(period='2024-03').")
    reading = coordinator.read(run, run.params | changes)
    if isinstance(reading, Question) and reading.outcome == "unanswerable" and run.now.goal:
        choices = f" Try: {' · '.join(reading.choices)}." if reading.choices else ""
        raise InputError(plain(reading.text) + choices)
    run.journal.record("edit_goal", params=changes)


def drop_step(run: Run, reference: object, reason: str | None) -> None:
    # A step that is yet to be proposed can be dropped by name, before it has a chance to run.
    ahead = isinstance(reference, str) and reference in STEP_NAMES
    name = str(reference) if ahead else find_step(run, reference).name
    if name not in run.now.decisions.refused:
        run.journal.record("reject" if reason else "drop", step=name, reason=reason)
