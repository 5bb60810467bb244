"""Turns shapes into findings, each worded as a lead."""

from dataclasses import replace

import pandas as pd

from agentgraph_lab.chain import Assessment, Finding, ResultRows, Sentence, Step, caveat, say
from agentgraph_lab.chain.assessment import Outcome
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.knowledge.money import source_rows
from agentgraph_lab.rules.concluding import concluded, fact
from agentgraph_lab.rules.funds import pictures
from agentgraph_lab.rules.funds.course import NORMAL, ranking
from agentgraph_lab.rules.funds.wording import counted, listed, named, stretch, sum_of
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.funds.focus import money_in
from agentgraph_lab.steps.funds.shapes import SHAPES, centre, ends_of, wanted
from agentgraph_lab.steps.funds.trail import TRAIL

MOST_LEADS, MOST_RUNNERS_UP, MOST_TOLD, MOST_DRAWN = 500, 5, 3, 8
# A shape with more payments than this gives its rows from the step's result.
LONGEST_CONDITION = 200
ROUTES = ("cycle", "pass_through")


def judge(context: Context) -> Assessment:
    step, leads, shapes = context.step, context.frame, context.ancestors[SHAPES]
    if shapes.frame is None or shapes.cut:
        return Assessment(say("funds.leads.unsought"), non_empty=False)
    params = context.goal.params
    flagged = [str(account) for account in params.get("accounts", ())]
    strong = leads["lead"].astype(bool)
    sought, top = wanted(leads, context.goal), params.get("top")
    count, told = int(sought.sum()), min(top or MOST_TOLD, MOST_DRAWN)
    picked = sought & (sought.cumsum() <= min(top or MOST_LEADS, MOST_LEADS))
    groups = dict(iter(shapes.frame.groupby("shape")))

    def finding(at: int) -> Finding:
        return _finding(context, shapes, at, groups[leads["shape"][at]], bool(picked[at]))

    causes = [finding(at) for at in leads.index[picked]]
    runners_up = [finding(at) for at in leads.index[~picked][:MOST_RUNNERS_UP]]
    verdict = _verdict(context, count, told, flagged)
    prose = [verdict, *(cause.summary for cause in causes[:told])]
    if other := int((strong & ~sought).sum()):
        prose.append(say("funds.leads.other_kinds", count=other, cites=step.id))
    elif runners_up and flagged and not causes:
        prose.append(runners_up[0].summary)
    overall = fact("leads", step.id, *prose, subject={"leads": count}, position=1)
    notes = [caveat("leads, not proof", say("funds.note.leads"), step.id)] if causes else []
    if count > len(causes) == MOST_LEADS:
        notes.append(caveat("leads cut", say("funds.note.many", count=MOST_LEADS), step.id))
    outcome: Outcome = "answered"
    if not causes and params.get("direction", "both") == "both":
        outcome = "nothing_unusual"
    drawn = [groups[shape] for shape in leads["shape"][picked][:MOST_DRAWN]]
    picture = pictures.of_leads(context, drawn, flagged, context.result(TRAIL))
    judged = concluded(outcome, verdict, overall, *causes, *runners_up, *notes, evidence=picture)
    return replace(judged, leads=(ranking(),) if len(causes) > MOST_TOLD else ())


def judge_ranking(context: Context) -> Assessment:
    reason, caption = say("run.rows", rows=len(context.frame)), say("funds.leads.caption")
    return Assessment(reason, sufficient=True, shown=True, caption=caption)


def _verdict(context: Context, count: int, told: int, flagged: list[str]) -> Sentence:
    motifs = context.goal.params.get("motifs")
    kinds = tuple(say(f"funds.motif.{motif}") for motif in motifs or ())
    sought = say("funds.sought.some", kinds=kinds) if kinds else say("funds.sought.all")
    size = {0: "none", 1: "one"}.get(count, "few" if count <= told else "many")
    args: dict[str, Argument] = {"count": count, "sought": sought, "cites": context.step.id}
    if flagged:
        return say(f"funds.traced.{size}", who=listed(flagged), **args)
    normal = context.ancestors[NORMAL]
    transfers = counted(normal, 0, "in_question")
    return say(f"funds.screened.{size}", transfers=transfers, **args)


def _finding(context: Context, shapes: Step, at: int, rows: pd.DataFrame, is_lead: bool) -> Finding:
    step, motif = context.step, rows["motif"].iloc[0]
    accounts = list(dict.fromkeys(rows[["sender", "receiver"]].to_numpy().ravel()))
    summary = _described(step, at, rows, accounts)
    if not context.frame["lead"][at]:
        summary = say("funds.weak", what=summary)
    payments = rows.groupby(["payment", "sender", "receiver"], as_index=False).agg(
        first=("time", "min"),
        last=("time", "max"),
        smallest=("amount", "min"),
        largest=("amount", "max"),
    )
    graph = context.graph
    condition = source_rows(graph, payments) if len(payments) <= LONGEST_CONDITION else None
    return Finding(
        "cause" if is_lead else "candidate",
        "flow",
        {"motif": motif},
        f"{motif.replace('_', '-')}: {centre(rows)}",
        summary,
        (shapes.id, step.id),
        current=float(context.frame["amount"][at]),
        members=tuple(map(money_in(context).native, accounts)),
        rows=condition or ResultRows(shapes.id, tuple(rows.index.tolist())),
    )


def _described(step: Step, at: int, rows: pd.DataFrame, accounts: list[str]) -> Sentence:
    assert step.frame is not None
    lead, legs, ends = step.frame.iloc[at], rows[rows["part"] == "leg"], rows[rows["part"] == "end"]
    motif, (start, end) = lead["motif"], ends_of(legs)
    each = "funds.each.same" if lead["smallest"] == lead["largest"] else "funds.each"
    hub = {"fan_in": [end], "fan_out": [start]}.get(motif, [start, end])
    inside = {*legs["sender"], *legs["receiver"]}.difference(hub)
    others = [account for account in accounts if account in inside]
    key = f"funds.shape.{motif}"
    if motif in ROUTES and not _in_order(legs):
        key += ".unordered"
    elif len(ends):
        key += ".ends"
    args: dict[str, Argument] = {
        "start": named(start),
        "end": named(end),
        "others": listed(others),
        "far": listed(ends["receiver" if motif == "fan_in" else "sender"].unique().tolist()),
        "amount": sum_of(step, at, "amount"),
        "transfers": counted(step, at, "transfers"),
        "each": say(each, low=sum_of(step, at, "smallest"), high=sum_of(step, at, "largest")),
        "when": stretch(lead["first"], lead["last"]),
    }
    if pd.notna(lead["passed_on"]):
        args["passed_on"] = sum_of(step, at, "passed_on")
    return say(key, **args)


def _in_order(legs: pd.DataFrame) -> bool:
    return legs.groupby("sender", sort=False)["time"].min().is_monotonic_increasing
