"""Pivots through the network: remote execution, remote desktops, and a shared rare address."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from agentgraph_lab.analysis.incidents.log import (
    Edge,
    Log,
    Look,
    Process,
    short_host,
    split_endpoint,
)
from agentgraph_lab.analysis.incidents.on_host import Members, is_taken_over, started_on, takeover
from agentgraph_lab.analysis.incidents.ports import (
    CALL_PORTS,
    DESKTOP,
    FIRST_RPC_PORT,
    INFRASTRUCTURE,
    SHARES,
    WINRM,
    is_call,
    is_inside,
    is_routable,
)
from agentgraph_lab.analysis.incidents.programs import name_of
from agentgraph_lab.analysis.incidents.ties import Member, Tie

# How long after a call its process may start, and how far two hosts' clocks may differ.
DELAY, SKEW = timedelta(seconds=60), timedelta(seconds=15)
WIDE_SKEW = timedelta(minutes=5)
# A connection is logged a little after it is made.
_LATE = timedelta(seconds=3)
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
        return port in (0, *WINRM)
    if above == "explorer.exe":
        # The desktop can be driven through DCOM, on a port of its own.
        return port >= FIRST_RPC_PORT
    if above == "sshd.exe":
        return port in (0, 22)
    by_rpc = port in (0, *SHARES) or port >= FIRST_RPC_PORT
    return above in _RPC_BROKERS and (by_rpc or (above == "wmiprvse.exe" and port in WINRM))


def _fits(port: int, process: Process) -> bool:
    """Of parallel calls only the lowest port is kept, and 135 leads on to a port for RPC."""
    return can_start(port, process) or (port == 135 and can_start(FIRST_RPC_PORT, process))


def caller(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    """The process on another host that had this one started, or that opened its desktop."""
    process = member.process
    if member.since or process.started is None:
        return
    log.at(Look("Host", process.host, "out", *_NO_TIME))
    above = log.processes.get(process.parent)
    desktop = above if above and above.program == "explorer.exe" and process.capable else None
    for started in filter(None, (process, desktop)):
        when = started.started
        if when is None or not any(can_start(p, started) for p in (*CALL_PORTS, FIRST_RPC_PORT)):
            continue
        calls = list(_calls(log, started, (when - DELAY, when + SKEW), members))
        if not calls and (taken := entered_from(log, started)):
            # The host's own log has the call, so the caller's clock may be off by more.
            hosts = hosts_at(log, taken.source)
            wider = _calls(log, started, (when - WIDE_SKEW, when + WIDE_SKEW), members)
            calls = [call for call in wider if log.processes[call[0].source].host in hosts]
        if calls:
            # A known member says more than a stranger, and a connection than a name looked up.
            ranks = [(e.source not in members, not via, abs(e.last - when)) for e, via in calls]
            edge, via = calls[ranks.index(min(ranks))]
            yield Tie(edge.source, process.id, "remote", process.started, via)
            return


def _calls(
    log: Log, process: Process, window: tuple[datetime, datetime], members: Members
) -> Iterator[tuple[Edge, str]]:
    found = []
    for own in log.at(Look("Host", process.host, "out", *_NO_TIME), "HAS_ADDRESS"):
        for edge in log.at(Look("Address", own.target, "in", *window), "CALLED"):
            found.append((edge, own.target, edge.port))
    # Windows itself makes a call to a file share, but the process behind it looks the name up.
    for name in dict.fromkeys((process.host.lower(), short_host(process.host).lower())):
        found += [(e, "", 0) for e in log.at(Look("Domain", name, "in", *window), "RESOLVED")]
    for edge, address, port in found:
        source = log.processes[edge.source]
        if source.host == process.host or not _fits(port, process):
            continue
        relay = source.program in _RELAYS and source.id not in members
        if source.capable or (not relay and is_taken_over(log, source, members, edge.last)):
            yield edge, f"{address}:{port}" if address else ""


def called(log: Log, member: Member, members: Members) -> Iterator[Tie]:
    """What started on the hosts that it called, or whose names it looked up."""
    for edge in member.did(log, "CONNECTED", "RESOLVED") if member.acts else ():
        if edge.type == "CONNECTED":
            (address, port), via = split_endpoint(edge.target), edge.target
            addresses = [address] if is_call(port) and is_routable(address) else []
        else:
            addresses, port, via = list(filter(is_inside, edge.answers)), 0, ""
        hosts = {host for address in addresses for host in hosts_at(log, address)}
        for host in sorted(hosts - {member.process.host}):
            for process in started_by(log, host, port, edge):
                for one in _in_session(log, process):
                    yield Tie(edge.source, one.id, "remote", one.started or edge.time, via)


def started_by(log: Log, host: str, port: int, calls: Edge) -> Iterator[Process]:
    """Only the first and the last call count, since a day of other work may lie between them."""
    for when in dict.fromkeys((calls.time, calls.last)):
        started = started_on(log, host, when - SKEW, when + DELAY)
        yield from (process for process in started if can_start(port, process))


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
    ports = (*CALL_PORTS, FIRST_RPC_PORT)
    if process.started is None or not any(can_start(port, process) for port in ports):
        return None
    look = Look("Host", process.host, "in", process.started - SKEW, process.started + _LATE)
    calls = [e for e in log.at(look, "REACHED") if _fits(e.port, process)]
    return max((e for e in calls if is_routable(e.source)), key=lambda e: e.last, default=None)


def rare_contacts(log: Log, member: Member) -> Iterator[tuple[Edge, list[Edge]]]:
    """Its connections to endpoints that ordinary programs leave alone, with the others' to each."""
    for edge in member.did(log, "CONNECTED") if member.acts else ():
        address, port = split_endpoint(edge.target)
        if port in (*INFRASTRUCTURE, *CALL_PORTS) or not is_routable(address):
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
