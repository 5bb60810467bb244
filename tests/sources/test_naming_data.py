"""Data and its reading options, wherever data is named."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from read_back import read

import agentgraph_lab as agl
from agentgraph_lab.cli import main
from agentgraph_lab.errors import DataError
from agentgraph_lab.notebook import variables

QUESTION = "What was the total amount in February 2024?"
TEXT = "day,region,amount\n01/02/2024,East,1\n02/02/2024,West,2\n02/01/2024,East,4\n"


@pytest.fixture(autouse=True)
def sales(in_scratch_folder):
    Path("sales.csv").write_text(TEXT)


def total(inv):
    return inv.result.iat[0, -1]


def test_an_option_settles_dates_and_is_kept():
    with pytest.raises(DataError, match="date_order=dmy or date_order=mdy"):
        agl.investigate(QUESTION, "sales.csv")
    inv = agl.investigate(QUESTION, "sales.csv", params={"date_order": "dmy"})
    Path("next.csv").write_text(TEXT + "03/02/2024,East,10\n")
    again = [agl.resume(inv.id), inv.replay("next.csv"), inv.replay(params={"date_order": "mdy"})]
    assert [total(one) for one in (inv, *again)] == [3, 3, 13, 6]


def test_a_frame_takes_options_too():
    frame = pl.read_csv("sales.csv")
    inv = agl.investigate(QUESTION, frame, params={"date_order": "mdy"})
    assert total(agl.resume(inv.id, frame)) == 6


def test_the_command_and_a_workspace(capsys):
    assert main(["ask", QUESTION, "--data", "sal*.csv", "-p", "date_order=mdy", "--json"]) == 0
    assert total(agl.resume(json.loads(capsys.readouterr().out)["id"])) == 6
    data = {"sales": "sales.csv?date_order=dmy", "bosses": pl.DataFrame({"boss": ["Ann"]})}
    agl.setup("shop", data, download=False)
    assert "../sales.csv?date_order=dmy" in Path("shop/workspace.yaml").read_text()
    assert total(agl.investigate(QUESTION, workspace="shop")) == 3


def test_the_magic_finds_frames_and_patterns():
    namespace = {"sales": pl.scan_csv("sales.csv"), "other": pd.DataFrame({"x": [1]}), "n": 1}
    assert list(variables.matching_frames(QUESTION, namespace)) == ["sales"]
    Path("year=2024").mkdir()
    Path("year=2024/a.csv").write_text(TEXT)
    words = ["sales*.csv?date_order=dmy", "year=2024/*.csv", "mine=sales"]
    assert list(variables.named_data(words, namespace)) == ["sales", "year_2024", "mine"]


def test_an_encoding_is_guessed_aloud_and_can_be_set():
    Path("t.csv").write_bytes("city,n\nКазань и Уфа,1\n".encode("cp1251"))  # noqa: RUF001
    assert "encoding=NAME" in read("t.csv")[1]
    assert read("t.csv?encoding=cp1251") == ({"city": ["Казань и Уфа"], "n": [1]}, "")


def test_what_was_assumed_reaches_the_answer():
    rows = "2024-02-01,East,1.250\n2024-02-02,West,2.500\n,Total,3.750\n"
    Path("t.csv").write_text(f"day,region,amount\n{rows}")
    answer = agl.investigate(QUESTION, "t.csv").answer
    assert "are left out" in answer
    assert "decimal=comma" in answer
