import json
import runpy
from pathlib import Path

import nbformat
import pandas as pd
from nbclient import NotebookClient

import agentgraph_lab as agl

FOLDER = agl.Workspace("aml").folder


def test_the_shipped_data_is_what_the_simulation_gives():
    tables, planted = runpy.run_path(str(FOLDER / "simulation.py"))["simulate"](2025)
    assert planted == json.loads((FOLDER / "planted.json").read_text())
    for name, frame in tables.items():
        pd.testing.assert_frame_equal(pd.read_parquet(FOLDER / "data" / f"{name}.parquet"), frame)


def test_the_notebook_finds_the_schemes_and_spares_the_employer(tmp_path):
    path = Path(__file__).parents[2] / "notebooks" / "07-fund-flow.ipynb"
    notebook = nbformat.read(path, as_version=4)
    check = f"""
def schemes(inv):
    rows = inv.findings.query("role == 'cause'").itertuples()
    return {{(row.subject["motif"], frozenset(row.members)) for row in rows}}

planted = {(FOLDER / "planted.json").read_text()}
planted = {{(scheme["motif"], frozenset(scheme["accounts"])) for scheme in planted}}
assert schemes(screen) <= planted and len(schemes(screen)) >= 5
assert [motif for motif, _ in schemes(trace) & planted] == ["pass_through"]
assert [motif for motif, _ in schemes(funding) & planted] == ["fan_in"]
assert not schemes(without) and employer.outcome == "nothing_unusual"
"""
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
