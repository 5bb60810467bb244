"""Pivots through the network: remote execution, remote desktops, and a shared rare address."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from ipaddress import ip_address

from agentgraph_lab.analysis.incidents.log import (
    Edge,
    Log,
    Look,
    Process,
    short_host,
    split_endpoint,
)
from agentgraph_lab.analysis.incidents.on_host import Members, is_taken_over, started_on, takeover
from agentgraph_lab.analysis.incidents.programs import name_of
from agentgraph_lab.analysis.incidents.ties import Member, Tie

# How long after a call its process may start, and how far two hosts' clocks may differ.
DELAY, SKEW = timedelta(seconds=60), timedelta(seconds=15)
DESKTOP, FIRST_RPC_PORT = 3389, 49152
_WINRM, _SHARES = (5985, 5986), (135, 139, 445)
CALL_PORTS = (22, DESKTOP, *_WINRM, *_SHARES)
# Names, time, logons and the directory, which every host uses.
_INFRASTRUCTURE = (53, 67, 88, 123, 137, 138, 389, 464, 636, 3268, 3269, 9389)
_WINRM_HOSTS = ("wsmprovhost.exe", "winrshost.exe")
_RPC_BROKERS = ("services.exe", "svchost.exe", "wmiprvse.exe", "taskeng.exe", "dllhost.exe")
# These make calls on behalf of other processes.
_RELAYS = ("system", "svchost.exe", "lsass.exe")
# An address is background when ordinary programs use it on so many hosts, or so many processes.
COMMON_HOSTS, COMMON_PROCESSES, MOST_SHARING = 2, 3, 50
_FLEET = 3
# Edges that have no time are within any bounds, so these bounds give only those.
_NO_TIME = (None, datetime(1970, 1, 1))


def can_start(port: int, process: Process) -> bool:
    """Whether a call to this port is a way to start the process. Port 0 is any of them."""
    above = name_of(process.parent_image)
    if process.program == "explorer.exe":
        return port == DESKTOP
    if not (process.capable or process.kind == "document" or above == "wmiprvse.exe"):
        return False
    if process.program in _WINRM_HOSTS:
        return port in (0, *_WINRM)
    if above == "explorer.exe":
        # The desktop can be driven through DCOM, on a port of its own.
        return port >= FIRST_RPC_PORT
    if above == "sshd.exe":
        return port in (0, 22)
    by_rpc = port in (0, *_SHARES) or port >= FIRST_RPC_PORT
    return above in _RPC_BROKERS and (by_rpc or (above == "wmiprvse.exe" and port in _WINRM))


def caller(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    """The process on another host that had this one started, or that opened its desktop."""
    process = member.process
    if member.since:
        return
    log.at(Look("Host", process.host, "out", *_NO_TIME))
    desktop = log.processes.get(process.parent)
    ways = [process]
    if desktop and desktop.program == "explorer.exe" and process.capable:
        ways.append(desktop)
    for started in ways:
        if started.started and any(can_start(p, started) for p in (*CALL_PORTS, FIRST_RPC_PORT)):
            calls = list(_calls_before(log, started, started.started, members))
            if calls:
                when = started.started
                # A connection says more than a name looked up, and a known member than a stranger.
                edge, via = min(
                    calls,
                    key=lambda c: (c[0].source not in members, not c[1], abs(c[0].last - when)),
                )
                yield Tie(edge.source, process.id, "remote", process.started or when, via)
                return


def _calls_before(
    log: Log, process: Process, when: datetime, members: Members
) -> Iterator[tuple[Edge, str]]:
    window = (when - DELAY, when + SKEW)
    found = []
    for own in log.at(Look("Host", process.host, "out", *_NO_TIME), "HAS_ADDRESS"):
        for edge in log.at(Look("Address", own.target, "in", *window), "CALLED"):
            found.append((edge, own.target, int(edge.details.get("port", 0))))
    # Windows itself makes a call to a file share, but the process behind it looks the name up.
    for name in dict.fromkeys((process.host.lower(), short_host(process.host).lower())):
        found += [(e, "", 0) for e in log.at(Look("Domain", name, "in", *window), "RESOLVED")]
    for edge, address, port in found:
        source = log.processes[edge.source]
        # Of a process's calls only the lowest port is kept, and 135 leads on to a port for RPC.
        fits = can_start(port, process) or (port == 135 and can_start(FIRST_RPC_PORT, process))
        if source.host == process.host or not fits:
            continue
        relay = source.program in _RELAYS and source.id not in members
        if source.capable or (not relay and is_taken_over(log, source, members, edge.last)):
            yield edge, f"{address}:{port}" if address else ""


def called(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    """What started on the hosts that it called."""
    for edge in member.did(log, "CONNECTED") if member.acts else ():
        address, port = split_endpoint(edge.target)
        if not is_call(port) or not is_routable(address):
            continue
        # Two short windows, since between a first and a last call may lie a day of other work.
        for host in hosts_at(log, address):
            for when in (
                dict.fromkeys((edge.time, edge.last)) if host != member.process.host else ()
            ):
                for process in started_on(log, host, when - SKEW, when + DELAY):
                    if can_start(port, process):
                        for one in _in_session(log, process):
                            yield Tie(
                                edge.source, one.id, "remote", one.started or when, edge.target
                            )


def _in_session(log: Log, process: Process) -> list[Process]:
    if process.program != "explorer.exe":
        return [process]
    opened = (log.processes[edge.target] for edge in log.out_of(process, None, "SPAWNED"))
    return [child for child in opened if child.capable]


def hosts_at(log: Log, address: str) -> list[str]:
    return [
        edge.source for edge in log.at(Look("Address", address, "in", *_NO_TIME), "HAS_ADDRESS")
    ]


def entered_from(log: Log, process: Process) -> Edge | None:
    """The call that its host took just before it started, for when the caller is not logged."""
    if process.started is None or not any(can_start(p, process) for p in CALL_PORTS):
        return None
    look = Look("Host", process.host, "in", process.started - SKEW, process.started)
    calls = [
        e for e in log.at(look, "REACHED") if can_start(int(e.details.get("port", 0)), process)
    ]
    return max((e for e in calls if is_routable(e.source)), key=lambda e: e.last, default=None)


def is_call(port: int) -> bool:
    return port in CALL_PORTS or port >= FIRST_RPC_PORT


def is_routable(address: str) -> bool:
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    return not (ip.is_loopback or ip.is_multicast or ip.is_link_local or ip.is_unspecified)


def rare_contacts(log: Log, member: Member) -> Iterator[tuple[Edge, list[Edge]]]:
    """Its connections to endpoints that ordinary programs leave alone, with the others' to each."""
    for edge in member.did(log, "CONNECTED") if member.acts else ():
        address, port = split_endpoint(edge.target)
        if port in (*_INFRASTRUCTURE, *CALL_PORTS) or not is_routable(address):
            continue
        if port >= FIRST_RPC_PORT and hosts_at(log, address):
            continue
        contacts = log.at(Look("Endpoint", edge.target, "in"), "CONNECTED")
        others = [log.on_time(other) for other in contacts if other.source != edge.source]
        if contacts and (own := _not_background(log, member.process, others)) is not None:
            yield edge, own


def _not_background(log: Log, process: Process, others: list[Edge]) -> list[Edge] | None:
    """`None` when the endpoint itself is background."""
    if len(others) > MOST_SHARING and len({log.processes[e.source].program for e in others}) > 2:
        return None
    fleet: dict[str, set[str]] = defaultdict(set)
    for edge in others:
        fleet[log.processes[edge.source].program].add(log.processes[edge.source].host)
    own, usual = [], []
    for edge in others:
        other = log.processes[edge.source]
        deployed = other.kind == "loose" and len(fleet[other.program]) >= _FLEET
        if other.capable:
            suspect = not deployed or other.program == process.program
        else:
            suspect = len(others) <= MOST_SHARING and bool(tampering(log, other, edge.last))
        if suspect:
            own.append(edge)
        else:
            usual.append(other)
    common = len({other.host for other in usual}) >= COMMON_HOSTS or len(usual) >= COMMON_PROCESSES
    # What the logon service calls is a domain controller.
    return None if common or any(other.program == "lsass.exe" for other in usual) else own


def tampering(log: Log, process: Process, before: datetime) -> Edge | None:
    """An injection, or else a handle that would have allowed one."""
    handles = (
        edge
        for edge in log.into(process, "OPENED_TO_WRITE")
        if log.processes[edge.source].capable and edge.source != process.parent
        if before - DELAY * 10 <= edge.last <= before + DELAY
    )
    return takeover(log, process) or next(handles, None)


def same_address(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    for edge, others in rare_contacts(log, member):
        for other in others:
            process = log.processes[other.source]
            if process.id in members or process.capable or takeover(log, process):
                yield Tie(edge.source, process.id, "same address", other.time, edge.target)
            elif (handle := tampering(log, process, other.last)) and handle.source in members:
                yield Tie(handle.source, process.id, "injected", handle.time)


PIVOTS = (caller, called, same_address)
