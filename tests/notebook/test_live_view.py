"""The widget's kernel side, without a browser."""

import threading

import pytest
import tables
from ipywidgets import Button, Widget, widgets

from agentgraph_lab.investigation import prepare
from agentgraph_lab.notebook.widget import actor
from agentgraph_lab.notebook.widget.view import LiveView


def open_widgets() -> list[Widget]:
    return list(widgets.widget._instances.values())


def click(label):
    (button,) = [w for w in open_widgets() if isinstance(w, Button) and w.description == label]
    button.click()


def join_actions():
    for thread in threading.enumerate():
        if thread.name == "agentgraph-action":
            thread.join()


@pytest.fixture
def inv():
    before = open_widgets()
    investigation = prepare(tables.QUESTION, tables.orders(), review="steps")
    view = LiveView(investigation, "inv", "token")
    yield investigation.resume()
    join_actions()
    view.close()
    assert [w for w in open_widgets() if w not in before] == []


def test_a_second_click_just_after_the_action_does_not_approve_the_next_step(inv, monkeypatch):
    holding, release = threading.Event(), threading.Event()
    monkeypatch.setattr(actor, "sleep", lambda _: (holding.set(), release.wait(60)))
    click("Approve")
    assert holding.wait(60)
    assert inv.pending.step_id == "s2"
    click("Approve")
    release.set()
    join_actions()
    assert inv.pending.step_id == "s2"

    click("Approve")
    join_actions()
    assert inv.pending.step_id == "s3"


def test_an_idle_view_keeps_no_thread(inv):
    click("Approve the rest")
    join_actions()
    assert inv.outcome == "answered"
    assert not [thread for thread in threading.enumerate() if "agentgraph" in thread.name]


def test_a_fault_in_drawing_does_not_fail_the_run(inv, monkeypatch, caplog):
    monkeypatch.setattr("agentgraph_lab.report.html.charts", lambda _: 1 / 0)
    assert inv.approve(rest=True).outcome == "answered"
    assert "could not be drawn" in caplog.text
