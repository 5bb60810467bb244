"""Finds the numbers, dates and names in a piece of prose."""

import calendar
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import isclose, nan

from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.words import singular

_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9}
_SCALES |= {"billion": 1e9, "trillion": 1e12, "千": 1e3, "万": 1e4, "亿": 1e8}
_NUMBER = re.compile(
    r"(?<![A-Za-z_\d.])(?P<sign>(?<![\w%])[-−])?(?P<whole>\d+(?:,\d{3})*)(?:\.(?P<decimals>\d+))?"
    rf"(?:\s?(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?(?P<percent>%)?",
    re.I,
)
_COUNTING = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_SPELT: dict[str, float] = {word: n for n, word in enumerate(_COUNTING.split(), start=2)}
# Arithmetic or amounts in words, which no cell can vouch for.
_VAGUE = re.compile(
    r"\b(twice|doubled?|tripled?|halved|half|thirds?(?= of)|quarters?(?= of)|\w+fold|dozens?|"
    r"(?:thir|for|fif|six|seven|eigh|nine)ty|(?<!\d )(?:hundred|thousand|million|billion)s?)\b"
    r"|[两二三四五六七八九十]+[倍成百千万亿]|一半|翻[倍番]|百分之",
    re.I,
)
_MONTHS = {name: number for number, name in enumerate(calendar.month_name) if name}
_MONTH = "|".join(_MONTHS)
_DATE = re.compile(
    rf"\d{{4}}-\d\d(?:-\d\d)?|(?:\b\d\d? )?\b(?:{_MONTH})\b(?: \d\d?\b(?![.,]?\d|%))?"
    r"(?:,? \d{4}\b)?"
    r"|(?:\d{4}年)?\d\d?月(?:\d\d?日)?"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\bvs\.)\s+(?=[^a-z])|(?<=[。！？])|\n+")
_ABBREVIATION = re.compile(r"I|Q[1-4]|H[12]|[MYQW]o[MYQW]|[MYQ]TD|IDs?|SQL|KPIs?|UTC")
# Words that can open a sentence, and so have a capital without being a name.
_ORDINARY = english.FILLER | english.among(
    """ask check consider look use
    about above across after against all almost also although altogether among and another
    any apart around as at average based because before behind below besides between both but by
    change combined compared count data despite during each either even every excluding few fewer
    first following for from given growth half here high highest however if in including instead
    its just large largest last least less low lowest many mean meanwhile median more most much
    nearly neither next no none nor not note nothing number of on one only other others out over
    overall per rate relative result rows same second see several share since small smallest so
    some still such that the their then there these they third this those though throughout to
    together top total two three four five under unlike up values when where whereas while with
    within without yes yet"""
)


@dataclass(frozen=True)
class Amount:
    """`tolerance` is what its rounding hides. A `spelt` one is written in words."""

    start: int
    end: int
    size: float
    tolerance: float = 0
    negative: bool = False
    percent: bool = False
    spelt: bool = False

    def is_among(self, numbers: Collection[float]) -> bool:
        sizes = (self.size, self.size / 100) if self.percent else (self.size,)
        return any(isclose(size, number) for size in sizes for number in numbers)


def sentences(text: str) -> list[str]:
    plain = re.sub(r"\*\*|`|\s*\[s\d+\]|^\s*[-*] ", "", text, flags=re.M)
    return [part.strip() for part in _SENTENCE_END.split(plain) if re.search(r"\w", part)]


def amounts(text: str, spelt: bool = True) -> list[Amount]:
    """In order, and without the numbers of dates."""
    text = _DATE.sub(lambda found: " " * len(found[0]), text)
    found = [_amount(match) for match in _NUMBER.finditer(text)]
    if spelt:
        words = re.finditer(rf"\b({'|'.join(_SPELT)})\b", text, re.I)
        found += [Amount(*m.span(), _SPELT[m[0].lower()], spelt=True) for m in words]
        found += [Amount(*m.span(), nan, spelt=True) for m in _VAGUE.finditer(text)]
    return sorted(found, key=lambda amount: amount.start)


def _amount(match: re.Match[str]) -> Amount:
    decimals, scale = match["decimals"] or "", _SCALES.get((match["scale"] or "").lower(), 1)
    size = float(f"{match['whole'].replace(',', '')}.{decimals}") * scale
    exact = not (decimals or match["scale"] or match["percent"]) and size < 10
    tolerance = 0 if exact else 0.5 * scale / 10 ** len(decimals)
    return Amount(*match.span(), size, tolerance, bool(match["sign"]), bool(match["percent"]))


def numbers_in(text: str) -> set[float]:
    """Every way to read its digits, the parts of dates included."""
    digits = {float(run) for run in re.findall(r"\d+", text)}
    return digits | {amount.size for amount in amounts(text)}


def dates_are_known(text: str, known: str) -> bool:
    """Whether each date in the text, as far as it is spelt out, is a date in `known`."""
    held = [parts for _, parts in dates_in(known.title())]
    # A month or a year may have a column of its own.
    alone = {int(run) for run in re.findall(r"(?<![\w.-])\d{1,4}(?![\w.-])", known)}

    def is_known(parts: dict[str, int]) -> bool:
        pooled = {(unit, value) for other in held for unit, value in other.items()}
        return all((unit, value) in pooled or value in alone for unit, value in parts.items())

    return all(is_known(parts) for _, parts in dates_in(text))


def dates_in(text: str) -> list[tuple[int, dict[str, int]]]:
    """Each with its place, and as much of its year, month and day as is given."""
    return [(found.start(), _date_parts(found[0])) for found in _DATE.finditer(text)]


def _date_parts(text: str) -> dict[str, int]:
    numbers = [int(run) for run in re.findall(r"\d+", text)]
    parts = {"year": max(numbers)} if max(numbers, default=0) > 31 else {}
    small = [number for number in numbers if number <= 31]
    small[:0] = [number for name, number in _MONTHS.items() if name in text]
    return parts | dict(zip(("month", "day"), small, strict=False))


def phrases_in(text: str, phrases: Collection[str]) -> list[str]:
    """Those of the lower-case phrases that the text holds as whole words. Bare numbers aside."""
    folded = text.casefold()
    found = [p for p in phrases if p.strip() and p in folded and re.search(_whole(p), folded)]
    return [
        p for p in found if not _is_slight(p, text) and not any(p != o and p in o for o in found)
    ]


def _is_slight(phrase: str, text: str) -> bool:
    """A code such as A or IN is told from an everyday word by its capitals."""
    if len(phrase) > 3 or not phrase.isascii():
        return False
    return phrase.isdigit() or (
        not re.search(rf"(?<!^){_whole(phrase.upper())}", text) and phrase in _ORDINARY
    )


def without_phrases(text: str, phrases: Collection[str]) -> str:
    """Blanked, so that all else keeps its place."""
    for phrase in sorted(phrases, key=len, reverse=True):
        text = re.sub(_whole(phrase), lambda found: " " * len(found[0]), text, flags=re.I)
    return text


def places_of(phrase: str, text: str) -> list[int]:
    return [found.start() for found in re.finditer(_whole(phrase), text, re.I)]


def _whole(phrase: str) -> str:
    return rf"(?<![A-Za-z\d])(?<!\d[.,]){re.escape(phrase)}(?![A-Za-z\d]|[.,]\d)"


def is_ordinary(word: str, known: Collection[str]) -> bool:
    return word in _ORDINARY or singular(word) in known


def strange_names(text: str, known: Collection[str]) -> list[str]:
    """Words with a capital, and codes that mix letters with digits, that are not in `known`."""
    return [
        word
        for word, first in _name_like(_DATE.sub(" ", text))
        if not _is_known(word, first, known)
    ]


def _name_like(text: str) -> Iterator[tuple[str, bool]]:
    for found in re.finditer(r"(?<![\d.])\b[^\W\d_\u2e80-\uffff][^\W_\u2e80-\uffff]*", text):
        word = found[0]
        if word != word.lower() or any(character.isdigit() for character in word):
            yield word, not text[: found.start()].strip(" \"'“(")


def _is_known(word: str, opens: bool, known: Collection[str]) -> bool:
    lower = word.casefold()
    if singular(lower) in known or lower in known or _ABBREVIATION.fullmatch(word):
        return True
    return opens and word.istitle() and (lower in _ORDINARY or lower.endswith(("ly", "ing", "ed")))
