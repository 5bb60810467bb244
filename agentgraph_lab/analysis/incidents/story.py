"""What happened in a cluster, in order of time, and the indicators that it leaves."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agentgraph_lab.analysis.incidents.across_hosts import entered_from, rare_contacts
from agentgraph_lab.analysis.incidents.log import Log, Process, split_endpoint
from agentgraph_lab.analysis.incidents.programs import is_runnable
from agentgraph_lab.analysis.incidents.signs import Sign
from agentgraph_lab.analysis.incidents.trace import Cluster

# Dumps and archives, which an intruder writes in order to take them away.
_LOOT = re.compile(r"\.(?:dmp|bin|zip|7z|rar|cab|dit)$")
# A page that a web server wrote for itself may be the shell that it then ran.
_PAGE = re.compile(r"\.(?:as[hmp]x|asp|jspx?|php)$")
# What the compiler of .NET leaves when a script defines a type.
_SCRATCH = re.compile(r"\\temp\\(\w{8})\\\1\.")
_PROGRAM = re.compile(r'^(?:"[^"]*"|\S+)\s*')


class Happening(NamedTuple):
    """`what` is started, injected, remote, downloaded, wrote, set, connected, entered or read.

    The `object` of a start is the command's arguments.
    """

    time: datetime
    process: Process
    what: str
    object: str
    events: int = 1


class Indicator(NamedTuple):
    kind: str
    value: str
    time: datetime | None
    process: Process


def happenings(log: Log, cluster: Cluster, signs: list[Sign]) -> list[Happening]:
    found = list(_of_members(log, cluster))
    for tie in cluster.ties:
        source = log.processes[tie.source]
        if tie.how == "injected":
            found.append(Happening(tie.time, source, "injected", tie.target))
        elif tie.how == "remote":
            found.append(Happening(tie.time, source, "remote", tie.target))
        elif tie.how == "dropped" and not tie.joins:
            found.append(Happening(tie.time, source, "downloaded" if tie.url else "wrote", tie.via))
    for sign in signs:
        if sign.name == "credentials_read" and sign.time:
            found.append(Happening(sign.time, log.processes[sign.process], "read", "lsass.exe"))
    origin = cluster.origin
    if not origin.since and (call := entered_from(log, origin.process)):
        found.append(Happening(call.last, origin.process, "entered", call.source))
    # Of what shares a time, a call from another host comes first and then the start.
    order = {"remote": -2, "started": -1}
    return sorted(set(found), key=lambda h: (h.time, order.get(h.what, 0), h.process.id, h[2:]))


def _of_members(log: Log, cluster: Cluster) -> Iterator[Happening]:
    calls = {(tie.source, tie.via) for tie in cluster.ties if tie.how == "remote"}
    for key, member in cluster.members.items():
        process = member.process
        if process.started and not member.since:
            yield Happening(process.started, process, "started", _PROGRAM.sub("", process.command))
        contacts = [edge for edge, _ in rare_contacts(log, member)]
        contacts += [e for e in member.did(log, "CONNECTED") if (key, e.target) in calls]
        for edge in contacts:
            yield Happening(edge.time, process, "connected", edge.target, edge.count)
        for edge in member.did(log, "WROTE", "SET") if member.acts else ():
            path = edge.target
            if edge.type == "SET":
                yield Happening(edge.time, process, "set", path, edge.count)
            elif (is_runnable(path) or _LOOT.search(path)) and not _SCRATCH.search(path):
                yield Happening(edge.time, process, "wrote", path, edge.count)
        for edge in member.did(log, "WROTE") if process.kind == "server" else ():
            if _PAGE.search(edge.target):
                yield Happening(edge.time, process, "wrote", edge.target, edge.count)


def indicators(log: Log, cluster: Cluster, story: list[Happening]) -> Iterator[Indicator]:
    """Once for each process. Windows' own programs and their hashes are no indicators."""
    calls = {tie.via for tie in cluster.ties if tie.how == "remote"}
    kinds = {"entered": "caller", "downloaded": "file", "wrote": "file", "set": "registry"}
    for time, process, what, name, _ in story:
        if what == "connected":
            yield Indicator("remote call" if name in calls else "endpoint", name, time, process)
            for edge in (
                cluster.members[process.id].did(log, "RESOLVED") if name not in calls else ()
            ):
                if split_endpoint(name)[0] in edge.answers:
                    yield Indicator("domain", edge.target, edge.time, process)
        elif what in kinds:
            yield Indicator(kinds[what], name, time, process)
    for tie in (tie for tie in cluster.ties if tie.url):
        yield Indicator("url", tie.url, tie.time, log.processes[tie.target])
    dropped = {tie.via for tie in cluster.ties if tie.how == "dropped"}
    for member in cluster.members.values():
        process = member.process
        if process.kind == "loose" or process.image.lower() in dropped:
            yield Indicator("file", process.image.lower(), process.started, process)
            hashes = dict(re.findall(r"(\w+)=(\w+)", process.hashes))
            if best := next((name for name in ("SHA256", "SHA1", "MD5") if name in hashes), None):
                yield Indicator("hash", f"{best}={hashes[best]}", process.started, process)
        if process.user and not process.user.upper().startswith("NT AUTHORITY"):
            yield Indicator("user", process.user, member.began, process)
