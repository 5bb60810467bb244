"""Why did a metric move, where the workspace knows what can move it?"""

import re
from dataclasses import replace

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.knowledge.causes import causes_of, metric_of
from agentgraph_lab.knowledge.questions import change
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.knowledge.reading.meanings import meanings_of, read_defined
from agentgraph_lab.knowledge.reading.words import split, squash
from agentgraph_lab.knowledge.schema import NamedMetric, Table

FALLBACK = "explain-change"
LONGEST_NAME = 8
_WHY = english.among(
    """why explain explains explanation cause causes caused causing reason reasons drove behind
    happened happening investigate diagnose responsible blame wrong trace made led"""
)
# "What drives it?" asks what goes with a metric, unless it tells of a change.
_WHY_OF_A_CHANGE = english.among("drive drives driving driven driver drivers going")
_OWN_WORDS = re.compile(r"^\W*trace\b|\b(?:root|upstream)[ -]causes?\b|\bled to\b", re.IGNORECASE)


def claim(asked: Asked) -> float:
    named = _named(asked)
    if named is None or not causes_of(asked.domain, named[1].name):
        return 0
    words, own = split(asked.question), named[2]
    keys = {term.key for term in words} - own
    if keys & english.PLANS or asked.params.get("expected") is not None:
        return 0
    moved = keys & (english.CHANGES | english.HIGH | english.LOW)
    why = keys & _WHY or (moved and keys & _WHY_OF_A_CHANGE) or any(words.scan("how come"))
    return 0.8 if why else 0


def _named(asked: Asked) -> tuple[Table, NamedMetric, set[str]] | None:
    """The metric in `params`, or else the longest name of one in the question, with its words."""
    given = asked.params.get("metric")
    words = split(given if isinstance(given, str) else asked.question)
    found = []
    for table in asked.schema.values():
        by_label = {metric.label: metric for metric in table.metrics.values()}
        meanings = meanings_of(table) if by_label else {}
        for start in range(len(words)):
            hit = read_defined(meanings, words[start : start + LONGEST_NAME], 1)
            if hit and hit[1].label in by_label and (not given or hit[0] == len(words)):
                own = {term.key for term in words[start : start + hit[0]]}
                found.append((hit[0], table, by_label[hit[1].label], own))
    if not found and isinstance(given, str):
        spelt = [
            (0, table, metric, set[str]())
            for table in asked.schema.values()
            for metric in table.metrics.values()
            if _plain(metric.sql) == _plain(given)
        ]
        # Several tables may have the same aggregate, and then only the question can tell.
        in_words = _named(replace(asked, params={})) if len(spelt) > 1 else None
        found = [hit for hit in spelt if in_words is None or hit[2] == in_words[1]]
    return max(found, key=lambda hit: hit[0])[1:] if found else None


def _plain(sql: str) -> str:
    return "".join(sql.lower().replace('"', "").split())


def read(asked: Asked) -> Goal | Question:
    """A question that turns out to have no path to follow is explained by its segments instead."""
    if named := _named(asked):
        asked = replace(asked, schema={named[0].name: named[0]})
    goal = change.read(_without_own_words(asked))
    if isinstance(goal, Question):
        return goal
    metric = metric_of(goal, asked.schema[goal.table])
    if "baseline" not in goal.params:
        return replace(goal, pattern=FALLBACK)
    if metric is None or not causes_of(asked.domain, metric.name):
        note = say("causal.no_edges", metric=goal.labels["metric"])
        return replace(goal, pattern=FALLBACK, notes=(*goal.notes, note))
    return replace(goal, labels=goal.labels | {"metric": metric.label})


def _without_own_words(asked: Asked) -> Asked:
    """ "Trace the root cause of" says which pattern is wanted, and nothing about the rows."""
    names = {squash(name) for table in asked.schema.values() for name in table.columns}
    if names & {"trace", "root", "upstream"}:
        return asked
    return replace(asked, question=_OWN_WORDS.sub("explain", asked.question))


READERS = {"causal": Reader(claim, read)}
