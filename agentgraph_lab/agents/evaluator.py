"""The evaluator has each new result assessed, and decides what happens next."""

from dataclasses import replace

from agentgraph_lab.agents.model import repair
from agentgraph_lab.agents.model.review import review
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Assessment, Decision, Lead, Question, Step, say
from agentgraph_lab.chain.step import digest
from agentgraph_lab.errors import QueryError
from agentgraph_lab.report.prose import plain
from agentgraph_lab.rules import RULES
from agentgraph_lab.steps import STEP_TYPES

GO_ON = "Go on without this step"


def evaluate(run: Run) -> str:
    now = run.now
    fresh = [step for step in now.chain if step.settled and step.decision is None]
    for step in fresh:
        step.decision = _decide(run, step)
    if _is_beyond_repair(run):
        run.journal.record("model_set_aside", error=plain(say("model.gave_up")))
        run.begin()
        return "without_model"
    if not (now.doubt or now.leads) and all(step.settled for step in now.chain):
        review(run)
    if now.doubt:
        decision: Decision = "human_intervene"
    elif now.leads:
        decision = "branch"
    elif all(step.settled for step in now.chain):
        decision = "terminate"
    else:
        decision = "backtrack" if any(s.decision == "backtrack" for s in fresh) else "continue"
    going = [step for step in fresh if step.decision == "continue"]
    if decision == "terminate" and going and all(s.decision != decision for s in now.chain):
        max(going, key=lambda s: s.assessment.proximity if s.assessment else 0).decision = decision
    run.changed()
    return decision


def _is_beyond_repair(run: Run) -> bool:
    """Whether the model's plan has given nothing, while a pattern could answer."""
    own = [step for step in run.now.chain if step.lead.by_model]
    stuck = any(step.decision == "human_intervene" for step in own)
    return bool(run.now.model.draft) and stuck and all(step.frame is None for step in own)


def assess(run: Run, step: Step) -> Assessment:
    """Raises `QueryError` when the step's rule can make nothing of the result."""
    assert step.frame is not None
    rule, rows = step.lead.rule, len(step.frame)
    size = say("run.cut" if step.cut else "run.rows" if rows else "run.empty", rows=rows)
    if rule is None:
        return Assessment(size, non_empty=rows > 0, sufficient=True, plausible=not step.cut)
    # A rule judges its own template's empty result, but an edit's may well be a slip.
    if step.cut or (step.edited and not rows and not STEP_TYPES[step.lead.type].may_find_nothing):
        text = say("run.doubt", step=step.id, problem=size)
        doubt = Question(f"step:{step.name}:{step.result_key}", text, (GO_ON,))
        return Assessment(size, non_empty=rows > 0, proximity=0, plausible=False, doubt=doubt)
    try:
        return RULES[rule](run.context(step))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise QueryError(f"The result of {step.name} cannot be assessed: {error!r}") from error


def _decide(run: Run, step: Step) -> Decision:
    if step.status == "done":
        try:
            step.assessment = assess(run, step)
        except QueryError as error:
            step.fail(str(error))
            step.frame = None
    assessment = step.assessment
    if step.status == "failed" and repair.is_unedited(step) and run.consults_model:
        text = say("model.beyond_repair", step=step.id, problem=step.problem or "")
        question = Question(f"step:{step.name}:{digest(step.query)}", text, (GO_ON,))
        if question.key not in run.now.decisions.replies:
            run.now.doubt = run.now.doubt or (question, step)
            return "human_intervene"
    if assessment is None:
        _go_another_way(run, step)
        return "backtrack"
    for name, chart in assessment.redrawn.items():
        if (earlier := run.now.chain.find(name)) and earlier.assessment:
            earlier.assessment = replace(earlier.assessment, chart=chart)
    if doubt := assessment.doubt:
        if doubt.key not in run.now.decisions.replies:
            run.now.doubt = run.now.doubt or (doubt, step)
            return "human_intervene"
        _go_another_way(run, step)
    _follow(run, step, assessment.leads)
    if assessment.proximity == 0:
        step.status = "dead_end"
        if not assessment.leads:
            _go_another_way(run, step)
        return "backtrack"
    return "branch" if assessment.leads else "continue"


def _follow(run: Run, step: Step, leads: tuple[Lead, ...]) -> None:
    for lead in leads:
        run.now.proposers[lead.name] = step
        run.now.leads.append(replace(lead, after=tuple(dict.fromkeys((step.name, *lead.after)))))


def _go_another_way(run: Run, step: Step, left: Step | None = None) -> None:
    """Go back to the nearest proposer that has a fallback not yet tried.

    `left` is the step that was given up, when that is a descendant of `step`.
    """
    left = left or step
    proposer = run.now.proposers.get(step.name)
    if proposer is None or proposer.assessment is None:
        return
    assessment = proposer.assessment
    main_line = assessment.leads[:1] + assessment.fallback
    if step.name not in [lead.name for lead in main_line]:
        return
    if untried := tuple(lead for lead in assessment.fallback if not run.now.chain.find(lead.name)):
        if left.usable and set(left.filters) - set(proposer.filters):
            # The way on starts from the dead end too, or it would lose that step's filters.
            untried = tuple(replace(lead, after=(*lead.after, left.name)) for lead in untried)
        _follow(run, proposer, untried)
    elif step.lead.type == "SqlQuery":
        _go_another_way(run, proposer, left)
