"""The selected step: its reason, query, table, chart and verdict, with its buttons."""

from collections.abc import Callable
from html import escape

from ipywidgets import Dropdown, Widget

from agentgraph_lab.investigation.learning import stands_alone
from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.notebook.widget.actor import Actor
from agentgraph_lab.notebook.widget.cells import insert_cell
from agentgraph_lab.notebook.widget.step_forms import Drafts, Form, StepForms
from agentgraph_lab.report import step_html
from agentgraph_lab.report.markup import chart_picture, result_table
from agentgraph_lab.report.snapshot import StepData

INVITATION = '<span class="agl-note">Click a step or a figure to see its query and result.</span>'


class StepPanel:
    """`choose` selects a step and opens one of its forms, or none."""

    def __init__(
        self, actor: Actor, variable: str, choose: Callable[[str | None, Form | None], None]
    ) -> None:
        self._actor, self._variable, self._choose = actor, variable, choose
        self._drafts: Drafts = {}
        self._built_for: object = None
        self._filling = False
        self._picker = parts.styled(Dropdown(tooltip="Step"), "picker")
        self._picker.observe(self._picked, "value")
        self._facts, self._buttons = parts.html("grow"), parts.row()
        self._problem, self._copied = parts.Problem(), parts.html()
        self._kept = parts.html()
        self._reasoning, self._form, self._result = parts.html(), parts.column(), parts.html()
        self.widget = parts.column(
            [
                parts.row([self._picker, self._facts, self._buttons]),
                self._problem.widget,
                self._kept,
                self._reasoning,
                self._form,
                self._result,
                self._copied,
            ],
            "panel",
        )

    def show(self, steps: list[StepData], selected: str | None, form: Form | None) -> None:
        step = next((step for step in steps if step["id"] == selected), None)
        parts.set_visible(self.widget, bool(steps))
        self._fill_picker(steps, step and selected)
        self._facts.value = step_html.step_facts(step) if step else INVITATION
        self._reasoning.value = _reasoning(step) if step else ""
        self._rebuild(step, form)
        self._result.value = _result(step, not self._form.children) if step else ""

    def _fill_picker(self, steps: list[StepData], selected: str | None) -> None:
        options = (("Steps…", ""), *((f"{s['id']} · {s['title']}", s["id"]) for s in steps))
        self._filling = True
        try:
            if options != self._picker.options:
                self._picker.options = options
            self._picker.value = selected or ""
        finally:
            self._filling = False

    def _picked(self, change: dict[str, str]) -> None:
        if not self._filling:
            self._choose(change["new"] or None, None)

    def _rebuild(self, step: StepData | None, form: Form | None) -> None:
        """Only when they would differ, since an open editor holds typed text and its error."""
        run = self._actor.investigation._run
        running = run.now.status == "running"
        subject = (step and step["id"], form)
        if running and isinstance(self._built_for, tuple) and self._built_for[0] == subject:
            return
        refused = step is not None and step["name"] in run.now.decisions.refused
        state = step and (step["status"], step["query"], step["params"], refused)
        if self._built_for == (subject, state):
            return
        self._built_for = (subject, state)
        self._problem.clear()
        self._copied.value = self._kept.value = ""
        if step is None:
            parts.refill(self._buttons)
            parts.refill(self._form)
            return
        forms = StepForms(
            self._actor, step, self._drafts, lambda new: self._close_form(new or step["id"])
        )
        parts.refill(self._buttons, self._step_buttons(step, forms.editable, refused))
        form = form or forms.unfinished()
        if form == "add":
            parts.refill(self._form, forms.add())
        elif step["status"] == "waiting":
            parts.refill(self._form, forms.review())
        else:
            parts.refill(self._form, forms.edit() if form else [])

    def _close_form(self, select: str) -> None:
        self._built_for = None
        self._choose(select, None)

    def _step_buttons(self, step: StepData, editable: bool, refused: bool) -> list[Widget]:
        investigation, step_id = self._actor.investigation, step["id"]

        def action(label: str, act: Callable[[], object], tooltip: str) -> Widget:
            return self._actor.button(label, act, self._problem, tooltip=tooltip)

        def copy() -> None:
            self._copied.value = insert_cell(investigation.step(step_id).code(self._variable))

        def undo() -> None:
            lead = investigation._run.steps[step_id].lead
            proposed = {name: lead.params.get(name) for name in step["params"]}
            investigation.edit(step_id, step["proposed_query"], proposed)

        def keep() -> None:
            saved = investigation.save_example(step_id)
            text = f"Kept as an example in {saved.path.name}: {saved.name}"
            self._kept.value = f'<div class="agl-note" role="status">✓ {escape(text)}</div>'

        buttons = []
        if editable and step["status"] != "waiting":
            buttons.append(parts.button("Edit", lambda: self._choose(step_id, "edit")))
        if step["edited"]:
            buttons.append(action("Undo edit", undo, "Go back to the proposed step"))
        if refused:
            restore = "Let this step run after all"
            buttons.append(
                action("Restore", lambda: investigation.edit(step_id, step["query"], {}), restore)
            )
        elif step["status"] not in ("waiting", "rejected"):
            drop = "Leave this step out, and rerun what follows"
            buttons.append(action("Drop", lambda: investigation.drop_step(step_id), drop))
        buttons.append(parts.button("Add step", lambda: self._choose(step_id, "add")))
        buttons.append(action("Copy to cell", copy, "Insert code that gives this step's DataFrame"))
        if stands_alone(investigation._run, investigation._run.steps[step_id]):
            buttons.append(action("Keep as example", keep, "Mark this query as good, and keep it"))
        return buttons


def _reasoning(step: StepData) -> str:
    drawing = chart_picture(step["chart"]) if step["chart"] else ""
    return parts.linked(_side_by_side(reasoning=step_html.reasoning(step, "agl"), drawing=drawing))


def _result(step: StepData, with_query: bool) -> str:
    rows = result_table(step["preview"]) if step["preview"] else ""
    return _side_by_side(work=step_html.work(step) if with_query else "", rows=rows)


def _side_by_side(**panes: str) -> str:
    shown = "".join(f'<div class="agl-{name}">{pane}</div>' for name, pane in panes.items() if pane)
    return f'<div class="agl-panes">{shown}</div>' if shown else ""
