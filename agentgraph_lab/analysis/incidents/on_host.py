"""Pivots within one host: ancestry, injection, dropped files and scheduled commands."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from agentgraph_lab.analysis.incidents.log import Edge, Log, Look, Process
from agentgraph_lab.analysis.incidents.ports import is_domain_traffic
from agentgraph_lab.analysis.incidents.programs import (
    ORDINARY,
    is_in_place,
    is_runnable,
    kind_of,
    name_of,
    named_file,
)
from agentgraph_lab.analysis.incidents.ties import How, Member, Tie

Members = Mapping[str, Member]
# The rights to allocate and write memory and to start a thread, and the mark of "all access".
_INJECTING, _ALL_ACCESS = 0x2A, 0x1F0000
# A host process that runs the same command more often than this does so by habit.
HABIT = 20
_SCHEDULERS = ("sc.exe", "schtasks.exe", "at.exe", "wmic.exe")
_BROKERS = ("services.exe", "svchost.exe", "wmiprvse.exe", "taskeng.exe", "taskhostw.exe")
_SCHEDULED_WITHIN = timedelta(minutes=10)
_SHORTEST_COMMAND = 12
_PROMPTLY = timedelta(minutes=1)


def is_injection(log: Log, edge: Edge) -> bool:
    """A parent opens its child, tools list processes with all access, and Ctrl-C is a thread."""
    source, target = log.processes[edge.source], log.processes[edge.target]
    if "csrss.exe" in (source.program, target.program) or source is target:
        return False
    if edge.type == "INJECTED":
        return True
    access = rights(edge)
    exact = access & _INJECTING == _INJECTING and access & _ALL_ACCESS != _ALL_ACCESS
    return exact and target.parent != source.id


def rights(edge: Edge) -> int:
    text = edge.details.get("access", "")
    return int(text, 16) if re.fullmatch(r"0[xX][0-9a-fA-F]+", text) else 0


def takeover(log: Log, process: Process, depth: int = 3) -> Edge | None:
    """The first injection into it that is not Windows' or an installed program's own."""
    edges = sorted(log.into(process, "INJECTED", "OPENED_TO_WRITE"), key=lambda edge: edge.time)
    for edge in edges:
        source = log.processes[edge.source]
        if not is_injection(log, edge):
            if source.capable and not process.capable and _takes_up_contact(log, edge):
                return edge
        elif not source.ordinary:
            return edge
        elif depth and edge.type == "INJECTED":
            earlier = takeover(log, source, depth - 1)
            if earlier and earlier.time <= edge.last:
                return edge
    return None


def _takes_up_contact(log: Log, handle: Edge) -> bool:
    """Whether a process, once opened with all access, first called what its opener calls."""
    source, target = log.processes[handle.source], log.processes[handle.target]
    if handle.type == "INJECTED" or target.parent == source.id or target.program == "lsass.exe":
        return False
    known = {edge.target for edge in log.out_of(source, None, "CONNECTED")}
    return any(
        edge.target in known
        and not is_domain_traffic(edge.target)
        and abs(edge.time - handle.last) <= _PROMPTLY
        for edge in log.out_of(target, None, "CONNECTED")
    )


def is_taken_over(log: Log, process: Process, members: Members, by: datetime) -> bool:
    known = members.get(process.id)
    since = known.since if known else None
    if since is None and (edge := takeover(log, process)):
        since = edge.time
    return since is not None and since <= by


def parent(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    process = member.process
    if member.since:
        return
    if process.parent and kind_of(process.parent_image) not in ORDINARY:
        # Asking now saves a round for each generation.
        log.at(Look("Process", process.parent, "in"))
    for edge in log.into(process, "SPAWNED"):
        above = log.processes[edge.source]
        joins = not above.ordinary or is_taken_over(log, above, members, edge.time)
        yield Tie(above.id, process.id, "spawned", edge.time, joins=joins)


def children(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    """A process with a life of its own goes on starting its usual children."""
    spawned = [(edge, log.processes[edge.target]) for edge in member.did(log, "SPAWNED")]
    habits = Counter(child.command for _, child in spawned)
    handles = {edge.target: edge for edge in member.did(log, "OPENED_TO_WRITE")}
    for edge, child in spawned:
        if child.kind == "console" or not (member.acts or child.capable):
            continue
        if member.since:
            # Where the call stack was logged, it tells injected code from the program's own.
            unbacked = handles[child.id].details.get("unbacked") if child.id in handles else None
            usual = child.ordinary or child.kind == "document" or habits[child.command] > HABIT
            starts_all = member.process.program in ("explorer.exe", "services.exe")
            if unbacked != "true" and (usual or (unbacked and starts_all)):
                continue
        yield Tie(member.process.id, child.id, "spawned", edge.time)


def injection(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    if edge := takeover(log, member.process):
        yield Tie(edge.source, edge.target, "injected", edge.time)
    for edge in member.did(log, "INJECTED", "OPENED_TO_WRITE"):
        # A host process opens others in its own work, even after it was taken over.
        own_work = (
            edge.type != "INJECTED" and edge.details.get("unbacked") == "false" and member.since
        )
        if member.acts and not own_work and is_injection(log, edge):
            yield Tie(edge.source, edge.target, "injected", edge.time)


def dropper(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    """Who wrote the file that it runs, names or loads."""
    process = member.process
    if process.started is None or member.since:
        return
    image, named = process.image.lower(), named_file(process.command)
    used = {path: process.started for path in (image, named) if path and not is_in_place(path)}
    if process.kind == "windows":
        # A file may have been put among Windows' own.
        used[image] = process.started
    used |= {e.target: e.time for e in member.did(log, "LOADED") if not is_in_place(e.target)}
    for path, when in used.items():
        writes = [
            edge
            for edge in log.at(Look("File", path, "in"), "WROTE")
            if edge.time <= when and log.processes[edge.source].host == process.host
        ]
        if last := max(writes, key=lambda edge: edge.time, default=None):
            writer = log.processes[last.source]
            joins = writer.capable or is_taken_over(log, writer, members, last.last)
            url = last.details.get("origin", "")
            if writer is not process:
                yield Tie(writer.id, process.id, "dropped", last.time, path, joins, url)


def users_of(log: Log, path: str, writer: Process, since: datetime) -> Iterator[Edge]:
    """A scanner also names a file, and does nothing with it."""
    for edge in log.at(Look("File", path, "in"), "RAN_FROM", "NAMED", "LOADED"):
        user = log.processes[edge.source]
        later = user.host == writer.host and edge.last >= since and user.id != writer.id
        if later and (edge.type != "NAMED" or user.capable or user.kind == "document"):
            yield edge


def dropped(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    for write in member.did(log, "WROTE"):
        if member.acts and is_runnable(write.target):
            for edge in users_of(log, write.target, member.process, write.time):
                how: How = "loaded" if edge.type == "LOADED" else "dropped"
                yield Tie(write.source, edge.source, how, edge.time, write.target)


def scheduled(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    """A service or a task runs the very command that another process asked for."""
    process, began = member.process, member.process.started
    if began is None:
        return
    if process.program in _SCHEDULERS:
        for later in started_on(log, process.host, began, began + _SCHEDULED_WITHIN):
            if later.started and _is_handed_over(process, later):
                yield Tie(process.id, later.id, "scheduled", later.started)
    elif process.capable and name_of(process.parent_image) in _BROKERS:
        for earlier in started_on(log, process.host, began - _SCHEDULED_WITHIN, began):
            if earlier.program in _SCHEDULERS and _is_handed_over(earlier, process):
                yield Tie(earlier.id, process.id, "scheduled", began)


def autostart(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    """Windows runs the very command that another process put in the registry."""
    process = member.process
    if process.started and _starts_by_itself(process) and process.kind == "interpreter":
        for edge in log.at(Look("Host", process.host, "in", None, process.started), "CONFIGURED"):
            setter = log.processes[edge.source]
            if setter.capable and _runs(process, edge.details.get("value", "")):
                yield Tie(setter.id, process.id, "scheduled", process.started)
    for edge in member.did(log, "SET") if member.acts else ():
        command = edge.details.get("value", "")
        # A command that only runs a dropped file is followed through that file.
        if " -" in command or " /" in command:
            for later in started_on(log, process.host, edge.time, None):
                if later.started and _starts_by_itself(later) and _runs(later, command):
                    yield Tie(process.id, later.id, "scheduled", later.started)


def _starts_by_itself(process: Process) -> bool:
    has_arguments = len(process.command.partition(".exe")[2]) >= _SHORTEST_COMMAND
    return has_arguments and name_of(process.parent_image) in ("explorer.exe", *_BROKERS)


def started_on(log: Log, host: str, since: datetime, until: datetime | None) -> list[Process]:
    return [log.processes[e.target] for e in log.at(Look("Host", host, "out", since, until), "RAN")]


def _is_handed_over(asker: Process, started: Process) -> bool:
    return name_of(started.parent_image) in _BROKERS and _runs(started, asker.command)


def _runs(started: Process, order: str) -> bool:
    def squashed(text: str) -> str:
        return re.sub(r"[\s\"'\\]", "", text.lower())

    whole = squashed(started.command)
    # Windows spells the program's path its own way, so the arguments alone will do.
    parts = (whole, whole.partition(".exe")[2])
    return any(len(part) >= _SHORTEST_COMMAND and part in squashed(order) for part in parts)


PIVOTS = (parent, children, injection, dropper, dropped, scheduled, autostart)
