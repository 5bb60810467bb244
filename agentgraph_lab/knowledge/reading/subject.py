"""Settles the metric, from `params`, the question, the previous goal or the user's reply."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlglot import exp

from agentgraph_lab.chain import Goal, Sentence, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import labels, names, plans, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.aggregates import (
    Aggregate,
    Metric,
    aggregated,
    unusual_aggregate,
)
from agentgraph_lab.knowledge.reading.context import Reading, chosen
from agentgraph_lab.knowledge.reading.defaults import of_column
from agentgraph_lab.knowledge.reading.metrics import build_metric
from agentgraph_lab.knowledge.reading.parsing import Parsed, ask_about_leftovers, parse
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.unknowns import metric_options
from agentgraph_lab.knowledge.reading.words import Term
from agentgraph_lab.knowledge.schema import Table, TimeAxis
from agentgraph_lab.sources.render import to_sql

_OFFER = "explain the change in {}"


def settle_metric(
    reading: Reading, parsed: Parsed, params: Mapping[str, Any], previous: Goal | None
) -> Metric | None:
    """`None` when a question was asked instead."""
    if text := params.get("metric"):
        return _given(reading, parsed, text, previous)
    if unknown := [u.question for u in parsed.unknowns if u.kind == "metric"]:
        reading.questions.extend(unknown)
        return None
    phrase, asked = parsed.metric, len(reading.questions)
    if previous and "metric" in previous.params:
        earlier = Metric(
            trees.trusted(previous.params["metric"]), previous.labels.get("metric", "")
        )
        if not phrase.has_subject and (followed := _follow(reading, parsed, earlier)):
            return followed
        if phrase.per and not phrase.has_subject and isinstance(earlier.tree.this, exp.Column):
            name = earlier.tree.this.name
            phrase = replace(phrase, operands=[Term(name, name, "word", columns=(name,))])
        if phrase.aggregate is None and not all(term.rows for term in phrase.operands):
            phrase = replace(phrase, aggregate=unusual_aggregate(earlier.tree))
    metric = build_metric(reading, phrase, parsed.axis)
    if metric or len(reading.questions) > asked:
        return metric
    return _unnamed(reading, parsed, bool(parsed.plan or params.get("expected")))


def _rows(table: Table) -> Metric:
    return Metric(trees.count(), f"number of {labels.thing_noun(table)}")


def _given(reading: Reading, parsed: Parsed, text: str, previous: Goal | None) -> Metric | None:
    tree = given.aggregate(text, reading.table, "metric")
    if tree is None:
        return named_metric(reading, text, parsed.axis)
    # The question's own words make the best label, when they say the same.
    aside = replace(reading, notes=[], questions=[])
    read = build_metric(aside, parsed.metric, parsed.axis)
    if read and not aside.questions and to_sql(read.tree) == to_sql(tree):
        reading.notes.extend(note for note in aside.notes if note not in reading.notes)
        return read
    if previous and previous.params.get("metric") == to_sql(tree) and "metric" in previous.labels:
        return Metric(tree, previous.labels["metric"])
    return Metric(tree, labels.aggregate_in_words(tree, reading.table))


def named_metric(reading: Reading, text: str, axis: TimeAxis | None) -> Metric | None:
    """The metric that a name or a phrase stands for: "revenue", "median delay", "orders"."""
    name = trees.spelled(text, reading.table)
    if name and reading.table.columns[name].role == "measure":
        return of_column(reading, name)
    phrase = tagged(reading, text)
    asked, parsed = len(reading.questions), parse(phrase, {}, None)
    reading.questions.extend(unknown.question for unknown in parsed.unknowns)
    reading.questions.extend(doubt for condition in parsed.conditions for doubt in condition.doubts)
    metric = build_metric(phrase, parsed.metric, axis)
    ask_about_leftovers(phrase, parsed, {})
    if len(reading.questions) > asked:
        return None
    if metric and not (parsed.conditions or parsed.periods.period or parsed.dimensions):
        return metric
    return _ask(reading, f"metric:{text}", say("reading.unknown_metric", word=text), None)


def _follow(reading: Reading, parsed: Parsed, earlier: Metric) -> Metric | None:
    """Applies "and the median?" or "as a share?" to what was measured before."""
    phrase, tree = parsed.metric, earlier.tree
    if phrase.rate and isinstance(tree, exp.Filter):
        share = trees.share_where(tree.expression.this)
        label = earlier.label.replace("number of", "share of", 1)
        return Metric(share, re.sub(" count$", " rate", label))
    if phrase.rate or phrase.per:
        return None
    if phrase.aggregate is None:
        return earlier
    if phrase.aggregate.kind == "count":
        if isinstance(tree, exp.Avg) and isinstance(tree.this, exp.Case):
            counted = trees.count(tree.this.args["ifs"][0].this)
            return Metric(counted, labels.aggregate_in_words(counted, reading.table))
        return _rows(reading.table)
    if own := trees.spelled(earlier.label.split(" (")[0], reading.table):
        return of_column(reading, own, phrase.aggregate)
    inner = tree.this if isinstance(tree, exp.Div) else tree
    if not isinstance(inner, exp.AggFunc) or isinstance(inner, exp.Count):
        return None
    name = labels.in_words(inner.this)
    if not isinstance(inner.this, exp.Column) and " from " in earlier.label:
        name = earlier.label.split(" of ", 1)[-1].removeprefix("average ").removeprefix("median ")
    return aggregated(phrase.aggregate, inner.this, name, names.adds_up(name))


def _unnamed(reading: Reading, parsed: Parsed, against_plan: bool) -> Metric | None:
    """For "what happened in March?": the only thing that can be meant, or a question."""
    table, aggregate = reading.table, parsed.metric.aggregate
    planned = plans.planned_quantities(table) if against_plan else []
    options = planned or names.quantities(table)
    if aggregate and aggregate.kind == "count":
        return _rows(table)
    if len(options) > 1 or parsed.metric.rate or parsed.metric.per:
        return _ask(reading, "metric", say("reading.which_metric"), aggregate)
    metric = of_column(reading, options[0], aggregate) if options else _rows(table)
    if not planned:
        reading.note("default_metric", metric=metric.label)
    return metric


def offer_change(reading: Reading, parsed: Parsed) -> Metric | None:
    """For a question that names no change: the metrics whose change could be explained."""
    aside = replace(reading, notes=[], questions=[])
    read = build_metric(aside, parsed.metric, parsed.axis)
    if read and not aside.questions:
        offers = [read]
    else:
        offers = [_of_option(aside, tree, None) for tree in metric_options(reading.table).values()]
    reading.notes.extend(aside.notes if offers == [read] else ())
    asked = len(reading.questions)
    choices = [_OFFER.format(metric.label) for metric in offers]
    place = reading.choose("intent", say("reading.not_a_change"), choices, "unanswerable")
    # It comes first, since the other questions are moot if the user declines.
    reading.questions[:] = reading.questions[asked:] + reading.questions[:asked]
    return None if place is None else offers[place]


def _of_option(reading: Reading, tree: trees.Tree | None, aggregate: Aggregate | None) -> Metric:
    if tree is None:
        return _rows(reading.table)
    if isinstance(tree, exp.Column):
        return of_column(reading, tree.name, aggregate)
    return Metric(tree, labels.aggregate_in_words(tree, reading.table))


def _ask(reading: Reading, key: str, text: Sentence, aggregate: Aggregate | None) -> Metric | None:
    table, reply = reading.table, reading.replies.get(key, "")
    options = metric_options(table)
    if (place := chosen(reply, list(options))) is not None:
        return _of_option(reading, list(options.values())[place], aggregate)
    if reply.strip():
        aside = replace(reading, replies={}, notes=[], questions=[])
        try:
            tree = given.aggregate(reply, table, "The reply")
        except InputError:
            tree = None
        if tree:
            return Metric(tree, labels.aggregate_in_words(tree, table))
        if metric := named_metric(aside, reply, next(iter(table.times), None)):
            return metric
    reading.ask(key, text, list(options), "inconclusive" if key == "metric" else "unanswerable")
    return None
