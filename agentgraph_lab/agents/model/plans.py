"""From the steps that a model proposes to leads, with their place in the chain."""

import keyword
import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from agentgraph_lab.agents.model.algorithms import algorithm_params
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Lead, Sentence, Step, say
from agentgraph_lab.knowledge.briefing.query_languages import CYPHER_STEP, SQL_STEP, step_type_of
from agentgraph_lab.knowledge.queries.query_edits import tables_read
from agentgraph_lab.llm.replies import Unreadable
from agentgraph_lab.llm.shapes import PlannedStep
from agentgraph_lab.report.checking import without_strange_figures
from agentgraph_lab.rules import STEP_NAMES
from agentgraph_lab.steps import STEP_TYPES
from agentgraph_lab.steps.general import STATISTICS
from agentgraph_lab.steps.tool import references, tools

STEPS, DEEP_STEPS = 8, 20
LONGEST_TITLE = 70


def step_budget(run: Run) -> int:
    if not run.uses("chain"):
        return 1
    return min(DEEP_STEPS if run.deep else STEPS, run.limits.max_steps)


def leads_of(run: Run, planned: Sequence[PlannedStep], earlier: Iterable[str]) -> list[Lead]:
    """`earlier` names the steps that there are. Raises `Unreadable` for a plan that cannot run."""
    known, leads = list(earlier), []
    reserved = {*STEP_NAMES, *keyword.kwlist, *(name.lower() for name in run.schema)}
    reserved |= {"pd", "np", "plt", "result"}
    for place, step in enumerate(planned):
        wanted = re.sub(r"[^a-z0-9_]+", "_", step.name.lower()).strip("_")
        base = wanted if re.fullmatch(r"(?!s\d+$)[a-z]\w*", wanted) else "query"
        options = (base, *(f"{base}_{number}" for number in range(2, 100)))
        name = next(name for name in options if name not in reserved and name not in known)
        used_later = any(step.name.lower() in _inputs(later) for later in planned[place + 1 :])
        if name != step.name.lower() and used_later and step.name.lower() not in run.schema:
            raise Unreadable(f"The name {step.name} cannot be used. Choose another.")
        leads.append(_lead(run, step, name, known))
        known.append(name)
    return leads


def from_json(run: Run, plan: Sequence[dict[str, Any]], earlier: Iterable[str]) -> list[Lead]:
    return leads_of(run, msgspec.convert(plan, list[PlannedStep]), earlier)


def as_json(step: Step) -> dict[str, Any]:
    """A model's step as it ended up, for a replay. An edit is carried over apart from it."""
    lead = step.lead
    code = str(lead.params.get("query", "")) if step.edited else step.query or ""
    kinds: dict[str, dict[str, Any]] = {
        SQL_STEP: {"sql": code},
        CYPHER_STEP: {"cypher": code},
        "GraphAlgorithm": {"algorithm": lead.uses, "params": lead.params},
        "Python": {"python": code},
        "Statistic": {"statistic": lead.uses, "params": lead.params},
        "Tool": {"tool": lead.uses, "params": lead.params},
    }
    words = {"title": lead.title.args["text"], "why": lead.why.args.get("text", "")}
    return {"name": lead.name, "inputs": list(lead.after), **words, **kinds[lead.type]}


def _inputs(step: PlannedStep) -> list[str]:
    named = [*step.inputs, *(wanted["step"] for wanted in references(step.params).values())]
    named += [step.params["of"]] if step.statistic and "of" in step.params else []
    return [*(str(name).lower() for name in named), *tables_read(step.sql)]


def _lead(run: Run, step: PlannedStep, name: str, known: list[str]) -> Lead:
    ids = {other.id: other.name for other in run.now.chain}
    after = tuple(dict.fromkeys(n for read in _inputs(step) if (n := ids.get(read, read)) in known))
    kind, uses, params = _work(run, step, name, after)
    told = f"{run.question} {step.sql} {step.cypher} {step.python}"
    title = without_strange_figures(step.title, told)[:LONGEST_TITLE] or name.replace("_", " ")
    why = without_strange_figures(step.why, told)
    reason = _verbatim(why) if why else say("model.proposed")
    # Nothing says that its rows are aggregates, so a report must treat them as source rows.
    return Lead(
        name, kind, _verbatim(title), reason, uses, None, params, after, True, by_model=True
    )


def _work(
    run: Run, step: PlannedStep, name: str, after: tuple[str, ...]
) -> tuple[str, str | None, dict[str, Any]]:
    if step.algorithm:
        return (
            "GraphAlgorithm",
            step.algorithm,
            algorithm_params(run, name, step.algorithm, step.params),
        )
    if query := step.cypher.strip() or step.sql.strip():
        kind = CYPHER_STEP if step.cypher.strip() else step_type_of(query)
        if problem := run.query_language.refusal(kind):
            raise Unreadable(f"Step {name} {problem}")
        return kind, None, {"query": query}
    if step.tool in tools():
        return "Tool", step.tool, step.params
    if not (step.python.strip() or step.statistic in STATISTICS):
        raise Unreadable(f"Step {name} has no sql, and no statistic or tool that is listed.")
    if not after:
        raise Unreadable(f"Step {name} must have an earlier step in inputs.")
    if step.python.strip():
        return "Python", None, {"query": step.python.strip()}
    needed = STEP_TYPES["Statistic"].parameters(step.statistic)[1:]
    if not all(isinstance(step.params.get(key), str) for key in needed):
        raise Unreadable(f"Step {name} must have a column name in params for {', '.join(needed)}.")
    of = step.params["of"] if step.params.get("of") in after else after[0]
    return "Statistic", step.statistic, {"of": of, **{key: step.params[key] for key in needed}}


def _verbatim(text: str) -> Sentence:
    return say("run.verbatim", text=" ".join(text.split()))
