"""The bundled workspace: its data, scenarios, examples and notebook."""

import json
import runpy
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import agentgraph_lab as agl
from agentgraph_lab.knowledge.workspace.access import domain_of

WORKSPACE = agl.Workspace("supply-chain")
SCENARIOS = json.loads((WORKSPACE.folder / "scenarios.json").read_text("utf-8"))


def ask(question, **options):
    return agl.investigate(question, workspace=WORKSPACE, review="none", **options)


def root(inv):
    return inv.findings.loc[inv.findings["role"] == "cause", "subject"].iloc[0]


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_each_scenario_is_traced_to_its_fault(scenario):
    inv = ask(scenario["question"])
    assert root(inv).items() >= scenario["root"].items()
    assert len(inv.steps) <= 16


@pytest.mark.parametrize(
    ("question", "standing"),
    [
        ("Is Cinnabar to blame for the rise in external transfers?", "root"),
        ("Was the rise in external transfers due to supplier Anvil this month?", "off_path"),
        ("Did the inventory shortage rate cause external transfers to rise?", "between"),
        ("Did downtime cause external transfers to rise this month?", "ruled_out"),
        ("Did discounts make external transfers rise this month?", "unlinked"),
        ("本月外调品比例上升是朱砂造成的吗？", "root"),
    ],
)
def test_a_suspect_is_held_against_the_path(question, standing):
    inv = ask(question)
    assert "where" not in inv.goal.params
    assert root(inv)["supplier"] == "Cinnabar"
    assert [s["standing"] for s in inv.findings["subject"] if "suspect" in s] == [standing]


def test_a_state_said_of_the_rows_names_its_metric():
    assert root(ask("Why were deliveries late in August 2025?"))["carrier"] == "Redline"


def test_a_dead_end_does_not_end_the_trace_beside_it():
    inv = ask("Why did the share of external transfers rise in November 2024?")
    assert inv.step("check_production_attainment_rate").status == "dead_end"
    assert root(inv).items() >= {"metric": "units_ordered", "product": "kettle"}.items()


def test_a_pattern_brings_its_metric_and_a_replay_agrees():
    inv = ask("What happened in August 2025?", pattern="delivery-delay")
    assert root(inv)["carrier"] == "Redline"
    assert root(inv.replay()) == root(inv)


def test_the_examples_run_and_name_each_culprit():
    inv = ask("Why did the share of external transfers change in May 2024?")
    assert inv.outcome == "nothing_unusual"
    results = [
        (example, inv.sql(example.query)) for example in domain_of(WORKSPACE.folder).examples
    ]
    assert all(len(frame) >= 2 for _, frame in results)
    leaders = [frame.iloc[0, 0] for example, frame in results if example.pattern is None]
    assert leaders == [scenario["fault"]["entity"] for scenario in SCENARIOS]


def test_the_data_is_what_the_simulation_gives():
    tables = runpy.run_path(str(WORKSPACE.folder / "simulation.py"))["shipped"]()
    assert len(tables) == 10
    for name, frame in tables.items():
        stored = pd.read_parquet(WORKSPACE.folder / "data" / f"{name}.parquet")
        pd.testing.assert_frame_equal(stored, frame)


def test_the_notebook_finds_the_supplier_until_it_is_left_out(tmp_path):
    path = Path(__file__).parents[2] / "notebooks" / "03-supply-chain.ipynb"
    notebook = nbformat.read(path, as_version=4)
    check = """
first = transfers.findings.query("role == 'cause'")["subject"].tolist()
assert first[0]["supplier"] == "Cinnabar" and first[-1]["metric"] == "inventory_shortage_rate"
assert "Redline" in late.answer and quiet.outcome == "nothing_unusual"
assert "Cinnabar" not in " ".join(without.findings.query("role == 'cause'")["label"])
"""
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
