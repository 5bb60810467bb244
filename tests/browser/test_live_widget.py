import re

import pytest
from playwright.sync_api import expect
from tables import QUESTION

from agentgraph_lab.report.chain_layout import LOOKS

HOSTILE = "<img src=x onerror=alert(1)> $5 $6"
SLOW_QUERY = "SELECT count(*) AS n FROM range(1000000000000) t(i) WHERE hash(i) % 7 = 0"
# Half of one node's face, on a canvas at twice the screen's resolution.
ONE_NODE = 10_000


def leave_out_west(query):
    return re.sub(r"\bWHERE\b", "WHERE region <> 'West' AND", query, count=1)


def saved_state(lab):
    return lab.cells()[0]["outputs"][-1]["metadata"]["agentgraph"]["snapshot"]


def test_a_cell_draws_the_answer_and_a_click_shows_a_step(lab):
    lab.investigate()
    expect(lab.answer).to_contain_text("West")
    expect(lab.twin).to_be_hidden()
    expect(lab.widget.locator(".agl-charts img")).to_have_count(2)
    lab.expect_pixels(LOOKS["done"].fill, 6 * ONE_NODE)

    lab.click_step("by_dimension")
    expect(lab.panel.locator("pre")).to_contain_text("GROUP BY")
    columns = lab.python(value="list(inv['by_dimension'])")
    expect(lab.panel.locator("thead th")).to_have_text(["", *columns])
    expect(lab.panel.locator(".agl-judgement")).to_contain_text("has rows")

    lab.answer.locator("a.agl-figure").first.click()
    lab.expect_selected("overall")
    baseline = lab.python(value="float(inv.findings.baseline[0])")
    assert str(int(baseline)) in lab.panel.locator("tbody").inner_text().replace(",", "")


def test_review_approves_once_per_double_click_and_outlives_a_reload(lab):
    lab.investigate("orders --review steps")
    lab.expect_selected("overall")
    lab.expect_pixels(LOOKS["waiting"].fill, ONE_NODE)
    expect(lab.editor).to_have_value(lab.python(value="inv.steps[0].query"))

    lab.button("Approve").dblclick(delay=60)
    lab.expect_selected("history")
    lab.settle()
    assert lab.actions() == ["started", "approved"]
    assert saved_state(lab)["pending"]["step_id"] == "s2"

    lab.command("docmanager:save")
    lab.page.reload()
    lab.wait_for_kernel()
    lab.expect_pixels(LOOKS["done"].fill, ONE_NODE)
    lab.panel.get_by_placeholder("Reason for rejecting").fill("too long ago")
    lab.button("Reject").click()
    lab.expect_selected("over_time")
    lab.button("Approve the rest").click()
    expect(lab.answer).to_contain_text("West")
    expect(lab.widget.locator(".agl-caveats")).to_contain_text("too long ago")
    assert lab.actions() == ["started", "approved", "rejected", "approved the rest"]


def test_a_waiting_step_is_edited_stopped_and_resumed(lab):
    lab.investigate("orders --review steps")
    query = lab.editor.input_value()
    lab.editor.fill("DROP TABLE orders")
    lab.button("Approve").click()
    expect(lab.problem).to_contain_text("Approve would run the original")
    lab.button("Edit and run").click()
    expect(lab.problem).to_contain_text(re.compile("read", re.IGNORECASE))
    expect(lab.editor).to_have_value("DROP TABLE orders")

    lab.editor.fill(leave_out_west(query))
    lab.button("Edit and run").click()
    lab.expect_selected("history")
    expect(lab.editor).to_have_value(re.compile("'West'"))

    lab.settle()
    lab.panel.get_by_role("button", name="Stop").click()
    expect(lab.badge).to_contain_text("Stopped")
    lab.button("Resume").dblclick()
    expect(lab.badge).to_contain_text("Waiting")
    lab.settle()
    assert lab.actions().count("stopped") == 1

    lab.python("inv.approve(rest=True)")
    expect(lab.badge).not_to_contain_text("Waiting")
    expect(lab.twin.locator(".agl-caveats")).to_contain_text("was edited")
    assert saved_state(lab)["status"] == "done"


def test_a_plan_is_changed_before_it_runs(lab):
    lab.investigate("orders --review plan")
    lab.click_step("history")
    lab.button("Drop").dblclick()
    expect(lab.button("Restore")).to_be_enabled()
    lab.button("Add step").click()
    lab.editor.fill("SELECT 41 + 1 AS answer")
    lab.button("Cancel").click()
    expect(lab.editor).to_have_count(0)

    lab.click_step("overall")
    lab.button("Add step").click()
    lab.editor.fill("SELECT 41 + 1 AS answer")
    lab.panel.get_by_placeholder("Name (optional)").fill("mine")
    lab.button("Add and run").click()
    lab.expect_selected("mine")
    lab.button("Approve").click()
    expect(lab.panel.locator("tbody td")).to_have_text(["42"])
    assert lab.python(value="inv.step('history').status") == "rejected"

    lab.click_step("history")
    lab.button("Restore").click()
    expect(lab.panel.locator("table")).to_be_visible()


def test_an_edit_changes_the_answer_and_goes_into_a_cell(lab):
    lab.investigate()
    lab.click_step("by_dimension")
    lab.button("Copy to cell").dblclick()
    assert lab.wait_for_cells(2)[1] == lab.python(value="inv.step('by_dimension').code('inv')")
    lab.settle()
    assert len(lab.cells()) == 2

    lab.click_step("overall")
    lab.button("Edit").click()
    lab.editor.fill(leave_out_west(lab.editor.input_value()))
    lab.button("Run the edit").click()
    expect(lab.answer).not_to_contain_text("West")
    lab.button("Write decisions into cell").click()
    assert lab.wait_for_cells(3)[1].startswith("inv.edit('overall', query=")

    lab.button("Undo edit").click()
    expect(lab.answer).to_contain_text("West")
    lab.widget.get_by_text("Audit trail").click()
    expect(lab.widget.locator(".agl-audit td:nth-child(3)")).to_have_text(
        ["started", "edited", "edited"]
    )


def test_typed_text_outlives_a_look_at_another_step(lab):
    lab.investigate()
    lab.click_step("overall")
    lab.button("Edit").click()
    lab.editor.press("Control+End")
    lab.editor.press_sequentially(" -- half a thought")
    lab.click_step("history")
    expect(lab.editor).to_have_count(0)
    lab.click_step("overall")
    expect(lab.editor).to_have_value(re.compile("half a thought$"))
    lab.button("Cancel").click()
    expect(lab.editor).to_have_count(0)


def test_a_statistic_is_edited_by_its_parameters(lab):
    lab.investigate()
    lab.click_step("explanation")
    lab.button("Edit").click()
    lab.editor.fill("{depth: 1}")
    lab.button("Run the edit").click()
    expect(lab.problem).to_contain_text("not valid JSON")
    lab.editor.fill('{"depth": 1}')
    lab.button("Run the edit").click()
    expect(lab.panel.locator("pre")).to_contain_text("depth = 1")
    lab.button("Undo edit").click()
    expect(lab.panel.locator("pre")).to_contain_text("depth = 3")
    expect(lab.button("Undo edit")).to_have_count(0)


def test_the_reading_is_corrected_in_place(lab):
    lab.investigate()
    lab.button("Correct the reading").click()
    lab.widget.get_by_label("Filter").fill("no_such_column = 1")
    lab.button("Apply").click()
    expect(lab.problem).to_contain_text("no_such_column")
    lab.widget.get_by_label("Filter").fill("")
    lab.widget.get_by_label("Period").fill("2024-02")
    lab.button("Apply").click()
    expect(lab.widget.locator(".agl-reading")).to_contain_text("February 2024 against January")
    lab.settle()
    assert lab.python(value="inv._run.now.decisions.goal_params") == {"period": "2024-02"}


@pytest.mark.parametrize("typed", [False, True])
def test_a_question_is_answered_by_button_or_in_words(lab, typed):
    lab.investigate(question="Why did happiness fall in March?")
    choice = lab.python(value="next(c for c in inv.pending.choices if 'revenue' in c)")
    if typed:
        lab.widget.get_by_placeholder("Or in your own words").fill(choice)
    lab.button("Reply" if typed else choice).click()
    expect(lab.answer).to_contain_text("West")
    assert lab.actions() == ["started", "replied"]


def test_stop_cancels_a_slow_query_and_keeps_its_text(lab):
    lab.investigate()
    lab.click_step("overall")
    lab.button("Add step").click()
    lab.editor.fill(SLOW_QUERY)
    lab.button("Add and run").click()
    expect(lab.badge).to_contain_text("Running")
    expect(lab.answer).to_contain_text("West")
    lab.button("Stop").click()
    expect(lab.badge).to_contain_text("Answered")
    expect(lab.editor).to_have_value(SLOW_QUERY)
    expect(lab.problem).to_contain_text("Stopped")
    lab.settle()
    assert lab.actions() == ["started"]


def test_stop_ends_a_run_begun_by_a_button_or_by_its_cell(lab):
    lab.investigate("orders --review plan")
    # It reads a step that has not run, so it is not tried out when added.
    slow = SLOW_QUERY.replace("FROM", "FROM overall,")
    lab.python(f"inv.add_step({slow!r}, name='slow')")
    for begin in (
        lab.button("Approve").click,
        lambda: lab.start_cell(f"%%investigate orders --review plan\n{QUESTION}"),
    ):
        begin()
        expect(lab.widget.get_by_role("status")).to_have_text(re.compile(r"steps done · slow"))
        lab.expect_pixels(LOOKS["running"].fill, ONE_NODE)
        lab.button("Stop").click()
        expect(lab.badge).to_contain_text("Stopped")
        expect(lab.answer).to_contain_text("Revenue fell")
        expect(lab.button("Resume")).to_be_enabled()


def test_hostile_text_stays_text_live_and_saved(lab):
    alerts = []
    lab.page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
    lab.python(f"odd = orders.assign(region=orders.region.replace('West', {HOSTILE!r}))")
    lab.investigate("odd")
    expect(lab.answer).to_contain_text(HOSTILE)
    lab.click_step("by_dimension")
    expect(lab.twin.locator(".agl-answer")).to_contain_text(HOSTILE)
    expect(lab.page.locator("img[onerror], mjx-container")).to_have_count(0)
    assert alerts == []


@pytest.mark.parametrize("trusted", [True, False])
def test_a_saved_notebook_shows_the_twin_without_its_kernel(lab, trusted):
    lab.investigate()
    lab.command("docmanager:save")
    name = f"copy-{trusted}.ipynb"
    lab.python(f"""
import nbformat, nbformat.sign
saved = nbformat.read("analysis.ipynb", 4)
saved.metadata["copy"] = {name!r}
nbformat.write(saved, {name!r})
if {trusted}:
    nbformat.sign.NotebookNotary().sign(saved)
""")
    no_kernel = {"shouldStart": False, "canStart": False}
    lab.command("docmanager:open", path=name, kernelPreference=no_kernel)
    copy = lab.page.get_by_role("tabpanel", name=name)
    try:
        expect(copy.locator(".agl-twin .agl-answer")).to_be_visible()
        expect(copy.locator(".agl-twin style")).to_have_count(2 if trusted else 0)
        widths = copy.locator(".agl-twin img").evaluate_all(
            "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth)))"
        )
        assert len(widths) == 3
        assert min(widths) > 300
        expect(copy.get_by_text(re.compile("Loading widget|model not found"))).to_be_hidden()
    finally:
        lab.command("application:close")
