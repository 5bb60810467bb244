"""Finds the accounts that a question names, by looking its words up in the graph."""

import re
from dataclasses import dataclass

import pandas as pd
from rapidfuzz import fuzz, process

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.money import Money
from agentgraph_lab.knowledge.questions.common import blanked
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.context import Reading, chosen

LONGEST_NAME, LONGEST_CHINESE_NAME, MOST_WORDS, MOST_CHOICES = 5, 12, 150, 5
_LETTER = r"[^\W\u3400-\u9fff]"
_WORD = re.compile(rf"{_LETTER}+(?:(?:[-.@/:&]|['’](?!s\b)){_LETTER}+)*")
_QUOTED = re.compile(r"\"([^\"]+)\"|“([^”]+)”|`([^`]+)`|(?<!\w)'([^']+)'(?!\w)")
_MONTHS = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in english.MONTHS).lower()
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# Numbers in these are no accounts.
_DATES = (
    r"\b\d{4}[-/]\d\d?(?:[-/]\d\d?)?(?:[ T]\d\d?:[\d:]+)?\b|\b\d\d?/\d\d?/\d{2,4}\b",
    rf"\b(?:{_DAY} (?:and|to) )?{_DAY} (?:of )?(?:{_MONTHS})\b(?:,? \d{{4}}\b)?",
    rf"\b(?:{_MONTHS})(?: {_DAY}\b(?: (?:and|to) {_DAY}\b)?(?:,? \d{{4}})?| \d{{4}})\b",
    rf"\b(?:in|during|since|before|after|until) (?:{_MONTHS}|(?:19|20)\d\d|[QH][1-4])\b(?!['’])",
    r"\b[QH][1-4] \d{4}\b|\b\d+[- ](?:day|week|month|year|hour|hop|round)s?\b|\btop \d+",
    r"\d+个?[年月日号天周季笔次跳层]|\b(?:than|least|most|alert|case|ticket) #?\d{1,5}\b",
    r"\b\d\d?(?: or \w+)? (?:accounts|transfers|payments|transactions|times|largest|biggest)\b",
)
# As it is printed, in groups of four.
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: (?=[A-Z]{4}|[A-Z]*\d)[A-Z\d]{4}\b){2,7}(?: \d{1,3}\b)?")
_NOUN = re.compile(
    r"(?:\b(?:accounts?|acct|wallet|id)(?: (?:no\.?|number))?:?|账[户号])\s*#?$", re.I
)
_LEADS_TO_ONE = re.compile(
    r"\b(?:from|of|funded|funds|financed|trace|follow|track|did|does|is|was|into|about|around"
    r"|reach|reached)\s+$",
    re.IGNORECASE,
)
ORDINARY = frozenset(english.FILLER | english.PREPOSITIONS | english.ARTICLES) | english.among(
    """account accounts money fund funds cash proceeds transfer transfers payment payments
    transaction transactions trace follow track flow flows flagged screen all any every each go goes
    went gone come came from end ended up send sent receive received get got who where what which
    how why did does do is was are were it its their they them this that these those and or not part
    pattern patterns laundering launder aml suspicious unusual cycle cycles circle circles circular
    fan in out scatter gather pass through chain chains structuring smurfing layering mule mules
    find show list check look investigate review data table bank act acts with form take involved
    source sources origin back forward forwards backward backwards time order total detail full i we
    me my our a please other same only now last first next funded activity scheme schemes ring
    anything something anyone someone there here network general particular loop loops
    rings small large holder holders owner owners number numbers"""
)


@dataclass(frozen=True)
class Mention:
    """`ids` is empty for a word that is meant as an account and is none."""

    start: int
    end: int
    text: str
    ids: tuple[str, ...]


class Accounts:
    def __init__(self, asked: Asked, graph: Graph, money: Money) -> None:
        self._query, self._graph, self._labels = asked.query, graph, money.labels

    def mentions(self, text: str) -> list[Mention]:
        """In the order of the text. The longest name wins."""
        times = (match for date in _DATES for match in re.finditer(date, text, re.IGNORECASE))
        dates = [match.span() for match in times if not _NOUN.search(text[: match.start()])]
        quoted = [match.span(match.lastindex or 0) for match in _QUOTED.finditer(text)]
        quoted += [match.span() for match in _IBAN.finditer(text)]
        singles = [match.span() for match in _WORD.finditer(text)][:MOST_WORDS]
        spans = [
            (a, b) for n, (a, _) in enumerate(singles) for _, b in singles[n : n + LONGEST_NAME]
        ]
        for run in re.finditer(r"[\u3400-\u9fff]+", text[: MOST_WORDS * 2]):
            sizes = range(2, LONGEST_CHINESE_NAME + 1)
            spans += [(a, a + n) for a in range(*run.span()) for n in sizes if a + n <= run.end()]
        spans = [s for s in spans if not any(a <= s[0] and s[1] <= b for a, b in dates)]
        spans = [*quoted, *sorted(spans, key=lambda span: span[0] - span[1])]
        known, free = self._find([text[a:b] for a, b in spans]), text
        found = []
        for a, b in spans:
            word, is_quoted = text[a:b], (a, b) in quoted
            if (
                free[a:b] == word
                and (ids := _ids(known, word))
                and (is_quoted or _may_be(text, a, b))
            ):
                found.append(Mention(a, b, word, ids))
                free = blanked(free, a, b)
        for a, b in (span for span in spans if span in quoted or span in singles):
            if free[a:b] == text[a:b] and ((a, b) in quoted or _must_be(text, a, b)):
                found.append(Mention(a, b, text[a:b], ()))
                free = blanked(free, a, b)
        return sorted(found, key=lambda mention: mention.start)

    def given(self, words: list[str]) -> list[Mention]:
        known = self._find(words)
        return [Mention(0, 0, word, _ids(known, word)) for word in words]

    def settled(self, mention: Mention, reading: Reading) -> str | None:
        """The one account that is meant, or else the user is asked."""
        if len(mention.ids) == 1:
            return mention.ids[0]
        key = f"funds:account:{mention.text}"
        reply = reading.replies.get(key)
        if reply is not None and len(ids := self.given([reply.strip()])[0].ids) == 1:
            return ids[0]
        choices = list(mention.ids[:MOST_CHOICES]) or self._near(mention.text)
        if reply is not None and (place := chosen(reply, choices)) is not None:
            return choices[place]
        text = say("funds.ask.several" if mention.ids else "funds.ask.unknown", word=mention.text)
        reading.ask(key, text, choices, "unanswerable")
        return None

    def _find(self, words: list[str]) -> pd.DataFrame:
        values = list(
            dict.fromkeys(s for word in words if word.isprintable() for s in _forms(word))
        )
        return self._query(self._graph.find(values, self._labels))

    def _near(self, word: str) -> list[str]:
        nodes = self._query(self._graph.nodes(None, self._labels, properties=False))
        ids, names = nodes["id"].tolist(), nodes["name"].astype("str").tolist()
        found = process.extract(
            word, ids + names, scorer=fuzz.ratio, processor=str.lower, limit=10, score_cutoff=50
        )
        return list(dict.fromkeys(ids[at % len(ids)] for _, _, at in found))[:MOST_CHOICES]


def _forms(word: str) -> tuple[str, ...]:
    """An IBAN is the same with and without its spaces."""
    whole = word.replace(" ", "")
    if not re.fullmatch(r"[A-Za-z]{2}\d\d[A-Za-z\d]{10,30}", whole):
        return (word,)
    return word, whole, " ".join(re.findall(".{1,4}", whole))


def _ids(known: pd.DataFrame, word: str) -> tuple[str, ...]:
    """An id as it is written, else in any case, else a name."""
    rows = list(zip(known["id"], known["name"], strict=True)) if len(known) else []
    for ids in (
        [one for one, _ in rows if one == word],
        [one for one, _ in rows if one.lower() in _forms(word.lower())],
        [one for one, name in rows if str(name).lower() == word.lower()],
    ):
        if ids:
            return tuple(dict.fromkeys(ids))
    return ()


def _may_be(text: str, start: int, end: int) -> bool:
    """An account may be called A or Bank, and then its capital letter tells."""
    word = text[start:end]
    if word == "s" or all(part in ORDINARY for part in word.lower().split()):
        return start > 0 and word[0].isupper() and (word != "I" or _must_be(text, start, end))
    return True


def _must_be(text: str, start: int, end: int) -> bool:
    word, before = text[start:end], text[:start]
    if word.lower() in ORDINARY or re.fullmatch(_MONTHS, word.lower()):
        return False
    if word.isdecimal():
        return bool(_NOUN.search(before) or _LEADS_TO_ONE.search(before)) or len(word) > 5
    if any(letter.isdigit() for letter in word):
        return not re.fullmatch(r"\d+(?:st|nd|rd|th)|[QH][1-4]", word, re.IGNORECASE)
    if re.search(r"\b(?:from|of|trace|funded|for) account\s+$", before, re.IGNORECASE):
        return True
    placed = _NOUN.search(before) or _LEADS_TO_ONE.search(before) or text[end:][:2] in ("'s", "’s")
    return bool(placed) and word[0].isupper()
