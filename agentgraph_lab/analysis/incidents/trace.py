"""From seeds to incidents: every pivot from every member, as far as the log has been read."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from agentgraph_lab.analysis.incidents import across_hosts, on_host
from agentgraph_lab.analysis.incidents.log import Log, Process
from agentgraph_lab.analysis.incidents.ties import TAKEOVERS, Member, Pivot, Tie

PIVOTS: tuple[Pivot, ...] = (*on_host.PIVOTS, *across_hosts.PIVOTS)
MOST_MEMBERS = 500
_FIRMEST_FIRST = ("injected", "spawned", "remote", "loaded", "scheduled", "dropped", "same address")


@dataclass(frozen=True)
class Cluster:
    """Members that are tied to each other, in order of time."""

    members: dict[str, Member]
    ties: list[Tie]

    @cached_property
    def causes(self) -> dict[str, Tie]:
        """The firmest tie that explains each member. A shared address explains none."""
        found: dict[str, Tie] = {}
        for tie in sorted(self.ties, key=lambda tie: (_FIRMEST_FIRST.index(tie.how), tie.time)):
            if tie.joins and tie.how != "same address" and tie.target not in found:
                above = tie.source
                while above in found and above != tie.target:
                    above = found[above].source
                if above != tie.target:
                    found[tie.target] = tie
        return found

    @property
    def origin(self) -> Member:
        return next(member for key, member in self.members.items() if key not in self.causes)

    def path_to(self, process: str) -> list[str]:
        path = [process]
        while path[0] in self.causes:
            path.insert(0, self.causes[path[0]].source)
        return path

    def background_of(self, process: str, how: str) -> Tie | None:
        return next(
            (t for t in self.ties if (t.target, t.how, t.joins) == (process, how, False)), None
        )


class Trace:
    """Afterwards `log.wanted` holds what the next round should read."""

    def __init__(self, log: Log, seeds: Iterable[Process]) -> None:
        self.log = log
        self.members: dict[str, Member] = {}
        self.ties: dict[tuple[str, str, str], Tie] = {}
        self.full = False
        self._open: deque[str] = deque()
        for seed in seeds:
            if not log.is_left_out(seed.id):
                self._admit(seed.id, None)
        while self._open:
            self._pivot(self.members[self._open.popleft()])

    def _pivot(self, member: Member) -> None:
        # Windows' own process is no suspect for what it starts, even when it is asked about.
        idle = member.process.kind == "system" and member.since is None
        for pivot in (on_host.injection,) if idle else PIVOTS:
            for tie in pivot(self.log, member, self.members):
                if tie.joins:
                    self._admit(tie.source, None)
                    self._admit(tie.target, tie.time if tie.how in TAKEOVERS else None)
                if tie.target in self.members and (tie.source in self.members or not tie.joins):
                    known = self.ties.get(key := (tie.source, tie.target, tie.how))
                    if known is None or (tie.joins, bool(tie.via)) > (known.joins, bool(known.via)):
                        self.ties[key] = tie

    def _admit(self, key: str, taken: datetime | None) -> None:
        process, known = self.log.processes[key], self.members.get(key)
        if known is None and len(self.members) >= MOST_MEMBERS:
            self.full = True
            return
        since = None
        if not process.capable and process.parent not in self.members:
            edge = on_host.takeover(self.log, process)
            times = (taken, edge and edge.time, known and known.since)
            since = min((time for time in times if time), default=None)
        if known is None or (since and since != known.since):
            self.members[key] = Member(process, since)
            self._open.append(key)

    def clusters(self) -> list[Cluster]:
        neighbours: dict[str, list[str]] = defaultdict(list)
        for tie in (tie for tie in self.ties.values() if tie.joins):
            neighbours[tie.source].append(tie.target)
            neighbours[tie.target].append(tie.source)
        found: list[Cluster] = []
        seen: set[str] = set()
        for first in (key for key in self.members if key not in seen):
            group = [first]
            seen.add(first)
            for key in group:
                fresh = [other for other in dict.fromkeys(neighbours[key]) if other not in seen]
                seen.update(fresh)
                group += fresh
            group.sort(key=lambda key: (self.members[key].began or datetime.min, key))
            members = {key: self.members[key] for key in group}
            found.append(Cluster(members, [t for t in self.ties.values() if t.target in members]))
        return found
