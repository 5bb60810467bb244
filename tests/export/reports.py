"""One executed notebook for all tests of reports, and ways to read what is exported."""

import io
import os
import re
import shutil
import subprocess
import unicodedata
from base64 import b64decode
from pathlib import Path

import nbformat
import openpyxl
import pytest
import tables
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from nbclient import NotebookClient

from agentgraph_lab.cli import main
from agentgraph_lab.errors import AgentGraphError
from agentgraph_lab.report.export.pdf import find_browser

FORMAT_1 = Path(__file__).with_name("format_1") / "saved.ipynb"
HOSTILE = "<img src=x onerror=alert(1)>"
ROW_ID = "424242"
CELLS = [
    "# 三月 revenue review\n\nPrepared for the board. Margin is $m = p - c$, from $5 or $6.",
    "%load_ext agentgraph_lab\nfrom export.reports import hard_orders\norders = hard_orders()",
    f"%%investigate orders -o plain\n{tables.QUESTION}",
    "orders.groupby(['region', 'channel']).head(1)",
    "plain.step('over_time').figure",
    "%%investigate orders --review plan -o later\nWhy did revenue drop in March?",
    "%%investigate orders --review steps -o halted\nWhy did revenue change in February?",
    "halted.stop();",
    "plain",
]

_executed: list[Path] = []


def hard_orders():
    """The segment that fell is called in Chinese and in HTML."""
    names = {"West": "华西", "web": HOSTILE, "store": "=1+1", "app": "O'Brien | *x*"}
    table = tables.orders().replace(names)
    table.loc[0, "order_id"] = int(ROW_ID)
    return table


def executed_notebook(tmp_path_factory):
    """Its store is beside it. A test that changes either works on a copy."""
    if not _executed:
        folder = tmp_path_factory.mktemp("executed")
        cells = [nbformat.v4.new_markdown_cell(CELLS[0])]
        cells += [nbformat.v4.new_code_cell(source) for source in CELLS[1:]]
        places = {
            "AGENTGRAPH_HOME": str(folder / ".agentgraph"),
            "IPYTHONDIR": str(tmp_path_factory.mktemp("ipython")),
            "PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[1:3])),
        }
        client = NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=300)
        nbformat.write(client.execute(cwd=folder, env=os.environ | places), folder / "review.ipynb")
        _executed.append(folder / "review.ipynb")
    return _executed[0]


def browser_program():
    try:
        return find_browser()
    except AgentGraphError as error:
        pytest.skip(str(error))


def report(notebook, target, *options):
    if target.suffix == ".pdf":
        browser_program()
    assert main(["report", str(notebook), "-o", str(target), *options]) == 0
    return target


def page_of(file):
    """Markdown is read as a viewer shows it."""
    text = file.read_text("utf-8")
    if file.suffix == ".md":
        text = MarkdownIt("commonmark").enable("table").render(text)
    return BeautifulSoup(text, "html.parser")


def pdf_text(file):
    if not shutil.which("pdftotext"):
        pytest.skip("No pdftotext on PATH. Install poppler-utils.")
    text = subprocess.check_output(["pdftotext", "-raw", file, "-"], encoding="utf-8")
    # Fonts share a glyph between a Chinese character and its radical.
    return " ".join(unicodedata.normalize("NFKC", text).split())


def everything_in(file):
    """All the text that someone could dig out of an export, its pictures included."""
    if file.suffix == ".pdf":
        return pdf_text(file)
    if file.suffix == ".xlsx":
        book = openpyxl.load_workbook(io.BytesIO(file.read_bytes()))
        return str([list(sheet.values) for sheet in book])
    text = file.read_text("utf-8")
    inline = re.compile(r"data:image/svg\+xml;base64,([^\"]+)")
    pictures = [b64decode(code).decode() for code in inline.findall(text)]
    pictures += [svg.read_text("utf-8") for svg in file.parent.glob(f"{file.stem}_files/*.svg")]
    return "\n".join([inline.sub("", text), *pictures])
