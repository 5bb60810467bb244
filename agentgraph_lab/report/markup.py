"""Small pieces of HTML. All text that comes from a user or from data is escaped here."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import Any

from agentgraph_lab.report.prose import Span
from agentgraph_lab.report.snapshot import AuditEntry, ChartData, Preview


def prose(spans: Iterable[Span], anchor: str) -> str:
    """Figures and citations link to their steps, whose element ids begin with `anchor`."""
    return "".join(_link(s, anchor) if "step" in s else escape(s["text"]) for s in spans)


def _link(span: Span, anchor: str) -> str:
    step = span["step"]
    kind, hint = ("figure", derivation(span)) if "cells" in span else ("cite", f"Step {step}")
    return (
        f'<a class="agl-{kind}" href="#{escape(f"{anchor}-{step}")}" data-step="{escape(step)}" '
        f'title="{escape(hint)}">{escape(span["text"])}</a>'
    )


def derivation(figure: Span) -> str:
    """A figure's exact value, and how it follows from cells. Rows count from 0, as in pandas."""
    cells = figure["cells"]
    places = [f"{cell['column']} in row {cell['row']} of step {cell['step']}" for cell in cells]
    if figure["calculation"] == "{0}" and places:
        return f"{_exact(figure['value'])}\n{places[0]}"
    letters = [chr(ord("a") + n) if len(cells) <= 26 else f"x{n}" for n in range(len(cells))]
    calculation = figure["calculation"]
    for number, letter in enumerate(letters):
        calculation = calculation.replace(f"{{{number}}}", letter)
    terms = [
        f"{letter} = {_exact(cell['value'])}: {place}"
        for letter, cell, place in zip(letters, cells, places, strict=True)
    ]
    return "\n".join([f"{_exact(figure['value'])} = {calculation}", *terms])


def _exact(value: float | None) -> str:
    # Fifteen digits are all that a float holds; any more are noise from binary fractions.
    return "n/a" if value is None else f"{value:,.15g}"


def picture(svg: str, description: str, kind: str) -> str:
    """An image, since an untrusted notebook strips inline SVG."""
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img class="agl-{kind}" alt="{escape(description)}" src="{source}">'


def chart_picture(chart: ChartData) -> str:
    from agentgraph_lab.report.charts import chart_svg

    return picture(chart_svg(chart), chart["title"], "chart")


def bullets(items: Iterable[str], kind: str) -> str:
    """`items` are HTML."""
    listed = "".join(f"<li>{item}</li>" for item in items)
    return f'<ul class="agl-{kind}">{listed}</ul>' if listed else ""


def code_block(text: str) -> str:
    return f'<pre class="agl-code">{escape(text)}</pre>'


def result_table(preview: Preview, limit: int | None = None) -> str:
    rows, total = preview["rows"][:limit], preview["total"]
    head = "".join(f"<th>{escape(column)}</th>" for column in ["", *preview["columns"]])
    body = "".join(
        f"<tr><th>{number}</th>{''.join(f'<td>{_cell(value)}</td>' for value in row)}</tr>"
        for number, row in enumerate(rows)
    )
    count = f"{total:,} row{'' if total == 1 else 's'}"
    note = f"First {len(rows)} of {count}" if len(rows) < total else count
    note += ", cut at the row limit" if preview["cut"] else ""
    return f'{_table(head, body, "result")}<div class="agl-note">{note}</div>'


def _cell(value: Any) -> str:
    if value is None:
        return "<i>null</i>"
    if isinstance(value, float):
        return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 100 else f"{value:.4g}"
    return escape(str(value).removesuffix("T00:00:00"))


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
