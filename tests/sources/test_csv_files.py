import gzip
import zipfile

import pandas as pd
import pytest
from pandas import Timestamp as T

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import open_source

HEADER = "day,region,amount\n"
ROWS = "2024-01-05,Köln,1234.5\n2024-01-23,NA,-20.25\n2024-02-03,West,7.0\n"
CLEAN = HEADER + ROWS
EXPECTED = {
    "day": [T("2024-01-05"), T("2024-01-23"), T("2024-02-03")],
    "region": ["Köln", "NA", "West"],
    "amount": [1234.5, -20.25, 7.0],
}


@pytest.fixture
def read(tmp_path):
    def read_file(content, name="sales.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = open_source(tmp_path / name)
        frame = source.run("SELECT * FROM sales").frame
        values = frame.astype(object).where(frame.notna(), None).to_dict("list")
        return values, " ".join(source.tables["sales"].notes)

    return read_file


SAME_TABLE = {
    "clean": (CLEAN, ""),
    "tabs": (CLEAN.replace(",", "\t"), ""),
    "pipes": (CLEAN.replace(",", "|"), ""),
    "tildes": (CLEAN.replace(",", "~"), ""),
    "aligned": (CLEAN.replace(",", "   ").replace("   West", " West"), "separated by spaces"),
    "ruled": ((HEADER + "---,:--,--:\n" + ROWS).replace(",", " | "), ""),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"), ""),
    "separator line": ("sep=;\n" + CLEAN.replace(",", ";"), ""),
    "thousands": (CLEAN.replace("1234.5", '"1,234.50"'), ""),
    "accounting": (CLEAN.replace("1234.5", "$1 234.5").replace("-20.25", "($20.25)"), ""),
    "wide digits": (CLEAN.replace("7.0", "\uff17"), ""),
    "mark and CRLF": (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), ""),
    "UTF-16": (CLEAN.encode("utf-16"), ""),
    "UTF-16 without a mark": (CLEAN.encode("utf-16-le"), ""),
    "cp1252": (CLEAN.encode("cp1252"), "cp1252"),
    "gzip": (gzip.compress(CLEAN.encode(), mtime=0), ""),
    "spaces": (CLEAN.replace(",", " , ").replace("West", '"West"'), ""),
    "title": ("Sales report\nMade on 1 May, by Ann\n\n" + CLEAN, "'Sales report'"),
    "padded title": ("Sales report,,\nMade on,2024-05-01,\n,,\n" + CLEAN, "'Sales report'"),
    "units": (HEADER + ",,EUR\n" + ROWS, "'EUR' for amount"),
    "footer": (CLEAN + "\nSource: the ledger\n(3 rows)\n", "'Source: the ledger'"),
    "total": (CLEAN + "Total,,1221.25\n", "'Total' in day are left out"),
    "statistics": (CLEAN + ",Total,1221.25\n,Average,407.08\nCount,,3\n", "Average and Count"),
    "total on top": (HEADER + "2024-01-05,All regions,1221.25\n" + ROWS, "left out as totals"),
    "signature": (CLEAN + "\nExported by,Ann\nPage 1 of 1\n", "'Exported by'"),
    "wide details": ("Account,17,EUR\nFrom,2024-01-01,2024-03-01\n\n" + CLEAN, "'Account,17"),
    "dash for a unit": (HEADER + ",,-\n" + ROWS, ""),
    "several date spellings": (
        CLEAN.replace("2024-01-23", "23/01/2024").replace("2024-02-03", "3 Feb 2024"),
        "",
    ),
    "blank rows": (CLEAN.replace("\n", "\n,,\n\n"), ""),
    "repeated header": (CLEAN.replace("2024-02", HEADER + "2024-02"), ""),
    "trailing separator": (HEADER + ROWS.replace("\n", ",\n"), ""),
}


@pytest.mark.parametrize(("content", "note"), SAME_TABLE.values(), ids=SAME_TABLE)
def test_untidy_files_read_like_the_clean_one(read, content, note):
    values, notes = read(content)
    assert values == EXPECTED
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    "pattern",
    [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d/%m/%y", "%d-%b-%y", "%d %B %Y"),
        *('"%b %d, %Y"', '"%A, %B %d, %Y"', "%Y年%m月%d日", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"),
    ],
)
def test_date_spellings(read, pattern):
    text = "day,n\n" + "".join(f"{day.strftime(pattern)},1\n" for day in EXPECTED["day"])
    assert read(text)[0]["day"] == EXPECTED["day"]


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["7.3%", "50%"], [0.073, 0.5], "Percentages in x"),
        (["1", "NA", "#N/A", "-", ""], [1, None, None, None, None], ""),
        (["a", "N/A", "None", ""], ["a", None, "None", None], ""),
        (["02139", "10001"], ["02139", "10001"], ""),
        (["1" * 20, "2" * 20], ["1" * 20, "2" * 20], ""),
        (["$5", "€6"], ["$5", "€6"], "mixes $ and €"),
        (["1.234", "2.500"], [1234, 2500], "'1.234' are read with a thousands mark"),
        (["1.234", "2.5"], [1.234, 2.5], ""),
        (["$ 1.50", "$  -  ", "$ (2.00)"], [1.5, 0, -2], ""),
        (["1.2万", "3亿元", "45"], [12_000, 3e8, 45], ""),
        (['="02139"', '="10001"'], ["02139", "10001"], ""),
        (["12/2023", "01/2024"], [T("2023-12-01"), T("2024-01-01")], ""),
        (["2023年12月", "2024年1月"], [T("2023-12-01"), T("2024-01-01")], ""),
        (["Jan-24", "Feb-24"], [T("2024-01-01"), T("2024-02-01")], ""),
        (["Jan-24", "Jan-25"], ["Jan-24", "Jan-25"], "or a day with no year"),
        (["13/01/2024", "01/14/2024", "15/01/2024"] * 2, None, "stays text"),
        (["TRUE", "false"], [True, False], ""),
        (["2024-02-28", "2024-02-30"], ["2024-02-28", "2024-02-30"], "'2024-02-30'"),
    ],
)
def test_cells(read, cells, values, note):
    found, notes = read("id;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
    assert found["x"] == (values or cells)
    assert note in notes if note else not notes


def test_a_late_fraction_is_not_rounded(read):
    assert read("x\n" + "1\n" * 60_000 + "2.6\n")[0]["x"][-1] == 2.6


def test_na_is_missing_where_the_file_uses_it_for_numbers(read):
    values, notes = read("region,tail,x\nNA,N1,NA\nEMEA,NA,2\n")
    assert values == {"region": ["NA", "EMEA"], "tail": ["N1", None], "x": [None, 2]}
    assert "NA in region" in notes


def test_versions_are_not_numbers(read):
    assert read("app_version\n1.1\n1.10\n")[0] == {"app_version": ["1.1", "1.10"]}


def test_chinese_in_gbk(read):
    assert read("地区,销售额\n华东,5\n".encode("gbk"))[0] == {"地区": ["华东"], "销售额": [5]}


def test_years_as_headers_and_no_header(read):
    assert read("region,2023\nWest,5\n")[0] == {"region": ["West"], "2023": [5]}
    values, notes = read(ROWS)
    assert list(values.values()) == list(EXPECTED.values())
    assert "column_1" in notes


def test_a_total_that_may_be_data_is_kept_and_reported(read):
    values, notes = read(CLEAN + "2024-02-03,Total,7\n")
    assert values["region"][-1] == "Total"
    assert "'Total' in region are kept" in notes


def test_short_rows_are_reported(read):
    values, notes = read(CLEAN.replace(",-20.25", ""))
    assert values["amount"] == [1234.5, None, 7.0]
    assert "line 3" in notes
    assert "line 5" in read(CLEAN + "2024-02-04")[1]
    assert "too few" not in read(CLEAN + "Exported by,Ann\n")[1]


def test_a_zip_of_one_file(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "sales.csv.zip", "w") as archive:
        archive.writestr("sales.csv", CLEAN)
    assert read(None, "sales.csv.zip")[0] == EXPECTED


def test_what_pandas_writes(read):
    frame = pd.DataFrame({"note": ['a "b",\nc', "d"], "n": [1, 2]})
    assert read(frame.to_csv())[0] == {"column_1": [0, 1], **frame.to_dict("list")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        (HEADER, "no rows below its header"),
        (CLEAN.replace("West", "West, East"), "Line 4 of sales.csv has 4 cells"),
        (CLEAN.replace("-20.25", '"-20.25'), "quote on line 3"),
        ("day,n\n01/02/2024,1\n", "'01/02/2024' could be day first or month first"),
        ("day,n\n2024-01-05,1\n01/02/2024,1\n", "'01/02/2024' could be day first or month"),
        (CLEAN + "\nregion,head,target\nWest,Ann,5\n", "a second table, from line 6"),
        ('[{"a": 1}]', "JSON"),
        (bytes(range(256)), "not a text file"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be read"),
    ],
)
def test_files_that_cannot_be_read_say_why(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_a_large_file_with_untidy_places(read, monkeypatch):
    monkeypatch.setattr("agentgraph_lab.sources.files.csv_file._BLOCK_BYTES", 40)
    rows = '1,"a\nb",2.5\n' * 30
    values, notes = read(f"n,text,x\n{rows}2,c\n{rows}Source: the ledger\n")
    assert values["text"] == ["a\nb"] * 30 + ["c"] + ["a\nb"] * 30
    assert "line 62" in notes


@pytest.mark.parametrize("late", ["007", "0x1F", "1" * 19])
def test_a_late_code_keeps_the_column_as_text(read, late):
    assert read("x\n" + "1\n" * 300 + f"{late}\n")[0]["x"][-1] == late


def test_a_name_with_total_in_it_is_data(read):
    values, notes = read("item,n\nSoap,1\nGel,2\nTotal Care,5\n")
    assert (values["n"], notes) == ([1, 2, 5], "")


def test_a_company_called_total_is_kept(read):
    values, notes = read("name,n\nShell,10\nBP,20\nTotal,15\nEni,7\n")
    assert values["n"] == [10, 20, 15, 7]
    assert "'Total' in name are kept" in notes


@pytest.mark.parametrize("last", ["All Saints,9", "Average,9"])
def test_a_label_that_sums_up_nothing_is_data(read, last):
    values, notes = read(f"name,n\nGood,1\nPoor,5\n{last}\n")
    assert (values["n"], notes) == ([1, 5, 9], "")


def test_each_days_total_is_left_out_wherever_it_stands(read):
    days = [f"2024-01-0{n},Total,{n + 5}\n2024-01-0{n},A,{n}\n2024-01-0{n},B,5\n" for n in (1, 2)]
    assert read(HEADER + "".join(days))[0]["amount"] == [1, 5, 2, 5]


def test_details_above_a_narrow_table(read):
    values, _ = read("Report:,Sales\nFrom:,2024-01-01\nTo:,2024-02-01\n\nshop,n\nA,4\nB,7\n")
    assert values == {"shop": ["A", "B"], "n": [4, 7]}


def test_an_option_that_the_values_contradict_is_reported(read, tmp_path):
    (tmp_path / "sales.csv").write_text("day,n\n13/02/2024,1\n")
    values, notes = read(None, "sales.csv?date_order=mdy")
    assert values["day"] == [T("2024-02-13")]
    assert "do not fit month first" in notes


@pytest.mark.parametrize("language", ["de", "fr", "es", "pt", "nl", "pl", "ru", "tr", "ko"])
def test_month_names_in_other_languages(read, language):
    dates = pytest.importorskip("babel.dates")
    days = list(pd.date_range("2024-01-13", periods=12, freq="30D"))
    forms = ("long", "medium")
    rows = [";".join(dates.format_date(day, form, language) for form in forms) for day in days]
    assert read("\n".join(["a;b", *rows]))[0] == {"a": days, "b": days}


def test_an_unknown_month_name_is_not_guessed(read):
    values, notes = read("day,n\n3. marraskuuta 2024,1\n4. marraskuuta 2024,2\n")
    assert values["day"][0] == "3. marraskuuta 2024"
    assert "does not read like" in notes


@pytest.mark.parametrize(
    "text", ["full name\nAnn Lee\nBo Ek\n", "Date of order\n3 Jan 2024\n4 Jan 2024\n"]
)
def test_one_column_is_not_split_at_its_spaces(read, text):
    assert list(read(text)[0]) == [text.split("\n")[0]]


def test_spaces_that_do_not_show_the_columns_are_reported(read):
    assert "read as one column" in read("day city n\n2024-01-05 New York 3\n2024-01-06 Rome 4\n")[1]
    with pytest.raises(DataError, match=r"Line 302 .* lacks a value"):
        read("a b c\n" + "x 1 2\n" * 300 + "x   2\n")
