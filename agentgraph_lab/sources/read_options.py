"""The few options that settle how ambiguous data is read."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import unquote

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.spellings import Convention

KEYS = ("date_order", "decimal", "encoding", "sheet")
_CHOICES: dict[str, dict[str, Convention]] = {
    "date_order": {"dmy": "day first", "mdy": "month first", "ymd": "year first"},
    "decimal": {"point": "decimal point", "comma": "decimal comma"},
}
_MARKS = {".": "point", ",": "comma"}
_KEY = rf"(?:{'|'.join(KEYS)})="


@dataclass(frozen=True)
class ReadOptions:
    """`sheet` is a name, or a pattern with `*`."""

    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @property
    def given(self) -> dict[str, str]:
        return {key: value for key, value in asdict(self).items() if value}

    @property
    def conventions(self) -> frozenset[Convention]:
        return frozenset(_CHOICES[k][v] for k, v in self.given.items() if k in _CHOICES)

    def updated(self, values: Mapping[str, Any]) -> "ReadOptions":
        checked = {k: None if v is None else _checked(k, str(v)) for k, v in values.items()}
        return ReadOptions(**(self.given | checked))


NO_OPTIONS = ReadOptions()


def split_params(params: Any) -> tuple[Any, dict[str, Any]]:
    """A question's own parameters, and those that say how to read the data."""
    if not isinstance(params, Mapping):
        return params, {}
    own = {key: value for key, value in params.items() if key not in KEYS}
    return own, {key: value for key, value in params.items() if key in KEYS}


def split_path(text: str) -> tuple[str, str]:
    """`a.csv?decimal=comma` gives the path and the ending, with its question mark."""
    found = re.search(rf"\?{_KEY}", text)
    return (text[: found.start()], text[found.start() :]) if found else (text, "")


def in_ending(ending: str) -> dict[str, str]:
    # A sheet may be called P&L.
    pairs = [pair.partition("=") for pair in re.split(r"&(?=\w+=)", ending[1:]) if pair]
    for key, _, _ in pairs:
        if key not in KEYS:
            raise DataError(f"A path takes no option {key}. There are {', '.join(KEYS)}.")
    return {key: unquote(value) for key, _, value in pairs}


def how_to_set(key: str, *values: str) -> str:
    """The end of a message, which holds in Python, the magic, the command and a workspace."""
    choices = " or ".join(f"{key}={value}" for value in values)
    return f"set {choices}, in `params`, with -p, or after a ? at the end of the path."


def spelled(convention: Convention | None) -> str:
    return next(
        v for known in _CHOICES.values() for v, meant in known.items() if meant == convention
    )


def _checked(key: str, value: str) -> str:
    if key in _CHOICES:
        value = _MARKS.get(value, value.strip().lower())
        if value not in _CHOICES[key]:
            raise DataError(f"{key} must be {' or '.join(_CHOICES[key])}, not {value!r}.")
    elif key == "encoding":
        try:
            "a".encode(value)
        except (LookupError, ValueError):
            raise DataError(
                f"There is no encoding {value!r}. Some are utf-8, cp1252, cp1251, gbk, shift_jis."
            ) from None
        return codecs.lookup(value).name
    return value
