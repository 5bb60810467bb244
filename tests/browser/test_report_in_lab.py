"""A colleague's notebook in JupyterLab: untrusted, with no kernel and no store."""

import shutil

import pytest
from browser.lab_page import PANEL, LabPage
from browser.lab_server import NOTEBOOK, jupyter_lab
from export.reports import HOSTILE, browser_program, executed_notebook, page_of
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    program, folder = browser_program(), tmp_path_factory.mktemp("lab")
    notebook = executed_notebook(tmp_path_factory)
    expect.set_options(timeout=PATIENCE_MS)
    with jupyter_lab(folder) as address, sync_playwright() as playwright:
        shutil.copy(notebook, folder / "work")
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(address.replace(f"/tree/{NOTEBOOK}", ""))
        page.wait_for_function("() => window.jupyterapp?.restored.then(() => true)")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        no_kernel = {"shouldStart": False, "canStart": False}
        LabPage(page).command("docmanager:open", path=notebook.name, kernelPreference=no_kernel)
        expect(page.locator(".agl-static").first).to_be_visible()
        yield page


def test_an_untrusted_notebook_shows_answer_charts_and_chain(page):
    assert not page.evaluate(f"{PANEL}.content.model.cells.get(2).trusted")
    assert not page.evaluate(f"{PANEL}.sessionContext.session?.kernel?.id")
    first = page.locator(".agl-static").first
    expect(first.locator(".agl-answer")).to_contain_text(HOSTILE)
    drawn = "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth > 0)))"
    assert first.locator("img").evaluate_all(drawn) == [True] * 3


def test_the_export_menu_downloads_the_report(page):
    page.get_by_role("menuitem", name="File", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Save and Export Notebook As").click()
    with page.expect_download() as download:
        page.locator(".lm-Menu").get_by_text("Investigation").click()
    assert download.value.suggested_filename == "review.html"
    assert HOSTILE in page_of(download.value.path()).select_one(".summary").get_text()
