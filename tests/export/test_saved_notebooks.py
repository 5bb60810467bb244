"""Notebook files as they arrive: old, newer, damaged or never run."""

import json
import shutil

import nbformat
import pytest
from export.reports import FORMAT_1, page_of, report

from agentgraph_lab.cli import main


def saved_run(notebook):
    return notebook["cells"][1]["outputs"][0]["metadata"]["agentgraph"]["snapshot"]


def format_1(**changes):
    notebook = json.loads(FORMAT_1.read_bytes())
    saved_run(notebook).update(changes)
    return notebook


def of_code(path, *sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return path


@pytest.fixture
def refusal(tmp_path, capsys):
    """The one line that a failed export prints. It must leave the earlier report as it was."""

    def refused(notebook, *options, target="old.html", status=2):
        old = tmp_path / target
        old.write_text("the old report")
        before = set(tmp_path.iterdir())
        assert main(["report", str(notebook), "-o", str(old), *options]) == status
        assert old.read_text() == "the old report"
        assert set(tmp_path.iterdir()) == before
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return refused


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_opens(tmp_path, encoding):
    copy = tmp_path / "saved.ipynb"
    copy.write_text(FORMAT_1.read_text("utf-8"), encoding)
    assert main(["report", str(copy)]) == 0
    page = page_of(tmp_path / "saved.html")
    assert page.select_one(".agl-answer").get_text().startswith("Revenue fell")
    assert "West" in page.select_one(".agl-answer").get_text()
    assert len(page.select(".investigation img")) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(format_1(version=2)), "format 2, but this version of agentgraph-lab reads"),
        (json.dumps(format_1(steps="none")), "damaged (Expected `array`, got `str`"),
        (json.dumps(format_1(status="odd")), "damaged"),
        (json.dumps(format_1() | {"nbformat": 9}), "version 9"),
        (json.dumps(format_1() | {"cells": [{"cell_type": "code"}]}), "notebook"),
        ('{\n"cells": [\n<<<<<<< HEAD', "breaks at line 3"),
        (json.dumps(format_1() | {"nbformat": 4.0}), "not a Jupyter notebook"),
        ("[1]", "not a Jupyter notebook"),
        ("", "not a Jupyter notebook"),
    ],
    ids=["newer", "type", "status", "nbformat", "cell", "conflict", "float", "list", "empty"],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, refusal, content, cause):
    (tmp_path / "bad.ipynb").write_text(content)
    assert cause in refusal(tmp_path / "bad.ipynb")


@pytest.mark.parametrize(("ahead", "source"), [(1, "store"), (0, "notebook"), (-1, "notebook")])
def test_the_store_is_used_only_when_it_is_later(tmp_path, ahead, source):
    run = saved_run(format_1())
    state = tmp_path / ".agentgraph" / "runs" / run["id"] / "state.json"
    state.parent.mkdir(parents=True)
    state.write_text(json.dumps(run | {"revision": run["revision"] + ahead, "question": "Stored?"}))
    page = page_of(report(shutil.copy(FORMAT_1, tmp_path), tmp_path / "r.html"))
    questions = {"store": "Stored?", "notebook": run["question"]}
    assert page.select_one(".asked a").get_text() == questions[source]


def test_a_missing_file_and_an_unknown_format_are_named(tmp_path, refusal):
    assert "No such file" in refusal(tmp_path / "absent.ipynb")
    assert ".html, .pdf or .md" in refusal(FORMAT_1, target="old.docx")


def test_a_pdf_with_no_browser_says_what_to_install(refusal, monkeypatch):
    monkeypatch.delenv("AGENTGRAPH_BROWSER", raising=False)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert "apt install chromium" in refusal(FORMAT_1, target="old.pdf", status=1)


def test_a_browser_that_fails_leaves_the_old_pdf(refusal, monkeypatch):
    monkeypatch.setenv("AGENTGRAPH_BROWSER", "false")
    assert "did not print" in refusal(FORMAT_1, target="old.pdf", status=1)


def test_execute_runs_in_the_notebooks_folder_and_leaves_its_file(tmp_path, refusal):
    (tmp_path / "note.txt").write_text("read beside the notebook")
    notebook = of_code(tmp_path / "new.ipynb", "print(open('note.txt').read())")
    before = notebook.read_bytes()
    assert "add --execute" in refusal(notebook)
    page = page_of(report(notebook, tmp_path / "r.html", "--execute"))
    assert page.pre.string == "read beside the notebook"
    assert notebook.read_bytes() == before


def test_a_cell_that_fails_is_named(tmp_path, refusal):
    notebook = of_code(tmp_path / "new.ipynb", "1", "1 / 0")
    assert "Cell 2 failed with ZeroDivisionError" in refusal(notebook, "--execute", status=1)
