"""A pattern's steps and edits for one goal."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import sqlglot
from sqlglot.errors import SqlglotError

from agentgraph_lab.chain import Goal, Lead, Sentence, say
from agentgraph_lab.chain.pattern import Pattern, PatternEdit, PatternStep
from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge.queries.query_edits import tables_read
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.patterns import filling
from agentgraph_lab.patterns.conflicts import without_conflicts
from agentgraph_lab.patterns.one_query import AS_WRITTEN
from agentgraph_lab.patterns.spelling import SERVER_DIALECTS, writer
from agentgraph_lab.rules.pattern_rows import RULE
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.cypher_text import masked, split_params, with_params
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps.tool import references

_MESSAGE_KEY = re.compile(r"[a-z_]+(\.[a-z_0-9]+)+")


@dataclass
class Opening:
    """A lead may come after a step that a rule is yet to propose, and then waits for it."""

    leads: list[Lead] = field(default_factory=list)
    edits: list[PatternEdit] = field(default_factory=list)
    notes: list[Sentence] = field(default_factory=list)


def opening(pattern: Pattern, goal: Goal, source: Source) -> Opening:
    made = Opening()
    left_out: set[str] = set()
    for step in pattern.steps:
        try:
            if all(name in goal.params for name in step.needs):
                made.leads.append(_lead(step, pattern, goal, source, left_out))
                made.notes += _unfiltered(step, made.leads[-1], goal)
                continue
        except filling.Unset as unset:
            made.notes.append(say("pattern.step_unset", step=step.name, name=unset.parameter))
        left_out.add(step.name)
    for edit in pattern.edits:
        try:
            kept = without_conflicts(_edit(edit, goal, writer(pattern, goal, source)), goal)
            if kept.params or kept.drop or kept.query or not edit.params:
                made.edits.append(kept)
        except filling.Unset as unset:
            made.notes.append(say("pattern.edit_unset", step=edit.step, name=unset.parameter))
    if not any(lead.rule for lead in made.leads):
        # With no rule to conclude, the steps that nothing builds on are the answer.
        built_on = {name for lead in made.leads for name in lead.after}
        made.leads = [x if x.name in built_on else replace(x, rule=RULE) for x in made.leads]
    return made


def _lead(
    step: PatternStep, pattern: Pattern, goal: Goal, source: Source, left_out: set[str]
) -> Lead:
    params = {} if step.type == "CypherQuery" else filling.filled_params(step.params, goal)
    after = list(step.after)
    if step.type == "Tool":
        after += [wanted["step"] for wanted in references(params).values()]
    elif step.type == "CypherQuery":
        params = step.params | {"query": _bound(str(step.params.get("query")), goal)}
    elif step.uses is None and isinstance(query := params.get("query"), str):
        earlier = [other.name for other in pattern.steps[: pattern.steps.index(step)]]
        tables = {name.lower() for name in source.tables}
        after += [name for name in earlier if name.lower() in set(tables_read(query)) - tables]
        if tables & set(tables_read(query)):
            if not filling.names_in(step.params["query"]):
                query = filling.filled_sql(
                    step.params["query"], goal, writer(pattern, goal, source)
                )
            params["query"] = _for_source(query, step, pattern.dialect, source)
    why = _worded(step.why, goal) if step.why else say("pattern.why", pattern=pattern.name)
    return Lead(
        name=step.name,
        type=step.type,
        title=_worded(step.title or step.name.replace("_", " "), goal),
        why=why,
        uses=step.uses,
        rule=step.rule,
        params=params,
        after=tuple(name for name in dict.fromkeys(after) if name not in left_out),
        row_level=step.row_level or step.type == "Tool",
    )


def _bound(query: str, goal: Goal) -> str:
    """In Cypher, `$name` stays as it is, and the goal's parameter is bound to it."""
    try:
        body, own = split_params(query)
        wanted = [name for name in re.findall(r"\$(\w+)", masked(body)) if name not in own]
    except QueryError:
        # The step reports it.
        return query
    if missing := [name for name in wanted if name not in goal.params]:
        raise filling.Unset(missing[0])
    values = own | {name: goal.params[name] for name in wanted}
    return with_params(body.strip(), values) if wanted else query


def _for_source(query: str, step: PatternStep, dialect: str, source: Source) -> str:
    """As it was written, unless it is for another engine or holds parts of the goal."""
    built = {*filling.FRAGMENTS, "in_period", "in_baseline", "query"}
    parts = filling.names_in(step.params) & built
    is_spelt = dialect in SERVER_DIALECTS or not parts
    if dialect == AS_WRITTEN or (dialect == source.dialect and is_spelt):
        return query
    try:
        tree = sqlglot.parse_one(query, dialect)
        return source.render(parse(to_sql(tree)) if dialect in SERVER_DIALECTS else tree)
    except (SqlglotError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The query of the step {step.name} cannot be read: {cause}") from None


def _unfiltered(step: PatternStep, lead: Lead, goal: Goal) -> list[Sentence]:
    """The reading line states the filter, so a query of the table that lacks it must say so."""
    if "where" not in goal.labels:
        return []
    reads = step.uses is None and goal.table.lower() in tables_read(lead.params.get("query", ""))
    names = filling.names_in(step.params)
    if not reads or "where" in names or not filling.conditions_beyond(goal, names):
        return []
    return [say("pattern.unfiltered", step=step.name, where=goal.labels["where"])]


def _edit(edit: PatternEdit, goal: Goal, write: filling.Write) -> PatternEdit:
    def filled(text: str | None) -> Any:
        return text and filling.filled_sql(text, goal, write)

    params = filling.filled_params(edit.params, goal)
    return PatternEdit(edit.step, params, edit.drop, filled(edit.query), filled(edit.proposed))


def _worded(text: str, goal: Goal) -> Sentence:
    if _MESSAGE_KEY.fullmatch(text):
        return say(text, **goal.labels)
    shown = {key: str(value) for key, value in goal.params.items()} | goal.labels
    return say("run.verbatim", text=re.sub(r"\$(\w+)", lambda m: shown.get(m[1], m[0]), text))
