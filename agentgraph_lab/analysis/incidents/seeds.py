"""Where a trace starts when the question names no process."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import timedelta

import pandas as pd

from agentgraph_lab.analysis.incidents.across_hosts import SKEW, started_by, tampering
from agentgraph_lab.analysis.incidents.log import Edge, Log, Look, Process
from agentgraph_lab.analysis.incidents.on_host import users_of
from agentgraph_lab.analysis.incidents.programs import is_openable
from agentgraph_lab.analysis.incidents.signs import (
    ELEVATING,
    EVERYDAY,
    MEANINGS,
    SWEEP,
    TELLING,
    may_be_routine,
    own_signs,
    routine_commands,
)

_DOWNLOAD = timedelta(minutes=2)


def toucher(log: Log, contact: Edge) -> Process:
    return log.processes[contact.target if contact.type == "SERVED_BY" else contact.source]


def behind(log: Log, contact: Edge) -> Iterator[Process]:
    """The processes that an edge at an address, a domain or a file points to."""
    if contact.type == "REACHED":
        yield from started_by(log, contact.target, contact.port, contact)
        return
    process = toucher(log, contact)
    if not process.ordinary or contact.type == "RAN_FROM" or tampering(log, process, contact.last):
        yield process
    elif process.kind == "carrier" and contact.type not in ("WROTE", "SERVED_BY"):
        # A browser is no suspect, but what it fetched from there is.
        look = Look("Process", process.id, "out", contact.time - SKEW, contact.last + _DOWNLOAD)
        site = contact.target.partition(":")[0]
        for write in log.at(look, "WROTE"):
            if is_openable(write.target) and site in write.details.get("origin", ""):
                users = users_of(log, write.target, process, write.time)
                yield from (log.processes[edge.source] for edge in users)


def suspects(processes: Mapping[str, Process], edges: pd.DataFrame) -> dict[str, list[str]]:
    """The signs that are worth a trace, by process. `edges` are threads, reads and settings."""
    found: dict[str, list[str]] = defaultdict(list)
    routine = routine_commands(processes.values())
    for process in (p for p in processes.values() if not p.ordinary):
        signs = own_signs(process)
        usual = may_be_routine(process) and process.command.lower() in routine
        least = TELLING if usual else EVERYDAY + 1
        found[process.id] += [name for name in signs if MEANINGS[name].weight >= least]
        if "discovery" in signs and (steered := _loose_above(process, processes)):
            found[steered.id].append("loose_control")
    capable = {key for key, process in processes.items() if process.capable}
    edges = edges[edges["source"].isin(capable)].reindex(
        columns=["type", "source", "target", "access"]
    )
    edges = edges.fillna({"access": ""}).drop_duplicates()
    edges["alike"] = edges.groupby(["type", "source", "access"])["target"].transform("size")
    for kind, source, target, _, alike in edges.itertuples(index=False):
        program = processes[target].program if target in processes else ""
        if kind == "INJECTED" and program != "csrss.exe":
            found[source].append("injection")
        elif kind == "READ_MEMORY" and program == "lsass.exe" and alike <= SWEEP:
            found[source].append("credentials_read")
        elif kind == "SET" and ELEVATING.search(target):
            found[source].append("elevation")
    return {key: sorted(set(names)) for key, names in found.items() if names}


def _loose_above(process: Process, processes: Mapping[str, Process]) -> Process | None:
    above = processes.get(process.parent)
    if above and above.kind == "interpreter":
        above = processes.get(above.parent)
    return above if above and above.kind == "loose" else None
