"""The analyst's own Markdown and outputs."""

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from agentgraph_lab.notebook.export.assembly import notebook_report
from agentgraph_lab.report.export.page import report_body

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"></svg>'


@pytest.fixture
def shown(tmp_path):
    def page(*cells):
        report = notebook_report(new_notebook(cells=list(cells)), "notes", tmp_path)
        soup = BeautifulSoup(report_body(report), "html.parser")
        soup.header.decompose()
        return soup

    return page


def displaying(kind, content):
    return new_code_cell("x", outputs=[new_output("display_data", {kind: content})])


def test_nothing_is_left_that_runs_or_fetches(shown):
    page = shown(
        new_markdown_cell(
            '<script>alert(1)</script><iframe src="frame.html"></iframe>\n\n'
            '<b onclick="alert(1)" style="background:url(a.png)">bold</b> '
            '<a href="javascript:alert(1)">link</a> ![logo](https://example.com/logo.png)'
        )
    )
    assert page.get_text().strip() == "bold link [Picture not included: logo]"
    assert not page.select("script, iframe, img, [onclick], [href], [style*=url]")


def test_pictures_from_files_and_attachments_are_embedded(shown, tmp_path):
    (tmp_path / "my plan.svg").write_text(SVG)
    cell = new_markdown_cell("![](my%20plan.svg) ![](attachment:a.svg)")
    cell.attachments = {"a.svg": {"image/svg+xml": SVG}}
    first, second = (image["src"] for image in shown(cell).select("img"))
    assert first == second
    assert first.startswith("data:image/svg+xml;base64,")


def test_words_stand_left_and_numbers_right(shown):
    frame = pd.DataFrame({"day": ["2024-03-01", "soon"], "revenue": [-1.5, None]})
    cells = shown(displaying("text/html", frame.to_html())).select("tbody tr:first-child td")
    assert [cell["class"][0] for cell in cells] == ["words", "numbers"]


def test_a_styled_table_keeps_its_colours(shown):
    styled = pd.DataFrame({"a": [1, 2]}).style.map(lambda v: "color: red" if v > 1 else None)
    (cell,) = shown(displaying("text/html", styled.to_html())).select("td[style*=red]")
    assert cell.string == "2"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (displaying("text/plain", "<Axes: xlabel='day'>"), ""),
        (displaying("text/plain", "<b>\x1b[31mred"), "<b>red"),
        (
            displaying("text/html", "<script>draw()</script>"),
            "An interactive output is left out: it needs Jupyter or a network.",
        ),
        (new_code_cell("%%investigate orders\nWhy?"), "No result is saved for the question: Why?"),
        (new_markdown_cell("Private", metadata={"tags": ["remove-cell"]}), ""),
    ],
)
def test_what_a_reader_sees_of_a_cell(shown, cell, text):
    assert shown(cell).get_text().strip() == text
