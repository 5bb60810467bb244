"""What the names of files and sheets say about their rows."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import unquote

import pyarrow as pa

from agentgraph_lab.sources.names import words
from agentgraph_lab.sources.read_options import ReadOptions
from agentgraph_lab.sources.text_columns import convert_text_columns

_MONTHS = (
    "jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|m(?:ä|ae)rz?|apr(?:il)?|ma[iy]|ju[nl][eiy]?|"
    "aug(?:ust)?|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?"
)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}"
_RUNNING = re.compile(
    rf"{_UUID}|(?<![^\W\d_])(?:{_MONTHS}|(?:q|h|w|kw|fy|c)(?=\d))(?![^\W\d_])|\d+|"
    r"[一二三四五六七八九十]*[年月日]",
    re.IGNORECASE,
)
# What a program calls the pieces that it writes.
_PIECES = frozenset("part data chunk shard sheet tabelle snappy zstd gz tid".split())  # noqa: SIM905
_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
_CALENDAR = ("year", "month", "day", "hour", "week", "quarter")


def series(name: str) -> str:
    """The name without what runs on from part to part: `Sales 2024-03` and `sales_apr` agree."""
    return "_".join(word for word in words(_RUNNING.sub(" ", name)) if word not in _PIECES)


def distinguishing(names: Sequence[str]) -> list[str] | None:
    """What differs between the names, or `None` if they only number the pieces of one table."""
    if len(set(names)) < 2 or all(map(_is_piece, names)):
        return None
    tokens = [re.findall(r"[^\W\d_]+|\d+|[\W_]+", name) for name in names]
    for end in (0, -1):
        while all(len(own) > 1 and own[end] == tokens[0][end] for own in tokens):
            token, after = tokens[0][end], tokens[0][1]
            if token.isdecimal() or _RUNNING.fullmatch(token) or (not end and _glued(token, after)):
                break
            for own in tokens:
                own.pop(end)
    rests = ["".join(own) for own in tokens]
    dated = [re.fullmatch(r"((?:19|20)\d\d)[-_./]?(\d\d)(?:[-_./]?(\d\d))?", r) for r in rests]
    if all(found and 1 <= int(found[2]) <= 12 for found in dated):
        return ["-".join(filter(None, found.groups())) for found in dated if found]
    return rests


def name_column(names: Sequence[str], title: str) -> dict[str, pa.Array]:
    found = distinguishing(names)
    return {} if found is None else {title: _typed(title, found, is_label=True)}


def path_columns(paths: Sequence[PurePath]) -> dict[str, pa.Array]:
    """For paths without suffixes: a column for each `key=value` folder, and one for the rest."""
    pairs = [dict(p.split("=", 1) for p in path.parent.parts if "=" in p) for path in paths]
    columns = {}
    for key in dict.fromkeys(key for own in pairs for key in own if key):
        texts = [own.get(key, "") for own in pairs]
        if key.lower() in _CALENDAR:
            texts = [str(int(text)) if text.isdecimal() else text for text in texts]
        columns[key] = _typed(key, [None if t in _NO_VALUE else unquote(t) for t in texts], False)
    rests = [[p for p in path.parent.parts if "=" not in p] for path in paths]
    if not all(_is_piece(path.name) for path in paths):
        rests = [[*rest, path.name] for rest, path in zip(rests, paths, strict=True)]
    return name_column(["/".join(rest) for rest in rests], "file") | columns


def _glued(token: str, after: str) -> bool:
    """As the Q of Q1."""
    return token.isalpha() and len(token) <= 2 and after.isdecimal()


def _is_piece(name: str) -> bool:
    if re.search(_UUID, name) or re.fullmatch(r"0{4,}\d*_\d+", name):
        return not series(name)
    is_dated = re.search(rf"(?<!\d)(?:19|20)\d\d|{_MONTHS}|q\d", name, re.IGNORECASE)
    return not series(name) and not is_dated and not _PIECES.isdisjoint(words(name))


def _typed(name: str, texts: Sequence[str | None], is_label: bool) -> pa.Array:
    table = pa.table({"v": pa.array(texts, pa.string())})
    labels = ["v"] if is_label or words(name)[-1:] == ["version"] else []
    typed, _ = convert_text_columns(table, ReadOptions(), labels, has_time=True)
    return typed["v"].combine_chunks()
