"""What the pivots work with: a member of the incident, and its ties to other processes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from agentgraph_lab.analysis.incidents.log import Edge, Log, Process

How = Literal["spawned", "injected", "loaded", "dropped", "scheduled", "remote", "same address"]
# These put an intruder's code into a process that had a life of its own.
TAKEOVERS = ("injected", "loaded")


@dataclass(frozen=True)
class Tie:
    """`source` led to `target`, `via` a file or an address.

    Unless it `joins`, the source is background that only tells where the target came from.
    """

    source: str
    target: str
    how: How
    time: datetime
    via: str = ""
    joins: bool = True
    url: str = ""


@dataclass(frozen=True)
class Member:
    """One that was taken over belongs to the incident only `since` then."""

    process: Process
    since: datetime | None = None

    def did(self, log: Log, *types: str) -> list[Edge]:
        return log.out_of(self.process, self.since, *types)

    @property
    def began(self) -> datetime | None:
        return self.since or self.process.started

    @property
    def acts(self) -> bool:
        """Whether what it does may be an intruder's doing, and not the program's own."""
        return self.since is not None or self.process.kind not in (
            "system",
            "carrier",
            "installed",
            "document",
            "server",
        )


Pivot = Callable[[Log, Member, Mapping[str, Member]], Iterator[Tie]]
