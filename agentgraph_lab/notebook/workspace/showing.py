"""Two outputs for a graph or a review: a widget where it can be used, and static HTML to save."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import domain_of
from agentgraph_lab.knowledge.workspace.document import suggestion
from agentgraph_lab.notebook.lifetimes import close_with_cell
from agentgraph_lab.notebook.outputs import HIDE_LOST_WIDGET
from agentgraph_lab.notebook.workspace.graph_layout import drawing_of
from agentgraph_lab.notebook.workspace.graph_picture import static_graph
from agentgraph_lab.report import html, markup


def show_graph(shell: InteractiveShell, graph: KnowledgeGraph, name: str | None, most: int) -> None:
    around = _node_named(name, graph) if name else None

    def widget() -> Any:
        from agentgraph_lab.notebook.workspace.graph_view import GraphView

        return GraphView(graph, around, most).widget

    drawing = drawing_of(graph, around, most)
    edges = [f"{edge.source} {edge.kind} {edge.target}" for edge in drawing.graph.edges]
    _show(shell, widget, static_graph(drawing, graph), "\n".join(edges or drawing.boxes))


def _node_named(name: str, graph: KnowledgeGraph) -> str:
    known = {id.partition(":")[2]: id for id in reversed(graph.nodes)}
    if name not in known:
        raise InputError(f"The graph has no node {name!r}. {suggestion(name, known)}")
    return known[name]


def show_review(shell: InteractiveShell, workspace: Workspace) -> None:
    def widget() -> Any:
        from agentgraph_lab.notebook.workspace.review_form import ReviewForm

        return ReviewForm(workspace).widget

    domain = domain_of(workspace.folder)
    metrics = [(n, m.sql or m.formula or "", m.description) for n, m in domain.metrics.items()]
    edges = [
        (f"{e.cause} → {e.effect}", "confirmed" if e.confirmed else "proposed", e.description)
        for e in domain.edges
    ]
    tables = {("Metric", "Definition", "Meaning"): metrics, ("Causal edge", "State", "Why"): edges}
    page = "".join(
        markup.table(names, [map(escape, row) for row in rows], "audit")
        for names, rows in tables.items()
        if rows
    )
    _show(shell, widget, page, "\n".join(f"{row[0]}: {row[1]}" for row in metrics + edges))


def _show(shell: InteractiveShell, widget: Callable[[], Any], page: str, text: str) -> None:
    kernel = getattr(shell, "kernel", None)
    # nbconvert and papermill allow no input: there is nobody to use a widget.
    if kernel and kernel.get_parent().get("content", {}).get("allow_stdin"):
        from agentgraph_lab.notebook.widget import parts

        sheets = (
            Path(parts.__file__).with_name("widget.css"),
            Path(__file__).with_name("forms.css"),
        )
        css = html.stylesheet() + "".join(sheet.read_text("utf-8") for sheet in sheets)
        root = parts.column([parts.html("style", value=f"<style>{css}</style>"), widget()], "live")
        root.add_class("agl")
        close_with_cell(shell, lambda: parts.dispose(root))
        shell.display_pub.publish({**root._repr_mimebundle_(), "text/plain": ""})
    styles = f"{HIDE_LOST_WIDGET}<style>{html.stylesheet()}</style>"
    twin = f'<div class="agl agl-twin">{styles}{page}</div>'
    shell.display_pub.publish({"text/html": twin, "text/plain": text})
