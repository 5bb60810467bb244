"""Why did a metric move, where the workspace knows what can move it?"""

import re
from dataclasses import replace

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.causes import causes_of, metric_of
from agentgraph_lab.knowledge.lists import as_list
from agentgraph_lab.knowledge.questions import change
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.knowledge.reading.chinese.lexicon import with_names_apart
from agentgraph_lab.knowledge.reading.meanings import meanings_of, read_defined
from agentgraph_lab.knowledge.reading.suspects import Accusation, accusation, suspects_in
from agentgraph_lab.knowledge.reading.words import is_state, root, split, squash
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
_SAID_OF = re.compile(
    r"\b(?:are|is|were|was)(?: (?:the|our|so many|more))* ((\w+)"
    r"(?: (?:so|being|getting|running|arriving|often|still))* (\w+))\b",
    re.IGNORECASE,
)


def claim(asked: Asked) -> float:
    accused = _accused(asked)
    effect = _effect(accused, asked) if accused else _in_naming_order(asked)
    named = _named(effect) or _followed(effect)
    if named is None:
        return 0
    words, own = split(asked.question if accused else effect.question), named[2]
    keys = {term.key for term in words} - own
    if keys & english.PLANS or asked.params.get("expected") is not None:
        return 0
    moved = keys & (english.CHANGES | english.HIGH | english.LOW)
    why = keys & _WHY or (moved and keys & _WHY_OF_A_CHANGE) or any(words.scan("how come"))
    blames = accused and (asked.typed or keys & {"due", "because", "fault", "culprit"})
    traceable = (why or blames) and causes_of(asked.domain, named[1].name)
    return 0.8 if traceable or (accused and moved) else 0


def _accused(asked: Asked) -> Accusation | None:
    """Only where the effect is a metric, which in "is revenue behind last year?" it is not."""
    if (found := accusation(asked)) is None:
        return None
    effect = _effect(found, asked)
    return found if _named(effect) or _followed(effect) else None


def _effect(accused: Accusation, asked: Asked) -> Asked:
    """Enough of it to find its metric by, without the look-ups of a translation."""
    names = [word for name, m in asked.domain.metrics.items() for word in (name, *m.synonyms)]
    text = with_names_apart(accused.effect, names) if asked.typed else accused.effect
    return replace(asked, question=text)


def _followed(asked: Asked) -> tuple[Table, NamedMetric, set[str]] | None:
    """The metric of the trace before, for "why did it rise?" or "is Acme to blame?"."""
    goal = asked.previous
    if goal is None or goal.pattern == FALLBACK or goal.table not in asked.schema:
        return None
    if not {"metric", "baseline"} <= goal.params.keys() or "metric" in asked.params:
        return None
    if any(term.unknown for term in split(asked.question)):
        return None
    metric = metric_of(goal, asked.schema[goal.table])
    return (asked.schema[goal.table], metric, set()) if metric else None


def _in_naming_order(asked: Asked) -> Asked:
    """ "Why are orders late?" asks why the metric that is called "late orders" is high."""
    said = _SAID_OF.search(asked.question)
    if said is None or not is_state(said[3].lower()) or _named(replace(asked, params={})):
        return asked
    wanted = {root(squash(word)) for word in said.group(2, 3)}
    for metric in (m for table in asked.schema.values() for m in table.metrics.values()):
        for name in (metric.label, *metric.synonyms):
            keys = {term.key for term in split(name)} - english.RATES - {"of"}
            if set(map(root, keys)) == wanted:
                before, after = asked.question[: said.start(1)], asked.question[said.end(1) :]
                return replace(asked, question=f"{before}{metric.label} high{after}")
    return asked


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
    asked, suspects = _without_suspects(_in_naming_order(asked))
    if named := _named(asked):
        asked = replace(asked, schema={named[0].name: named[0]})
    goal = change.read(_without_own_words(asked))
    if isinstance(goal, Question):
        return goal
    metric = metric_of(goal, asked.schema[goal.table])
    if asked.previous and asked.previous.params.get("metric") != goal.params["metric"]:
        # Which way another metric went says nothing of this one.
        said = any(
            t.key in english.CHANGES | english.HIGH | english.LOW for t in split(asked.question)
        )
        goal = goal if said else replace(goal, premise=None)
    if "baseline" not in goal.params:
        return replace(goal, pattern=FALLBACK)
    if metric is None or not causes_of(asked.domain, metric.name):
        note = say("causal.no_edges", metric=goal.labels["metric"])
        return replace(goal, pattern=FALLBACK, notes=(*goal.notes, note))
    params = goal.params | ({"suspect": suspects} if suspects else {})
    return replace(goal, params=params, labels=goal.labels | {"metric": metric.label})


def _without_suspects(asked: Asked) -> tuple[Asked, list[str]]:
    """A suspect is neither the metric asked about nor a filter on it."""
    params = dict(asked.params)
    given, found = params.pop("suspect", None), []
    if accused := _accused(asked):
        suspect, question = accused.in_english(asked)
        if found := suspects_in(suspect, asked):
            asked = replace(asked, question=question)
    if "suspect" in asked.params:
        found = []
        for text in as_list(given):
            named = suspects_in(str(text), asked)
            if not (named or str(text).isdecimal()):
                raise InputError(f"suspect must be a metric or a value in the data, not {text!r}.")
            found += named or [str(text)]
    return replace(asked, params=params), found


def _without_own_words(asked: Asked) -> Asked:
    """ "Trace the root cause of" says which pattern is wanted, and nothing about the rows."""
    names = {squash(name) for table in asked.schema.values() for name in table.columns}
    if names & {"trace", "root", "upstream"}:
        return asked
    return replace(asked, question=_OWN_WORDS.sub("explain", asked.question))


READERS = {"causal": Reader(claim, read)}
