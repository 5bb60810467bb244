"""Keeps the data's values out of text that goes to a model, and puts them back in its reply."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from agentgraph_lab.sources.neo4j.cypher_text import is_cypher

S = TypeVar("S", bound=msgspec.Struct)
_LITERAL = re.compile(r"(?<!\w)'((?:[^']|'')+)'(?!\w)")
_CYPHER = re.compile(r"(?i)\bMATCH\s*(\w+\s*=\s*\w*)?\(")
_CYPHER_LITERAL = re.compile(r'"((?:[^"\\]|\\.)+)"')
_LONG_NUMBER = re.compile(r"(?<![\w.])\d{4,}(?![\w›])")
_TOKEN = re.compile(r"‹v(\d+)›")
_SQL_FIELDS = ("sql", "cypher", "query", "metric", "expected", "where", "time")
SHORTEST_VALUE = 3
# The words of engines' error messages. None of them says anything about anybody's data.
_ERROR_WORDS = frozenset(
    """a add aggregate alias allowed ambiguous an and appear argument arguments at attribute be
    binder binding bindings by call can candidate candidates cannot cast casts catalog clause
    column columns compare contain conversion convert could date did does double error exist
    explicit expression for format found from function functions given group has have in index
    input integer invalid is key line matches mean memory might misuse must name named near need
    no not number object of operator or out overflow parser query range reference referenced
    seconds string such supported syntax table than the time timestamp to too type types use value
    values varchar where window with wrong you keyerror nameerror typeerror valueerror
    attributeerror indexerror syntaxerror modulenotfounderror defined""".split()  # noqa: SIM905
)


class Veil:
    """`values` are those to keep back. Each is replaced by a token that stands for it."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values = {value.casefold(): value for value in values}
        self._hidden: list[str] = []

    def hide(self, text: str, literals: bool = False) -> str:
        """With `literals`, also all quoted text and long numbers, which may well be values."""

        def quoted(found: re.Match[str]) -> str:
            value = found[1].replace("''", "'")
            is_known = value in self._hidden or value.casefold() in self._values
            hides = (literals or is_known) and not _TOKEN.fullmatch(value)
            return f"'{self.token(value)}'" if hides else found[0]

        text = _LITERAL.sub(quoted, text)
        if literals and _CYPHER.search(text):
            text = _CYPHER_LITERAL.sub(lambda found: f"'{self.token(found[1])}'", text)
        if literals:
            text = _LONG_NUMBER.sub(lambda found: self.token(found[0]), text)
        folded = text.casefold()
        present = [key for key in self._values if len(key) >= SHORTEST_VALUE and key in folded]
        present.sort(key=len, reverse=True)
        if not present:
            return text
        # Only Latin letters make a word of which a value could be an innocent part.
        any_value = rf"(?<![a-z0-9‹])(?:{'|'.join(map(re.escape, present))})(?![a-z0-9›])"
        return re.sub(
            any_value,
            lambda m: self.token(self._values.get(m[0].casefold(), m[0])),
            text,
            flags=re.I,
        )

    def token(self, value: str) -> str:
        if value not in self._hidden:
            self._hidden.append(value)
        return f"‹v{self._hidden.index(value)}›"

    def lifted(self, reply: S) -> S:
        """With each token replaced by its value."""
        return msgspec.convert(self._reveal(msgspec.to_builtins(reply)), type(reply))

    def _reveal(self, reply: Any, in_sql: bool = False) -> Any:
        if isinstance(reply, dict):
            return {key: self._reveal(item, key in _SQL_FIELDS) for key, item in reply.items()}
        if isinstance(reply, list | tuple):
            return [self._reveal(item, in_sql) for item in reply]
        if not isinstance(reply, str):
            return reply

        def value(found: re.Match[str]) -> str:
            text = self._hidden[int(found[1])] if int(found[1]) < len(self._hidden) else found[0]
            if in_sql and is_cypher(reply):
                return re.sub(r"""(['"\\])""", r"\\\1", text)
            return text.replace("'", "''") if in_sql else text

        return _TOKEN.sub(value, reply)


def bare_error(error: str, known: str) -> str:
    """An error can quote any cell in any way, so only words from `known` or from SQL are kept."""
    allowed = _ERROR_WORDS | set(re.findall(r"\w+", known.lower()))
    words = (word if word.lower() in allowed else "…" for word in re.findall(r"\w+", error))
    return re.sub(r"(… )+", "… ", " ".join(words))
