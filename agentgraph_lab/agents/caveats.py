"""What a reader must know: what was assumed, and where people changed the chain."""

from collections.abc import Iterator

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Finding, Sentence, Step, caveat, say
from agentgraph_lab.knowledge.query_edits import all_of, applies
from agentgraph_lab.report.prose import messages


def caveats(run: Run) -> list[Finding]:
    now, chain = run.now, run.now.chain
    notes = [*(now.goal.notes if now.goal else ()), *now.notes]
    if names := run.journal.start.get("not_kept"):
        notes.append(say("run.caveat.not_kept", steps=tuple(names)))
    found = [caveat(_label(note), note) for note in notes]
    found += [caveat(_label(note), note, step.id) for step in chain for note in _about(run, step)]
    if all(step.settled for step in chain) and now.goal:
        names = dict.fromkeys((*now.decisions.edits, *now.decisions.added))
        lost = [say("run.caveat.lost", name=name) for name in names if not chain.find(name)]
        found += [caveat(_label(note), note) for note in lost]
    return found


def _about(run: Run, step: Step) -> Iterator[Sentence]:
    named = say("run.step", step=step.id, title=step.lead.title)
    if step.edited and step.frame is not None:
        own = run.now.chain.own_filters(step)
        if own:
            yield _filtered(run, step, named, all_of(own))
        if step.partial or not own:
            yield say("run.caveat.edited", step=named)
    if step.problem and (step.status == "failed" or step.name in run.now.decisions.refused):
        ran = any(event["id"] == step.id for event in run.journal.select("result"))
        how = "withdrawn" if ran and step.status == "rejected" else step.status
        yield say(f"run.caveat.{how}", step=named, problem=step.problem)
    if step.cut:
        yield say("run.caveat.cut", step=named, rows=run.limits.max_rows)


def _filtered(run: Run, step: Step, named: Sentence, condition: str) -> Sentence:
    """Names the steps whose queries really have the filter."""
    table, own = run.context(step).table, set(run.now.chain.own_filters(step))
    reached = tuple(
        other.id
        for other in run.now.chain
        if other.frame is not None and own <= set(other.filters)
        if applies(other.query or "", condition, table, run.source.dialect)
    )
    if reached == (step.id,) and not _feeds_others(run, step):
        return say("run.caveat.filtered.alone", step=named, filter=condition)
    key = "run.caveat.filtered" + {0: ".unused", 1: ".one"}.get(len(reached), "")
    return say(key, step=named, steps=reached, filter=condition)


def _feeds_others(run: Run, step: Step) -> bool:
    return any(
        step.id in other.after and step.name not in other.lead.consults for other in run.now.chain
    )


def _label(note: Sentence) -> str:
    """The message `label.<key>`, for the longest start of the note's key that has one."""
    parts = note.key.split(".")
    keys = (".".join(["label", *parts[:length]]) for length in range(len(parts), -1, -1))
    return next(messages()[key] for key in keys if key in messages())
