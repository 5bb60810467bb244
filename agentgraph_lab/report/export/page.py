"""A report as one HTML file that has no script and makes no request."""

from datetime import date
from html import escape
from pathlib import Path

from agentgraph_lab.report import html
from agentgraph_lab.report.chain_layout import chain_steps
from agentgraph_lab.report.chain_svg import chain_picture
from agentgraph_lab.report.entities.section import evidence_section, evidence_tables
from agentgraph_lab.report.export import unfinished
from agentgraph_lab.report.export.appendix import appendix
from agentgraph_lab.report.export.document import Passage, Report
from agentgraph_lab.report.export.evidence import anchor_of, evidence
from agentgraph_lab.report.export.summary import summary
from agentgraph_lab.report.markup import bullets
from agentgraph_lab.report.snapshot import Snapshot

# Should anything get past the sanitiser, the browser still neither runs nor fetches it.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
CHAIN_COLUMNS = 8


def report_page(report: Report, *, paged: bool = False) -> str:
    """`paged` is for paper, where nothing unfolds: the steps move to the end, shortened."""
    styles = html.stylesheet() + Path(__file__).with_name("report.css").read_text("utf-8")
    # Written as code points, the title can end neither its string nor the stylesheet.
    footer = "".join(f"\\{ord(character):x} " for character in report.title[:80])
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(report.title)}</title>'
        f'<style>{styles}@page {{ @bottom-left {{ content: "{footer}"; }} }}</style></head>'
        f'<body><main class="agl">{report_body(report, paged=paged)}</main></body></html>\n'
    )


def report_body(report: Report, *, paged: bool = False) -> str:
    blocks = [_masthead(report), summary(report)]
    numbers = {run["id"]: number for number, run in enumerate(report.runs, start=1)}
    told: set[str] = set()
    for part in report.parts:
        if isinstance(part, Passage):
            blocks.append(f'<div class="passage">{part.html}</div>')
            continue
        number = numbers[part.run_id]
        blocks.append(
            _pointer(report, number) if part.run_id in told else _in_full(report, number, paged)
        )
        told.add(part.run_id)
    return "\n".join([*blocks, appendix(report, paged)])


def _masthead(report: Report) -> str:
    facts = [_long_date(report.day)]
    if report.notebook:
        facts.append(f"From the notebook {escape(report.notebook)}")
    if not report.row_level:
        facts.append("Row-level data is left out, and with it the steps’ tables and queries")
    return (
        f'<header><p class="kicker">Investigation report</p><h1>{escape(report.title)}</h1>'
        f'<p class="dateline">{" · ".join(facts)}</p></header>'
    )


def _long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _in_full(report: Report, number: int, paged: bool) -> str:
    run, anchor = report.runs[number - 1], anchor_of(number)
    answer = html.answer({**run, "answer": unfinished.told(run)}, anchor, to_figures=True)
    opening = [html.headline(run), _unfinished(run), answer]
    if report.notebook:
        heading = f'<h3><span class="number">{number}.</span> {escape(run["question"])}</h3>'
        opening.insert(0, heading)
    blocks = [f'<div class="opening">{"".join(opening)}</div>', html.charts(run)]
    blocks += [evidence_section(run), "" if paged else evidence_tables(run), html.tables(run)]
    if chain_steps(run):
        chain = chain_picture(run, CHAIN_COLUMNS)
        blocks.append(f'<div class="chain"><h4>How it was worked out</h4><p>{chain}</p></div>')
        if not paged:
            blocks.append(evidence(run, anchor, row_level=report.row_level, paged=False))
    return f'<section class="investigation" id="{anchor}">{"".join(blocks)}</section>'


def _unfinished(run: Snapshot) -> str:
    if run["status"] not in unfinished.STATES:
        return ""
    notice = f"<p><b>{unfinished.STATES[run['status']]}</b></p>"
    if pending := run["pending"]:
        choices = bullets(map(escape, pending["choices"]), "choices")
        notice += f"<p>{escape(unfinished.waits_for(run))}</p>{choices}"
    return f'<div class="agl-notice">{notice}</div>'


def _pointer(report: Report, number: int) -> str:
    question = escape(report.runs[number - 1]["question"])
    link = f'<a href="#{anchor_of(number)}">{number}. {question}</a>'
    return f'<p class="aside">Shown above, as it last stood: {link}</p>'
