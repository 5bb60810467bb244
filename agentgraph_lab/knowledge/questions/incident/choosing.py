"""Which of the processes that share a name is meant."""

import re
from datetime import datetime, timedelta

from agentgraph_lab.analysis.incidents.log import Process, short_host
from agentgraph_lab.chain import Question, say
from agentgraph_lab.chain.step import digest
from agentgraph_lab.knowledge.questions.incident.grounding import Grounded, Grounder
from agentgraph_lab.knowledge.questions.incident.mentions import (
    Mentions,
    Moment,
    mentions_in,
    period_of,
)
from agentgraph_lab.knowledge.reading.asked import Asked

MOST_CHOICES = 7
_ALL = re.compile(r"\b(?:all|every\w*|both)\b|全部|所有", re.IGNORECASE)
# An alert's time is seldom the process's own to the digit.
_NEAR = timedelta(minutes=2)


def choose(
    asked: Asked, grounder: Grounder, said: Mentions, found: Grounded
) -> list[Process] | Question:
    chosen: dict[str, Process] = {}
    for name, named in found.processes.items():
        group = named if said.guids else _fitting(named, said, found)
        if len(group) > 1 and found.indicators:
            touching = grounder.touching(found.indicators)
            group = [process for process in group if process.id in touching] or group
        # A hash, or an uninstalled program, is one file, and so stands for every run of it.
        is_file = name in said.hashes or (
            len({p.image.lower() for p in group}) == 1 and group[0].kind == "loose"
        )
        # So do the commands that name an address or a file.
        is_file |= not name.startswith("PID ") and not any(p.is_called(name) for p in named)
        asked_before = 0
        while not group or (len(group) > 1 and not is_file):
            offered = newest_first(group or named)
            key = f"incident:which:{digest(name, [p.id for p in offered], asked_before)}"
            if (reply := asked.replies.get(key)) is None:
                choices = [
                    *map(described, offered[:MOST_CHOICES]),
                    "全部" if asked.typed else "All",
                ]
                problem = say(
                    f"incident.which.{'many' if group else 'none'}", value=name, count=len(offered)
                )
                return Question(key, problem, tuple(choices[:-1] if len(offered) == 1 else choices))
            if _ALL.search(reply):
                group = offered
                break
            group, asked_before = _replied(grounder, offered, reply), asked_before + 1
        chosen |= {process.id: process for process in newest_first(group)}
    return list(chosen.values())


def _replied(grounder: Grounder, offered: list[Process], reply: str) -> list[Process]:
    if exact := [process for process in offered if described(process) == reply]:
        return exact[:1]
    said = mentions_in(f"PID {reply}" if reply.isdecimal() else reply)
    names = [*said.words, *said.dotted, *said.users]
    hosts = [host for name in names for host in grounder.hosts_named(name)]
    users = [user for name in names for user in grounder.users_named(name)]
    guids = [guid.lower() for guid in said.guids]
    left = [p for p in offered if not guids or p.id.lower().strip("{}") in guids]
    left = [p for p in left if not said.pids or p.pid in said.pids]
    return _fitting(left, said, Grounded(hosts=hosts, users=users))


def _fitting(processes: list[Process], said: Mentions, found: Grounded) -> list[Process]:
    there = [p for p in processes if not found.hosts or p.host in found.hosts]
    return at_time([p for p in there if not found.users or p.user in found.users], said.moments)


def described(process: Process) -> str:
    """In words that, given as a reply, single it out."""
    parts = [short_host(process.host)]
    if process.started:
        parts.append(process.started.isoformat(" ", "milliseconds"))
    if process.pid or not process.started:
        parts.append(f"PID {process.pid}" if process.pid else process.id)
    return f"{process.name} ({', '.join(parts)})"


def at_time(processes: list[Process], moments: list[Moment]) -> list[Process]:
    """Those that began then or, failing that, those that may have been running."""
    if not moments:
        return processes
    timed = [(process, process.started) for process in processes if process.started]
    undated = [process for process in processes if not process.started]
    if len(moments) > 1 or moments[0].side:
        spans = ((p, start, period_of([m.on(start) for m in moments])) for p, start in timed)
        return [p for p, start, (since, until) in spans if since <= start < until] or undated
    gaps = [(process, start - moments[0].on(start).start) for process, start in timed]
    for before, after in ((timedelta(), moments[0].length), (_NEAR, moments[0].length + _NEAR)):
        if found := [process for process, gap in gaps if -before <= gap < after]:
            return found
    return [process for process, gap in gaps if gap < timedelta()] + undated


def newest_first(processes: list[Process]) -> list[Process]:
    return sorted(processes, key=lambda p: (p.started or datetime.min, p.id), reverse=True)
