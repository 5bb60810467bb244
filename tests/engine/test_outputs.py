"""The command line, the public dict, traceable figures and the example notebooks."""

import json
import math
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from tables import QUESTION, flights, orders

import agentgraph_lab as agl
from agentgraph_lab.cli import main
from agentgraph_lab.report.prose import messages

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.fixture
def csv(tmp_path):
    orders().to_csv(tmp_path / "orders.csv", index=False)
    return str(tmp_path / "orders.csv")


def test_ask_prints_json_without_nan(csv, capsys):
    assert main(["ask", QUESTION, "--data", f"shop={csv}", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert {
        "version",
        "id",
        "status",
        "outcome",
        "goal",
        "pending",
        "answer",
        "findings",
        "steps",
    } <= set(printed)
    assert printed["goal"]["table"] == "shop"
    assert {"region": "West", "channel": "web"} in [f["subject"] for f in printed["findings"]]


def test_ask_exits_with_3_to_wait_and_2_for_misuse(csv, capsys):
    vague = ["ask", "Why did turnips fall in March?", "--data", csv]
    assert main(vague) == 3
    assert main([*vague, "--reply", "revenue"]) == 0
    assert "region = West" in capsys.readouterr().out
    assert main(["ask", QUESTION, "--data", "nowhere.csv"]) == 2
    assert "nowhere.csv" in capsys.readouterr().err


def test_lab_copies_the_examples_and_keeps_a_persons_changes(tmp_path, monkeypatch):
    first = tmp_path / "01-why-did-it-change.ipynb"
    first.write_text("mine")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.execv", lambda program, command: sys.exit(command))
    with pytest.raises(SystemExit) as started:
        main(["lab", "--folder", str(tmp_path), "--no-browser"])
    assert started.value.code[1:5] == ["-m", "jupyterlab", first.name, "--no-browser"]
    assert first.read_text() == "mine"
    assert (tmp_path / "02-review-and-steer.ipynb").exists()


@pytest.mark.parametrize(
    ("question", "table"),
    [(QUESTION, orders), ("Why did the average departure delay rise in June?", flights)],
)
def test_every_figure_is_its_stated_calculation_on_cells(question, table):
    inv = agl.investigate(question, table())
    figures = [span for span in inv._snapshot()["answer"] if "cells" in span]
    assert len(figures) >= 8
    for figure in figures:
        cells = [float(inv[c["step"]][c["column"]].iloc[c["row"]]) for c in figure["cells"]]
        assert math.isclose(eval(figure["calculation"].format(*cells)), figure["value"])


def test_every_message_key_in_the_source_exists():
    source = "".join(path.read_text() for path in Path(agl.__file__).parent.rglob("*.py"))
    keys = set(re.findall(r'say\(\s*"([\w.]+)"[,)]', source))
    assert len(keys) > 50
    assert keys - set(messages()) == set()


def run_all(name, folder):
    notebook = nbformat.read(NOTEBOOKS / name, as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    return [
        o.metadata.agentgraph.snapshot for o in outputs if "agentgraph" in o.get("metadata", {})
    ]


def test_the_first_notebook_answers_twice_and_ends_waiting(tmp_path):
    for _ in range(2):
        june, february, last = run_all("01-why-did-it-change.ipynb", tmp_path)
        assert [run.status for run in (june, february, last)] == ["done", "done", "waiting"]
        assert "865" in [span.text for span in february.answer]
        assert "74%" in [span.text for span in june.answer]


def test_the_second_notebook_steers(tmp_path):
    reviewed, edited = run_all("02-review-and-steer.ipynb", tmp_path)
    assert "rejected" in [entry.action for entry in reviewed.audit]
    assert "edited" in [entry.action for entry in edited.audit]


@pytest.mark.parametrize(
    "url",
    [
        "sc://127.0.0.1:1/;token=hunter2",
        "bolt://me:hunter2@127.0.0.1:1",
        "http://127.0.0.1:1/?key=hunter2",
    ],
)
def test_data_is_never_named_after_a_part_of_its_url(url, capsys):
    assert main(["ask", QUESTION, "--data", url, url]) == 2
    said = capsys.readouterr().err
    assert "would both be called" in said and "hunter2" not in said


def test_a_report_runs_its_notebook_with_no_warning_about_tcp(tmp_path, capfd):
    path = tmp_path / "plain.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7")]), path)
    assert main(["report", str(path), "--execute"]) == 0
    assert ">42<" in path.with_suffix(".html").read_text()
    assert "TCP" not in capfd.readouterr().err


@pytest.mark.parametrize("scheme", ["bolt", "http"])
def test_set_up_keeps_no_password_that_stands_beside_a_variable(scheme, tmp_path, monkeypatch):
    monkeypatch.setenv("PLACE", "127.0.0.1:1")
    with pytest.raises(agl.InputError, match="A workspace keeps no"):
        agl.setup(tmp_path / "own", scheme + "://me:hunter2@${PLACE}")
