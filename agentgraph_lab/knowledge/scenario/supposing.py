"""Turns each clause of a what-if question into changes to columns or metrics."""

from dataclasses import replace

from msgspec import structs
from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.measuring.formulas import aggregate_of, expanded
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.subject import named_metric
from agentgraph_lab.knowledge.reading.words import is_plural, squash
from agentgraph_lab.knowledge.scenario.changes import Change
from agentgraph_lab.knowledge.scenario.clauses import Clause, clause_of
from agentgraph_lab.knowledge.scenario.phrases import Phrase, take_metrics
from agentgraph_lab.sources.render import to_sql

_MOST_LEVELS = 12


def read_changes(
    reading: Reading, asked: Asked, clauses: list[Clause], earlier: list[Change]
) -> tuple[list[Change], list[Phrase]]:
    """The phrases may still name a period. `earlier` are the changes being followed up."""
    changes: list[Change] = []
    phrases = []
    dating = {key: asked.params[key] for key in ("time", "now") if key in asked.params}
    for clause in clauses:
        named, rest = take_metrics(clause.rest, asked.domain)
        phrase = Phrase(reading, asked, rest, dating)
        phrases.append(phrase)
        subjects = [Change(metric=name) for name in named] + _subjects(phrase)
        # "No discount in the West" sets a quantity to 0, while "no web orders" loses rows.
        if clause.how == "drop" and not subjects and (rows := phrase.rows()):
            changes.append(Change(drop=rows))
        else:
            # In "price rose 5% in the West and 2% in the East" the subject serves both.
            latest = [c for c in (changes or earlier) if not c.drop][-1:]
            unnamed = not (phrase.parsed.unknowns or phrase.parsed.metric.operands)
            subjects = subjects or (latest if latest and unnamed else _ask_subject(phrase, clause))
            rows = (
                None if phrase.parsed.metric.rate and phrase.parsed.metric.states else phrase.rows()
            )
            for subject in subjects:
                if change := _sized(reading, asked, subject, clause):
                    change = structs.replace(change, where=rows or change.where)
                    changes.append(_from_start(reading, asked, change, clause))
        phrase.finish()
    return changes, phrases


def _subjects(phrase: Phrase) -> list[Change]:
    """A plain column is changed in each row; anything else is a metric."""
    said, terms = phrase.parsed.metric, phrase.quantities()
    if any(unknown.kind == "metric" for unknown in phrase.parsed.unknowns):
        return []
    if terms and not (said.rate or said.per or any(term.meaning for term in terms)):
        return [
            Change(column=phrase.reading.column(term, names.is_quantity, names.is_numeric).name)
            for term in terms
        ]
    if terms or (said.rate and said.states):
        return [_of_metric(text) for text in phrase.metrics().values()]
    return []


def _of_metric(text: str) -> Change:
    tree = trees.trusted(text)
    plain = isinstance(tree, exp.Avg) and isinstance(tree.this, exp.Column)
    return Change(column=tree.this.name) if plain else Change(metric=text)


def _ask_subject(phrase: Phrase, clause: Clause) -> list[Change]:
    reading, text = phrase.reading, clause.text.strip()
    options = {name: Change(column=name) for name in names.quantities(reading.table)}
    options |= {name: Change(metric=name) for name in phrase.asked.domain.metrics}
    key = f"what_if:subject:{text.casefold()}"
    if clause.how == "drop" and phrase.parsed.unknowns:
        reading.questions.extend(unknown.question for unknown in phrase.parsed.unknowns)
        return []
    if (reply := reading.replies.get(key)) in options:
        return [options[reply]]
    choices = list(options)[:MOST_CHOICES]
    place = reading.choose(key, say("what_if.ask.subject", clause=text), choices, "unanswerable")
    return [] if place is None else [options[choices[place]]]


def _sized(reading: Reading, asked: Asked, subject: Change, clause: Clause) -> Change | None:
    text = clause.text.strip()
    if clause.how is None or not clause.directed:
        if clause.how == "by" and subject.by:
            # "And 20%?" keeps the direction of the change that it follows.
            way = 1 if subject.by > 0 else -1
            return _with(subject, clause.how, way * clause.size)
        return _ask_size(reading, asked, subject, text)
    if clause.how == "drop":
        return _with(subject, "to", 0)
    size = clause.size
    if clause.percent and _is_fraction(reading, asked, subject):
        size /= 100
    elif clause.percent and not _is_percentage(reading, subject):
        # Points belong to a rate: "conversion" is then conversions over visits.
        aside = replace(reading, notes=[], questions=[])
        rate = named_metric(aside, f"{subject.column} rate", None)
        if rate and isinstance(rate.tree, exp.Div) and rate.tree.expression.find(exp.Sum):
            reading.notes.extend(aside.notes)
            return _sized(reading, asked, Change(metric=to_sql(rate.tree)), clause)
        return _ask_size(reading, asked, subject, text)
    if clause.unit and subject.column:
        size = _in_own_unit(reading, subject.column, size, clause.unit)
    return _with(subject, clause.how, size)


def _from_start(reading: Reading, asked: Asked, change: Change, clause: Clause) -> Change:
    """In "from 20% to 10%" the rows that have 20% change, if the column has a few set levels."""
    if clause.start is None or change.column is None or change.to is None:
        return change
    first = _sized(reading, asked, change, replace(clause, size=clause.start))
    if first is None or first.to is None:
        return change
    name, step = change.column, change.to - first.to
    held = trees.one_of(trees.column(name), [int(first.to) if first.to % 1 == 0 else first.to])
    rows = trees.all_of([trees.trusted(change.where), held] if change.where else [held])
    options = {
        f"{name} moves by {step:+.10g} in every row": _with(change, "add", step),
        f"{name} is {change.to:.10g} in every row": change,
    }
    if reading.has_rows(rows):
        only = structs.replace(change, where=to_sql(rows))
        averaged = {"average", "mean"} & set(clause.text.lower().split())
        if reading.table.columns[name].distinct <= _MOST_LEVELS and not averaged:
            return only
        options[f"only rows where {name} is {first.to:.10g} change"] = only
    text = clause.text.strip()
    asking = say("what_if.ask.start", clause=text)
    place = reading.choose(f"what_if:start:{text.casefold()}", asking, list(options))
    return list(options.values())[place or 0]


def _with(subject: Change, how: str, size: float) -> Change:
    sizes = {"by": None, "add": None, "to": None, how: round(float(size), 12)}
    return structs.replace(subject, **sizes)


def _ask_size(reading: Reading, asked: Asked, subject: Change, text: str) -> Change | None:
    key = f"what_if:size:{text.casefold()}"
    typed = clause_of(reading.replies.get(key, ""))
    if typed.how and typed.directed and typed.text != text:
        return _sized(replace(reading, replies={}), asked, subject, typed)
    reading.ask(key, say("what_if.ask.size", clause=text), ("+10%", "+5%", "-5%", "-10%"))
    return None


def _is_fraction(reading: Reading, asked: Asked, subject: Change) -> bool:
    """Whether 2 points are 0.02 of it."""
    if subject.column:
        column = reading.table.columns[subject.column]
        return bool(-1 <= (column.minimum or 0) <= (column.maximum or 0) <= 1)
    text, domain = subject.metric or "", asked.domain
    home = (
        aggregate_of(domain, text)
        if text in domain.metrics
        else (reading.table.name, trees.trusted(text))
    )
    if home is None:
        return not any(
            n.name in ("100", "100.0") for n in expanded(domain, text).find_all(exp.Literal)
        )
    whole = trees.select(asked.schema[home[0]], trees.trusted(to_sql(home[1])))
    return bool(abs(reading.query(whole).astype(float).to_numpy()[0, 0]) <= 1)


def _is_percentage(reading: Reading, subject: Change) -> bool:
    """Or a score, which also moves in points."""
    if subject.column is None:
        return True
    scaled = english.RATES | {"discount", "margin", "score", "rating", "nps", "csat", "conversion"}
    bounded = (reading.table.columns[subject.column].maximum or 0) <= 100
    counts = is_plural(squash(subject.column))
    return bool(names.stems(subject.column) & scaled) and bounded and not counts


def _in_own_unit(reading: Reading, column: str, size: float, unit: str) -> float:
    seconds = {"ms": 0.001, "sec": 1, "min": 60, "hr": 3600, **english.SECONDS_IN}
    own = next((seconds[part] for part in sorted(names.stems(column)) if part in seconds), None)
    if own is None:
        reading.notes.append(say("what_if.unit_assumed", column=column, unit=unit))
        return size
    return size * seconds[unit.removesuffix("s")] / own
