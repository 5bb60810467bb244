"""Turns the ranked suspects into findings."""

from dataclasses import replace

import pandas as pd

from agentgraph_lab.analysis.services.kinds import RESOURCES, SYMPTOMS
from agentgraph_lab.chain import Assessment, Chart, Finding, Lead, Outcome, Sentence, caveat, say
from agentgraph_lab.rules.services.picture import whole_picture
from agentgraph_lab.rules.services.wording import (
    clock,
    figures,
    listed,
    moved,
    rows_of,
    since,
    what,
)
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.services.search import SAMPLES, Search

# A suspect with less weight is listed, but the answer does not speak of it.
WORTH_TELLING = 0.15


def judge(context: Context) -> Assessment:
    search, suspects = Search(context), context.frame
    findings = [_finding(search, row) for row in range(len(suspects))]
    is_clear = (suspects["verdict"] == "unusual") | suspects["fault"].isin([*RESOURCES, "restart"])
    confirmed = search.symptom is None or search.symptom.verdict != "normal"
    worth = (suspects["weight"] >= WORTH_TELLING) & (is_clear | confirmed)
    worth &= suspects["fault"] != "victim"
    told = [row for row in range(len(suspects)) if worth.iloc[row]][:2]
    outcome: Outcome = "inconclusive"
    if findings and findings[0].role == "cause":
        outcome, prose = "answered", _about_the_cause(search)
        rivals = [row for row in told[1:] if not _is_the_symptom(search, row)]
        prose += [say("services.runner_up", **_parts(search, row)) for row in rivals]
    elif told:
        prose = [say("services.inconclusive" if confirmed else "services.unfelt")]
        keys = ("services.likeliest", "services.runner_up")
        prose += [say(key, **_parts(search, row)) for key, row in zip(keys, told, strict=False)]
    elif search.symptom is None or search.symptom.unusual:
        prose = [say("services.inconclusive")]
    elif any(series.unusual for series in search.health[search.alerting].of(*SYMPTOMS)):
        prose = [say("services.unfelt")]
    else:
        outcome, prose = "nothing_unusual", [say("services.nothing")]
    if findings:
        findings[0] = replace(findings[0], prose=tuple(prose), position=1)
    else:
        note = caveat("no suspect", prose[0], context.step.id)
        findings.append(replace(note, prose=tuple(prose), position=1))
    if not search.calls.pairs:
        findings.append(caveat("no call graph", say("services.no_calls")))
    elif search.alerting not in {*search.calls.callees, *search.calls.callers}:
        findings.append(
            caveat("no call graph", say("services.no_calls_of", service=search.alerting))
        )
    weights = tuple(suspects["weight"])
    chart = Chart("levels", say("services.chart.weights"), tuple(suspects["service"]), weights)
    return Assessment(
        prose[0],
        non_empty=not suspects.empty,
        proximity=1,
        sufficient=True,
        findings=tuple(findings),
        leads=_samples(search, suspects.head(1 if told else 0)),
        outcome=outcome,
        chart=chart if weights else None,
        evidence=whole_picture(search, suspects, bool(told)),
    )


def _is_the_symptom(search: Search, row: int) -> bool:
    suspect = search.context.frame.iloc[row]
    return bool(suspect["service"] == search.alerting and suspect["fault"] in SYMPTOMS)


def _fault(search: Search, row: int) -> str:
    """It says no more of a service's calls than was checked."""
    suspect = search.context.frame.iloc[row]
    service, fault = suspect["service"], str(suspect["fault"])
    if suspect["verdict"] == "normal" and fault != "restart":
        return "slight"
    if fault not in SYMPTOMS:
        return fault
    calls = search.calls
    callees = calls.callees.get(service, [])
    if service in calls.incomplete or any(name not in search.health for name in callees):
        return "unseen"
    if not (callees or calls.callers.get(service)):
        return "slow" if fault == "latency" else fault
    return "own" if callees and service == search.alerting else fault


def _parts(search: Search, row: int) -> dict[str, Sentence | str]:
    context = search.context
    suspect = context.frame.iloc[row]
    evidence = say(
        "services.evidence" + ("" if suspect["seen_at"] == suspect["service"] else ".caller"),
        caller=suspect["seen_at"],
        name=suspect["metric"],
        moved=moved(suspect["normal"], suspect["during"]),
        since=since(suspect["began"]),
        **figures(context.step, row),
    )
    return {
        "service": suspect["service"],
        "fault": say(f"services.fault.{_fault(search, row)}"),
        "evidence": evidence,
    }


def _about_the_cause(search: Search) -> list[Sentence]:
    context = search.context
    cause = context.frame.iloc[0]
    prose = [say("services.cause", **_parts(search, 0))]
    if len(path := list(cause["path"])) > 1:
        prose.append(say("services.path", service=path[0], text=" → ".join(path[::-1])))
    if pd.notna(cause["changed_at"]):
        changed = {"text": clock(cause["changed_at"]), "what": what(cause["change"])}
        prose.append(
            say("services.changed", service=cause["service"], cites=context.step.id, **changed)
        )
    return prose + _also_affected(search, cause["service"], path)


def _also_affected(search: Search, cause: str, path: list[str]) -> list[Sentence]:
    """Those off the path that depend on the cause and show the same symptom."""
    above = search.calls.dependants(cause)
    checked = [name for name in above if name in search.health and name not in (cause, *path)]
    kinds = {search.symptom.means.kind if search.symptom else ""} & {*SYMPTOMS} or SYMPTOMS
    seen = [s for name in checked for s in search.health[name].of(*kinds) if s.unusual]
    by_step = search.changes.iloc[[series.row for series in seen]].groupby("step")["service"]
    return [
        say("services.affected", services=listed(sorted(set(names))), cites=str(step))
        for step, names in by_step
    ]


def _finding(search: Search, row: int) -> Finding:
    context = search.context
    suspect, step = context.frame.iloc[row], context.step
    source = next(s for s in context.ancestors.values() if s.id == suspect["step"])
    assert source.frame is not None
    return Finding(
        suspect["role"],
        "service",
        {"service": suspect["service"]},
        suspect["service"],
        say("services.suspect", **_parts(search, row)),
        (source.id, step.id),
        suspect["normal"],
        suspect["during"],
        members=tuple(suspect["path"]),
        rows=rows_of(context, suspect["seen_at"], source.id, source.frame),
    )


def _samples(search: Search, first: pd.DataFrame) -> tuple[Lead, ...]:
    pairs = list(zip(first["seen_at"], first["metric"], strict=True))
    pairs += [(search.alerting, search.symptom.metric)] if search.symptom else []
    if not pairs:
        return ()
    services, metrics = (sorted(set(names)) for names in zip(*pairs, strict=True))
    title, why = say("services.samples.title"), say("services.samples.why")
    params = {"services": services, "metrics": metrics}
    return (Lead(SAMPLES, "MetricCheck", title, why, "samples", "service_samples", params),)
