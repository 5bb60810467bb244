"""Small pieces of HTML. All text that comes from a user or from data is escaped here."""

import re
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import Any

from agentgraph_lab.chain.step import digest
from agentgraph_lab.loading import long_lived
from agentgraph_lab.report.numbers import exact_number, readable_time
from agentgraph_lab.report.prose import Span
from agentgraph_lab.report.query_changes import query_changes
from agentgraph_lab.report.snapshot import AuditEntry, ChartData, Preview

LONG_CELL = 30


def prose(spans: Iterable[Span], anchor: str, *, to_figures: bool = False) -> str:
    """Figures and citations link to their steps, whose element ids begin with `anchor`.

    With `to_figures`, the page has an element for each `figure_id`, and figures link to that.
    """
    return "".join(
        _link(span, anchor, to_figures) if "step" in span else escape(span["text"])
        for span in spans
    )


def _link(span: Span, anchor: str, to_figures: bool) -> str:
    step = span["step"]
    kind, hint = ("figure", derivation(span)) if "cells" in span else ("cite", f"Step {step}")
    target = figure_id(span, anchor) if to_figures and "cells" in span else f"{anchor}-{step}"
    return (
        f'<a class="agl-{kind}" href="#{escape(target)}" data-step="{escape(step)}" '
        f'title="{escape(hint)}">{escape(span["text"])}</a>'
    )


def figure_id(figure: Span, anchor: str) -> str:
    return f"{anchor}-{figure['step']}-{digest(figure['text'], derivation(figure))[:8]}"


def derivation(figure: Span) -> str:
    """A figure's exact value, and how it follows from cells. Rows count from 0, as in pandas."""
    cells, calculation = figure["cells"], figure["calculation"]
    places = [f"{cell['column']} in row {cell['row']} of step {cell['step']}" for cell in cells]
    if calculation == "{0}" and places:
        return f"{exact_number(figure['value'])}\n{places[0]}"
    if calculation.startswith("len(["):
        # The terms of a count say nothing about it.
        steps = ", ".join(dict.fromkeys(cell["step"] for cell in cells))
        return f"{exact_number(figure['value'])}\ncounted in the result of step {steps}"
    # A difference has no more true decimals than what it was taken from.
    is_sum = not re.search(r"[*/]", calculation)
    scale = max((abs(cell["value"] or 0) for cell in cells if is_sum), default=0)
    terms = []
    for number, (cell, place) in enumerate(zip(cells, places, strict=True)):
        letter = chr(ord("a") + number) if len(cells) <= 26 else f"x{number}"
        if f"{{{number}}}" in calculation:
            calculation = calculation.replace(f"{{{number}}}", letter)
            terms.append(f"{letter} = {exact_number(cell['value'])}: {place}")
    return "\n".join([f"{exact_number(figure['value'], scale)} = {calculation}", *terms])


def picture(svg: str, description: str, kind: str) -> str:
    """An image, since an untrusted notebook strips inline SVG."""
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img class="agl-{kind}" alt="{escape(description)}" src="{source}">'


def chart_picture(chart: ChartData) -> str:
    with long_lived():
        from agentgraph_lab.report.charts import chart_svg

    return picture(chart_svg(chart), chart["title"], "chart")


def bullets(items: Iterable[str], kind: str) -> str:
    """`items` are HTML."""
    listed = "".join(f"<li>{item}</li>" for item in items)
    return f'<ul class="agl-{kind}">{listed}</ul>' if listed else ""


def code_block(text: str) -> str:
    return f'<pre class="agl-code">{escape(text)}</pre>'


def result_table(preview: Preview, limit: int | None = None, *, to_read: bool = False) -> str:
    """One that is there `to_read` wraps its long texts, and gives times to the second."""
    cell = _readable if to_read else _cell
    rows, total = preview["rows"][:limit], preview["total"]
    head = "".join(f"<th>{escape(column)}</th>" for column in ["", *preview["columns"]])
    body = "".join(
        f"<tr><th>{number}</th>{''.join(f'<td>{cell(value)}</td>' for value in row)}</tr>"
        for number, row in enumerate(rows)
    )
    count = f"{total:,} row{'' if total == 1 else 's'}"
    note = f"First {len(rows)} of {count}" if len(rows) < total else count
    if (shown := len(preview["columns"])) < preview.get("width", 0):
        note += f", {shown} of {preview['width']:,} columns"
    note += ", cut at the row limit" if preview["cut"] else ""
    return f'{_table(head, body, "result")}<div class="agl-note">{note}</div>'


def _cell(value: Any) -> str:
    if value is None:
        return "<i>null</i>"
    if isinstance(value, float):
        return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 100 else f"{value:.4g}"
    return escape(str(value).removesuffix("T00:00:00"))


def _readable(value: Any) -> str:
    text = readable_time(_cell(value))
    return f'<span class="agl-long">{text}</span>' if len(text) > LONG_CELL else text


def audit_table(entries: Iterable[AuditEntry]) -> str:
    head = "".join(f"<th>{name}</th>" for name in ("When (UTC)", "Who", "What", "Step", "Detail"))
    body = ""
    for entry in entries:
        facts = [audit_time(entry["at"]), entry["by"], entry["action"], entry["step"]]
        versions = "".join(
            f"<details><summary>{name}</summary>{code_block(query)}</details>"
            for name, query in (("Query before", entry["before"]), ("Query", entry["after"]))
            if query
        )
        if entry["before"] and entry["after"]:
            versions = query_changes(entry["before"], entry["after"]) + versions
        cells = "".join(f"<td>{escape(fact or '')}</td>" for fact in facts)
        body += f"<tr>{cells}<td>{escape(entry['detail'])}{versions}</td></tr>"
    return _table(head, body, "audit")


def audit_time(moment: str) -> str:
    return moment[:19].replace("T", " ")


def table(names: Iterable[str], rows: Iterable[Iterable[str]], kind: str) -> str:
    """`names` and the cells of `rows` are HTML."""
    head = "".join(f"<th>{name}</th>" for name in names)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return _table(head, body, kind)


def _table(head: str, body: str, kind: str) -> str:
    return (
        f'<div class="agl-table agl-{kind}" style="overflow:auto"><table>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )
