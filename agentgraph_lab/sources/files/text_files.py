"""From a file, compressed or not, to its text."""

import codecs
import re
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.files.paths import WHAT_WORKS, header_of
from agentgraph_lab.sources.memory import Allowance
from agentgraph_lab.sources.notes import OnTable
from agentgraph_lab.sources.read_options import how_to_set

# The longer marks come first, as UTF-32's begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_HEAD_BYTES = 4096
_PIECE_BYTES = 2**23
_CODECS = {"gzip": rb"\x1f\x8b", "zstd": rb"\x28\xb5\x2f\xfd", "bz2": rb"BZh\d1AY&SY"}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def read_utf8(path: Path, told: str | None, allowance: Allowance) -> tuple[bytes, list[str]]:
    """The text as UTF-8 with plain line ends, and a note if its encoding had to be guessed."""
    data = _unpacked(path, allowance)
    # One option covers all files, and those that show their encoding need none.
    is_marked = data.startswith((codecs.BOM_UTF8, *(mark for mark, _ in _BYTE_ORDER_MARKS)))
    if told and not is_marked and (data.isascii() or not _is_utf8(data)):
        encoding, is_guess = told, False
    else:
        encoding, is_guess = _encoding(data)
    try:
        if encoding != "utf-8" or not _is_utf8(data):
            data = data.decode(encoding).encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DataError(
            f"Line {line} of {path.name} is not {encoding.upper()} text like the rest. "
            f"Save the file as UTF-8, or {how_to_set('encoding', 'NAME')}"
        ) from None
    while data.startswith(codecs.BOM_UTF8):
        data = data[3:]
    data = data.rstrip(b"\0\x1a")
    head = data[:_HEAD_BYTES]
    if len(_CONTROL.findall(head)) > 2 + len(head) / 100:
        raise DataError(f"{path.name} is not a text file. Pass {WHAT_WORKS}.")
    if b"\0" in data:
        data = data.replace(b"\0", b"")
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not is_guess:
        return data, []
    word = re.search(rb"[A-Za-z]{0,12}[\x80-\xff][A-Za-z\x80-\xff]{0,23}", _first_foreign(data))
    example = word[0].decode(errors="ignore") if word else ""
    note = (
        f"The text is not UTF-8 and is read as {encoding}, which gives {example!r}. "
        f"If that looks wrong, {how_to_set('encoding', 'NAME')}"
    )
    return data, [OnTable(note)]


def _first_foreign(data: bytes) -> bytes:
    found = re.search(rb"[\x80-\xff]", data)
    return data[max(found.start() - 12, 0) : found.start() + 24] if found else b""


def _is_utf8(data: bytes) -> bool:
    """Without the copy that decoding would make."""
    if data.isascii():
        return True
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(data)]).validate(
            full=True
        )
    except pa.ArrowInvalid:
        return False
    return True


def _unpacked(path: Path, allowance: Allowance) -> bytes:
    try:
        header = header_of(path)
        if header.startswith(b"PK\x03\x04"):
            return _only_member(path, allowance)
        codec = next((name for name, mark in _CODECS.items() if re.match(mark, header)), None)
        if codec is None:
            allowance.take(path.stat().st_size)
            return path.read_bytes()
        with pa.input_stream(str(path), codec) as stream:
            pieces = []
            while piece := stream.read(_PIECE_BYTES):
                allowance.take(len(piece))
                pieces.append(piece)
            return b"".join(pieces)
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise DataError(f"{path.name} cannot be read: {error}. Check that it is whole.") from None


def _only_member(path: Path, allowance: Allowance) -> bytes:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not re.search(r"/$|__MACOSX|(^|/)\.", n)]
        if "[Content_Types].xml" in names:
            raise DataError(f"{path.name} is an Office file. If it is a workbook, name it .xlsx.")
        if len(names) != 1:
            raise DataError(f"{path.name} holds {len(names)} files. Unpack it and pass the folder.")
        allowance.take(archive.getinfo(names[0]).file_size)
        return archive.read(names[0])


def _encoding(data: bytes) -> tuple[str, bool]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding, False
    head = data[:_HEAD_BYTES]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 6 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le", False
    if _is_utf8(data):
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
