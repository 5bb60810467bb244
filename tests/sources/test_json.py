import gzip
import json

import pandas as pd
import pytest

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import open_source

RECORDS = [
    {"At": "2024-01-02 03:04:05.678", "ProcessGuid": "{a}", "Port": 80, "who": {"name": "Ann"}},
    {"At": "2024-01-03 00:00:00.000", "ProcessGUID": "{b}", "Port": "443", "tags": ["x", 1]},
    {"Port": None, "odd": 1, "big": 2**70},
    {"odd": "one", "ProcessGuid": ""},
]
LINES = "\n".join(map(json.dumps, RECORDS))


def read(tmp_path, content, name="events.jsonl"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return open_source(tmp_path / name).run("SELECT * FROM events").frame


def test_ragged_keys_case_twins_and_mixed_types(tmp_path):
    frame = read(tmp_path, LINES)
    assert list(frame) == ["At", "ProcessGuid", "Port", "who_name", "tags", "odd", "big"]
    assert frame["At"][0] == pd.Timestamp("2024-01-02 03:04:05.678")
    assert frame["ProcessGuid"].dropna().tolist() == ["{a}", "{b}"]
    assert frame["Port"].dropna().tolist() == [80, 443]
    assert frame["odd"].dropna().tolist() == ["1", "one"]
    assert (frame["tags"][1], frame["big"][2]) == ('["x", 1]', str(2**70))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("events.ndjson.gz", gzip.compress(LINES.encode(), mtime=0)),
        ("events.json", json.dumps(RECORDS, indent=2)),
        ("events.json", json.dumps({"count": 4, "events": RECORDS})),
        ("events.json", json.dumps({"ok": True, "data": {"events": RECORDS}})),
        ("events.jsonl", LINES.replace('"Ann"', '" Ann "')),
        ("events.json", LINES.replace("\n", "\r\n\r\n").encode("utf-16")),
    ],
    ids=["gzip", "list", "wrapped", "wrapped twice", "spaces", "windows"],
)
def test_other_forms_read_alike(tmp_path, name, content):
    assert read(tmp_path, content, name).equals(read(tmp_path, LINES))


def test_an_object_of_columns(tmp_path):
    columns = {"shop": ["A", "B"], "n": [4, 7]}
    for content in (json.dumps(columns), pd.DataFrame(columns).to_json()):
        assert read(tmp_path, content, "events.json").to_dict("list") == columns


def test_twins_in_one_record_stay_apart(tmp_path):
    assert read(tmp_path, '{"id": 1, "ID": 2}').to_dict("records") == [{"id": 1, "ID_2": 2}]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (LINES[:-5], "Line 4 of events.jsonl is not valid JSON"),
        (LINES + "\n7", "Line 5 of events.jsonl holds 7"),
        ("[]", "has no records"),
        ('{"a": {"x": 1}, "b": {"x": 2}}', "not a list of records"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["cut", "number", "empty", "columns", "deep"],
)
def test_faults_are_named(tmp_path, content, told):
    with pytest.raises(DataError, match=told):
        read(tmp_path, content)
