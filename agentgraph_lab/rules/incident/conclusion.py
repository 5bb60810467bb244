"""Turns the traced processes into findings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from agentgraph_lab.analysis.incidents.log import Process, short_host
from agentgraph_lab.analysis.incidents.signs import EVERYDAY, TACTICS, Sign
from agentgraph_lab.analysis.incidents.story import happenings, indicators
from agentgraph_lab.analysis.incidents.trace import MOST_MEMBERS
from agentgraph_lab.chain import (
    Assessment,
    Finding,
    Lead,
    Outcome,
    ResultRows,
    Sentence,
    Step,
    caveat,
    say,
)
from agentgraph_lab.rules.concluding import concluded, fact, rows_shown
from agentgraph_lab.rules.incident.picture import main_path, picture
from agentgraph_lab.rules.incident.rounds import some, touched
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.incident.case import MOST_SEEDS, Case, Judged, case_at
from agentgraph_lab.steps.incident.queries import MOST_EDGES

TABLES = ("timeline", "indicators")
MOST_TOLD = 3
_LONGEST_PATH = 8


def judge_chain(context: Context) -> Assessment:
    case, step = case_at(context), context.step
    unfinished = bool(case.frontier())
    doubts = tuple(_doubts(case, step, unfinished))
    flagged = [one for one in case.reported if one.verdict != "usual"]
    evidence = picture(case, case.reported, final=True)
    if not flagged:
        usual, is_open = _usual(case, step, unfinished), unfinished or not case.judged
        ending: Outcome = "inconclusive" if is_open else "nothing_unusual"
        return concluded(ending, usual.summary, usual, *doubts, evidence=evidence)
    findings = [_incident(case, one, step, number) for number, one in enumerate(flagged, start=1)]
    outcome: Outcome = "answered" if flagged[0].verdict == "incident" else "inconclusive"
    tactics = _tactics(
        [sign for one in flagged if one.verdict == "incident" for sign in one.signs], step
    )
    return Assessment(
        findings[0].summary,
        proximity=1,
        findings=(*findings, *tactics, *doubts),
        leads=tuple(map(_table, TABLES)),
        outcome=outcome,
        evidence=evidence,
    )


def judge_table(context: Context) -> Assessment:
    return replace(rows_shown(context), caption=context.step.lead.title)


def _table(name: str) -> Lead:
    title, why = say(f"incident.{name}.title"), say(f"incident.{name}.why")
    return Lead(name, "Statistic", title, why, f"incident_{name}", "incident_table", row_level=True)


def _incident(case: Case, one: Judged, step: Step, number: int) -> Finding:
    assert step.frame is not None
    rows = tuple(int(row) for row in step.frame.index[step.frame["incident"] == number])
    origin = one.cluster.origin.process
    processes, hosts = step.cite(rows[0], "processes"), step.cite(rows[0], "hosts")
    size = "one" if len(rows) == 1 else "one_host" if hosts.value == 1 else "hosts"
    counts = {"one": {}, "one_host": {"processes": processes}}.get(
        size, {"processes": processes, "hosts": hosts}
    )
    summary = say(
        f"incident.{one.verdict}" + (".further" if number > 1 else ""),
        origin=_named(origin, one.cluster.origin.began),
        size=say(f"incident.size.{size}", **counts),
        cites=step.id,
    )
    prose = [summary, *_course(case, one, step)] if number <= MOST_TOLD else []
    if number == 1:
        prose = [*touched(case), *prose]
    elif number == MOST_TOLD + 1:
        prose = [say("incident.more", cites=step.id)]
    return Finding(
        "cause" if one.verdict == "incident" else "candidate",
        "incident",
        {"origin": origin.id},
        f"{origin.name} · {short_host(origin.host)}",
        summary,
        (step.id,),
        members=tuple(one.cluster.members),
        prose=tuple(prose),
        position=number,
        rows=ResultRows(step.id, rows),
    )


def _course(case: Case, one: Judged, step: Step) -> Iterator[Sentence]:
    log, cluster = case.log, one.cluster
    origin = cluster.origin.process
    story = happenings(log, cluster, one.signs)
    if delivery := cluster.background_of(origin.id, "dropped"):
        key = "incident.downloaded" if delivery.url else "incident.written"
        writer = log.processes[delivery.source].name
        yield say(key, word=writer, value=delivery.via.rpartition("\\")[2], text=delivery.url)
    elif caller := next((h.object for h in story if h.what == "entered"), None):
        yield say("incident.entered", value=caller)
    elif origin.started is None:
        yield say("incident.before_log")
    elif above := cluster.background_of(origin.id, "spawned"):
        yield say("incident.launched", word=log.processes[above.source].name)
    if len(path := main_path(case, one)) > 1:
        yield say(
            "incident.path", text=_arrows([log.processes[key] for key in path]), cites=step.id
        )
    moves = [
        f"{short_host(h.process.host)} → {short_host(log.processes[h.object].host)}"
        for h in story
        if h.what == "remote"
    ]
    if moves:
        yield say("incident.moved", values=some(list(dict.fromkeys(moves))))
    if users := [found.value for found in indicators(log, cluster, story) if found.kind == "user"]:
        yield say("incident.accounts", values=some(list(dict.fromkeys(users))))
    calls = {tie.via for tie in cluster.ties if tie.how == "remote"}
    endpoints = dict.fromkeys(h.object for h in story if h.what == "connected")
    if outside := [name for name in endpoints if name not in calls]:
        yield say("incident.connected", values=some(outside))
    else:
        yield say("incident.unconnected")
    weightiest = sorted(one.signs, key=lambda sign: -sign.meaning.weight)
    clear = [s for s in weightiest if s.meaning.weight > EVERYDAY or one.verdict != "incident"]
    yield say(f"incident.because.{one.verdict}", signs=_worded(clear)[:4], cites=step.id)


def _tactics(signs: list[Sign], step: Step) -> Iterator[Finding]:
    """One finding for each tactic, in ATT&CK's order."""
    by_tactic: dict[str, list[Sign]] = defaultdict(list)
    for sign in sorted(signs, key=lambda sign: (TACTICS.index(sign.meaning.tactic), sign.name)):
        by_tactic[sign.meaning.tactic].append(sign)
    names = {t: say(f"incident.tactic.{t.lower().replace(' ', '_')}") for t in by_tactic}
    listed = say("incident.tactics", tactics=tuple(names.values()), cites=step.id)
    for place, (tactic, shown) in enumerate(by_tactic.items()):
        codes = sorted({sign.meaning.technique for sign in shown})
        yield Finding(
            "observation",
            "fact",
            {"tactic": tactic, "techniques": codes},
            tactic,
            say(
                "incident.tactic", tactic=names[tactic], text=", ".join(codes), signs=_worded(shown)
            ),
            (step.id,),
            prose=() if place else (listed,),
            position=MOST_TOLD + 2,
        )


def _usual(case: Case, step: Step, unfinished: bool) -> Finding:
    traced = [member.process.name for one in case.judged for member in one.cluster.members.values()]
    key = (
        "incident.none.left_out"
        if not traced
        else "incident.none.unfinished"
        if unfinished
        else "incident.usual"
    )
    prose = [say(key, values=some(traced), cites=step.id), *touched(case)]
    if signs := _worded([sign for one in case.judged for sign in one.signs]):
        prose.append(say("incident.usual.signs", signs=signs[:4]))
    return replace(fact("no incident", step.id, *prose), rows=ResultRows(step.id))


def _doubts(case: Case, step: Step, unfinished: bool) -> Iterator[Finding]:
    log = case.log
    if unfinished:
        yield caveat("trace unfinished", say("incident.doubt.unfinished"), step.id)
    if case.trace.full:
        yield caveat("trace cut", say("incident.doubt.full", limit=MOST_MEMBERS), step.id)
    if len(case.seeds) > MOST_SEEDS:
        yield caveat("trace cut", say("incident.doubt.seeds", limit=MOST_SEEDS), step.id)
    members = [member for one in case.reported for member in one.cluster.members.values()]
    hubs = []
    for member in (member for member in members if member.process.kind != "system" or member.since):
        for kind in ("SPAWNED", "WROTE", "CONNECTED"):
            edges = member.did(log, kind)
            if edges and edges[0].matches > MOST_EDGES:
                hubs.append(member.process.name)
    if hubs:
        text = say("incident.doubt.hub", values=some(sorted(set(hubs))), limit=MOST_EDGES)
        yield caveat("trace cut", text, step.id)
    if late := sorted({short_host(m.process.host) for m in members if m.process.host in log.drift}):
        yield caveat("clock adrift", say("incident.doubt.drift", values=some(late)), step.id)


def _named(process: Process, when: datetime | None) -> Sentence:
    key = "incident.process.at" if when else "incident.process"
    time = when.isoformat(" ", "seconds") if when else ""
    return say(key, word=process.name, value=short_host(process.host), text=time)


def _arrows(path: list[Process]) -> str:
    """A host is named where the path comes to it."""
    names = [
        process.name
        if process.host == before.host
        else f"{process.name} ({short_host(process.host)})"
        for before, process in zip([path[0], *path], path, strict=False)
    ]
    return " → ".join(names if len(names) <= _LONGEST_PATH else [*names[:4], "…", *names[-3:]])


def _worded(signs: list[Sign]) -> tuple[Sentence, ...]:
    return tuple(say(f"incident.sign.{name}") for name in dict.fromkeys(s.name for s in signs))
