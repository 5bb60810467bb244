"""An executed notebook, exported as a user does it."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from export.reports import HOSTILE, ROW_ID, everything_in, hard_orders, page_of, pdf_text, report

import agentgraph_lab as agl


def badges(file):
    return [badge.get_text() for badge in page_of(file).select(".summary .agl-badge")]


@pytest.fixture(scope="module")
def html(notebook, tmp_path_factory):
    return report(notebook, tmp_path_factory.mktemp("html") / "report.html")


def test_the_report_follows_the_notebook(html):
    page = page_of(html)
    assert page.title.string == page.h1.string == "三月 revenue review"
    assert [part.get("class", [part.name])[0] for part in page.main.find_all(recursive=False)] == [
        *("header", "summary", "passage", "investigation", "passage", "passage"),
        *("investigation", "investigation", "aside", "appendix"),
    ]
    assert "$5 or $6" in page.select_one(".passage").get_text()
    assert page.select_one(".passage math")["alttext"] == "m = p - c"
    assert ROW_ID in page.select_one(".passage table").get_text()


def test_waiting_and_stopped_runs_are_marked(html):
    assert badges(html) == ["✓ Answered", "◆ Waiting", "■ Stopped"]
    waiting, stopped = page_of(html).select(".investigation .agl-notice")
    assert "has no final answer" in waiting.get_text()
    assert "stopped before its end" in stopped.get_text()
    assert stopped.find_parent("section").get_text().count("was stopped") == 1
    assert page_of(html).select(".summary li")[2].get_text().count("was stopped") == 1
    assert "your approval" not in page_of(html).get_text()


def test_the_summary_gives_what_happened_and_its_main_cause(html):
    page = page_of(html)
    gist, whole = page.select(".summary li p")[2].get_text(), page.select_one(".agl-answer").text
    assert gist.startswith("Revenue fell") and "华西" in gist
    assert "month-on-month" in whole and "month-on-month" not in gist
    assert gist.endswith("]. Full answer, with 1 caveat.")


def test_the_appendix_names_the_data_and_the_software(html):
    record = page_of(html).select_one(".record").get_text(" ")
    assert f"{len(hard_orders()):,} rows, fingerprint" in record
    assert "No language model was used" in record
    assert "duckdb" in record


def test_code_is_hidden_unless_asked_for(notebook, html, tmp_path):
    assert "hard_orders()" not in everything_in(html)
    assert "hard_orders()" in everything_in(report(notebook, tmp_path / "r.html", "--code"))


def test_the_switch_leaves_out_the_analysts_tables(notebook, tmp_path):
    text = everything_in(report(notebook, tmp_path / "r.html", "--no-row-level"))
    assert ROW_ID not in text
    assert "it may hold row-level data" in text
    assert "华西" in text


def test_markdown_keeps_text_pictures_and_links(notebook, tmp_path):
    page = page_of(report(notebook, tmp_path / "my report.md"))
    for value in (HOSTILE, "华西", "=1+1", "O'Brien | *x*"):
        assert value in [cell.get_text() for cell in page.select("td")]
    assert not page.select("[onerror]")
    pictures = {image["src"].replace("%20", " ") for image in page.select("img")}
    assert len(pictures) >= 4
    assert pictures == {
        file.relative_to(tmp_path).as_posix() for file in tmp_path.glob("*_files/*")
    }
    targets = {link["href"][1:] for link in page.select("a[href^='#']")}
    assert "investigation-1-s1" in targets
    assert targets <= {element["id"] for element in page.select("[id]")}


def test_the_pdf_has_the_answer_and_the_steps_unfolded(notebook, tmp_path):
    file = report(notebook, tmp_path / "r.pdf")
    text = pdf_text(file)
    for words in ("三月", "华西", "onerror=alert(1)>", "Waiting", "FROM orders", "Page 1 of"):
        assert words in text
    assert "investigation-1-s1" in subprocess.check_output(["pdfinfo", "-dests", file], text=True)
    pages = subprocess.check_output(["pdftotext", "-layout", file, "-"], text=True).split("\f")
    (listed,) = re.findall(r"Appendix: the steps +(\d+)", pages[0])
    assert listed != "1" and "Appendix: the steps" in pages[int(listed) - 1]


def test_nbconvert_writes_the_same_report(notebook, html, tmp_path):
    command = [sys.executable, "-m", "nbconvert", "--to", "investigation", notebook]
    subprocess.run([*command, "--output-dir", tmp_path], check=True, capture_output=True)
    written, expected = (page_of(file).main for file in (tmp_path / "review.html", html))
    assert written.find_all("section") == expected.find_all("section")


def test_a_run_approved_after_saving_exports_as_it_ended(notebook, tmp_path, monkeypatch):
    folder = shutil.copytree(notebook.parent, tmp_path / "moved")
    saved = nbformat.read(notebook, 4).cells[5].outputs[0].metadata.agentgraph
    with monkeypatch.context() as patch:
        patch.setenv("AGENTGRAPH_HOME", os.fspath(folder / ".agentgraph"))
        inv = agl.resume(saved.id, {"orders": hard_orders()}).approve()
        inv.add_step("SELECT count(*) AS audited FROM orders")
    file = report(folder / notebook.name, tmp_path / "r.html")
    assert badges(file) == ["✓ Answered", "✓ Answered", "■ Stopped"]
    record = page_of(file).select(".record")[1].get_text(" ")
    assert "approved" in record
    assert "audited" in record


def test_a_notebook_away_from_its_store_exports_from_its_outputs(notebook, html, tmp_path):
    alone = report(shutil.copy(notebook, tmp_path), tmp_path / "r.html")
    assert page_of(alone).find_all("section") == page_of(html).find_all("section")


def test_one_investigation_adds_under_300_kb(notebook):
    cell = nbformat.read(notebook, 4).cells[2]
    assert cell.outputs[0].metadata.agentgraph.snapshot.outcome == "answered"
    assert len(nbformat.writes(nbformat.v4.new_notebook(cells=[cell])).encode()) < 300_000
