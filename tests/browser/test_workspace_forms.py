"""Set-up, its review forms and the knowledge graph, in a real JupyterLab."""

from playwright.sync_api import expect

from agentgraph_lab.notebook.workspace.graph_layout import LOOKS


def test_a_review_is_saved_and_shows_in_the_graph(lab):
    lab.python("from workspace.shop import database; database('shop.sqlite')")
    lab.start_cell("%agentgraph setup shop shop.sqlite --no-download -o shop")
    expect(lab.widget).to_be_visible()
    expect(lab.twin).to_be_hidden()

    lab.widget.locator("select").first.select_option("orders")
    metric = lab.widget.locator(".agl-line", has_text="total_amount")
    metric.get_by_placeholder("synonyms").fill("revenue, <b>sales</b>")
    metric.get_by_placeholder("synonyms").blur()
    expect(lab.widget).to_contain_text("Saved synonyms of total_amount")
    metric.get_by_placeholder("sql").fill("sum(amonut)")
    metric.get_by_placeholder("sql").blur()
    expect(lab.problem).to_contain_text("Nearest columns: amount")
    saved = lab.python(value="list(shop.metrics().set_index('name').loc['total_amount'])")
    assert "sum(amount)" in [str(field).lower() for field in saved]
    assert ["revenue", "<b>sales</b>"] in saved

    edge = lab.widget.locator(".agl-edges > .agl-row", has_text="total_visits → order_count")
    edge.get_by_role("button", name="Confirm").click()
    expect(edge).to_contain_text("Confirmed")
    assert lab.python(value="list(shop.edges().query('confirmed').effect)") == ["order_count"]

    lab.start_cell("%agentgraph graph -w shop")
    lab.expect_pixels(LOOKS["metric"].fill, 20_000)
    canvas = lab.widget.locator(".agl-canvas")
    canvas.hover(position={"x": 70, "y": 20})
    expect(canvas).to_have_css("outline-color", "rgba(0, 0, 0, 0.01)")
    canvas.click(position={"x": 70, "y": 25})
    expect(lab.widget).to_contain_text("One row for each order")
    lab.expect_pixels(LOOKS["dimension"].fill, 5_000)
