"""What would the metrics be, if a column or a metric were different or some rows were lost?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.measuring.formulas import aggregate_of, expanded
from agentgraph_lab.knowledge.reading import labels, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.draft import Draft, begin
from agentgraph_lab.knowledge.reading.subject import named_metric
from agentgraph_lab.knowledge.scenario import clauses
from agentgraph_lab.knowledge.scenario.changes import Change, changes_from
from agentgraph_lab.knowledge.scenario.model import Scenario, names_in
from agentgraph_lab.knowledge.scenario.phrases import Phrase, checked, name_of, take_metrics
from agentgraph_lab.knowledge.scenario.supposing import read_changes
from agentgraph_lab.sources.render import to_sql

KEYS = ("changes", "outcomes", "metric", "time", "period", "where", "now")


def claim(asked: Asked) -> float:
    return 0.9 if asked.params.get("changes") or clauses.is_supposition(asked.question) else 0


def read(asked: Asked) -> Goal | Question:
    params = asked.params
    given.check(params, KEYS)
    reading = begin(replace(asked, question=f"{asked.question} {_named_in(params)}"))
    if isinstance(reading, Question) and (named := take_metrics(asked.question, asked.domain)[0]):
        # A formula that spans tables belongs to none, and any of its own will do.
        part = names_in(expanded(asked.domain, named[-1]))[0]
        home = asked.schema.get(asked.domain.metrics[part].table or "")
        reading = begin(replace(asked, schema={home.name: home})) if home else reading
    if isinstance(reading, Question):
        return reading
    first = _read_on(reading, asked)
    if isinstance(first, Goal) or not first.key.startswith("what_if:subject"):
        return first
    # The outcome chose the table, but a formula may reach it from a column of another.
    tables = (table for table in asked.schema.values() if table is not reading.table)
    others = (
        _read_on(replace(reading, table=table), asked) for table in tables if asked.domain.metrics
    )
    return next((goal for goal in others if isinstance(goal, Goal)), first)


def _named_in(params: Mapping[str, Any]) -> str:
    changes = changes_from(params["changes"]) if params.get("changes") is not None else []
    return " ".join(change.column or "" for change in changes)


def _read_on(reading: Reading, asked: Asked) -> Goal | Question:
    reading = replace(reading, notes=[], questions=[])
    about, supposed = clauses.take_apart(asked.question)
    previous = (
        asked.previous if asked.previous and asked.previous.table == reading.table.name else None
    )
    earlier = previous.params if previous else {}
    kept = changes_from(earlier["changes"]) if "changes" in earlier else []
    if asked.params.get("changes") is not None:
        with reading.muted():
            phrases = read_changes(reading, asked, supposed, kept)[1]
        changes = [checked(reading, asked, c) for c in changes_from(asked.params["changes"])]
    else:
        changes, phrases = read_changes(reading, asked, supposed, kept)
        changes = changes if supposed else kept
    if not changes and not reading.questions:
        reading.ask("what_if:change", say("what_if.ask.change"), (), "unanswerable")

    named, about = take_metrics(about, asked.domain)
    draft = Phrase(reading, asked, about, asked.params, previous)
    outcomes = {name.replace("_", " "): name for name in named} | draft.metrics()
    where = draft.fill_where()
    draft.finish()
    spans = draft.fill_period()
    for phrase in phrases if "period" not in asked.params else ():
        if own := phrase.fill_period():
            if draft.parsed.periods.period and own != spans:
                reading.ask("what_if:periods", say("what_if.ask.periods"), (), "unanswerable")
            spans, draft.parsed = own, replace(draft.parsed, periods=phrase.parsed.periods)
            for key in ("period", "time"):
                draft.set(key, phrase.values[key], phrase.labels[key])
    if reading.questions:
        return reading.questions[0]
    if where is not None:
        draft.check_rows(where, spans)
    if not outcomes and previous:
        carried = {previous.labels.get("metric", "metric"): earlier.get("metric")}
        outcomes = earlier.get("outcomes", carried if earlier.get("metric") else {})
    _fill(draft, changes, outcomes)
    goal = draft.goal()
    if isinstance(goal, Goal) and (
        whole := Scenario(goal, reading.table, asked.domain).indivisible
    ):
        text = say("what_if.ask.whole", metric=whole[0])
        return Question("what_if:whole", text, outcome="unanswerable")
    return goal


def _fill(draft: Draft, changes: list[Change], outcomes: dict[str, str]) -> None:
    reading, asked, params = draft.reading, draft.asked, draft.params
    if params.get("outcomes") is not None:
        outcomes = _given(draft, params["outcomes"])
    if params.get("metric") and params["metric"] != _main(draft, changes, outcomes)[1]:
        outcomes = _given(draft, [params["metric"]])
    label, metric = _main(draft, changes, outcomes)
    draft.set("metric", metric, label)
    words = (change.label(name_of(change, reading.table, asked.domain)) for change in changes)
    draft.set("changes", msgspec.to_builtins(changes), " and ".join(words))
    draft.values["outcomes"] = outcomes


def _main(draft: Draft, changes: list[Change], outcomes: dict[str, str]) -> tuple[str, str]:
    """An aggregate on the goal's table, which a follow-up of another kind can take over."""
    table, domain = draft.reading.table, draft.asked.domain
    moved = {name_of(c, table, domain): c.metric for c in changes if c.metric}
    for label, text in (*outcomes.items(), *moved.items()):
        home = (
            aggregate_of(domain, text)
            if text in domain.metrics
            else (table.name, trees.trusted(text))
        )
        if home and home[0] == table.name:
            return label, to_sql(home[1])
    aside = replace(draft.reading, notes=[], questions=[])
    for change in changes:
        if change.column and (own := named_metric(aside, change.column, None)):
            return own.label, to_sql(own.tree)
    return labels.aggregate_in_words(trees.count(), table), to_sql(trees.count())


def _given(draft: Draft, value: Any) -> dict[str, str]:
    """By label: the name of a workspace's metric, or an aggregate."""
    items = [value] if isinstance(value, str) else value
    texts = list(items.values()) if isinstance(items, dict) else items
    if not isinstance(texts, list | tuple) or not all(isinstance(t, str) and t for t in texts):
        raise InputError(f"outcomes must be a list of metric names or aggregates, not {value!r}.")
    found, table = {}, draft.reading.table
    for place, text in enumerate(texts):
        if text in draft.asked.domain.metrics:
            label = text.replace("_", " ")
        elif tree := given.aggregate(text, table, "outcomes"):
            label, text = labels.aggregate_in_words(tree, table), to_sql(tree)
        elif metric := named_metric(draft.reading, text, draft.parsed.axis):
            label, text = metric.label, to_sql(metric.tree)
        else:
            continue
        found[list(items)[place] if isinstance(items, dict) else label] = text
    return found


READERS = {"what_if": Reader(claim, read)}
