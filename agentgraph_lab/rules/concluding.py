"""The findings and assessments that rules of every pattern make alike."""

from dataclasses import replace
from typing import Any

from agentgraph_lab.chain import Assessment, EvidenceGraph, Finding, Outcome, Sentence, say
from agentgraph_lab.steps import Context


def fact(
    label: str,
    step_id: str,
    *prose: Sentence,
    subject: dict[str, Any] | None = None,
    position: float = 0,
) -> Finding:
    """An observation that the answer tells. Its first sentence is also its summary."""
    subject = subject or {"note": prose[0].key}
    return Finding(
        "observation", "fact", subject, label, prose[0], (step_id,), prose=prose, position=position
    )


def concluded(
    outcome: Outcome, reason: Sentence, *findings: Finding, evidence: EvidenceGraph | None = None
) -> Assessment:
    """The question is settled, if only by finding that it has no answer."""
    return Assessment(
        reason, proximity=1, sufficient=True, findings=findings, outcome=outcome, evidence=evidence
    )


def rows_shown(context: Context) -> Assessment:
    """The step's rows stand under the answer, if it has any."""
    rows = len(context.frame)
    reason = say("run.rows" if rows else "run.empty", rows=rows)
    return Assessment(reason, non_empty=rows > 0, sufficient=True, shown=rows > 0)


def answered_by_rows(context: Context, finding: Finding) -> Assessment:
    return replace(rows_shown(context), proximity=1, findings=(finding,), outcome="answered")
