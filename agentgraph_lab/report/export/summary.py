"""A report's first screen: each question, how it was read, and the gist of its answer."""

import re
from html import escape

from agentgraph_lab.report import html
from agentgraph_lab.report.export.document import Failure, Report
from agentgraph_lab.report.export.evidence import anchor_of
from agentgraph_lab.report.export.spans import between, text_of
from agentgraph_lab.report.export.unfinished import state_sentence, told
from agentgraph_lab.report.markup import bullets, prose
from agentgraph_lab.report.prose import Span
from agentgraph_lab.report.snapshot import Snapshot

# A sentence that cites a step ends so. A bare full stop may stand inside a name.
CITED_END = re.compile(r"\[s\d+\]\.")
SHORT_ANSWER = 240


def summary(report: Report) -> str:
    if not report.notebook or not (report.runs or report.failures):
        return ""
    items = "".join(_item(run, number) for number, run in enumerate(report.runs, start=1))
    answered = f"<ol>{items}</ol>" if items else ""
    return (
        f'<section class="summary"><h2>Summary</h2>{answered}{_failures(report.failures)}</section>'
    )


def _item(run: Snapshot, number: int) -> str:
    anchor = anchor_of(number)
    answer = told(run)
    short = _gist(answer, run)
    text = f"{escape(state_sentence(run))} {prose(short, anchor, to_figures=True)}".strip()
    count = len(run["caveats"])
    caveats = "1 caveat" if count == 1 else f"{count} caveats"
    if short != answer:
        more = f"Full answer, with {caveats}" if count else "Full answer"
    else:
        more = f"See {caveats}" if count else ""
    if more:
        text += f' <a class="more" href="#{anchor}">{more}.</a>'
    reading = f'<p class="read-as">{escape(run["reading"])}</p>' if run["reading"] else ""
    return (
        f'<li><p class="asked"><a href="#{anchor}"><b>{escape(run["question"])}</b></a> '
        f"{html.badges(run)}</p>{reading}<p>{text}</p></li>"
    )


def _gist(answer: list[Span], run: Snapshot) -> list[Span]:
    """What happened, then the main cause or, with none, what comes next."""
    text = text_of(answer)
    ends = [found.end() for found in CITED_END.finditer(text)]
    # Such an answer ends in the reason why it is none, which the reader must not miss.
    doubtful = run["outcome"] in ("inconclusive", "unanswerable") or run["status"] == "failed"
    if len(text) <= SHORT_ANSWER or len(ends) < 2 or doubtful:
        return answer
    causes = (str(f.get("summary")) for f in run["findings"] if f.get("role") == "cause")
    start = max(text.find(next(causes, "").removesuffix(".")), ends[0] + 1)
    end = next((end for end in ends if end > start), len(text))
    return between(answer, 0, ends[0] + 1) + between(answer, start, end)


def _failures(failures: list[Failure]) -> str:
    badge = f'<b class="agl-badge agl-failed">{html.BADGES["failed"]}</b>'
    lines = [
        f'<p class="asked"><b>{escape(failure.question)}</b> {badge}</p>'
        f"<p>{escape(failure.cause)}</p>"
        for failure in failures
        if failure.question
    ]
    if others := sum(not failure.question for failure in failures):
        parts = "One part" if others == 1 else f"{others} parts"
        lines.append(f"<p><b>{parts} of the notebook failed</b>, as marked below.</p>")
    return bullets(lines, "failures")
