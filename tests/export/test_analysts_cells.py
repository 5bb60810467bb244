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


def displaying(kind, content, source="x"):
    return new_code_cell(source, outputs=[new_output("display_data", {kind: content})])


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


def test_pandas_gaps_and_six_decimals_are_tidied_but_the_analysts_rounding_stays(shown):
    frame = pd.DataFrame({"raw": [1234.56789012, None, 0.000123], "rounded": [1.125, 2, 3]})
    cells = shown(displaying("text/html", frame.to_html())).select("td")
    assert [cell.string for cell in cells] == [
        "1,234.57",
        "1.125",
        "–",
        "2.000",
        "0.000123",
        "3.000",
    ]
    assert cells[0]["title"] == "1234.567890"


@pytest.mark.parametrize(
    "source",
    [
        "Text\n$$\n\\begin{aligned}\na_1 &= b_1 \\\\\nc &= d\n\\end{aligned}\n$$",
        r"Text \begin{aligned} a_1 &= b_1 \\ c &= d \end{aligned}",
        r"\begin{alignat*}{1} a_1 &= b_1 \label{x} \\ c &= d \nonumber \end{alignat*}",
        r"\begin{eqnarray} a_1 &=& b_1 \\ c &=& d \end{eqnarray}",
        r"$$\begin{gathered} a_1 = b_1 \\ c = d \end{gathered}$$",
        r"$$a_1 = b_1 \\ c = d$$",
    ],
)
def test_a_formula_of_several_lines_keeps_its_lines(shown, source):
    rows = shown(new_markdown_cell(source)).select("math mtr")
    assert [row.get_text() for row in rows] == ["a1=b1", "c=d"]


def test_a_line_of_a_formula_begins_no_list(shown):
    page = shown(new_markdown_cell("So:\n$$\na = b\n+ c\n$$\n\n```\n$$\n+ d $$\n```"))
    assert page.math.get_text() == "a=b+c"
    assert page.pre.get_text() == "$$\n+ d $$\n"


def test_a_formula_that_cannot_be_drawn_is_shown_as_its_source(shown):
    assert shown(new_markdown_cell(r"$\mine{x}$")).code.string == r"\mine{x}"


def test_failed_cells_are_in_the_summary_and_the_terminal(shown, caplog):
    misuse = new_output("stream", name="stderr", text="UsageError: There is no table.\n")
    crash = new_output("error", ename="KeyError", evalue="'cost'", traceback=[])
    page = shown(
        new_code_cell("%%investigate sales\nWhy did margin fall?", outputs=[misuse]),
        new_code_cell("sales['cost']", outputs=[crash]),
    )
    assert [item.get_text(" ", strip=True) for item in page.select(".summary li")] == [
        "Why did margin fall? ✕ Failed There is no table.",
        "One part of the notebook failed , as marked below.",
    ]
    assert caplog.messages == [
        "Cell 1 failed with UsageError: There is no table.",
        "Cell 2 failed with KeyError: 'cost'",
    ]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (displaying("text/plain", "<Axes: xlabel='day'>"), ""),
        (displaying("text/plain", "Text(0.5, 1.0, 'Sales')"), ""),
        (displaying("text/plain", "(array([0., 1.]),\n [Text(0.0, 0, '0')])"), ""),
        (displaying("text/plain", "array([[<Axes: >]], dtype=object)"), ""),
        (displaying("text/plain", "{'boxes': [<matplotlib.lines.Line2D at 0x7f>]}"), ""),
        (displaying("text/plain", "(0.0, 5.0)", "plt.ylim(0, 5)"), ""),
        (displaying("text/plain", "(0.0, 5.0)", "low, high"), "(0.0, 5.0)"),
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
    assert "".join(part.get_text() for part in shown(cell).select(".passage")).strip() == text
