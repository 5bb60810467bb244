"""The editors of a step: review it while it waits, change it, or add one after it."""

import json
from collections.abc import Callable
from html import escape
from typing import Literal

from ipywidgets import Textarea, Widget

from agentgraph_lab.errors import Cancelled, InputError
from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.notebook.widget.actor import Actor
from agentgraph_lab.report.snapshot import StepData
from agentgraph_lab.report.step_html import work
from agentgraph_lab.steps import STEP_TYPES

Form = Literal["edit", "add"]
# Typed text by step and by the text that it began as, so that it outlives a look at another step.
Drafts = dict[tuple[str, str], str]


class StepForms:
    """`finished` closes the open form, and may name a step to select."""

    def __init__(
        self, actor: Actor, step: StepData, drafts: Drafts, finished: Callable[[str | None], None]
    ) -> None:
        self._actor, self._step, self._drafts, self._finished = actor, step, drafts, finished
        self._investigation = actor.investigation
        lead = self._investigation._run.steps[step["id"]].lead
        self._parameters = STEP_TYPES[lead.type].parameters(lead.uses)
        self._text = step["query"] or json.dumps(step["params"], indent=2, ensure_ascii=False)
        self.editable = step["query"] is not None or bool(self._parameters)

    def unfinished(self) -> Form | None:
        """The form that holds text which was typed and not yet run."""
        originals: dict[Form, str] = {"edit": self._text, "add": ""}
        for form, original in originals.items():
            if self._drafts.get((self._step["id"], original), original) != original:
                return form
        return None

    def review(self) -> list[Widget]:
        investigation, problem = self._investigation, parts.Problem()
        step_id = self._step["id"]
        editor = self._editor(self._text) if self.editable else None
        reason = parts.text_box("Reason for rejecting")

        def approve(rest: bool) -> None:
            if editor and editor.value.strip() != self._text.strip():
                raise InputError(
                    "You have changed the text, and Approve would run the original. "
                    "Choose Edit and run, or undo the change."
                )
            investigation.approve(rest, step=step_id)

        def button(label: str, action: Callable[[], object], *classes: str) -> Widget:
            return self._actor.button(label, action, problem, *classes)

        controls = [
            button("Approve", lambda: approve(False), "primary"),
            button("Approve the rest", lambda: approve(True)),
            *([button("Edit and run", lambda: self._apply(editor.value))] if editor else []),
            reason,
            button("Reject", lambda: investigation.reject(reason.value.strip(), step=step_id)),
            button("Stop", investigation.stop),
        ]
        body = [*self._hint(), editor] if editor else [parts.html(value=work(self._step))]
        return [parts.row(controls, "review"), problem.widget, *body]

    def edit(self) -> list[Widget]:
        editor = self._editor(self._text)
        controls = self._controls("Run the edit", lambda: self._apply(editor.value), self._text)
        return [*self._hint(), editor, *controls]

    def add(self) -> list[Widget]:
        step = self._step
        editor = self._editor("", f"SELECT * FROM {step['name']}")
        name = parts.text_box("Name (optional)")
        note = f"A step after {step['id']}. It can read the data, and earlier results by name."

        def add() -> str | None:
            known = {earlier.id for earlier in self._investigation.steps}
            self._investigation.add_step(editor.value, step["id"], name=name.value.strip() or None)
            return next((new.id for new in self._investigation.steps if new.id not in known), None)

        return [_note(note), editor, *self._controls("Add and run", add, "", name)]

    def _controls(
        self, label: str, action: Callable[[], str | None], original: str, *fields: Widget
    ) -> list[Widget]:
        problem = parts.Problem()

        def finish(select: str | None = None) -> None:
            self._drafts.pop((self._step["id"], original), None)
            self._finished(select)

        def submit() -> None:
            select = action()
            # Stop may have cut the trial run short, and then the text is still needed.
            if self._investigation._run.cancel.is_set():
                raise Cancelled("Stopped before it finished. Your text is kept.")
            finish(select)

        run = self._actor.button(label, submit, problem, "primary")
        return [parts.row([*fields, run, parts.button("Cancel", finish)]), problem.widget]

    def _editor(self, text: str, placeholder: str = "") -> Textarea:
        key = (self._step["id"], text)
        editor = parts.editor(self._drafts.get(key, text), placeholder)
        editor.observe(lambda change: self._drafts.update({key: change["new"]}), "value")
        return editor

    def _hint(self) -> list[Widget]:
        if self._step["query"] is not None:
            return []
        return [_note(f"Parameters, as JSON. This step takes: {', '.join(self._parameters)}.")]

    def _apply(self, text: str) -> None:
        if self._step["query"] is not None:
            self._investigation.edit(self._step["id"], query=text)
            return
        try:
            params = json.loads(text)
        except ValueError as error:
            raise InputError(f"The parameters are not valid JSON: {error}.") from None
        self._investigation.edit(self._step["id"], params=params)


def _note(text: str) -> Widget:
    return parts.html(value=f'<div class="agl-note">{escape(text)}</div>')
