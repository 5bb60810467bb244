"""`inv.export`, in each format."""

import io
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
import tables
from export.reports import HOSTILE, ROW_ID, browser_program, everything_in, hard_orders, page_of
from report import example_snapshot as example

import agentgraph_lab as agl
from agentgraph_lab.report.export.files import INVESTIGATION_FORMATS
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


def test_html_is_titled_by_the_question(inv, tmp_path):
    page = page_of(inv.export(tmp_path / "r.HTML"))
    assert page.h1.string == tables.QUESTION
    assert HOSTILE in page.select_one(".agl-answer").get_text()
    assert not page.select("[onerror], script")


def test_json_is_the_public_dict(inv, tmp_path):
    assert json.loads(inv.export(tmp_path / "r.json").read_bytes()) == inv.to_dict()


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
