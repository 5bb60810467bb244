"""The model reads the question, and chooses a pattern or composes a plan in the same reply."""

import json
import re
from dataclasses import replace
from typing import Any

import msgspec

from agentgraph_lab.agents.model import briefing, plans
from agentgraph_lab.agents.model.calls import Prompt, consult
from agentgraph_lab.agents.model.privacy import privacy
from agentgraph_lab.agents.retriever import retrieved
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.chain.goal import COMPOSED
from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.chain.step import digest
from agentgraph_lab.errors import InputError, ModelError
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.llm.prompts import instructions, sections
from agentgraph_lab.llm.replies import Unreadable
from agentgraph_lab.llm.shapes import Reading
from agentgraph_lab.llm.tokens import first_that_fit
from agentgraph_lab.patterns import library, read_question
from agentgraph_lab.patterns.library import built_in
from agentgraph_lab.report.checking import without_strange_figures

# The key of the question that stands for a refusal. Nobody is asked it.
DECLINED = "model:declined"
MOST_CHOICES = 6
_DATE = re.compile(r"\d{4}-\d\d[-\dT:.]*")


def read(run: Run, asked: Asked, draft: Goal | None) -> Goal | Question:
    """`draft` is how the question reads without a model."""
    ready = draft if run.uses("chain") else None
    run.now.model.draft = ready
    if ready and privacy(run).names_private(json.dumps(ready.params, ensure_ascii=False)):
        return ready
    dialogue: list[tuple[str, str]] = []
    given = run.journal.start["params"]
    while True:
        reply = _consult(run, replace(asked, params=given), ready, dialogue)
        if reply.action == "ask":
            question = asked_of_user(run, reply.message, reply.choices)
            if question.key not in asked.replies:
                return question
            dialogue.append((reply.message, asked.replies[question.key]))
        elif reply.action == "steps" and given != asked.params:
            # A pattern takes a correction as a parameter, but queries must be written again.
            given = dict(asked.params)
        else:
            return _goal(run, asked, reply)


def asked_of_user(run: Run, message: str, choices: tuple[str, ...]) -> Question:
    text = say("model.asks", text=" ".join(message.split()))
    return Question(f"model:{digest(message)}", text, choices[:MOST_CHOICES])


def through_reader(asked: Asked, reply: Reading) -> Goal | Question:
    """The pattern's own reader checks the parameters. The model has already read the words."""
    params = {key: value for key, value in reply.params.items() if value not in ("", [])}
    table = next((name for name in asked.schema if name.lower() == reply.table.lower()), "")
    bare = replace(asked, question="", pattern=reply.pattern, table=table, previous=None)
    goal = read_question(replace(bare, params={**params, **asked.params}))
    return replace(goal, premise=reply.premise or None) if isinstance(goal, Goal) else goal


def goal_of(run: Run, asked: Asked, reply: Reading) -> Goal | Question:
    """For a reply that names a pattern or composes steps."""
    run.now.model.reading = reply
    plan = tuple(msgspec.to_builtins(reply.steps))
    if reply.action == "pattern":
        goal = through_reader(asked, reply)
        return replace(goal, plan=plan) if isinstance(goal, Goal) else goal
    texts = [step.cypher.strip() or step.sql for step in reply.steps]
    tables = run.query_language.tables_in(texts, run.schema) or list(run.schema)[:1]
    queries = " ".join(texts)
    if any(step.algorithm for step in reply.steps) and (graph := run.graph()):
        tables = list(dict.fromkeys([graph.model.table, *(tables if queries.strip() else ())]))
    told = f"{run.question} {asked.params} {queries}"
    understood = without_strange_figures(reply.understood, told) or run.question
    assumed = filter(None, (without_strange_figures(text, told) for text in reply.assumptions))
    return Goal(
        COMPOSED,
        tables[0],
        dict(asked.params),
        {"understood": " ".join(understood.split()).rstrip(".。"), "tables": ", ".join(tables)},
        notes=tuple(say("model.assumed", text=text) for text in assumed),
        plan=plan,
    )


def _goal(run: Run, asked: Asked, reply: Reading) -> Goal | Question:
    if reply.action == "draft":
        # A correction may have left the draft that the model accepted with a question open.
        return run.now.model.draft or read_question(asked)
    if reply.action != "decline":
        within = msgspec.structs.replace(reply, steps=reply.steps[: plans.step_budget(run)])
        return goal_of(run, asked, within)
    if run.now.model.draft:
        raise ModelError("It declined a question whose every word is in the data.")
    reason = without_strange_figures(reply.message, run.question)
    text = say("model.declined.because", text=reason) if reason else say("model.declined")
    return Question(DECLINED, text, outcome="unanswerable")


def _consult(
    run: Run, asked: Asked, draft: Goal | None, dialogue: list[tuple[str, str]]
) -> Reading:
    def check(reply: Reading) -> None:
        if reply.action == "draft" and draft is None:
            raise Unreadable("There is no draft. Choose another action.")
        if reply.action == "ask" and not reply.message.strip():
            raise Unreadable("The question must be given in message.")
        if reply.action == "steps" and not reply.steps:
            raise Unreadable("No step was given in steps.")
        if reply.action in ("pattern", "steps"):
            if asked.pattern and (reply.action, reply.pattern) != ("pattern", asked.pattern):
                raise Unreadable(f"The pattern must be {asked.pattern}.")
            plans.leads_of(run, reply.steps, ())
        if reply.action == "pattern":
            if not reply.pattern:
                raise Unreadable("The pattern must be named.")
            try:
                through_reader(asked, reply)
            except InputError as error:
                raise Unreadable(str(error)) from None

    about = ["read", asked.params, dialogue]
    return consult(run, about, lambda: _prompt(run, asked, draft, dialogue), Reading, check)


def _prompt(run: Run, asked: Asked, draft: Goal | None, dialogue: list[tuple[str, str]]) -> Prompt:
    system = instructions("read", steps=plans.step_budget(run), step_rules=briefing.step_rules(run))
    ending = {
        "Patterns": _patterns(run, asked) if run.uses("chain") else "",
        "Conversation so far": _conversation(run),
        "Draft reading": _goal_text(run, draft.pattern, draft.table, draft.params) if draft else "",
        "Fixed by the user": json.dumps(asked.params, ensure_ascii=False) if asked.params else "",
        "Question": run.question,
        "Replies": "\n".join(f"You asked: {q}\nThe user replied: {a}" for q, a in dialogue),
    }
    data = briefing.data_sections(run, briefing.room(run, system, *ending.values()))
    return system, sections(data | ending)


def _patterns(run: Run, asked: Asked) -> str:
    known = library(run.domain)
    names = [asked.pattern] if asked.pattern else [h.name for h in retrieved(run).patterns]
    # A built-in pattern with no guide is for questions that the model's own SQL serves better.
    names = [
        name
        for name in names
        if name == asked.pattern or known[name].guide or name not in built_in()
    ]
    # The built-in ones are few and general, so a wording that matches no trigger can need any.
    names += [] if asked.pattern else [name for name in known if known[name].guide]
    names = [name for name in names if asked.has_tables or not known[name].needs_tables]
    lines = [_pattern_text(run, known[name]) for name in dict.fromkeys(names)]
    told = first_that_fit(list(filter(None, lines)), briefing.room(run) // 4)
    return "\n".join([*told, instructions("parameters")])


def _pattern_text(run: Run, pattern: Pattern) -> str:
    text = f"- {pattern.name}: {pattern.trigger} Params: {', '.join(pattern.parameters)}."
    is_own = any(own.name == pattern.name for own in run.domain.patterns)
    return privacy(run).written(text) if is_own else f"{text} {pattern.guide}".strip()


def _goal_text(run: Run, pattern: str, table: str, params: dict[str, Any]) -> str:
    rules = privacy(run)
    text = json.dumps({"pattern": pattern, "table": table, "params": params}, ensure_ascii=False)
    # Periods are found in the data as often as they are given.
    return rules.written(
        text if rules.samples else _DATE.sub(lambda m: rules.veil.token(m[0]), text)
    )


def _conversation(run: Run) -> str:
    """The latest turn in full, and older ones by their questions."""
    earlier, rules = run.earlier, privacy(run)
    lines = [f"The user asked: {turn['question']}" for turn in earlier]
    if not earlier:
        return ""
    last, goal = earlier[-1], run.journal.start["previous"]
    if goal["pattern"] != COMPOSED:
        lines.append(f"Read as: {_goal_text(run, goal['pattern'], goal['table'], goal['params'])}")
    lines += [f"Step {name}: {rules.written(query)}" for name, query in last["queries"].items()]
    if rules.samples and not rules.private:
        lines.append(f"The answer was: {last['answer']}")
        lines += [
            f"Its result previous_{name} can be read as a table: {', '.join(frame.columns[:20])}"
            for name, frame in run.inherited.items()
        ]
    return "\n".join(first_that_fit(lines, briefing.room(run) // 5))
