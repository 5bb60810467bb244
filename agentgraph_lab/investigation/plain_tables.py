"""How plain DuckDB can read a run's tables, for code that works without this package."""

import keyword
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.base import ColumnType, Source, TableInfo
from agentgraph_lab.sources.files.readers import kind_of
from agentgraph_lab.sources.read_options import NO_OPTIONS, ReadOptions

SAMPLE_ROWS = 500
DAY = r"\d{4}-\d\d-\d\d"
MOMENT = DAY + r"([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
# For each type: DuckDB's name, what pandas calls such values, and text that a cast can read.
TYPES: dict[ColumnType, tuple[str, tuple[str, ...], str]] = {
    "integer": ("BIGINT", ("integer",), r"-?\d+(\.0*)?"),
    "float": ("DOUBLE", ("floating", "decimal"), r"-?\d*\.?\d+([eE][-+]?\d+)?"),
    "boolean": ("BOOLEAN", ("boolean",), r"(?i:true|false)"),
    "text": ("TEXT", ("string", "categorical"), r"(?s:.*)"),
    "date": ("DATE", ("date", "datetime64"), MOMENT),
    "timestamp": ("TIMESTAMP", ("datetime64",), MOMENT),
}

# A source keeps neither a frame's variable nor its columns as they were given.
_frames: WeakKeyDictionary[Source, dict[str, tuple[str, pd.DataFrame]]] = WeakKeyDictionary()


def open_data(data: Any, options: ReadOptions = NO_OPTIONS) -> Source:
    source = open_source(data, options)
    named = isinstance(data, Mapping)
    _frames[source] = {
        name: (variable, frame.head(SAMPLE_ROWS).copy())
        for name, frame in (data if named else dict.fromkeys(source.tables, data)).items()
        if isinstance(frame, pd.DataFrame)
        if (variable := _variable(frame, name if named else None))
    }
    return source


def _variable(frame: pd.DataFrame, table: str | None) -> str | None:
    """The notebook's name for the frame, or else the name that its table was given."""
    namespace = dict(vars(sys.modules["__main__"]))
    names = [name for name, value in namespace.items() if value is frame and name[0] != "_"]
    if names and table not in names:
        return names[0]
    return table if table and table.isidentifier() and not keyword.iskeyword(table) else None


def relations(source: Source) -> dict[str, str]:
    """By table, Python that reads it on the connection `db`. Tables it would misread are absent."""
    if source.dialect != "duckdb" or source.plain.read_options:
        return {}
    found = {}
    for name, table in source.tables.items():
        opened = None if table.notes else _opened(source, name)
        if opened and (casts := _casts(table, opened[1])) is not None:
            projection = f"* REPLACE ({', '.join(casts)})"
            found[name] = f"{opened[0]}.project({projection!r})" if casts else opened[0]
    return found


def _opened(source: Source, name: str) -> tuple[str, pd.DataFrame] | None:
    """The code that opens the table, and its first rows as that code sees them."""
    path = source.locations.get(name)
    if path is None:
        frame = _frames.get(source.plain, {}).get(name)
        return frame and (f"db.from_df({frame[0]})", frame[1])
    try:
        if not Path(path).is_file():
            return None
        if Path(path).suffix.lower() == ".csv":
            sample = pd.read_csv(
                path, dtype=str, nrows=SAMPLE_ROWS, keep_default_na=False, na_values=[""]
            )
            return f"db.read_csv({path!r}, header=True, all_varchar=True)", sample
        if kind_of(Path(path)) != "parquet":
            return None
        with pq.ParquetFile(path) as file:
            return f"db.read_parquet({path!r})", next(file.iter_batches(SAMPLE_ROWS)).to_pandas()
    except (DataError, OSError, ValueError, StopIteration, pa.ArrowException):
        return None


def _casts(table: TableInfo, sample: pd.DataFrame) -> list[str] | None:
    """What gives the columns the types that the run saw, or `None` if casts cannot."""
    if list(sample.columns) != list(table.columns):
        return None
    casts = []
    for name, kind in table.columns.items():
        values = sample[name].dropna()
        if isinstance(values.dtype, pd.DatetimeTZDtype):
            return None
        if kind not in TYPES or pd.api.types.infer_dtype(values) in TYPES[kind][1]:
            continue
        if not values.astype(str).str.fullmatch(TYPES[kind][2]).all():
            return None
        quoted = '"' + name.replace('"', '""') + '"'
        casts.append(f"CAST({quoted} AS {TYPES[kind][0]}) AS {quoted}")
    return casts
