"""One server, browser and kernel serve all tests; each test runs a cell of its own."""

import os
import shutil

import pytest
from browser.lab_page import LabPage
from browser.lab_server import jupyter_lab
from playwright.sync_api import expect, sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
PATIENCE_MS = 60_000
SETUP = """
%load_ext agentgraph_lab
import tables
orders = tables.orders()
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    chosen = os.environ.get("AGENTGRAPH_BROWSER")
    program = chosen or next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip("No Chromium on PATH. Install one, or set AGENTGRAPH_BROWSER to its path.")
    expect.set_options(timeout=PATIENCE_MS)
    with jupyter_lab(tmp_path_factory.mktemp("lab")) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        page.goto(address)
        notebook = LabPage(page)
        notebook.wait_for_kernel()
        notebook.python(SETUP)
        yield notebook
        browser.close()
