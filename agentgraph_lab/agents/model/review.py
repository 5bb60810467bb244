"""The model judges each round of results, and decides whether the chain grows or ends."""

from contextlib import suppress
from dataclasses import replace

from agentgraph_lab.agents.model import briefing, plans
from agentgraph_lab.agents.model.calls import Prompt, consult
from agentgraph_lab.agents.model.conclusion import checked, conclude
from agentgraph_lab.agents.model.privacy import privacy
from agentgraph_lab.agents.model.reading import asked_of_user
from agentgraph_lab.agents.model.results import results_text
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Step
from agentgraph_lab.errors import ModelError
from agentgraph_lab.llm.prompts import instructions, sections
from agentgraph_lab.llm.replies import Unreadable
from agentgraph_lab.llm.shapes import Review, Verdict, Wording
from agentgraph_lab.llm.tokens import count_tokens

ROUNDS, DEEP_ROUNDS = 4, 10
GROWING = ("continue", "branch", "backtrack")


def review(run: Run) -> None:
    """Called when every step has settled. Leaves leads, a doubt, or a conclusion."""
    steps = [step for step in run.now.chain if step.frame is not None or step.lead.by_model]
    steps = [step for step in steps if step.lead.type != "Retrieval"]
    composed = any(step.lead.by_model for step in steps)
    judges = run.consults_model and run.uses("evaluator")
    with suppress(ModelError):
        if judges and privacy(run).samples and (composed or run.deep) and steps:
            return _judge(run, steps)
        if judges and any(step.lead.by_model and step.usable for step in steps):
            worded = _word(run, [step for step in steps if step.lead.by_model])
            return conclude(
                run, Review(decision="terminate", answer=worded.answer, chart=worded.chart)
            )
    return conclude(run, None) if composed else None


def _judge(run: Run, steps: list[Step]) -> None:
    now, dialogue = run.now, list[tuple[str, str]]()
    new = [step for step in steps if step.id not in now.model.reviewed]
    left = plans.step_budget(run) - sum(step.lead.by_model for step in steps)
    left = min(left, run.limits.max_steps - len(now.chain))
    left = 0 if now.model.rounds + 1 >= (DEEP_ROUNDS if run.deep else ROUNDS) else left
    while (reply := _consult(run, steps, new, left, dialogue)).decision == "human_intervene":
        question = asked_of_user(run, reply.message, reply.choices)
        if question.key not in now.decisions.replies:
            now.doubt, steps[-1].decision = (question, None), "human_intervene"
            return
        dialogue.append((reply.message, now.decisions.replies[question.key]))
    now.model.rounds += 1
    now.model.reviewed |= {step.id for step in new}
    for verdict in reply.verdicts:
        if judged := next((s for s in new if s.name == verdict.step and s.lead.by_model), None):
            _apply(run, judged, verdict)
    if reply.decision not in GROWING or not reply.steps or not left:
        conclude(run, reply)
        return
    leads = plans.leads_of(run, reply.steps[:left], (step.name for step in now.chain))
    # A lead that reads no earlier result still hangs from the step that gave rise to it.
    source = max(
        reversed(new or steps), key=lambda s: s.assessment.proximity if s.assessment else -1
    )
    origin = (source.name,) if source.frame is not None else ()
    now.leads += [
        lead if lead.after else replace(lead, after=origin, consults=origin) for lead in leads
    ]
    if source.decision != "backtrack":
        source.decision = reply.decision


def _apply(run: Run, step: Step, verdict: Verdict) -> None:
    if step.assessment is None:
        return
    reasons = checked(run, verdict.reason, step).sentences
    step.assessment = replace(
        step.assessment,
        reason=reasons[0] if reasons else step.assessment.reason,
        proximity=min(max(verdict.proximity, 0), 0.9),
        plausible=verdict.plausible and not step.cut,
        sufficient=False,
    )
    if verdict.proximity <= 0:
        step.status, step.decision = "dead_end", "backtrack"


def _state(steps: list[Step]) -> list[object]:
    return [(step.name, step.result_key, step.status == "rejected") for step in steps]


def _consult(
    run: Run, steps: list[Step], new: list[Step], left: int, dialogue: list[tuple[str, str]]
) -> Review:
    replies = run.now.decisions.replies
    advice = [text for key, text in replies.items() if key.startswith("step:")]

    def check(reply: Review) -> None:
        if reply.decision == "human_intervene" and not reply.message.strip():
            raise Unreadable("The question must be given in message.")
        if reply.decision in GROWING and left:
            if not reply.steps and not reply.answer:
                raise Unreadable("No step was given in steps.")
            plans.leads_of(run, reply.steps, (step.name for step in run.now.chain))

    def prompt() -> Prompt:
        budget = f"You may add {left} more steps." if left else 'No step is left, so "terminate".'
        system = instructions(
            "review",
            budget=budget,
            answer_rules=instructions("answer"),
            step_rules=briefing.step_rules(run) if left else "",
        ).strip()
        said = [f"You asked: {asked}\nThe user replied: {reply}" for asked, reply in dialogue]
        said += [f"Of a step that failed, the user said: {text}" for text in advice]
        ending = _question(run) | {"Replies": "\n".join(said)}
        room = briefing.room(run, system, *ending.values())
        results = results_text(run, steps, {step.id for step in new}, room * 3 // 5)
        data = briefing.data_sections(run, room - count_tokens(results)) if left else {}
        return system, sections(data | {"Steps": results} | ending)

    return consult(run, ["review", _state(steps), dialogue, advice], prompt, Review, check)


def _word(run: Run, steps: list[Step]) -> Wording:
    def prompt() -> Prompt:
        system = instructions("word", answer_rules=instructions("answer"))
        results = results_text(run, steps, (), briefing.room(run, system, run.question))
        return system, sections({"Steps": results} | _question(run))

    return consult(run, ["word", _state(steps)], prompt, Wording)


def _question(run: Run) -> dict[str, str]:
    reading = run.now.model.reading
    understood = " ".join([reading.understood, *reading.assumptions]).strip() if reading else ""
    return {"Question": run.question, "Understood as": privacy(run).veil.hide(understood)}
