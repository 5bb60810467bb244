from datetime import date

import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from pandas import Timestamp as T
from read_back import read

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import open_source

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
COLUMNS = {"day": [date(2024, 3, 1), None], "shop": ["17", "18"], "price": ["$1.50", "$2"]}
FRAME = pl.DataFrame(COLUMNS, schema_overrides={"shop": pl.Categorical})
TABLE = pa.table(COLUMNS | {"shop": pa.array(COLUMNS["shop"]).dictionary_encode()})


def saved(write, name):
    write(name)
    return name


KINDS = {
    "Polars": lambda: FRAME,
    "lazy": FRAME.lazy,
    "table": lambda: TABLE,
    "batch": lambda: TABLE.to_batches()[0],
    "dataset": lambda: pyarrow.dataset.dataset(TABLE),
    "stream": TABLE.to_reader,
    "Arrow file": lambda: saved(FRAME.write_ipc, "t.arrow"),
    "Arrow stream file": lambda: saved(FRAME.write_ipc_stream, "t.arrows"),
    "Feather": lambda: saved(TABLE.to_pandas().to_feather, "t.feather"),
}


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_every_kind_reads_alike(make):
    assert read(make())[0] == COLUMNS | {"day": [T("2024-03-01"), None], "price": [1.5, 2]}


@pytest.mark.parametrize(
    ("data", "message"),
    [(FRAME[:0], "no rows"), (FRAME["day"], "as a table"), (FRAME.lazy().select("gone"), "gone")],
)
def test_what_is_no_table_says_why(data, message):
    with pytest.raises(DataError, match=message):
        open_source(data)


def test_too_much_is_refused(monkeypatch):
    monkeypatch.setenv("AGENTGRAPH_MEMORY_MEGABYTES", "8")
    large = pl.DataFrame({"n": range(600_000)})
    for data in (large.lazy(), saved(large.write_csv, "t.csv"), saved(large.write_ipc, "t.arrow")):
        with pytest.raises(DataError, match=r"too large to load.*Parquet"):
            open_source(data)
