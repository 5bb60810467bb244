"""The bar that says what the run waits for, with the buttons that let it go on."""

from functools import partial
from html import escape

from ipywidgets import Widget

from agentgraph_lab.notebook.widget import parts
from agentgraph_lab.notebook.widget.actor import Actor
from agentgraph_lab.report.snapshot import PendingData, Snapshot


class Notice:
    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self._built_for: object = None
        self.widget = parts.column([], "notice")

    def show(self, snapshot: Snapshot) -> None:
        status, pending = snapshot["status"], snapshot["pending"]
        if status == "running" or self._built_for == (status, pending):
            return
        self._built_for = (status, pending)
        if status == "done":
            parts.refill(self.widget)
            return
        problem, investigation = parts.Problem(), self._actor.investigation
        if pending:
            content = self._waiting(pending, problem)
        else:
            resume = self._actor.button("Resume", investigation.resume, problem, "primary")
            content = [parts.row([resume, _text("Finished steps are kept, and do not run again.")])]
        parts.refill(self.widget, [*content, problem.widget])

    def _waiting(self, pending: PendingData, problem: parts.Problem) -> list[Widget]:
        actor, investigation = self._actor, self._actor.investigation
        if pending["kind"] == "step":
            link = f'<a href="#" data-step="{pending["step_id"]}">{escape(pending["text"])}</a>'
            return [parts.html(value=parts.linked(link))]
        if pending["kind"] == "plan":
            approve_plan = partial(investigation.approve, step="plan")
            approve = actor.button("Approve", approve_plan, problem, "primary")
            text = _text(f"{pending['text']} Click a step to change it, drop it or add another.")
            return [parts.row([approve, text])]
        choices = [
            actor.button(label, partial(investigation.reply, choice), problem, tooltip=label)
            for choice in pending["choices"]
            for label in [choice.replace("`", "")]
        ]
        own = parts.text_box("Or in your own words" if choices else "Your reply")
        reply = actor.button("Reply", lambda: investigation.reply(own.value), problem, "primary")
        return [_text(pending["text"]), parts.row([*choices, own, reply])]


def _text(text: str) -> Widget:
    return parts.html(value=escape(text))
