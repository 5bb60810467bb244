"""Cuts a what-if question into the outcome that it asks about and the changes that it supposes."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.words import amount, either

_IF = r"\b(?:if|suppos(?:e|ing)(?: that)?|assum(?:e|ing)(?: that)?|imagine|simulate)\b"
_EFFECT = r"\b(?:impact|effect)(?: on (?P<early>.+?))? of (?P<change>.+?)(?: on (?P<late>.+))?$"
_WOULD = r"^\W*(?:how|what) (?:would|will|does) (?P<change>.+?) (?:affect|impact|do to|mean for) "
_WITH = r"\bwith (?=(?:an? )?\d[\d.]* ?(?:%|percent))"
_ASKS = r"[,;:.]\s*(?:then )?(?=what|how|would)"
_ASKS += r"|\s(?:then )?(?=(?:what|how) (?:would|happens|much|will))"
_UP = english.RISES | english.among(
    "raise raises raising higher more lift lifted hike add added plus"
)
_DOWN = english.FALLS - {"lose", "losing"} | english.among(
    "cut cuts cutting lower lowered lowering less fewer reducing reduces cheaper minus"
)
_MULTIPLES = {r"doubl(?:e[ds]?|ing)": 1.0, r"tripl(?:e[ds]?|ing)": 2.0}
_FRACTIONS = {r"halv(?:e[ds]?|ing)|(?:by|in) (?:a )?half": 1 / 2, "by a third": 1 / 3}
_FRACTIONS |= {"by a quarter": 1 / 4}
_LOSS = (
    r"\b(?:los[et]s?|losing|drop(?:ped|ping)?|clos(?:e|ed|ing)|remov(?:e|ed|ing)|discontinued?"
    r"|stop(?:ped)?(?: selling| serving| flying)?|shut(?: down)?|eliminated?|without|exit(?:ed)?"
    r"|(?:had|have|were|was) no|got rid of|disappeared|went away|left)\b"
)
_SIZE = re.compile(
    r"(?:(?P<lead>\b(?:by|to|of|at|were|was|is|are|be|been|became|equal(?:s|led)?)\s+|=\s*))?"
    r"(?<![\w.-])(?P<sign>[-+−])?[$€£]?(?P<number>\d[\d,]*(?:\.\d+)?(?:[km]\b)?|\.\d+|zero\b)"
    r"\s*(?P<unit>(?:percentage |% ?)?(?:points?|pts?|pp)\b|%|per ?cent\b|x\b|times\b"
    r"|(?:dollar|euro|pound|cent|unit|minute|hour|day)s?\b)?(?![\w-])",
    re.IGNORECASE,
)
_START = (
    r"\bfrom (?P<sign>[-−])?[$€£]?(?P<number>\d[\d,]*(?:\.\d+)?[km]?)\s*(?:%|[a-z]+)?"
    r"\s*(?:(?:down|up) )?$"
)
_IDLE = (
    r"\b(?:would|will|had|been|instead|everywhere|across the board|scenario|affected|affect|impact"
    r"|set|setting|look like|end up|earn(?:ed)?|save|gain|lose|then|each|there"
    r"|every(?:one|body)?)\b"
)


@dataclass(frozen=True)
class Clause:
    """`rest` names what changes, and where and when. With no `how`, no size was understood.

    `percent` says that an amount to add or reach was given in percent or in points. `start` is
    the first figure of "from 20% to 10%".
    """

    text: str
    rest: str
    how: Literal["by", "add", "to", "drop"] | None = None
    size: float = 0
    percent: bool = False
    unit: str = ""
    directed: bool = True
    start: float | None = None


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def _without(pattern: str, text: str) -> str:
    return re.sub(pattern, " ", text, flags=re.IGNORECASE)


def is_supposition(question: str) -> bool:
    if _search(r"\bwhy\b", question):
        return False
    supposed = _search(r"\bwhat[ -]if\b|^\W*(?:suppose|imagine|simulate)\b", question)
    conditional = _search(r"\b(?:would|will|happens?)\b", question) and _search(
        r"(?<!know )(?<!see )(?<!check )(?<!me )\bif\b|\bassuming\b"
        rf"|\bwould\b.*(?:\bwithout\b|{_WITH})",
        question,
    )
    sized = _search(r"\d\s*(?:%|percent|points?)|doubling|halving|losing", question)
    effect = sized and (_search(_EFFECT, question) or _search(_WOULD, question))
    return bool(supposed or conditional or effect)


def take_apart(question: str) -> tuple[str, list[Clause]]:
    """The words about the outcome, and a clause for each change."""
    text = re.sub(r"\bwhat-if\b", "what if", question.strip().rstrip("?.! "), flags=re.IGNORECASE)
    if found := _search(_IF, text) or _search(rf"(?<!\S){_WITH}", text):
        supposed, *after = re.split(_ASKS, text[found.end() :], maxsplit=1, flags=re.IGNORECASE)
        outcome = " ".join([text[: found.start()], *after])
    elif found := _search(_EFFECT, text):
        outcome, supposed = found["early"] or found["late"] or "", found["change"]
    elif found := _search(_WOULD, text):
        outcome, supposed = text[found.end() :], found["change"]
    elif found := _search(r"\bwithout\b", text):
        outcome, supposed = text[: found.start()], text[found.start() :]
    elif clause_of(text).how:
        outcome, supposed = "", text
    else:
        outcome, supposed = text, ""
    return _without(_IDLE, outcome), _clauses(supposed)


def _clauses(text: str) -> list[Clause]:
    """A piece with no size, as in "price and cost rose 5%", belongs with its neighbour."""
    groups: list[str] = []
    waiting = ""
    pieces = re.split(r"(,? (?:and|but|while|with) |[,;] )", text)
    for link, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        if clause_of(piece).how:
            groups.append(waiting + link * bool(waiting) + piece)
            waiting = ""
        elif groups and not waiting and not _direction(piece):
            groups[-1] += link + piece
        else:
            waiting += link * bool(waiting) + piece
    clauses: list[Clause] = []
    for group in (*groups, *[waiting] * bool(waiting.strip())):
        # In "raised price by 5% and cost by 2%" the verb serves both.
        earlier = clauses[-1] if clauses and clauses[-1].how in ("by", "add") else None
        clauses.append(clause_of(group, (1 if earlier.size > 0 else -1) if earlier else 0))
    return clauses


def _direction(text: str) -> int:
    up, down = (bool(_search(rf"\b{either(words)}\b", text)) for words in (_UP, _DOWN))
    return up - down


def clause_of(text: str, usual: int = 0) -> Clause:
    def rest(*spans: tuple[int, int]) -> str:
        left = text
        for start, end in spans:
            left = f"{left[:start]} {left[end:]}"
        return _without(rf"\b{either(_UP | _DOWN)}\b(?! than)|{_IDLE}", left)

    # In "the plant used 10% less power" the verb only leads to the size.
    text = _without(r"\b(?:used|consumed|needed|bought|paid)(?= \d)", text)
    way = _direction(text)
    for pattern, size in (_MULTIPLES | _FRACTIONS).items():
        if found := _search(rf"\b(?:{pattern})\b", text):
            falls = pattern in _FRACTIONS and way <= 0
            return Clause(text, rest(found.span()), "by", -size if falls else size)
    sizes = [found for found in _SIZE.finditer(text) if _is_size(found, text)]
    loss = _search(_LOSS, text)
    if not sizes:
        return Clause(text, rest(loss.span()), "drop") if loss else Clause(text, rest())
    found = max(sizes, key=lambda m: (bool(m["unit"]), (m["lead"] or "").strip() in ("by", "to")))
    number, unit = found["number"].lower().replace(",", ""), (found["unit"] or "").lower()
    size = 0 if number == "zero" else amount(number) / (100 if unit in ("cent", "cents") else 1)
    lead, left = (found["lead"] or "").strip().lower(), rest(found.span())
    way = {"+": 1, "-": -1, "−": -1}.get(found["sign"]) or way or (-1 if loss else 0)
    left = _without(_LOSS, left) if loss else left
    points = bool(re.search("p[opt]", unit))
    percent = points or unit.startswith(("%", "per"))
    timed = unit if unit.startswith(("minute", "hour", "day")) else ""
    if unit in ("x", "times"):
        return Clause(text, left, "by", size - 1)
    if lead == "to" and (origin := _search(_START, text[: found.start()])):
        start = amount(origin["number"].lower().replace(",", "")) * (-1 if origin["sign"] else 1)
        reached = clause_of(text[: origin.start()] + text[found.start() :])
        return replace(reached, text=text, start=start)
    if lead == "to" or (not way and lead not in ("by", "", "of")):
        return Clause(
            text, left, "to", -size if found["sign"] in ("-", "−") else size, percent, timed
        )
    if not (way := way or usual):
        return Clause(
            text, left, "by" if percent and not points else "add", size / 100, directed=False
        )
    if percent and not points:
        return Clause(text, left, "by", way * size / 100)
    return Clause(text, left, "add", way * size, percent, timed)


def _is_size(found: re.Match[str], text: str) -> bool:
    """Not a year, a bound as in "orders over 100", or a name as in "store 17"."""
    before = text[: found.start()].split()[-1:] or [""]
    word = before[0].lower()
    if word in (
        "over",
        "above",
        "under",
        "below",
        "than",
        "least",
        "most",
        "last",
        "past",
        ">",
        "<",
    ):
        return False
    following = (text[found.end() :].split() or [""])[0].lower()
    moves = {word, following} & (_UP | _DOWN)
    dated = following in english.MONTH_NUMBERS or (
        re.fullmatch(r"(?:19|20)\d\d", found["number"])
        and (found["lead"] or "").strip() in ("", "of")
    )
    return bool(found["unit"] or (not dated and (found["lead"] or found["sign"] or moves)))
