"""Each way from one process to another, on hosts of its own, in one small log."""

from random import Random

import pandas as pd
import pytest
from sysmon_days import ask, incidents, simulation

import agentgraph_lab as agl

log_module = simulation.log
POWERSHELL, WINDOWS = log_module.POWERSHELL, log_module.WINDOWS
LAUNCHER = f"-nop -w hidden -enc {log_module.ENCODED}"
STORIES = []


def story(function):
    STORIES.append(function)
    return function


def implant(host):
    return host.running["explorer"].start(100, POWERSHELL, LAUNCHER)


@story
def share_call_known_by_its_name_lookup(a, b):
    first = implant(a)
    first.connect(200, b.ip, 445, b.name)
    a.log.records.pop()
    a.running["system"].call(201, b.running["system"], 445)
    b.running["services"].start(202, "svchost.exe", "-k netsvcs")
    return [first, b.running["services"].start(203, POWERSHELL, LAUNCHER)]


@story
def desktop_driven_from_a_host_whose_clock_is_off(a, b):
    a.skew = -120
    first = implant(a)
    first.call(300, b.running["explorer"], 49913)
    return [first, b.running["explorer"].start(301, POWERSHELL, LAUNCHER)]


@story
def injection_takes_only_later_and_unusual_children(a, _):
    first, desktop = implant(a), a.running["explorer"]
    desktop.start(50, "cmd.exe")
    first.inject(200, desktop)
    desktop.start(210, log_module.BROWSER)
    for at, stack in ((220, "shell32.dll+1"), (230, "UNKNOWN(1)")):
        shell = desktop.start(at, "cmd.exe")
        desktop.open(at, shell, "0x1fffff")
        a.log.records[-1]["CallTrace"] = stack
    return [first, desktop, shell]


@story
def service_runs_the_command_that_it_was_given(a, _):
    first = implant(a)
    tool = first.start(200, "sc.exe", f'config Fax binPath= "{POWERSHELL} {LAUNCHER}"')
    a.running["services"].start(220, "cmd.exe", "/c C:\\IT\\nightly-job.bat")
    return [first, tool, a.running["services"].start(230, POWERSHELL, LAUNCHER)]


@story
def run_key_fires_at_the_next_logon(a, _):
    first, arguments = implant(a), "-w hidden -c Get-Date"
    first.set(200, simulation.everyday.RUN_KEY + "Sync", f"{POWERSHELL} {arguments}")
    return [first, a.running["explorer"].start(9000, POWERSHELL, arguments)]


@story
def dropped_file_counts_only_afterwards_and_on_its_host(a, b):
    first, path = implant(a), "C:\\ProgramData\\tool.exe"
    a.running["scheduler"].start(150, path)
    b.running["scheduler"].start(300, first.write(200, path))
    a.running["antivirus"].start(210, "C:\\Program Files\\Windows Defender\\MpCmdRun.exe", path)
    return [first, a.running["scheduler"].start(400, path)]


@story
def rare_address_joins_and_common_one_does_not(a, b):
    first, admin = implant(a), b.running["explorer"].start(90, POWERSHELL)
    for at, process in enumerate((first, admin, a.running["svchost"], b.running["svchost"])):
        process.connect(200 + at, "198.51.100.7", 443)
    second = b.running["scheduler"].start(500, "C:\\Users\\Public\\sync.exe")
    for process in (first, second):
        process.connect(600, "203.0.113.7", 443)
    return [first, second]


@story
def connections_dated_days_early_still_count(a, _):
    first, spooler = implant(a), a.running["spoolsv"]
    first.open(400, spooler, "0x1fffff")
    for at, process in ((105, first), (410, spooler)):
        process.connect(at - 400_000, "203.0.113.8", 443)
    return [first, spooler]


@pytest.fixture(scope="module")
def small():
    log, told = log_module.Log(Random(1)), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(log_module, "LOST", {})
        for n, tell in enumerate(STORIES):
            pair = [
                log_module.Host(log, f"PC{k}", f"192.0.2.{k}", f"u{k}", 0)
                for k in (2 * n + 1, 2 * n + 2)
            ]
            told[tell.__name__] = [process.guid for process in tell(*pair)]
    return pd.DataFrame(log.records), told


def expected(told):
    return {guids[0]: set(guids) for guids in told.values()}


def test_every_pivot_leads_forwards(small):
    events, told = small
    inv = ask("Trace these", events, params={"processes": [guids[0] for guids in told.values()]})
    # Only the way back allows for a clock that is minutes off.
    early = told["desktop_driven_from_a_host_whose_clock_is_off"][0]
    assert incidents(inv) == expected(told) | {early: {early}}
    assert "On PC15, connections are dated before" in inv.answer


def test_every_pivot_leads_backwards(small):
    events, told = small
    inv = ask("Trace these", events, params={"processes": [guids[-1] for guids in told.values()]})
    assert incidents(inv) == expected(told)


def test_a_shippers_nested_fields_and_markup_in_a_name_are_read_as_they_are(tmp_path):
    host = log_module.Host(log_module.Log(Random(2)), "PC1", "192.0.2.1", "O'Brien", 0)
    first = implant(host)
    last = first.start(110, host.home + "[x](y) & 'z'.exe")
    host.log.records = [
        {
            "winlog": {
                "event_id": str(r.pop("EventID")),
                "computer_name": r.pop("Hostname"),
                "event_data": r,
            }
        }
        for r in host.log.records
    ]
    path = simulation.Day(host.log.records, None, []).write(tmp_path / "beats.jsonl.gz")
    inv = ask(f"Trace {last.guid.upper()}", path)
    assert incidents(inv) == {first.guid: {first.guid, last.guid}}
    assert "\\[x\\](y) & 'z'.exe" in inv.answer


def test_a_failed_round_keeps_what_was_found(small, monkeypatch):
    from agentgraph_lab.errors import QueryError
    from agentgraph_lab.steps import STEP_TYPES

    events, told = small
    run = STEP_TYPES["PatternMatch"].run

    def dying(context, resources):
        if context.step.name == "round_2":
            raise QueryError("The server went away.")
        return run(context, resources)

    monkeypatch.setattr(STEP_TYPES["PatternMatch"], "run", dying)
    first, tool, _ = told["service_runs_the_command_that_it_was_given"]
    inv = ask(f"Trace {first}", events)
    assert incidents(inv) == {first: {first, tool}}
    assert "The server went away" in inv.answer and "did not run" in inv.answer


def test_neo4j_gives_the_same_findings(small, neo4j):
    events, told = small
    agl.load_graph({"sysmon": events}, replace=True)
    inv = ask(
        "Trace these", neo4j.url, params={"processes": [guids[-1] for guids in told.values()]}
    )
    assert incidents(inv) == expected(told)
    screened = ask("Is anything suspicious on PC9?", neo4j.url)
    first, second = told["run_key_fires_at_the_next_logon"]
    assert incidents(screened) == {first: {first, second}}
    assert ask("Trace 203.0.113.77", neo4j.url).pending.choices[0] == "203.0.113.7"
