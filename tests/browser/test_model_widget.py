"""A model's part in the widget, in real JupyterLab."""

import json

import pytest
from playwright.sync_api import expect
from scripted_model import Held, ScriptedModel, finish, mended, plan, step

BY_REGION = (
    "SELECT region, SUM(revenue) AS total\nFROM orders\nGROUP BY region\nORDER BY total DESC"
)


@pytest.fixture
def server(lab):
    model = ScriptedModel()
    lab.python(f"import os; os.environ.update({model.environment})")
    yield model
    lab.python("os.environ['LLM_MODEL'] = ''")
    model.close()


def test_reasoning_streams_and_python_waits_for_its_button(lab, server):
    pie = {"name": "pie", "title": "Shares as a pie", "inputs": ["by_region"]}
    pie["python"] = "plt.pie(by_region.total, labels=by_region.region)"
    text = json.dumps(plan(step("by_region", BY_REGION.replace("revenue", "takings")), pie))
    first = Held(*text.partition("settles")[::2])
    answer = "{by_region.region.0} leads with {by_region.total.0}. Atlantis took 12."
    server.says(first, mended(BY_REGION), finish(answer, result="by_region"))

    lab.start_cell("%%investigate orders -o inv\nBake me a pie of our takings by territory.")
    expect(lab.widget.get_by_role("status")).to_contain_text("The model is thinking. A query")
    first.release.set()
    lab.expect_selected("pie")
    expect(lab.widget).to_contain_text("in no sandbox")
    expect(lab.editor).to_have_value(pie["python"])

    lab.button("Approve").click()
    expect(lab.answer).to_contain_text("West leads with")
    expect(lab.widget).to_contain_text("calls: 3")
    expect(lab.widget).not_to_contain_text("Atlantis")
    expect(lab.widget.locator("img.agl-drawing")).to_be_visible()
    expect(lab.widget.locator(".agl-charts tbody tr")).to_have_count(4)
    lab.click_step("by_region")
    lab.panel.get_by_text("Repairs: 1").click()
    expect(lab.panel).to_contain_text("has a column takings")
