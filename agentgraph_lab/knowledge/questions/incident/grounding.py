"""What a question names, looked up in the graph."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from agentgraph_lab.analysis.incidents.log import Process, process_of, short_host, split_endpoint
from agentgraph_lab.analysis.incidents.programs import is_openable
from agentgraph_lab.knowledge.graph import Graph, Visit
from agentgraph_lab.knowledge.graph.interface import Match
from agentgraph_lab.knowledge.questions.incident.mentions import Mentions, is_address
from agentgraph_lab.knowledge.questions.incident.names import (
    PLAIN,
    in_full,
    is_a_name,
    resembling,
    spellings,
)
from agentgraph_lab.knowledge.reading.asked import Asked

MOST_FOUND = 200_000


class Unknown(Exception):
    """`kind` words the message: process, host, user, address, file, name, hash, guid or pid."""

    def __init__(self, kind: str, name: str, known: Iterable[str] = ()) -> None:
        super().__init__(name)
        self.kind, self.name = kind, name
        self.near = resembling(name, known)


@dataclass
class Grounded:
    """Each group of `processes` holds the candidates for one name."""

    processes: dict[str, list[Process]] = field(default_factory=dict)
    indicators: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    users: list[str] = field(default_factory=list)


class Grounder:
    def __init__(self, asked: Asked, graph: Graph) -> None:
        self._query, self._graph = asked.query, graph

    @cached_property
    def hosts(self) -> list[str]:
        return list(self._query(self._graph.nodes(None, ["Host"]))["id"])

    @cached_property
    def users(self) -> list[str]:
        return list(self._query(self._graph.nodes(None, ["User"]))["id"])

    @cached_property
    def span(self) -> tuple[datetime, datetime] | None:
        """From the first start of a process to the last."""
        hosts: list[Visit] = [{"label": "Host", "id": host} for host in self.hosts]
        starts = self._query(self._graph.degrees(hosts, ["RAN"])).dropna(subset="time")
        return (min(starts["time"]), max(starts["last_time"])) if len(starts) else None

    def ground(self, said: Mentions) -> Grounded:
        """Raises `Unknown`."""
        found = Grounded()
        if said.guids:
            # A GUID says which process is meant, and all else only describes it.
            return Grounded({guid: self._by_guid(guid) for guid in said.guids})
        found.users += [user for name in said.users for user in self.users_named(name, True)]
        for address in said.addresses:
            self._address(address, found)
        for name in (*said.paths, *said.dotted):
            self._name(name, said.text.lower(), found)
        self._words(said, found)
        for pid in said.pids:
            self._narrow(found, f"PID {pid}", self._processes([pid], "pid"), Unknown("pid", pid))
        for digest in said.hashes:
            having = self._processes([digest], "hashes", "contains")
            self._narrow(found, digest, having, Unknown("hash", digest))
        return found

    def touching(self, indicators: Sequence[str]) -> set[str]:
        edges = self._query(self._graph.around(visits_to(indicators), merge=True))
        return set(edges["far"])

    def hosts_named(self, name: str, required: bool = False) -> list[str]:
        found = [h for h in self.hosts if name.lower() in (h.lower(), short_host(h).lower())]
        found = found or [h for h in self.hosts if h.lower() == short_host(name).lower()]
        if required and not found:
            raise Unknown("host", name, self.hosts if "." in name else map(short_host, self.hosts))
        return found

    def users_named(self, name: str, required: bool = False) -> list[str]:
        found = [
            u for u in self.users if name.lower() in (u.lower(), u.lower().rpartition("\\")[2])
        ]
        if required and not found:
            raise Unknown("user", name, self.users)
        return found

    def programs_named(self, words: list[str]) -> list[Process]:
        return self._processes([f"{word}.exe" for word in words], "name") if words else []

    def _narrow(self, found: Grounded, name: str, having: list[Process], lack: Unknown) -> None:
        if not having:
            raise lack
        ids = {process.id for process in having}
        same = [key for key, group in found.processes.items() if ids & {p.id for p in group}]
        for key in same:
            found.processes[key] = [p for p in found.processes[key] if p.id in ids]
        if not same:
            found.processes[name] = having

    def _by_guid(self, guid: str) -> list[Process]:
        ids = [form for case in (guid.lower(), guid.upper()) for form in (f"{{{case}}}", case)]
        rows = self._query(self._graph.nodes(ids, ["Process"])).to_dict("records")
        if not rows:
            alike = self._processes([guid[:13], guid[-17:]], "id", "contains")
            raise Unknown("guid", guid, (process.id for process in alike[:5000]))
        return [process_of(row) for row in rows]

    def _address(self, text: str, found: Grounded) -> None:
        ip, port = split_endpoint(text) if re.search(r"[.\]].*:\d+$", text) else (text, 0)
        whole = spellings(ip)
        visits: list[Visit] = [{"label": "Address", "id": ip, "direction": "in"} for ip in whole]
        if owners := list(
            self._query(self._graph.around(visits, ["HAS_ADDRESS"], merge=True))["far"]
        ):
            found.hosts += owners
            return
        known = {end: split_endpoint(end) for end in self._ids(list(whole), "Endpoint", "contains")}
        if ends := [end for end, at in known.items() if at[0] in whole and port in (0, at[1])]:
            found.indicators += ends
        elif callers := [one for one in self._ids(list(whole), "Address") if not port]:
            found.indicators += callers
        elif naming := self._naming(text):
            found.processes[text] = naming
        else:
            same_net = self._ids([re.split(r"(?<=[.:])", ip)[0]], "Endpoint", "contains")
            raise Unknown("address", text, (split_endpoint(end)[0] for end in same_net))

    def _naming(self, name: str) -> list[Process]:
        """A command may name what no event of its own was logged for."""
        whole = re.compile(rf"(?<![\w-])(?<!\d\.){re.escape(name)}(?!\.?[\w-])", re.IGNORECASE)
        return [
            p for p in self._processes([name], "command", "contains") if whole.search(p.command)
        ]

    def _name(self, name: str, question: str, found: Grounded) -> None:
        is_path, is_program = "\\" in name, name.lower().endswith(".exe")
        ending = self._processes([name], "image", "suffix") if is_program else []
        images = in_full(name, {process.image for process in ending}, question)
        if running := [process for process in ending if process.image in images]:
            found.processes[name if is_path else running[0].name] = running
        elif not is_path and (hosts := self.hosts_named(name)):
            found.hosts += hosts
        elif not is_path and (users := self.users_named(name)):
            found.users += users
        elif domains := not is_path and self._domains(name):
            found.indicators += domains
        elif files := in_full(name, self._ids([name], "File", "suffix"), question):
            found.indicators += files
        elif naming := self._naming(name):
            found.processes[name] = naming
        elif is_program:
            raise Unknown(
                "process", name, self._query(self._graph.counts("Process", "name"))["value"]
            )
        elif is_path or is_openable(name.lower().removesuffix(".com")):
            alike = self._ids([name[name.rfind(".") :]], "File", "suffix")
            raise Unknown(
                "file", name, alike if is_path else (f.rpartition("\\")[2] for f in alike)
            )
        else:
            raise Unknown("name", name, [*self.hosts, *self._ids(["."], "Domain", "contains")])

    def _domains(self, name: str) -> list[str]:
        """A domain covers the names under it."""
        ends = self._ids([name], "Domain", "suffix")
        return [one for one in ends if one == name.lower() or one.endswith(f".{name.lower()}")]

    def _words(self, said: Mentions, found: Grounded) -> None:
        rest = []
        for word in (word for word in said.words if word.lower() not in PLAIN or word.isupper()):
            kind = said.introduced.get(word)
            looks_named = bool(re.search(r"[\d_-]", word) and re.search("[A-Za-z]", word))
            if hosts := self.hosts_named(word):
                found.hosts += hosts
            elif users := self.users_named(word):
                found.users += users
            elif (kind == "hosts" and looks_named) or (kind == "users" and not word.endswith("ed")):
                if not (naming := self._naming(word)):
                    (self.hosts_named if kind == "hosts" else self.users_named)(word, True)
                found.processes[word] = naming
            else:
                rest.append(word)
        if found.processes or found.indicators or not rest:
            return
        for process in self.programs_named(rest):
            found.processes.setdefault(process.program, []).append(process)
        named = (word for word in rest if is_a_name(word, said))
        if not (found.processes or said.pids or said.hashes) and (stray := next(named, None)):
            if not (naming := self._naming(stray)):
                raise Unknown("name", stray, [*map(short_host, self.hosts), *self.users])
            found.processes[stray] = naming

    def _processes(self, values: list[str], of: str, match: Match = "exact") -> list[Process]:
        rows = self._query(self._graph.find(values, ["Process"], [of], match, MOST_FOUND))
        return [process_of(row) for row in rows.to_dict("records")]

    def _ids(self, values: list[str], label: str, match: Match = "exact") -> list[str]:
        return list(self._query(self._graph.find(values, [label], ["id"], match, MOST_FOUND))["id"])


def visits_to(indicators: Sequence[str]) -> list[Visit]:
    """An indicator's form tells its label. Only an address that called in has edges going out."""
    visits: list[Visit] = []
    for name in indicators:
        if "\\" in name:
            visits.append({"label": "File", "id": name, "direction": "in"})
        elif is_address(name):
            visits.append({"label": "Address", "id": name, "direction": "out"})
        else:
            label = "Endpoint" if ":" in name else "Domain"
            visits.append({"label": label, "id": name, "direction": "in"})
    return visits
