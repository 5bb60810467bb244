"""Reads a question for a pattern that has only steps of its own, and no reader."""

from dataclasses import replace

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.draft import Draft, begin
from agentgraph_lab.knowledge.reading.parsing import ask_about_leftovers
from agentgraph_lab.knowledge.reading.unknowns import IGNORE
from agentgraph_lab.knowledge.reading.words import use
from agentgraph_lab.patterns import filling, triggers


def placeholders(pattern: Pattern) -> set[str]:
    return {name for step in pattern.steps for name in filling.names_in(step.params)}


def read_plainly(pattern: Pattern, asked: Asked) -> Goal | Question:
    """What the question says and no step has a place for is asked about, never dropped."""
    given.check(asked.params)
    reading = begin(asked)
    if isinstance(reading, Question):
        return reading
    names = placeholders(pattern)
    used = {filling.DERIVED.get(name, name) for name in names}
    for term in triggers.own_terms(pattern, reading, asked):
        # Where the trigger shows what a parameter might be, the question's word is its value.
        if not triggers.is_parameter(term, reading, used) or set(term.columns) & used:
            use(term)
            reading.notes[:] = [n for n in reading.notes if n.args.get("word") != term.text]
    draft = Draft(reading, asked)
    phrase, unplaced = draft.parsed.metric, []
    if "metric" in used:
        draft.fill_metric()
    elif phrase.has_subject or phrase.aggregate or asked.params.get("metric"):
        said = [term.text for term in phrase.operands]
        unplaced.append(" ".join(said) or asked.params.get("metric") or say("pattern.measure"))
    else:
        reading.questions.extend(u.question for u in draft.parsed.unknowns if u.kind == "metric")
    draft.fill_where()
    draft.fill_dimensions()
    ask_about_leftovers(reading, draft.parsed, asked.params)
    draft.fill_period()
    if draft.parsed.periods.baseline or draft.parsed.plan:
        unplaced.append(say("pattern.comparison"))
    if "time" in names and draft.parsed.axis:
        draft.set("time", draft.parsed.axis.sql, draft.parsed.axis.label)
    so_far = Goal("", "", draft.values)
    stated = replace(so_far, params=filling.stated_values(so_far) | draft.values)
    for key in ("period", "dimensions", "where"):
        covered = key == "where" and not filling.conditions_beyond(stated, names)
        if key in draft.values and key not in used and not covered:
            label = draft.labels.pop(key)
            del draft.values[key]
            # Business rules come with the table, and the pattern's author knew them.
            if key != "where" or draft.parsed.conditions or asked.params.get("where"):
                unplaced.append(label)
    for number, part in enumerate(unplaced):
        text = say("pattern.no_place", pattern=pattern.name, part=part)
        if reading.choose(f"unplaced:{number}", text, [IGNORE], "unanswerable") == 0:
            reading.notes.append(say("pattern.ignored", pattern=pattern.name, part=part))
    return draft.goal()
