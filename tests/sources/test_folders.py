from pathlib import Path

import pandas as pd
import pytest
from pandas import Timestamp as T
from read_back import read

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import open_source

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def write(files):
    for name, content in files.items():
        path = Path("d", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            pd.DataFrame(content).to_parquet(path)


@pytest.mark.parametrize("place", ["d", "d/sales_*.csv", "d/**/*.csv"])
def test_like_files_are_one_table_and_settle_each_other(place):
    write({"sales_2024_01.csv": "day,n\n13/01/2024,1\n", "README.md": "Words", ".x.csv": "a\n1"})
    write({"sales_2024_02.csv": "n,day\n2.5,01/02/2024\n"})
    values, notes = read(place)
    days = [T("2024-01-13"), T("2024-02-01")]
    assert values == {"day": days, "n": [1, 2.5], "file": ["2024-01", "2024-02"]}
    assert "read as one table" in notes


def test_partitions_and_part_files():
    part = "part-00000-3f2a9c1e-0b1d-4c55-9a77-1234567890ab-c000.snappy.parquet"
    write({f"month=01/shop=A%2FB/{part}": {"n": [1]}, "_SUCCESS": ""})
    write({f"month=02/shop=__HIVE_DEFAULT_PARTITION__/{part}": {"n": [2.5], "new": ["x"]}})
    values, notes = read("d")
    assert values == {"n": [1, 2.5], "new": [None, "x"], "month": [1, 2], "shop": ["A/B", None]}
    assert "new is not in" in notes
    assert open_source("d").tables["d"].about_rows == 2


def test_unlike_files_are_several_tables():
    write({"orders/1.parquet": {"id": [1], "n": [5]}, "orders/2.parquet": {"id": [2], "n": [6]}})
    write({"brands.csv": "id,name\n1,a\n", "shops.csv": "id,name\n1,b\n"})
    source = open_source({"shops": pd.DataFrame({"a": [1]}), "lake": "d"})
    assert sorted(source.tables) == ["brands", "lake_shops", "orders", "shops"]
    assert source.run("SELECT sum(n) FROM orders JOIN brands USING (id)").frame.iat[0, 0] == 5


def test_the_set_of_files_is_in_the_fingerprint():
    write({"north.parquet": {"n": [1]}, "south.parquet": {"n": [2]}})
    source = open_source("d/*.parquet")
    before = source.fingerprint
    write({"west.parquet": {"n": [4]}})
    assert source.run("SELECT n FROM d WHERE file = 'west'").frame.iat[0, 0] == 4
    assert source.fingerprint != before
    Path("d/west.parquet").unlink()
    assert source.fingerprint == before


def test_a_copy_is_pointed_out():
    write({"sales.csv": "a,n\nx,1\n", "sales (1).csv": "a,n\nx,1\n"})
    assert "hold the same rows" in read("d")[1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.md": "a"}, "holds no CSV"),
        ({"a.csv": "p,q,r,s\nx,1,2,3", "b.csv": "p,q,r,s,t\nx,1,2,3,4"}, "one table or two"),
        ({"a.csv": "n\n1", "a.parquet": {"n": [1]}}, "may hold the same rows"),
        ({"_delta_log/0.json": "{}", "a.parquet": {"n": [1]}}, "Delta table"),
    ],
)
def test_what_cannot_be_told_apart_says_why(files, message):
    write(files)
    with pytest.raises(DataError, match=message):
        open_source("d")
