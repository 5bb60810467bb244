"""Confirms the symptom, then follows the calls of whatever is suspicious, a round at a time."""

from collections.abc import Sequence
from dataclasses import replace

from agentgraph_lab.analysis.services.changes import SUSPICIOUS
from agentgraph_lab.analysis.services.health import Series
from agentgraph_lab.analysis.services.ranking import symptom_of
from agentgraph_lab.chain import Assessment, Finding, Lead, Sentence, caveat, say
from agentgraph_lab.knowledge.lists import as_list
from agentgraph_lab.rules.services.charts import scores
from agentgraph_lab.rules.services.picture import checked_services
from agentgraph_lab.rules.services.wording import figures, listed, moved, rows_of, since, warnings
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.services.search import DEPLOYS, OTHERS, SUSPECTS, Search

# Whatever lies deeper is checked with the other services.
ROUNDS = tuple(f"round_{number}" for number in range(1, 9))
FEW_SAMPLES = 10


def judge_symptom(context: Context) -> Assessment:
    search, step = Search(context), context.step
    service, symptom = search.alerting, search.symptom
    if symptom is None:
        reason = say("services.symptom.unknown", service=service, cites=step.id)
        unknown = replace(caveat("symptom not seen", reason, step.id), prose=(reason,))
        return _onward(search, Assessment(reason, findings=(unknown,)), [service])
    reason = _told(context, symptom, f"services.symptom.{symptom.verdict}")
    prose = [reason]
    other = symptom_of(search.health[service], None)
    if search.asked and search.asked is not symptom:
        calm = _told(context, search.asked, "services.symptom.normal")
        prose = [calm, _told(context, symptom, "services.symptom.instead")]
    elif other and other.unusual and not symptom.unusual:
        prose.append(_told(context, other, "services.symptom.other"))
    seen = Finding(
        "observation",
        "metric",
        {"metric": symptom.metric, "service": service},
        f"{service} {symptom.metric}",
        reason,
        (step.id,),
        symptom.normal,
        symptom.during,
        prose=tuple(prose),
        rows=rows_of(context, service, step.id, context.frame),
    )
    findings = [seen]
    if (known := int(search.changes["normal_samples"].iloc[symptom.row])) < FEW_SAMPLES:
        findings.append(caveat("short normal period", say("services.short", rows=known), step.id))
    is_ill = symptom.score >= SUSPICIOUS or search.health[service].suspicious
    judged = Assessment(reason, findings=tuple(findings))
    return _onward(search, judged, [service] if is_ill else [])


def _told(context: Context, series: Series, key: str) -> Sentence:
    pairs = list(zip(context.frame["service"], context.frame["metric"], strict=True))
    row = pairs.index((series.service, series.metric))
    return say(
        key,
        service=series.service,
        name=series.metric,
        moved=moved(series.normal, series.during),
        since=since(context.frame["began"].iloc[row]),
        **figures(context.step, row),
    )


def judge_round(context: Context) -> Assessment:
    search = Search(context)
    services = [name for name in context.step.params["services"] if name not in context.excluded]
    ill = [name for name in services if name not in search.health or search.health[name].suspicious]
    return _onward(search, _judged(search, services, ill), ill)


def judge_others(context: Context) -> Assessment:
    search = Search(context)
    # Those that depend on the alerting service are bound to share its symptom.
    above = search.calls.dependants(search.alerting)
    measured = [name for name in context.frame["service"].unique() if name in search.health]
    services = [name for name in measured if name not in above or search.health[name].strain]
    tellings = ((name, search.health[name].telling) for name in services)
    ill = [name for name, telling in tellings if telling and telling.unusual]
    judged = _judged(search, services, ill)
    evidence = checked_services(search, ill, ill)
    return replace(judged, findings=warnings(context), evidence=evidence)


def _judged(search: Search, services: Sequence[str], ill: Sequence[str]) -> Assessment:
    measured = [name for name in ill if name in search.health and search.health[name].series]
    if not services:
        reason = say("services.round.none")
    elif not ill:
        reason = say("services.round.healthy", rows=len(services))
    elif not measured:
        reason = say("services.round.unmeasured", services=listed(ill))
    else:
        reason = say("services.round.suspicious", services=listed(measured), rows=len(services))
    return Assessment(
        reason,
        non_empty=not search.context.frame.empty,
        proximity=0.6 if ill else 0,
        chart=scores(search, services),
    )


def _onward(search: Search, judged: Assessment, ill: Sequence[str]) -> Assessment:
    """The next round if the suspicious services call any that are new, or else the last steps."""
    context, checked = search.context, search.checked
    called = (callee for name in ill for callee in search.calls.callees.get(name, ()))
    frontier = sorted(set(called) - set(checked))
    own = as_list(context.step.params.get("services") or None)
    judged = replace(
        judged,
        findings=judged.findings + warnings(context),
        evidence=checked_services(search, own, ill),
    )
    last = _last_steps(search, checked)
    if not frontier or len(search.checks) > len(ROUNDS):
        return replace(judged, leads=last)
    callers = listed([name for name in ill if set(search.calls.callees[name]) & set(frontier)])
    lead = Lead(
        ROUNDS[len(search.checks) - 1],
        "MetricCheck",
        say("services.round.title", services=callers),
        say("services.round.why", services=callers),
        "changes",
        "service_round",
        {"services": frontier},
    )
    return replace(judged, leads=(lead,), fallback=_last_steps(search, checked + frontier))


def _last_steps(search: Search, checked: list[str]) -> tuple[Lead, Lead]:
    def worded(key: str) -> tuple[Sentence, Sentence]:
        return say(f"services.{key}.title"), say(f"services.{key}.why")

    inputs = (OTHERS, DEPLOYS) if "deploys" in search.context.goal.params else (OTHERS,)
    others, ranked = worded("others"), worded("suspects")
    return (
        Lead(OTHERS, "MetricCheck", *others, "changes", "service_others", {"skip": checked}),
        Lead(SUSPECTS, "Aggregate", *ranked, "service_suspects", "service_suspects", after=inputs),
    )
