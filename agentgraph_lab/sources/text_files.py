"""From a file, compressed or not, to its text."""

import codecs
import gzip
import re
import zipfile
import zlib
from pathlib import Path

from agentgraph_lab.errors import DataError

# The longer marks come first, as UTF-32's begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_HEAD_BYTES = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def read_text(path: Path) -> tuple[str, list[str]]:
    """The text with plain line ends, and a note if its encoding had to be guessed."""
    data = _unpacked(path)
    encoding, is_guess = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"Line {line} of {path.name} is not {encoding.upper()} text like the rest. "
            "Save the file as UTF-8."
        ) from None
    text = text.lstrip("\ufeff").rstrip("\0\x1a")
    head = text[:_HEAD_BYTES]
    if len(_CONTROL.findall(head)) > 2 + len(head) / 100:
        raise DataError(f"{path.name} is not a text file. Pass a CSV, Parquet or SQLite file.")
    text = text.replace("\0", "")
    if "\r" in text:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
    note = f"{path.name} is not UTF-8 and is read as {encoding}; if letters look wrong, resave it."
    return text, [note] if is_guess else []


def _unpacked(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            return gzip.decompress(data)
        return _only_member(path) if data.startswith(b"PK\x03\x04") else data
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise DataError(f"{path.name} cannot be read: {error}. Check that it is whole.") from None


def _only_member(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not re.search(r"/$|__MACOSX|(^|/)\.", n)]
        if "[Content_Types].xml" in names:
            raise DataError(f"{path.name} is a workbook. Load it with pd.read_excel and pass that.")
        if len(names) != 1:
            raise DataError(f"{path.name} holds {len(names)} files. Unpack it and pass one.")
        return archive.read(names[0])


def _encoding(data: bytes) -> tuple[str, bool]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding, False
    head = data[:_HEAD_BYTES]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 6 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le", False
    if data.isascii() or _decodes(data, "utf-8"):
        return "utf-8", False
    lenient = data.decode(errors="replace")
    foreign = len(lenient) - len(lenient.encode("ascii", "ignore"))
    if 2 * lenient.count("\ufffd") < foreign and not _is_chinese(data):
        return "utf-8", False
    if _is_chinese(data):
        return "gb18030", True
    return "cp1252" if _decodes(data, "cp1252") else "latin-1", True


def _is_chinese(data: bytes) -> bool:
    """Common Chinese letters are pairs of high bytes, while accented ones mostly stand alone."""
    runs = re.findall(rb"[\x80-\xff]+", data[: 2**20])
    paired = sum(len(run) % 2 == 0 for run in runs)
    return paired > 0.8 * len(runs) and _decodes(data, "gb18030")


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True
