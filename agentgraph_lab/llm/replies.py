"""From what a model wrote to the shape that was asked for."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec

from agentgraph_lab.llm.shapes import Reading, Repair, Shape

S = TypeVar("S", bound=Shape)
_THOUGHT_ENDS = re.compile(r"</think(?:ing)?>", re.I)
_THOUGHT_BEGINS = re.compile(r"\s*<think(?:ing)?>", re.I)
_FENCED_QUERY = re.compile(r"```(?:\w*sql\w*|duckdb)?\s*((?:select|with)\b.*?)```", re.I | re.S)
_BARE_QUERY = re.compile(r"\s*((?:select\b.*\bfrom|with\b.*\bas\s*\().*)", re.I | re.S)
_LISTS = {"assumptions", "choices", "inputs", "synonyms"}
_REASON = re.compile(r'"(?:reasoning|why|reason)"\s*:\s*"((?:[^"\\]|\\.)*)')


class Unreadable(ValueError):
    """Its text tells the model what to put right."""


@cache
def json_schema(shape: type[Shape]) -> dict[str, Any]:
    """With the object itself at the top, as endpoints demand."""
    definitions = msgspec.json.schema(shape)["$defs"]
    own = definitions.pop(shape.__name__)
    return own | {"$defs": definitions} if definitions else dict(own)


def read_reply(text: str, shape: type[S], cut_off: bool = False) -> S:
    """The last thing said counts: drafts come before it, in thoughts or in prose."""
    final = _THOUGHT_ENDS.split(text)[-1]
    if cut_off or _THOUGHT_BEGINS.match(final):
        raise Unreadable("It was cut off before its end. Be brief.")
    problem = "It held no whole JSON object."
    for candidate in reversed(list(_objects(final))):
        try:
            return msgspec.convert(_tidied(candidate), shape, strict=False)
        except msgspec.ValidationError as error:
            problem = f"{error}."
            if candidate.keys() & set(shape.__struct_fields__):
                raise Unreadable(problem) from None
    queries = _FENCED_QUERY.findall(final) or _BARE_QUERY.findall(final[:20_000])[:1]
    is_bare = bool(_BARE_QUERY.match(final[:20_000])) or "```" in final
    if queries and is_bare and shape in (Reading, Repair) and final.count("```") % 2 == 0:
        query = queries[-1].strip()
        return msgspec.convert(
            {"action": "steps", "steps": [{"sql": query}], "query": query}, shape
        )
    raise Unreadable(problem)


def reasoning_so_far(text: str) -> str:
    """What a reply that is still arriving says of its reasons."""
    if reasons := _REASON.findall(_THOUGHT_ENDS.split(text)[-1]):
        return " ".join(reasons).replace("\\n", " ").replace('\\"', '"')
    thought = _THOUGHT_BEGINS.match(text)
    return _THOUGHT_ENDS.split(text[thought.end() :])[0] if thought else ""


def _objects(text: str) -> Iterator[dict[str, Any]]:
    # Models put real line breaks in the strings that hold their queries.
    decoder, position = json.JSONDecoder(strict=False), 0
    while (position := text.find("{", position)) >= 0:
        found, start = None, position
        position += 1
        with suppress(ValueError, RecursionError):
            found, position = decoder.raw_decode(text, start)
        if found:
            yield found


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        given = {key: item for key, item in value.items() if item is not None}
        for key in _LISTS & given.keys():
            if isinstance(text := given[key], str):
                given[key] = [] if text.lower().strip(". ") in ("", "none", "n/a") else [text]
        return {key: _tidied(item) for key, item in given.items()}
    if isinstance(value, str):
        # Half a surrogate pair can be neither stored nor shown.
        return value.encode("utf-8", "replace").decode()
    return [_tidied(item) for item in value] if isinstance(value, list) else value
