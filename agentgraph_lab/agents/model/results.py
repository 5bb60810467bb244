"""Steps and their results as text for a model. Older ones shrink until all of it fits."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from agentgraph_lab.agents.model.privacy import privacy
from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Step
from agentgraph_lab.llm.tokens import count_tokens
from agentgraph_lab.report.prose import plain

# Rows shown of a new step and of an older one, tried in turn. Below 0, not even its query.
DETAIL = ((30, 10), (20, 3), (10, 0), (10, -1), (3, -1), (1, -1), (-1, -1))
COLUMNS, LONGEST_CELL = 30, 100


def results_text(run: Run, steps: Sequence[Step], new: Collection[str], budget: int) -> str:
    for rows_of_new, rows_of_old in DETAIL:
        text = "\n\n".join(
            _step_text(run, step, step.id in new, rows_of_new if step.id in new else rows_of_old)
            for step in steps
        )
        if count_tokens(text) <= budget:
            break
    return text


def columns_of(run: Run, step: Step) -> str:
    """The columns of the results that the step can read."""
    earlier = run.now.chain.ancestors(step).values()
    return "\n".join(
        f"{one.name}({', '.join(shown_columns(run, one))})"
        for one in earlier
        if one.frame is not None
    )


def shown_columns(run: Run, step: Step) -> list[str]:
    """A pivot makes values into names, so a name that no query or table has is kept back."""
    assert step.frame is not None
    rules, names = privacy(run), [str(name) for name in step.frame.columns[:COLUMNS]]
    if rules.is_open(step):
        return names
    behind = [step, *run.now.chain.ancestors(step).values()]
    spelt = [
        *(rules.query(one) for one in behind),
        *(n for t in run.schema.values() for n in t.columns),
    ]
    words = set(re.findall(r"\w+", " ".join(spelt).lower()))

    def is_safe(name: str) -> bool:
        own = step.lead.type == "Statistic" and not any(
            name in one.frame.columns for one in behind[1:] if one.frame is not None
        )
        known = own or set(re.findall(r"\w+", name.lower())) <= words
        return known and not rules.names_private(name)

    return [name if is_safe(name) else rules.veil.token(name) for name in names]


def _step_text(run: Run, step: Step, is_new: bool, rows: int) -> str:
    rules = privacy(run)
    is_open = rules.is_open(step)
    title = rules.veil.hide(plain(step.lead.title)) if is_open or step.lead.by_model else ""
    lines = [f"### {step.name}{' (new)' if is_new else ''}: {title}"]
    if step.edited:
        lines.append("The user edited this step. Keep to the edit.")
    if rows >= 0 and (step.lead.uses is None or step.edited):
        lines.append(rules.query(step))
    if step.frame is None:
        problem = plain(step.problem) if step.problem else ""
        lines.append(f"It is {step.status}. {rules.error(problem, rules.query(step), is_open)}")
        return "\n".join(filter(None, lines))
    lines += [
        rules.veil.hide(f"Warning: {doubt}") for doubt in run.now.model.doubted.get(step.id, ())
    ]
    cut = ", cut at the row limit" if step.cut else ""
    lines.append(f"{len(step.frame):,} rows{cut}. Columns: {' | '.join(shown_columns(run, step))}")
    if not is_open:
        lines.append("Its values are kept from you. Refer to them all the same.")
    elif rows > 0:
        head = step.frame.iloc[:rows, :COLUMNS].itertuples(index=False)
        lines += [f"{n}: {' | '.join(map(_cell, row))}" for n, row in enumerate(head)]
    if is_open and not is_new and step.assessment:
        lines.append(f"Verdict: {plain(step.assessment.reason)}")
    return "\n".join(filter(None, lines))


def _cell(value: object) -> str:
    if (
        value is None
        or value is pd.NA
        or value is pd.NaT
        or (isinstance(value, float) and value != value)
    ):
        return "null"
    text = f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return " ".join(text.split())[:LONGEST_CELL]
