"""Cypher as text: its names, its literals, and the `:params` line that binds its values."""

import json
import re
from collections.abc import Mapping
from typing import Any

from agentgraph_lab.errors import QueryError

CYPHER = "cypher"
NAME = r"(?:[^\W\d]\w*|(?:`[^`]*`)+)"

_HEADER = re.compile(r"\s*:params?\s*")
_QUOTED = re.compile(
    r"""(?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(?P<name>`[^`]*`)"""
    r"""|(?P<comment>//[^\r\n]*|/\*.*?\*/)|(?P<open>['"`]|/\*)""",
    re.DOTALL,
)
_OPENING = re.compile(
    r"(?:\s|//[^\n]*\n|/\*.*?\*/)*+(?::param|(?:optional\s+)?match\b|unwind\b|return\b"
    r"|(?:create|merge)\s*\(|call\s+(?:\w+\.)+\w+\s*\(|call\s*[{(]|with\b(?!.*\bselect\b).*\breturn\b)",
    re.IGNORECASE | re.DOTALL,
)
_CONSTANT = r"\d[\d.]*|' *'|\$\w+"
_KEYWORDS = frozenset(
    "all and any as asc by call case contains count create delete desc distinct else end "  # noqa: SIM905
    "ends exists false finish foreach in insert is limit load match merge none not null optional "
    "or order remove return set show single skip starts then true union unwind use when where "
    "with xor yield".split()
)


def is_cypher(text: str) -> bool:
    """As against SQL, by how it opens."""
    return bool(_OPENING.match(text))


def name(text: str) -> str:
    """A label, type or key. The server reads a Unicode escape even between backticks."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text) and text.lower() not in _KEYWORDS:
        return text
    if re.search(r"\\u", text):
        raise QueryError(f"The name {text!r} has a \\u escape, which Cypher cannot quote.")
    return "`" + text.replace("`", "``") + "`"


def unquoted(text: str) -> str:
    return text[1:-1].replace("``", "`") if text.startswith("`") else text


def with_params(body: str, params: Mapping[str, Any]) -> str:
    """The values stand above the query, as in Neo4j Browser, and are bound by the driver."""
    if not params:
        return body
    lines = [f"  {json.dumps(key)}: {_value(value)}" for key, value in params.items()]
    return ":params {\n" + ",\n".join(lines) + "\n}\n" + body


def _value(value: Any) -> str:
    if isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict):
        return "[\n" + ",\n".join(f"    {_value(item)}" for item in value) + "\n  ]"
    return json.dumps(value, ensure_ascii=False)


def split_params(text: str) -> tuple[str, dict[str, Any]]:
    """Blanks take the place of the values, so that an error's line is the one on the screen."""
    header = _HEADER.match(text)
    if header is None:
        return text, {}
    try:
        params, end = json.JSONDecoder().raw_decode(text, header.end())
    except (ValueError, RecursionError) as error:
        raise QueryError(f"The values after :params are not valid JSON: {error}.") from None
    if not isinstance(params, dict):
        raise QueryError('After :params comes one JSON object, such as {"name": "Ann"}.')
    end += text[end : end + 1] == ";"
    return re.sub(r"[^\n]", " ", text[:end]) + text[end:], params


def masked(body: str) -> str:
    """Of the same length, with blanks for comments and for what is inside strings."""

    def blank(found: re.Match[str]) -> str:
        if found["open"]:
            line = body.count("\n", 0, found.start()) + 1
            raise QueryError(f"Syntax error at line {line}: a quote or comment is not closed.")
        if found["text"]:
            return "'" + " " * (len(found[0]) - 2) + "'"
        return found["name"] or " " * len(found[0])

    return _QUOTED.sub(blank, body)


def constant_columns(text: str) -> set[str]:
    """The names, in lower case, that are given to a literal or a parameter."""
    plain = masked(split_params(text)[0])
    named = re.findall(
        rf"(?i)(?:\bRETURN|\bWITH|,)\s*(?:{_CONSTANT}|[-+*/()\s])++AS\s+({NAME})", plain
    )
    return {unquoted(alias).lower() for alias in named}


def filter_values(text: str) -> list[str]:
    """The literals that something is compared with, or limited to."""
    body = split_params(text)[0]
    tests = rf"(?i)(?:[=<>:]|\b(?:LIMIT|CONTAINS|STARTS WITH|ENDS WITH))\s*({_CONSTANT})"
    return [body[slice(*found.span(1))].strip("'\"") for found in re.finditer(tests, masked(body))]
