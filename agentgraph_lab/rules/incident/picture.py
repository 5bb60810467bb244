"""The trace for the evidence graph and its timeline."""

from ntpath import basename

from agentgraph_lab.analysis.incidents.log import Log, Process, short_host
from agentgraph_lab.analysis.incidents.story import Happening, happenings
from agentgraph_lab.chain import Entity, Event, EvidenceGraph, Link, say
from agentgraph_lab.chain.evidence import State
from agentgraph_lab.steps.incident.case import Case, Judged

_TYPES = {
    "connected": "ip",
    "entered": "ip",
    "wrote": "file",
    "downloaded": "file",
    "set": "registry",
}


def main_path(case: Case, one: Judged) -> list[str]:
    """From the origin to the process asked about, or else to the farthest that it led to."""
    cluster = one.cluster
    asked = [p.id for p in case.seeds if p.id in cluster.members and case.opening.name == "start"]
    paths = [cluster.path_to(key) for key in asked]
    origin = cluster.origin.process.id
    if not any(len(path) > 1 and path[0] == origin for path in paths):
        paths = [cluster.path_to(key) for key in reversed(cluster.members)]
    return max((path for path in paths if path[0] == origin), key=len)


def picture(case: Case, judged: list[Judged], final: bool) -> EvidenceGraph:
    """The whole of it each time, since a later round can take back what an earlier one showed."""
    log, seeds = case.log, {process.id for process in case.seeds}
    entities: dict[str, Entity] = {}
    links: list[Link] = []
    events: list[Event] = []
    for one in judged:
        flagged = final and one.verdict != "usual"
        path = main_path(case, one) if flagged else []
        for key, member in one.cluster.members.items():
            state: State = (
                "start"
                if key in seeds and case.opening.name != "suspects"
                else "path"
                if key in path
                else "found"
            )
            entities[key] = _process(member.process, "culprit" if path[:1] == [key] else state)
        for tie in one.cluster.ties:
            if tie.source not in entities:
                entities[tie.source] = _process(log.processes[tie.source], "background")
            main = tie.target in path and one.cluster.causes.get(tie.target) is tie
            if tie.how == "dropped" and not main:
                links.append(Link(tie.via, tie.target, "used by", say("incident.link.used")))
            elif tie.how != "same address":
                label = say(f"incident.link.{tie.how}")
                links.append(Link(tie.source, tie.target, tie.how, label, main=main))
        for happening in happenings(log, one.cluster, one.signs):
            _, process, what, name, count = happening
            events.append(_event(log, happening))
            if kind := _TYPES.get(what):
                follow_up = None if kind == "registry" else say("incident.follow_up", value=name)
                short = name if kind == "ip" else basename(name)
                entities[name] = Entity(name, kind, short, "found", {kind: name}, follow_up)
                ends = (name, process.id) if what == "entered" else (process.id, name)
                links.append(Link(*ends, what, say(f"incident.link.{what}"), count))
    return EvidenceGraph(tuple(entities.values()), tuple(links), tuple(events), replaces=True)


def _process(process: Process, state: State) -> Entity:
    known = {
        "host": process.host,
        "user": process.user,
        "started": process.started and process.started.isoformat(" ", "milliseconds"),
        "command": process.command[:300] or process.image,
        "pid": process.pid,
    }
    properties = {name: value for name, value in known.items() if value}
    follow_up = say("incident.follow_up", value=process.id)
    return Entity(process.id, "process", process.name, state, properties, follow_up)


def _event(log: Log, happening: Happening) -> Event:
    time, process, what, name, _ = happening
    other = log.processes.get(name)
    short = f"{other.name} ({short_host(other.host)})" if other else basename(name)
    text = say(
        f"incident.event.{what}", word=process.name, value="" if what == "started" else short
    )
    return Event(time.isoformat(), process.id, text, short_host(process.host))
