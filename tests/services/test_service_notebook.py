from pathlib import Path

import nbformat
from nbclient import NotebookClient


def test_the_notebook_tells_what_its_text_says(tmp_path):
    path = Path(__file__).parents[2] / "notebooks" / "08-service-root-cause.ipynb"
    notebook = nbformat.read(path, as_version=4)
    check = """
assert list(spike["suspects"]["service"][:2]) == ["fraud-check", "mailer"]
assert without.outcome == "inconclusive" and without["suspects"]["service"][0] == "payments"
"""
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    saved = [
        o.metadata.agentgraph.snapshot for o in outputs if "agentgraph" in o.get("metadata", {})
    ]
    assert [run.outcome for run in saved[:4]] == [*["answered"] * 3, "nothing_unusual"]
