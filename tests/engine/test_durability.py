"""Stopping, crashing, resuming, and a store that misbehaves."""

import _thread
import errno
import json
import multiprocessing
import os
import random
import shutil
import signal
import sys
import threading
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from tables import QUESTION, causes, orders, steady_orders

import agentgraph_lab as agl
from agentgraph_lab.investigation import prepare

FIXTURE = Path(__file__).parent / "format_1"
ENDLESS = "(SELECT SUM(a.revenue * b.revenue * c.revenue) FROM orders a, orders b, orders c) > 0"


def results(home, run_id):
    lines = (home / "runs" / run_id / "journal.jsonl").read_text().splitlines()
    events = [json.loads(line) for line in lines if line.endswith("}")]
    return [event["step"] for event in events if event["event"] == "result"]


@pytest.mark.parametrize("how", ["stop", "interrupt"])
def test_a_stop_cancels_the_query_and_reports_what_is_known(how, monkeypatch, request):
    # A process that was started in the background ignores interrupts.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    inv = prepare(QUESTION, {"orders": orders()})
    source, entered = inv._run.source, threading.Event()
    run = source.run

    def slowed(sql, **options):
        if "sliced" in sql:
            entered.set()
            sql = f"SELECT {ENDLESS}"
        return run(sql, **options)

    def intervene():
        entered.wait(60)
        inv.stop() if how == "stop" else _thread.interrupt_main()

    person = threading.Thread(target=intervene)
    with monkeypatch.context() as patch:
        patch.setattr(source, "run", slowed)
        person.start()
        inv.resume()
        person.join()
    assert (inv.status, inv.outcome) == ("stopped", None)
    assert "stopped" in inv.answer and "Revenue fell" in inv.answer
    for worker in threading.enumerate():
        if worker.name.startswith("agentgraph-step"):
            worker.join(60)
            assert not worker.is_alive()
    assert len(causes(inv.resume())) == 1


def test_a_query_that_times_out_fails_its_edit(monkeypatch):
    inv = agl.investigate(QUESTION, {"orders": orders()})
    monkeypatch.setenv("AGENTGRAPH_QUERY_SECONDS", "1")
    with pytest.raises(agl.QueryError, match="1 s"):
        agl.resume(inv.id, orders()).add_step(f"SELECT {ENDLESS} AS slow")


def investigate_until(path, home, moment):
    """Die by SIGKILL at the given line executed in the store, or print how many there were."""
    os.environ["AGENTGRAPH_HOME"] = str(home)
    inv = prepare(QUESTION, path)
    lines = 0

    def trace(frame, event, arg):
        nonlocal lines
        if not frame.f_code.co_filename.endswith("journal.py") or frame.f_code.co_name[0] == "<":
            return None
        lines += 1
        if lines == moment:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    inv.resume()
    sys.settrace(None)
    (home / "lines").write_text(str(lines))


def test_a_run_killed_at_any_moment_resumes_to_the_same_findings(tmp_path, monkeypatch):
    path = tmp_path / "orders.parquet"
    orders().to_parquet(path)
    expected = agl.investigate(QUESTION, path).findings
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["agentgraph_lab.agents.graph", "agentgraph_lab.investigation"]
    )
    # The child finds this module by its plain name.
    monkeypatch.syspath_prepend(Path(__file__).parent)
    from test_durability import investigate_until as target

    def child(home, moment):
        process = processes.Process(target=target, args=(path, home, moment))
        process.start()
        process.join()
        return process.exitcode

    assert child(tmp_path / "whole", -1) == 0
    lines = int((tmp_path / "whole" / "lines").read_text())
    progress = set()
    for moment in random.Random(0).sample(range(1, lines), 20):
        home = tmp_path / f"killed-{moment}"
        assert child(home, moment) == -signal.SIGKILL
        monkeypatch.setenv("AGENTGRAPH_HOME", str(home))
        (run_id,) = agl.history().id
        progress.add(len(results(home, run_id)))
        pd.testing.assert_frame_equal(agl.resume(run_id).findings, expected)
        assert set(Counter(results(home, run_id)).values()) == {1}
    assert len(progress) > 5


def test_a_torn_line_and_a_broken_result_cost_only_themselves(home):
    inv = agl.investigate(QUESTION, orders(), review="steps").approve().approve()
    folder = home / "runs" / inv.id
    with (folder / "journal.jsonl").open("a") as journal:
        journal.write('\n{"event": "appro')
    next(folder.glob("*.parquet")).write_bytes(b"PAR1")
    again = agl.resume(inv.id, orders())
    assert again.pending.step_id == "s3"
    assert agl.resume(again.approve(rest=True).id, orders()).outcome == "answered"


def test_changed_data_is_noticed():
    inv = agl.investigate(QUESTION, orders())
    assert "data has changed" not in agl.resume(inv.id, orders()).answer
    again = agl.resume(inv.id, steady_orders())
    assert "data has changed" in again.answer
    assert again.findings.current[0] > inv.findings.current[0]


def test_resuming_says_what_it_lacks():
    inv = agl.investigate(QUESTION, {"orders": orders()})
    with pytest.raises(agl.InputError, match="DataFrame orders"):
        agl.resume(inv.id)
    with pytest.raises(agl.StoreError, match="no run"):
        agl.resume("../..")


def test_history_is_searchable_and_runs_can_be_deleted():
    first = agl.investigate(QUESTION, orders())
    waiting = agl.investigate("Why did turnips fall?", orders())
    assert agl.history().status.tolist() == ["waiting", "done"]
    assert agl.history("west REVENUE").id.tolist() == [first.id]
    size = agl.history().attrs["bytes"]
    agl.delete(first.id)
    assert agl.history().id.tolist() == [waiting.id]
    assert 0 < agl.history().attrs["bytes"] < size


def test_two_handles_on_one_run_see_each_others_decisions():
    here = agl.investigate(QUESTION, orders(), review="steps")
    agl.resume(here.id, orders()).approve().approve()
    assert here.resume().pending.step_id == "s3"


def test_a_store_that_cannot_be_written_still_gives_the_answer(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("AGENTGRAPH_HOME", str(tmp_path / "file" / "store"))
    inv = agl.investigate(QUESTION, orders(), review="plan").approve()
    assert "could not be saved" in inv.answer
    assert len(causes(inv)) == 1


def test_a_full_disk_is_named_and_made_up_for_later(monkeypatch):
    inv = agl.investigate(QUESTION, orders(), review="plan")

    def full(*args, **kwargs):
        raise OSError(errno.ENOSPC, "")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", full)
        patch.setattr(pd.DataFrame, "to_parquet", full)
        inv.approve()
    assert "No space left on device" in inv.answer and len(causes(inv)) == 1
    assert "No space" not in inv.drop_step("history").answer
    assert agl.resume(inv.id, orders()).outcome == "answered"


def test_the_store_ignores_itself_in_git(home):
    agl.investigate(QUESTION, orders(), review="plan")
    assert (home / ".gitignore").read_text() == "*\n"


def test_a_run_stored_in_format_1_opens_whole(home):
    shutil.copytree(FIXTURE / "store", home)
    (run_id,) = agl.history().id
    inv = agl.resume(run_id, pd.read_parquet(FIXTURE / "orders.parquet"))
    assert causes(inv).subject.tolist() == [{"region": "West", "channel": "web"}]
    assert inv.audit.action.tolist() == [
        "started",
        "replied",
        "approved",
        "edited",
        "added",
        "dropped",
    ]
    assert "Pro" not in set(inv["by_dimension"].value)
    assert "superseded" in {step.status for step in inv.steps}
    assert inv["size"].n[0] == len(inv["cells"])


def test_a_newer_format_is_refused(home):
    shutil.copytree(FIXTURE / "store", home)
    (journal,) = home.glob("runs/*/journal.jsonl")
    journal.write_text(journal.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(agl.StoreError, match=r"format 99.*Upgrade"):
        agl.resume(journal.parent.name, orders())
