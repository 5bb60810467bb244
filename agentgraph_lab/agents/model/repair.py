"""A model's query is checked before it runs and after, and mended up to three times."""

from collections.abc import Iterator
from contextlib import suppress

from agentgraph_lab.agents.model import briefing
from agentgraph_lab.agents.model.calls import Prompt, consult
from agentgraph_lab.agents.model.privacy import privacy
from agentgraph_lab.agents.model.results import columns_of
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Step, say
from agentgraph_lab.chain.step import Attempt
from agentgraph_lab.errors import InputError, ModelError
from agentgraph_lab.knowledge.queries.query_defects import Defect, QueryCheck
from agentgraph_lab.knowledge.queries.query_edits import all_of, checked_filter, tables_read
from agentgraph_lab.knowledge.queries.required_filters import with_filter
from agentgraph_lab.llm.prompts import instructions, sections
from agentgraph_lab.llm.shapes import Repair
from agentgraph_lab.report.prose import plain

REPAIRS = 3
EMPTY = "It gave no rows, or only nulls. Check its filters, its values' spelling and its joins."


def is_unedited(step: Step) -> bool:
    """What a person has edited is theirs, and is never rewritten."""
    is_its_own = step.lead.by_model and step.lead.uses is None
    return is_its_own and step.query is not None and not step.edited


def validate(run: Run, step: Step) -> None:
    """Mend what can be seen without running it. The step fails if a fatal defect is left."""
    doubted: list[Defect] = []
    while defect := next((d for d in _defects(run, step) if d not in doubted), None):
        if defect.mended:
            _rewrite(step, defect, defect.mended)
        elif not _mend(run, step, defect):
            if defect.fatal:
                step.fail(defect.problem)
                return
            doubted.append(defect)
    run.now.model.doubted[step.id] = [d.problem for d in _defects(run, step)] if doubted else []
    _apply_filters(run, step)


def _apply_filters(run: Run, step: Step) -> None:
    """Business rules and the user's own filter do not depend on the model's keeping to them."""
    language = run.query_language
    is_for_source = step.lead.type == language.step_type
    if is_for_source and not language.takes_filters:
        ruled = [
            r.where for r in run.domain.rules if r.where and str(r.table) in (step.query or "")
        ]
        for where in filter(None, [*ruled, run.params.get("where")]):
            run.now.model.doubted[step.id].append(plain(say("graph.rule_not_applied", where=where)))
        return
    read = tables_read(step.query or "") if is_for_source else ()
    tables = [table for name, table in run.schema.items() if name.lower() in read]
    required = {table.name: [rule.where or "" for rule in table.rules] for table in tables}
    if tables and (where := run.params.get("where")):
        for table in sorted(tables, key=lambda table: len(table.joins)):
            with suppress(InputError):
                required[table.name].append(checked_filter(where, table))
                break
        else:
            run.now.model.doubted[step.id].append(plain(say("model.unfiltered", where=where)))
    for name, conditions in required.items():
        query, source = step.query or "", run.source
        if conditions:
            query = with_filter(query, source.dialect, run.schema[name], conditions, source.render)
        if query != step.query:
            _rewrite(step, Defect(f"Of {name}, only rows where {all_of(conditions)} count."), query)


def after_running(run: Run, step: Step) -> bool:
    """True if the step has a new query, which has yet to pass the gate."""
    if step.status == "failed" and step.problem:
        known = f"{privacy(run).query(step)} {columns_of(run, step)}"
        error = plain(step.problem)
        told = privacy(run).error(error, known, privacy(run).is_open(step))
        changed = _mend(run, step, Defect(error), told)
    else:
        empty = step.frame is not None and bool(step.frame.isna().all(axis=None))
        was_asked = any(a.problem == EMPTY or a.query == a.repaired for a in step.repair_log)
        changed = empty and not was_asked and _mend(run, step, Defect(EMPTY, fatal=False))
    if changed:
        step.status, step.problem, step.frame, step.result_key = "pending", None, None, None
        validate(run, step)
    return changed


def _defects(run: Run, step: Step) -> Iterator[Defect]:
    readable = {name: list(frame.columns) for name, frame in run.inherited_evidence().items()}
    before = run.now.chain.ancestors(step).values()
    # A result that is yet to come must give the same verdict as one that is recorded.
    ahead = dict.fromkeys(name for s in before for name in (s.name, s.id))
    queries = {s.name: s.query for s in before if s.query and s.lead.type == "SqlQuery"}
    check = QueryCheck(run.schema, {**readable, **ahead}, run.source.dialect, run.look_up, queries)
    found = run.query_language.defects(step.lead.type, step.query or "", check)
    return found if run.uses("repair") else (d for d in found if d.fatal)


def _mend(run: Run, step: Step, defect: Defect, told: str | None = None) -> bool:
    """False if the model stands by its query, cannot be asked, or has had its tries."""
    if not (run.consults_model and run.uses("repair")):
        return False
    while sum(attempt.by_model for attempt in step.repair_log) < REPAIRS:
        reply = None
        about = ["repair", step.name, step.query, len(step.repair_log), run.fingerprint]
        with suppress(ModelError):
            reply = consult(run, about, lambda: _prompt(run, step, defect, told), Repair)
        if reply is None:
            return False
        query = reply.query.strip()
        same = not query or query.rstrip(";").split() == (step.query or "").rstrip(";").split()
        _rewrite(step, defect, step.query or "" if same else query, by_model=True)
        if not same or not defect.fatal:
            return not same
    return False


def _rewrite(step: Step, defect: Defect, query: str, by_model: bool = False) -> None:
    problem = f"{defect.problem} {defect.hint}".strip()
    step.repair_log = (*step.repair_log, Attempt(step.query or "", problem, query, by_model))
    step.query = query


def _prompt(run: Run, step: Step, defect: Defect, told: str | None) -> Prompt:
    rules, is_query = privacy(run), step.lead.type != "Python"
    system = instructions(
        "repair",
        language="query" if is_query else "Python code",
        step_rules=briefing.step_rules(run, only_queries=is_query),
    )
    may_hint = rules.samples and defect.column.lower() not in rules.private
    problem = told or f"{rules.veil.hide(defect.problem)} {defect.hint if may_hint else ''}"
    problem = (
        "It cannot be used. Write it another way." if rules.names_private(problem) else problem
    )
    tried = [a.query for a in step.repair_log if a.by_model]
    ending = {
        "Earlier results": columns_of(run, step),
        "Question": run.question,
        "Step": rules.veil.hide(f"{plain(step.lead.title)}. {plain(step.lead.why)}"),
        "Tried already, in vain": "\n\n".join(rules.query(step, text) for text in tried),
        "As it stands": rules.query(step),
        "Problem": problem.strip(),
    }
    room = briefing.room(run, system, *ending.values())
    data = briefing.data_sections(run, room, tables_read(step.query or "")) if is_query else {}
    return system, sections(data | ending)
