"""A real kernel with no front end, as under nbconvert or papermill."""

import os
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from tables import QUESTION

CELLS = {
    "setup": "%load_ext agentgraph_lab\nimport sys, threading, tables\norders = tables.orders()",
    "plain": f"%%investigate orders -o plain\n{QUESTION}",
    "waiting": f"%%investigate orders --review steps\n{QUESTION}",
    "approved": f"%%investigate orders --review plan -o later\n{QUESTION}",
    "approve": "later.approve()",
    "figure": "plain.step('over_time').figure",
    "leftovers": (
        "ours = [t.name for t in threading.enumerate() if t.name.startswith('agentgraph')]\n"
        "print(ours, 'ipycytoscape' in sys.modules)"
    ),
}


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headless")
    cells = [nbformat.v4.new_code_cell(source, id=name) for name, source in CELLS.items()]
    places = {
        "AGENTGRAPH_HOME": str(folder / ".agentgraph"),
        "IPYTHONDIR": str(folder / "ipython"),
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    client = NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=300)
    return client.execute(cwd=folder, env=os.environ | places)


def only_output(notebook, name):
    (output,) = next(cell for cell in notebook.cells if cell.id == name).outputs
    return output


def test_the_saved_output_holds_the_run(notebook):
    output = only_output(notebook, "plain")
    assert set(output.data) == {"text/html", "text/plain"}
    assert "West" in output.data["text/plain"]
    saved = output.metadata.agentgraph
    assert (saved.home, saved.snapshot.id, saved.snapshot.status) == (
        ".agentgraph",
        saved.id,
        "done",
    )


def test_one_investigation_is_small(notebook):
    alone = nbformat.v4.new_notebook(cells=[notebook.cells[1]])
    assert len(nbformat.writes(alone).encode()) < 220_000


def test_nothing_is_approved_and_no_widget_or_thread_is_made(notebook):
    snapshot = only_output(notebook, "waiting").metadata.agentgraph.snapshot
    assert snapshot.status == "waiting"
    assert [entry.action for entry in snapshot.audit] == ["started"]
    assert only_output(notebook, "leftovers").text == "[] False\n"


def test_an_action_in_a_later_cell_updates_the_earlier_output(notebook):
    assert only_output(notebook, "approved").metadata.agentgraph.snapshot.outcome == "answered"


def test_a_figure_shows_without_pyplot(notebook):
    assert "image/png" in only_output(notebook, "figure").data


def test_stock_nbconvert_shows_answers_whose_links_are_their_own(notebook):
    page = BeautifulSoup(HTMLExporter().from_notebook_node(notebook)[0], "html.parser")
    finished = [found for found in page.select(".agl-static") if found.select(".agl-answer")]
    assert len(finished) == 3
    for found in finished:
        assert len(found.select("img[src^='data:image/svg+xml']")) == 3
        for link in found.select("a.agl-figure"):
            (target,) = page.find_all(id=link["href"][1:])
            assert target.parent is found
