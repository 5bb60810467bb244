"""`inv.export`, in each format."""

import io
import json
import re
import subprocess
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
import tables
from bs4 import BeautifulSoup
from export.reports import HOSTILE, ROW_ID, browser_program, everything_in, hard_orders, page_of
from report import example_snapshot as example

import agentgraph_lab as agl
from agentgraph_lab.report.export.document import Passage, Report, Showing
from agentgraph_lab.report.export.files import INVESTIGATION_FORMATS, write_report
from agentgraph_lab.report.export.page import report_body
from agentgraph_lab.report.export.row_level import without_rows
from agentgraph_lab.report.export.workbook import workbook

CUSTOMER = "ana@example.com"


def investigated(tmp_path_factory, question, table):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTGRAPH_HOME", str(tmp_path_factory.mktemp("store")))
        return agl.investigate(question, {"orders": table})


@pytest.fixture(scope="module")
def inv(tmp_path_factory):
    return investigated(tmp_path_factory, tables.QUESTION, hard_orders())


@pytest.fixture(scope="module")
def one_big_order(tmp_path_factory):
    """The answer names a row, and an added step both quotes and returns it."""
    table = tables.steady_orders(per_day=30)
    table["customer"] = [f"c{number % 700}" for number in range(len(table))]
    row = table.index[table.order_date == "2024-03-12"][0]
    table.loc[row, ["revenue", "order_id", "customer"]] = [987654.32, int(ROW_ID), CUSTOMER]
    inv = investigated(tmp_path_factory, "Why did revenue rise in March?", table)
    return inv.add_step(f"SELECT * FROM orders WHERE customer = '{CUSTOMER}'")


@pytest.fixture(scope="module")
def narrowed(tmp_path_factory):
    inv = investigated(tmp_path_factory, tables.QUESTION, tables.orders())
    query = inv.step("overall").query.replace("WHERE ", f"WHERE order_id <> {ROW_ID} AND ")
    return inv.edit("overall", query).drop_step("history", reason=f"{CUSTOMER}\nskews it")


def test_html_is_titled_by_the_question(inv, tmp_path):
    page = page_of(inv.export(tmp_path / "r.HTML"))
    assert page.h1.string == tables.QUESTION
    assert HOSTILE in page.select_one(".agl-answer").get_text()
    assert not page.select("[onerror], script")


def test_json_is_the_public_dict(inv, tmp_path):
    assert json.loads(inv.export(tmp_path / "r.json").read_bytes()) == inv.to_dict()


def test_json_has_the_sources_and_the_audit_trail(narrowed, tmp_path):
    saved = json.loads(narrowed.export(tmp_path / "r.json").read_bytes())
    assert saved["sources"][0]["fingerprint"] == narrowed._run.fingerprint
    (edit,) = (entry for entry in saved["audit"] if entry["action"] == "edited")
    assert ROW_ID in edit["after"] and ROW_ID not in edit["before"]


def test_the_first_screen_says_that_an_edit_narrowed_the_answer(narrowed):
    reading = narrowed.answer.splitlines()[0]
    assert f"· narrowed by an edit to rows where order_id <> {ROW_ID}" in reading
    assert "no filter" not in reading
    run = narrowed._snapshot()
    page = BeautifulSoup(report_body(Report("t", [Showing(run["id"])], [run], "n")), "html.parser")
    assert "Narrowed by an edit" in page.select_one(".summary .asked").text
    assert run["reading"] in page.select_one(".summary").text


def test_an_edit_of_a_later_step_narrows_only_part(tmp_path_factory):
    inv = investigated(tmp_path_factory, tables.QUESTION, tables.orders())
    inv.edit("by_dimension", params={"where": "region <> 'East'"})
    assert inv._snapshot()["reading"].endswith(
        "partly narrowed by an edit of step s6 to rows where region <> 'East'"
    )


def test_an_edit_is_shown_as_what_it_changed(narrowed, tmp_path):
    changes = page_of(narrowed.export(tmp_path / "r.html")).select_one(".change .agl-changes")
    assert "".join(part.text for part in changes("ins")).split() == [
        "order_id",
        "<>",
        ROW_ID,
        "AND",
    ]
    assert not changes("del")
    assert "GROUP BY" not in changes.text


@pytest.mark.parametrize("suffix", [".html", ".md", ".json", ".xlsx"])
def test_the_switch_leaves_out_an_edits_filter_and_a_rejections_reason(narrowed, tmp_path, suffix):
    whole = everything_in(narrowed.export(tmp_path / f"whole{suffix}"))
    bare = everything_in(narrowed.export(tmp_path / f"bare{suffix}", row_level=False))
    for secret in (ROW_ID, CUSTOMER):
        assert secret in whole
        assert secret not in bare
    assert "narrowed by an edit" in bare


def test_counts_of_earlier_changes_are_figures(tmp_path_factory):
    table = tables.steady_orders(per_day=30)
    inv = investigated(tmp_path_factory, "Why did revenue change in January?", table)
    count, as_large = (s for s in inv._snapshot()["steps"][1]["verdict"] if "cells" in s)
    moves = inv["history"]["value"].pct_change().abs().dropna()
    assert count["value"] == len(moves) - 1
    assert as_large["value"] == (moves.iloc[:-1] >= moves.iloc[-1]).sum()
    for figure in (count, as_large):
        values = [cell["value"] for cell in figure["cells"]]
        assert eval(figure["calculation"].format(*values)) == figure["value"]


def test_a_wide_table_is_printed_whole_and_in_readable_type(tmp_path):
    browser_program()
    frame = pd.DataFrame([range(7000, 7030)] * 2, columns=[f"measurement_{n}" for n in range(30)])
    frame.index = pd.MultiIndex.from_tuples([("West", "web"), ("West", "app")])
    write_report(Report("Wide", [Passage(frame.to_html())], []), tmp_path / "r.pdf")
    words = everything_in(tmp_path / "r.pdf").split()
    assert all(words.count(str(value)) == 2 for value in range(7000, 7030))
    boxes = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "r.pdf", "-"], text=True)
    heights = re.findall(r'yMin="([\d.]+)".*yMax="([\d.]+)"', boxes)
    assert min(float(bottom) - float(top) for top, bottom in heights) > 7


def test_a_workbook_has_each_steps_whole_result(inv, tmp_path):
    sheets = pd.read_excel(inv.export(tmp_path / "r.xlsx"), sheet_name=None)
    for step in inv.steps:
        sheet = sheets[f"{step.id} {step.name}"]
        assert (list(sheet), len(sheet)) == (list(step.df), len(step.df))
    assert list(sheets["s1 overall"]["value"]) == pytest.approx(list(inv["overall"]["value"]))
    assert HOSTILE in sheets["Answer"].set_index("item").text["Answer"]


@pytest.mark.parametrize(
    ("value", "written"),
    [
        *((text, text) for text in ("=1+1", "{=1+1}", "007", HOSTILE, "<r>a&b</r>", "华西")),
        ("https://example.com", "https://example.com"),
        (2**60, str(2**60)),
        (float("inf"), "inf"),
        (pd.Timestamp("2024-03-01 09:30"), datetime(2024, 3, 1, 9, 30)),
        (pd.Timestamp("2024-03-01", tz="UTC"), "2024-03-01 00:00:00+00:00"),
        (pd.NaT, None),
    ],
)
def test_a_sheet_keeps_each_value_as_it_is(value, written):
    run = example.snapshot(steps=[example.step(1, name="a/b: " + "long" * 10)])
    content = workbook(run, {"s1": pd.DataFrame({"=A1": [value]})}, row_level=True)
    sheet = openpyxl.load_workbook(io.BytesIO(content)).worksheets[3]
    assert sheet.title == "s1 a_b_ longlonglonglonglonglon"
    assert (sheet["A1"].data_type, sheet["A2"].value) == ("s", written)
    assert sheet["A2"].data_type != "f"
    assert sheet["A2"].hyperlink is None


@pytest.mark.parametrize("suffix", INVESTIGATION_FORMATS)
def test_the_switch_leaves_no_row_in_any_format(one_big_order, tmp_path, suffix):
    if suffix == ".pdf":
        browser_program()
    whole = everything_in(one_big_order.export(tmp_path / f"whole{suffix}"))
    bare = everything_in(one_big_order.export(tmp_path / f"bare{suffix}", row_level=False))
    for secret in (ROW_ID, CUSTOMER, "987,654"):
        assert secret in whole
        assert secret not in bare
    assert "987654" not in bare
    assert "Revenue rose" in bare
    assert "details are left out" in bare


def test_the_switch_leaves_out_errors_that_quote_a_row():
    error = f"Could not convert '{CUSTOMER}' to INT32."
    doubt = f"Step s1 cannot be built on. {error} Edit it, or go on without it?"
    run = example.snapshot(
        answer=[{"text": "Revenue fell. The run failed: Near 'Smith' in 424242."}],
        caveats=[[{"text": f"By region failed. {error}"}]],
        pending={"kind": "question", "step_id": "s1", "text": doubt, "choices": []},
        steps=[example.step(1, status="failed", verdict=[{"text": error}])],
    )
    bare = json.dumps(without_rows(run))
    assert CUSTOMER not in bare
    assert ROW_ID not in bare
    assert "Revenue fell. The run failed: The error is left out" in bare


def test_markdown_replaces_only_its_own_pictures(inv, one_big_order, tmp_path):
    one_big_order.export(tmp_path / "r.md")
    (tmp_path / "r_files" / "logo.svg").write_text("<svg/>")
    used = {image["src"] for image in page_of(inv.export(tmp_path / "r.md")).select("img")}
    kept = {f"r_files/{file.name}" for file in (tmp_path / "r_files").iterdir()}
    assert kept == used | {"r_files/logo.svg"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("r.txt", "End its name in"), ("absent/r.html", "no folder"), ("taken.html", "directory")],
)
def test_a_path_that_cannot_work_is_refused(inv, tmp_path, name, cause):
    (tmp_path / "taken.html").mkdir()
    with pytest.raises(agl.AgentGraphError, match=cause):
        inv.export(tmp_path / name)
    assert [file.name for file in tmp_path.iterdir()] == ["taken.html"]
