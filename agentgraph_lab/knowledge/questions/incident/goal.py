"""From a question about a log of processes to the place where its trace starts."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from agentgraph_lab.analysis.incidents.log import short_host
from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.chain.step import digest
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.graph.sysmon_fields import Fields
from agentgraph_lab.knowledge.lists import as_list
from agentgraph_lab.knowledge.queries.query_edits import checked_filter
from agentgraph_lab.knowledge.questions.common import params_before
from agentgraph_lab.knowledge.questions.incident.choosing import choose, described
from agentgraph_lab.knowledge.questions.incident.counting import read_count
from agentgraph_lab.knowledge.questions.incident.cues import (
    is_process_log,
    lacking,
    plain_count,
)
from agentgraph_lab.knowledge.questions.incident.grounding import Grounded, Grounder, Unknown
from agentgraph_lab.knowledge.questions.incident.mentions import (
    Mentions,
    mentions_in,
    period_of,
    plainly,
    split_left_out,
)
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.asked import Asked

PATTERN = "incident-trace"
STARTS = ("processes", "indicators", "screen")
PARAMETERS = (*STARTS, "host", "user", "period", "depth", "exclude", "where")
DEEPEST = 24
MOST_STARTS = 100
_RELIED_ON = ("CommandLine", "ParentProcessGuid", "ParentImage")


def read(asked: Asked) -> Goal | Question:
    params = {key: value for key, value in asked.params.items() if value is not None}
    params.pop("now", None)
    given.check(params, PARAMETERS)
    graph = asked.graph
    if graph is None or not is_process_log(graph):
        lack = lacking(asked)
        problem = say("incident.no_field", value=lack[0]) if lack else say("incident.no_log")
        return Question("incident:no_log", problem, outcome="unanswerable")
    grounder = Grounder(asked, graph)
    if not grounder.hosts:
        return Question("incident:empty", say("incident.empty"), outcome="unanswerable")
    text, left_out = split_left_out(plainly(asked.typed or asked.question))
    if params.keys() & set(STARTS):
        text = plainly(" , ".join(_texts(params, "processes") + _texts(params, "indicators")))
    attempt = 0
    while True:
        try:
            if count := plain_count(asked):
                return read_count(asked, count, grounder)
            return _goal(asked, graph, grounder, text, left_out, params)
        except Unknown as unknown:
            key = f"incident:unknown:{digest(unknown.name, text, attempt)}"
            if (reply := asked.replies.get(key)) is None:
                near = "near" if unknown.near else "far"
                kind = say(f"incident.kind.{unknown.kind}")
                problem = say(f"incident.unknown.{near}", kind=kind, value=unknown.name)
                return Question(key, problem, tuple(unknown.near), outcome="unanswerable")
            text, params = text.replace(unknown.name, reply), _mended(params, unknown.name, reply)
            asked = replace(asked, question=asked.question.replace(unknown.name, reply))
            attempt += 1


def _mended(params: Mapping[str, Any], wrong: str, right: str) -> dict[str, Any]:
    names = {k: [right if n == wrong else n for n in _texts(params, k)] for k in ("host", "user")}
    return {**params, **{key: found for key, found in names.items() if right in found}}


def _goal(
    asked: Asked, graph: Graph, grounder: Grounder, text: str, left_out: str, params: dict[str, Any]
) -> Goal | Question:
    said = mentions_in(text)
    found = _grounded(grounder, said, params)
    notes = [say("incident.note.time_unread", value=words) for words in said.unread]
    if left_out and not _left_out(grounder, left_out):
        notes.append(say("incident.note.kept", value=left_out.strip()))
    if asked.has_tables and (lacks := Fields(asked.schema[graph.model.table]).lacks(_RELIED_ON)):
        notes.append(say("incident.note.fields", values=tuple(lacks)))
    before = params_before(asked, PATTERN)
    names_nothing = found == Grounded() and not said.moments and not params.keys() & set(STARTS)
    if before and names_nothing and not re.search(r"\b(?:anything|else|whole)\b|其他", text):
        also = [*_texts(before, "exclude"), *_texts(params, "exclude")]
        again = {**before, **params, "exclude": also + _left_out(grounder, left_out)}
        same = read(replace(asked, question="", typed="", params=again, previous=None))
        return replace(same, notes=tuple(notes)) if isinstance(same, Goal) else same
    goal: dict[str, Any] = {}
    if found.processes:
        chosen = choose(asked, grounder, said, found)
        if isinstance(chosen, Question):
            return chosen
        if len(chosen) > MOST_STARTS:
            notes.append(say("incident.note.newest", limit=MOST_STARTS))
        goal["processes"] = [process.id for process in chosen[:MOST_STARTS]]
        labels = {"incident_start": _some(list(map(described, chosen[:MOST_STARTS])))}
    else:
        indicators = list(dict.fromkeys(found.indicators))[:MOST_STARTS]
        goal |= {"indicators": indicators} if indicators else {"screen": True}
        labels = {"incident_start": _some(indicators)} if indicators else {"incident_screen": ""}
        labels |= _scope(grounder, said, found, params, goal)
        if "screen" in goal and "period" in goal and (span := grounder.span):
            first, last = (end.isoformat(" ", "seconds") for end in span)
            if goal["period"][1] <= first or goal["period"][0] > last:
                key = f"incident:period:{digest(goal['period'])}"
                if (reply := asked.replies.get(key)) is None or not mentions_in(reply).moments:
                    problem = say("incident.outside", value=first, text=last)
                    return Question(key, problem, (f"{first} – {last}",), outcome="unanswerable")
                labels |= _scope(grounder, mentions_in(reply), found, {}, goal)
    if exclude := _texts(params, "exclude") + _left_out(grounder, left_out):
        goal["exclude"] = list(dict.fromkeys(exclude))
        labels["incident_without"] = _some(goal["exclude"])
    if "depth" in params:
        goal["depth"] = _depth(params["depth"])
    if "where" in params:
        table = asked.schema[graph.model.table]
        goal["where"] = labels["where"] = checked_filter(params["where"], table)
    return Goal(PATTERN, graph.model.table, goal, labels, notes=tuple(notes))


def _grounded(grounder: Grounder, said: Mentions, params: Mapping[str, Any]) -> Grounded:
    found = grounder.ground(said)
    hosts = [host for name in _texts(params, "host") for host in grounder.hosts_named(name, True)]
    users = [user for name in _texts(params, "user") for user in grounder.users_named(name, True)]
    if not (found.processes or found.indicators):
        for name in _texts(params, "processes") + _texts(params, "indicators"):
            raise Unknown("name", name)
    return replace(found, hosts=hosts or found.hosts, users=users or found.users)


def _scope(
    grounder: Grounder,
    said: Mentions,
    found: Grounded,
    params: Mapping[str, Any],
    goal: dict[str, Any],
) -> dict[str, str]:
    """Adds to the goal where and when a trace may start, and gives the labels of that."""
    labels = {}
    for key, names in (("host", found.hosts), ("user", found.users)):
        if names:
            goal[key] = list(dict.fromkeys(names))
            labels[f"incident_{key}"] = _some(
                [short_host(n) if key == "host" else n for n in goal[key]]
            )
    moments = said.moments
    if "period" in params:
        moments = mentions_in(" , ".join(_texts(params, "period"))).moments
        if not moments:
            raise InputError(f"period must be a day or a pair of times, not {params['period']!r}.")
    if moments:
        last = grounder.span[1] if grounder.span else datetime.now()
        period = period_of([moment.on(last) for moment in moments])
        if len(moments) == 2 and "period" in params:
            period = (moments[0].start, moments[1].start)
        goal["period"] = [end.isoformat(" ") for end in period]
        labels["period"] = " – ".join(
            end.isoformat(" ") if 1970 < end.year < 2200 else "…" for end in period
        )
    return labels


def _left_out(grounder: Grounder, text: str) -> list[str]:
    said = mentions_in(text)
    known = [w for w in said.words if grounder.hosts_named(w) or grounder.users_named(w)]
    users = [user for name in (*known, *said.dotted) for user in grounder.users_named(name)]
    guids = [p.id for g in grounder.ground(Mentions(said.guids)).processes.values() for p in g]
    programs = grounder.programs_named([word for word in said.words if word not in known])
    known += dict.fromkeys(process.program for process in programs)
    return [*guids, *said.addresses, *said.paths, *said.dotted, *said.users, *known, *users]


def _texts(params: Mapping[str, Any], key: str) -> list[str]:
    return list(map(str, as_list(params.get(key) or None)))


def _some(names: list[str]) -> str:
    return "; ".join(names[:3]) + (f" (+{len(names) - 3})" if len(names) > 3 else "")


def _depth(value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not 1 <= value <= DEEPEST:
        raise InputError(f"depth must be a number of rounds from 1 to {DEEPEST}, not {value!r}.")
    return value
