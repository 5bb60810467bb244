"""One file, by the reader for its kind."""

from pathlib import Path
from typing import Literal

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources import arrow_data
from agentgraph_lab.sources.files import excel_file
from agentgraph_lab.sources.files.csv_file import read_csv
from agentgraph_lab.sources.files.duckdb_file import load_database
from agentgraph_lab.sources.files.json_file import read_json
from agentgraph_lab.sources.files.parquet_file import Footer, parquet_view, read_parquet
from agentgraph_lab.sources.files.parts import Part
from agentgraph_lab.sources.files.paths import WHAT_WORKS, header_of, suffix_of
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.tables import Bundle, Entry

Kind = Literal["csv", "json", "parquet", "arrow", "workbook", "duckdb", "sqlite"]

GROWTH = 4
SUFFIXES: dict[str, Kind] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys(arrow_data.SUFFIXES, "arrow"),
    **dict.fromkeys(excel_file.SUFFIXES, "workbook"),
}
_HEADERS: dict[bytes, Kind] = {
    b"SQLite format 3\0": "sqlite",
    b"PAR1": "parquet",
    b"ARROW1": "arrow",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb")
_PANDAS_READERS = {
    **dict.fromkeys((".html", ".htm"), "read_html"),
    **dict.fromkeys((".pkl", ".pickle"), "read_pickle"),
    ".xml": "read_xml",
    ".orc": "read_orc",
    ".dta": "read_stata",
    ".sav": "read_spss",
    ".sas7bdat": "read_sas",
}


def kind_of(path: Path) -> Kind:
    header, suffix = header_of(path), suffix_of(path)
    if not header:
        raise DataError(f"{path.name} is empty. Pass a file that holds data.")
    if kind := next((kind for start, kind in _HEADERS.items() if header.startswith(start)), None):
        return kind
    if header[8:12] == b"DUCK" and b"\0" in header[12:]:
        return "duckdb"
    if suffix in _DATABASES:
        raise DataError(f"{path.name} is not a SQLite or DuckDB database. Pass {WHAT_WORKS}.")
    if reader := _PANDAS_READERS.get(suffix):
        raise DataError(
            f"{suffix} files are not supported. "
            f"Load {path.name} with pd.{reader}, and pass the DataFrame."
        )
    # Many programs export text under this suffix, so that Excel opens it.
    if suffix == ".xls" and not header.startswith(b"PK"):
        return "csv"
    return SUFFIXES.get(suffix, "csv")


def load_file(path: Path, options: ReadOptions) -> Bundle:
    kind = kind_of(path)
    if kind == "duckdb":
        return load_database(path, options)
    if kind == "workbook":
        return excel_file.load_workbook(path, options)
    piece = read_piece(path, kind, options, Allowance(path.name, GROWTH))
    if is_empty(piece):
        lacks = {"csv": "rows below its header", "json": "records"}.get(kind, "rows")
        raise DataError(f"{path.name} has no {lacks}. Pass a file that holds data.")
    if isinstance(piece, Footer):
        return Bundle({"": Entry(parquet_view({path.name: piece}, {}, options), path.name)})
    return Bundle({"": Entry(piece.table(options), path.name)})


def read_piece(path: Path, kind: Kind, options: ReadOptions, allowance: Allowance) -> Part | Footer:
    """The rows of a file that holds one table."""
    if kind == "parquet":
        return read_parquet(path, allowance)
    if kind == "arrow":
        return arrow_data.read_arrow(path, allowance)
    if kind in ("duckdb", "sqlite"):
        raise DataError(f"{path.name} is a database. Pass it by its own path.")
    return (read_json if kind == "json" else read_csv)(path, options, allowance)


def is_empty(piece: Part | Footer) -> bool:
    return not (piece.count if isinstance(piece, Footer) else len(piece.rows))
