"""The planner opens a chain from a pattern, and adds the leads of each branch."""

from dataclasses import replace

from agentgraph_lab.agents import executor, pattern_edits, retriever
from agentgraph_lab.agents.model import plans
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Goal, Lead, Step, say
from agentgraph_lab.chain.goal import COMPOSED
from agentgraph_lab.chain.step import digest
from agentgraph_lab.knowledge.briefing.query_languages import step_type_of
from agentgraph_lab.patterns import find_pattern
from agentgraph_lab.patterns.opening import opening
from agentgraph_lab.report.prose import plain
from agentgraph_lab.store.journal import Event


def plan(run: Run) -> str:
    now = run.now
    assert now.goal is not None
    leads, now.leads = now.leads, []
    if not len(now.chain):
        _open(run, now.goal)
    for lead in leads:
        _place(run, lead)
    # Each of these waits until the steps that it follows have been proposed.
    for lead in (*now.opening, *map(lead_added, now.decisions.added.values())):
        if all(now.chain.find(parent) for parent in lead.after):
            _place(run, lead)
    return "planned"


def _open(run: Run, goal: Goal) -> None:
    if run.workspace:
        _place(run, retriever.retrieval_lead(run))
        # It reads no data, so it does not pass the gate.
        step = next(iter(run.now.chain))
        if step.name not in run.now.decisions.refused and not executor.recall(run, step):
            executor.keep(run, step, *retriever.hits(run))
    leads: list[Lead] = []
    if goal.pattern != COMPOSED:
        opened = opening(find_pattern(goal.pattern, run.domain), goal, run.source)
        pattern_edits.adopt(run, goal.pattern, opened.edits)
        run.now.notes += opened.notes
        leads += opened.leads
    run.now.opening = leads + plans.from_json(run, goal.plan, (lead.name for lead in leads))


def lead_added(event: Event) -> Lead:
    """The step that a person added: a query, or a call of a tool."""
    lead = added_lead(event["step"], event["query"], event["after"], event["by"])
    if tool := event.get("tool"):
        return replace(lead, type="Tool", uses=tool, params=event["params"], row_level=True)
    return lead


def added_lead(name: str, query: str, after: list[str], by: str) -> Lead:
    title, why = say("run.added.title", name=name), say("run.added.why", by=by)
    kind = step_type_of(query or "")
    return Lead(name, kind, title, why, params={"query": query}, after=tuple(after))


def _place(run: Run, lead: Lead) -> None:
    chain = run.now.chain
    if chain.find(lead.name):
        return
    if len(chain) >= run.limits.max_steps:
        note = say("run.step_limit", limit=run.limits.max_steps)
        if note not in run.now.notes:
            run.now.notes.append(note)
        return
    parents = [parent for name in lead.after if (parent := chain.find(name))]
    key = digest(lead.name, lead.type, lead.uses, lead.params, [parent.key for parent in parents])
    after = tuple(parent.id for parent in parents)
    step = Step(_id_for(run, key, lead, after), key, lead, after, dict(lead.params))
    chain.add(step)
    run.steps[step.id] = step


def _id_for(run: Run, key: str, lead: Lead, after: tuple[str, ...]) -> str:
    """Ids are given in proposal order and never reused within a run."""
    proposed = run.journal.select("proposed")
    for event in proposed:
        if event["key"] == key:
            return str(event["id"])
    step_id = f"s{len(proposed) + 1}"
    details = {"step": lead.name, "type": lead.type, "title": plain(lead.title), "after": after}
    run.journal.record("proposed", id=step_id, key=key, **details)
    return step_id
