"""Keeping what a run has taught: its chain as a pattern, and a query as an example."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from agentgraph_lab.agents.pattern_edits import by_people
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Goal, Step
from agentgraph_lab.chain.goal import COMPOSED
from agentgraph_lab.chain.pattern import Pattern, PatternEdit, PatternStep
from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation.library import Library
from agentgraph_lab.investigation.steering import find_step
from agentgraph_lab.knowledge.domain import Example
from agentgraph_lab.knowledge.queries.query_edits import all_of, tables_read
from agentgraph_lab.patterns.generalising import Generaliser
from agentgraph_lab.patterns.library import built_in
from agentgraph_lab.patterns.one_query import one_query
from agentgraph_lab.report.prose import plain
from agentgraph_lab.store.journal import Event

# What a later question says for itself.
WHEN = ("period", "baseline", "now")


@dataclass(frozen=True)
class Saved:
    """`notes` tell of what will not move with a later question's period."""

    _kind: str
    name: str
    path: Path
    version: int | None = None
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        version = f", version {self.version}," if self.version else ""
        saved = f"Saved the {self._kind} {self.name!r}{version} in {self.path}."
        return " ".join([saved, *self.notes])


def save_pattern(run: Run, name: str) -> Saved:
    goal = run.now.goal
    if goal is None or run.now.status != "done":
        raise InputError(f"Only a finished run can be saved, and this one is {run.now.status}.")
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w -]{0,79}", name):
        raise InputError(f"{name!r} cannot name a pattern. Use letters, digits, spaces, - and _.")
    if one_query(goal.pattern):
        raise InputError("This run is one query, so it is no pattern. Keep it with save_example.")
    if name in built_in():
        raise InputError(f"{name!r} is a built-in pattern. Choose another name.")
    library = Library(run.workspace, run.source.identity)
    pattern = _pattern(run, goal, name)
    if kept := next((known for known in library.domain().patterns if known.name == name), None):
        if kept.defaults.get("metric") != pattern.defaults.get("metric") and name != goal.pattern:
            raise InputError(f"The pattern {name!r} is for another metric. Choose another name.")
        pattern = replace(pattern, version=kept.version)
        # Running the same cell again makes no new version.
        pattern = pattern if pattern == kept else replace(pattern, version=kept.version + 1)
    return Saved("pattern", name, library.keep_pattern(pattern), pattern.version, pattern.notes)


def _pattern(run: Run, goal: Goal, name: str) -> Pattern:
    """The run's own pattern with this run's changes on top, or else an extension of a built-in."""
    extends = None if goal.pattern == COMPOSED else goal.pattern
    begun = Pattern(name, "", extends=extends, dialect=run.source.dialect)
    base = next((own for own in run.domain.patterns if own.name == goal.pattern), begun)
    decisions, general = by_people(run.now.decisions), Generaliser(goal)
    steps = {step.name: step for step in base.steps}
    edits = {edit.step: edit for edit in base.edits}
    for step in run.now.chain:
        added, edit = decisions.added.get(step.name), decisions.edits.get(step.name)
        if step.name in decisions.refused:
            if added or step.lead.by_model:
                steps.pop(step.name, None)
            else:
                edits[step.name] = PatternEdit(step.name, drop=True)
        elif step.lead.by_model:
            if step.frame is not None and not _reads_inherited(run, step):
                words = {"title": plain(step.lead.title), "why": plain(step.lead.why)}
                steps[step.name] = replace(_step(run, step, general), **words)
        elif added and not _reads_inherited(run, step):
            steps[step.name] = _step(run, step, general)
        elif edit:
            edits.pop(step.name, None)
            if step.edited:
                edits[step.name] = _edit(edit, step, general)
    # A step may be dropped by name before any rule has proposed it.
    models = {step.name for step in run.now.chain if step.lead.by_model}
    for unseen in decisions.refused.keys() - decisions.added.keys() - edits.keys() - models:
        edits[unseen] = PatternEdit(unseen, drop=True)
    gone = {added for added in (*decisions.added, *models) if added not in steps}
    for own in list(steps.values()):
        if gone & set(own.after):
            gone.add(steps.pop(own.name).name)
    question = run.question if base.name != name or not base.trigger else base.trigger
    notes = [f"{text} is kept as written, whatever the period." for text in general.fixed]
    replies = {
        event["key"]: event["text"]
        for event in run.journal.select("reply")
        if event["lasting"] or event["key"].startswith("column:")
    }
    return replace(
        base,
        name=name,
        trigger=question,
        table=goal.table,
        defaults=base.defaults | _defaults(run, goal),
        steps=tuple(steps.values()),
        edits=tuple(edits[step] for step in sorted(edits)),
        replies=base.replies | replies,
        notes=tuple(dict.fromkeys((*base.notes, *notes))),
        version=1,
    )


def _defaults(run: Run, goal: Goal) -> dict[str, Any]:
    """The metric, and what was set by hand. What the question said is the next one's to say."""
    by_hand = {*run.journal.start["params"], *run.now.decisions.goal_params}
    if run.journal.start.get("replay_of"):
        # A replay is given the whole goal, so what was set by hand cannot be told.
        by_hand = set(run.now.decisions.goal_params)
    keys = [key for key in goal.params if key == "metric" or key in by_hand - set(WHEN)]
    defaults = {key: goal.params[key] for key in keys}
    for named in run.schema[goal.table].metrics.values():
        if named.sql == defaults.get("metric"):
            defaults["metric"] = named.name
    return defaults


def _reads_inherited(run: Run, step: Step) -> bool:
    """Results of the run that this one follows up will not be there next time."""
    read = set(tables_read(step.query or "")) - {name.lower() for name in run.schema}
    return not all(run.now.chain.find(name) for name in read)


def _step(run: Run, step: Step, general: Generaliser) -> PatternStep:
    after = tuple(parent.name for parent in run.now.chain.parents(step))
    if step.query is None or step.lead.uses:
        params = general.params(step.params)
        return PatternStep(
            step.name, step.lead.type, uses=step.lead.uses, params=params, after=after
        )
    if step.lead.type in ("Python", "CypherQuery"):
        return PatternStep(step.name, step.lead.type, params={"query": step.query}, after=after)
    # Ids differ from run to run, and names do not.
    names = {s.id: s.name for s in run.now.chain if s.id in tables_read(step.query)}
    query = re.sub(r"'[^']*'|\b[sS]\d+\b", lambda m: names.get(m[0].lower(), m[0]), step.query)
    return PatternStep(step.name, params={"query": general.sql(query)}, after=after)


def _edit(edit: Event, step: Step, general: Generaliser) -> PatternEdit:
    params = dict(edit["params"])
    if edit["query"] and edit["filters"]:
        params["where"] = all_of([*filter(None, [params.get("where")]), *edit["filters"]])
    if not edit["query"] or edit["only_filters"] or step.query != edit["query"]:
        return PatternEdit(step.name, general.params(params))
    queries = {key: general.sql(edit[key]) for key in ("query", "proposed")}
    return PatternEdit(step.name, general.params(edit["params"]), False, **queries)


def stands_alone(run: Run, step: Step) -> bool:
    """Whether it has a query that ran, and that reads the data and nothing else."""
    if step.lead.type in ("CypherQuery", "GraphAlgorithm"):
        # An algorithm's query gives only its input.
        return step.frame is not None and step.lead.type == "CypherQuery"
    read = set(tables_read(step.query or ""))
    return step.frame is not None and bool(read) and read <= {name.lower() for name in run.schema}


def save_example(run: Run, reference: object, question: str | None) -> Saved:
    step = find_step(run, reference)
    if step.query is None or step.frame is None:
        raise InputError(f"{step.name} has no query that has run, so it cannot be an example.")
    if not stands_alone(run, step):
        raise InputError(f"An example must read the data alone, and {step.name} does not.")
    if question is not None and not (isinstance(question, str) and question.strip()):
        raise InputError("`question` must be the text of what the query answers.")
    queries = [other for other in run.now.chain if other.query]
    # One query of several answers only its own part of the question.
    whole = run.question if len(queries) == 1 else f"{run.question} ({plain(step.lead.title)})"
    goal = run.now.goal
    pattern = goal.pattern if goal and not one_query(goal.pattern) else None
    example = Example((question or whole).strip(), step.query, pattern)
    path = Library(run.workspace, run.source.identity).keep_example(example)
    return Saved("example", example.question, path)
