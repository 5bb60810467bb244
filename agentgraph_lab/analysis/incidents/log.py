"""The part of a log that has been read so far, and what a trace would like to read next."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from ntpath import basename
from typing import Any, Literal, NamedTuple

import pandas as pd

from agentgraph_lab.analysis.incidents.programs import CAPABLE, ORDINARY, Kind, kind_of, name_of

TEXTS = ("image", "command", "host", "user", "pid", "parent", "parent_image", "hashes")
NETWORK = ("CONNECTED", "CALLED", "RESOLVED")
_DETAILS = ("port", "access", "unbacked", "value", "origin", "answers")
# A connection that is dated this long before its own process shows a clock gone wrong.
_DRIFT = timedelta(minutes=1)


@dataclass(frozen=True)
class Process:
    """`started` is `None` when the log does not have its start."""

    id: str
    started: datetime | None = None
    image: str = ""
    command: str = ""
    host: str = ""
    user: str = ""
    pid: str = ""
    parent: str = ""
    parent_image: str = ""
    hashes: str = ""

    @cached_property
    def kind(self) -> Kind:
        # The sensor gives every process that it cannot identify the same GUID of zeros.
        return kind_of(self.image) if self.id.strip("{}-0") else "system"

    @property
    def name(self) -> str:
        return basename(self.image) or self.id

    @property
    def program(self) -> str:
        return name_of(self.image)

    @property
    def capable(self) -> bool:
        return self.kind in CAPABLE

    @property
    def ordinary(self) -> bool:
        return self.kind in ORDINARY

    def is_called(self, name: str) -> bool:
        return name.lower() in (self.program, self.image.lower())


class Look(NamedTuple):
    """The edges at one node, within bounds of time."""

    label: str
    id: str
    direction: Literal["out", "in", "both"]
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class Edge:
    """`count` events from `time` to `last`. Its node has `matches` edges of this type."""

    type: str
    source: str
    target: str
    outward: bool
    time: datetime
    last: datetime
    count: int
    matches: int
    details: Mapping[str, str]

    @property
    def far(self) -> str:
        return self.target if self.outward else self.source

    @property
    def answers(self) -> list[str]:
        """The addresses that a name was resolved to."""
        return self.details.get("answers", "").replace("::ffff:", "").split(";")

    @property
    def port(self) -> int:
        """A column with gaps holds floats."""
        return int(float(self.details.get("port", 0)))


@dataclass
class Reading:
    """One result: its edges by the look that they answer, and the processes that it describes."""

    edges: dict[Look, list[Edge]] = field(default_factory=dict)
    processes: dict[str, Process] = field(default_factory=dict)


def process_of(row: Mapping[Any, Any], id_column: str = "id", prefix: str = "") -> Process:
    texts = {name: text for name in TEXTS if (text := _text(row.get(prefix + name)))}
    return Process(row[id_column], _moment(row.get(f"{prefix}started")), **texts)


def read_processes(frame: pd.DataFrame) -> Reading:
    return Reading(processes={row["id"]: process_of(row) for row in frame.to_dict("records")})


def read_edges(frame: pd.DataFrame, looks: list[Look]) -> Reading:
    reading = Reading({look: [] for look in looks})
    for row in frame.to_dict("records"):
        if row["far_label"] == "Process" and row["far"] not in reading.processes:
            reading.processes[row["far"]] = process_of(row, "far", "far_")
        time = _moment(row["time"])
        if time is None and row["type"] != "HAS_ADDRESS":
            continue
        edge = Edge(
            row["type"],
            row["source"],
            row["target"],
            row["direction"] == "out",
            time or datetime.min,
            _moment(row["last_time"]) or datetime.min,
            int(row["edges"]),
            int(row["matches"]),
            {name: text for name in _DETAILS if (text := _text(row.get(name)))},
        )
        reading.edges[looks[int(row["entry"])]].append(edge)
    return reading


def split_endpoint(endpoint: str) -> tuple[str, int]:
    address, _, port = endpoint.rpartition(":")
    return address.strip("[]"), int(port) if port.isdecimal() else 0


def short_host(host: str) -> str:
    return host.partition(".")[0]


class Log:
    """A look that has not been read gives no edges, and is noted in `wanted`.

    `left_out` may hold ids, and also addresses and the names of hosts, programs and users.
    """

    def __init__(self, readings: Iterable[Reading], left_out: Collection[str] = ()) -> None:
        self.processes: dict[str, Process] = {}
        self._edges: dict[Look, list[Edge]] = {}
        for reading in readings:
            self.processes |= reading.processes
            self._edges |= reading.edges
        self.wanted: dict[Look, None] = {}
        self._left_out = {name.lower() for name in left_out}
        self.drift = self._drift()

    def is_left_out(self, node: str) -> bool:
        if not self._left_out:
            return False
        names = [node, split_endpoint(node)[0]]
        if process := self.processes.get(node):
            names += [process.program, process.host, short_host(process.host), process.user]
            names.append(process.image)
        return any(name.lower() in self._left_out for name in names)

    def has(self, look: Look) -> bool:
        return look in self._edges

    def at(self, look: Look, *types: str) -> list[Edge]:
        if self.is_left_out(look.id):
            return []
        whole = look._replace(direction="both")
        found = self._edges.get(look, self._edges.get(whole))
        if found is None:
            self.wanted[look] = None
        return [
            edge
            for edge in found or ()
            if edge.type in types and look.direction in ("both", "out" if edge.outward else "in")
            if not self.is_left_out(edge.far)
        ]

    def into(self, process: Process, *types: str) -> list[Edge]:
        return self.at(Look("Process", process.id, "in"), *types)

    def out_of(self, process: Process, since: datetime | None, *types: str) -> list[Edge]:
        """In the host's own time, whatever the clock of its network events says."""
        drift = self.drift.get(process.host, timedelta())
        look = Look("Process", process.id, "out", since and since - drift - _DRIFT)
        edges = [self.on_time(edge) for edge in self.at(look, *types)]
        # The drift is only known to within the delay of a first connection.
        slack = dict.fromkeys(NETWORK, min(drift, _DRIFT))
        return [e for e in edges if not since or e.last + slack.get(e.type, timedelta()) >= since]

    def on_time(self, edge: Edge) -> Edge:
        drift = edge.type in NETWORK and self.drift.get(self.processes[edge.source].host)
        return replace(edge, time=edge.time + drift, last=edge.last + drift) if drift else edge

    def frontier(self) -> list[Look]:
        """What is wanted, with the two directions of a node as one look."""
        looks: dict[Look, None] = {}
        for look in self.wanted:
            sides = (look._replace(direction="in"), look._replace(direction="out"))
            both = all(side in self.wanted for side in sides)
            looks[look._replace(direction="both") if both else look] = None
        return list(looks)

    def _drift(self) -> dict[str, timedelta]:
        """Sysmon dates network events by a clock that stands still while a machine sleeps."""
        drift: dict[str, timedelta] = {}
        for edges in self._edges.values():
            for edge in (edge for edge in edges if edge.type in NETWORK):
                process = self.processes.get(edge.source)
                if process and process.started:
                    gap = process.started - edge.time
                    if gap > drift.get(process.host, _DRIFT):
                        drift[process.host] = gap
        return drift


def _text(value: Any) -> str:
    return "" if pd.isna(value) or value == "-" else str(value)


def _moment(value: Any) -> datetime | None:
    return None if pd.isna(value) else pd.Timestamp(value).tz_localize(None).to_pydatetime()
