"""Exported pages in Chromium, with no network."""

import nbformat
import pytest
from export.reports import HOSTILE, browser_program, executed_notebook, hard_orders, report
from nbconvert import HTMLExporter
from playwright.sync_api import expect, sync_playwright

DRAWN = "images => images.map(image => image.complete && image.naturalWidth > 0)"


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    return executed_notebook(tmp_path_factory)


@pytest.fixture(scope="module")
def html(notebook, tmp_path_factory):
    return report(notebook, tmp_path_factory.mktemp("report") / "report.html")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser_program())


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True, viewport={"width": 1366, "height": 768}) as context:
        context.route(lambda address: not address.startswith("file:"), lambda route: route.abort())
        yield context.new_page()


def test_the_report_draws_its_pictures_and_asks_for_nothing(page, html):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.goto(html.as_uri())
    assert page.locator("#investigation-1 img").evaluate_all(DRAWN) == [True] * 3
    assert page.locator(".passage img").evaluate_all(DRAWN) == [True]
    assert (requests, complaints) == ([html.as_uri()], [])


def test_the_first_screen_has_every_question_and_answer(page, html):
    page.goto(html.as_uri())
    items = page.locator(".summary li")
    expect(items).to_have_count(3)
    expect(items.last).to_be_in_viewport(ratio=1)
    expect(items.first).to_contain_text(HOSTILE)
    expect(items.first).to_contain_text("华西")


def test_a_figure_unfolds_its_step_and_gives_its_exact_value(page, html):
    orders = hard_orders()
    march = orders.revenue[orders.order_date >= "2024-03-01"].sum()
    page.goto(html.as_uri())
    step = page.locator("#investigation-1-s1")
    expect(step).to_be_hidden()
    figure = page.locator(".summary .agl-figure").nth(2)
    exact = figure.get_attribute("title").splitlines()[0]
    assert float(exact.replace(",", "")) == pytest.approx(march, abs=1e-6)
    figure.click()
    expect(step.get_by_role("cell", name=exact, exact=True).first).to_be_in_viewport()
    colours = step.locator(".agl-exact tbody tr").evaluate_all(
        "rows => rows.map(row => getComputedStyle(row).backgroundColor)"
    )
    assert [colour != "rgba(0, 0, 0, 0)" for colour in colours] == [False, False, True]
    expect(step.locator("pre")).to_contain_text("FROM orders")


def test_every_link_has_one_target(page, html):
    page.goto(html.as_uri())
    count = "links => links.map(link => document.querySelectorAll(link.hash).length)"
    assert set(page.locator("a[href]").evaluate_all(count)) == {1}


def test_a_phone_need_not_scroll_sideways(page, html):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(html.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_stock_nbconvert_shows_answer_charts_and_chain(page, notebook, tmp_path):
    stock = tmp_path / "stock.html"
    exporter = HTMLExporter(require_js_url="", mathjax_url="")
    stock.write_text(exporter.from_notebook_node(nbformat.read(notebook, 4))[0], "utf-8")
    page.goto(stock.as_uri())
    first = page.locator(".agl-static").first
    expect(first.locator(".agl-answer")).to_contain_text(HOSTILE)
    assert first.locator("img:visible").evaluate_all(DRAWN) == [True] * 3
