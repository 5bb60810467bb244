"""From the text that names files to a place on disk."""

import glob
import os
import re
from difflib import get_close_matches
from pathlib import Path

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.names import plain_identifier
from agentgraph_lab.sources.read_options import split_path

WHAT_WORKS = (
    "a pandas, Polars or Arrow frame, a database's URL, or the path of a folder or of a "
    "CSV, Excel, JSON, Parquet, Arrow, DuckDB or SQLite file"
)
_COMPRESSED = (".gz", ".zip", ".zst", ".bz2")
_HEADER_BYTES = 16
_NEVER_LOCKED = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".arrow", ".feather")
_WILDCARD = re.compile(r"[*?\[]")


def existing(text: str) -> Path:
    """A file, a folder, or a pattern that matches some."""
    try:
        path = Path(text).expanduser().resolve()
        if text and (path.exists() or matches(path)):
            return path
    except (OSError, ValueError, RuntimeError):
        raise DataError(
            f"The text given as data is not a usable path. Pass {WHAT_WORKS}."
        ) from None
    if re.search(r"\w\w:/|:.*@|(password|pwd)\s*=", text, re.IGNORECASE):
        raise DataError(
            "This kind of URL or server is not supported. Download the file, or load the table "
            "with pandas and pass the DataFrame."
        )
    if option := re.search(r"\?(\w+)=", text):
        raise DataError(
            f"A path takes no option {option[1]}. There are date_order, decimal, encoding, sheet."
        )
    if "*" in text:
        raise DataError(f"No file matches {path}. Check the pattern.")
    near = get_close_matches(path.name, [file.name for file in path.parent.glob("*")], 1, 0.8)
    remedy = f"Did you mean {near[0]}?" if near else "Check the path."
    raise DataError(f"There is no file {path}. {remedy}")


def names_files(text: str) -> bool:
    """Whether a word such as year=2024/*.csv is a path, and not NAME=PATH."""
    try:
        existing(split_path(text)[0])
    except DataError:
        return False
    return True


def root_of(path: Path) -> Path:
    """The folder itself, or the one in which a pattern starts."""
    return next(p for p in (path, *path.parents) if p.is_dir() or p == p.parent)


def matches(pattern: Path) -> list[Path]:
    root = root_of(pattern)
    rest = str(pattern.relative_to(root))
    if not _WILDCARD.search(rest):
        return []
    return [root / found for found in glob.glob(rest, root_dir=root, recursive=True)]  # noqa: PTH207


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def suffix_of(path: Path) -> str:
    return uncompressed(path).suffix.lower()


def table_name(place: str | os.PathLike[str]) -> str:
    """`Sales 2024.csv` is `sales_2024`, `sales_*.csv` is `sales`, and `sales/*.csv` is too."""
    path = Path(os.path.abspath(split_path(os.fsdecode(place))[0]))  # noqa: PTH100 - keeps links
    for part in (path, *path.parents):
        stem = uncompressed(part).stem if part.name else ""
        if "*" not in part.name and "?" not in part.name:
            return plain_identifier(stem)
        stem = re.sub(r"\[.*?\]", "", stem)
        if re.search(r"[^\W\d_]", stem) and "=" not in stem and not stem.startswith("part"):
            return plain_identifier(stem)
    return "data"


def header_of(path: Path) -> bytes:
    try:
        # Closing any handle to a file drops the locks that this process holds on it, which a
        # database that is open in the notebook relies on. So its own handle is borrowed.
        if suffix_of(path) not in _NEVER_LOCKED and (handle := _open_handle(path)) is not None:
            return os.pread(handle, _HEADER_BYTES, 0)
        with path.open("rb") as file:
            return file.read(_HEADER_BYTES)
    except OSError as error:
        raise DataError(f"{path} cannot be opened: {error.strerror}. Check its access.") from None


def _open_handle(path: Path) -> int | None:
    if os.name != "posix":
        return None
    import psutil

    files = psutil.Process().open_files()
    readable = (file for file in files if getattr(file, "mode", "r") not in ("w", "a"))
    return next((file.fd for file in readable if file.path == str(path)), None)
