"""A snapshot without its row-level data. Every format is drawn from that, so none can leak it.

Any step may hold a row: as a minimum, as a group of one, or as a value that its query, verdict or
error quotes. So the answer stays, with its figures and main charts, and the working goes.
"""

import re
from copy import deepcopy
from string import Formatter
from typing import Any

from agentgraph_lab.chain import say
from agentgraph_lab.report.answer import narrowing_words
from agentgraph_lab.report.export.spans import replaced, text_of
from agentgraph_lab.report.prose import messages, plain
from agentgraph_lab.report.snapshot import Snapshot, main_charts, shows_rows
from agentgraph_lab.report.voice import as_worded

# The messages that pass on an error's own words.
ERROR_MESSAGES = (
    "run.failed",
    "run.edit_unusable",
    "run.caveat.failed",
    "run.doubt",
    "model.beyond_repair",
    "model.doubted",
)


def without_rows(snapshot: Snapshot) -> Snapshot:
    with as_worded(snapshot.get("language")):
        return _stripped(deepcopy(snapshot))


def _instead(of: str) -> str:
    return messages()[f"withheld.{of}"]


def _stripped(snapshot: Snapshot) -> Snapshot:
    shown = main_charts(snapshot)
    # Runners-up are no part of the answer, and may be as small as one row.
    snapshot["findings"] = [f for f in snapshot["findings"] if f.get("role") != "candidate"]
    for finding in filter(_names_a_row, snapshot["findings"]):
        _withhold(finding, snapshot)
    for error in _quoted_errors(snapshot):
        _reword(snapshot, error, _instead("error"))
    _withhold_what_people_wrote(snapshot)
    if shows_rows(snapshot):
        snapshot["evidence"] = None
        snapshot["caveats"].append([{"text": messages()["evidence.withheld"]}])
        for finding in snapshot["findings"]:
            finding["members"] = []
    for step in snapshot["steps"]:
        # A chart of a query that anyone may have written can be a chart of single rows.
        listed = step.get("shown") and not re.search(r"group\s+by", step["query"] or "", re.I)
        step["query"] = step["proposed_query"] = None
        step["params"], step["verdict"], step["picture"] = {}, [], None
        step["repair_log"] = [{"details": "left out"} for _ in step["repair_log"]]
        if listed or step["chart"] not in shown:
            step["chart"] = None
        if preview := step["preview"]:
            preview["row_level"], preview["rows"] = True, []
    for entry in snapshot["audit"]:
        entry["detail"], entry["before"], entry["after"] = "", None, None
    if snapshot["differences"]:
        snapshot["differences"] = [_instead("differences")]
    return snapshot


def _withhold_what_people_wrote(snapshot: Snapshot) -> None:
    """An edit's filter or the reason for a rejection may name a customer."""
    for edit in snapshot.get("narrowed", []):
        whole = narrowing_words(edit)
        edit["filter"] = _instead("filter")
        if snapshot["reading"]:
            snapshot["reading"] = snapshot["reading"].replace(whole, narrowing_words(edit), 1)
    opening = re.escape(messages()["run.reject.reason"].removesuffix("{reason}"))
    reason = re.compile(f"({opening.replace(re.escape('{by}'), '.+?')}).+", re.DOTALL)
    for finding in snapshot["findings"]:
        subject, summary = finding.get("subject"), str(finding.get("summary"))
        note = str(subject.get("note")) if isinstance(subject, dict) else ""
        if note.startswith("run.caveat.filtered"):
            steps = tuple(finding.get("steps", []))
            key = "withheld.filtered.step" if steps else "withheld.filtered"
            _restate(snapshot, finding, plain(say(key, steps=steps)))
        elif note.startswith("run.caveat."):
            _restate(snapshot, finding, reason.sub(rf"\1{_instead('reason')}", summary))


def _restate(snapshot: Snapshot, caveat: dict[str, Any], words: str) -> None:
    old, caveat["summary"] = caveat.get("summary"), words
    snapshot["caveats"] = [
        [{"text": words}] if text_of(spans) == old != words else spans
        for spans in snapshot["caveats"]
    ]


def _names_a_row(finding: dict[str, Any]) -> bool:
    """A segment of a column that is called "row" names none."""
    subject = finding.get("subject")
    return isinstance(subject, dict) and "row" in subject and finding.get("kind") != "segment"


def _withhold(finding: dict[str, Any], snapshot: Snapshot) -> None:
    _reword(snapshot, str(finding.get("summary")), _instead("rows"))
    label = re.compile(re.escape(str(finding.get("label"))), re.IGNORECASE)
    for spans in (snapshot["answer"], *snapshot["caveats"]):
        for span in spans:
            span["text"] = label.sub(_instead("label"), span["text"])
    for step in snapshot["steps"]:
        # The row's bar would give its value.
        if step["chart"] and any(map(label.search, step["chart"]["labels"])):
            step["chart"] = None
    summary = _instead("rows") + messages()["run.full_stop"]
    finding.update(subject={"row": None}, label=_instead("label"), summary=summary, members=[])
    finding.update(baseline=None, current=None, contribution=None)


def _quoted_errors(snapshot: Snapshot) -> list[str]:
    texts = [text_of(spans) for spans in (snapshot["answer"], *snapshot["caveats"])]
    if pending := snapshot["pending"]:
        texts.append(pending["text"])
    fields = {None: "", "error": "(.+)", "problem": "(.+)"}
    errors: list[str] = []
    for key in ERROR_MESSAGES:
        parts = Formatter().parse(messages()[key])
        pattern = "".join(re.escape(words) + fields.get(name, ".+?") for words, name, *_ in parts)
        errors += [found[1] for text in texts if (found := re.search(pattern, text, re.DOTALL))]
    return errors


def _reword(snapshot: Snapshot, old: str, new: str) -> None:
    # In prose, citations stand between a sentence and its full stop.
    if not (old := old.removesuffix(messages()["run.full_stop"]).removesuffix(".")):
        return
    snapshot["answer"] = replaced(snapshot["answer"], old, new)
    snapshot["caveats"] = [replaced(caveat, old, new) for caveat in snapshot["caveats"]]
    if pending := snapshot["pending"]:
        pending["text"] = pending["text"].replace(old, new)
    for finding in snapshot["findings"]:
        finding["summary"] = str(finding.get("summary")).replace(old, new)
