"""Counts in a responder's words. A log's rows are events of many kinds, so few are row counts."""

import re
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from agentgraph_lab.analysis.incidents.log import split_endpoint
from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.knowledge.graph.sysmon_fields import Fields
from agentgraph_lab.knowledge.questions.common import as_summary
from agentgraph_lab.knowledge.questions.incident.grounding import Grounded, Grounder
from agentgraph_lab.knowledge.questions.incident.mentions import (
    is_address,
    mentions_in,
    period_of,
    plainly,
)
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.sql import during, sql
from agentgraph_lab.sources.render import to_sql

_FIELDS = {
    "Hostname": "host|machine|computer|workstation",
    "User": "user|account",
    "ParentImage": "parent(?: process(?:e(?=s))?)?",
    "Image": "program|executable",
    "DestinationIp": r"(?:destination )?(?:(?:ip )?addresse?|ip)|destination",
    "QueryName": "domain",
}
_EVENTS = {
    1: r"process(?:es| starts| creations)?|r[au]n|runs|start(?:ed)?|launch(?:ed)?|executed?",
    3: r"(?:network )?connections?|connect(?:ed)?|contact(?:ed)?",
    22: r"(?:dns )?(?:quer(?:y|ie[sd])|look-?ups?|requests?)|resolved?",
}
# A question in Chinese comes here in English, but for the words that name no column.
_CHINESE = {"主机": "hosts", "用户": "users", "进程": "processes"}
_ONLY_IN = {"ParentImage": 1, "DestinationIp": 3, "QueryName": 22}
_CHILDREN = re.compile(r"\b(?:processes|programs?)\b.*(?: did| does| has|ed by) ", re.IGNORECASE)
_ANY_FIELD = "|".join(_FIELDS.values())
_VERBS = "|".join(_EVENTS.values())
# To list processes is to list their programs.
_PROCESSES = re.compile(r"\b(which|what|common|frequent) process(?:es)?\b", re.IGNORECASE)
_COUNT = re.compile(
    rf"\b(?:how many|number of|count(?: of)?)(?: the| distinct| different| unique)* "
    rf"(?:({_ANY_FIELD})s|({_VERBS}|events|times))\b"
    rf"|^(?:which|what) (?=(?:{_ANY_FIELD})s? (?:\w+ the most|ran\b|did \S+ (?:{_VERBS})\b))"
    rf"|\bmost (?:common|frequent) (?={_ANY_FIELD})",
    re.IGNORECASE,
)
_BY = re.compile(
    rf"\b(?:per|by|each|every|which|what|common|frequent) ({_ANY_FIELD})s?\b", re.IGNORECASE
)
_FILLER = re.compile(
    rf"{_VERBS}|{_ANY_FIELD}|events|dns|network|the|most|are|is|was|were|there"
    r"|did|do|does|has|have|had|been|in|on|to|for|by|from|this|logs?|made|make|total|which|what",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Count:
    """`distinct` and `by` are fields. `rest` is the question without them."""

    fields: Fields
    distinct: str
    by: list[str]
    rest: str
    of_children: bool


def count_in(asked: Asked) -> Count | None:
    """From the words and the columns' names alone."""
    text = re.sub(f"[台个]?({'|'.join(_CHINESE)})", lambda word: _CHINESE[word[1]], asked.question)
    if re.search(r"[^\W\x00-\x7f]", text):
        return None
    text, listed = _PROCESSES.subn(r"\1 program", plainly(text))
    text += " started" * listed
    if asked.params or not asked.has_tables or not (found := _COUNT.search(text)):
        return None
    logs = [fields for table in asked.schema.values() if not (fields := Fields(table)).lacks()]
    if len(logs) != 1:
        return None
    rest = text.replace(found[0], f" {found[2] or ''} ", 1) if found[1] or found[2] else text
    rest = _BY.sub(" ", re.sub(r"\btimes\b", " ", rest))
    by = list(map(_field, _BY.findall(text)))
    return Count(logs[0], _field(found[1] or ""), by, rest, bool(_CHILDREN.search(text)))


def read_count(asked: Asked, count: Count, grounder: Grounder) -> Goal | Question:
    """With any word that is not placed here, the question goes to `summarize` as it is.

    Raises `Unknown`.
    """
    if (params := _params(count, grounder)) is None:
        return as_summary(asked)
    table = count.fields.table.name
    return as_summary(replace(asked, question="", typed="", params=params, table=table))


def _params(count: Count, grounder: Grounder) -> dict[str, Any] | None:
    said, fields = mentions_in(count.rest), count.fields
    words = [word for word in said.words if not _FILLER.fullmatch(word)]
    if said.unread or said.guids or said.pids or said.hashes:
        return None
    found = grounder.ground(replace(said, words=words))
    # A name that only a command holds is no program's.
    programs = {name for name, (one, *_) in found.processes.items() if one.is_called(name)}
    strays = (w for w in words if not (grounder.hosts_named(w) or grounder.users_named(w)))
    if programs != set(found.processes) or {f"{w.lower()}.exe" for w in strays} - programs:
        return None
    wanted = _wanted(found, with_port=any(re.search(r"[.\]].*:", a) for a in said.addresses))
    events = [e for e, form in _EVENTS.items() if re.search(rf"\b(?:{form})\b", count.rest, re.I)]
    named = (count.distinct, *count.by, *wanted)
    events = events or list({_ONLY_IN[name] for name in named if name in _ONLY_IN})
    if events == [1] and "Image" in wanted and count.of_children:
        wanted["ParentImage"] = wanted.pop("Image")
    # An address that is a host's own could be either end of a connection.
    is_ambiguous = len(events) > 1 or (said.addresses and "DestinationIp" not in wanted)
    if is_ambiguous or any("\\" in name or is_address(name) for name in found.indicators):
        return None
    if "QueryName" in wanted and events == [3]:
        return None
    if fields.lacks(tuple(filter(None, (count.distinct, *count.by, *wanted)))):
        return None
    conditions = [fields.is_event(*events)] if events else []
    for name, values in wanted.items():
        subject = fields.text(name)
        subject = sql("LOWER($x)", x=subject) if name == "QueryName" else subject
        conditions.append(subject.isin(*dict.fromkeys(values)))
    if said.moments:
        if not grounder.span:
            return None
        period = period_of([moment.on(grounder.span[1]) for moment in said.moments])
        time = sql("CAST($time AS TIMESTAMP)", time=fields.text("UtcTime"))
        conditions.append(during(time, *period))
    metric = sql("COUNT(DISTINCT $x)", x=fields.text(count.distinct)) if count.distinct else None
    params: dict[str, Any] = {"metric": to_sql(metric) if metric else "COUNT(*)"}
    if count.by:
        params |= {"dimensions": [to_sql(fields.text(n)) for n in count.by], "order": "highest"}
    return params | ({"where": to_sql(exp.and_(*conditions))} if conditions else {})


def _wanted(found: Grounded, with_port: bool) -> dict[str, list[str]]:
    ends = [split_endpoint(name) for name in found.indicators if ":" in name]
    values = {
        "Hostname": found.hosts,
        "User": found.users,
        "Image": sorted({p.image for group in found.processes.values() for p in group}),
        "DestinationIp": [address for address, _ in ends],
        "DestinationPort": [str(port) for _, port in ends if with_port],
        "QueryName": [name for name in found.indicators if ":" not in name],
    }
    return {name: held for name, held in values.items() if held}


def _field(word: str) -> str:
    return next((name for name, form in _FIELDS.items() if re.fullmatch(form, word, re.I)), "")
