"""The forms that review what set-up proposed. Each change is saved as it is made."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from typing import Any

from ipywidgets import BoundedIntText, Checkbox, Dropdown, Widget

from agentgraph_lab.errors import AgentGraphError, InputError
from agentgraph_lab.knowledge.domain import CausalEdge, ColumnMeaning, Metric, TableMeaning
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import domain_of, opened_data
from agentgraph_lab.notebook.widget import parts

_WORDS = ("description", "synonyms")
_SHOWN_VALUES = 3
_MOST_LAG = 3650


class ReviewForm:
    """One page at a time, read afresh from the files, so that a wide database stays quick."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        with opened_data(workspace.folder) as (_, schema, _):
            self._tables = schema
        self._problem, self._saved = parts.Problem(), parts.html("note")
        self._picker = parts.styled(Dropdown(options=list(schema)), "picker")
        self._picker.observe(lambda _: self._attempt(self._show_table, ""), "value")
        self._page, self._edges = parts.column([], "page"), parts.column([], "page", "edges")
        self.widget = parts.column(
            [
                parts.row([_heading("Meanings and metrics"), self._picker, self._saved]),
                self._page,
                self._problem.widget,
                _heading("Causal edges", "Only those that you confirm are traced."),
                self._edges,
            ],
            "form",
        )
        self._show_table()
        self._show_edges()

    def _attempt(self, action: Callable[[], object], done: str, redraw: bool = False) -> None:
        """What was typed stays in its box if it is refused."""
        try:
            action()
            if redraw:
                self._show_table()
                self._show_edges()
        except AgentGraphError as error:
            self._saved.value = ""
            self._problem.show(str(error).replace(f"{self._workspace.folder}/", ""))
        else:
            self._problem.clear()
            self._saved.value = escape(done and f"✓ {done}")

    def _field(self, owner: str, name: str, value: Any, save: Callable[..., None]) -> Widget:
        is_list = isinstance(value, tuple)
        if isinstance(value, bool):
            box = Checkbox(value, description=name, indent=False, tooltip="Never sent to a model")
        else:
            box = parts.text_box(name, ", ".join(value) if is_list else value)

        def changed(_: object) -> None:
            given = re.findall(r"[^,，\s](?:[^,，]*[^,，\s])?", box.value) if is_list else box.value
            self._attempt(lambda: save(**{name: given}), f"Saved {name} of {owner}")

        box.observe(changed, "value")
        return box

    def _action(self, label: str, action: Callable[[], object], done: str, *look: str) -> Widget:
        return parts.button(label, lambda: self._attempt(action, done, redraw=True), *look)

    def _show_table(self) -> None:
        table, domain = self._tables[self._picker.value], domain_of(self._workspace.folder)
        lines = list(self._meanings(table, domain.tables.get(table.name, TableMeaning())))
        lines += [
            self._metric(name, metric)
            for name, metric in domain.metrics.items()
            if metric.table in (table.name, None)
        ]
        parts.refill(self._page, [*lines, self._new_metric(table.name)])

    def _meanings(self, table: Table, meaning: TableMeaning) -> Iterator[Widget]:
        save = partial(self._workspace.describe, table.name)
        fields = [self._field(table.name, n, getattr(meaning, n), save) for n in _WORDS]
        yield parts.row([_name(table.name, f"table, {table.rows:,} rows"), *fields], "line")
        for name, column in table.own_columns.items():
            said = meaning.columns.get(name, ColumnMeaning())
            facts = [said.role or column.role, f"{column.distinct:,} distinct"]
            facts += [f"{column.nulls / table.rows:.0%} null"] if column.nulls else []
            values = "" if said.private else ", ".join(map(str, column.values[:_SHOWN_VALUES]))
            fields = [
                self._field(name, field, getattr(said, field), partial(save, name))
                for field in (*_WORDS, "private")
            ]
            yield parts.row([_name(name, ", ".join(facts), values), *fields], "line")

    def _metric(self, name: str, metric: Metric) -> Widget:
        save, kind = partial(self._workspace.set_metric, name), "sql" if metric.sql else "formula"
        code = parts.styled(self._field(name, kind, getattr(metric, kind), save), "code-box")
        words = [self._field(name, field, getattr(metric, field), save) for field in _WORDS]
        drop = self._action("Remove", partial(self._workspace.drop_metric, name), f"Removed {name}")
        both = parts.row([code, words[0]], "pair")
        return parts.row([_name(name, "metric"), both, words[1], drop], "line")

    def _new_metric(self, table: str) -> Widget:
        name, code = parts.text_box("new metric"), parts.text_box("such as sum(amount)")

        def add() -> None:
            if name.value.strip() in domain_of(self._workspace.folder).metrics:
                raise InputError(f"There is a metric {name.value} already. Choose another name.")
            self._workspace.set_metric(name.value.strip(), table=table, sql=code.value)

        button = self._action("Add", add, "Added the metric")
        return parts.row([name, parts.styled(code, "code-box"), parts.html(), button], "line")

    def _show_edges(self) -> None:
        domain = domain_of(self._workspace.folder)
        lines = [self._edge(edge) for edge in domain.edges]
        if len(domain.metrics) > 1:
            ends = [parts.styled(Dropdown(options=list(domain.metrics)), "picker") for _ in "ab"]
            ends[1].index = 1
            sign, lag = _sign_and_lag(CausalEdge("", ""))

            def add() -> None:
                cause, effect = ends[0].value, ends[1].value
                self._workspace.confirm_edge(cause, effect, sign=sign.value, lag_days=lag.value)

            pair = parts.row([ends[0], parts.html(value="→"), ends[1]], "grow")
            lines.append(parts.row([pair, sign, lag, self._action("Add edge", add, "Added")]))
        parts.refill(self._edges, lines)

    def _edge(self, edge: CausalEdge) -> Widget:
        ends, (sign, lag) = (edge.cause, edge.effect), _sign_and_lag(edge)
        title = " → ".join(ends)

        def confirm() -> None:
            self._workspace.confirm_edge(*ends, sign=sign.value, lag_days=lag.value)

        if edge.confirmed:
            state = parts.html("state", value="✓ Confirmed")
            for box in (sign, lag):
                box.observe(lambda _: self._attempt(confirm, f"Saved {title}"), "value")
        else:
            state = self._action("Confirm", confirm, f"Confirmed {title}", "primary")
        reject = partial(self._workspace.reject_edge, *ends)
        name = parts.styled(_name(title, edge.description), "grow")
        return parts.row([name, sign, lag, state, self._action("Reject", reject, "Rejected")])


def _sign_and_lag(edge: CausalEdge) -> tuple[Widget, Widget]:
    sign = Dropdown(options=[("+ same way", "+"), ("− opposite way", "-")], value=edge.sign)
    lag = BoundedIntText(edge.lag_days, max=max(_MOST_LAG, edge.lag_days), description="lag, days")
    return parts.styled(sign, "picker", "sign"), parts.styled(lag, "text", "lag")


def _heading(text: str, note: str = "") -> Widget:
    return parts.html(value=f'<b>{text}</b> <span class="agl-note">{note}</span>')


def _name(name: str, facts: str, values: str = "") -> Widget:
    note = escape(f"{facts}: {values}" if values else facts)
    return parts.html(
        "name", value=f'{escape(name)}<div class="agl-note" title="{note}">{note}</div>'
    )
