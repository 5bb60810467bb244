"""What one investigation adds to a notebook, however wide its table and long its chain."""

import nbformat
import pytest
import tables
from export.reports import page_of, report

import agentgraph_lab as agl


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    table = tables.orders()
    columns = ", ".join(f"REPEAT(region, 25) || '说明' AS note_{number}" for number in range(60))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTGRAPH_HOME", str(tmp_path_factory.mktemp("store")))
        inv = agl.investigate("Why did revenue change in February?", {"orders": table})
    for number in range(30 - len(inv.steps)):
        inv.add_step(f"SELECT {columns} FROM orders LIMIT {20 + number}")
    return inv


def saved(inv, path, **changes):
    data, metadata = inv._repr_mimebundle_()
    metadata["agentgraph"].update(changes)
    output = nbformat.v4.new_output("display_data", data, metadata=metadata)
    cell = nbformat.v4.new_code_cell("inv", outputs=[output])
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), path)
    return path


def test_thirty_wide_steps_stay_under_300_kb_and_say_what_is_cut(large, tmp_path):
    notebook = saved(large, tmp_path / "n.ipynb", home="nowhere")
    assert notebook.stat().st_size < 300_000
    page = page_of(report(notebook, tmp_path / "r.html"))
    assert len(page.select(".step")) == 30
    answer = "".join(span["text"] for span in large._snapshot()["answer"])
    assert page.select_one(".agl-answer").text == answer
    assert "of 60 columns" in page.text
    assert "the notebook’s copy is abridged" in page.text


def test_the_store_gives_the_report_what_the_notebook_lacks(large, tmp_path):
    home = str(large._run.journal.folder.parent.parent)
    page = page_of(report(saved(large, tmp_path / "n.ipynb", home=home), tmp_path / "r.html"))
    assert page.select(".step pre")[-1].text == large.steps[-1].query
    assert "abridged" not in page.text
