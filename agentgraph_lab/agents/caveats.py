"""What a reader must know: what was assumed, and where people changed the chain."""

from collections import defaultdict
from collections.abc import Iterator

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Finding, Sentence, Step, caveat, say
from agentgraph_lab.knowledge.joins.notes import join_notes, joins_in
from agentgraph_lab.knowledge.queries.query_edits import all_of, applies
from agentgraph_lab.report.prose import messages


def caveats(run: Run) -> list[Finding]:
    now, chain = run.now, run.now.chain
    notes = [*(now.goal.notes if now.goal else ()), *now.notes]
    if names := run.journal.start.get("not_kept"):
        notes.append(say("run.caveat.not_kept", steps=tuple(names)))
    notes += _about_joins(run)
    if now.goal:
        notes += [
            say("model.set_aside", error=e["error"]) for e in run.journal.select("model_set_aside")
        ]
    found = [caveat(_label(note), note) for note in notes]
    found += [caveat(_label(note), note, step.id) for step in chain for note in _about(run, step)]
    if all(step.settled for step in chain) and now.goal:
        opening = [lead.name for lead in now.opening if lead.uses is None or lead.type == "Tool"]
        names = dict.fromkeys((*now.decisions.edits, *now.decisions.added, *opening))
        lost = [say("run.caveat.lost", name=name) for name in names if not chain.find(name)]
        found += [caveat(_label(note), note) for note in lost]
    return found


def _about_joins(run: Run) -> Iterator[Sentence]:
    queries: dict[str, list[str]] = defaultdict(list)
    for step in run.now.chain:
        name = step.lead.table or (run.now.goal.table if run.now.goal else "")
        if step.lead.uses and step.query and step.frame is not None and name in run.schema:
            queries[name].append(step.query)
    hops = {
        hop.join: hop
        for name, texts in queries.items()
        for hop in joins_in(texts, run.source.dialect, run.schema[name])
    }
    return join_notes(list(hops.values()))


def _multiplied(run: Run, step: Step) -> tuple[Sentence, ...]:
    """In SQL that no template wrote."""
    told = step.lead.uses or run.now.model.doubted.get(step.id)
    if step.frame is None or not step.query or (told and not step.edited):
        return ()
    found = run.query_language.multiplied(step.query, run.schema)
    proposed = step.proposed_query if step.lead.uses else None
    meant = run.query_language.multiplied(proposed, run.schema) if found and proposed else []
    return tuple(item.sentence for item in found if item not in meant)


def _about(run: Run, step: Step) -> Iterator[Sentence]:
    named = say("run.step", step=step.id, title=step.lead.title)
    if step.edited and step.frame is not None:
        own = run.now.chain.own_filters(step)
        if own:
            yield _filtered(run, step, named, all_of(own))
        if step.partial or not own:
            yield say("run.caveat.edited", step=named)
    refused = step.name in run.now.decisions.refused or step.lead.by_model
    if step.problem and (step.status == "failed" or refused):
        ran = any(event["id"] == step.id for event in run.journal.select("result"))
        how = "withdrawn" if ran and step.status == "rejected" else step.status
        yield say(f"run.caveat.{how}", step=named, problem=step.problem)
    if what := _multiplied(run, step):
        yield say("joins.fan_out", step=named, what=what)
    for problem in run.now.model.doubted.get(step.id, ()):
        yield say("model.doubted", step=named, problem=problem)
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
    has_company = any(other.query for other in run.now.chain if other is not step)
    if reached == (step.id,) and has_company and not _feeds_others(run, step):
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
