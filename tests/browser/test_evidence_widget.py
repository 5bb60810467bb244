import relay
from playwright.sync_api import expect

from agentgraph_lab.report.entities.looks import MAIN

SETUP = """
import pytest, relay
relay.register(pytest.MonkeyPatch())
messages = relay.messages()
"""
# Half of one node's face, on a canvas at twice the screen's resolution.
ONE_NODE = 500


def test_evidence_grows_answers_the_pointer_and_starts_a_follow_up(lab):
    dialogs = []
    lab.page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    lab.python(SETUP)
    lab.investigate("messages --review steps", relay.QUESTION)
    view = lab.widget.locator(".agl-evidence")
    spots = view.locator(".agl-spots .agl-spot")
    expect(lab.button("Approve")).to_be_visible()
    expect(view).to_have_count(0)

    lab.button("Approve").click()
    expect(spots).to_have_count(3)
    expect(view.locator("select")).to_have_value("Select an entity")
    lab.expect_pixels(MAIN, ONE_NODE)
    lab.settle()
    lab.button("Approve the rest").click()
    expect(spots).to_have_count(6)
    expect(view.locator(".agl-timeline .agl-spot")).to_have_count(6)
    lab.expect_pixels(relay.COLOUR, ONE_NODE)

    lab.settle()
    lab.python("inv.edit('round_2', query=inv.step('round_2').query + \" AND kind <> 'host'\")")
    expect(spots).to_have_count(5)
    lab.expect_pixels(relay.COLOUR, 0, at_most=0)

    hostile = spots.filter(has=lab.page.locator("b", has_text=relay.HOSTILE))
    hostile.hover()
    expect(view.locator(":popover-open")).to_contain_text(f"{relay.HOSTILE} process")
    expect(view.locator(":popover-open dd").first).to_have_text("ana")
    hostile.click()
    expect(view.locator(".agl-about")).to_contain_text("heard from ana")
    lab.button("Investigate this").click()
    asked = f"Follow the relay from {relay.HOSTILE}"
    assert lab.wait_for_cells(2)[1] == f"%%investigate --after inv\n{asked}"
    expect(lab.twin).to_have_count(2)
    assert lab.python(value="_inv.question") == asked
    assert dialogs == []
