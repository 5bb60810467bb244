"""A question as a row of terms, each of which must be accounted for."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, cast

from sqlglot import exp

from agentgraph_lab.knowledge.reading.vocabulary import ARTICLES, STATES, is_known

Kind = Literal["sql", "quoted", "date", "number", "word", "symbol"]

_CALL = r"(?:sum|avg|count|median|min|max)\((?:[^()]|\([^()]*\))*\)"
_LETTER = r"[^\s\x00-/:-@\[-^`{-\x7f“”‘’–—…，？：（）。€£]"
_TOKEN = re.compile(
    rf"""(?P<sql>{_CALL}(?:\s*[-+*/]\s*{_CALL})*)
    |(?P<quoted>"[^"]+"|“[^”]+”|`[^`]+`
        |(?<!\w)['‘](?!\d\d\b(?!['’]))(?:''|[^'’]|(?<=\w)['’](?=\w))+['’](?!\w))
    |(?P<date>[0-9]{{4}}[-/][0-9]{{1,2}}(?:[-/][0-9]{{1,2}})?(?![0-9])
        |[0-9]{{1,2}}[/.][0-9]{{1,2}}[/.][0-9]{{4}}
        |T?[0-9]{{1,2}}:[0-9]{{2}}(?::[0-9]{{2}}(?:\.0+)?)?(?:Z|\+[0-9]{{2}}:[0-9]{{2}})?)
    |(?P<number>(?:(?<!\S)-)?[$€£]?(?:[0-9]{{1,3}}(?:,[0-9]{{3}})+|[0-9]{{1,18}})
        (?:\.[0-9]+)?(?:[km]|bn|[ ](?:thousand|million|billion))?(?!\w))
    |(?P<word>{_LETTER}+(?:['’]{_LETTER}+)*)
    |(?P<symbol><=|>=|!=|<>|==|\.\.|\S)""",
    re.VERBOSE | re.IGNORECASE,
)
_NOUN_ENDINGS = {
    "rsion": "rt",
    "olution": "olv",
    "mission": "mit",
    "tention": "tain",
    "duction": "duc",
    "dance": "d",
}
_SIZES = {"thousand": "k", "million": "m", "billion": "bn"}
NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[km]|bn)?"


@dataclass(eq=False)
class Term:
    """A word, or several that name one thing, with what it may stand for.

    `key` is the text as it is compared. `guessed` marks columns found by a synonym, a part of
    their name or a near spelling. `rows` marks a noun for the table's rows. `meaning` is a
    condition or an aggregate that it stands for, and `label` what to call that. A `named` term is
    no longer ordinary English.
    """

    text: str
    key: str
    kind: Kind
    spaced: bool = True
    columns: tuple[str, ...] = ()
    guessed: bool = False
    values: tuple[tuple[str, Any], ...] = ()
    rows: bool = False
    meaning: exp.Expression | None = None
    label: str = ""
    named: bool = False
    used: bool = False

    @property
    def unknown(self) -> bool:
        if self.used or self.named:
            return False
        return self.kind in ("quoted", "sql") or (self.kind == "word" and not is_known(self.key))

    @property
    def shown(self) -> str:
        """What patterns see. Keys are in lower case, so the capitals cannot be typed."""
        if self.used:
            return "USED"
        return "NAME" if self.named or self.unknown else self.key

    @property
    def spelling(self) -> str:
        """Like `shown`, but only a sure name or a value hides its key."""
        sure = self.named and (self.values or self.meaning or (self.columns and not self.guessed))
        return "NAME" if sure or self.kind in ("quoted", "sql") else self.key


@dataclass(frozen=True)
class Hit:
    """A pattern's match, and the terms under it."""

    match: re.Match[str]
    placed: Sequence[tuple[int, Term]]

    def __getitem__(self, group: int | str) -> str:
        return self.match[group] or ""

    def terms(self, group: int | str = 0) -> list[Term]:
        start, end = self.match.span(group)
        return [term for offset, term in self.placed if start <= offset < end]

    def take(self) -> None:
        use(*self.terms())


class Words(list[Term]):
    def scan(self, pattern: str, spelled: bool = False) -> Iterator[Hit]:
        """Matches of whole terms, which the pattern sees with one space between them."""
        placed, offset = [], 0
        seen = [term.spelling if spelled else term.shown for term in self]
        for term, key in zip(self, seen, strict=True):
            placed.append((offset, term))
            offset += len(key) + 1
        text = " ".join(seen)
        for match in re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", text):
            yield Hit(match, placed)

    def take(self, pattern: str) -> Hit | None:
        """Use up every match, and give the first."""
        hits = list(self.scan(pattern))
        for hit in hits:
            hit.take()
        return hits[0] if hits else None

    def free(self) -> list[Term]:
        return [term for term in self if not term.used]

    def has(self, keys: Collection[str]) -> bool:
        return any(term.key in keys and not term.named for term in self)

    def before(self, term: Term, skip: Collection[str] = ARTICLES) -> Term:
        earlier = reversed(self[: self.index(term)]) if term in self else ()
        return next((t for t in earlier if t.named or t.key not in skip), _edge())

    def after(self, term: Term, skip: Collection[str] = ()) -> Term:
        later = self[self.index(term) + 1 :] if term in self else ()
        return next((t for t in later if t.named or t.key not in skip), _edge())

    def between(self, first: Term, last: Term) -> list[Term]:
        return self[self.index(first) + 1 : self.index(last)]


def _edge() -> Term:
    return Term("", "", "symbol", used=True)


def use(*terms: Term) -> None:
    for term in terms:
        term.used = True


def put(words: Words, hit: Hit, *terms: Term) -> None:
    start = words.index(hit.terms()[0])
    words[start : start + len(hit.terms())] = terms


def either(keys: Collection[str]) -> str:
    return f"(?:{'|'.join(sorted(keys))})"


def split(text: str) -> Words:
    words = Words()
    text = text.replace("\0", " ").encode(errors="replace").decode()
    for match in _TOKEN.finditer(text):
        kind, typed = cast(Kind, match.lastgroup), match[0]
        if kind == "quoted":
            typed = typed[1:-1].replace("''", "'")
        elif kind == "word":
            typed = re.sub(r"['’][sS]$", "", typed)
        if kind in ("word", "quoted", "sql"):
            key = squash(typed)
        else:
            key = re.sub(r"(?<=.),|[$€£](?=.)|^t", "", typed.lower())
            key = re.sub(r" (\w+)$", lambda size: _SIZES.get(size[1], ""), key)
        if kind == "word" and not key:
            kind, key = "symbol", "?"
        key = {"–": "-", "—": "-", "’": "'", "&": "and"}.get(key, key)
        words.append(Term(typed, key, kind, spaced=text[: match.start()][-1:].isspace()))
    return words


def joined(terms: Sequence[Term]) -> Term:
    """One term for several, with their text as typed."""
    if len(terms) == 1:
        return terms[0]
    text = "".join(" " * term.spaced + term.text for term in terms).strip()
    return Term(text, squash(text), "word", spaced=terms[0].spaced)


@lru_cache(maxsize=16384)
def squash(text: str) -> str:
    """Letters and digits only, with no case or accents: "Unit Price" and unit_price agree."""
    return "".join(c for c in unicodedata.normalize("NFKD", text).casefold() if c.isalnum())


def amount(key: str) -> int | float:
    digits = key.rstrip("kmbn")
    value = float(digits) if "." in digits else int(digits)
    value *= {"": 1, "k": 1_000, "m": 1_000_000, "bn": 1_000_000_000}[key[len(digits) :]]
    return int(value) if value == int(value) else value


@lru_cache(maxsize=16384)
def singular(word: str) -> str:
    # Initials such as SKUs and CPUs only look like "status".
    if re.fullmatch(r"(?!plus|thus)[^aeiouy\W]{2,}us|menus", word):
        return word[:-1]
    if len(word) < 4 or word.endswith(("ss", "us", "is")):
        return word
    return re.sub(
        r"(?<=ss)es$|(?<=x)es$|(?<=[cs]h)es$|(?<=tus)es$|s$", "", re.sub("ies$", "y", word)
    )


def is_plural(word: str) -> bool:
    return singular(word) != word


def plural(word: str) -> str:
    if is_plural(word.lower()) or not word.isascii() or word.lower() in ("people", "staff"):
        return word
    return re.sub(r"(?<=[^aeiou])y$", "ie", word) + ("es" if word.endswith(("s", "x")) else "s")


def root(word: str) -> str:
    """The same for "cancelled", "canceled" and "cancellations"."""
    word = singular(word)
    for noun, verb in _NOUN_ENDINGS.items():
        word = re.sub(f"{noun}$", verb, word)
    word = re.sub(r"(?<=...)(ation|ated|ate|ion|ment|ure|ing|ed|ful|al|e)$", "", word)
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=...)[iy]$", "", word))


@lru_cache(maxsize=4096)
def is_state(word: str) -> bool:
    """Whether a word says what happened to a row, as "cancelled" and "refunds" do."""
    word = singular(word)
    return word in STATES or bool(
        re.search(r"...(?<!e)ed$|...(?<!popu)lation$|...[cr][st]ion$", word)
    )
