"""After each round: what it added, and whether to read on or to conclude."""

from collections import Counter

from agentgraph_lab.analysis.incidents.log import short_host
from agentgraph_lab.analysis.incidents.seeds import toucher
from agentgraph_lab.analysis.incidents.signs import ODD, may_be_routine
from agentgraph_lab.chain import Assessment, EvidenceGraph, Lead, Outcome, Sentence, say
from agentgraph_lab.rules.concluding import concluded, fact
from agentgraph_lab.rules.incident.picture import picture
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.incident.case import PREVALENCE, Case, case_at, visit_of

CHAIN = "chain"
DEPTH = 20
WIDEST = 400
_MOST_NAMES = 4


def judge_round(context: Context) -> Assessment:
    case = case_at(context)
    frontier, members = case.frontier(), case.trace.members
    steps = [case.opening, *case.rounds]
    before = case_at(context, steps[-2]).trace.members if case.rounds else {}
    new = [member.process.name for key, member in members.items() if key not in before]
    reason = say("incident.round.new", values=some(new)) if new else say("incident.round.nothing")
    if frontier and len(case.rounds) < context.goal.params.get("depth", DEPTH):
        number = len(case.rounds) + 1
        lead = Lead(
            f"round_{number}",
            "PatternMatch",
            say("incident.round.title", number=number),
            say("incident.round.why"),
            uses="incident_round",
            rule="incident_round",
            params={"frontier": [visit_of(look) for look in frontier[:WIDEST]]},
            row_level=True,
        )
        fallback = (_chain(),) if members else ()
        evidence = picture(case, case.judged, final=False)
        return Assessment(reason, leads=(lead,), fallback=fallback, evidence=evidence)
    if not members:
        return _without_trail(context, case, unfinished=bool(frontier))
    leads = (_prevalence(commands),) if (commands := _unexplained(case)) else (_chain(),)
    evidence = picture(case, case.judged, final=False)
    return Assessment(reason, proximity=0.8, leads=leads, fallback=(_chain(),), evidence=evidence)


def judge_prevalence(context: Context) -> Assessment:
    frame = context.frame
    hosts = frame["host"].nunique() if len(frame) else 0
    reason = say("incident.prevalence.found", runs=len(frame), hosts=int(hosts))
    return Assessment(reason, proximity=0.8, leads=(_chain(),))


def some(names: list[str]) -> tuple[str | Sentence, ...]:
    counted = [name if n == 1 else f"{name} ×{n}" for name, n in Counter(names).items()]
    more = (say("incident.others"),) if len(counted) > _MOST_NAMES else ()
    return (*counted[:_MOST_NAMES], *more)


def touched(case: Case) -> list[Sentence]:
    """Who had to do with the address, domain or file asked about, harmless or not."""
    called = [short_host(edge.target) for edge in case.contacts if edge.type == "REACHED"]
    processes = {toucher(case.log, e): None for e in case.contacts if e.type != "REACHED"}
    names = [f"{process.name} ({short_host(process.host)})" for process in processes]
    told = {"touched": names, "called": list(dict.fromkeys(called))}
    prose = [
        say(f"incident.{key}", values=some(values), cites=case.opening.id)
        for key, values in told.items()
        if values
    ]
    only_served = {edge.type for edge in case.contacts} == {"SERVED_BY"}
    return prose + [say("incident.served")] * (only_served and bool(case.seeds))


def _unexplained(case: Case) -> list[str]:
    """Odd commands that would be no sign if an agent runs them on other hosts too."""
    unsettled = [j for j in case.judged if all(sign.meaning.weight <= ODD for sign in j.signs)]
    odd = (sign for one in unsettled for sign in one.signs if sign.meaning.weight == ODD)
    processes = (case.log.processes[sign.process] for sign in odd)
    return sorted({process.command for process in processes if may_be_routine(process)})


def _prevalence(commands: list[str]) -> Lead:
    title, why = say("incident.prevalence.title"), say("incident.prevalence.why")
    uses, params = "incident_prevalence", {"commands": commands}
    return Lead(PREVALENCE, "PatternMatch", title, why, uses, uses, params, row_level=True)


def _chain() -> Lead:
    title, why = say("incident.chain.title"), say("incident.chain.why")
    return Lead(CHAIN, "Statistic", title, why, "incident_chain", "incident_chain", row_level=True)


def _without_trail(context: Context, case: Case, unfinished: bool) -> Assessment:
    was_left_out = bool(case.seeds) or case.opening.name == "start"
    key = "unfinished" if unfinished else "left_out" if was_left_out else case.opening.name
    if key == "suspects" and "period" in context.goal.params:
        key = "suspects.then"
    elif key == "contacts" and (not case.contacts or context.goal.params.keys() & {"host", "user"}):
        key = "contacts.there"
    sentence = say(f"incident.none.{key}", cites=case.opening.id)
    finding = fact("no trail", case.opening.id, sentence, *touched(case))
    outcome: Outcome = "inconclusive" if unfinished or was_left_out else "nothing_unusual"
    return concluded(outcome, sentence, finding, evidence=EvidenceGraph(replaces=True))
