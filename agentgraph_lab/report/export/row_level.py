"""A snapshot without its row-level data. Every format is drawn from that, so none can leak it."""

import re
from copy import deepcopy
from typing import Any

from agentgraph_lab.report.prose import Span
from agentgraph_lab.report.snapshot import Snapshot

LABEL = "single rows"
SENTENCE = "One or a few single rows account for part of the change; their details are left out"
DIFFERENCES = "The comparison is left out, since it may name single rows."


def without_rows(snapshot: Snapshot) -> Snapshot:
    """Afterwards, a preview marked `row_level` is empty, and its step's result is to be withheld."""
    snapshot = deepcopy(snapshot)
    named = [finding for finding in snapshot["findings"] if _names_a_row(finding)]
    for step in snapshot["steps"]:
        # The steps that find such a row and set it aside hold its value too.
        if (preview := step["preview"]) and (preview["row_level"] or named):
            preview["row_level"], preview["rows"] = True, []
    for finding in named:
        _withhold(finding, snapshot)
    if snapshot["differences"]:
        snapshot["differences"] = [DIFFERENCES]
    return snapshot


def _names_a_row(finding: dict[str, Any]) -> bool:
    """A segment of a column that is called "row" names none."""
    subject = finding.get("subject")
    return isinstance(subject, dict) and "row" in subject and finding.get("kind") != "segment"


def _withhold(finding: dict[str, Any], snapshot: Snapshot) -> None:
    # In prose, citations stand between a sentence and its full stop.
    sentence = str(finding.get("summary")).removesuffix(".")
    label = re.compile(re.escape(str(finding.get("label"))), re.IGNORECASE)

    def cleared(spans: list[Span]) -> list[Span]:
        spans = _replaced(spans, sentence)
        for span in spans:
            span["text"] = label.sub(LABEL, span["text"])
        return spans

    snapshot["answer"] = cleared(snapshot["answer"])
    snapshot["caveats"] = [cleared(caveat) for caveat in snapshot["caveats"]]
    for step in snapshot["steps"]:
        step["verdict"] = cleared(step["verdict"])
        if chart := step["chart"]:
            chart["labels"] = [label.sub(LABEL, text) for text in chart["labels"]]
    finding.update(subject={"row": None}, label=LABEL, summary=f"{SENTENCE}.", members=[])
    finding.update(baseline=None, current=None)


def _replaced(spans: list[Span], sentence: str) -> list[Span]:
    """The sentence may begin and end inside a span, and its figures go with it."""
    start = "".join(span["text"] for span in spans).find(sentence)
    if start < 0 or not sentence:
        return spans
    end, offset = start + len(sentence), 0
    kept: list[Span] = []
    for span in spans:
        text = span["text"]
        if offset + len(text) <= start or offset >= end:
            kept.append(span)
        else:
            opening = text[: start - offset] + SENTENCE if offset <= start else ""
            kept.append({"text": opening + text[end - offset :]})
        offset += len(text)
    return kept
