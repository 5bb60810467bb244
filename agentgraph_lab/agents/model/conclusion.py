"""How a chain of a model's steps ends: with its checked words, or else with the bare result."""

from dataclasses import replace

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Finding, Outcome, Sentence, Step, caveat, say
from agentgraph_lab.chain.goal import COMPOSED
from agentgraph_lab.knowledge.queries.query_defects import constant_columns, filter_values
from agentgraph_lab.llm.shapes import ChartSpec, Review
from agentgraph_lab.report.checking import Checked, check_prose
from agentgraph_lab.report.evidence import Evidence, cell_argument
from agentgraph_lab.report.prose import plain
from agentgraph_lab.rules.pattern_rows import rows_told
from agentgraph_lab.rules.result_chart import result_chart
from agentgraph_lab.steps.general import STATISTICS
from agentgraph_lab.steps.python_code import PICTURE

# After everything that a pattern has to say.
POSITION = 1_000
TOLD_COLUMNS = 6
# The conventional levels of a test, which prose may name.
LEVELS = "95% 0.05 0.01 0.001"


def conclude(run: Run, reply: Review | None) -> None:
    chain = run.now.chain
    answered = [s for s in chain if s.lead.by_model and s.frame is not None and s.assessment]
    named = [step for step in answered if reply and step.name == reply.result]
    alive = [step for step in answered if step.status != "dead_end"]
    if not (named or alive):
        return
    step = (named or alive)[-1]
    assert step.assessment and step.frame is not None and run.now.goal
    words = checked(run, reply.answer if reply else "", step)
    sentences = words.sentences or (_bare_result(run, step),)
    subject, label = {"step": step.name}, plain(step.lead.title)
    findings = [
        Finding(
            "observation",
            "fact",
            subject,
            label,
            sentence,
            tuple(dict.fromkeys(cell.step for f in sentence.figures() for cell in f.cells))
            or (step.id,),
            prose=(sentence,),
            position=POSITION,
        )
        for sentence in sentences
    ]
    for kind, count in (("removed", words.removed), ("corrected", words.corrected)):
        if count:
            findings.append(caveat("wording checked", say(f"model.{kind}", count=count), step.id))
    if not step.assessment.plausible and not step.cut:
        findings.append(caveat("doubtful result", say("model.implausible", step=step.id), step.id))
    own = run.now.goal.pattern == COMPOSED
    step.status = "done"
    step.decision = "terminate" if own else step.decision
    step.assessment = replace(
        step.assessment,
        findings=tuple(findings),
        proximity=1 if own else step.assessment.proximity,
        sufficient=True,
        outcome=_outcome(reply, step) if own else None,
        shown=True,
    )
    _draw(run, reply.chart if reply else None, step)


def checked(run: Run, text: str, step: Step) -> Checked:
    """Figures are looked for in `step` first."""
    steps = [step, *(s for s in run.now.chain if s is not step and s.frame is not None)]
    dialect, queries = run.source.dialect, {s.name: s.query or "" for s in steps}
    columns = [column for table in run.schema.values() for column in table.columns.values()]
    said = [*run.questions, str(run.params.get("now", ""))]
    said += run.now.decisions.replies.values()
    said += [value for query in queries.values() for value in filter_values(query, dialect)]
    tests = [STATISTICS[s.lead.uses].__doc__ for s in steps if s.lead.uses in STATISTICS]
    said += [f"{about} {LEVELS}" for about in tests]
    evidence = Evidence(
        steps,
        said=" ; ".join(said),
        names=[*run.schema, *run.domain.metrics, *run.domain.terms, *(c.name for c in columns)],
        values={value for column in columns for value in column.values if isinstance(value, str)},
        made_up={name: constant_columns(query, dialect) for name, query in queries.items()},
    )
    return check_prose(text, evidence)


def _outcome(reply: Review | None, step: Step) -> Outcome:
    if reply and reply.decision != "terminate" and not reply.answer:
        return "inconclusive"
    return "inconclusive" if step.cut and not reply else reply.outcome if reply else "answered"


def _bare_result(run: Run, step: Step) -> Sentence:
    assert step.frame is not None
    frame, title = step.frame, step.lead.title
    made_up = constant_columns(step.query or "", run.source.dialect)
    frame = frame.drop(columns=[n for n in frame if str(n).lower() in made_up])
    if frame.isna().all(axis=None):
        return say("model.result.empty", title=title, cites=step.id)
    if len(frame) != 1 or len(frame.columns) > TOLD_COLUMNS:
        return rows_told(replace(step, frame=frame))
    cells = tuple(
        say("model.result.cell", name=name.replace("_", " "), value=cell_argument(step, 0, name))
        for name in frame.columns
    )
    return say("model.result.row", cells=cells, cites=step.id)


def _draw(run: Run, wanted: ChartSpec | None, result: Step) -> None:
    step = (wanted and run.now.chain.find(wanted.step)) or result
    if step.frame is None or not step.assessment or step.assessment.chart:
        return
    drawn = any(s.frame is not None and PICTURE in s.frame.attrs for s in run.now.chain)
    if drawn or step.cut:
        return
    chart = wanted and result_chart(step, wanted.kind, wanted.x, wanted.y)
    step.assessment = replace(step.assessment, chart=chart or result_chart(step))
