"""The synthetic intrusion, as a user would trace it."""

import gzip
import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from sysmon_days import FOLDER, SCENARIO, ask, incidents, simulation

PLANTED = {SCENARIO["origin"]: set(SCENARIO["members"])}


def test_the_stored_log_is_the_simulations_own():
    stored = gzip.decompress((FOLDER / "data" / "sysmon.jsonl.gz").read_bytes()).splitlines()
    assert list(map(json.loads, stored)) == simulation.simulate(SCENARIO["seed"]).records


def test_a_server_address_leads_to_the_whole_intrusion_in_chinese_too():
    inv = ask(f"请追踪{SCENARIO['server'][0]}，攻击是怎么开始的？")
    assert incidents(inv) == PLANTED
    assert "该事件可追溯到WS01 上的 WINWORD.EXE" in inv.answer
    assert 5 <= len(inv.steps) <= 15
    assert inv["timeline"]["time"].is_monotonic_increasing
    assert SCENARIO["server"][2] in set(inv["indicators"]["indicator"])
    assert set(
        inv.rows(int(inv.findings.query("kind == 'incident'")["rank"].iloc[0]))["id"]
    ) == set(SCENARIO["members"])
    tactics = {subject.get("tactic") for subject in inv.findings["subject"]}
    assert {"Lateral Movement", "Credential Access"} <= tactics
    assert "Impact" not in tactics


def test_a_trace_that_is_cut_short_says_so_and_clears_nobody():
    inv = ask(SCENARIO["false_alarm"], params={"depth": 1})
    assert inv.outcome == "inconclusive"
    assert "depth limit" in inv.answer


def test_a_clean_day_and_its_management_agent_are_nothing_unusual(tmp_path):
    day = simulation.simulate(11, clean=True)
    path = day.write(tmp_path / "clean.jsonl.gz")
    hidden = next(process for process in day.look_alikes if "-EncodedCommand" in process.command)
    for question in ("Is anything suspicious?", simulation.alert_on(hidden)):
        inv = ask(question, path)
        assert (inv.outcome, incidents(inv)) == ("nothing_unusual", {})
    assert inv["prevalence"]["host"].nunique() > 3


def test_the_notebook_finds_the_intrusion_and_an_edit_changes_later_rounds(tmp_path):
    path = Path(__file__).parents[2] / "notebooks" / "06-security-incident.ipynb"
    notebook = nbformat.read(path, as_version=4)
    check = f"""
assert first_members == {set(SCENARIO["members"])!r} and first_origin == {SCENARIO["origin"]!r}
assert set(alert["chain"]["host"]) == {{"WS06"}}
assert incident(alert)["subject"]["origin"] != first_origin
assert any(step.status == "superseded" for step in alert.steps)
assert admin.outcome == "nothing_unusual"
"""
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()


@pytest.mark.parametrize("seed", [21, 22])
def test_simulated_addresses_and_names_are_reserved_ones(seed):
    for record in simulation.simulate(seed).records:
        for key in ("SourceIp", "DestinationIp"):
            assert record.get(key, "192.0.2.").startswith(("192.0.2.", "198.51.100.", "203.0.113."))
        assert "example" in record.get("QueryName", "example").split(".")[-2:]
