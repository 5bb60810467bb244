from datetime import datetime, time

import openpyxl
import pytest
import xlsxwriter
from pandas import Timestamp as T
from read_back import read

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import open_source

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
HEADER = ["day", "region", "amount"]
JAN, LATER, FEB = datetime(2024, 1, 5), datetime(2024, 1, 23), datetime(2024, 2, 3)
ROWS = [[JAN, "East", 1.234], [LATER, "East", 2.125], [FEB, "West", 7]]
EXPECTED = {
    "day": [JAN, LATER, FEB],
    "region": ["East", "East", "West"],
    "amount": [1.234, 2.125, 7],
}


def book(merge=(), hide=(), **sheets):
    with xlsxwriter.Workbook("b.xlsx", {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for cells in merge:
                sheet.merge_range(cells, None, workbook.add_format())
            for place, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if cell == "#DIV/0!":
                        sheet.write_formula(place, column, "=1/0", None, cell)
                    elif cell is not None:
                        sheet.write(place, column, cell)
            if name in hide:
                sheet.hide()
    return "b.xlsx"


SAME_TABLE = {
    "clean": ([HEADER, *ROWS], ""),
    "title": ([["Sales"], ["Made on", JAN], [], HEADER, *ROWS], "'Sales'"),
    "margins": ([[], *([None, a, None, b, c] for a, b, c in [HEADER, *ROWS])], ""),
    "footer": ([HEADER, *ROWS, [], ["Source: the ledger"]], "'Source: the ledger'"),
    "total": ([HEADER, *ROWS, ["Total", None, 10.359]], "left out"),
    "bare total": ([HEADER, *ROWS, [None, None, 10.359]], "last row"),
    "subtotals": (
        [HEADER, *ROWS[:2], [None, "East Total", 3.359], ROWS[2], [None, "West Total", 7]],
        "'East Total' in region are left out",
    ),
    "some text": ([HEADER, *ROWS[:2], ["3 Feb 2024", " West ", "7,00"]], ""),
    "serial": ([HEADER, *ROWS[:2], [45325, "West", 7]], ""),
}


@pytest.mark.parametrize(("rows", "note"), SAME_TABLE.values(), ids=SAME_TABLE)
def test_untidy_sheets_read_like_the_clean_one(rows, note):
    values, notes = read(book(S=rows))
    assert values == EXPECTED
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        ([1e-12, 0.1], [1e-12, 0.1], ""),
        ([1, "#DIV/0!", "n/a"], [1, None, None], "Error cells"),
        ([10001, "02139"], ["10001", "02139"], ""),
        ([1, 2, "soon"], ["1", "2", "soon"], "'soon'"),
        ([True, False], [True, False], ""),
        ([time(10, 30), time(9)], ["10:30:00", "09:00:00"], ""),
        ([FEB, "13/03/2024"], [FEB, T("2024-03-13")], "swapped"),
    ],
)
def test_cells(cells, values, note):
    found, notes = read(book(S=[["n", "x"], *enumerate(cells)]))
    assert found["x"] == values
    assert note in notes if note else not notes


def test_an_option_changes_text_and_never_a_stored_number():
    path = book(S=[["a", "b"], [1.234, "1.234"], [2.125, "2.125"]])
    assert read(f"{path}?decimal=comma")[0] == {"a": [1.234, 2.125], "b": [1234, 2125]}


def test_merged_headers_and_labels():
    rows = [
        ["region", "Plan", None, "Actual", None],
        [None, "units", "cost", "units", "cost"],
        ["East", 1, 2, 3, 4],
        [None, 5, None, 7, 8],
    ]
    values, _ = read(book(S=rows, merge=["A1:A2", "B1:C1", "D1:E1", "A3:A4", "C3:C4"]))
    assert list(values) == ["region", "Plan units", "Plan cost", "Actual units", "Actual cost"]
    assert (values["region"], values["Plan cost"]) == (["East", "East"], [2, None])


def test_monthly_sheets_are_one_table_beside_the_others():
    regions = [["region", "boss"], ["East", "Ann"]]
    sheets = {"Jan": [HEADER, *ROWS[:2]], "Feb": [HEADER, ROWS[2]], "Regions": regions}
    path = book(**sheets, Notes=[["Read me"], ["Some words"]], Old=regions, hide=["Old"])
    assert list(open_source(path).tables) == ["b", "regions"]
    values, notes = read(path, "b")
    assert values == EXPECTED | {"sheet": ["Jan", "Jan", "Feb"]}
    assert all(name in notes for name in ("Jan and Feb", "Notes", "Old"))
    assert read(f"{path}?sheet=old")[0] == {"region": ["East"], "boss": ["Ann"]}


def test_like_sheets_that_are_no_series_must_be_chosen():
    path = book(Actual=[HEADER, *ROWS], Budget=[HEADER, ROWS[0]])
    with pytest.raises(DataError, match=r"sheet=Actual or sheet=\*"):
        open_source(path)
    assert read(f"{path}?sheet=Actual")[0] == EXPECTED
    assert read(f"{path}?sheet=*")[0]["sheet"] == ["Actual"] * 3 + ["Budget"]
    with pytest.raises(DataError, match="It has Actual and Budget"):
        open_source(f"{path}?sheet=Plan")


def test_formulas_that_were_never_calculated_are_reported():
    rows = [HEADER, *ROWS[:2], [FEB, "West", "=3+4"]]
    assert "(1, from C4) are read as 0" in read(book(Sales=rows))[1]
    written = openpyxl.Workbook()
    for row in rows:
        written.active.append(row)
    written.save("other.xlsx")
    assert "(1, from C4) are read as missing" in read("other.xlsx")[1]


def test_a_stray_cell_far_away_is_refused_but_a_format_is_not():
    written = openpyxl.Workbook()
    for row in [HEADER, *ROWS]:
        written.active.append(row)
    far = written.active["XFD1048576"]
    far.number_format = "0.0"
    written.save("formatted.xlsx")
    assert read("formatted.xlsx")[0] == EXPECTED
    far.value = "x"
    written.save("stray.xlsx")
    with pytest.raises(DataError, match="reaches XFD1048576, is too large"):
        open_source("stray.xlsx")
