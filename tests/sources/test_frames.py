"""Frames as people have them. Each is also written to Parquet, which must read the same."""

import gc
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas import Timestamp as T

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import frames_source, open_source

TIMES = pd.to_datetime(["2024-03-31 23:30", "2024-04-01 01:00"])


@pytest.fixture(params=["frame", "parquet"])
def opened(request, tmp_path):
    def open_frame(frame):
        if request.param == "frame":
            return open_source(frame)
        frame.to_parquet(tmp_path / "data.parquet")
        return open_source(tmp_path / "data.parquet")

    return open_frame


def contents(source):
    frame = source.run("SELECT * FROM data").frame
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize(
    ("given", "kind", "values", "note"),
    [
        (TIMES, "timestamp", list(TIMES), None),
        (TIMES.as_unit("ns"), "timestamp", list(TIMES), None),
        (TIMES.tz_localize("Asia/Tokyo"), "timestamp", list(TIMES), "x are in Asia/Tokyo"),
        (TIMES.tz_localize("UTC"), "timestamp", list(TIMES), "x are in UTC"),
        (TIMES.tz_localize("-05:30"), "timestamp", list(TIMES), "-05:30"),
        (["2024-03-31T23:30:00Z", "2024-04-01T01:00:00Z"], "timestamp", list(TIMES), "in UTC."),
        (["2024-03-31 23:30:00+01:00", "2024-04-01 01:00+02"], "timestamp", list(TIMES), "local"),
        (["2024-03-01", None], "date", [T("2024-03-01"), None], None),
        (["13/03/2024", "01/04/2024"], "date", [T("2024-03-13"), T("2024-04-01")], None),
        ([date(2024, 3, 1), None], "date", [T("2024-03-01"), None], None),
        (pd.period_range("2024-03", periods=1, freq="M"), "timestamp", [T("2024-03-01")], None),
        (pd.to_timedelta(["90s", None]), "float", [90.0, None], "x are counted in seconds"),
        (pd.Categorical(["b", None, "a"]), "text", ["b", None, "a"], None),
        (pd.Categorical([3, 1]), "integer", [3, 1], None),
        (pd.Categorical(["17", "18"]), "text", ["17", "18"], None),
        (pd.array([1, None], "Int8"), "integer", [1, None], None),
        (pd.array([True, None], "boolean"), "boolean", [True, None], None),
        (np.array([0.5, np.nan], "float32"), "float", [0.5, None], None),
        (np.array([2**64 - 1], "uint64"), "text", [str(2**64 - 1)], None),
        ([Decimal("19.99"), None], "float", [19.99, None], None),
        ([1.0, np.inf, -np.inf], "float", [1.0, None, None], "Infinite values in x"),
        (["1.5", " 2 ", "n/a", ""], "float", [1.5, 2.0, None, None], None),
        (["$1,200.50", "($3.00)"], "float", [1200.5, -3.0], None),
        (["02139", "10001"], "text", ["02139", "10001"], None),
        (["NA", "EU"], "text", ["NA", "EU"], None),
        (["1", "2", "3", "soon"], "text", ["1", "2", "3", "soon"], "'soon'"),
        ([None, None], "text", [None, None], None),
    ],
)
def test_columns_get_plain_types(opened, given, kind, values, note):
    source = opened(pd.DataFrame({"x": given}))
    table = source.tables["data"]
    assert (table.columns, contents(source)) == ({"x": kind}, {"x": values})
    assert [note in found for found in table.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("given", "kind", "values"),
    [
        ([1, "2", 3.5, None], "float", [1.0, 2.0, 3.5, None]),
        ([1, "a", b"b"], "text", ["1", "a", "b'b'"]),
        (
            [date(2024, 3, 1), datetime(2024, 3, 2, 5)],
            "timestamp",
            [T(2024, 3, 1), T(2024, 3, 2, 5)],
        ),
        ([10**30, 1], "text", [str(10**30), "1"]),
        ([time(9, 30)], "text", ["09:30:00.000000"]),
        (pd.cut([1, 9], [0, 5, 10]), "text", ["(0, 5]", "(5, 10]"]),
        (pd.arrays.SparseArray([0, 2]), "integer", [0, 2]),
        (pd.arrays.ArrowExtensionArray(pa.array([np.nan, 1.0])), "float", [None, 1.0]),
        (
            [datetime(2024, 3, 1, 9, tzinfo=z) for z in (UTC, timezone(timedelta(hours=2)))],
            "timestamp",
            [T(2024, 3, 1, 9)] * 2,
        ),
    ],
)
def test_columns_that_only_a_frame_can_hold(given, kind, values):
    source = open_source(pd.DataFrame({"x": given}))
    assert (source.tables["data"].columns, contents(source)) == ({"x": kind}, {"x": values})


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (TIMES, {"time": list(TIMES)}),
        (TIMES.rename("at"), {"at": list(TIMES)}),
        (TIMES.to_period("M").rename("month"), {"month": [T("2024-03-01"), T("2024-04-01")]}),
        (pd.Index([7, 3]), {}),
        (pd.RangeIndex(2021, 2023, name="year"), {"year": [2021, 2022]}),
        (pd.Index(["a", "b"]), {"index": ["a", "b"]}),
        (
            pd.MultiIndex.from_arrays([TIMES, ["W", "E"]], names=["at", "region"]),
            {"at": list(TIMES), "region": ["W", "E"]},
        ),
    ],
)
def test_the_index_becomes_columns(opened, index, expected):
    assert contents(opened(pd.DataFrame({"n": [1, 2]}, index))) == {**expected, "n": [1, 2]}


def test_awkward_names(opened):
    names = ["Unit Price", "a.b", "order", "销售额", 'say "hi"', "Total", "total"]
    source = opened(pd.DataFrame([range(7)], columns=names))
    assert contents(source) == {name: [n] for n, name in enumerate([*names[:-1], "total_2"])}
    assert "total_2" in source.tables["data"].notes[0]


def test_names_that_are_not_strings():
    frame = pd.DataFrame([range(5)], columns=[2024, "a", "a", ("sum", "x"), "a_2"])
    assert list(open_source(frame).tables["data"].columns) == ["2024", "a", "a_3", "sum_x", "a_2"]


def test_the_frame_and_the_source_are_independent():
    numbers = np.array([1.0, 2.0])
    frame = pd.DataFrame({"n": numbers, "day": ["2024-01-01", "2024-01-02"]}, TIMES, copy=False)
    before = frame.copy()
    source = open_source(frame)
    pd.testing.assert_frame_equal(frame, before)
    numbers[0] = 50
    frame.iloc[1, 0] = 60
    assert contents(source)["n"] == [1.0, 2.0]


def sample():
    return pd.DataFrame(
        {"n": [1, 2, 3], "x": [0.5, None, 2], "t": ["ab", "c", None], "b": [True, False, True]}
    )


@pytest.mark.parametrize(
    "change",
    [{"n": [1, 2, 4]}, {"x": [None, 0.5, 2]}, {"t": ["a", "bc", None]}, {"b": [True] * 3}],
)
def test_the_fingerprint_follows_the_cells_and_the_identity_does_not(change):
    first, second = open_source(sample()), open_source(sample().assign(**change))
    assert first.fingerprint != second.fingerprint
    assert first.identity == second.identity


def test_the_fingerprint_ignores_how_the_frame_was_built():
    pieces = pd.concat([sample(), sample()[:1], sample()[1:]])[3:]
    assert open_source(pieces).fingerprint == open_source(sample()).fingerprint


def test_the_fingerprint_is_the_same_in_another_process():
    code = (
        "import pandas as pd; from agentgraph_lab.sources import open_source; "
        "print(open_source(pd.DataFrame({'t': ['a', None], 'o': [1, 'a']})).fingerprint)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    assert printed == open_source(pd.DataFrame({"t": ["a", None], "o": [1, "a"]})).fingerprint


def test_sources_over_the_same_data_share_one_copy():
    frame = pd.DataFrame({"n": np.arange(100_000)})
    sources = [open_source(frame)]
    gc.collect()
    before = pa.system_memory_pool().bytes_allocated()
    sources += [open_source(frame.copy()) for _ in range(20)]
    assert pa.system_memory_pool().bytes_allocated() - before < frame["n"].nbytes


def test_ambiguous_dates_are_not_guessed(opened):
    frame = pd.DataFrame({"day": ["01/02/2024", "03/04/2024"]})
    with pytest.raises(DataError, match=r"column day.*'0./0./2024'.*day first or month first"):
        opened(frame)
    settled = opened(frame.assign(shipped=["01/02/2024", "03/14/2024"]))
    assert contents(settled)["day"] == [T("2024-01-02"), T("2024-03-04")]
    [note] = opened(frame.assign(at=TIMES)).tables["data"].notes
    assert note.startswith("day stays text")


def test_sums_and_odd_results_are_plain(tmp_path):
    frame = (
        open_source(sample())
        .run(
            "SELECT SUM(n) AS n, 1.25 AS d, SUM(n)::HUGEINT << 70 AS big, INTERVAL 1 DAY AS span, "
            "MAP {'a': 1} AS map, TIMESTAMPTZ '2024-01-01 05:00+01' AS at FROM data"
        )
        .frame
    )
    assert frame.iloc[0].tolist() == [
        *(6, 1.25, 6.0 * 2**70, timedelta(days=1), "[('a', 1)]", T("2024-01-01 04:00"))
    ]
    frame.to_parquet(tmp_path / "result.parquet")


def test_step_results_are_queried_as_they_are():
    codes = pd.DataFrame({"code": ["17", "18"]})
    source = frames_source({"codes": codes, "none": codes[:0], "blank": pd.DataFrame()})
    sql = "SELECT code FROM codes UNION ALL FROM none UNION ALL FROM blank"
    assert source.run(sql).frame["code"].tolist() == ["17", "18"]
